"""Tags in other containers become Vorbis comments and pictures, and never cost audio."""

import struct

import containers as c
import verdict
from harness import cpu_seconds
from readback import OUTPUT, ReadbackCase

CD = c.Sound()


def with_id3(version, *frames, flags=0):
    frames = (frame if isinstance(frame, bytes) else c.id3_frame(version, *frame)
              for frame in frames)
    return c.wav(CD, after=c.chunk(b"id3 ", c.id3v2(version, *frames, flags=flags)))


def unsynchronise(data):
    return data.replace(b"\xff", b"\xff\0")


class Containers(ReadbackCase):
    def test_info_before_and_behind_the_audio(self):
        tags = c.info(INAM="Noël".encode("latin-1"), IART="Dvořák".encode(), ICRD=b"1893",
                      IPRD="新世界".encode("utf-16") + b"\0", ITRK=b"2/4", ICMT=b"\x93hi\x94",
                      ISRC=b"tape", IXYZ=b"own", IGNR=b"")
        expected = ["TITLE=Noël", "ARTIST=Dvořák", "DATE=1893", "ALBUM=新世界", "TRACKNUMBER=2",
                    "TRACKTOTAL=4", "COMMENT=“hi”", "SOURCE=tape", "IXYZ=own"]
        self.assert_reads(c.wav(CD, before=tags), CD, tags=expected)
        self.assert_reads(c.rf64(CD, after=tags), CD, tags=expected)
        self.assert_reads(c.wav(CD, after=tags), CD, "--no-input-tags", tags=[])

    def test_info_without_pad_bytes(self):
        fields = c.chunk(b"INAM", b"odd", size=3) + c.chunk(b"IART", b"one", size=3)
        self.assert_reads(c.wav(CD, c.chunk(b"LIST", b"INFO" + fields)), CD,
                          tags=["TITLE=odd", "ARTIST=one"])

    def test_aiff_text(self):
        chunks = [(b"NAME", b"odd"), (b"AUTH", b"Bj\xf6rk"), (b"(c) ", b"1997"), (b"ANNO", b"one"),
                  (b"COMT", struct.pack(">H6xH", 1, 3) + b"two")]
        self.assert_reads(c.aiff(CD, after=b"".join(c.aiff_chunk(*pair) for pair in chunks)), CD,
                          tags=["TITLE=odd", "ARTIST=Björk", "COPYRIGHT=1997", "COMMENT=one",
                                "COMMENT=two"])

    def test_caf_info(self):
        pairs = b"\0\0\0\3title\0x\0track number\0007\0a=b~\0y\0" + bytes(20)
        self.assert_reads(c.caf(CD, c.caf_chunk(b"info", pairs)), CD,
                          tags=["TITLE=x", "TRACKNUMBER=7", "A_B_=y"])

    def test_a_recorder_s_fields(self):
        fields = struct.pack("<256s32s32s10s8sQ256x", b"Dawn chorus", b"Recorder", b"R1",
                             b"2024-05-06", b"05:30:00", 2**32 + 1)
        bext = c.chunk(b"bext", fields + b"A=PCM")
        expected = ["DESCRIPTION=Dawn chorus", "ORIGINATOR=Recorder", "ORIGINATOR_REFERENCE=R1",
                    "ORIGINATION_TIME=05:30:00", "TIME_REFERENCE=4294967297",
                    "CODING_HISTORY=A=PCM"]
        self.assert_reads(c.wav(CD, bext), CD, tags=[*expected, "DATE=2024-05-06"])
        self.assert_reads(c.rf64(CD, bext + c.info(ICRD=b"2025")), CD,
                          tags=[*expected, "DATE=2025"])
        self.assert_reads(c.wav(CD, c.chunk(b"bext", fields[:99])), CD, tags=[])

    def test_au_annotation(self):
        content = c.au(CD, note=b"title=Birds\nTrack=3/4\r\nTaken at x=1\n\0\0")
        self.assert_reads(content, CD, tags=["TITLE=Birds", "TRACKNUMBER=3", "TRACKTOTAL=4",
                                             "COMMENT=Taken at x=1"])
        self.assert_reads(content, CD, "--no-input-tags", tags=[])

    def test_what_no_tag_keeps_is_named_on_deleting(self):
        id3 = c.chunk(b"id3 ", c.id3v2(4, c.id3_frame(4, b"TIT2", b"\3A long title")))
        for content, name in (
                (c.wav(CD, c.info(INAM=b"Other") + id3), "another TITLE"),
                (c.wav(CD, c.info(INAM=b"A long") + id3), None),
                (c.au(CD, note=b"text\0\1\2"), "annotation"),
                (with_id3(3, (b"TIT2", b"\0Short\0er")), "terminator"),
                (with_id3(3, (b"COMM", b"\0engmood\0calm")), "description"),
                (c.wav(CD, c.chunk(b"abcd", b"1") + c.chunk(b"abc ", b"1")), "abcd, abc")):
            with self.subTest(name):
                messages = self.encode(content, "--delete-input-file")
                self.assertRegex(messages, f"lost.*{name}" if name else "^(?!.*lost)")

    def test_the_richer_tag_wins_field_by_field(self):
        id3 = c.chunk(b"id3 ", c.id3v2(4, c.id3_frame(4, b"TIT2", "\3Łódź".encode())))
        content = c.wav(CD, after=c.info(INAM=b"L?dz", ICRD=b"2001") + id3) + c.id3v1(b"L", 5, 8)
        self.assert_reads(content, CD,
                          tags=["TITLE=Łódź", "DATE=2001", "TRACKNUMBER=5", "GENRE=Jazz"])


