"""FLAC and Ogg FLAC sources are carried over whole, or refused."""

import re
from dataclasses import replace
from pathlib import Path

import containers as c
import verdict
from containers import Sound
from readback import OUTPUT, SOURCE, ReadbackCase

CD = Sound(samples=2000)
LENGTH_FIELD, MD5_FIELD = slice(22, 26), slice(26, 42)


def patched(content, field, value):
    patch = value.to_bytes(field.stop - field.start, "big")
    return content[:field.start] + patch + content[field.stop:]


def unsigned_and_unsized(content):
    return patched(patched(content, LENGTH_FIELD, 0), MD5_FIELD, 0)


class Sources(ReadbackCase):
    def make(self, sound=CD, *options):
        wave, made = Path("made.wav"), Path("made")
        wave.write_bytes(c.wav(sound, mask=None if sound.depth == 16 else 0))
        self.tool("flac", "-sf", "--lax", "--channel-map=none", "-b256", "--no-padding", *options,
                  wave, "-o", made)
        return made.read_bytes()

    def frame_starts(self, content):
        return [content.index(b"\xff\xf8\x89\x18" + bytes([number])) for number in range(7)]

    def make_independent(self, sound=CD):
        """Its frame headers are easy to find."""
        return self.make(sound, "--no-mid-side")

    def test_any_depth_in_either_container(self):
        for sound in Sound(1, 4), Sound(2, 12), CD, Sound(8, 20), Sound(2, 32):
            for options in [], ["--ogg"]:
                with self.subTest(sound, options=options):
                    self.assert_reads(self.make(sound, *options), sound)

    def test_unknown_length(self):
        self.assert_reads(unsigned_and_unsized(self.make()), CD)

    def test_blocks_are_carried_over(self):
        sound, image, cue = Sound(samples=588 * 4), Path("a.png"), Path("a.cue")
        image.write_bytes(c.png())
        cue.write_text('FILE "a" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n')
        content = self.make(sound, "-Tartist=a", "-TARTIST=b", f"--picture={image}",
                            f"--cuesheet={cue}", "--keep-foreign-metadata")

        def blocks(path):
            listing = self.tool("metaflac", "--list",
                                "--except-block-type=STREAMINFO,SEEKTABLE,PADDING",
                                path)
            listing = re.sub(rb"  (is last|length|vendor string): .*\n", b"", listing)
            return sorted(re.split(rb"METADATA block #\d+\n", listing))

        for _ in self.encodings(content):
            self.assertEqual(blocks(OUTPUT), blocks(SOURCE))

    def test_tags_around_the_stream_are_not_damage(self):
        prefix = c.id3v2(3, c.id3_frame(3, b"TIT2", b"\0outer"))
        for content in self.make(CD, "-TTITLE=x"), unsigned_and_unsized(self.make(CD, "-TTITLE=x")):
            self.assert_reads(prefix + content + c.id3v1(b"outer"), CD, tags=["TITLE=x"])

    def test_damage_is_refused(self):
        whole = self.make_independent()
        bare, starts = unsigned_and_unsized(whole), self.frame_starts(whole)
        flipped = slice(starts[2] + 50, starts[2] + 54)
        for name, content, cause in (
                ("wrong MD5", patched(whole, MD5_FIELD, 1), "MD5"),
                ("changed bytes", patched(bare, flipped, 0), "damaged"),
                ("cut between frames", whole[:starts[5]], "truncated"),
                ("cut within a frame", bare[:-9], "damaged"),
                ("cut in the metadata", whole[:50], "metadata"),
                ("a frame is gone", bare[:starts[2]] + bare[starts[3]:], "missing"),
                ("a frame is repeated", bare[:starts[3]] + bare[starts[2]:], "out of order"),
                ("longer than stated", patched(bare, LENGTH_FIELD, 512), "stated end"),
                ("longer within a frame", patched(bare, LENGTH_FIELD, 1999), "stated end"),
                ("two files", whole + whole, "stated end"),
                ("two unsized files", bare + bare, "damaged")):
            with self.subTest(name):
                self.assert_refused(content, cause)

    def test_a_change_of_format_is_refused(self):
        first, second = self.make_independent(), self.make_independent(replace(CD, rate=48000))
        joined = first[:self.frame_starts(first)[2]] + second[second.index(b"\xff\xf8\x8a\x18\2"):]
        self.assert_refused(unsigned_and_unsized(joined), "format changes at sample 512.*48000 Hz")

    def test_ogg_is_never_cut_short(self):
        long = Sound(samples=9000)
        whole, other = (self.make(long, "--ogg", f"--serial-number={number}") for number in (1, 2))
        pages = [match.start() for match in re.finditer(b"OggS", whole)]
        for name, content, cause in (
                ("chained", whole + other, "more than one stream"),
                ("chained to itself", whole + whole, "more than one stream"),
                ("multiplexed", whole[:pages[1]] + other[:pages[1]] + whole[pages[1]:],
                 "more than one"),
                ("cut between pages", whole[:pages[-1]], "truncated"),
                ("a page is gone", whole[:pages[-3]] + whole[pages[-2]:], "page is missing"),
                ("changed bytes", patched(whole, slice(pages[-2] + 99, pages[-2] + 103), 0),
                 "checksum")):
            with self.subTest(name):
                self.assert_refused(content, cause)

    def test_decoding_through_errors_keeps_the_rest_in_place(self):
        whole = self.make_independent()
        start = self.frame_starts(whole)[2]
        self.put(SOURCE, patched(whole, slice(start + 50, start + 54), 0))
        audio, expected = self.cuflac("-dcF", SOURCE).stdout[44:], CD.pcm()
        # libFLAC 1.4 loses the next frame too.
        self.assertEqual(audio[:3072] + audio[4096:],
                         expected[:2048] + bytes(1024) + expected[4096:])

    def test_a_pipe_recovers_from_damage_as_a_file_does(self):
        """The cut frame runs on into the next, so libFLAC has to go back to find that one."""
        sound = Sound(samples=4 * 4096)
        whole = self.make(sound, "--no-mid-side", "-b4096")
        second, third = (whole.index(b"\xff\xf8\xc9\x18" + bytes([number])) for number in (1, 2))
        cut = self.put(SOURCE, whole[:second + 20] + whole[third:])
        self.assertEqual(self.cuflac("-dcF", "-", feed=Path(cut).read_bytes()).stdout,
                         self.cuflac("-dcF", cut).stdout)


if __name__ == "__main__":
    verdict.main()
