"""Times the Python package beside libFLAC and soundfile. doc/performance.md has the method."""

from __future__ import annotations

import argparse
import ctypes
import functools
import importlib
import importlib.util
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cuflac

CORES = len(os.sched_getaffinity(0))
RATE = 16000
SAMPLES = 5 * RATE
BATCH_CLIPS, CROP = 256, 4 * RATE
CD_RATE = 44100
CAPACITY = 2 * SAMPLES + 4096
Audio = NDArray[np.int16]
Streams = tuple[NDArray[np.uint8], NDArray[np.uintp]]  # a row for each clip, and their sizes


def make_clips(corpus: Path, count: int) -> Audio:
    """A row for each clip, cut from the speech at offsets that are not aligned to a block."""
    files = cuflac.decode_batch(sorted(corpus.glob("speech/*.flac")))
    mix = np.concatenate([audio for audio, rate in files if rate == RATE])
    windows = np.lib.stride_tricks.sliding_window_view(np.resize(mix, len(mix) + SAMPLES), SAMPLES)
    return np.array(windows[np.arange(count) * (len(mix) // count | 1) % len(mix)], np.int16)


def equals(expected: Any) -> Callable[[Any], bool]:
    return functools.partial(np.array_equal, expected)


class LibFlac:
    """libflac_clips.c on a thread for each core."""

    def __init__(self, library: Path | None) -> None:
        query = ["pkg-config", "flac", "--cflags", *([] if library else ["--libs"])]
        flags = shlex.split(subprocess.check_output(query, text=True))
        flags += [str(library), f"-Wl,-rpath,{library.parent}"] if library else []
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["cc", "-O3", "-shared", "-fPIC", "-o", f"{folder}/peer.so",
                            Path(__file__).with_name("libflac_clips.c"), *flags], check=True)
            self.peer = ctypes.CDLL(f"{folder}/peer.so")
        self.version = ctypes.c_char_p.in_dll(self.peer, "FLAC__VERSION_STRING").value or b""

    def run(self, name: str, pcm: Audio, streams: Streams, *more: int) -> None:
        function = self.peer[name]
        function.restype = ctypes.c_bool
        each = max(len(pcm) // (16 * CORES), 1)

        def part(first: int) -> bool:
            arrays: list[NDArray[Any]] = [pcm, *streams]
            rows = [array[first:first + each] for array in arrays]
            arguments = len(rows[0]), SAMPLES, CAPACITY, *(row.ctypes.data for row in rows), *more
            return bool(function(*map(ctypes.c_size_t, arguments)))

        with ThreadPoolExecutor(CORES) as pool:
            if not all(pool.map(part, range(0, len(pcm), each))):
                sys.exit(f"libFLAC failed in {name}")

    def encode(self, pcm: Audio, verify: bool = False) -> Streams:
        streams = np.empty((len(pcm), CAPACITY), np.uint8), np.empty(len(pcm), np.uintp)
        self.run("encode_clips", pcm, streams, RATE, verify)
        return streams

    def decode(self, streams: Streams) -> Audio:
        pcm = np.empty((len(streams[0]), SAMPLES), np.int16)
        self.run("decode_clips", pcm, streams)
        return pcm


class Race:
    """Prints the median time of each runner, and how many times as fast as the first it is."""

    def __init__(self, title: str, runs: int) -> None:
        self.runs, self.first = runs, 0.0
        print(title)

    def run(self, name: str, work: Callable[[], Any], is_right: Callable[[Any], bool]) -> None:
        timings = []
        for _ in range(self.runs):
            result = None
            start, cpu_start = time.perf_counter(), time.process_time()
            result = work()
            timings.append((time.perf_counter() - start, time.process_time() - cpu_start))
        if not is_right(result):
            sys.exit(f"{name} gave a wrong result")
        seconds, cpu_seconds = np.median(timings, axis=0)
        self.first = self.first or seconds
        print(f"  {name:52} {seconds:8.4f} s {self.first / seconds:6.2f}x"
              f" {cpu_seconds:7.3f} s of CPU", flush=True)


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.runs = args.runs
        self.pcm = make_clips(args.corpus, args.clips)
        self.clips = list(self.pcm)
        self.libflac = LibFlac(args.libflac)
        self.streams = self.libflac.encode(self.pcm)
        self.theirs = [row[:size].tobytes() for row, size in zip(*self.streams)]
        self.ours = cuflac.encode_batch(self.clips, RATE, backend="cpu")
        size = sum(map(len, self.ours)) / sum(map(len, self.theirs)) - 1
        print(f"{args.clips} clips, {self.pcm.nbytes / 1e9:.2f} GB, {CORES} cores, "
              f"libFLAC {self.libflac.version.decode()}; cuflac's size is {size:+.2%}")
        self.torch: Any = None
        try:  # this also starts CUDA
            cuflac.decode_batch(self.theirs, device="cuda")
            self.torch = importlib.import_module("torch")
        except (cuflac.Error, ImportError) as error:
            print(f"Not on a GPU: {error}")

    def on_host(self, audio: Any) -> Any:
        return self.torch.from_dlpack(audio).cpu() if isinstance(audio, cuflac.GpuArray) else audio

    def are_the_clips(self, decoded: list[tuple[Any, int]]) -> bool:
        arrays = (self.on_host(audio) for audio, _ in decoded)
        return len(decoded) == len(self.clips) and all(map(np.array_equal, arrays, self.clips))

    def are_their_streams(self, streams: Streams) -> bool:
        return np.array_equal(streams[1], self.streams[1])

    def encoding(self) -> None:
        race = Race("Encoding at level 8, on all cores", self.runs)
        race.run("libFLAC", lambda: self.libflac.encode(self.pcm), self.are_their_streams)
        race.run("libFLAC, verified", lambda: self.libflac.encode(self.pcm, verify=True),
                 self.are_their_streams)

        def ours(name: str, clips: Any, backend: str, verifier: str) -> None:
            race.run(f"encode_batch of {name}, {backend}, {verifier} verifier",
                     lambda: cuflac.encode_batch(clips, RATE, backend=backend, verifier=verifier),
                     self.ours.__eq__)

        for backend in ("cpu", "auto", "cuda") if self.torch else ("cpu",):
            for verifier in "libflac", "fast":
                ours("NumPy arrays", self.clips, backend, verifier)
        if self.torch:
            tensor = self.torch.from_numpy(self.pcm).cuda()
            ours("GPU tensors", list(tensor), "cuda", "fast")
            ours("one GPU tensor", tensor, "cuda", "fast")

    def decoding(self) -> None:
        race = Race("Decoding libFLAC's streams, on all cores", self.runs)
        race.run("libFLAC", lambda: self.libflac.decode(self.streams), equals(self.pcm))
        on_gpu = [("cuda", "cpu"), ("cuda", "cuda")] if self.torch else []
        for backend, device in [("cpu", "cpu"), *on_gpu]:
            race.run(f"decode_batch, {backend}, to device {device}",
                     lambda: cuflac.decode_batch(self.theirs, backend=backend, device=device),
                     self.are_the_clips)

    def loading(self) -> None:
        """A training batch is small, so what counts is the time from the call to the tensor."""
        flacs, pcm = self.theirs[:BATCH_CLIPS], self.pcm[:BATCH_CLIPS]
        streams = self.streams[0][:BATCH_CLIPS], self.streams[1][:BATCH_CLIPS]
        starts = np.random.default_rng(0).integers(0, SAMPLES - CROP, len(flacs))
        crops = np.array([clip[start:start + CROP] for clip, start in zip(pcm, starts)])
        race = Race(f"Loading {len(flacs)} clips, on all cores", 10 * self.runs)
        race.run("libFLAC, to integers", lambda: self.libflac.decode(streams), equals(pcm))

        def ours(name: str, device: str, expected: Audio, **options: Any) -> None:
            race.run(f"load_batch of {name}, to device {device}",
                     lambda: cuflac.load_batch(flacs, mono=True, device=device, **options)[0],
                     lambda found: np.array_equal(self.on_host(found), expected / 32768))

        for device in ("cpu", "cuda") if self.torch else ("cpu",):
            ours("whole clips", device, pcm)
            ours("crops", device, crops, start=starts, samples=CROP)

    def one_core(self) -> None:
        soundfile = importlib.import_module("soundfile")
        alone: dict[str, Any] = {"backend": "cpu", "threads": 1}

        def write(audio: Audio) -> bytes:
            file = io.BytesIO()
            soundfile.write(file, audio, RATE, format="FLAC")
            return file.getvalue()

        race = Race("Encoding with each one's defaults, on one core", self.runs)
        race.run("soundfile", lambda: list(map(write, self.clips)),
                 lambda flacs: self.are_the_clips(cuflac.decode_batch(flacs)))
        race.run("encode", lambda: [cuflac.encode(clip, RATE, **alone) for clip in self.clips],
                 self.ours.__eq__)
        for verifier in "libflac", "fast":
            race.run(f"encode_batch, {verifier} verifier",
                     lambda: cuflac.encode_batch(self.clips, RATE, verifier=verifier, **alone),
                     self.ours.__eq__)

        race = Race("Decoding, on one core", self.runs)
        race.run("soundfile", lambda: [soundfile.read(io.BytesIO(flac), dtype="int16")
                                       for flac in self.theirs], self.are_the_clips)
        race.run("decode", lambda: [cuflac.decode(flac, **alone) for flac in self.theirs],
                 self.are_the_clips)
        race.run("decode_batch", lambda: cuflac.decode_batch(self.theirs, **alone),
                 self.are_the_clips)

        def collate() -> NDArray[np.float32]:
            clips = [soundfile.read(io.BytesIO(flac), dtype="float32")[0] for flac in flacs]
            batch = np.zeros((len(clips), max(map(len, clips))), np.float32)
            for row, clip in zip(batch, clips):
                row[:len(clip)] = clip
            return batch

        flacs, is_right = self.theirs[:BATCH_CLIPS], equals(self.pcm[:BATCH_CLIPS] / 32768)
        race = Race(f"Loading {len(flacs)} clips, on one core", self.runs)
        race.run("soundfile and a collate function", collate, is_right)
        race.run("load_batch", lambda: cuflac.load_batch(flacs, mono=True, **alone)[0], is_right)


def crops(corpus: Path, runs: int) -> None:
    """Four seconds at a time from five minutes of CD audio in a file, with default settings."""
    soundfile = importlib.import_module("soundfile")
    songs = cuflac.decode_batch(sorted(corpus.glob("cd/*.flac")))
    audio = np.resize(np.concatenate([song for song, _ in songs]), (300 * CD_RATE, 2))
    ranges = [(start, start + 4 * CD_RATE)
              for start in np.random.default_rng(0).integers(0, 296 * CD_RATE, 100).tolist()]

    def read_each(read: Callable[..., Any]) -> Any:
        for start, stop in ranges:
            crop, _ = read(file.name, start=start, stop=stop, dtype="float32")
        return crop

    with tempfile.NamedTemporaryFile(suffix=".flac") as file:
        soundfile.write(file.name, audio, CD_RATE)
        race = Race(f"Reading {len(ranges)} crops", runs)
        for name, read in ("soundfile", soundfile.read), ("decode", cuflac.decode):
            race.run(name, functools.partial(read_each, read),
                     equals(audio[slice(*ranges[-1])] / 32768))


def main() -> None:
    shared = os.environ.get("CUFLAC_SHARED")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=shared and Path(shared, "corpus"),
                        required=not shared,
                        help="has 16 kHz mono FLAC in speech/, and CD audio in cd/ "
                             "(default: $CUFLAC_SHARED/corpus)")
    parser.add_argument("--libflac", type=lambda path: Path(path).absolute(),
                        help="the peer's libFLAC.so (default: the system's)")
    parser.add_argument("--clips", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    bench = Bench(args)
    bench.encoding()
    bench.decoding()
    bench.loading()
    if importlib.util.find_spec("soundfile"):
        crops(args.corpus, args.runs)
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        bench.one_core()


if __name__ == "__main__":
    main()
