"""FLAC and Ogg FLAC sources are carried over whole, or refused."""

import random
import re
import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import containers as c
import verdict
from containers import Sound
from harness import cpu_seconds
from readback import OUTPUT, SOURCE, ReadbackCase

CD = Sound(samples=2000)
CHAINED = "--decode-chained-stream"
LENGTH_FIELD, MD5_FIELD = slice(22, 26), slice(26, 42)


def patched(content, field, value):
    patch = value.to_bytes(field.stop - field.start, "big")
    return content[:field.start] + patch + content[field.stop:]


def unsigned_and_unsized(content):
    return patched(patched(content, LENGTH_FIELD, 0), MD5_FIELD, 0)


class MadeByFlac(ReadbackCase):
    def make(self, sound=CD, *options):
        wave, made = Path("made.wav"), Path("made")
        wave.write_bytes(c.wav(sound, mask=None if sound.depth == 16 else 0))
        self.tool("flac", "-sf", "--lax", "--channel-map=none", "-b256", "--no-padding", *options,
                  wave, "-o", made)
        return made.read_bytes()

    def frame_starts(self, content, count=7):
        return [content.index(b"\xff\xf8\x89\x18" + bytes([number])) for number in range(count)]

    def make_independent(self, sound=CD):
        """Its frame headers are easy to find."""
        return self.make(sound, "--no-mid-side")


