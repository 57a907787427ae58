"""Decoding writes what flac writes, and foreign metadata brings a file back byte for byte."""

from pathlib import Path

import containers as c
import verdict
from containers import Sound
from harness import needs
from readback import OUTPUT, ReadbackCase

CD, ODD = Sound(), Sound(1, 24)
KEEP = "--keep-foreign-metadata"
BEXT, IXML = c.chunk(b"bext", b"take 1".ljust(603, b"\0")), c.chunk(b"iXML", b"<BWFXML/>")
FORMATS = ([], ["--force-rf64-format"], ["--force-wave64-format"], ["--force-aiff-format"])


class ExportCase(ReadbackCase):
    def written_by(self, program, *options, name="decoded"):
        arguments = "-dsf", *options, OUTPUT, "-o", name
        if program == "cuflac":
            self.cuflac(*arguments)
        else:
            self.tool(program, *arguments)
        return Path(name).read_bytes()


class Decoding(ExportCase):
    def test_the_same_bytes_as_flac(self):
        for sound, mask in ((CD, 3), (ODD, 4), (Sound(1, 8), 4), (Sound(2, 12), 3),
                            (Sound(2, 32), 3),
                            (Sound(6, 20, rate=96000), 0x3F), (Sound(8), 0x63F), (CD, 0x30)):
            self.encode(c.wav(sound, mask=mask))
            for options in FORMATS[:3] if mask in (0x3F, 0x30) else FORMATS:
                with self.subTest(sound, options=options):
                    expected = self.written_by("flac", *options)
                    self.assertEqual(self.written_by("cuflac", *options), expected)
                    self.assertEqual(self.cuflac("-dcs", *options, OUTPUT).stdout, expected)

    def test_raw(self):
        for sound in Sound(1, 8), CD, ODD:
            self.encode(c.wav(sound))
            self.assertEqual(
                self.written_by("cuflac", "--force-raw-format", "--endian=big", "--sign=unsigned"),
                sound.stored(">", unsigned=True))

    @needs("ffmpeg")
    def test_unknown_length(self):
        """A file's header is corrected, and a pipe's has a placeholder that others understand."""
        self.encode(c.wav(ODD))
        expected = [self.written_by("flac", *options) for options in FORMATS]
        sized = Path(OUTPUT).read_bytes()
        for options, file in zip(FORMATS, expected):
            with self.subTest(options):
                Path(OUTPUT).write_bytes(sized[:22] + bytes(4) + sized[26:])
                self.assertEqual(self.written_by("cuflac", *options), file)
                stream = self.cuflac("-dcs", *options, OUTPUT).stdout
                self.assert_reads(stream, ODD)
                self.assertEqual(self.tool("ffmpeg", "-i", "-", "-f", "s24le", "-", feed=stream),
                                 ODD.pcm())


class ForeignMetadata(ExportCase):
    FILES = {
        "a.wav": c.wav(ODD, BEXT, c.info(INAM=b"x") + IXML, mask=4),
        "b.wav": c.wav(CD, BEXT),
        "a.rf64": c.rf64(CD, BEXT, IXML),
        "a.w64": c.wave64(CD, c.wave64_chunk(b"bext", b"odd"), c.wave64_chunk(b"levl", b"12345")),
        "a.aiff": c.aiff(ODD, c.aiff_chunk(b"NAME", b"odd"), c.aiff_chunk(b"MARK", bytes(2))),
    }

    def test_either_program_restores_what_cuflac_keeps(self):
        for name, content in self.FILES.items():
            with self.subTest(name):
                for messages in self.encodings(content, KEEP):
                    self.assertNotIn("warning", messages)
                    for program in "flac", "cuflac":
                        self.assertEqual(self.written_by(program, KEEP, name=name), content)

    def test_cuflac_restores_what_flac_keeps(self):
        for name, content in self.FILES.items():
            with self.subTest(name):
                self.put(name, content)
                self.tool("flac", "-sf", KEEP, name, "-o", OUTPUT)
                self.assertEqual(self.written_by("cuflac", KEEP, name=name), content)

    def test_cuflac_restores_unusual_storage(self):
        six = Sound(6)
        for content in (c.wav(Sound(2, 20, 3000, spare_bytes=1), mask=3), c.wav(CD, endian=">"),
                        c.form(c.aiff_common(ODD), c.aiff_sound(ODD.stored(">") + b"\0")),
                        c.rf64(ODD, magic=b"BW64"), c.aifc(CD, b"sowt", CD.stored()),
                        c.form(c.aiff_common(CD), c.aiff_sound(CD.stored(">"), offset=7)),
                        c.aiff(six, c.aiff_chunk(b"CHAN", c.layout(124, 6)))):
            with self.subTest(content[:16]):
                self.encode(content, KEEP)
                self.assertEqual(self.written_by("cuflac", KEEP), content)

    def test_a_sloppy_file_comes_back_corrected_with_a_warning(self):
        sound = c.wav(ODD, BEXT)
        for content in sound[:-1], sound + c.id3v1(b""), c.wav(ODD, BEXT, size=0xFFFFFFFF):
            self.assert_reads(content, ODD, KEEP, warning="not the same bytes")
            self.assertEqual(self.written_by("cuflac", KEEP, name="a.wav"), sound)

    def test_what_cannot_be_kept_is_refused(self):
        self.assert_refused(c.caf(CD), "cannot keep foreign metadata", KEEP)
        self.assert_reads(c.caf(CD), CD, KEEP + "-if-present")
        self.assert_refused(c.wav(CD, c.chunk(b"axml", bytes(1 << 24))), "16 MiB", KEEP)

    def test_deleting_names_the_chunks_that_are_lost(self):
        content = c.wav(CD, c.chunk(b"JUNK", bytes(8)) + BEXT, c.info(INAM=b"x") + IXML)
        self.assertRegex(self.encode(content, "--delete-input-file", "--discard-metadata"),
                         r"\bbext, iXML\b(?!,)")
        self.assertNotIn("bext", self.encode(content, "--delete-input-file", KEEP))


if __name__ == "__main__":
    verdict.main()
