"""Files of many spans, which the pipeline decodes: the same audio and verdicts as from libFLAC."""

import random
import shutil
from pathlib import Path

import verdict
from harness import ProgramCase
from synthesis import CORPUS, RAW_CD, Signal, analyse

TO_RAW = "-dc", "--force-raw-format", "--endian=little", "--sign=signed"
LONG = Signal(samples=700000)


def crc(data, width, polynomial):
    remainder = 0
    for byte in data:
        remainder ^= byte << width - 8
        for _ in range(8):
            remainder = remainder << 1 ^ (remainder >> width - 1) * polynomial
    return remainder.to_bytes(width // 8, "big")


def old_variable_frame(first, samples, value):
    """A constant of mono CD audio. It counts samples, as it did before a bit could say so."""
    header = b"\xff\xf8\x79\x08" + chr(first).encode() + (samples - 1).to_bytes(2, "big")
    frame = header + crc(header, 8, 0x107) + b"\0" + value.to_bytes(2, "big")
    return frame + crc(frame, 16, 0x18005)


class Decoding(ProgramCase):
    def put_long(self, *options):
        self.tool("flac", "-sf", *options, self.put("a.wav", LONG.make()), "-o", "a.flac")
        return Path("a.flac").read_bytes()

    def test_files_and_pipes_on_any_number_of_threads(self):
        audio = LONG.make("raw")
        for options in ["-0"], ["-8", "--ogg"], ["--lax", "-l32", "-b65535"], ["--lax", "-b16"]:
            content = self.put_long(*options)
            for threads in "-j1", "-j3":
                self.assertTrue(self.cuflac(*TO_RAW, threads, "a.flac").stdout == audio, options)
                self.assertTrue(self.cuflac(*TO_RAW, threads, "-", feed=content).stdout == audio)
            part = self.cuflac(*TO_RAW, "--skip=1001", "--until=600000", "a.flac").stdout
            self.assertTrue(part == audio[4 * 1001:4 * 600000], options)

    def test_the_corpus(self):
        if not CORPUS.exists():
            self.skipTest("needs CUFLAC_SHARED")
        results = self.results("-t", *map(str, CORPUS.glob("*/*.flac")))
        self.assertEqual({row["verifier"] for row in results.values()}, {"fast"})

    def test_audio_that_spells_the_next_frames_header(self):
        """Verbatim, it is in the stream as it stands. Too many send the rest to libFLAC."""
        for copies in 1, 20:
            noise = random.Random(copies)
            audio = b""
            for number in range(1, 9):
                header = bytes([0xFF, 0xF8, 0x89, 0x08, number])
                fake = (header + crc(header, 8, 0x107)) * copies
                audio += noise.randbytes(100) + fake + noise.randbytes(412 - len(fake))
            self.tool("flac", "-sf0", "-b256", *RAW_CD, "--channels=1", "--endian=big",
                      "--disable-fixed-subframes", "-", "-o", "a.flac", feed=audio)
            self.assertEqual(Path("a.flac").read_bytes().count(b"\xff\xf8\x89\x08\x03"), copies + 1)
            self.assertEqual(self.cuflac(*TO_RAW, "--endian=big", "a.flac").stdout, audio)

    def test_variable_blocks_of_the_old_kind(self):
        sizes, content, audio = [16, 300, 17, 1000, 50] * 20, b"", b""
        for value, samples in enumerate(sizes):
            content += old_variable_frame(len(audio) // 2, samples, value)
            audio += value.to_bytes(2, "little") * samples
        info = 16 << 128 | 1000 << 112 | 44100 << 44 | 15 << 36 | sum(sizes)
        self.put("a.flac", b"fLaC\x80\0\0\x22" + info.to_bytes(18, "big") + bytes(16) + content)
        self.assertTrue(self.tool("flac", "-s", *TO_RAW, "a.flac") == audio)
        for skip in 0, 20000:
            self.assertTrue(self.cuflac(*TO_RAW, f"--skip={skip}", "a.flac").stdout ==
                            audio[2 * skip:])

    def test_damage_in_any_span_gets_libflacs_verdict(self):
        """An input that may be deleted is read by libFLAC alone."""
        whole = self.put_long()
        starts = [frame["offset"] for frame in analyse("a.flac")]
        chance = random.Random(1)
        for frame in 0, 1, 31, 32, 33, 100, len(starts) - 2:
            start, end = starts[frame:frame + 2]
            at = chance.randrange(start, end)
            for content in (whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:], whole[:at],
                            whole[:start] + whole[end:], whole[:end] + whole[start:]):
                self.put("a.flac", content)
                expected = self.cuflac("-df", "--delete-input-file", "a.flac", status=1).stderr
                self.assertEqual(self.cuflac("-df", "-j3", "a.flac", status=1).stderr, expected)

    def test_a_wrong_md5_is_found(self):
        content = bytearray(self.put_long())
        content[30] ^= 1
        self.refused("does not match its MD5", "-t", self.put("a.flac", content))

    def test_decoding_needs_no_gpu_even_if_one_is_asked_for(self):
        self.put_long()
        self.cuflac("-tw", "--backend=cuda", "a.flac",
                    env=self.environment(CUDA_VISIBLE_DEVICES=""))


class Verifiers(ProgramCase):
    def test_both_give_the_same_bytes_and_are_named(self):
        self.put("a.wav", Signal().make())
        outputs = set()
        for options, name in (([], "libflac"), (["--verifier=fast"], "fast"),
                              (["--verifier=fast", "--no-verify"], None)):
            self.assertEqual(self.results("-f", *options, "a.wav")["a.wav"]["verifier"], name)
            outputs.add(Path("a.flac").read_bytes())
        self.assertEqual(len(outputs), 1)

    def test_libflac_verifies_before_an_input_goes(self):
        self.put_wav("a.wav")
        shutil.copy(self.put_flac("b.flac"), "c.flac")
        for *options, name in (("--delete-input-file", "a.wav"), ("--recompress", "b.flac"),
                               ("-f", "c.flac")):
            row = self.results("--verifier=fast", *options, name)[name]
            self.assertEqual((row["status"], row["verifier"]), ("encoded", "libflac"))


if __name__ == "__main__":
    verdict.main()
