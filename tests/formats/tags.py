"""Tags in other containers become Vorbis comments and pictures, and never cost audio."""

import struct
import subprocess
from pathlib import Path

import containers as c
import libav
import verdict
from harness import NATIVE, PROGRAM, cpu_seconds, needs
from readback import OUTPUT, SOURCE, ReadbackCase

CD = c.Sound()
LATIN_1 = "read as Latin-1"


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
        self.assert_reads(c.wav(CD, before=tags), CD, tags=expected, warning=LATIN_1)
        self.assert_reads(c.rf64(CD, after=tags), CD, tags=expected, warning=LATIN_1)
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
                                "COMMENT=two"], warning=LATIN_1)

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
                          tags=[*expected, "DATE=2025"], warning="another DATE")
        self.assert_reads(c.wav(CD, c.chunk(b"bext", fields[:99])), CD, tags=[], warning="bext")
        self.assert_reads(c.wav(CD, c.chunk(b"bext", fields[:-1] + b"\1")), CD, warning="UMID")

    def test_au_annotation(self):
        content = c.au(CD, note=b"title=Birds\nTrack=3/4\r\nTaken at x=1\n\0\0")
        self.assert_reads(content, CD, tags=["TITLE=Birds", "TRACKNUMBER=3", "TRACKTOTAL=4",
                                             "COMMENT=Taken at x=1"])
        self.assert_reads(content, CD, "--no-input-tags", tags=[])

    def test_what_no_tag_keeps_is_named(self):
        id3 = c.chunk(b"id3 ", c.id3v2(4, c.id3_frame(4, b"TIT2", b"\3A long title"),
                                       c.id3_frame(4, b"TRCK", b"\00305")))
        for content, name in (
                (c.wav(CD, c.info(INAM=b"Other") + id3), "another TITLE"),
                (c.wav(CD, c.info(INAM=b"A long", ITRK=b"5") + id3), None),
                (c.au(CD, note=b"text\0\1\2"), "the annotation"),
                (with_id3(3, (b"TIT2", b"\0Short\0er")), "ID3 data behind a terminator"),
                (with_id3(3, (b"GEOB", b"\0a\0b\0c\0d"), (b"RVAD", b"1")), "ID3 GEOB, ID3 RVAD"),
                (with_id3(3, (b"SYLT", b"\0eng\1\1\0in MPEG frames\0\0\0\0\1")), "ID3 SYLT"),
                (c.wav(CD) + c.ape_tag((b"Notes", b"\1", True)), "Notes"),
                (c.wav(CD, c.chunk(b"abcd", b"1") + c.chunk(b"abc ", b"1")), "abcd, abc")):
            with self.subTest(name):
                self.assert_reads(content, CD, warning=name and f"left out: {name}")
                self.assert_reads(content, CD, "--no-input-tags")

    def test_what_no_tag_keeps_is_not_deleted(self):
        for frame, name in (((b"TPE1", b"\0\0\0\1x", 0x80), "a compressed or encrypted ID3 frame"),
                            ((b"RVAD", b"\3\x10" + bytes(8)), "ID3 RVAD")):
            chunked, loose = with_id3(3, frame), c.id3v2(3, c.id3_frame(3, *frame)) + c.au(CD)
            self.assertIn(name, self.encode(loose, "--delete-input-file", status=1))
            self.assertEqual(Path(SOURCE).read_bytes(), loose)
            self.encode(chunked, "--delete-input-file")
            self.assertEqual(self.cuflac("-dc", "--keep-foreign-metadata", OUTPUT).stdout, chunked)

    def test_winamp_s_last_genre(self):
        self.assert_reads(c.wav(CD) + c.id3v1(b"", 0, 191), CD,
                          tags=["DATE=1984", "GENRE=Psybient"])

    def test_the_richer_tag_wins_field_by_field(self):
        id3 = c.chunk(b"id3 ", c.id3v2(4, c.id3_frame(4, b"TIT2", "\3Łódź".encode())))
        content = c.wav(CD, after=c.info(INAM=b"L?dz", ICRD=b"2001") + id3) + c.id3v1(b"L", 5, 8)
        self.assert_reads(content, CD,
                          tags=["TITLE=Łódź", "DATE=2001", "TRACKNUMBER=5", "GENRE=Jazz"],
                          warning="another TITLE, another DATE")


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
                          "ALBUMARTIST=two", "COMPOSER=Ārvo", "SUBTITLE=一"],
                warning=LATIN_1)

    def test_usual_names(self):
        self.assert_reads(
            with_id3(3, (b"TRCK", b"\0003/12"), (b"TPOS", b"\0001"), (b"TCON", b"\0(17)Rock"),
                     (b"TDAT", b"\0002512"), (b"TYER", b"\0001984"), (b"COMM", b"\0eng\0fine"),
                     (b"COMM", b"\0engiTunNORM\0 00"), (b"USLT", b"\0eng\0la la"),
                     (b"TXXX", b"\0replaygain_track_gain\0-6 dB"), (b"WOAR", b"artist.example"),
                     (b"TXXX", b"\0MusicBrainz Album Id\0abc"), (b"TSSE", b"\0-8"),
                     (b"TXXX", b"\0WAVEFORMATEXTENSIBLE_CHANNEL_MASK\0000x30"),
                     (b"UFID", b"http://musicbrainz.org\0def")),
            CD, tags=["TRACKNUMBER=3", "TRACKTOTAL=12", "DISCNUMBER=1", "GENRE=Rock",
                      "DATE=1984-12-25", "COMMENT=fine", "ITUNNORM= 00", "LYRICS=la la",
                      "REPLAYGAIN_TRACK_GAIN=-6 dB", "WEBSITE=artist.example",
                      "MUSICBRAINZ_ALBUMID=abc", "MUSICBRAINZ_TRACKID=def", "ENCODERSETTINGS=-8"])

    def test_only_version_4_has_lists(self):
        for version, expected in (3, ["TITLE=Short"]), (4, ["TITLE=Short", "TITLE=er"]):
            for body in b"\0Short\0er", b"\1" + "Short\0er".encode("utf-16"):
                self.assert_reads(with_id3(version, (b"TIT2", body)), CD, tags=expected,
                                  warning="terminator" if version == 3 else None)

    def test_descriptions_stay_whole(self):
        long = "é" * 400
        content = with_id3(4, (b"COMM", b"\3engmood\0calm"), (b"WXXX", b"\0shop\0a.example"),
                           (b"USLT", f"\3eng{long}\0la".encode()))
        self.assert_reads(content, CD, tags=[
            "COMMENT=calm (mood)", "URL=a.example", "URL_DESCRIPTION=shop", "LYRICS=la",
            "LYRICS_DESCRIPTION=" + long])
        self.encode(c.wav(CD) + c.ape_tag((b"Cover Art (Front)", long.encode() + b"\0" + c.png(),
                                           True)))
        self.assertIn("description: " + long, self.blocks(OUTPUT, "PICTURE"))

    def test_ratings_and_counts(self):
        for version, rating, count in (2, b"POP", b"CNT"), (4, b"POPM", b"PCNT"):
            content = with_id3(version, (rating, b"a@b\0\xcc\0\0\1\0"), (rating, b"\0\xff"),
                               (rating, b"unrated\0\0"), (count, b"\0\0\0\7"))
            self.assert_reads(content, CD, tags=["RATING:A@B=0.800", "PLAYCOUNT:A@B=256",
                                                 "RATING=1.000", "PLAYCOUNT=7"])

    def test_relative_volume_yields_to_replay_gain(self):
        track = (b"RVA2", b"track\0\1" + struct.pack(">hBH", -3328, 16, 0x4000))
        album = (b"RVA2", b"album\0\1" + struct.pack(">hB", 256, 0))
        self.assert_reads(with_id3(4, track, album), CD, tags=[
            "REPLAYGAIN_TRACK_GAIN=-6.50 dB", "REPLAYGAIN_TRACK_PEAK=0.500000",
            "REPLAYGAIN_ALBUM_GAIN=+0.50 dB"])
        self.assert_reads(with_id3(4, album, (b"TXXX", b"\0replaygain_album_gain\0000.49 dB")), CD,
                          tags=["REPLAYGAIN_ALBUM_GAIN=0.49 dB"])
        self.assert_reads(with_id3(4, (b"RVA2", b"x\0\2\1\0\0")), CD, tags=[], warning="RVA2")

    def test_timed_lyrics_become_lrc(self):
        lines = b"".join(f"{text}\0".encode("utf-16") + struct.pack(">I", time)
                         for text, time in (("là", 16), ("\n夜", 61500)))
        self.assert_reads(with_id3(3, (b"SYLT", b"\1eng\2\1\xff\xfe\0\0" + lines)), CD,
                          tags=["SYNCEDLYRICS=[00:00.016]là", "[01:01.500]夜"])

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

    def test_nor_with_a_long_name_for_many_invalid_values(self):
        start = cpu_seconds()
        self.encode(c.wav(CD) + c.ape_tag((b"n" * (4 << 20), b"\xff\0" * 100000)))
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


