"""From arrays to FLAC."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from operator import itemgetter
from typing import Any, Literal, Optional, Union, overload

import numpy as np

from . import _library as c
from ._arrays import FIELDS, FORMAT_FIELDS, Job, each_clip, make_job
from ._bytes import addresses_of, blanks, take
from ._gpu import LEGACY_STREAM
from ._handles import Backend, Error, Handle, choose, shared_context, whole
from ._waves import Errors, Wave, code_clips, failure, groups, run_waves

Tags = Mapping[str, Union[str, int, Sequence[str]]]
Verifier = Optional[Literal["libflac", "fast"]]
VERIFIERS = {"libflac": c.VERIFIER_LIBFLAC, "fast": c.VERIFIER_FAST, None: c.VERIFIER_LIBFLAC}


def _text(value: object) -> bytes:
    if not isinstance(value, (str, bytes, Real)):
        raise Error(f"a tag cannot be {value!r}")
    try:
        text = value if isinstance(value, bytes) else str(value).encode()
    except UnicodeError as error:
        raise Error(f"a tag is not text: {error}") from error
    if b"\0" in text:
        raise Error("a tag cannot hold a null character")
    return text


@dataclass(frozen=True)
class Options:
    """What all the clips of a batch share. `encode` describes each."""

    level: int = 8
    tags: Tags | None = None
    left_justified: bool = False
    verifier: Verifier = "libflac"
    md5: bool = True
    lax: bool = False
    padding: int = 0
    seek_table: bool = False
    backend: Backend = "auto"
    threads: int | None = None

    def new_encoder(self, gpu: int) -> Handle:
        encoder = Handle("encoder", shared_context(self.backend, self.threads, gpu))
        for setting, value in [
                (c.LEVEL, whole("level", self.level)), (c.LAX, bool(self.lax)),
                (c.VERIFY, self.verifier is not None), (c.MD5, bool(self.md5)),
                (c.VERIFIER, choose("verifier", self.verifier, VERIFIERS)),
                (c.PADDING, whole("padding", self.padding)),
                (c.SEEK_TABLE, bool(self.seek_table))]:
            encoder.call("set", setting, value)
        for name, values in (self.tags or {}).items():
            for text in values if isinstance(values, (list, tuple)) else [values]:
                encoder.call("add_tag", _text(name), _text(text))
        return encoder


def _job(audio: Any, rate: Any, depth: Any, left_justified: bool) -> Job:
    """One that is refused has only its Error, for an owner."""
    try:
        return make_job(audio, rate, depth, left_justified)
    except Error as error:
        return error, (), 0, 0


def _jobs(clips: Any, rate: Any, depth: Any, left_justified: bool) -> Iterator[Job]:
    arrays: Iterable[Any] = each_clip(clips)
    columns: list[Iterable[Any]] = []
    for name, values in ("rate", rate), ("bits_per_sample", depth):
        if np.ndim(values):
            arrays = list(arrays)
            if len(values) != len(arrays):
                raise Error(f"{name} must have one value for each of the {len(arrays)} clips")
        columns.append(values if np.ndim(values) else itertools.repeat(values))
    return map(_job, arrays, *columns, itertools.repeat(left_justified))


def _wave(jobs: list[Job], encoder: Handle) -> Wave[bytes]:
    rows = [fields for _, fields, _, _ in jobs if fields]
    clips, bounds = np.zeros((2, len(rows)), c.Clip)
    clips[FIELDS] = rows
    clips["cuda_stream"] = LEGACY_STREAM
    bounds[FORMAT_FIELDS] = clips[FORMAT_FIELDS]
    code_clips(encoder, bounds)  # with no room, which tells the most that each needs

    clips["capacity"] = np.maximum(bounds["flac_size"], 1)
    outputs = deque(blanks(clips["capacity"].tolist()))
    clips["flac"] = addresses_of(outputs)

    def collect() -> list[bytes | Error]:
        flacs: list[bytes | Error] = [take(outputs, size) for size in clips["flac_size"].tolist()]
        for i in np.flatnonzero(clips["status"]).tolist():
            flacs[i] = failure(clips[i])
        made = iter(flacs)
        return [next(made) if fields else owner for owner, fields, _, _ in jobs]

    return Wave(encoder, clips, (jobs, outputs), collect)


@overload
def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = ...,
                 errors: Literal["raise"] = ..., **options: Any) -> list[bytes]: ...


@overload
def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = ...,
                 errors: Literal["return"], **options: Any) -> list[bytes | Error]: ...


def encode_batch(clips: Any, rate: int | Sequence[int], *,
                 bits_per_sample: int | Sequence[int | None] | None = None,
                 errors: Errors = "raise", **options: Any) -> list[bytes] | list[bytes | Error]:
    """Encodes many clips at a time. Each gets the bytes that `encode` would give it.

    clips: an iterable of arrays, or one array of (clips, samples) or (clips, samples, channels).
        Clips from a generator are copied as they come, so it may refill one buffer.
    rate, bits_per_sample: one for all, or a sequence with one for each clip.
    errors: "raise" raises the Error of the first bad clip. "return" puts each in its clip's place.

    The other options are those of `encode`, and hold for every clip.
    """
    shared = Options(**options)
    jobs = _jobs(clips, rate, bits_per_sample, shared.left_justified)
    waves = (_wave(group, shared.new_encoder(gpu))
             for gpu, run in itertools.groupby(jobs, itemgetter(3))
             for group in groups(run, itemgetter(2)))
    return run_waves(waves, shared.threads, errors)


def encode(audio: Any, rate: int, *, bits_per_sample: int | None = None, level: int = 8,
           tags: Tags | None = None, left_justified: bool = False, verifier: Verifier = "libflac",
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
    (result,) = encode_batch(
        [audio], [rate], bits_per_sample=[bits_per_sample], level=level, tags=tags,
        left_justified=left_justified, verifier=verifier, md5=md5, lax=lax, padding=padding,
        seek_table=seek_table, backend=backend, threads=threads, errors="return")
    if isinstance(result, Error):
        raise Error(result.cause)
    return result
