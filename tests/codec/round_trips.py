"""What the program writes decodes to its input, in libFLAC and in ffmpeg."""

import hashlib
import os
import random
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import verdict
from harness import ProgramCase, needs
from synthesis import CORPUS, KINDS, Signal, analyse, level_flags

# Before version 6, ffmpeg stops at 24 bits. CUFLAC_NEW_FFMPEG can name a later one.
NEW_FFMPEG = os.environ.get("CUFLAC_NEW_FFMPEG", "ffmpeg")


def decodes_32_bits(ffmpeg):
    about = subprocess.check_output([ffmpeg, "-version"], text=True) if shutil.which(ffmpeg) else ""
    library = re.search(r"libavcodec +(\d+)", about)
    return library and int(library[1]) >= 60


def seeded_cases(level, depths):
    chance = random.Random(level)
    for kind in KINDS:
        channels = chance.choice((1, 2, 2, 2, chance.randint(3, 8)))
        samples = chance.choice((chance.randint(1, 70), chance.randint(1000, 24000) // channels))
        rate = chance.choice((1, 8000, 44100, 48000, 65535, 96000, 255000, 655350, 1048575))
        yield Signal(kind, channels, chance.choice(depths), rate, samples, chance.getrandbits(30))


class RoundTrips(ProgramCase):
    def encode_cases(self, depths):
        """Unverified, so that only the outside decoder is judged. Returns each output's signal."""
        made = {}
        for level in range(12):
            for signal in seeded_cases(level, depths):
                self.put(f"{level}/{signal.kind}.wav", signal.make())
                made[f"{level}/{signal.kind}.flac"] = signal
            self.cuflac("--no-verify", *level_flags(level), str(level))
        return made

    def encode_wide_sides(self):
        """As encode_cases. Between them, the files code a side of 33 bits in every way."""
        made = {}
        for kind in "opposed", "square", "alternating":
            signal = Signal(kind, 2, 32, samples=9000)
            for level in 1, 8, 9:
                name = f"{kind}-{level}.flac"
                self.cuflac("--no-verify", f"-{level}", "-", "-o", name, feed=signal.make())
                made[name] = signal
        return made

    def check_with_libflac(self, made):
        self.tool("flac", "-stw", *made)
        for name, signal in made.items():
            self.assertEqual(Path(name).read_bytes()[26:42],
                             hashlib.md5(signal.make("raw")).digest(), signal)

    def check_with_ffmpeg(self, made, *ffmpeg):
        inputs = [word for name in made for word in ("-i", name)]
        outputs = [word for number, name in enumerate(made)
                   for word in ("-map", str(number), "-f", "s32le", name + ".s32")]
        self.tool(*ffmpeg, "-v", "error", *inputs, *outputs)
        for name, signal in made.items():
            self.assertTrue(Path(name + ".s32").read_bytes() == signal.make("s32"), signal)

    def test_libflac_decodes_every_depth_and_level(self):
        self.check_with_libflac(self.encode_cases((*range(4, 33), 16, 16, 24, 32, 32, 32)))

    def test_libflac_decodes_a_side_of_33_bits(self):
        made = self.encode_wide_sides()
        self.check_with_libflac(made)
        sides = [frame.subframes[1] for name in made for frame in analyse(name)
                 if frame.fields["channel_assignment"] == "MID_SIDE"]
        self.assertLessEqual({"VERBATIM", "FIXED", "LPC"},
                             {side["type"] for side in sides if side["wasted_bits"] == "0"})

    @needs("ffmpeg")
    def test_ffmpeg_decodes_every_level(self):
        made = self.encode_cases((4, 8, 12, 15, 16, 16, 16, 20, 24, 24))
        self.check_with_ffmpeg(made, "ffmpeg", "-xerror")

    @unittest.skipUnless(decodes_32_bits(NEW_FFMPEG), "needs ffmpeg 6 or later")
    def test_ffmpeg_decodes_32_bits(self):
        """
        Judged by the samples alone. Verbatim audio can spell a frame header, checksum and all, and
        at the end of a file ffmpeg's parser then reports an extra, bad packet.
        """
        made = {**self.encode_cases((25, 28, 31, 32, 32, 32)), **self.encode_wide_sides()}
        self.check_with_ffmpeg(made, NEW_FFMPEG)

    def test_the_bytes_do_not_depend_on_threads_or_instruction_set(self):
        self.put("cd.wav", Signal(samples=150001).make())
        self.put("deep.wav", Signal("coarse", 2, 24, 96000, 9000).make())
        self.put("wide.wav", Signal("opposed", 2, 32, samples=5000).make())
        for level in 0, 3, 8, 9:
            outputs = []
            for threads, isa in (1, ""), (5, "avx2"), (2, "c"):
                self.cuflac("-f", f"-{level}", f"-j{threads}", ".",
                            env=self.environment(CUFLAC_ISA=isa))
                outputs.append(self.tree())
            self.assertTrue(outputs[0] == outputs[1] == outputs[2], level)

    @unittest.skipUnless(CORPUS.is_dir(), "CUFLAC_SHARED names no corpus")
    def test_the_corpus(self):
        sources = sorted(CORPUS.glob("*/*.flac"))
        self.cuflac("--no-verify", "--output-dir=out", *map(str, sources))
        for source in sources:
            ours, theirs = (self.tool("flac", "-sdc", "--force-aiff-format", path)[54:]
                            for path in (f"out/{source.name}", str(source)))
            self.assertTrue(ours == theirs, source)


if __name__ == "__main__":
    verdict.main()