class Chapters(ReadbackCase):
    EXPECTED = ["CHAPTER001=00:00:00.000", "CHAPTER002=01:01:01.500", "CHAPTER002NAME=Two"]
    LATE = 3661 * 44100 + 22050

    def id3(self, version):
        def chapter(name, start, *frames):
            return b"CHAP", name + struct.pack(">x4I", start, 0, 0, 0) + b"".join(frames)

        frames = (chapter(b"b", 3661500, c.id3_frame(version, b"TIT2", b"\0Two")), chapter(b"a", 0),
                  (b"CTOC", b"toc\0\3\2a\0b\0"))
        return c.chunk(b"id3 ", c.id3v2(version, *(c.id3_frame(version, *one) for one in frames)))

    def test_id3(self):
        for version in 3, 4:
            self.assert_reads(c.wav(CD, after=self.id3(version)), CD, tags=self.EXPECTED)

    def test_markers(self):
        cues = c.chunk(b"cue ", struct.pack("<I", 2) + b"".join(
            struct.pack("<2I4s3I", number, 0, b"data", 0, 0, at)
            for number, at in ((7, self.LATE), (8, 0))))
        labels = c.chunk(b"LIST", b"adtl" + c.chunk(b"labl", b"\7\0\0\0Two\0"))
        aiff = struct.pack(">HHI2xHI", 2, 1, 0, 2, self.LATE) + b"\3Two"
        caf = struct.pack(">2I4xdI12x4xdI12x", 0, 2, 0, 4, self.LATE, 5)
        for content in (c.wav(CD, after=cues + labels), c.wav(CD, labels + cues + self.id3(4)),
                        c.aiff(CD, c.aiff_chunk(b"MARK", aiff)),
                        c.caf(CD, c.caf_chunk(b"mark", caf) +
                              c.caf_chunk(b"strg", struct.pack(">2IQ", 1, 5, 2) + b"x\0Two\0"))):
            self.assert_reads(content, CD, tags=self.EXPECTED)

    def test_markers_that_share_a_number(self):
        aiff = struct.pack(">HHI2xHI", 2, 1, 0, 1, self.LATE) + b"\3Two"
        self.assert_reads(c.aiff(CD, c.aiff_chunk(b"MARK", aiff)), CD, tags=self.EXPECTED)

    def test_names_that_all_point_to_one_long_string(self):
        table = b"".join(struct.pack(">IQ", number, 0) for number in range(999))
        strings = c.caf_chunk(b"strg", struct.pack(">I", 999) + table + b"x" * (4 << 20))
        start = cpu_seconds()
        self.assertIn("too large", self.encode(c.caf(CD, strings)))
        self.assertLess(cpu_seconds() - start, 5)


