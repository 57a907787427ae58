"""The cases of gpu.py in the emulator, whose memory is the host's, so NumPy is the framework."""

import contextlib
import ctypes
import os
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import verdict

os.environ["CUFLAC_LIBRARY_FOLDER"] = "tests/bindings/python/.libs"

from gpu import Cases, cuflac, np, on_the_cpu, signal  # noqa: E402

HOST, CUDA = 1, 2

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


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
        device_type = ctypes.c_int32.from_address(capsule_pointer(capsule, b"dltensor") + 8)
        assert {device_type.value, self.device_type} == {HOST, CUDA}
        device_type.value = self.device_type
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

    def test_an_array_is_asked_for_while_its_gpu_is_current(self):
        """There is no second GPU here, so arrays that act like PyTorch's and CuPy's stand in."""
        current = []

        @contextlib.contextmanager
        def enter(gpu):
            current.append(gpu)
            yield
            current.pop()

        class Tensor(Relabelled):
            def __dlpack__(self, **options):
                if current != [0]:
                    raise BufferError("another GPU is current")
                return super().__dlpack__(**options)

        class Array(Tensor):
            device = property(lambda self: enter(0))

        audio = signal(self.samples)
        self.assertEqual(cuflac.encode(Array(self.gpu.put(audio).array, CUDA), 16000),
                         on_the_cpu(audio))
        torch = SimpleNamespace(Tensor=Tensor,
                                cuda=SimpleNamespace(device=enter, current_device=lambda: 1))
        with mock.patch.dict(sys.modules, torch=torch):
            self.assertEqual(cuflac.encode(Tensor(self.gpu.put(audio).array, CUDA), 16000),
                             on_the_cpu(audio))
        self.assertEqual(current, [])


if __name__ == "__main__":
    verdict.main()
