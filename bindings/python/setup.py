"""Builds libcuflac from the source tree around this folder, and puts it inside the package."""
# setuptools had no type annotations before version 71.
# mypy: disable-error-code="import, misc"

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parents[2]


def version() -> str:
    if not (SOURCE / "configure.ac").exists():
        raise SystemExit("This folder builds only inside cuflac's source tree.")
    return str(re.findall(r"AC_INIT\(\[cuflac\], \[(.*?)\]",
                          (SOURCE / "configure.ac").read_text())[0])


def copy_source(folder: Path) -> None:
    """Autotools cannot build from a tree that is configured, or has a space in its path."""
    built = shutil.ignore_patterns(".*", "*.o", "*.lo", "*.la")
    for path in SOURCE.iterdir():
        if path.name in ("m4", "build-aux") or os.path.exists(path / "local.am"):
            shutil.copytree(path, folder / path.name, ignore=built)
        elif path.is_file() and not built("", [path.name]):
            shutil.copy2(path, folder)


def build_library(folder: Path) -> Path:
    def run(*command: str) -> None:
        subprocess.run(command, cwd=folder, check=True)

    if not (folder / "configure").exists():
        run("autoreconf", "--install")
    run("./configure", "--disable-static", "--disable-dependency-tracking", "--without-libav",
        "--without-gstreamer", *shlex.split(os.environ.get("CUFLAC_CONFIGURE", "")))
    run("make", "config.h")
    run("make", f"-j{len(os.sched_getaffinity(0))}", "libcuflac.la")
    return folder / ".libs/libcuflac.so.1"


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        package = Path("." if self.editable_mode else self.build_lib, "cuflac")
        with tempfile.TemporaryDirectory() as folder:
            copy_source(Path(folder))
            shutil.copy(build_library(Path(folder)), package)
        shutil.copy(SOURCE / "COPYING", package)


# The library does not use Python's API, so a wheel is for one platform and any version of Python.
setup(version=version(), cmdclass={"build_py": BuildWithLibrary},
      options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}})
