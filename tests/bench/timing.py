"""Times whole processes, each with an empty folder for its output."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

CORES = len(os.sched_getaffinity(0))

Item = TypeVar("Item")


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def in_parallel(function: Callable[[Item], object], items: Iterable[Item]) -> None:
    listed = list(items)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda core: list(map(function, listed[core::CORES])), range(CORES)))


def run_once(command: list[str], folder: Path, feed: Path) -> Timing:
    with feed.open("rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


class Timer:
    def __init__(self, output: Path, runs: int, peer_runs: int) -> None:
        self.output = output
        self.runs = runs
        self.peer_runs = peer_runs

    def output_files(self) -> list[str]:
        return [f"{folder}/{name}" for folder, _, names in os.walk(self.output) for name in names]

    def output_bytes(self) -> int:
        return sum(map(os.path.getsize, self.output_files()))

    def time(self, command: list[str], folder: Path = Path("/"), feed: Path = Path(os.devnull),
             runs: int = 0, prepare: Callable[[], object] = lambda: None) -> Timing:
        """Returns the medians over the runs. The last run's output is kept."""
        timings = []
        for _ in range(runs or self.runs):
            in_parallel(os.unlink, self.output_files())
            shutil.rmtree(self.output, ignore_errors=True)
            self.output.mkdir()
            prepare()
            timings.append(run_once(command, folder, feed))
        return Timing(*(statistics.median(column) for column in zip(*timings)))
