"""Imports the package that the build has staged, and makes audio."""

import ctypes
import importlib.util
import io
import os
import re
import sys
import tarfile
from pathlib import Path

import verdict
from installation import SOURCE, search_first

SYSTEM_PYTHON = "/usr/bin/python3"  # the one that the system's NumPy is for

try:
    import numpy as np
except ImportError:
    if sys.executable != SYSTEM_PYTHON and os.path.exists(SYSTEM_PYTHON):
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, "-B", *sys.argv])
    verdict.skip("needs NumPy")

# Without a build folder, as on a GPU host, the package is the one that Python finds.
if "CUFLAC_BUILD" in os.environ:
    staged = Path(os.environ["CUFLAC_BUILD"], "bindings/python/staged")
    if not staged.exists():
        verdict.skip("needs Python's headers")
    libraries = Path(os.environ["CUFLAC_BUILD"], os.environ.get("CUFLAC_LIBRARY_FOLDER", ".libs"))
    ctypes.CDLL(libraries / "libcuflac.so.1")
    search_first("LD_LIBRARY_PATH", libraries)
    sys.path.insert(0, str(staged))
    search_first("PYTHONPATH", staged)

import cuflac  # noqa: E402, F401


class CountingFile(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


def tar_of(members):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def signal(samples=5000, channels=2, depth=16, seed=0):
    """A tone with noise that reaches both ends of the depth, in the type that decode gives."""
    top = 1 << depth - 1
    tone = np.sin(np.arange(samples)[:, None] * (0.02 + seed % 7 / 50) + np.arange(channels))
    noise = np.random.default_rng(seed).normal(0, 0.01, tone.shape)
    audio = np.clip((tone + noise) * top, -top, top - 1)
    audio = audio.astype(np.int8 if depth == 8 else np.int16 if depth == 16 else np.int32)
    return audio[:, 0].copy() if channels == 1 else audio


def padded(clips, channels, samples, depth=16):
    """What load_batch gives for clips of (samples, channels). With no channels, their means."""
    batch = np.zeros((len(clips), channels or 1, samples))
    for row, clip in zip(batch, clips):
        planes = (clip if clip.ndim == 2 else clip[:, None]).T / (1 << depth - 1)
        planes = planes if channels else planes.sum(0, keepdims=True) * (1 / len(planes))
        row[:len(planes), :len(clip)] = planes
    return (batch if channels else batch[:, 0]).astype(np.float32)


def with_length(flac, samples):
    field = int.from_bytes(flac[21:26], "big") >> 36 << 36 | samples
    return flac[:21] + field.to_bytes(5, "big") + flac[26:]


def round_trip(seed):
    clips = [signal(200_000, seed=seed + i) for i in range(3)]
    decoded = cuflac.decode_batch(cuflac.encode_batch(clips, 8000, level=0))
    return all(np.array_equal(audio, clip) for (audio, _), clip in zip(decoded, clips))


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def examples(on_gpu):
    """The manual's examples, of those that need a GPU or of the others. soxr is optional."""
    blocks = re.findall(r"(?s)```python\n(.*?)```", (SOURCE / "doc/python.md").read_text())
    return [block for block in blocks if ('"cuda"' in block) == on_gpu
            and ("soxr" not in block or importlib.util.find_spec("soxr"))]
