"""Tags in other containers become Vorbis comments and pictures, and never cost audio."""

import struct

import containers as c
import verdict
from readback import OUTPUT, SOURCE, ReadbackCase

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


if __name__ == "__main__":
    verdict.main()
