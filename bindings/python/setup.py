"""Builds the extension module, and puts libcuflac from the source tree around it in the package."""
# setuptools had no type annotations before version 71.
# mypy: disable-error-code="import, misc"

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path(__file__).resolve().parents[2]
LIBRARY = "libcuflac.so.1"
HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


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

    copy_source(folder)
    if not (folder / "configure").exists():
        run("autoreconf", "--install")
    run("./configure", "--disable-static", "--disable-dependency-tracking", "--without-libav",
        "--without-gstreamer", *shlex.split(os.environ.get("CUFLAC_CONFIGURE", "")))
    run("make", "config.h")
    run("make", f"-j{len(os.sched_getaffinity(0))}", "libcuflac.la")
    return folder / ".libs" / LIBRARY


class BuildWithLibrary(build_ext):
    """CUFLAC_LIBRARY may name a library that is already built."""

    def build_extension(self, extension: Extension) -> None:
        library = Path(self.get_ext_fullpath(extension.name)).with_name(LIBRARY)
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(os.environ.get("CUFLAC_LIBRARY") or build_library(Path(folder)), library)
        shutil.copy(SOURCE / "COPYING", library.parent)
        extension.extra_objects = [str(library)]
        super().build_extension(extension)

    def copy_extensions_to_source(self) -> None:
        """For an editable install."""
        super().copy_extensions_to_source()
        shutil.copy(Path(self.build_lib, "cuflac", LIBRARY), "cuflac")


native = Extension(
    "cuflac._native", sorted(map(str, Path("native").glob("*.c"))), depends=["native/native.h"],
    include_dirs=[str(SOURCE / "src")], extra_compile_args=["-std=c11", "-fvisibility=hidden"],
    runtime_library_dirs=["$ORIGIN"], py_limited_api=HAS_STABLE_ABI)

# A wheel serves the version of Python that built it and, unless that is free-threaded, later ones.
oldest = {"py_limited_api": "cp{}{}".format(*sys.version_info)} if HAS_STABLE_ABI else {}
setup(version=version(), ext_modules=[native], cmdclass={"build_ext": BuildWithLibrary},
      options={"bdist_wheel": oldest, "build_ext": {"force": True}})