class AroundFlac(ReadbackCase):
    def flac(self, *options):
        return self.tool("flac", "-sc", *options, self.put("in.wav", c.wav(CD)))

    def test_each_kind_fills_in_the_stream_s_own_tags(self):
        frames = c.id3_frame(4, b"TIT2", b"\3Own"), c.id3_frame(4, b"TALB", b"\3Outer")
        id3, with_footer = c.id3v2(4, *frames), c.id3v2(4, *frames, flags=0x10)
        ape, flac = ((b"Title", b"Own"), (b"Album", b"Outer")), self.flac("-Ttitle=Own")
        for name, content in {
            "ID3v2 in front": id3 + flac,
            "ID3v2 behind": flac + id3,
            "ID3v2 with a footer": flac + with_footer + b"3DI" + with_footer[3:10],
            "APE": flac + c.ape_tag(*ape),
            "APE and ID3v1": flac + c.ape_tag(*ape) + c.id3v1(b"Ow").replace(b"1984", bytes(4)),
        }.items():
            with self.subTest(name):
                self.assert_reads(content, CD, tags=["title=Own", "ALBUM=Outer"])
        self.assert_reads(flac + c.ape_tag(*ape, version=1000), CD, pipe=False,
                          tags=["title=Own", "ALBUM=Outer"])
        self.assert_reads(id3 + flac, CD, "--no-input-tags", tags=[])

    def test_a_picture_comes_once(self):
        flac = self.flac("--picture", self.put("a.png", c.png(3)))
        frames = (c.id3_frame(3, b"APIC", b"\0\0\4\0" + c.png(width)) for width in (3, 4))
        self.encode(c.id3v2(3, *frames) + flac)
        self.assertEqual([line for line in self.blocks(OUTPUT, "PICTURE") if "width" in line],
                         ["width: 3", "width: 4"])


