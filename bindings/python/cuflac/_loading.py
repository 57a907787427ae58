"""From many FLAC streams to one padded array, for training."""

from __future__ import annotations

import itertools
import math
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import Array, memory_of_rows, rows, sample_type
from ._batch import Batch, is_lazy
from ._context import Backend
from ._decoding import Format, check_sources, explain
from ._errors import Error, choose, warn, whole
from ._files import File, Memory, Source, encode_path, is_file, is_path, label, load
from ._gpu import GpuArray, GpuMemory
from ._reading import MAX_SAMPLES, Options, Reader

SEEK_BYTES = 64 << 10  # about what it costs to find a crop in a file
HUGE_SAMPLES = 1 << 28


@dataclass
class Clip:
    """It is decoded from `flac` or `path` with the others, unless it already has its `audio`."""

    index: int
    source: Any
    start: int
    most_samples: int  # or 0 for all
    flac: Memory = b""
    path: bytes = b""
    audio: NDArray[Any] | None = None  # as (channels, samples)
    samples: int = 0
    channels: int = 1
    rate: int = 0


def _is_worth_seeking(file: Any, clip: Clip) -> bool:
    """A short file is read whole instead. FLAC takes about a byte for each sample, or more."""
    if not clip.most_samples:
        return clip.start != 0
    return not 0 <= File(file).size() <= SEEK_BYTES + clip.most_samples


def _overwrite(row: Array, audio: NDArray[Any]) -> None:
    """Puts (channels, samples) at the start of a clip's row, and zeros in the rest."""
    padded = np.zeros(row.shape, row.dtype)
    np.atleast_2d(padded)[:len(audio), :audio.shape[1]] = audio
    if isinstance(row, GpuArray):
        _native.upload(row.gpu, row.address, padded.nbytes, padded)
    else:
        row[...] = padded


class Loader:
    """One call of load_batch."""

    def __init__(self, options: Options, mono: bool, raises: bool) -> None:
        self.options, self.mono, self.batch = options, mono, Batch(raises)
        self.dtype = options.dtypes[0]
        if self.dtype.kind != "f":
            raise Error(f"dtype must be float32 or float64, not {self.dtype}")
        self.clips: list[Clip] = []

    def fail(self, clip: Clip, cause: str) -> None:
        name = label(clip.source)
        self.batch.fail(clip.index, name + cause.removeprefix(name))
        clip.samples, clip.channels, clip.rate, clip.audio = 0, 1, 0, None

    def add(self, clip: Clip, copies: bool) -> None:
        """A file object is read now, since a generator may close it or move on in its archive."""
        self.clips.append(clip)
        source = clip.source
        try:
            if isinstance(source, bytes):
                clip.flac = source
            elif is_path(source) and stat.S_ISREG(os.stat(source).st_mode):
                clip.path = encode_path(source)
            elif is_file(source) and _is_worth_seeking(source, clip):
                self.decode_alone(clip, source)
            else:
                clip.flac = load(source, copies)
        except Exception as error:
            self.fail(clip, explain(error))

    def decode_alone(self, clip: Clip, source: Any) -> None:
        """The mean is taken in doubles, as the library takes it, so the floats are the same."""
        with Reader(source, dtype=np.float64 if self.mono else self.dtype, always_2d=True,
                    max_bytes=self.options.max_bytes, backend=self.options.backend,
                    threads=self.options.threads) as reader:
            reader.seek(clip.start)
            audio, clip.rate = reader.read(clip.most_samples or None).T, reader.info.sample_rate
        clip.channels, clip.samples = audio.shape
        clip.audio = sum(audio[1:], audio[:1]) * (1 / clip.channels) if self.mono else audio

    def run(self, audio: Array | None) -> None:
        """Decodes each clip into its row of `audio`. With none, only finds each one's format."""
        def on_done(clip: Clip, format: Format, status: int, cause: str) -> None:
            if status in (_native.ERROR_DEVICE, _native.ERROR_MEMORY):
                raise Error(cause, clip.index)  # the clip is not to blame, so it is not skipped
            clip.samples, clip.channels, _, clip.rate = format
            try:
                if status and (audio is not None or status != _native.ERROR_NO_ROOM):
                    raise Error(cause)
                if status and not clip.samples and not clip.most_samples:  # it states no length
                    self.decode_alone(clip, clip.source if clip.path else clip.flac)
                self.options.check_size(clip.samples * clip.channels * self.dtype.itemsize)
            except Error as error:
                self.fail(clip, error.cause)

        rooms: Iterable[object] = itertools.repeat(None)
        if audio is not None:
            type, plane_size = sample_type(self.dtype, False), audio.shape[-1] * self.dtype.itemsize
            rooms = ((memory, type, plane_size) for memory in memory_of_rows(audio))
        clips = ((clip, clip.flac, clip.path, clip.start, clip.most_samples, self.mono, False, room)
                 for clip, room in zip(self.clips, rooms)
                 if clip.audio is None and clip.index not in self.batch.failures)
        # Headers in memory are read in less time than it takes to start threads.
        is_brief = audio is None and not any(clip.path for clip in self.clips)
        decoder = (Options(backend="cpu", threads=1) if is_brief else self.options).new_decoder()
        _native.run_clips(decoder, clips, on_done, lambda clip, format: None)

    def shape(self) -> tuple[int, ...]:
        samples = max((clip.most_samples or clip.samples for clip in self.clips), default=0)
        channels = [] if self.mono else [max((clip.channels for clip in self.clips), default=1)]
        return len(self.clips), *channels, samples

    def allocate(self) -> Array:
        """Zeros. If a header's huge length is why there is no memory, its clip fails."""
        while True:
            try:
                if self.options.gpu is None:
                    return np.zeros(self.shape(), self.dtype)
                shape = self.shape()
                size = math.prod(shape) * self.dtype.itemsize
                audio = GpuMemory(self.options.gpu).cut(shape, self.dtype, size)
                _native.upload(audio.gpu, audio.address, size)
                return audio
            except (Error, MemoryError, ValueError):
                huge = [clip for clip in self.clips if clip.samples > HUGE_SAMPLES]
                if not huge:
                    raise
                for clip in huge:
                    self.fail(clip, f"there is no memory for {clip.samples} samples")

    def fill(self, audio: Array) -> None:
        """A clip that fails may have written a part of its row, which is then cleared."""
        self.run(audio)
        if self.batch.failures or any(clip.audio is not None for clip in self.clips):
            for clip, row in zip(self.clips, rows(audio)):
                if clip.audio is not None:
                    _overwrite(row, clip.audio)
                elif clip.index in self.batch.failures:
                    _overwrite(row, np.zeros((0, 0)))

    def load(self) -> Array:
        if not self.mono or not all(clip.most_samples for clip in self.clips):
            self.run(None)
        while True:
            audio = self.allocate()
            self.fill(audio)
            self.batch.finish()
            if audio.shape == self.shape():  # unless the widest clip has turned out to be bad
                return audio