class Id3(ReadbackCase):
    def test_every_encoding(self):
        for version in 3, 4:
            self.assert_reads(
                with_id3(version, (b"TIT2", b"\0caf\xe9\0"),
                         (b"TALB", b"\0" + "mislabellé".encode()),
                         (b"TPE1", b"\1" + "𝄞 Ā\0".encode("utf-16")),
                         (b"TPE2", b"\1\xfe\xff" + "one\0\ufefftwo".encode("utf-16-be")),
                         (b"TCOM", b"\2" + "Ārvo".encode("utf-16-be")),
                         (b"TIT3", "\3一".encode()), bytes(30)),
                CD, tags=["TITLE=café", "ALBUM=mislabellé", "ARTIST=𝄞 Ā", "ALBUMARTIST=one",
                          "ALBUMARTIST=two", "COMPOSER=Ārvo", "SUBTITLE=一"])

    def test_usual_names(self):
        self.assert_reads(
            with_id3(3, (b"TRCK", b"\0003/12"), (b"TPOS", b"\0001"), (b"TCON", b"\0(17)Rock"),
                     (b"TDAT", b"\0002512"), (b"TYER", b"\0001984"), (b"COMM", b"\0eng\0fine"),
                     (b"COMM", b"\0engiTunNORM\0 00"), (b"USLT", b"\0eng\0la la"),
                     (b"TXXX", b"\0replaygain_track_gain\0-6 dB"), (b"WOAR", b"artist.example"),
                     (b"TXXX", b"\0MusicBrainz Album Id\0abc"), (b"PRIV", b"owner\0\1\2"),
                     (b"TXXX", b"\0WAVEFORMATEXTENSIBLE_CHANNEL_MASK\0000x30"),
                     (b"UFID", b"http://musicbrainz.org\0def")),
            CD, tags=["TRACKNUMBER=3", "TRACKTOTAL=12", "DISCNUMBER=1", "GENRE=Rock",
                      "DATE=1984-12-25", "COMMENT=fine", "ITUNNORM= 00", "LYRICS=la la",
                      "REPLAYGAIN_TRACK_GAIN=-6 dB", "WEBSITE=artist.example",
                      "MUSICBRAINZ_ALBUMID=abc", "MUSICBRAINZ_TRACKID=def"])

    def test_only_version_4_has_lists(self):
        for version, expected in (3, ["TITLE=Short"]), (4, ["TITLE=Short", "TITLE=er"]):
            for body in b"\0Short\0er", b"\1" + "Short\0er".encode("utf-16"):
                self.assert_reads(with_id3(version, (b"TIT2", body)), CD, tags=expected)

    def test_credits_keep_their_roles(self):
        content = with_id3(4, (b"TMCL", b"\3guitar\0Ann\0bass\0Ann"),
                           (b"TIPL", b"\3producer\0Ann\0tea\0Bo\0\0Cy"))
        self.assert_reads(content, CD, tags=[
            "PERFORMER=Ann (guitar)", "PERFORMER=Ann (bass)", "PRODUCER=Ann",
            "INVOLVEDPEOPLE=Bo (tea)", "INVOLVEDPEOPLE=Cy"])
        self.assert_reads(with_id3(3, (b"IPLS", b"\0mix\0Ann\0")), CD, tags=["MIXER=Ann"])

    def test_names_beyond_ascii_stay_apart(self):
        self.assert_reads(with_id3(4, (b"TXXX", "\3é\0x".encode()), (b"TXXX", "\3ü\0x".encode())),
                          CD, tags=["%C3%A9=x", "%C3%BC=x"])

    def test_a_warning_comes_however_much_else_is_lost(self):
        chunks = b"".join(c.chunk(b"x%03d" % number, b"1") for number in range(50))
        self.assert_reads(c.wav(CD, chunks + c.chunk(b"id3 ", b"not one")), CD, warning="damaged")

    def test_time_grows_no_faster_than_the_tag(self):
        size = 1 << 19
        for name, frame in {"values of a long name": (b"TXXX", b"\0" + b"n" * size + b"\0v" * size),
                            "genres": (b"TCON", b"\0" + b"(1)" * size),
                            "credits": (b"TIPL", b"\0" + b"a\0" * size),
                            "padding": (b"TIT2", b"\0a" + bytes(size) + b"b")}.items():
            with self.subTest(name):
                start = cpu_seconds()
                self.encode(with_id3(4, frame))
                self.assertLess(cpu_seconds() - start, 10)

    def test_cover_art_under_every_framing(self):
        image = c.png(40, 30)
        body = b"\1image/jpg\0\4" + "bäck\0".encode("utf-16") + image
        for name, content in {
            "2.2": with_id3(2, (b"PIC", body.replace(b"image/jpg\0", b"PNG"))),
            "2.3": with_id3(3, (b"APIC", body)),
            "2.3 unsynchronised": with_id3(3, unsynchronise(c.id3_frame(3, b"APIC", body)),
                                           flags=0x80),
            "2.3 extended": with_id3(3, b"\0\0\0\6" + bytes(6), (b"APIC", body), flags=0x40),
            "2.4 unsynchronised": with_id3(
                4, (b"APIC", c.sync_safe(len(body)) + unsynchronise(body), 0x03)),
            "2.4 with plain sizes": with_id3(4, c.id3_frame(3, b"APIC", body)),
            "in front": c.id3v2(4, c.id3_frame(4, b"APIC", body)) + c.aiff(CD),
        }.items():
            with self.subTest(name):
                for _ in self.encodings(content):
                    self.assertEqual(self.tool("metaflac", "--export-picture-to=-", OUTPUT), image)
                    listing = self.tool("metaflac", "--no-utf8-convert", "--list",
                                        "--block-type=PICTURE", OUTPUT).decode(errors="replace")
                    self.assertRegex(listing, r"type: 4 .*\s+MIME type: image/png\s+"
                                              r"description: bäck\s+width: 40\s+height: 30")

    def test_a_broken_tag_is_a_warning(self):
        good = (b"TIT2", b"\0kept")
        for name, content in {
            "frame too long": with_id3(3, good, b"TPE1\0\0\1\0\0\0\0x"),
            "unknown encoding": with_id3(3, (b"TPE1", b"\7x"), good),
            "compressed": with_id3(3, (b"TPE1", b"\0\0\0\1x", 0x80), good),
            "empty picture": with_id3(4, good, (b"APIC", b"\0image/png\0\3\0")),
            "not ID3": c.wav(CD, c.info(INAM=b"kept"), c.chunk(b"id3 ", b"something else")),
            "field too long": c.wav(CD,
                                    c.chunk(b"LIST", c.info(INAM=b"kept")[8:] + b"IART\xff\0\0\0")),
            "list cut off": c.wav(CD, after=c.info(INAM=b"kept", IART=b"lost"))[:-4],
            "list too short": c.wav(CD, after=c.info(INAM=b"kept") + b"\1\2 what is left over"),
        }.items():
            with self.subTest(name):
                self.assert_reads(content, CD, tags=["TITLE=kept"], warning="damaged")

    def test_tags_beyond_flac_s_limits_are_a_warning(self):
        picture = b"\0image/png\0\3\0" + bytes(1 << 24)
        for frame in (b"APIC", picture), (b"TPE1", b"\0" + b"x" * (9 << 20)):
            self.assert_reads(with_id3(3, frame, (b"TIT2", b"\0kept")), CD, tags=["TITLE=kept"],
                              warning="too large", pipe=False)


