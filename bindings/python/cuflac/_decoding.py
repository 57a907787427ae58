"""From many FLAC streams to an array for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, Literal, overload

from . import _native
from ._arrays import sample_type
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
    expected, copies, on_gpu = length_hint(sources), is_lazy(sources), bool(gpu_memory)

    def describe() -> Iterator[tuple[Any, ...]]:
        for index, source in batch.number(sources):
            try:
                flac = source if type(source) is bytes else load(source, copies)
            except Exception as error:
                batch.fail(index, label(source) + explain(error))
            else:
                yield (index, source, flac), flac, b"", 0, 0, False, on_gpu, None

    types = {dtype: sample_type(dtype, shared.left_justified) for dtype in shared.dtypes}

    def on_room(key: Key, format: Format) -> object:
        """This runs for each clip, and a GPU waits for it."""
        (index, source, flac), (samples, channels, depth, rate) = key, format
        dtype = shared.dtypes[depth]
        try:
            if samples == 0:  # its header does not tell how much room it needs
                batch.results[index] = decode(flac, **options)
                return None
            if not gpu_memory:
                audio = shared.allocate(samples, channels, depth)
                batch.results[index] = audio, rate
                return audio, types[dtype], 0
            size = samples * channels * dtype.itemsize
            shared.check_size(size)
            array = gpu_memory.cut(shared.shape(samples, channels), dtype, size,
                                   (expected or len(batch.results)) - index)
        except Error as error:
            batch.fail(index, label(source) + error.cause)
            return None
        batch.results[index] = array, rate
        return (array.owner, array.address, size), types[dtype], 0

    def on_done(key: Key, format: Format, status: int, cause: str) -> None:
        if status and (status != _native.ERROR_NO_ROOM or format[0]):
            index, source, _ = key
            batch.fail(index, label(source) + cause)

    _native.run_clips(shared.new_decoder(), describe(), on_done, on_room)
    return batch.finish()
