"""configure's check for CUDA, alone: it finds a toolkit that works, and passes over any other."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import verdict

MACRO = Path(os.environ["CUFLAC_SOURCE"], "m4/cuda.m4")
NVCC = shutil.which(os.environ["CUFLAC_NVCC"])
PROJECT = """AC_INIT([probe], [1])
AC_DEFUN([AM_CONDITIONAL])
m4_include([cuda.m4])
AC_PROG_CC
CUFLAC_CUDA
AC_OUTPUT
echo "$have_cuda;$CUDA_LIBS;$cuda_summary"
"""


class FindsCuda(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        os.chdir(folder.name)
        os.mkdir("bin")
        shutil.copy(MACRO, ".")
        Path("configure.ac").write_text(PROJECT)
        subprocess.run(["autoconf"], check=True)

    def configure(self, script, *options):
        """With a script for nvcc, in a folder that has nothing else of the toolkit."""
        nvcc = Path("bin/nvcc").absolute()
        nvcc.write_text(f"#!/bin/sh\n{script}\nexec {shlex.quote(NVCC)} \"$@\"\n")
        nvcc.chmod(0o755)
        command = ["./configure", "--quiet", f"NVCC={nvcc}", "--with-cuda-archs=75", *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def outcome(self, script, *options):
        result = self.configure(script, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.split(";")

    def test_a_script_leads_to_the_runtime(self):
        found, libraries, summary = self.outcome("")
        self.assertEqual(found, "yes", summary)
        Path("empty.c").write_text("int main(void) { return 0; }")
        subprocess.run(["cc", "empty.c", *libraries.split()], check=True)

    def test_a_runtime_that_does_not_link_leaves_the_cpu_path(self):
        os.mkdir("empty")
        Path("empty/libcudart_static.a").write_text("!<arch>\n")
        script = f"case $* in *--dryrun*) echo '#$ LIBRARIES= -L{os.getcwd()}/empty'; exit; esac"
        found, libraries, summary = self.outcome(script)
        self.assertEqual((found, libraries), ("no", ""))
        self.assertIn("libcudart_static.a does not link", summary)

        demanded = self.configure(script, "--with-cuda")
        self.assertNotEqual(demanded.returncode, 0)
        self.assertIn("libcudart_static.a does not link", demanded.stderr)

    def test_a_compiler_that_fails_leaves_the_cpu_path(self):
        found, libraries, summary = self.outcome("exit 1")
        self.assertEqual((found, libraries), ("no", ""))
        self.assertIn("does not work", summary)


if __name__ == "__main__":
    if not shutil.which("autoconf"):
        verdict.skip("needs autoconf")
    verdict.main()
