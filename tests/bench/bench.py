"""Times cuflac beside flac 1.5, and compares their sizes. doc/performance.md has the method."""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import plot
import workloads

CORES = len(os.sched_getaffinity(0))
SECTIONS = """sizes decode track album one-thread deep library desktop hires clips collection
              collector one-thread-test capture sox plot push""".split()
FLAC_LEVELS = [f"-{level}" for level in range(9)] + ["-8pe"]
LEVELS = [f"-{level}" for level in range(11)] + ["-11 --lax"]
FAST = "-8 --verifier=fast"
LONG = "--lax -l 32 -b 16384"
RAW = "--force-raw-format --endian=little --sign=signed --channels=1 --bps=16 --sample-rate=40000"


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


Encode = Callable[..., Timing]


def run_once(command: list[str], folder: Path, feed: Path) -> Timing:
    with feed.open("rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


class Bench:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args = args
        self.cuflac = str(Path(args.cuflac).resolve())
        self.output = folder / "output"
        self.corpus = {
            kind: workloads.decode(args.flac, (args.corpus / kind).glob("*.flac"), folder / kind)
            for kind in ("cd", "hires")
        }
        self.workloads = workloads.Workloads(args.flac, self.corpus, folder)
        devices = subprocess.run([self.cuflac, "--list-devices"], capture_output=True, text=True)
        print(devices.stdout)
        self.has_gpu = "compute capability" in devices.stdout

    def time(self, command: list[str], folder: Path = Path("/"), feed: Path = Path(os.devnull),
             runs: int = 0, prepare: Callable[[], object] = lambda: None) -> Timing:
        """The medians over the runs of a whole process. The last one's output is kept."""
        timings = []
        for _ in range(runs or self.args.runs):
            shutil.rmtree(self.output, ignore_errors=True)
            self.output.mkdir()
            prepare()
            timings.append(run_once(command, folder, feed))
        return Timing(*(statistics.median(column) for column in zip(*timings)))

    def ours(self, source: Path, flags: str, runs: int = 0) -> Timing:
        command = [self.cuflac, "-s", *flags.split()]
        # A walk takes FLAC files only to test or decode them.
        command += map(str, sorted(source.glob("*.flac")) or [source])
        if "-t" not in command:
            command.append(f"--output-dir={self.output}")
        return self.time(command, runs=runs)

    def peer(self, source: Path, flags: str, threads: int = CORES, runs: int = 0) -> Timing:
        """flac takes one file on many threads, or many files in as many processes."""
        command = [self.args.flac, "-s", *flags.split(), f"--output-prefix={self.output}/"]
        if source.is_dir() and len(files := list(source.iterdir())) == 1:
            source = files[0]
        if source.is_file():
            return self.time([*command, f"-j{threads}", source.name], source.parent, runs=runs)
        names = sorted(path.name for path in source.iterdir())
        listing = self.output.with_name("names")
        listing.write_text("\n".join(names))
        each = max(len(names) // (16 * threads), 1)
        return self.time(["xargs", f"-P{threads}", f"-n{each}", *command], source, listing, runs)

    def output_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.output.rglob("*.flac"))

    def race(self, name: str, peer_flags: str, *our_flags: str, threads: int = CORES) -> None:
        """Both programs are held to as many cores as the peer has threads."""
        source = self.workloads.path(name)
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(cores)[:threads])
        peer = self.peer(source, peer_flags, threads)
        print(f"{name:10} flac {peer_flags + f' ({threads} cores)':36} {peer.seconds:7.3f} s")
        for flags in our_flags:
            if "cuda" in flags and not self.has_gpu:
                continue
            ours = self.ours(source, flags)
            ratio = peer.seconds / ours.seconds
            print(f"{'':10} cuflac {flags:34} {ours.seconds:7.3f} s {ratio:6.2f}x"
                  f" {ours.cpu_seconds:7.2f} s of CPU {ours.peak_mib:5.0f} MiB")
        os.sched_setaffinity(0, cores)

    def size(self, encode: Encode, kind: str, flags: str) -> int:
        encode(self.corpus[kind][0].parent, f"{flags} -P 8192 -S 10s", runs=1)
        return self.output_bytes()

    def sizes(self) -> None:
        """Whole files, with a song's padding and seek table, which cuflac spares excerpts."""
        encoders: list[tuple[str, Encode, list[str]]] = [
            ("flac", self.peer, FLAC_LEVELS),
            ("cuflac", self.ours, LEVELS),
        ]
        for kind in self.corpus:
            base = self.size(self.peer, kind, "-8")
            for name, encode, levels in encoders:
                changes = {level: self.size(encode, kind, level) / base - 1 for level in levels}
                cells = (f"{level.split()[0]}: {change:+.3%}" for level, change in changes.items())
                print(f"{kind:6} {name:7}", *cells)

    def decode(self) -> None:
        """What flac takes to decode the track at each level, on one core."""
        encoded = self.output.with_name("track.flac")
        cells = []
        for level in LEVELS:
            self.ours(self.workloads.path("track"), level, runs=1)
            (self.output / encoded.name).replace(encoded)
            seconds = self.time([self.args.flac, "-st", str(encoded)]).seconds
            cells.append(f"{level.split()[0]}: {seconds:.3f} s")
        print("decode", *cells)

    def track(self) -> None:
        self.race("track", "-8 -V", "-8", "-8 --backend=cuda")

    def album(self) -> None:
        self.race("album", "-8 -V", "-8", "-8 --backend=cpu", "-8 --backend=cuda")
        md5 = self.time(["md5sum", str(self.workloads.path("album"))])
        print(f"{'':10} {'md5sum':41} {md5.seconds:7.3f} s")

    def one_thread(self) -> None:
        self.race("album", "-8", "-8 --no-verify --backend=cpu -j1", threads=1)

    def deep(self) -> None:
        self.race("album", "-8pe", "-9", "-10", "-11 --lax", "-10 --backend=cpu")

    def library(self) -> None:
        self.race("library", "-8", "-8 --no-verify", "-8 --no-verify --backend=cpu")
        self.race("library", "-8 -V", "-8", "-8 --backend=cpu", FAST, f"{FAST} --backend=cpu",
                  "-10", "-10 --verifier=fast")

    def desktop(self) -> None:
        self.race("half", "-8 -V", "-8", FAST, threads=4)
        self.race("half", "-5", "-8")

    def hires(self) -> None:
        self.race("hires", "-8 -V", "-8", FAST)

    def clips(self) -> None:
        self.race("clips", "-8 -V", "-8", "-8 --backend=cpu", FAST, f"{FAST} --backend=cpu")

    def collection(self) -> None:
        self.race("collection", "-t", "-t", "-t --backend=cpu")
        self.race("collection", "-d", "-d", "-d --backend=cpu")
        self.race("collection", "-8 -V", "-8", FAST)

    def collector(self) -> None:
        """Jobs that do more than encode. Each works on a fresh copy of its inputs."""
        for name, peer_flags, flags in (
                ("half", "-8 -V --replay-gain", "--replay-gain"),
                ("flac-half", "-8 -V", "--mirror --replay-gain --output-dir=../mirror"),
                ("half", "-8 -V", "--delete-input-file"),
                ("flac-half", "-8 -V", "--recompress"),
                ("half", "-t", "--compare"),
                ("album", "-8 -V --replay-gain", "--replay-gain"),
                ("flac-album", "-8 -V", "-9 --recompress")):
            source, copy = self.workloads.path(name), self.output / "copy"

            def prepare() -> None:
                copy.mkdir()
                with ThreadPoolExecutor() as pool:
                    files = source.iterdir() if source.is_dir() else [source]
                    list(pool.map(shutil.copy, files, itertools.repeat(copy)))
                if flags == "--compare":
                    subprocess.run([self.cuflac, "-s", copy], check=True)

            peer = self.peer(self.workloads.path("flac-half") if peer_flags == "-t" else source,
                             peer_flags)
            ours = self.time([self.cuflac, "-s", *flags.split(), "."], copy, prepare=prepare)
            print(f"{name:10} {flags:46} {ours.seconds:7.3f} s {ours.cpu_seconds:7.2f} s of CPU;"
                  f" flac {peer_flags:19} {peer.seconds:6.2f} s"
                  f" {peer.seconds / ours.seconds:6.2f}x")

    def one_thread_test(self) -> None:
        self.race("flac-shelf", "-t", "-t --backend=cpu -j1", threads=1)

    def capture(self) -> None:
        """From a pipe. The CPU time is that of both of its ends."""
        source = self.output.with_name("capture.raw")
        workloads.write_capture(source)

        def encode(program: str, flags: str) -> tuple[float, int]:
            line = f'cat | "$0" -s {flags} {RAW} - -o capture.flac'
            timing = self.time(["sh", "-c", line, program], self.output, source)
            return workloads.CAPTURE_SAMPLES / timing.cpu_seconds / 1e6, self.output_bytes()

        _, base = encode(self.args.flac, "-8")
        for flags in (f"-8 {LONG}", f"{FAST} {LONG}", f"-5 --verifier=fast {LONG}",
                      "-11 --lax --fixed-blocks"):
            speed, size = encode(self.cuflac, f"--backend=cpu {flags}")
            print(f"{'capture':10} {flags:41} {speed:5.1f} million samples in a second of CPU"
                  f" {size / base - 1:+.2%} in size")

    def sox(self) -> None:
        if not (self.args.with_cuflac and shutil.which("sox")):
            return
        command = ["sox", str(self.workloads.path("album")), "-C8", str(self.output / "album.flac")]
        plain = self.time(command)
        plain_bytes = self.output_bytes()
        print(f"{'album':10} {'sox -C8':41} {plain.seconds:7.3f} s {'':7}"
              f" {plain.cpu_seconds:7.2f} s of CPU")
        for options in "", "--hold-frames":
            ours = self.time([self.args.with_cuflac, *options.split(), *command])
            print(f"{'':10} {'with-cuflac ' + options:41} {ours.seconds:7.3f} s"
                  f" {plain.seconds / ours.seconds:6.2f}x {ours.cpu_seconds:7.2f} s of CPU"
                  f" {self.output_bytes() / plain_bytes - 1:+.2%} in size")

    def plot(self) -> None:
        """One run of each level on tracks of the library: enough to keep every core busy."""
        part = self.output.with_name("part")
        self.workloads.write_tracks(part, self.args.plot_tracks)
        megabytes = sum(track.stat().st_size for track in part.iterdir()) / 1e6

        def measure(encode: Encode, level: str, flags: str) -> tuple[str, float, int]:
            seconds = encode(part, f"{level} {flags}", runs=1).seconds
            return level.split()[0], megabytes / seconds, self.output_bytes()

        results = {"flac": [measure(self.peer, level, "") for level in FLAC_LEVELS]}
        for backend in ("cpu", "auto") if self.has_gpu else ("cpu",):
            levels = LEVELS if backend == "auto" else LEVELS[:-1]
            flags = f"--no-verify --backend={backend}"
            results[f"cuflac {flags}"] = [measure(self.ours, level, flags) for level in levels]
        base = results["flac"][8][2]
        series = {
            name: [plot.Point(label, speed, 100 * (size / base - 1)) for label, speed, size in line]
            for name, line in results.items()
        }
        title = f"{self.args.plot_tracks} tracks of CD audio, {CORES} cores"
        self.args.plot.write_text(plot.draw(title, series))
        for name, line in series.items():
            print(name, *(f"{p.label}: {p.speed:.0f} MB/s {p.size:+.2f}%" for p in line))

    def push(self) -> None:
        if self.args.push:
            subprocess.run([self.args.push, self.workloads.path("mix")], check=True)


