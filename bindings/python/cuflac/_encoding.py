"""From arrays to FLAC."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, Literal, overload

import numpy as np

from . import _native
from ._arrays import PIECE_SAMPLES, each_clip, memory_of, sample_type, take_samples
from ._batch import Batch, Errors, is_for_each_clip
from ._context import Backend
from ._errors import Error, choose, whole
from ._settings import Settings, Tags, Verifier, tag_texts
from ._writing import Writer


def _describe(batch: Batch, rows: Iterable[tuple[Any, ...]],
              left_justified: bool) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """For each clip that can be encoded, its GPU and what _native.run_clips takes."""
    for index, audio, rate, stated_depth, tags in rows:
        try:
            array, channels, depth = take_samples(audio, stated_depth)
            yield getattr(array, "gpu", 0), (
                index, memory_of(array), sample_type(array.dtype, left_justified), len(array),
                channels, depth, whole("the sample rate", rate), tag_texts(tags))
        except Error as error:
            batch.fail(index, error.cause)


@overload
def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = ...,
                 tags: Tags | Sequence[Tags] = ..., errors: Literal["raise"] = ...,
                 **options: Any) -> list[bytes]: ...


@overload
def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = ...,
                 tags: Tags | Sequence[Tags] = ..., errors: Literal["return"],
                 **options: Any) -> list[bytes | Error]: ...


def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = None, tags: Any = None,
                 errors: Errors = "raise", **options: Any) -> list[bytes] | list[bytes | Error]:
    """Encodes many clips at a time. Each gets the bytes that `encode` would give it.

    clips: an iterable of arrays, or one array of (clips, samples) or (clips, samples, channels).
        Clips from a generator are copied as they come, so it may refill one buffer.
    rate, bits_per_sample, tags: one for all, or a sequence with one for each clip.
    errors: "raise" raises the Error of the first bad clip. "return" puts each in its clip's place.

    The other options are those of `encode`, and hold for every clip.
    """
    own_tags, shared_tags = (tags, None) if is_for_each_clip(tags) else (None, tags)
    shared = Settings(tags=shared_tags, **options)
    batch = Batch(choose("errors", errors, {"raise": True, "return": False}))

    def on_done(index: int, flac: bytes, status: int, cause: str) -> None:
        batch.results[index] = flac
        if status:
            batch.fail(index, cause)

    rows = batch.number(each_clip(clips), rate=rate, bits_per_sample=bits_per_sample, tags=own_tags)
    for gpu, run in itertools.groupby(_describe(batch, rows, shared.left_justified), itemgetter(0)):
        _native.run_clips(shared.new_encoder(gpu), map(itemgetter(1), run), on_done)
    return batch.finish()


def encode(audio: Any, rate: int, *, bits_per_sample: int | None = None, level: int = 8,
           tags: Tags = None, left_justified: bool = False, verifier: Verifier = "libflac",
           md5: bool = True, lax: bool = False, padding: int = 0, seek_table: bool = False,
           backend: Backend = "auto", threads: int | None = None) -> bytes:
    """Encodes an array of (samples, channels) or (samples,), with any strides, as a FLAC file.

    audio: a NumPy array, or anything with DLPack on the host or a GPU. Integers are exact, and are
        never scaled. Floats run from -1 to 1, and are rounded and clipped to bits_per_sample.
    bits_per_sample: 4 to 32. It may be left out only for int8 and int16, which imply it.
    level: 0 to 11. Level 11 needs lax=True, which allows a stream outside the streamable subset.
    tags: a mapping from each name to a value, or to a list of values.
    left_justified: whether integers have the samples in their top bits, as soundfile's do.
    verifier: which decoder checks each frame. "fast" is cuflac's own, which can run on the GPU.
        With None, no decoder does.
    md5, padding, seek_table: what the header holds. Padding is in bytes.
    backend: "cuda" requires the GPU, and "cpu" leaves it alone. The bytes are the same.
    threads: how many work on it. The default is one for each core.
    """
    options: dict[str, Any] = dict(
        level=level, left_justified=left_justified, verifier=verifier, md5=md5, lax=lax,
        padding=padding, seek_table=seek_table, backend=backend, threads=threads)
    array, channels, depth = take_samples(audio, bits_per_sample)
    # A batch copies each stream once. That shows in a long one, except at the slow levels, where
    # a Writer would be slow to stop on Ctrl+C.
    if isinstance(array, np.ndarray) and len(array) > PIECE_SAMPLES and level in range(9):
        file = io.BytesIO()
        with Writer(file, rate, channels, bits_per_sample=depth, samples=len(array), tags=tags,
                    **options) as writer:
            writer.write(array)
        return file.getvalue()
    (result,) = encode_batch([array], [rate], bits_per_sample=depth, tags=[tags], errors="return",
                             **options)
    if isinstance(result, Error):
        raise Error(result.cause)
    return result
