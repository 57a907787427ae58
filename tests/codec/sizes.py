"""Sizes against flac's, against the level below, and against what they were."""

import math
import subprocess
import sys
import unittest
from pathlib import Path

import verdict
from containers import Sound, chunk, format_body, riff
from harness import SANITIZED, SOURCE, THREAD_SANITIZED, ProgramCase
from synthesis import CORPUS, Signal, analyse, frame_bytes, level_flags

RAW = "--force-raw-format", "--endian=little", "--sign=signed"

# The bytes of the frames at levels 0 to 11. A change to the search that moves them must lower them.
PINNED = {
    Signal():
        [95207, 88813, 79395, 77648, 76827, 76564, 75717, 75715, 75705, 74952, 74887, 71023],
    Signal("notes", 1, 24, 96000, 30000):
        [71192, 71192, 61698, 61290, 60978, 60837, 60296, 60304, 60297, 57815, 57542, 57550],
    Signal("bursts", 2, 8, 11025, 10000):
        [11118, 10450, 10411, 9211, 9211, 9211, 9041, 9041, 9041, 8746, 8534, 7982],
}


def generated(depth, shape, hertz):
    """A signal generator's output: no noise, and nearly full scale."""
    sound = Sound(channels=1, depth=depth, rate=48000)
    values = (round(0.99 * 2**(depth - 1) * shape(i * hertz / sound.rate % 1))
              for i in range(12288))
    audio = b"".join(value.to_bytes(sound.width, "little", signed=True) for value in values)
    return riff(chunk(b"fmt ", format_body(sound)), chunk(b"data", audio))


def sine(phase):
    return math.sin(2 * math.pi * phase)


def triangle(phase):
    return 4 * abs(phase - 0.5) - 1


