"""From one FLAC stream to arrays."""

from __future__ import annotations

import contextlib
import itertools
import operator
import os
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._arrays import PIECE_SAMPLES, TYPES, sample_type
from ._context import Backend, shared_context
from ._errors import Error
from ._files import File, Source, encode_path, in_place, is_file, is_path, label
from ._gpu import upload

Decoded = tuple[Any, int]

MAX_SAMPLES = 1 << 62  # more than any stream has, and still an int64
INTEGERS: list[np.dtype[Any]] = [np.dtype("i1" if depth == 8 else "i2" if depth == 16 else "i4")
                                 for depth in range(33)]


@dataclass(frozen=True)
class Info:
    """What a stream's header says. `samples` is per channel, and 0 if the header does not say.

    `tags` has each name in capitals, with all its values. `md5` is that of the audio, in 32
    hexadecimal digits, or None if the header has none.
    """

    sample_rate: int
    channels: int
    bits_per_sample: int
    samples: int
    tags: dict[str, list[str]]
    md5: str | None = None

    @property
    def duration(self) -> float:
        """In seconds, and 0 if the header does not say."""
        return self.samples / self.sample_rate if self.sample_rate else 0.0


@dataclass
class Options:
    """How audio is to be decoded. `decode` describes each."""

    dtype: DTypeLike | None = None
    device: object = "cpu"
    left_justified: bool = False
    always_2d: bool = False
    max_bytes: int | None = None
    backend: Backend = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        asked = None if self.dtype is None else np.dtype(self.dtype)
        if asked is not None and asked not in TYPES:
            raise Error(f"dtype must be one of {', '.join(map(str, TYPES))}, not {asked}")
        self.dtypes = INTEGERS if asked is None else [asked] * len(INTEGERS)
        device = re.fullmatch(r"cpu|cuda(?::([0-9]{1,9}))?", str(self.device))
        if not device:
            raise Error(f"device must be 'cpu', 'cuda' or 'cuda:N', not {self.device!r}")
        self.gpu = None if device[0] == "cpu" else int(device[1] or 0)
        if self.gpu is not None and self.backend == "cpu":
            raise Error("backend='cpu' cannot decode into a GPU's memory")

    def new_decoder(self) -> object:
        return _native.new_decoder(shared_context(self.backend if self.gpu is None else "cuda",
                                                  self.threads, self.gpu or 0))

    def shape(self, samples: int, channels: int) -> tuple[int, ...]:
        return (samples, channels) if channels > 1 or self.always_2d else (samples,)

    def check_size(self, size: int) -> None:
        if self.max_bytes is not None and size > self.max_bytes:
            raise Error(f"the audio needs more than the {self.max_bytes} bytes of max_bytes")

    def allocate(self, samples: int, channels: int, depth: int) -> NDArray[Any]:
        dtype = self.dtypes[depth]
        self.check_size(samples * channels * dtype.itemsize)
        try:
            return np.empty(self.shape(samples, channels), dtype)
        except MemoryError:
            raise Error(f"there is no memory for {samples} samples") from None


