"""Arrays in a GPU's memory, which come and go by DLPack."""

from __future__ import annotations

import contextlib
import math
import sys
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import Error

DL_CUDA, DL_CUDA_MANAGED = 2, 13
DL_CODES = {"i": 0, "f": 2}
DL_TYPES: dict[tuple[int, int, int], np.dtype[Any]] = {
    (DL_CODES[dtype.kind], 8 * dtype.itemsize, 1): dtype
    for dtype in map(np.dtype, ["int8", "int16", "int32", "float32", "float64"])}
LEGACY_STREAM = 1
ALIGNMENT = 256  # what DLPack asks of an array's address
SHARED_BYTES = 256 << 20  # of one allocation, unless one array needs more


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
        return _native.export_tensor(self.owner, self.gpu, self.address, DL_CODES[self.dtype.kind],
                                     8 * self.dtype.itemsize, self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def _on_its_gpu(audio: Any, gpu: int) -> Any:
    """PyTorch and CuPy export an array only while its GPU is the current one."""
    torch = sys.modules.get("torch")
    if torch and isinstance(audio, torch.Tensor):
        is_current = torch.cuda.current_device() == gpu
        return contextlib.nullcontext() if is_current else torch.cuda.device(gpu)
    device = getattr(audio, "device", None)
    return device if hasattr(device, "__enter__") else contextlib.nullcontext()


def borrow(audio: Any, gpu: int) -> GpuArray:
    """The producer makes the legacy stream wait for what its own current stream holds."""
    with _on_its_gpu(audio, gpu):
        capsule = audio.__dlpack__(stream=LEGACY_STREAM)  # it keeps the memory, as it is not taken
    gpu, address, dl_type, shape, strides = _native.describe_tensor(capsule)
    if dl_type not in DL_TYPES:
        raise Error(f"samples on a GPU must be {', '.join(map(str, DL_TYPES.values()))}")
    return GpuArray(capsule, gpu, address, shape, DL_TYPES[dl_type], strides or None)


class GpuMemory:
    """Cuts arrays from shared allocations, since making one takes long. Each ends with its last."""

    def __init__(self, gpu: int) -> None:
        self.gpu, self.owner, self.address, self.left = gpu, object(), 0, -1

    def cut(self, shape: tuple[int, ...], dtype: np.dtype[Any], size: int,
            coming: int = 1) -> GpuArray:
        """The array has `size` bytes. A new allocation has room for `coming` arrays like it."""
        size += -size % ALIGNMENT
        if size > self.left:
            room = max(size, min(size * coming, SHARED_BYTES))
            self.owner, self.address = _native.allocate(self.gpu, room)
            self.left = room
        array = GpuArray(self.owner, self.gpu, self.address, shape, dtype)
        self.address += size
        self.left -= size
        return array


def upload(audio: NDArray[Any], gpu: int) -> GpuArray:
    array = GpuMemory(gpu).cut(audio.shape, audio.dtype, audio.nbytes)
    _native.upload(gpu, array.address, audio.nbytes, audio)
    return array
