"""The extension module, whose source is in the folder `native`. Failures raise cuflac.Error."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, Union

from numpy.typing import NDArray

# cuflac.h's constants, without CUFLAC_.
ERROR_DEVICE: int
ERROR_MEMORY: int
ERROR_NO_ROOM: int
BACKEND_AUTO: int
BACKEND_CUDA: int
BACKEND_CPU: int
CHANNELS: int
BITS_PER_SAMPLE: int
SAMPLE_RATE: int
TOTAL_SAMPLES: int
LEVEL: int
LAX: int
VERIFY: int
MD5: int
PADDING: int
SEEK_TABLE: int
VERIFIER: int
VERIFIER_LIBFLAC: int
VERIFIER_FAST: int
S8: int
S16: int
S32: int
LEFT_JUSTIFIED: int
F32: int
F64: int
VERSION: str

_Memory = Union[bytes, NDArray[Any]]  # contiguous

class _Input(Protocol):
    def read_at(self, offset: int, size: int) -> bytes: ...

class _Output(Protocol):
    def write(self, data: bytes) -> None: ...
    def move_to(self, offset: int) -> None: ...

# Contexts, encoders and decoders are capsules. With -1 threads, there is one for each core.
def new_context(backend: int, gpu: int, threads: int) -> object: ...
def new_encoder(context: object) -> object: ...
def new_decoder(context: object) -> object: ...
def set_setting(encoder: object, setting: int, value: int) -> None: ...
def add_tag(encoder: object, name: bytes, value: bytes) -> None: ...

# A decoder opens one stream in its life. A file that cannot seek has the size -1.
def open_path(decoder: object, path: bytes) -> None: ...
def open_memory(decoder: object, flac: _Memory) -> None: ...
def open_file(decoder: object, file: _Input, size: int) -> None: ...
def get_format(decoder: object) -> tuple[int, int, int, int, str | None]:
    """The rate, channels, depth, samples and MD5."""
def get_tag(decoder: object, index: int) -> bytes | None: ...
def get_position(decoder: object) -> int: ...
def seek(decoder: object, sample: int) -> None: ...
def read_samples(decoder: object, audio: NDArray[Any], type: int) -> int: ...

# An encoder starts one stream in its life.
def start(encoder: object, file: _Output, seeks: bool) -> None: ...
def push(encoder: object, audio: NDArray[Any], type: int, samples: int) -> None: ...
def flush(encoder: object, finishes: bool) -> None: ...

def run_clips(handle: object, clips: Iterable[tuple[Any, ...]],
              on_done: Callable[[Any, Any, int, str], None],
              on_room: Callable[[Any, tuple[int, int, int, int]], Any] = ...) -> None:
    """Encodes or decodes clips, each of which is a tuple that starts with a key of the caller's.

    To encode: (key, samples, type, count, channels, depth, rate, tags). `tags` is a tuple of bytes
    in which names and values alternate. on_done gets the key, the FLAC, the status and its cause.

    To decode: (key, flac, path, start, length, mono, on_gpu, room). `path` is b"" for none. `room`
    is (samples, type, plane_size) or None. If it is None, on_room gets the key and (count,
    channels, depth, rate), and may return one. on_done gets that format in place of the FLAC.

    `samples` is a contiguous NumPy array, or on a GPU (owner, address, bytes), which for encoding
    is followed by the strides of a sample and a channel.
    """

def allocate(gpu: int, size: int) -> tuple[object, int]:
    """A capsule that owns the memory, and the address."""
def upload(gpu: int, address: int, size: int, data: _Memory = ...) -> None:
    """With no data, writes zeros."""
def export_tensor(owner: object, gpu: int, address: int, code: int, bits: int,
                  shape: tuple[int, ...]) -> object: ...
def describe_tensor(capsule: object) -> tuple[int, int, tuple[int, int, int], tuple[int, ...],
                                              tuple[int, ...]]:
    """The GPU, address, DLPack type, shape, and strides in bytes, which are () for C's order."""
