"""From FLAC to arrays."""

from __future__ import annotations

import functools
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from ctypes import byref, c_size_t
from dataclasses import dataclass
from operator import length_hint
from typing import Any, Literal, Union, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _library as c
from ._arrays import TYPES, address_of, sample_type
from ._bytes import addresses_of
from ._gpu import GpuMemory, upload
from ._handles import Backend, Error, Handle, shared_context
from ._library import lib
from ._waves import Clips, Errors, Wave, code_clips, failure, groups, run_waves

Source = Union[bytes, bytearray, memoryview, str, "os.PathLike[str]"]
Decoded = tuple[Any, int]

PIECE_SAMPLES = 1 << 20  # between two looks for Ctrl+C
SHARED_BYTES = 256 << 20  # of one allocation on a GPU, unless one clip needs more
INTEGERS: list[np.dtype[Any]] = [np.dtype("i1" if depth == 8 else "i2" if depth == 16 else "i4")
                                 for depth in range(33)]


@dataclass(frozen=True)
class Info:
    """What a stream's header says. `samples` is per channel, and 0 if the header does not say.

    `tags` has each name in capitals, with all its values.
    """

    sample_rate: int
    channels: int
    bits_per_sample: int
    samples: int
    tags: dict[str, list[str]]


def _name(source: Source) -> str:
    """What a message about it starts with."""
    return f"{os.fsdecode(source)}: " if isinstance(source, (str, os.PathLike)) else ""


class Reader(Handle):
    """A decoder with an open stream."""

    def __init__(self, source: Source, context: Handle) -> None:
        super().__init__("decoder", context)
        self.name = _name(source)
        if isinstance(source, (str, os.PathLike)):
            os.stat(source)  # for the exception that Python gives a bad path
            self.call("open_file", os.path.join(b".", os.fsencode(source)))  # "-" is a file too
        else:
            self.flac = np.frombuffer(source, np.uint8)
            self.call("open_memory", self.flac.ctypes.data, self.flac.size)
        self.rate = self.get(c.DECODER_SAMPLE_RATE)
        self.channels = self.get(c.DECODER_CHANNELS)
        self.depth = self.get(c.DECODER_BITS_PER_SAMPLE)
        self.samples = self.get(c.DECODER_TOTAL_SAMPLES)

    def check(self, status: int) -> None:
        try:
            super().check(status)
        except Error as error:
            raise Error(self.name + error.cause) from None

    def fill(self, audio: NDArray[Any], type: int) -> int:
        """Returns the number of samples, which falls short only at the end."""
        count = c_size_t()
        for first in range(0, len(audio), PIECE_SAMPLES):
            piece = audio[first:first + PIECE_SAMPLES]
            self.call("read", piece.ctypes.data, type, len(piece), byref(count))
            if count.value < len(piece):
                return first + count.value
        return len(audio)


@dataclass
class Options:
    """What all the clips of a batch share. `decode` describes each."""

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
        self.context = shared_context(self.backend if self.gpu is None else "cuda", self.threads,
                                      self.gpu or 0)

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


def _read_stated(reader: Reader, start: int, stop: int | None, options: Options) -> NDArray[Any]:
    start, stop, _ = slice(start, stop).indices(reader.samples)
    audio = options.allocate(max(stop - start, 0), reader.channels, reader.depth)
    type = sample_type(audio.dtype, options.left_justified)
    if start:
        reader.call("seek", start)
    if start + reader.fill(audio, type) == reader.samples:  # the end checks the length and MD5
        reader.fill(np.empty((1, reader.channels), audio.dtype), type)
    return audio


