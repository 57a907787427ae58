"""Finds the samples of an array, in a form that the library takes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batch import is_lazy
from ._errors import Error, whole
from ._gpu import DL_CUDA, DL_CUDA_MANAGED, GpuArray, borrow

Array = Union[NDArray[Any], GpuArray]

MAX_CHANNELS = 8
PIECE_SAMPLES = 1 << 20  # that a stream reads or writes between two looks for Ctrl+C
TYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.int8): _native.S8, np.dtype(np.int16): _native.S16, np.dtype(np.int32): _native.S32,
    np.dtype(np.float32): _native.F32, np.dtype(np.float64): _native.F64}


def sample_type(dtype: np.dtype[Any], left_justified: bool) -> int:
    return TYPES[dtype] + (_native.LEFT_JUSTIFIED if left_justified and dtype.kind == "i" else 0)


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


def _as_array(audio: Any) -> Array:
    if isinstance(audio, (np.ndarray, GpuArray)):
        return audio
    try:
        if not hasattr(audio, "__dlpack__"):
            return np.asarray(audio)
        kind, gpu = audio.__dlpack_device__()
        return borrow(audio, gpu) if kind in (DL_CUDA, DL_CUDA_MANAGED) else np.from_dlpack(audio)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"the array cannot be read: {error}") from error


def _channels(shape: tuple[int, ...]) -> int:
    if len(shape) == 1:
        return 1
    if len(shape) != 2 or not 1 <= shape[1] <= MAX_CHANNELS:
        raise Error(f"the shape {shape} is not (samples,), or (samples, channels) with 1 to "
                    f"{MAX_CHANNELS} channels")
    return shape[1]


def _depth(dtype: np.dtype[Any], stated: Any) -> int:
    if stated is not None:
        return whole("bits_per_sample", stated)
    if dtype.kind != "i" or dtype.itemsize > 2:
        raise Error("state bits_per_sample: only int8 and int16 imply it")
    return 8 * dtype.itemsize


def take_samples(audio: Any, depth: Any) -> tuple[Array, int, int]:
    """The samples in one of TYPES, and contiguous unless on a GPU, their channels and depth."""
    array = _as_array(audio)
    dtype, channels = array.dtype, _channels(array.shape)
    if isinstance(array, np.ndarray):
        array = np.ascontiguousarray(array if dtype in TYPES else _converted(array))
    return array, channels, _depth(dtype, depth)


def memory_of(array: Array) -> object:
    """The array as _native.run_clips takes it."""
    if isinstance(array, np.ndarray):
        return array
    memory = array.owner, array.address, array.nbytes
    return memory + (*array.strides, 0)[:2] if array.strides else memory


def rows(array: Array) -> Iterator[Array]:
    """Views along the first axis."""
    if isinstance(array, np.ndarray):
        return iter(array)
    shape, strides = array.shape[1:], array.strides
    step = strides[0] if strides else math.prod(shape) * array.dtype.itemsize
    return (GpuArray(array.owner, array.gpu, array.address + i * step, shape, array.dtype,
                     strides and strides[1:]) for i in range(len(array)))


def memory_of_rows(array: Array) -> Iterator[object]:
    """What memory_of gives for each row of an array in C's order, in a fraction of the time."""
    if isinstance(array, np.ndarray):
        return iter(array)
    size = math.prod(array.shape[1:]) * array.dtype.itemsize
    return ((array.owner, array.address + i * size, size) for i in range(len(array)))


def _snapshot(audio: Any) -> Any:
    """A copy of the samples. On a GPU, the array's own framework makes it, on its own stream."""
    try:
        array = _as_array(audio)
    except Error:
        return audio  # it is refused again later, with its index
    if isinstance(array, np.ndarray):
        return array.copy()
    for method in "clone", "copy":
        if hasattr(audio, method):
            return getattr(audio, method)()
    if array is not audio:
        raise Error("these GPU arrays have no copy method, so pass them in a list")
    return array


def each_clip(clips: Any) -> Iterator[Any]:
    """`clips` is an iterable of arrays, or one array whose first axis counts them."""
    if not is_lazy(clips):
        return iter(clips)
    if not hasattr(clips, "__dlpack__") and not hasattr(clips, "shape"):
        return map(_snapshot, clips)  # a generator may refill one buffer for every clip
    array = _as_array(clips)
    shape = array.shape
    is_one_clip = len(shape) < 2 or len(shape) == 2 and 1 <= shape[1] <= MAX_CHANNELS
    if is_one_clip and array.dtype != object and shape != (0,):
        raise Error(f"an array of shape {shape} is one clip, not a batch: call encode, or put it "
                    "in a list")
    return rows(array)
