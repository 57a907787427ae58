"""Makes the benchmark's inputs: WAV files from mixes of 16- and 24-bit music, and a capture."""

import math
import random
import struct
import subprocess
import wave
from array import array
from collections.abc import Iterable
from pathlib import Path

from timing import CORES, in_parallel

TRACKS = 256
HIRES_FILES = 64
HIRES_BYTES = 78_000_000
CLIPS = 20_000
CAPTURE_SAMPLES = 40_000_000
PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")
REPEATS = {"mix": 1, "track": 2, "album": 32}
TRACK_COUNTS = {"library": TRACKS, "half": TRACKS // 2, "shelf": 16}
ENCODED = {"collection": "library", "flac-half": "half", "flac-shelf": "shelf",
           "flac-album": "album"}


def files_of(workload: Path) -> list[Path]:
    return sorted(workload.iterdir()) if workload.is_dir() else [workload]


def convert(flags: str, sources: Iterable[Path], folder: Path, suffix: str) -> None:
    """Has flac convert files into a new folder."""
    folder.mkdir()
    in_parallel(lambda source: subprocess.run(
        ["flac", "-s", *flags.split(), source, "-o", folder / (source.stem + suffix)], check=True),
        sources)


def write_capture(path: Path) -> None:
    """Raw samples, as a second of a LaserDisc gives: 10 bits of 16, with carriers and noise."""
    chance, phase, samples = random.Random(1), 0.0, array("h")
    for i in range(CAPTURE_SAMPLES // 10):
        line = i % 2542 / 2542  # a ramp of brightness, after the pulse that starts each line
        phase += math.tau * (7.6 if line < 0.075 else 8.1 + 1.2 * line) / 40
        sound = sum(math.sin(math.tau * megahertz / 40 * i) for megahertz in (2.3, 2.8))
        samples.append(64 * round(350 * math.sin(phase) + 20 * sound + chance.gauss(0, 3)))
    path.write_bytes(samples.tobytes() * 10)


class Mix:
    """Audio that is repeated endlessly. `width` is the number of bytes in a sample."""

    def __init__(self, channels: int, width: int, rate: int, pcm: bytes) -> None:
        self.channels, self.width, self.rate, self.pcm = channels, width, rate, pcm
        self.stride = channels * width
        self.samples = len(pcm) // self.stride

    def to_8_bits(self) -> "Mix":
        to_unsigned = bytes(byte ^ 0x80 for byte in range(256))
        highest_bytes = self.pcm[self.width - 1::self.width]
        return Mix(self.channels, 1, self.rate, highest_bytes.translate(to_unsigned))

    def to_32_bits(self) -> "Mix":
        """The new low bits are noise."""
        pcm = bytearray(random.Random(1).randbytes(4 * self.channels * self.samples))
        for byte in range(self.width):
            pcm[4 - self.width + byte::4] = self.pcm[byte::self.width]
        return Mix(self.channels, 4, self.rate, bytes(pcm))

    def to_5_1(self) -> "Mix":
        """Plays the three thirds of stereo audio at once."""
        size = self.samples // 3 * self.stride
        pcm = bytearray(3 * size)
        for byte in range(3 * self.stride):
            third, place = divmod(byte, self.stride)
            pcm[byte::3 * self.stride] = self.pcm[third * size:][place:size:self.stride]
        return Mix(6, self.width, self.rate, bytes(pcm))

    def write(self, path: Path, start: int, samples: int) -> None:
        offset, left = start * self.stride % len(self.pcm), samples * self.stride
        form = struct.pack("<HIIHH", self.channels, self.rate, self.rate * self.stride,
                           self.stride, 8 * self.width)
        if self.channels > 2 or self.width > 2:  # WAV's extensible form, with the first speakers
            extension = struct.pack("<HHI", 22, 8 * self.width, 2**self.channels - 1) + PCM_GUID
            form = b"\xfe\xff" + form + extension
        else:
            form = b"\1\0" + form
        with path.open("wb") as file:
            file.write(b"RIFF" + struct.pack("<I", 20 + len(form) + left) + b"WAVE"
                       + b"fmt " + struct.pack("<I", len(form)) + form
                       + b"data" + struct.pack("<I", left))
            while left > 0:
                left -= file.write(memoryview(self.pcm)[offset:offset + left])
                offset = 0

    def write_many(self, folder: Path, count: int, samples: int, of: int = 0) -> None:
        """Writes the first `count` files of a series of `of`, which by default is `count` too.

        Each starts at another place in the audio, and the places are not aligned to a block.
        """
        folder.mkdir()
        step = self.samples // (of or count) | 1
        in_parallel(lambda i: self.write(folder / f"{i:05}.wav", i * step, samples), range(count))


def join(files: list[Path]) -> Mix:
    parts, formats = [], set()
    for file in files:
        with wave.open(str(file)) as reader:
            formats.add(reader.getparams()[:3])
            parts.append(reader.readframes(reader.getnframes()))
    if len(formats) != 1:
        raise SystemExit(f"the files of {files[0].parent.name} differ in format")
    channels, width, rate = formats.pop()
    return Mix(channels, width, rate, b"".join(parts))


class Workloads:
    """Each workload is made when it is first asked for."""

    def __init__(self, corpus: Path, folder: Path, scale: float) -> None:
        self.folder = folder
        self.scale = scale
        for kind in "cd", "hires":
            convert("-d --force-legacy-wave-format", (corpus / kind).glob("*.flac"), folder / kind,
                    ".wav")
        self.mix = join(files_of(folder / "cd"))
        self.hires = join(files_of(folder / "hires")[:1])

    def scaled(self, count: int) -> int:
        return math.ceil(count * self.scale)

    def write_tracks(self, folder: Path, count: int) -> None:
        self.mix.write_many(folder, self.scaled(count), 2 * self.mix.samples, TRACKS)

    def path(self, name: str) -> Path:
        """A file or a folder. doc/performance.md describes each."""
        path = self.folder / (f"{name}.wav" if name in REPEATS else f"{name}.d")
        if path.exists():
            return path
        if name in REPEATS:
            self.mix.write(path, 0, self.scaled(REPEATS[name]) * self.mix.samples)
        elif name in TRACK_COUNTS:
            self.write_tracks(path, TRACK_COUNTS[name])
        elif name in ENCODED:
            sources = files_of(self.path(ENCODED[name]))
            convert(f"-5 -j{math.ceil(CORES / len(sources))}", sources, path, ".flac")
        elif name == "hires":
            self.hires.write_many(path, self.scaled(HIRES_FILES), HIRES_BYTES // self.hires.stride)
        else:
            self.mix.write_many(path, self.scaled(CLIPS), self.mix.rate)
        return path