class Reader:
    """A stream that stays open, for reading it piece by piece or at many places.

    It takes the sources and options of `decode`, but for the range. Use it in a `with` statement.
    Closing it puts a file object back where it was, and leaves that open.
    """

    __module__ = "cuflac"

    def __init__(self, source: Source, **options: Any) -> None:
        self._options, self._label = Options(**options), label(source)
        self._lock = threading.Lock()
        self._decoder = self._options.new_decoder()
        self._file = File(source) if is_file(source) else None
        try:
            with self._in_use():
                self._open(source)
        except BaseException:
            self.close()
            raise

    def _open(self, source: Any) -> None:
        if self._file:
            _native.open_file(self._decoder, self._file, self._file.size())
        elif is_path(source):
            os.stat(source)  # for the exception that Python gives a bad path
            _native.open_path(self._decoder, encode_path(source))
        else:
            _native.open_memory(self._decoder, in_place(source))
        self._rate, self._channels, self._depth, self._samples, self._md5 = \
            _native.get_format(self._decoder)

    @contextlib.contextmanager
    def _in_use(self) -> Iterator[None]:
        """Keeps other threads out, and puts the source's name before each message."""
        with self._lock:
            try:
                if not self._decoder:
                    raise Error("the reader is closed")
                yield
            except Error as error:
                raise Error(self._label + error.cause) from None

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            file, self._file, self._decoder = self._file, None, None
            if file and not getattr(file.file, "closed", False):
                file.move_to(0)

    @property
    def info(self) -> Info:
        tags: dict[str, list[str]] = {}
        with self._in_use():
            for index in itertools.count():
                tag = _native.get_tag(self._decoder, index)
                if tag is None:
                    break
                name, _, value = tag.decode(errors="replace").partition("=")
                tags.setdefault(name.upper(), []).append(value)
        return Info(self._rate, self._channels, self._depth, self._samples, tags, self._md5)

    def tell(self) -> int:
        """The number of the sample that is read next."""
        with self._in_use():
            return _native.get_position(self._decoder)

    def _place_of(self, index: int) -> int:
        """The sample that an index of a slice stands for."""
        if operator.index(index) < 0 and not self._samples:
            raise Error("the stream does not state its length, so a range cannot count from its "
                        "end")
        return slice(index, None).indices(self._samples or MAX_SAMPLES)[0]

    def seek(self, sample: int) -> None:
        """As in a slice, a negative sample counts from the end, and none lies beyond that."""
        with self._in_use():
            _native.seek(self._decoder, self._place_of(sample))

    def read(self, samples: int | None = None) -> Any:
        """The next samples, or all that are left. Gives fewer only at the end of the stream."""
        with self._in_use():
            if samples is not None and operator.index(samples) < 0:
                raise Error(f"samples cannot be {samples}")
            read = self._read_stated if self._samples else self._read_unstated
            audio = read(MAX_SAMPLES if samples is None else operator.index(samples))
        return audio if self._options.gpu is None else upload(audio, self._options.gpu)

    def _fill(self, audio: NDArray[Any]) -> int:
        """Returns the number of samples, which falls short only at the end."""
        type = sample_type(audio.dtype, self._options.left_justified)
        for first in range(0, len(audio), PIECE_SAMPLES):
            piece = audio[first:first + PIECE_SAMPLES]
            count = _native.read_samples(self._decoder, piece, type)
            if count < len(piece):
                return first + count
        return len(audio)

    def _read_stated(self, wanted: int) -> NDArray[Any]:
        left = self._samples - _native.get_position(self._decoder)
        audio = self._options.allocate(min(wanted, left), self._channels, self._depth)
        if self._fill(audio) == left:  # only a read that meets the end checks the length and MD5
            self._fill(np.empty((1, self._channels), audio.dtype))
        return audio

    def _read_unstated(self, wanted: int) -> NDArray[Any]:
        pieces, size = [], 0
        while True:
            room = min(wanted, PIECE_SAMPLES // 4)
            piece = np.empty(self._options.shape(room, self._channels),
                             self._options.dtypes[self._depth])
            count = self._fill(piece)
            pieces.append(piece[:count])
            wanted -= count
            size += pieces[-1].nbytes
            self._options.check_size(size)
            if count < room or wanted == 0:
                return np.concatenate(pieces)


def decode(source: Source, *, start: int = 0, stop: int | None = None,
           dtype: DTypeLike | None = None, device: object = "cpu", left_justified: bool = False,
           always_2d: bool = False, max_bytes: int | None = None, backend: Backend = "auto",
           threads: int | None = None) -> Decoded:
    """Decodes FLAC or Ogg FLAC, and returns the audio and its sample rate.

    source: the stream's bytes, a path, or a file object that is at the stream's start.
    start, stop: a range of samples, as in a slice. Only the whole can be checked against its MD5.
    dtype: int8, int16, int32, or float32 or float64 from -1 to 1. The default is int8 for
        8 bits, int16 for 16 bits and int32 for any other depth. Integers are never scaled.
    device: "cpu" gives a NumPy array. "cuda" or "cuda:N" gives a GpuArray, on the first GPU or on
        that one. A torch.device will do.
    left_justified: whether integers get the samples in their top bits, as soundfile's do.
    always_2d: whether one channel gives (samples, 1) in place of (samples,).
    max_bytes: refuses audio that needs more. A few bytes of FLAC can hold gigabytes.
    backend, threads: as for `encode`.
    """
    with Reader(source, dtype=dtype, device=device, left_justified=left_justified,
                always_2d=always_2d, max_bytes=max_bytes, backend=backend,
                threads=threads) as reader:
        if start:
            reader.seek(start)
        samples = None if stop is None else max(reader._place_of(stop) - reader.tell(), 0)
        return reader.read(samples), reader._rate


def info(source: Source) -> Info:
    """Reads the format and the tags of a source as for `decode`, and none of the audio."""
    with Reader(source, backend="cpu", threads=1) as reader:
        return reader.info