class OtherContainers(libav.Case):
    def muxed(self, kind, *options, **tags):
        codec = {"asf": "pcm_s16le", "wv": "wavpack", "tta": "tta"}.get(kind, "alac")
        pairs = [word for pair in tags.items() for word in ("-metadata", "=".join(pair))]
        return self.ffmpeg(c.wav(CD), codec, kind, *options, *pairs)

    def assert_has(self, content, *expected):
        self.assertNotIn("warning", self.encode(content))
        self.assertEqual([tag for tag in self.tags(OUTPUT) if not tag.startswith("ENCODE")],
                         list(expected))

    def test_keyed_and_old_tags_in_mp4(self):
        self.assert_has(self.muxed("ipod", "-movflags", "use_metadata_tags", title="T",
                                   **{"com.apple.quicktime.author": "A", "n" * 300: "long"}),
                        "TITLE=T", "AUTHOR=A", "N" * 300 + "=long")
        self.assert_has(self.muxed("mov", title="Noël"), "TITLE=Noël")

    def test_chapters(self):
        marks = "".join(f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={at}\nEND={at + 4}\ntitle=Né {at}\n"
                        for at in (0, 4))
        options = "-i", self.put("marks", f";FFMETADATA1\n{marks}".encode()), "-map_chapters", "1"
        for kind in "ipod", "mov", "matroska", "asf":
            with self.subTest(kind):
                self.assert_has(self.muxed(kind, *options), "CHAPTER001=00:00:00.000",
                                "CHAPTER001NAME=Né 0", "CHAPTER002=00:00:00.004",
                                "CHAPTER002NAME=Né 4")

    def test_picard_s_names_are_the_same_everywhere(self):
        expected = "CATALOGNUMBER=1", "REMIXER=2", "RELEASESTATUS=3", "MUSICBRAINZ_ALBUMID=4"
        for kind, names in (
                ("asf", "WM/CatalogNo,WM/ModifiedBy,MusicBrainz/Album Status,MusicBrainz/Album Id"),
                ("wv", "CatalogNumber,MixArtist,MUSICBRAINZ_ALBUMSTATUS,MUSICBRAINZ_ALBUMID"),
                ("matroska", "CATALOG_NUMBER,REMIXED_BY,RELEASESTATUS,MUSICBRAINZ_ALBUMID")):
            with self.subTest(kind):
                self.assert_has(self.muxed(kind, **dict(zip(names.split(","), "1234"))), *expected)

    def test_wma_that_a_tagger_has_resized(self):
        def text(string):
            return (string + "\0").encode("utf-16-le")

        lyrics = b"\2\1" + bytes(4) + text("") + text("la") + struct.pack("<I", 1500)
        fields = [("WM/SharedUserRating", 3, b"\x63\0\0\0"), ("WM/Track", 0, text("4")),
                  ("WM/Lyrics_Synchronised", 1, lyrics)]
        body = struct.pack("<H", len(fields)) + b"".join(
            struct.pack("<H", len(text(name))) + text(name) + struct.pack("<2H", kind, len(value)) +
            value for name, kind, value in fields)
        added = (bytes.fromhex("40a4d0d207e3d21197f000a0c95ea850") +
                 struct.pack("<Q", 24 + len(body)) + body)
        plain = self.muxed("asf")
        size, count = struct.unpack_from("<QI", plain, 16)
        grown = (plain[:16] + struct.pack("<QI", size + len(added), count + 1) + plain[28:30] +
                 added + plain[30:])
        self.assert_has(grown, "RATING=1.000", "TRACKNUMBER=5", "SYNCEDLYRICS=[00:01.500]la")
        shrunk = bytearray(plain)
        struct.pack_into("<Q", shrunk, plain.index(bytes.fromhex("a1dcab8c")) + 40, len(plain) + 99)
        self.assert_reads(bytes(shrunk), CD)
        self.assert_fails(grown[:-100], "truncated")
        self.assert_fails(grown + plain, "joined")

    def test_the_last_ape_tag_counts(self):
        old = c.ape_tag((b"Title", b"Old"), (b"Album", b"x" * 300))
        new = c.ape_tag((b"Title", b"New"))
        for kind in "wv", "tta":
            audio = self.muxed(kind)
            for remains in old[:-32], old[:100], old[:24]:
                self.assert_reads(audio + remains + new, CD, tags=["TITLE=New"],
                                  warning="older APE tag")
            self.assert_reads(audio + old + new, CD, tags=["TITLE=New", "ALBUM=" + "x" * 300],
                              warning="another TITLE")
            self.assert_fails(audio + old[:-32] + audio + new, "joined")

    @needs("mkvmerge")
    def test_what_is_nested_in_matroska(self):
        tag = ('<?xml version="1.0"?>'
               "<Tags><Tag><Simple><Name>ARTIST</Name><String>The A</String><Simple>"
               "<Name>SORT_WITH</Name><String>A, The</String></Simple></Simple></Tag></Tags>")
        atom = "<ChapterAtom><ChapterTimeStart>00:00:00.{}</ChapterTimeStart>{}</ChapterAtom>"
        title = "<ChapterDisplay><ChapterString>Allegro</ChapterString></ChapterDisplay>"
        chapters = ('<?xml version="1.0"?>\n<Chapters><EditionEntry>' +
                    atom.format("000", atom.format("001", title)) + "</EditionEntry></Chapters>")
        content = self.mkvmerge(c.wav(CD), "--global-tags", self.put("t.xml", tag.encode()),
                                "--chapters", self.put("c.xml", chapters.encode()))
        self.assert_reads(content, CD, tags=[
            "ARTIST=The A", "ARTISTSORT=A, The", "CHAPTER001=00:00:00.000",
            "CHAPTER002=00:00:00.001", "CHAPTER002NAME=Allegro"])


