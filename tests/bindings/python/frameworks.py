"""One interface to PyTorch's and CuPy's arrays on a GPU."""

import importlib
import unittest

from package import cuflac, np

BUSY_CYCLES = 500_000_000


def load(name):
    try:
        cuflac.decode_batch([], device="cuda")
        return importlib.import_module(name)
    except (cuflac.Error, ImportError) as error:
        raise unittest.SkipTest(f"needs a GPU and {name}: {error}") from None


class Torch:
    def __init__(self):
        self.torch = load("torch")
        self.take = self.torch.from_dlpack

    def other_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def put(self, array):
        return self.torch.from_numpy(array.copy()).cuda()

    def put_late(self, array):
        """The current stream is busy for a while, and only then writes the values."""
        source, late = self.put(array), self.put(array * 0)
        self.torch.cuda._sleep(BUSY_CYCLES)
        return late.copy_(source)

    def get(self, tensor):
        assert tensor.is_cuda
        return tensor.cpu().numpy()


class CuPy:
    def __init__(self):
        self.cupy = load("cupy")
        self.take = self.cupy.from_dlpack
        self.spin = self.cupy.RawKernel(f"""extern "C" __global__ void spin(int unused)
            {{ for (long long end = clock64() + {BUSY_CYCLES}LL; clock64() < end;); }}""", "spin")

    def other_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def put(self, array):
        return self.cupy.array(array, order="C")

    def put_late(self, array):
        source, late = self.put(array), self.put(array * 0)
        self.spin((1,), (1,), (np.int32(0),))
        late.data.copy_from_device_async(source.data, source.nbytes)
        return late

    def get(self, array):
        return array.get()