def _read_unstated(reader: Reader, start: int, stop: int | None, options: Options) -> NDArray[Any]:
    if start < 0 or stop is not None and stop < 0:
        raise Error("the stream does not state its length, so a range cannot count from its end")
    dtype = options.dtypes[reader.depth]
    piece = np.empty(options.shape(PIECE_SAMPLES // 16, reader.channels), dtype)
    kept = [piece[:0]]
    position = size = 0
    while stop is None or position < stop:
        count = reader.fill(piece if stop is None else piece[:stop - position],
                            sample_type(dtype, options.left_justified))
        if count == 0:
            break
        kept.append(piece[max(start - position, 0):count].copy())
        position += count
        size += kept[-1].nbytes
        options.check_size(size)
    return np.concatenate(kept)


def _decode(source: Source, start: int, stop: int | None, options: Options) -> Decoded:
    reader = Reader(source, options.context)
    read = _read_stated if reader.samples else _read_unstated
    audio = read(reader, start, stop, options)
    return audio if options.gpu is None else upload(audio, options.gpu), reader.rate


def decode(source: Source, *, start: int = 0, stop: int | None = None,
           dtype: DTypeLike | None = None, device: object = "cpu", left_justified: bool = False,
           always_2d: bool = False, max_bytes: int | None = None, backend: Backend = "auto",
           threads: int | None = None) -> Decoded:
    """Decodes FLAC or Ogg FLAC, and returns the audio and its sample rate.

    source: the stream's bytes, or a path.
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
    return _decode(source, start, stop, Options(
        dtype=dtype, device=device, left_justified=left_justified, always_2d=always_2d,
        max_bytes=max_bytes, backend=backend, threads=threads))


def info(source: Source) -> Info:
    """Reads the format and the tags of a stream's bytes, or of a path, and none of the audio."""
    reader = Reader(source, shared_context("cpu", 1, 0))
    tags: dict[str, list[str]] = {}
    for index in itertools.count():
        tag = lib.cuflac_decoder_tag(reader, index)
        if tag is None:
            break
        name, _, value = tag.decode(errors="replace").partition("=")
        tags.setdefault(name.upper(), []).append(value)
    return Info(reader.rate, reader.channels, reader.depth, reader.samples, tags)


# ---- Batches ----


def _load(source: Source) -> bytes | Error:
    if isinstance(source, bytes):
        return source
    try:
        if isinstance(source, (str, os.PathLike)):
            with open(source, "rb") as file:
                return file.read()
        return bytes(memoryview(source))
    except (OSError, TypeError, ValueError) as error:
        return Error(getattr(error, "strerror", None) or str(error))


def _measure(streams: list[bytes | Error], options: Options) -> Clips:
    """Clips with the format and length that each header states, and the room that this takes."""
    flacs = [b"" if isinstance(stream, Error) else stream for stream in streams]
    clips = np.zeros(len(flacs), c.Clip)
    clips["flac"] = addresses_of(flacs)
    clips["flac_size"] = list(map(len, flacs))
    clips["type"] = c.S32
    code_clips(Handle("decoder", options.context), clips)
    types = np.array([sample_type(dtype, options.left_justified) for dtype in options.dtypes])
    clips["type"] = types[clips["bits_per_sample"]]
    clips["capacity"] = clips["samples"] * (clips["channels"] * (clips["type"] % 16)).astype("u8")
    return clips


def _memories(gpu: int, sizes: list[int]) -> Iterator[GpuMemory]:
    """For each clip, the allocation that it shares with its neighbours."""
    for group in groups(sizes, int, SHARED_BYTES):
        yield from itertools.repeat(GpuMemory(gpu, sum(group), len(group)), len(group))


def _wave(sources: list[Source], streams: list[bytes | Error], options: Options) -> Wave[Decoded]:
    measured = _measure(streams, options)
    *formats, sizes = (measured[field].tolist() for field in (
        "samples", "channels", "bits_per_sample", "capacity"))
    shape_of = functools.cache(options.shape)  # each new tuple brings a garbage collection nearer
    arrays: list[Any] = [None] * len(streams)
    causes: dict[int, str] = {}
    addresses: dict[int, int] = {}
    for i, (stream, memory, size, samples, channels, depth) in enumerate(
            zip(streams, _memories(options.gpu or 0, sizes), sizes, *formats)):
        try:
            if isinstance(stream, Error):
                causes[i] = stream.cause
            elif samples == 0:  # its header is bad, or does not tell how much room it needs
                arrays[i], _ = _decode(stream, 0, None, options)
            elif options.gpu is None:
                arrays[i] = options.allocate(samples, channels, depth)
                addresses[i] = address_of(arrays[i])
            else:
                options.check_size(size)
                arrays[i] = memory.cut(shape_of(samples, channels), options.dtypes[depth], size)
                addresses[i] = arrays[i].address
        except Error as error:
            causes[i] = error.cause
    places = list(addresses)
    clips = measured[places]
    clips["pcm"] = list(addresses.values())
    clips["on_gpu"] = options.gpu is not None

    def collect() -> list[Decoded | Error]:
        for i in np.flatnonzero(clips["status"]).tolist():
            causes[places[i]] = failure(clips[i]).cause
        results: list[Decoded | Error] = list(zip(arrays, measured["sample_rate"].tolist()))
        for i, cause in causes.items():
            results[i] = Error(_name(sources[i]) + cause)
        return results

    return Wave(Handle("decoder", options.context), clips, (streams, arrays), collect)


def _waves(sources: Iterable[Source], options: Options) -> Iterator[Wave[Decoded]]:
    """Only a wave's worth of files is loaded at a time."""
    to_load, to_name = itertools.tee(sources)
    for streams in groups(map(_load, to_load), length_hint):
        yield _wave(list(itertools.islice(to_name, len(streams))), streams, options)


@overload
def decode_batch(sources: Iterable[Source], *, errors: Literal["raise"] = ...,
                 **options: Any) -> list[Decoded]: ...


@overload
def decode_batch(sources: Iterable[Source], *, errors: Literal["return"],
                 **options: Any) -> list[Decoded | Error]: ...


def decode_batch(sources: Iterable[Source], *, errors: Errors = "raise",
                 **options: Any) -> list[Decoded] | list[Decoded | Error]:
    """Decodes many streams at a time, and returns what `decode` would for each.

    errors: "raise" raises the Error of the first bad clip. "return" puts each in its clip's place.

    The other options are those of `decode`, but for the range. max_bytes holds for each clip.
    """
    if isinstance(sources, (str, bytes)):
        raise TypeError("decode_batch takes a list of streams: for one, call decode")
    shared = Options(**options)
    return run_waves(_waves(sources, shared), shared.threads, errors)
