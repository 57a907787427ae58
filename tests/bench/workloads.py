"""Makes the benchmark's WAV files from a mix of 16-bit stereo music at 44.1 kHz."""

import subprocess
import wave
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RATE = 44100
STRIDE = 4
TRACKS = 256
CLIPS = 20_000
REPEATS = {"mix": 1, "track": 2, "album": 32}


def decode(flac: str, sources: Iterable[Path], folder: Path) -> list[Path]:
    """Decodes FLAC files to WAV files in a new folder, in name order."""
    folder.mkdir(parents=True, exist_ok=True)
    decoded = []
    for source in sorted(sources):
        decoded.append(folder / f"{source.stem}.wav")
        subprocess.run([flac, "-sdf", source, "-o", decoded[-1]], check=True)
    return decoded


def join(files: Iterable[Path]) -> bytes:
    """The PCM of the files, one after the other."""
    parts = []
    for file in files:
        with wave.open(str(file)) as reader:
            if reader.getparams()[:3] != (2, 2, RATE):
                raise SystemExit(f"{file} is not 16-bit stereo at {RATE} Hz")
            parts.append(reader.readframes(reader.getnframes()))
    return b"".join(parts)


class Workloads:
    """Each workload is made when it is first asked for."""

    def __init__(self, mix: bytes, folder: Path) -> None:
        self.mix = memoryview(mix)
        self.samples = len(mix) // STRIDE
        self.folder = folder

    def write(self, path: Path, start: int, samples: int) -> None:
        """Writes samples of the endlessly repeated mix."""
        with wave.open(str(path), "wb") as writer:
            writer.setparams((2, 2, RATE, samples, "NONE", ""))
            offset, left = start * STRIDE % len(self.mix), samples * STRIDE
            while left > 0:
                part = self.mix[offset : offset + left]
                writer.writeframesraw(part)
                offset, left = 0, left - len(part)

    def write_track(self, path: Path, number: int) -> None:
        """Each starts at another offset, and no two are aligned to a block."""
        self.write(path, number * (self.samples // TRACKS | 1), 2 * self.samples)

    def write_clip(self, path: Path, number: int) -> None:
        self.write(path, number * (self.samples // CLIPS | 1), RATE)

    def path(self, name: str) -> Path:
        """A folder for the library and the clips, and a file for the others."""
        path = self.folder / (f"{name}.wav" if name in REPEATS else name)
        if path.exists():
            return path
        if name in REPEATS:
            self.write(path, 0, REPEATS[name] * self.samples)
            return path

        path.mkdir()
        write, count = (self.write_track, TRACKS) if name == "library" else (self.write_clip, CLIPS)
        with ThreadPoolExecutor() as pool:
            list(pool.map(write, (path / f"{i:05}.wav" for i in range(count)), range(count)))
        return path
