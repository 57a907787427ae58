"""Makes the benchmark's inputs: WAV files from mixes of 16- and 24-bit music, and a capture."""

import math
import random
import subprocess
import wave
from array import array
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TRACKS = 256
HIRES_FILES = 64
HIRES_BYTES = 78_000_000
CLIPS = 20_000
CAPTURE_SAMPLES = 40_000_000
REPEATS = {"mix": 1, "track": 2, "album": 32}
TRACK_COUNTS = {"library": TRACKS, "half": TRACKS // 2, "shelf": 16}
ENCODED = {"collection": "library", "flac-half": "half", "flac-shelf": "shelf"}


def decode(flac: str, sources: Iterable[Path], folder: Path) -> list[Path]:
    """Decodes FLAC files to WAV files in a new folder, in name order."""
    folder.mkdir(parents=True, exist_ok=True)
    decoded = []
    for source in sorted(sources):
        decoded.append(folder / f"{source.stem}.wav")
        subprocess.run([flac, "-sdf", "--force-legacy-wave-format", source, "-o", decoded[-1]],
                       check=True)
    return decoded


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
    """Audio that is repeated endlessly."""

    def __init__(self, files: list[Path]) -> None:
        parts, formats = [], set()
        for file in files:
            with wave.open(str(file)) as reader:
                formats.add(reader.getparams()[:3])
                parts.append(reader.readframes(reader.getnframes()))
        if len(formats) != 1:
            raise SystemExit(f"the files of {files[0].parent.name} differ in format")
        self.channels, self.width, self.rate = formats.pop()
        self.stride = self.channels * self.width
        self.pcm = memoryview(b"".join(parts))
        self.samples = len(self.pcm) // self.stride

    def write(self, path: Path, start: int, samples: int) -> None:
        with wave.open(str(path), "wb") as writer:
            writer.setparams((self.channels, self.width, self.rate, samples, "NONE", ""))
            offset, left = start * self.stride % len(self.pcm), samples * self.stride
            while left > 0:
                part = self.pcm[offset:offset + left]
                writer.writeframesraw(part)
                offset, left = 0, left - len(part)

    def write_many(self, folder: Path, count: int, samples: int, of: int = 0) -> None:
        """The first `count` of as many, or of `of`. No two start alike, nor aligned to a block."""
        folder.mkdir()
        step = self.samples // (of or count) | 1
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda i: self.write(folder / f"{i:05}.wav", i * step, samples),
                          range(count)))


class Workloads:
    """Each workload is made when it is first asked for."""

    def __init__(self, flac: str, corpus: dict[str, list[Path]], folder: Path) -> None:
        self.flac = flac
        self.mix = Mix(corpus["cd"])
        self.hires = Mix(corpus["hires"][:1])
        self.folder = folder

    def write_tracks(self, folder: Path, count: int) -> None:
        self.mix.write_many(folder, count, 2 * self.mix.samples, TRACKS)

    def encode(self, tracks: Path, folder: Path) -> None:
        folder.mkdir()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda track: subprocess.run(
                [self.flac, "-s5", track, "-o", folder / f"{track.stem}.flac"], check=True),
                tracks.iterdir()))

    def path(self, name: str) -> Path:
        """A file or a folder. doc/performance.md describes each."""
        path = self.folder / (f"{name}.wav" if name in REPEATS else f"{name}.d")
        if path.exists():
            return path
        if name in REPEATS:
            self.mix.write(path, 0, REPEATS[name] * self.mix.samples)
        elif name in TRACK_COUNTS:
            self.write_tracks(path, TRACK_COUNTS[name])
        elif name in ENCODED:
            self.encode(self.path(ENCODED[name]), path)
        elif name == "flac-album":
            path.mkdir()
            subprocess.run([self.flac, "-s5", self.path("album"), "-o", path / "album.flac"],
                           check=True)
        elif name == "hires":
            self.hires.write_many(path, HIRES_FILES, HIRES_BYTES // self.hires.stride)
        else:
            self.mix.write_many(path, CLIPS, self.mix.rate)
        return path
