"""Runs each fuzz target on its seeds and on fixed mutations of them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import seeds
import verdict


class Replay(unittest.TestCase):
    def replay(self, target, mutations):
        with tempfile.TemporaryDirectory() as folder:
            seeds.write_seeds(target, Path(folder))
            program = Path(os.environ["CUFLAC_BUILD"], "tests/fuzz", target)
            run = subprocess.run([program, str(mutations), *sorted(Path(folder).iterdir())],
                                 capture_output=True, text=True, errors="replace", check=False)
        self.assertEqual(run.returncode, 0, run.stderr[-4000:])

    def test_decoder(self):
        self.replay("decoder", 20)

    def test_input(self):
        self.replay("input", 150)

    def test_text(self):
        self.replay("text", 200)

    def test_round_trip(self):
        self.replay("round_trip", 4)


if __name__ == "__main__":
    verdict.main()
