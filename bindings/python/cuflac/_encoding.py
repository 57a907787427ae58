"""From arrays to FLAC."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from ctypes import addressof, c_char
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Optional, Union, overload

import numpy as np

from . import _library as c
from ._arrays import Pcm, find_each
from ._handles import Backend, Error, Handle, choose, shared_context, whole
from ._waves import Errors, Wave, code_clips, failure, groups, run_waves

Tags = Mapping[str, Union[str, int, Sequence[str]]]
Verifier = Optional[Literal["libflac", "fast"]]
VERIFIERS = {"libflac": c.VERIFIER_LIBFLAC, "fast": c.VERIFIER_FAST, None: c.VERIFIER_LIBFLAC}


def _text(value: object) -> bytes:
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

    def new_encoder(self) -> Handle:
        encoder = Handle("encoder", shared_context(self.backend, self.threads, 0))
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


class Job(NamedTuple):
    pcm: Pcm
    rate: int
    depth: int


def _for_each(value: Any) -> Iterator[Any]:
    return iter(value) if np.ndim(value) else itertools.repeat(value)


def _job(pcm: Pcm | Error, rate: Any, depth: Any) -> Job | Error:
    if isinstance(pcm, Error):
        return pcm
    if depth is None and pcm.depth is None:
        return Error("state bits_per_sample: only int8, int16 and int32 imply it")
    try:
        return Job(pcm, whole("the sample rate", rate),
                   whole("bits_per_sample", pcm.depth if depth is None else depth))
    except Error as error:
        return error


def _pcm_bytes(job: Job | Error) -> int:
    return 0 if isinstance(job, Error) else job.pcm.samples * job.pcm.channels * (job.pcm.type % 16)


def _wave(group: list[Job | Error], encoder: Handle) -> Wave[bytes]:
    jobs = [job for job in group if isinstance(job, Job)]
    clips = np.zeros(len(jobs), c.Clip)
    clips[["pcm", "samples", "channels", "type", "sample_rate", "bits_per_sample"]] = [
        (pcm.address, pcm.samples, pcm.channels, pcm.type, rate, depth)
        for pcm, rate, depth in jobs]
    code_clips(encoder, clips)  # with no room, which tells the most that each needs

    # A BytesIO lets the library's threads write into what becomes the bytes, with no copy.
    clips["capacity"] = np.maximum(clips["flac_size"], 1)
    outputs = [io.BytesIO(bytes(size)) for size in clips["capacity"].tolist()]
    clips["flac"] = [addressof(c_char.from_buffer(output.getbuffer())) for output in outputs]

    def streams() -> Iterator[bytes | Error]:
        for i, (status, size) in enumerate(clips[["status", "flac_size"]].tolist()):
            outputs[i].truncate(size)
            yield outputs[i].getvalue() if status == c.OK else failure(clips[i])

    def collect() -> list[bytes | Error]:
        made = streams()
        return [job if isinstance(job, Error) else next(made) for job in group]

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
    rate, bits_per_sample: one for all, or a sequence with one for each clip.
    errors: "raise" raises the Error of the first bad clip. "return" puts each in its clip's place.

    The other options are those of `encode`, and hold for every clip.
    """
    shared = Options(**options)
    found: Iterable[Pcm | Error] = find_each(clips, shared.left_justified)
    for name, values in ("rate", rate), ("bits_per_sample", bits_per_sample):
        if np.ndim(values):  # type: ignore[arg-type]
            found = list(found)
            if np.shape(values) != (len(found),):  # type: ignore[arg-type]
                raise Error(f"{name} must have one value for each of the {len(found)} clips")
    jobs = map(_job, found, _for_each(rate), _for_each(bits_per_sample))
    waves = (_wave(group, shared.new_encoder()) for group in groups(jobs, _pcm_bytes))
    return run_waves(waves, shared.threads, errors)


def encode(audio: Any, rate: int, *, bits_per_sample: int | None = None, **options: Any) -> bytes:
    """Encodes an array of (samples, channels) or (samples,), with any strides, as a FLAC file.

    audio: a NumPy array, or anything with DLPack. Integers are exact, and are never scaled. Floats
        run from -1 to 1, and are rounded and clipped to bits_per_sample.
    bits_per_sample: 4 to 32. For int8, int16 and int32, the default is all their bits.
    level=8: 0 to 11. Level 11 needs lax=True, which allows a stream outside the streamable subset.
    tags=None: a mapping from each name to a value, or to a list of values.
    left_justified=False: whether integers have the samples in their top bits, as soundfile's do.
    verifier="libflac": which decoder checks each frame. "fast" is cuflac's own, and None is none.
    md5=True, padding=0, seek_table=False: what the header holds. Padding is in bytes.
    backend="auto": "cuda" requires the GPU, and "cpu" leaves it alone. The bytes are the same.
    threads=None: how many work on it. The default is one for each core.
    """
    (result,) = encode_batch([audio], [rate], bits_per_sample=[bits_per_sample], errors="return",
                             **options)
    if isinstance(result, Error):
        raise Error(result.cause)
    return result
