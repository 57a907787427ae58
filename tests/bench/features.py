"""Times each feature beside its natural peer at like settings, on a small and a large input.

The commands are lines for sh. They read from the folder $IN, and write in the current one, $OUT.
"""

import functools
import os
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from timing import CORES, Timer, Timing, in_parallel
from workloads import Workloads

SOURCE = Path(__file__).resolve().parents[2]


class Row(NamedTuple):
    name: str
    ours: str
    peer: str
    tools: str = ""  # what the row needs besides cuflac and flac


class Size(NamedTuple):
    wav_bytes: int
    tiny_files: int  # of 1,000 samples each
    songs: int  # of ten seconds each, which get a cover


SIZES = {"small": Size(1_000_000, 100, 1), "large": Size(150_000_000, 100_000, 48)}
COVER_BYTES = 12_000_000
OTHER_AUDIO = "8-bit", "32-bit", "5.1"

PLAIN = "-5 --no-verify"  # flac's defaults
RAW_FORM = "--force-raw-format --endian=little --sign=signed"
RAW = f"{RAW_FORM} --channels=2 --bps=16 --sample-rate=44100"
COVER = '"--picture=|image/jpeg||4000x4000x24|$IN/cover.jpg"'
FFMPEG = "ffmpeg -v error -i"


def one_file(name: str, line: str) -> Row:
    """Both programs take the same options."""
    return Row(name, line.format("cuflac -s"), line.format(f"flac -s -j{CORES}"))


def many_files(name: str, folder: str, flags: str, files_per_process: int) -> Row:
    return Row(name, f"cuflac -s {flags} $IN/{folder} --output-dir=.",
               f"cd $IN/{folder} && ls -U |"
               f" xargs -P{CORES} -n{files_per_process} flac -s {flags} --output-prefix=$OUT/")


def other_codec(name: str, file: str) -> Row:
    return Row(name, f"cuflac -s {PLAIN} $IN/{file} -o a.flac",
               f"{FFMPEG} $IN/{file} -compression_level 5 a.flac", "ffmpeg")


def gstreamer(name: str, sink: str) -> Row:
    line = "gst-launch-1.0 -q filesrc location=$IN/cd.wav ! wavparse ! {} quality=5 ! " + sink
    return Row(name, line.format("cuflacenc verify=false"), line.format("flacenc"),
               "gst-launch-1.0 cuflacenc")


def dotnet(name: str, arguments: str) -> Row:
    line = "dotnet $IN/Streams.exe {} " + arguments
    return Row(name, line.format("cuflac"), line.format("flac"), "mcs dotnet")


def preloaded(name: str, options: str, line: str) -> Row:
    return Row(name, f"with-cuflac {options} {line}", line, f"with-cuflac {line.split()[0]}")


ROWS = [
    one_file("level 0", "{} -0 --no-verify $IN/cd.wav -o a.flac"),
    one_file("level 0, verified", "{} -0 -V $IN/cd.wav -o a.flac"),
    one_file("level 5", f"{{}} {PLAIN} $IN/cd.wav -o a.flac"),
    *(one_file(kind, f"{{}} {PLAIN} $IN/{kind}.wav -o a.flac") for kind in OTHER_AUDIO),
    *(one_file(f"-d of {kind}", f"{{}} -d $IN/{kind}.flac -o a.wav") for kind in OTHER_AUDIO),
    *(one_file(f"-d to {kind}", f"{{}} -d $IN/cd.flac -o a.{kind}")
      for kind in ("wav", "aiff", "rf64", "w64")),
    one_file("-d to AIFF-C", "{} -d --force-aiff-c-sowt-format $IN/cd.flac -o a.aifc"),
    one_file("-d -F", "{} -d -F $IN/damaged.flac -o a.wav 2>/dev/null; test -s a.wav"),
    one_file("Ogg", f"{{}} {PLAIN} --ogg $IN/cd.wav -o a.oga"),
    one_file("-d of Ogg", "{} -d $IN/cd.oga -o a.wav"),
    one_file("raw pipes", f"cat $IN/cd.raw | {{}} {PLAIN} {RAW} -c - 2>/dev/null | cat >a.flac"),
    one_file("-d, raw pipes", f"cat $IN/cd.flac | {{}} -d {RAW_FORM} -c - | cat >a.raw"),
    many_files("tiny files", "tiny", PLAIN, 64),
    many_files("large covers", "songs", f"{PLAIN} {COVER}", 1),
    many_files("-d, large covers", "covered", "-d", 1),
    other_codec("ALAC", "cd.m4a"),
    other_codec("WavPack", "cd.wv"),
    other_codec("TTA", "cd.tta"),
    gstreamer("GStreamer to a file", "filesink location=a.flac"),
    gstreamer("GStreamer to a pipe", "fdsink | cat >a.flac"),
    dotnet(".NET, encoding", "encode $IN/cd.raw a.flac"),
    dotnet(".NET, decoding", "decode $IN/cd.flac a.raw"),
    preloaded("with-cuflac sox -C0", "", "sox $IN/cd.wav -C0 a.flac"),
    preloaded("with-cuflac sox -C5", "", "sox $IN/cd.wav -C5 a.flac"),
    preloaded("with-cuflac sox -C8", "", "sox $IN/cd.wav -C8 a.flac"),
    preloaded("--hold-frames sox -C8", "--hold-frames", "sox $IN/cd.wav -C8 a.flac"),
    preloaded("with-cuflac flac -5", "", "flac -s5 $IN/cd.wav -o a.flac"),
]