class Charsets(ReadbackCase):
    TITLE = "ソング"

    def test_text_that_declares_none_takes_the_named_one(self):
        text = self.TITLE.encode("cp932")
        for content in (c.wav(CD, c.info(INAM=text)), c.aiff(CD, c.aiff_chunk(b"NAME", text)),
                        c.au(CD, note=b"title=" + text), with_id3(3, (b"TIT2", b"\0" + text)),
                        c.wav(CD) + c.id3v1(text).replace(b"1984", bytes(4))):
            with self.subTest(content[:4]):
                self.assert_reads(content, CD, "--charset=CP932", tags=["TITLE=" + self.TITLE])

    def test_text_that_declares_one_keeps_it(self):
        text = self.TITLE.encode()
        for content in (with_id3(4, (b"TIT2", b"\3" + text)),
                        with_id3(3, (b"TIT2", b"\1" + self.TITLE.encode("utf-16"))),
                        c.wav(CD, c.info(INAM=self.TITLE.encode("utf-8-sig"))),
                        c.caf(CD, c.caf_chunk(b"info", b"\0\0\0\1title\0" + text + b"\0"))):
            self.assert_reads(content, CD, "--charset=CP1251", tags=["TITLE=" + self.TITLE])

    def test_invalid_text_is_not_read_as_anything_else(self):
        for content, *options in ((with_id3(4, (b"TIT2", b"\3caf\xe9")),),
                                  (c.wav(CD, c.info(INAM=b"caf\xe9")), "--charset=UTF-8")):
            self.assert_reads(content, CD, *options, tags=["TITLE=caf\ufffd"], warning="not valid")

    def test_files_take_it_wherever_it_is_named_and_arguments_do_not(self):
        self.put("note", self.TITLE.encode("cp932"))
        self.put("sheet", 'CATALOG "ソ"\nTRACK 1 AUDIO\nINDEX 1 0\n'.encode("cp932"))
        sound = c.Sound(rate=8000)
        self.assert_reads(c.wav(sound), sound, "--tag-from-file=A=note", "-TB=é",
                          "--cuesheet=sheet",
                          "--charset", "CP932", tags=["A=" + self.TITLE, "B=é"])
        self.assertIn("media catalog number: ソ", self.blocks(OUTPUT, "CUESHEET"))

    def test_what_cannot_be_read_is_refused(self):
        self.put("nulls", b"Hello there\0\nsecond line!\n")
        self.put("latin", b"one\ncaf\xe9")
        for cause, *options in (("no encoding 'Klingon'", "--charset=Klingon"),
                                ("line 1.*null", "--tag-from-file=A=nulls"),
                                ("line 2", "--charset=UTF-8", "--tag-from-file=A=latin"),
                                ("line 2", "--no-utf8-convert", "--tag-from-file=A=latin")):
            self.assert_refused(c.wav(CD), cause, *options)


if __name__ == "__main__":
    verdict.main()
