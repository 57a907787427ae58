"""Finds the samples of an array, in a form that the library takes."""

from __future__ import annotations

from collections.abc import Iterator
from ctypes import addressof, c_int64
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._gpu import DL_CUDA, DL_CUDA_MANAGED, GpuArray, borrow, rows
from ._handles import Error

MAX_CHANNELS = 8
TYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.int8): c.S8, np.dtype(np.int16): c.S16, np.dtype(np.int32): c.S32,
    np.dtype(np.float32): c.F32, np.dtype(np.float64): c.F64}


class Pcm(NamedTuple):
    owner: object  # keeps the memory alive
    address: int
    samples: int
    channels: int
    type: int
    depth: int | None  # what the type implies
    gpu: int | None = None
    strides: int = 0  # the address of a clip's two, or null


def sample_type(dtype: np.dtype[Any], left_justified: bool) -> int:
    return TYPES[dtype] + (c.LEFT_JUSTIFIED if left_justified and dtype.kind == "i" else 0)


def _converted(array: NDArray[Any]) -> NDArray[Any]:
    """The same values, in one of TYPES."""
    native = array.dtype.newbyteorder("=")
    if native in TYPES:
        return array.astype(native)
    if native == np.float16:
        return array.astype(np.float32)
    if native.kind not in "iu":
        raise Error(f"samples cannot be of type {array.dtype}")
    if array.size and not -1 << 31 <= int(array.min()) <= int(array.max()) < 1 << 31:
        raise Error("a sample does not fit in 32 bits")
    return array.astype(np.int32)


def _as_array(audio: Any) -> NDArray[Any] | GpuArray:
    if isinstance(audio, (np.ndarray, GpuArray)):
        return audio
    try:
        if not hasattr(audio, "__dlpack__"):
            return np.asarray(audio)
        if audio.__dlpack_device__()[0] in (DL_CUDA, DL_CUDA_MANAGED):
            return borrow(audio)
        return np.from_dlpack(audio)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"the array cannot be read: {error}") from error


def _channels(shape: tuple[int, ...]) -> int:
    if len(shape) == 1:
        return 1
    if len(shape) != 2 or not 1 <= shape[1] <= MAX_CHANNELS:
        raise Error(f"the shape {shape} is not (samples,), or (samples, channels) with 1 to "
                    f"{MAX_CHANNELS} channels")
    return shape[1]


def find_pcm(audio: Any, left_justified: bool) -> Pcm:
    array = _as_array(audio)
    dtype, channels = array.dtype, _channels(array.shape)
    depth = 8 * dtype.itemsize if dtype.kind == "i" and dtype.itemsize <= 4 else None
    if isinstance(array, np.ndarray):
        array = np.ascontiguousarray(array if dtype in TYPES else _converted(array))
        return Pcm(array, array.ctypes.data, len(array), channels,
                   sample_type(array.dtype, left_justified), depth)
    is_interleaved = array.strides in (None, (dtype.itemsize,),
                                       (channels * dtype.itemsize, dtype.itemsize))
    strides = (c_int64 * 2)(*array.strides or ())
    return Pcm((array, strides), array.address, len(array), channels,
               sample_type(dtype, left_justified), depth, array.gpu,
               0 if is_interleaved else addressof(strides))


def each_clip(clips: Any) -> Iterator[Any]:
    """`clips` is an iterable of arrays, or one array whose first axis counts them."""
    if not hasattr(clips, "__dlpack__"):
        return iter(clips)
    array = _as_array(clips)
    return rows(array) if isinstance(array, GpuArray) else iter(array)