class Sources(MadeByFlac):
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
            self.assert_reads(prefix + content + c.id3v1(b"outer"), CD,
                              tags=["TITLE=x", "DATE=1984"], warning="another TITLE")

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

    def test_every_block_of_tags_is_kept(self):
        whole = self.make(CD, "-TTITLE=one")
        more = b"\4\0\0\x15" + struct.pack("<3I", 0, 1, 9) + b"TITLE=two"
        self.assert_reads(whole[:42] + more * 2 + whole[42:], CD,
                          tags=["TITLE=one", "TITLE=two", "TITLE=two"])

    def test_tags_that_libflac_passes_over_are_not_lost_in_silence(self):
        whole = self.make(CD, "-TTITLE=one", "-TARTIST=two")
        for content in (whole.replace(b"\x0a\0\0\0ARTIST", b"\x7f\0\0\0ARTIST"),
                        whole.replace(b"\2\0\0\0\x09\0\0\0TITLE", b"\1\0\0\0\x09\0\0\0TITLE")):
            messages = self.cuflac(self.put(SOURCE, content), "-fo", OUTPUT, status=None).stderr
            self.assertIn("damaged", messages)

    def test_spare_bytes_in_a_block_are_ignored(self):
        whole = self.make(CD, "-TTITLE=one", "--no-seektable")
        end = 46 + int.from_bytes(whole[43:46], "big")
        for spare in b"\1", bytes(300), b"what an older tag left":
            longer = patched(whole, slice(43, 46), end - 46 + len(spare))
            self.assert_reads(longer[:end] + spare + longer[end:], CD, tags=["TITLE=one"])
        longer = patched(whole, slice(5, 8), 34 + 3)
        self.assert_reads(longer[:42] + b"abc" + longer[42:], CD, tags=["TITLE=one"])

    def test_frames_decide_the_block_size(self):
        """STREAMINFO may give a range for fixed blocks, or nothing, or a wrong size."""
        whole = self.make()
        for least, most in (2000 % 256, 256), (16, 65535), (0, 0), (4096, 4096), (16, 100):
            with self.subTest(least=least, most=most):
                content = patched(whole, slice(8, 12), least << 16 | most)
                self.assert_reads(content, CD)
                self.cuflac("-df", "--skip=1001", self.put(SOURCE, content), "-o", "a.wav")
                self.assertEqual(Path("a.wav").read_bytes()[44:], CD.pcm()[4 * 1001:])
                self.cuflac("-df", "--delete-input-file", SOURCE, "-o", "a.wav")
                self.assertEqual(Path("a.wav").read_bytes()[44:], CD.pcm())
                self.cuflac("--recompress", "-TA=b", self.put("a.flac", content))
                self.assert_holds("a.flac", CD.pcm())

    def test_a_chain_is_read_as_one_on_request(self):
        first, second = (self.make(CD, "--ogg", f"--serial-number={number}", f"-b{256 * number}",
                                   f"-TN={number}") for number in (1, 2))
        self.assert_refused(first + second, "chain.*" + CHAINED)
        for _ in self.encodings(first + second + first, CHAINED):
            self.assert_holds(OUTPUT, CD.pcm() * 3)
            self.assertEqual(self.tags(OUTPUT), ["N=1"])
        self.cuflac("-d", CHAINED, "--skip=2001", SOURCE, "-o", "a.wav")
        self.assertEqual(Path("a.wav").read_bytes()[44:], (CD.pcm() * 2)[4:])

        other = self.make(replace(CD, rate=48000), "--ogg")
        self.assert_refused(first + other, "format changes.*48000 Hz", CHAINED)
        self.assert_refused(first + second[:-9], "truncated", CHAINED)

    def chain_with_one_serial_number(self, parts):
        return b"".join(self.tool("flac", "-sc", "--ogg", "--serial-number=1", "--channels=2",
                                  "--force-raw-format", "--endian=little", "--sign=signed",
                                  "--bps=16", "--sample-rate=44100", "-", feed=audio)
                        for audio in parts)

    def test_skipping_in_a_chain_whose_streams_have_one_serial_number(self):
        parts = bytes(4 * 50000), Sound(samples=100000).pcm()
        self.encode(self.chain_with_one_serial_number(parts), CHAINED, "--skip=45000")
        self.assert_holds(OUTPUT, b"".join(parts)[4 * 45000:])

    def test_a_range_of_the_first_stream_is_not_taken_from_a_later_one(self):
        for samples in 60000, 210000:
            quiet = bytes(value % 16 for value in range(256))
            pcm = bytearray(16 * samples)
            pcm[::2] = random.Random(1).randbytes(8 * samples).translate(quiet)
            chain = self.chain_with_one_serial_number(pcm[at:at + 4 * samples]
                                                      for at in range(0, len(pcm), 4 * samples))
            for first in range(0, samples, samples // 6):
                self.encode(chain, f"--skip={first}", "--until=+100")
                self.assert_holds(OUTPUT, pcm[4 * first:4 * (first + 100)])

    def test_no_frame_of_a_recording_waits_while_its_pipe_stalls(self):
        sound = Sound(samples=3 * 4096)
        raw = "--force-raw-format", "--endian=little", "--sign=signed"
        for number, options in enumerate(([], ["--ogg"])):
            content = self.tool("flac", "-sc", *raw, *options, "--channels=2", "--bps=16",
                                "--sample-rate=44100", "-", feed=sound.pcm())
            process = self.spawn("-s", "-", "-o", f"{number}.flac")
            process.stdin.write(content)
            process.stdin.flush()
            self.wait_for(lambda: subprocess.run(["flac", "-dcsF", *raw, f"{number}.partial.flac"],
                                                 capture_output=True).stdout == sound.pcm())
            process.communicate()
            self.assert_holds(f"{number}.flac", sound.pcm())

    def test_no_channel_map_decodes_as_flac_does(self):
        for sound, mask in (CD, 0x30), (Sound(2, 24), 3), (Sound(6), 0x3F):
            self.encode(c.wav(sound, mask=mask), "--channel-map=none")
            self.assertEqual(self.cuflac("-dc", "--channel-map=none", OUTPUT).stdout,
                             self.tool("flac", "-dcs", "--channel-map=none", OUTPUT))


class Salvage(MadeByFlac):
    """Every good frame is kept, at its own time."""

    SOUND = Sound(samples=100 * 256)
    FRAME = 256 * 4  # bytes of PCM

    def setUp(self):
        super().setUp()
        self.whole = self.make_independent(self.SOUND)
        self.starts = self.frame_starts(self.whole, 100)

    def assert_salvages(self, content, expected):
        raw = "-dcF", "--force-raw-format", "--endian=little", "--sign=signed"
        for run in self.cuflac(*raw, self.put(SOURCE, content)), self.cuflac(*raw, "-",
                                                                             feed=content):
            self.assertIn("damaged", run.stderr)
            self.assertTrue(run.stdout == expected, f"{len(run.stdout)} of {len(expected)} bytes")

    def silenced(self, first, end):
        pcm = self.SOUND.pcm()
        return pcm[:first * self.FRAME] + bytes((end - first) * self.FRAME) + pcm[end * self.FRAME:]

    def test_a_hole_of_any_length_and_kind(self):
        for whole in self.whole, unsigned_and_unsized(self.whole):
            for first, end in (2, 3), (0, 2), (5, 95), (98, 99):
                start, stop = self.starts[first], self.starts[end]
                for name, filling in {"nulls": bytes(stop - start), "sync codes": b"\xff\xf8" * 99,
                                      "a cut frame": whole[start:start + 20],
                                      "a frame that runs on": whole[start:start + 9] + bytes(70000),
                                      "nothing": b""}.items():
                    if filling or first > 0:
                        with self.subTest(name, first=first):
                            self.assert_salvages(whole[:start] + filling + whole[stop:],
                                                 self.silenced(first, end))

    def test_a_range_of_block_sizes_with_the_first_frames_lost(self):
        ranged = patched(self.whole, slice(8, 10), 16)
        self.assert_salvages(ranged[:self.starts[0]] + b"junk" + ranged[self.starts[3]:],
                             self.silenced(0, 3))

    def test_skipping_through_errors(self):
        content = self.whole[:self.starts[40]] + bytes(9) + self.whole[self.starts[50]:]
        for frame in 10, 45, 60:
            skip = 256 * frame + 7
            self.cuflac("-dfF", f"--skip={skip}", self.put(SOURCE, content), "-o", "a.wav")
            self.assertTrue(Path("a.wav").read_bytes()[44:] == self.silenced(40, 50)[4 * skip:])

    def test_junk_between_frames_costs_nothing(self):
        start = self.starts[7]
        self.assert_salvages(self.whole[:start] + b"junk" + self.whole[start:], self.SOUND.pcm())

    def test_junk_of_frame_headers_takes_linear_time(self):
        """Each header starts two megabytes of verbatim samples, or a Rice code of any length."""
        start = self.starts[7]
        for junk in (bytes.fromhex("fff8797e01fffe6f02") * 50000,
                     (self.whole[start:start + 6] + b"\x10\0\0") * 10000 + bytes(1 << 20)):
            before = cpu_seconds()
            self.assert_salvages(self.whole[:start] + junk + self.whole[start:], self.SOUND.pcm())
            self.assertLess(cpu_seconds() - before, 10)

    def test_frames_beyond_the_stated_end(self):
        for length in 512, 1000:
            self.assert_salvages(patched(self.whole, LENGTH_FIELD, length), self.SOUND.pcm())
        self.assert_salvages(self.whole * 2, self.SOUND.pcm() * 2)

    def test_a_lost_ogg_page(self):
        whole = self.make(self.SOUND, "--ogg")
        pages = [match.start() for match in re.finditer(b"OggS", whole)]
        first, end = (int.from_bytes(whole[page + 6:page + 14], "little") // 256
                      for page in (pages[4], pages[12]))
        self.assert_salvages(whole[:pages[5]] + whole[pages[13]:], self.silenced(first, end))


if __name__ == "__main__":
    verdict.main()
