"""FLAC to and from arrays, on the host or in GPU memory.

    data = cuflac.encode(audio, 44100, tags={"TITLE": "Nocturne"})
    audio, rate = cuflac.decode(data)

Arrays are (samples, channels) or (samples,). Every function releases the GIL, and may be called
from any thread and after a fork.
"""

from . import _native
from ._decoding import decode_batch
from ._encoding import encode, encode_batch
from ._errors import Error
from ._gpu import GpuArray
from ._loading import load_batch
from ._reading import Info, Reader, decode, info
from ._writing import Writer

__all__ = ["Error", "GpuArray", "Info", "Reader", "Writer", "decode", "decode_batch", "encode",
           "encode_batch", "info", "load_batch"]
__version__: str = _native.VERSION
