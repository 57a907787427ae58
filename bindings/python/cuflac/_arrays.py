"""Finds the samples of an array, in a form that the library takes."""

from __future__ import annotations

from collections.abc import Iterator
from ctypes import addressof, c_int64, c_size_t
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._gpu import DL_CUDA, DL_CUDA_MANAGED, GpuArray, borrow, rows
from ._handles import Error, whole

MAX_CHANNELS = 8
TYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.int8): c.S8, np.dtype(np.int16): c.S16, np.dtype(np.int32): c.S32,
    np.dtype(np.float32): c.F32, np.dtype(np.float64): c.F64}
FORMAT_FIELDS = ["samples", "channels", "sample_rate", "bits_per_sample"]
FIELDS = [*FORMAT_FIELDS, "pcm", "type", "on_gpu", "strides"]

# A clip that is to be encoded: what keeps its memory alive, the values of FIELDS, its bytes and
# its GPU. Thousands of any class, unlike plain tuples, would set off a full garbage collection.
Job = tuple[Any, tuple[int, ...], int, int]


def address_of(array: NDArray[Any]) -> int:
    """What NumPy's PyArray_DATA reads. `array.ctypes.data` takes five times as long."""
    return c_size_t.from_address(id(array) + object.__basicsize__).value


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


def make_job(audio: Any, rate: Any, depth: Any, left_justified: bool) -> Job:
    array = _as_array(audio)
    dtype, channels = array.dtype, _channels(array.shape)
    owner: object
    if isinstance(array, np.ndarray):
        owner = array = np.ascontiguousarray(array if dtype in TYPES else _converted(array))
        address, gpu, strides = address_of(array), None, 0
    else:
        steps = (c_int64 * 2)(*array.strides or ())
        is_interleaved = array.strides in (None, (dtype.itemsize,),
                                           (channels * dtype.itemsize, dtype.itemsize))
        owner = array, steps
        address, gpu, strides = array.address, array.gpu, 0 if is_interleaved else addressof(steps)

    if depth is not None:
        depth = whole("bits_per_sample", depth)
    elif dtype.kind == "i" and dtype.itemsize <= 2:
        depth = 8 * dtype.itemsize
    else:
        raise Error("state bits_per_sample: only int8 and int16 imply it")
    samples, type = len(array), sample_type(array.dtype, left_justified)
    fields = (samples, channels, whole("the sample rate", rate), depth, address, type,
              gpu is not None, strides)
    return owner, fields, samples * channels * (type % 16), gpu or 0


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
    if isinstance(clips, (list, tuple)):
        return iter(clips)
    if not hasattr(clips, "__dlpack__") and not hasattr(clips, "shape"):
        return map(_snapshot, clips)  # a generator may refill one buffer for every clip
    array = _as_array(clips)
    shape = array.shape
    is_one_clip = len(shape) < 2 or len(shape) == 2 and 1 <= shape[1] <= MAX_CHANNELS
    if is_one_clip and array.dtype != object and shape != (0,):
        raise Error(f"an array of shape {shape} is one clip, not a batch: call encode, or put it "
                    "in a list")
    return rows(array) if isinstance(array, GpuArray) else iter(array)