class Charsets(ReadbackCase):
    TITLE = "ソング"

    def test_text_that_declares_none_takes_the_named_one(self):
        text = self.TITLE.encode("cp932")
        for content in (c.wav(CD, c.info(INAM=text)), c.aiff(CD, c.aiff_chunk(b"NAME", text)),
                        c.au(CD, note=b"title=" + text), with_id3(3, (b"TIT2", b"\0" + text)),
                        c.wav(CD) + c.id3v1(text).replace(b"1984", bytes(4))):
            with self.subTest(content[:4]):
                self.assert_reads(content, CD, "--charset=CP932", tags=["TITLE=" + self.TITLE])

    def test_text_that_declares_one_or_is_utf8_keeps_it(self):
        text = self.TITLE.encode()
        for content in (with_id3(4, (b"TIT2", b"\3" + text)),
                        with_id3(3, (b"TIT2", b"\1" + self.TITLE.encode("utf-16"))),
                        c.wav(CD, c.info(INAM=self.TITLE.encode("utf-8-sig"))),
                        c.wav(CD, c.info(INAM=text)), with_id3(3, (b"TIT2", b"\0" + text)),
                        c.caf(CD, c.caf_chunk(b"info", b"\0\0\0\1title\0" + text + b"\0"))):
            self.assert_reads(content, CD, "--charset=CP1251", tags=["TITLE=" + self.TITLE])

    def test_invalid_text_is_not_read_as_anything_else(self):
        for content, warning, *options in (
                (with_id3(4, (b"TIT2", b"\3d\xe9j\xe0 vu")), "TIT2 is not valid UTF-8"),
                (c.wav(CD, c.info(INAM=b"d\xe9j\xe0 vu")), "INAM is not", "--charset=UTF-8"),
                (c.au(CD, note=b"title=d\xe9j\xe0 vu"), "left out; --charset"),
                (c.wav(CD) + c.ape_tag((b"Title", b"d\xe9j\xe0 vu")), "left out; --charset")):
            self.assert_reads(content, CD, *options, tags=[], warning=warning)
        if PROGRAM == NATIVE:  # Windows' own table gives this byte a control character
            self.assert_reads(c.wav(CD, c.info(INAM=b"a\x81z")), CD, tags=[],
                              warning="WINDOWS-1252, so it is left out; --charset")

    def test_a_field_that_its_writer_cut_within_a_character(self):
        content = c.wav(CD) + c.id3v1((" " + self.TITLE * 5).encode("cp932")[:30])
        self.assert_reads(content, CD, "--charset=CP932", warning="its end is left out",
                          tags=["TITLE= " + (self.TITLE * 5)[:14], "DATE=1984"])

    @needs("localedef")
    def test_a_file_is_in_the_locale_s_encoding(self):
        if subprocess.run(["localedef", "-i", "ru_RU", "-f", "CP1251", "./ru"],
                          check=False).returncode or PROGRAM != NATIVE:
            self.skipTest("needs the sources of Linux's locales")
        self.put("a", "да".encode("cp1251"))
        self.put("b", "да".encode())
        # glibc's newlocale leaks its copy of LOCPATH.
        self.cuflac("--tag-from-file=A=a", "--tag-from-file=B=b", self.put_wav("a.wav"),
                    env=self.environment(LOCPATH=".", LC_ALL="ru", LSAN_OPTIONS="detect_leaks=0"))
        self.assertEqual(self.tags("a.flac"), ["A=да", "B=да"])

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
        self.put("wide", "no mark".encode("utf-16-le"))
        for cause, *options in (("no encoding 'Klingon'", "--charset=Klingon"),
                                ("line 1.*null", "--tag-from-file=A=nulls"),
                                ("line 1.*null.*--charset", "--tag-from-file=A=wide"),
                                ("line 2.*--charset", "--charset=UTF-8", "--tag-from-file=A=latin"),
                                ("line 2", "--no-utf8-convert", "--tag-from-file=A=latin")):
            self.assert_refused(c.wav(CD), cause, *options)


if __name__ == "__main__":
    verdict.main()
