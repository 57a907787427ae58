"""From many FLAC streams to an array for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, Literal, overload

from . import _native
from ._arrays import Array, memory_of, sample_type
from ._batch import Batch, Errors, is_lazy
from ._errors import Error, choose
from ._files import Memory, Source, is_file, is_path, label, load
from ._gpu import GpuMemory
from ._reading import Decoded, Options, decode

Format = tuple[int, int, int, int]  # samples, channels, depth and rate
Key = tuple[int, Source, Memory]  # a clip's index, its source and its stream


def check_sources(sources: object) -> None:
    if isinstance(sources, (bytes, bytearray)) or is_path(sources) or is_file(sources):
        raise TypeError("a batch takes a list of streams: for one, call decode")


def explain(error: Exception) -> str:
    """Why a source could not be read. A file object may raise any exception."""
    return getattr(error, "strerror", None) or str(error)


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
    check_sources(sources)
    shared = Options(**options)
    batch = Batch(choose("errors", errors, {"raise": True, "return": False}))
    gpu_memory = None if shared.gpu is None else GpuMemory(shared.gpu)
    expected, copies = length_hint(sources), is_lazy(sources)

    def describe() -> Iterator[tuple[Any, ...]]:
        for index, source in batch.number(sources):
            try:
                flac = load(source, copies)
            except Exception as error:
                batch.fail(index, label(source) + explain(error))
            else:
                yield (index, source, flac), flac, b"", 0, 0, False, bool(gpu_memory), None

    def allocate(index: int, samples: int, channels: int, depth: int) -> Array:
        if not gpu_memory:
            return shared.allocate(samples, channels, depth)
        shared.check_size(samples * channels * shared.dtypes[depth].itemsize)
        return gpu_memory.cut(shared.shape(samples, channels), shared.dtypes[depth],
                              coming=max(expected, len(batch.results)) - index)

    def on_room(key: Key, format: Format) -> object:
        (index, source, flac), (samples, channels, depth, rate) = key, format
        try:
            if samples == 0:  # its header does not tell how much room it needs
                batch.results[index] = decode(flac, **options)
                return None
            audio = allocate(index, samples, channels, depth)
        except Error as error:
            batch.fail(index, label(source) + error.cause)
            return None
        batch.results[index] = audio, rate
        return memory_of(audio), sample_type(audio.dtype, shared.left_justified), 0

    def on_done(key: Key, format: Format, status: int, cause: str) -> None:
        index, source, _ = key
        if status and (status != _native.ERROR_NO_ROOM or format[0]):
            batch.fail(index, label(source) + cause)

    _native.run_clips(shared.new_decoder(), describe(), on_done, on_room)
    return batch.finish()
