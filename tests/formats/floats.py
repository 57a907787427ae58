"""--exact-float takes floats that are whole numbers at 24 bits, and rounds none."""

import struct
from dataclasses import replace

import containers as c
import verdict
from containers import Sound
from harness import needs
from readback import OUTPUT, ReadbackCase

SOUND = Sound(depth=24, samples=3001)
STEP = 2.0**-23


def wav(values, code="f"):
    stored = Sound(depth=8 * struct.calcsize(code))
    return c.riff(c.chunk(b"fmt ", c.format_body(stored, tag=3)),
                  c.chunk(b"data", struct.pack(f"<{len(values)}{code}", *values)))


class Floats(ReadbackCase):
    def test_whole_numbers(self):
        for code in "fd":
            content = wav([value * STEP for value in SOUND.values()], code)
            self.assert_refused(content, "floating point.*--exact-float")
            self.assert_reads(content, SOUND, "--exact-float")
        self.encode(wav([-1.0, 1 - STEP, -0.0, STEP]), "--exact-float", "--delete-input-file")
        self.assert_holds(OUTPUT, bytes.fromhex("000080 ffff7f 000000 010000"))

    def test_one_other_value_fails_the_file(self):
        for value, code in ((STEP / 2, "f"), (1.0, "f"), (-1 - STEP, "f"), (1e-45, "f"),
                            (float("nan"), "f"), (float("inf"), "f"), (0.5 + 2.0**-50, "d")):
            with self.subTest(value):
                self.assert_refused(wav([0.0] * 999 + [value], code), "not a whole number",
                                    "--exact-float")

    def test_their_chunks_cannot_be_kept(self):
        self.assert_refused(wav([0.0] * 2), "cannot keep foreign metadata", "--exact-float",
                            "--keep-foreign-metadata")

    @needs("ffmpeg")
    def test_other_containers(self):
        for codec, kind, sound in (("f32be", "aiff", SOUND), ("f64be", "aiff", SOUND),
                                   ("f64be", "au", SOUND), ("f32le", "w64", SOUND),
                                   ("f32le", "ircam", SOUND),
                                   ("f64le", "caf", replace(SOUND, channels=6))):
            with self.subTest(codec, kind=kind):
                self.tool("ffmpeg", "-y", "-i", "-", "-c:a", "pcm_" + codec, "-f", kind, "made",
                          feed=c.wav(sound))
                self.assert_reads(self.tree()["made"], sound, "--exact-float", pipe=False)


if __name__ == "__main__":
    verdict.main()
