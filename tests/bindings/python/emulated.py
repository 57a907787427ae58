"""The cases of gpu.py in the emulator, whose memory is the host's, so NumPy is the framework."""

import contextlib
import ctypes
import os
import unittest

import verdict

os.environ["CUFLAC_LIBRARY_FOLDER"] = "tests/bindings/python/.libs"

from gpu import Cases, cuflac, np  # noqa: E402

HOST, CUDA = 1, 2


class Relabelled:
    """An array whose DLPack names another device. `late` is written when a stream waits for it."""

    def __init__(self, array, device_type, late=None):
        self.array, self.device_type, self.late = array, device_type, late

    def __getitem__(self, index):
        return Relabelled(self.array[index], self.device_type)

    def __setitem__(self, index, other):
        self.array[index] = other.array

    def copy(self):
        return NumPy().put(self.array)

    @property
    def T(self):
        return Relabelled(self.array.T, self.device_type)

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, stream=None, **_options):
        if self.late is not None and stream == 1:
            self.array[:] = self.late
        capsule = self.array.__dlpack__()
        tensor = cuflac._gpu.tensor_in(capsule)
        assert {tensor.device_type, self.device_type} == {HOST, CUDA}
        tensor.device_type = self.device_type
        return capsule


class NumPy:
    other_stream = contextlib.nullcontext

    def put(self, array):
        """np.from_dlpack would give an array that cannot be written."""
        memory = cuflac._gpu.upload(np.ascontiguousarray(array), 0)
        data = (ctypes.c_char * array.nbytes).from_address(memory.address)
        data.owner = memory
        return Relabelled(np.frombuffer(data, array.dtype).reshape(array.shape), CUDA)

    def put_late(self, array):
        return Relabelled(self.put(array * 0).array, CUDA, late=array)

    def take(self, audio):
        return np.from_dlpack(Relabelled(audio, HOST))

    def get(self, array):
        return array.copy()


class Emulated(Cases, unittest.TestCase):
    framework = NumPy
    samples = 1000


if __name__ == "__main__":
    verdict.main()
