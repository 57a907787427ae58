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

    def path(self, name: str) -> Path:
        """A file for the track and the album, and a folder for the library and the clips."""
        mix = len(self.mix) // STRIDE
        count, samples = {
            "track": (1, 2 * mix),
            "album": (1, 32 * mix),
            "library": (TRACKS, 2 * mix),
            "clips": (CLIPS, RATE),
        }[name]
        path = self.folder / (name if count > 1 else f"{name}.wav")
        if path.exists():
            return path
        if count == 1:
            self.write(path, 0, samples)
            return path

        # Each starts at another offset, and no two are aligned to a block.
        step = mix // count | 1
        path.mkdir()
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda i: self.write(path / f"{i:05}.wav", i * step, samples), range(count)))
        return path
