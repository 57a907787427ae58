"""The program on a real GPU. Without one, the whole file is a skip."""

import json
import random
import re
import subprocess

import verdict
from harness import PROGRAM, ProgramCase, needs
from synthesis import CORPUS, KINDS, RAW_CD, Signal, level_flags


class OnTheGpu(ProgramCase):
    def put_signals(self, samples):
        for kind in KINDS:
            self.put(f"in/{kind}-cd.wav", Signal(kind, samples=samples).make())
            self.put(f"in/{kind}-32.wav", Signal(kind, 2, 32, 96000, samples // 3).make())
        self.put("in/surround.wav", Signal("notes", 6, 24, 48000, samples // 2).make())

    def test_the_same_bytes_as_the_cpu_at_every_level(self):
        self.put_signals(30000)
        corpus = list(map(str, CORPUS.glob("*/*.flac")))
        for level in range(12):
            outputs = []
            for backend, verifier, idle in (("cuda", "libflac", "cpu_frames"),
                                            ("cuda", "fast", "cpu_frames"),
                                            ("cpu", "fast", "gpu_frames")):
                report = self.cuflac("-f", "--json", f"--backend={backend}", *level_flags(level),
                                     f"--verifier={verifier}", "--output-dir=out", "in", *corpus)
                self.assertEqual({json.loads(line)[idle] for line in report.stdout.splitlines()},
                                 {0})
                self.assertNotIn("GPU gave", report.stderr)
                outputs.append(self.tree())
            self.assertTrue(outputs[0] == outputs[1] == outputs[2], level)

    def test_an_hour_that_never_repeats(self):
        chance = random.Random(1)
        with open("hour.raw", "wb") as hour:
            while hour.tell() < 3600 * 44100 * 4:
                kind = chance.choice(KINDS + ["notes"] * 10)
                samples, seed = chance.randrange(1, 2000000), chance.getrandbits(30)
                hour.write(Signal(kind, samples=samples, seed=seed).make("raw"))
        for level in 8, 9, 10, 11:
            report = self.cuflac("-f", "--json", "--backend=cuda", *level_flags(level), *RAW_CD,
                                 "--verifier=fast", "hour.raw").stdout
            self.assertEqual(json.loads(report)["cpu_frames"], 0)
            self.assertNotIn("GPU gave", self.cuflac("-t", "--backend=cuda", "hour.flac").stderr)
            self.tool("flac", "-stw", "hour.flac")

    @needs("compute-sanitizer")
    def test_compute_sanitizer_is_clean(self):
        """racecheck is far slower than memcheck, so it gets less audio."""
        self.put_signals(30000)
        self.put("little/cd.wav", Signal(samples=2700).make())
        self.put("little/wide.wav", Signal("clicks", 1, 32, 96000, 2500).make())
        self.put("little/reviewed.wav", Signal("square", 2, 32, 96000, 300).make())
        for tool, folder in ("memcheck", "in"), ("racecheck", "little"):
            runs = [subprocess.Popen(["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1",
                                      PROGRAM, "-sf", "--backend=cuda", *level_flags(level),
                                      f"--verifier={verifier}", folder,
                                      f"--output-dir=out/{verifier}{level}"],
                                     env=self.environment(), stdout=subprocess.PIPE, text=True)
                    for verifier, levels in (("fast", (3, 8, 9, 10, 11)), ("libflac", (8, 11)))
                    for level in levels]
            for run in runs:
                report = run.communicate()[0]
                self.assertEqual(run.returncode, 0, report[:4000])
                self.assertRegex(report, r"SUMMARY: 0 (errors|hazards)")

    def test_the_benchmark_times_the_gpu(self):
        report = self.cuflac("--benchmark").stdout.decode()
        for name in ("start-up", "transfer to it", "transfer back", "batch: search",
                     "pack, verify", "batch: decoding", "back end cuda"):
            self.assertRegex(report, name + r" +[0-9.]*[1-9]")
        for version in re.findall(r"libFLAC +([0-9.]+)\n",
                                  self.cuflac("--list-devices").stdout.decode()):
            self.assertRegex(report, f"batch: libFLAC {version} +[0-9.]*[1-9]")

    def test_a_hidden_gpu_leaves_the_job_to_the_cpu(self):
        self.put("long.wav", Signal(samples=4000000).make())
        hidden = self.environment(CUDA_VISIBLE_DEVICES="")
        self.refused("cannot use GPU 0: no CUDA", "--backend=cuda", "long.wav", env=hidden)
        run = self.cuflac("-11", "--lax", "-j1", "long.wav", env=hidden)
        self.assertEqual(run.stderr.count("going on with the CPU"), 1)
        self.tool("flac", "-stw", "long.flac")


if __name__ == "__main__":
    devices = subprocess.check_output([PROGRAM, "--list-devices"], text=True,
                                      env=ProgramCase().environment())
    if "compute capability" not in devices:
        verdict.skip(devices)
    verdict.main()
