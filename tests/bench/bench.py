"""Times cuflac beside flac 1.5, and compares their sizes. doc/performance.md has the method."""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import features
import plot
import workloads
from timing import CORES, Timer, Timing, in_parallel

SECTIONS = """sizes decode track album one-thread deep library desktop hires clips collection
              collector one-thread-test capture features plot push""".split()
FLAC_LEVELS = [f"-{level}" for level in range(9)] + ["-8pe"]
LEVELS = [f"-{level}" for level in range(11)] + ["-11 --lax"]
FAST = "-8 --verifier=fast"
LONG = "--lax -l 32 -b 16384"
RAW = "--force-raw-format --endian=little --sign=signed --channels=1 --bps=16 --sample-rate=40000"

Encode = Callable[..., Timing]


class Bench(Timer):
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        super().__init__(folder / "output", args.runs, args.peer_runs or args.runs)
        self.args = args
        self.workloads = workloads.Workloads(args.corpus, folder, args.scale)
        self.peer_time = functools.cache(self.peer)  # for rows that share a peer
        devices = subprocess.run(["cuflac", "--list-devices"], capture_output=True, text=True)
        print(devices.stdout)
        self.has_gpu = "compute capability" in devices.stdout

    def ours(self, source: Path, flags: str, runs: int = 0) -> Timing:
        command = ["cuflac", "-s", *flags.split()]
        # A walk takes FLAC files only to test or decode them.
        command += map(str, sorted(source.glob("*.flac")) or [source])
        if "-t" not in command:
            command.append(f"--output-dir={self.output}")
        return self.time(command, runs=runs)

    def peer(self, source: Path, flags: str, threads: int = CORES, runs: int = 0) -> Timing:
        """flac takes one file on many threads, or many files in as many processes."""
        command = ["flac", "-s", *flags.split(), f"--output-prefix={self.output}/"]
        files = workloads.files_of(source)
        runs = runs or self.peer_runs
        if len(files) == 1:
            return self.time([*command, f"-j{threads}", files[0].name], files[0].parent, runs=runs)
        listing = self.output.with_name("names")
        listing.write_text("\n".join(file.name for file in files))
        each = max(len(files) // (16 * threads), 1)
        command = ["xargs", f"-P{threads}", f"-n{each}", *command]
        return self.time(command, source, listing, runs)

    def race(self, name: str, peer_flags: str, *our_flags: str, threads: int = CORES) -> None:
        """Both programs are held to as many cores as the peer has threads."""
        source = self.workloads.path(name)
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(cores)[:threads])
        peer = self.peer_time(source, peer_flags, threads)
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
        encode(self.workloads.folder / kind, f"{flags} -P 8192 -S 10s", runs=1)
        return self.output_bytes()

    def sizes(self) -> None:
        """Whole files, with a song's padding and seek table, which cuflac spares excerpts."""
        encoders: list[tuple[str, Encode, list[str]]] = [
            ("flac", self.peer, FLAC_LEVELS),
            ("cuflac", self.ours, LEVELS),
        ]
        for kind in "cd", "hires":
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
            seconds = self.time(["flac", "-st", str(encoded)]).seconds
            cells.append(f"{level.split()[0]}: {seconds:.3f} s")
        print("decode", *cells)

    def track(self) -> None:
        self.race("track", "-8 -V", "-8", "-8 --backend=cuda")

    def album(self) -> None:
        self.race("album", "-8 -V", "-8")
        md5 = self.time(["md5sum", str(self.workloads.path("album"))])
        print(f"{'':10} {'md5sum':41} {md5.seconds:7.3f} s")

    def one_thread(self) -> None:
        self.race("album", "-8", "-8 --no-verify --backend=cpu -j1", threads=1)

    def deep(self) -> None:
        self.race("album", "-8pe", "-10", "-11 --lax", "-10 --backend=cpu")

    def library(self) -> None:
        self.race("library", "-8 -V", "-8", "-8 --backend=cpu", FAST, "-10")

    def desktop(self) -> None:
        self.race("half", "-8 -V", "-8", threads=4)
        self.race("half", "-5", "-8")

    def hires(self) -> None:
        self.race("hires", "-8 -V", "-8")

    def clips(self) -> None:
        self.race("clips", "-8 -V", "-8", FAST)

    def collection(self) -> None:
        self.race("collection", "-t", "-t", "-t --backend=cpu")
        self.race("collection", "-d", "-d")
        self.race("collection", "-8 -V", "-8")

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
                in_parallel(lambda file: shutil.copy(file, copy), workloads.files_of(source))
                if flags == "--compare":
                    subprocess.run(["cuflac", "-s", copy], check=True)

            peer_source = self.workloads.path("flac-half") if peer_flags == "-t" else source
            peer = self.peer_time(peer_source, peer_flags, CORES)
            ours = self.time(["cuflac", "-s", *flags.split(), "."], copy, prepare=prepare)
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

        _, base = encode("flac", "-8")
        for flags in (f"-8 {LONG}", f"{FAST} {LONG}", f"-5 --verifier=fast {LONG}",
                      "-11 --lax --fixed-blocks"):
            speed, size = encode("cuflac", f"--backend=cpu {flags}")
            print(f"{'capture':10} {flags:41} {speed:5.1f} million samples in a second of CPU"
                  f" {size / base - 1:+.2%} in size")

    def features(self) -> None:
        features.run(self.workloads, self, self.args.rows)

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
        title = f"{len(os.listdir(part))} tracks of CD audio, {CORES} cores"
        self.args.plot.with_suffix(".json").write_text(json.dumps([title, series]))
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
    parser.add_argument("--cuflac", default="cuflac",
                        help="if it is installed, with-cuflac and the libraries are found from it")
    parser.add_argument("--flac", default="flac", help="version 1.5 or later")
    parser.add_argument("--push", help="the program built from push.c")
    parser.add_argument("--corpus", type=Path, default=shared and Path(shared, "corpus"),
                        help="has FLAC files in cd/ and hires/ (default: $CUFLAC_SHARED/corpus)")
    parser.add_argument("--folder", default="/dev/shm", help="a RAM disk with 45 GB free")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-runs", type=int, help="(default: as --runs)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the workloads' sizes")
    parser.add_argument("--rows", default="", help="a regular expression that selects features")
    parser.add_argument("--plot", type=Path, default=Path("size-speed.svg"),
                        help="its points are saved beside it as JSON, for plot.py")
    parser.add_argument("--plot-tracks", type=int, default=16)
    args = parser.parse_args()

    if not shutil.which(args.cuflac) or not args.corpus:
        parser.error("needs --cuflac, and --corpus or CUFLAC_SHARED")
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    version = subprocess.run([args.flac, "--version"], capture_output=True, text=True).stdout
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [1, 5]:
        parser.error(f"the peer is flac 1.5, which has threads, but {args.flac} is {version}")
    return args


def put_on_paths(args: argparse.Namespace, links: Path) -> None:
    """Makes the names cuflac, with-cuflac and flac run the programs that were chosen."""
    links.mkdir()
    for name, program in ("cuflac", args.cuflac), ("flac", args.flac):
        (links / name).symlink_to(Path(shutil.which(program) or program).resolve())
    programs = (links / "cuflac").resolve().parent
    for variable, folders in (("PATH", f"{links}:{programs}"),
                              ("LD_LIBRARY_PATH", f"{programs}/../lib"),
                              ("GST_PLUGIN_PATH", f"{programs}/../lib/gstreamer-1.0")):
        os.environ[variable] = f"{folders}:{os.environ.get(variable, '')}".rstrip(":")


def main() -> None:
    args = parse_arguments()
    sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)  # a line at a time
    with tempfile.TemporaryDirectory(prefix="cuflac-bench-", dir=args.folder) as folder:
        put_on_paths(args, Path(folder, "bin"))
        bench = Bench(args, Path(folder))
        for section in args.sections or SECTIONS:
            getattr(bench, section.replace("-", "_"))()


if __name__ == "__main__":
    main()
