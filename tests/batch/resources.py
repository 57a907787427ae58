"""Memory stays flat and time grows linearly, for ten times the audio and ten times the files."""

import os
import re
import subprocess
from pathlib import Path

import verdict
from harness import SANITIZED, ProgramCase, cpu_seconds
from synthesis import RAW_CD, Signal

MIB = 1024  # in the kernel's kB


def peak_memory(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1])


class Resources(ProgramCase):
    def finish(self, process):
        """Returns the seconds of CPU that the run took."""
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_utime + usage.ru_stime

    def encode_stream(self, piece, pieces):
        process = self.spawn("-sj2", "--backend=cpu", *RAW_CD, "-", stdout=subprocess.DEVNULL)
        for _ in range(pieces):
            process.stdin.write(piece)
        memory = peak_memory(process)
        process.stdin.close()
        return memory, self.finish(process)

    def encode_files(self, count):
        """The report is longer than a pipe holds, so the run is still there to be looked at."""
        folder = f"{count}-{'x' * 200}"
        first = self.put_wav(f"{folder}/0.wav", samples=500)
        for number in range(1, count):
            os.link(first, f"{folder}/{number}.wav")
        process = self.spawn("-sj2", "--backend=cpu", "--json", folder)
        for _ in range(count - 300):
            process.stdout.readline()
        memory = peak_memory(process)
        process.stdout.read()
        return memory, self.finish(process)

    def assert_scales(self, small, large):
        self.assertLess(large[0], min(small[0] + 16 * MIB, 128 * MIB))
        self.assertLess(large[1], 30 * small[1])

    def test_a_longer_stream(self):
        piece = Signal(samples=250000).make("raw")
        self.assert_scales(self.encode_stream(piece, 20), self.encode_stream(piece, 200))

    def test_more_files(self):
        self.assert_scales(self.encode_files(1000), self.encode_files(10000))

    def test_a_list_that_jumps_between_folders(self):
        def plan(count):
            names = [f"{count}/{number % 2}/{number}.wav" for number in range(count)]
            first, _ = self.put_wav(names[0]), self.put_wav(names[1])
            for name in names[2:]:
                os.link(first, name)
            before = cpu_seconds()
            run = self.cuflac("--dry-run", "--split", "--files-from=-",
                              feed="\n".join(names).encode())
            self.assertEqual(run.stdout.decode().split()[::3], names)
            return cpu_seconds() - before

        self.assertLess(plan(5000), 30 * plan(500) + 1)


if __name__ == "__main__":
    if SANITIZED:
        verdict.skip("a sanitizer's memory would be counted")
    verdict.main()
