"""A test case that runs the program in a scratch folder, with faults if asked to."""

from __future__ import annotations

import array
import ctypes
import functools
import hashlib
import json
import math
import os
import random
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Callable

from containers import Sound, chunk, format_body, riff
from installation import needs

BUILD = Path(os.environ["CUFLAC_BUILD"])
SOURCE = Path(os.environ["CUFLAC_SOURCE"])

# The real program, since libtool's script around it is slow and would take the faults itself.
NATIVE = next(path for path in (BUILD / ".libs/cuflac", BUILD / "cuflac") if path.exists())
PROGRAM = Path(os.environ.get("CUFLAC_PROGRAM", NATIVE))  # what starts another system's build
THREAD_SANITIZED = b"__tsan_init" in PROGRAM.read_bytes()
SANITIZED = THREAD_SANITIZED or b"__asan_init" in PROGRAM.read_bytes()
ALWAYS = 10**9
TIMEOUT = 120


@functools.lru_cache(maxsize=None)
def pcm(seed: int = 0, samples: int = 6000, level: float = 0.3) -> bytes:
    """16-bit stereo: a tone with a little noise, different for each seed."""
    noise = random.Random(seed)
    return array.array("h", (int(32767 * level * math.sin(i // 2 * (0.05 + seed % 50 / 100))) +
                             noise.randrange(16) for i in range(2 * samples))).tobytes()


def wave(audio: bytes, before: bytes = b"", after: bytes = b"") -> bytes:
    return riff(chunk(b"fmt ", format_body(Sound())), before, chunk(b"data", audio), after)


def cpu_seconds() -> float:
    """Used so far by the programs that have ended. Other work moves the clock, but not this."""
    return os.times().children_user + os.times().children_system


def obey_permissions() -> None:
    """In a child of root: gives up the right to override a file's mode."""
    for capability in 1, 2:  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP


@needs("flac", "metaflac")
class ProgramCase(unittest.TestCase):
    """Paths are relative to the scratch folder, which is the current one."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.outside = Path(scratch.name)
        self.start_afresh()

    def start_afresh(self) -> None:
        os.chdir(self.outside)
        shutil.rmtree("work", ignore_errors=True)
        os.mkdir("work")
        os.chdir("work")

    def put(self, path: str, content: bytes) -> str:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
        return path

    def put_wav(self, path: str, seed: int = 0, samples: int = 6000) -> str:
        return self.put(path, wave(pcm(seed, samples)))

    def put_flac(self, path: str, seed: int = 0, *options: str) -> str:
        """At flac's worst, so that recompressing gains."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self.tool("flac", "-s0", *options, "-", "-o", path, feed=wave(pcm(seed)))
        return path

    def tree(self) -> dict[str, bytes]:
        """Every regular file, hidden ones too."""
        return {str(path): path.read_bytes() for path in Path().rglob("*")
                if path.is_file() and not path.is_symlink()}

    def environment(self, faults: str = "", **more: str) -> dict[str, str]:
        """`faults` is as faults.c says."""
        libraries = filter(None, [str(BUILD / ".libs"), os.environ.get("LD_LIBRARY_PATH")])
        names = {**os.environ, "LD_LIBRARY_PATH": ":".join(libraries), **more}
        if faults and PROGRAM != NATIVE:
            self.skipTest("faults are planted in Linux's C library")
        if faults:
            (self.outside / "calls").unlink(missing_ok=True)
            names.update(LD_PRELOAD=str(BUILD / "tests/faults.so"), FAULTS=faults,
                         FAULT_LOG=str(self.outside / "calls"),
                         ASAN_OPTIONS="verify_asan_link_order=0")
        return names

    def calls(self) -> list[str]:
        """What the last run with faults did."""
        return (self.outside / "calls").read_text().split()

    def spawn(self, *arguments: str, faults: str = "", **options: Any) -> subprocess.Popen[bytes]:
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "env": self.environment(faults), **options}
        process = subprocess.Popen([PROGRAM, *arguments], **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def stopped(self, *arguments: str, faults: str) -> subprocess.Popen[bytes]:
        """Starts the program, and waits until a fault has stopped it."""
        process = self.spawn(*arguments, faults=faults)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def cuflac(self, *arguments: str, status: int | None = 0, feed: bytes | None = None,
               **options: Any) -> subprocess.CompletedProcess[Any]:
        """Standard output is bytes, and standard error is text."""
        process = self.spawn(*arguments, **options)
        output, errors = process.communicate(feed, timeout=TIMEOUT)
        messages = errors.decode() if errors else ""
        if PROGRAM != NATIVE and "--json" in arguments and output:
            output = output.replace(b"\\\\", b"/")  # Windows' separator
        self.assertNotIn("Sanitizer", messages)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{arguments}: {messages}")
        return subprocess.CompletedProcess(arguments, process.returncode, output, messages)

    def refused(self, cause: str, *arguments: str, **options: Any) -> None:
        """The run fails, says why (a regular expression), and changes no file."""
        before = self.tree()
        self.assertRegex(self.cuflac(*arguments, status=1, **options).stderr, cause)
        self.assertEqual(self.tree(), before)

    def results(self, *arguments: str, **options: Any) -> dict[str, dict[str, Any]]:
        """The lines of --json, by input."""
        lines = self.cuflac("--json", *arguments, **options).stdout.decode().splitlines()
        return {row["input"]: row for row in map(json.loads, lines)}

    def statuses(self, *arguments: str, **options: Any) -> dict[str, str]:
        return {name: row["status"] for name, row in self.results(*arguments, **options).items()}

    def tool(self, *command: str, feed: bytes = b"") -> bytes:
        run = subprocess.run(command, input=feed, capture_output=True, check=False)
        self.assertEqual(run.returncode, 0, f"{command}: {run.stderr!r}")
        return run.stdout

    def decoded(self, path: str) -> bytes:
        return self.tool("flac", "-dcs", "--force-raw-format", "--endian=little", "--sign=signed",
                         "--", path)

    def assert_holds(self, path: str, audio: bytes) -> None:
        self.assertEqual(hashlib.md5(self.decoded(path)).digest(), hashlib.md5(audio).digest(),
                         path)

    def tags(self, path: str) -> list[str]:
        return self.tool("metaflac", "--no-utf8-convert", "--export-tags-to=-",
                         path).decode().splitlines()

    def blocks(self, path: str, kind: str) -> list[str]:
        """metaflac's account of the blocks of one type, but for their places."""
        lines = self.tool("metaflac", "--no-utf8-convert", "--list", f"--block-type={kind}", path)
        return [line.strip() for line in lines.decode(errors="replace").splitlines()
                if "METADATA block" not in line and "is last" not in line]
