"""FLAC to and from arrays, on the host or in GPU memory.

    data = cuflac.encode(audio, 44100, tags={"TITLE": "Nocturne"})
    audio, rate = cuflac.decode(data)

Arrays are (samples, channels) or (samples,). Every function releases the GIL, and may be called
from any thread and after a fork.
"""

from ._decoding import Info, decode, decode_batch, info
from ._encoding import encode, encode_batch
from ._gpu import GpuArray
from ._handles import Error
from ._library import lib as _lib

__all__ = ["Error", "GpuArray", "Info", "decode", "decode_batch", "encode", "encode_batch", "info"]
__version__: str = _lib.cuflac_version().decode()