def load_batch(sources: Iterable[Source], *, start: int | Sequence[int] = 0,
               samples: int | Sequence[int] | None = None, mono: bool = False,
               dtype: DTypeLike = np.float32, device: object = "cpu",
               errors: Literal["raise", "skip"] = "raise", max_bytes: int | None = None,
               backend: Backend = "auto", threads: int | None = None
               ) -> tuple[Any, NDArray[np.int64], NDArray[np.int64]]:
    """Decodes a crop of each source into one array, and returns it, the lengths and the rates.

    The array holds floats from -1 to 1, as (clips, channels, samples). Zeros fill what a clip
    lacks in samples or in channels. The lengths and the rates are NumPy arrays on the host.

    start: each crop's first sample, for all or for each. A negative one counts from the end.
    samples: the crops' length, for all or for each. By default each runs to the end of its stream.
    mono: whether to give the mean of each clip's channels, as (clips, samples).
    errors: "raise" raises the Error of the first bad clip. "skip" logs each as a warning, and gives
        its clip the length 0, the rate 0 and a row of zeros.

    The other options are those of `decode`. max_bytes holds for each clip.
    """
    check_sources(sources)
    options = Options(dtype, device, max_bytes=max_bytes, backend=backend, threads=threads)
    loader = Loader(options, bool(mono), choose("errors", errors, {"raise": True, "skip": False}))
    copies = is_lazy(sources)
    for index, source, first, most in loader.batch.number(sources, start=start, samples=samples):
        loader.add(Clip(index, source, whole("start", first or 0, -MAX_SAMPLES, MAX_SAMPLES),
                        0 if most is None else whole("samples", most, 1, MAX_SAMPLES)), copies)
    audio = loader.load()
    for _, error in sorted(loader.batch.failures.items()):
        warn(error)
    return (audio, np.array([clip.samples for clip in loader.clips], np.int64),
            np.array([clip.rate for clip in loader.clips], np.int64))