# These inputs are made in $IN, from the ones that write_sources() writes.
RECIPES = {
    **{f"{kind}.flac": f"flac -s -j{CORES} {kind}.wav" for kind in ("cd", *OTHER_AUDIO)},
    "cd.oga": f"flac -s -j{CORES} --ogg cd.wav",
    "cd.raw": "tail -c +45 cd.wav >cd.raw",
    "damaged.flac": f"flac -s -j{CORES} cd.wav -o damaged.flac && for place in $(seq 20); do"
                    " printf damage | dd of=damaged.flac conv=notrunc status=none bs=1"
                    " seek=$(($(wc -c <damaged.flac) * place / 21)); done",
    "covered": f"mkdir covered && cd songs && flac -s {COVER} --output-prefix=../covered/ *",
    "cd.m4a": f"{FFMPEG} cd.wav -c:a alac cd.m4a",
    "cd.wv": f"{FFMPEG} cd.wav cd.wv",
    "cd.tta": f"{FFMPEG} cd.wav cd.tta",
    "Streams.exe": f"mcs -out:Streams.exe '{SOURCE}'/tests/bench/Streams.cs"
                   f" '{SOURCE}'/bindings/dotnet/*.cs && echo >Streams.runtimeconfig.json"
                   """ '{"runtimeOptions": {"rollForward": "Major", "framework":"""
                   """ {"name": "Microsoft.NETCore.App", "version": "6.0.0"}}}'""",
}


def write_sources(workloads: Workloads, folder: Path, size: Size) -> None:
    cd, hires = workloads.mix, workloads.hires
    mixes = {"cd": cd, "8-bit": cd.to_8_bits(), "32-bit": hires.to_32_bits(), "5.1": hires.to_5_1()}
    for kind, mix in mixes.items():
        mix.write(folder / f"{kind}.wav", 0, size.wav_bytes // mix.stride)
    cd.write_many(folder / "tiny", size.tiny_files, 1000)
    cd.write_many(folder / "songs", size.songs, 10 * cd.rate)
    (folder / "cover.jpg").write_bytes(random.Random(1).randbytes(COVER_BYTES))


def is_installed(tool: str) -> bool:
    if tool == "cuflacenc":
        return subprocess.getstatusoutput(f"gst-inspect-1.0 {tool}")[0] == 0
    return shutil.which(tool) is not None


def run_rows(rows: list[Row], timer: Timer, folder: Path) -> None:
    os.environ.update(IN=str(folder), OUT=str(timer.output))
    inputs = {name for row in rows for name in re.findall(r"\$IN/([\w.-]+)", row.ours)}
    in_parallel(lambda name: subprocess.run(RECIPES[name], shell=True, cwd=folder, check=True),
                inputs & RECIPES.keys())

    @functools.cache
    def measure(line: str, runs: int) -> tuple[Timing, int]:
        return timer.time(["sh", "-c", line], timer.output, runs=runs), timer.output_bytes()

    for row in rows:
        ours, our_bytes = measure(row.ours, timer.runs)
        peer, peer_bytes = measure(row.peer, timer.peer_runs)
        print(f"{folder.name:6}{row.name:22}"
              f"{ours.seconds:8.3f}{peer.seconds:8.3f}{peer.seconds / ours.seconds:6.2f}x"
              f"{ours.cpu_seconds:9.3f}{peer.cpu_seconds:8.3f}"
              f"{peer.cpu_seconds / ours.cpu_seconds:6.2f}x{our_bytes / peer_bytes - 1:+9.2%}")


def run(workloads: Workloads, timer: Timer, pattern: str) -> None:
    """Runs the rows whose names match the pattern."""
    rows = []
    for row in (row for row in ROWS if re.search(pattern, row.name)):
        if missing := [tool for tool in row.tools.split() if not is_installed(tool)]:
            print(f"{'':6}{row.name:22} skipped: needs {', '.join(missing)}")
        else:
            rows.append(row)

    print(f"{'':28}{'wall, s':>8}{'peer':>8}{'':7}{'CPU, s':>9}{'peer':>8}{'':7}{'size':>9}")
    for name, size in SIZES.items():
        folder = workloads.folder / name
        folder.mkdir()
        scaled = Size(*map(workloads.scaled, size)) if name == "large" else size
        write_sources(workloads, folder, scaled)
        run_rows(rows, timer, folder)
        shutil.rmtree(folder)