def parse_arguments() -> argparse.Namespace:
    shared = os.environ.get("CUFLAC_SHARED")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--cuflac", default=shutil.which("cuflac"))
    parser.add_argument("--with-cuflac", default=shutil.which("with-cuflac"), help="once installed")
    parser.add_argument("--flac", default="flac", help="version 1.5 or later")
    parser.add_argument("--push", help="the program built from push.c")
    parser.add_argument("--corpus", type=Path, default=shared and Path(shared, "corpus"),
                        help="has FLAC files in cd/ and hires/ (default: $CUFLAC_SHARED/corpus)")
    parser.add_argument("--folder", default="/dev/shm", help="a RAM disk with 45 GB free")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("size-speed.svg"))
    parser.add_argument("--plot-tracks", type=int, default=16)
    args = parser.parse_args()

    if not args.cuflac or not args.corpus:
        parser.error("needs --cuflac, and --corpus or CUFLAC_SHARED")
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    version = subprocess.run([args.flac, "--version"], capture_output=True, text=True).stdout
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [1, 5]:
        parser.error(f"the peer is flac 1.5, which has threads, but {args.flac} is {version}")
    return args


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="cuflac-bench-", dir=args.folder) as folder:
        bench = Bench(args, Path(folder))
        for section in args.sections or SECTIONS:
            getattr(bench, section.replace("-", "_"))()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
