"""Arrays in a GPU's memory, which come and go by DLPack."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator
from ctypes import POINTER, byref, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._handles import Error, Handle
from ._library import lib

DL_CUDA, DL_CUDA_MANAGED = 2, 13
DL_TYPES: dict[tuple[int, int], np.dtype[Any]] = {
    (code, bits): np.dtype(f"{kind}{bits // 8}")
    for code, kind, sizes in [(0, "i", (8, 16, 32)), (2, "f", (32, 64))] for bits in sizes}
LEGACY_STREAM = 1  # to DLPack, and as a cudaStream_t
ALIGNMENT = 256  # what DLPack asks of an array's address


class DLTensor(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32),
                ("ndim", c_int32), ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16),
                ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)),
                ("byte_offset", c_uint64)]


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


def tensor_in(capsule: object) -> DLTensor:
    return DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))


class GpuArray:
    """Audio in a GPU's memory. torch.from_dlpack or cupy.from_dlpack takes it with no copy.

    It is complete, so it may be used on any stream. `strides` is in bytes, or None for C's order.
    """

    __module__ = "cuflac"
    __slots__ = "owner", "gpu", "address", "shape", "dtype", "strides"

    def __init__(self, owner: object, gpu: int, address: int, shape: tuple[int, ...],
                 dtype: np.dtype[Any], strides: tuple[int, ...] | None = None) -> None:
        self.owner, self.gpu, self.address = owner, gpu, address
        self.shape, self.dtype, self.strides = shape, dtype, strides

    def __repr__(self) -> str:
        return f"<cuflac.GpuArray {self.shape} of {self.dtype} on cuda:{self.gpu}>"

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a GpuArray cannot be pickled or copied: pass it to from_dlpack first")

    def __dlpack_device__(self) -> tuple[int, int]:
        return DL_CUDA, self.gpu

    def __dlpack__(self, *, stream: object = None, max_version: object = None,
                   dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a GpuArray can only be shared on its own GPU, and not copied")
        # A capsule's destructor cannot safely be Python code, so NumPy makes the capsule. It takes
        # the address for the host's, but never reads from it.
        view = SimpleNamespace(owner=self, __array_interface__={
            "version": 3, "data": (self.address, False), "shape": self.shape,
            "typestr": self.dtype.str, "strides": self.strides})
        capsule = np.asarray(view).__dlpack__()
        tensor = tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule


def rows(array: GpuArray) -> Iterator[GpuArray]:
    shape, strides = array.shape[1:], array.strides
    step = strides[0] if strides else math.prod(shape) * array.dtype.itemsize
    for i in range(len(array)):
        yield GpuArray(array, array.gpu, array.address + i * step, shape, array.dtype,
                       strides and strides[1:])


def borrow(audio: Any) -> GpuArray:
    """The producer makes the legacy stream wait for what its own current stream holds."""
    capsule = audio.__dlpack__(stream=LEGACY_STREAM)  # it keeps the memory, since it is not renamed
    tensor = tensor_in(capsule)
    dtype = DL_TYPES.get((tensor.code, tensor.bits))
    if dtype is None or tensor.lanes != 1:
        raise Error(f"samples on a GPU must be {', '.join(map(str, DL_TYPES.values()))}")
    # CuPy divides a negative stride as if it had no sign. Wrapping the product undoes that.
    steps = tensor.strides[:tensor.ndim] if tensor.strides else []
    return GpuArray(capsule, tensor.device_id, (tensor.data or 0) + tensor.byte_offset,
                    tuple(tensor.shape[:tensor.ndim]), dtype,
                    tuple(c_int64(step * dtype.itemsize).value for step in steps) or None)


class GpuMemory:
    """One allocation that arrays are cut from. It is made for the first, and ends with the last."""

    def __init__(self, gpu: int, size: int, arrays: int) -> None:
        self.gpu, self.size, self.used = gpu, size + arrays * ALIGNMENT, 0
        self.start = c_void_p()
        self.free = lib.cuflac_device_free  # `lib` may be gone when Python exits

    def __del__(self) -> None:
        if self.start:
            self.free(self.gpu, self.start)

    def cut(self, shape: tuple[int, ...], dtype: np.dtype[Any], size: int) -> GpuArray:
        if not self.start:
            context = Handle("context")  # only for the message, which threads could not share
            context.check(lib.cuflac_device_alloc(context, self.gpu, self.size, byref(self.start)))
        address = (self.start.value or 0) + self.used
        self.used += size + -size % ALIGNMENT
        return GpuArray(self, self.gpu, address, shape, dtype)


def upload(audio: NDArray[Any], gpu: int) -> GpuArray:
    array = GpuMemory(gpu, audio.nbytes, 1).cut(audio.shape, audio.dtype, audio.nbytes)
    context = Handle("context")
    context.check(lib.cuflac_device_upload(context, gpu, array.address, audio.ctypes.data,
                                           audio.nbytes))
    return array
