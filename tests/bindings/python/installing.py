"""pip installs the package in each way that the manual names, with the system's build tools."""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import verdict
from installation import SOURCE, needs, run, text

CHECK = """
import importlib.metadata, importlib.resources, sys, cuflac, numpy as np
audio = np.arange(-9000, 9000, dtype=np.int16).reshape(-1, 2)
assert np.array_equal(cuflac.decode(cuflac.encode(audio, 8000))[0], audio)
assert cuflac.__version__ == importlib.metadata.version("cuflac")
assert importlib.resources.files(cuflac).joinpath("py.typed").is_file()
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcuflac" in line})
try:
    cuflac.decode_batch([], device="cuda")
except cuflac.Error as error:
    print(error)
"""


@needs("git")
class Installing(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)
        self.checkout = Path("a checkout").absolute()
        self.folder = self.checkout / "bindings/python"
        for name in text("git", "-C", SOURCE, "ls-files", "-z").split("\0")[:-1]:
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, self.checkout / name)
        run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")

    def pip(self, *arguments, cuda=""):
        """nvcc is out of reach, unless `cuda` has options for configure."""
        path = os.environ["PATH"] if cuda else "/usr/bin:/bin"
        run("venv/bin/python", "-m", "pip", *arguments, "--no-build-isolation", "--no-index",
            env={"PATH": f"/usr/lib/ccache:{path}", "HOME": os.environ["HOME"], "CFLAGS": "-O0",
                 "CUFLAC_CONFIGURE": cuda, "CUDA_HOME": "" if cuda else "/missing"})

    def assert_works(self, has_cuda):
        shutil.rmtree(self.checkout, ignore_errors=True)
        library, refusal = text("venv/bin/python", "-I", "-c", CHECK, env={}).split("\n", 1)
        self.assertTrue(Path(library).is_relative_to(Path("venv").resolve()), library)
        self.assertEqual("this build has no CUDA" not in refusal, has_cuda, refusal)

    def test_the_folder_of_a_tree_that_was_configured(self):
        (self.checkout / "config.status").touch()
        self.pip("install", self.folder)
        self.assert_works(has_cuda=False)

    def test_a_git_url(self):
        git = "git", "-C", self.checkout, "-c", "user.name=Test", "-c", "user.email=test@localhost"
        for command in ["init"], ["add", "."], ["commit", "--message=All"]:
            run(*git, *command)
        self.pip("install", f"git+{self.checkout.as_uri()}#subdirectory=bindings/python")
        self.assert_works(has_cuda=False)

    def test_a_wheel_with_the_gpu_path_if_there_is_nvcc(self):
        self.pip("wheel", "--no-deps", self.folder, cuda="--with-cuda-archs=75")
        shutil.rmtree(self.checkout)
        (wheel,) = Path().glob("cuflac-*-cp3*-abi3-linux_*.whl")
        self.pip("install", wheel)
        self.assert_works(has_cuda=any(map(shutil.which, ["nvcc", "/usr/local/cuda/bin/nvcc"])))


if __name__ == "__main__":
    verdict.main()