@unittest.skipIf(THREAD_SANITIZED, "slow, and the round trips use the same threads")
class Sizes(ProgramCase):
    def sizes(self, folder, level):
        self.cuflac("-f", "--no-verify", *level_flags(level), folder)
        return [frame_bytes(path) for path in sorted(Path(folder).glob("*.flac"))]

    def flac_size(self, folder, flag):
        self.tool("flac", "-sf", flag, *map(str, Path(folder).glob("*.wav")))
        return sum(map(frame_bytes, Path(folder).glob("*.flac")))

    def test_pinned_sizes(self):
        for number, signal in enumerate(PINNED):
            self.put(f"pinned/{number}.wav", signal.make())
        by_level = [self.sizes("pinned", level) for level in range(12)]
        self.maxDiff = None
        self.assertEqual(list(map(list, zip(*by_level))), list(PINNED.values()))

    def test_no_level_is_larger_than_flacs(self):
        kinds = {
            "stereo": [Signal(samples=100000)],
            "mono": [Signal(channels=1, samples=100000)],
            "short": [Signal(channels=1 + seed % 2, samples=37 * seed**2, seed=seed)
                      for seed in range(1, 13)],
            "quiet": [Signal(depth=8, samples=100000)],
            "deep": [Signal(depth=24, rate=96000), Signal("tone", depth=24)],
            "clicks": [Signal("clicks", depth=24)],
        }
        for kind, signals in kinds.items():
            for number, signal in enumerate(signals):
                self.put(f"{kind}/{number}.wav", signal.make())
        Path("onsets").mkdir()
        subprocess.check_call([sys.executable, SOURCE / "samples/make_clip.py", "onsets/0.wav",
                               "4"])
        for kind in *kinds, "onsets":
            for level in range(9):
                with self.subTest(kind=kind, level=level):
                    self.assertLessEqual(sum(self.sizes(kind, level)),
                                         self.flac_size(kind, f"-{level}"))

    def test_no_extreme_signal_is_larger_than_flacs(self):
        files = {f"{kind}-{channels}-32": Signal(kind, channels, 32, samples=12288).make()
                 for kind in ("square", "bursts", "opposed", "lowest") for channels in (1, 2)}
        files["clicks-32"] = Signal("clicks", 2, 32, samples=12288).make()
        for depth in 8, 16, 24, 32:
            files[f"alternating-{depth}"] = Signal("alternating", 2, depth, samples=12288).make()
        files.update({"hum": generated(32, sine, 50), "sine": generated(24, sine, 1000),
                      "triangle": generated(24, triangle, 440)})
        paths = [self.put(f"in/{name}.wav", content) for name, content in sorted(files.items())]
        for level in range(9):
            self.cuflac("-f", f"-{level}", "--output-dir=ours", "in")
            self.tool("flac", "-sf", f"-{level}", *paths)
            for name in files:
                with self.subTest(name=name, level=level):
                    self.assertLessEqual(frame_bytes(f"ours/{name}.flac"),
                                         frame_bytes(f"in/{name}.flac"))

    def test_a_clip_from_a_pipe_keeps_room_only_for_the_tags_that_follow(self):
        front = chunk(b"fmt ", format_body(Sound())), chunk(b"data", bytes(4000))
        self.cuflac("-", "-o", "plain.flac", feed=riff(*front))
        self.assertLess(Path("plain.flac").stat().st_size, 400)
        comment = chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"x" * 4000))
        self.cuflac("-", "-o", "tagged.flac", feed=riff(*front, comment))
        self.assertIn(b"COMMENT=" + b"x" * 4000, Path("tagged.flac").read_bytes())

    def test_fixed_blocks_at_level_11_take_the_size_that_suits_the_audio(self):
        def encode(content, *flags):
            self.cuflac("-f", "-11", "--lax", *flags, "-", "-o", "out.flac", feed=content)
            return frame_bytes("out.flac"), analyse("out.flac")[0]["blocksize"]

        chosen = []
        for content in Signal("bursts", 1).make(), Signal("noise", 1, 8, samples=70000).make():
            size, block = encode(content, "--fixed-blocks")
            self.assertEqual((size, block), encode(content, f"-b{block}"))
            for other in 1024, 4096, 16384:
                self.assertLessEqual(size, encode(content, f"-b{other}")[0])
            chosen.append(block)
        self.assertLess(chosen[0], 4096)
        self.assertGreater(chosen[1], 16384)
        self.assertEqual(encode(Signal("silence").make(), "--fixed-blocks")[1], 8192)

    def test_audio_past_the_opening_follows_it(self):
        pcm = Signal("noise", 1, 8, samples=(2 << 20) + 12345).make("raw")
        self.cuflac("-11", "--lax", "--fixed-blocks", "-l2", *RAW, "--channels=1", "--bps=8",
                    "--sample-rate=40000", "-", "-o", "out.flac", feed=pcm)
        self.assertTrue(self.tool("flac", "-sdc", *RAW, "out.flac") == pcm)

    def unpack_corpus(self, pattern, folder):
        Path(folder).mkdir()
        for source in CORPUS.glob(pattern):
            self.tool("flac", "-sd", str(source), "-o", f"{folder}/{source.stem}.wav")

    @unittest.skipUnless(CORPUS.is_dir() and not SANITIZED, "needs the corpus, and a fast build")
    def test_speech(self):
        for folder, pattern, gain in ("8", "speech/fsdd-*", 0.046), ("16", "speech/a*", 0.028):
            self.unpack_corpus(pattern, folder)
            base = self.flac_size(folder, "-8")
            self.assertLess(sum(self.sizes(folder, 8)), base * (1 - gain))
        self.unpack_corpus("edge/fsdd-*", "tiny")
        for folder in "8", "16", "tiny":
            for ten, eleven in zip(self.sizes(folder, 10), self.sizes(folder, 11)):
                self.assertLess(eleven, ten * 1.003)
        self.sizes("8", 8)
        whole = [sum(path.stat().st_size for path in Path("8").glob(pattern))
                 for pattern in ("*.flac", "*.wav")]
        self.assertLess(whole[0], 0.66 * whole[1])

    @unittest.skipUnless(CORPUS.is_dir() and not SANITIZED, "needs the corpus, and a fast build")
    def test_the_corpus_shrinks_with_each_level(self):
        self.unpack_corpus("cd/*.flac", "cd")
        base = self.flac_size("cd", "-8")
        below = self.sizes("cd", 8)

        # flac's slowest search, -8pe, gains 0.12% here.
        self.assertLess(sum(below), base * (1 - 0.0020))
        for level, gain in (9, 0.0067), (10, 0.0072), (11, 0.0255):
            sizes = self.sizes("cd", level)
            self.assertLess(sum(sizes), base * (1 - gain))
            self.assertTrue(all(size <= other for size, other in zip(sizes, below)))
            below = sizes


if __name__ == "__main__":
    verdict.main()
