"""An installed copy in a scratch folder, for the tests that use cuflac as its users do."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

SOURCE = Path(os.environ["CUFLAC_SOURCE"])
CC = shlex.split(os.environ.get("CC", "cc"))


def run(*command, stdin=b"", **options):
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=300, check=False,
                            **options)
    if result.returncode != 0:
        raise AssertionError(f"{command} gave {result.returncode}: {result.stderr.decode()}")
    return result.stdout


def text(*command, **options):
    return run(*command, **options).decode(errors="replace")


def flags(*arguments):
    return shlex.split(text("pkg-config", "--cflags", "--libs", *arguments))


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {missing}")


def search_first(variable, folder):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def install():
    """Enters the scratch folder, puts the copy on the search paths, and returns its folder."""
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    stage = Path(folder.name, "stage")
    os.environ.pop("MAKEFLAGS", None)
    # Libtool relinks in the build folder as it installs, so tests take turns.
    build = os.environ["CUFLAC_BUILD"]
    run("flock", build, "make", "-C", build, "install", f"DESTDIR={stage}")

    (description,) = stage.rglob("cuflac.pc")
    description.write_text(re.sub(r"(?m)^(\w+)=/", rf"\1={stage}/", description.read_text()))
    search_first("PKG_CONFIG_PATH", description.parent)
    search_first("LD_LIBRARY_PATH", next(stage.rglob("libcuflac.so")).parent)
    search_first("PATH", next(stage.rglob("with-cuflac")).parent)
    return stage


def make_clip():
    """Writes clip.wav, and returns its audio: over 128 frames, with a short last one."""
    run(sys.executable, SOURCE / "samples/make_clip.py", "clip.wav", "12")
    with wave.open("clip.wav") as clip:
        return clip.readframes(clip.getnframes())


def decoded(path):
    ogg = ["--ogg"] * Path(path).read_bytes().startswith(b"OggS")
    return run("flac", "-dcs", "--force-raw-format", "--endian=little", "--sign=signed", *ogg, path)


def listing(path, *options):
    return text("metaflac", "--list", "--no-utf8-convert", *options, path)


@needs("flac", "metaflac")
class Case(unittest.TestCase):
    def assert_decodes(self, path, pcm):
        self.assertTrue(decoded(path) == pcm, f"{path} has other audio")

    def assert_complete(self, path, pcm, tag="", is_clip=False):
        self.assert_decodes(path, pcm)
        blocks = listing(path)
        self.assertIn(f"MD5 signature: {hashlib.md5(pcm).hexdigest()}", blocks)
        if not is_clip:
            self.assertIn("point 0: sample_number=0,", blocks)
        self.assertIn(tag, blocks)
