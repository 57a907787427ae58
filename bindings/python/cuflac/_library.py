"""The part of cuflac.h that the package uses. The constants have its names, without CUFLAC_."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

OK = 0
CAUSE_OUTSIDE_SUBSET = 2

CONTEXT_THREADS = 1001
CONTEXT_BACKEND = 1002
CONTEXT_DEVICE = 1003
BACKEND_AUTO = 0
BACKEND_CUDA = 1
BACKEND_CPU = 2

LEVEL = 2020
LAX = 2021
VERIFY = 2040
MD5 = 2041
PADDING = 2043
SEEK_TABLE = 2044
VERIFIER = 2048
VERIFIER_LIBFLAC = 0
VERIFIER_FAST = 1

DECODER_CHANNELS = 4020
DECODER_BITS_PER_SAMPLE = 4021
DECODER_SAMPLE_RATE = 4022
DECODER_TOTAL_SAMPLES = 4023

S8 = 1
S16 = 2
S32 = 4
LEFT_JUSTIFIED = 16
F32 = 36
F64 = 40

# cuflac_clip as a record, so that a field of thousands of clips is read or set in one step.
Clip = np.dtype([
    ("pcm", np.uintp), ("flac", np.uintp), ("capacity", np.uintp), ("flac_size", np.uintp),
    ("samples", np.uintp), ("channels", np.int32), ("bits_per_sample", np.int32),
    ("sample_rate", np.int32), ("type", np.int32),
    ("status", np.int32), ("cause", np.int32), ("message", "S256"),
    ("on_gpu", np.int32), ("cuda_stream", np.uintp), ("strides", np.uintp),
], align=True)

WarningCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)

# pip puts a copy of the library here. Run from the source tree, the package uses an installed one.
_own = Path(__file__).with_name("libcuflac.so.1")
lib = ctypes.CDLL(str(_own) if _own.exists() else _own.name)


def _declare(name: str, result: object, *arguments: object) -> None:
    function = getattr(lib, f"cuflac_{name}")
    function.restype, function.argtypes = result, arguments


for _kind in "context", "encoder", "decoder":
    _declare(f"{_kind}_free", None, c_void_p)
    _declare(f"{_kind}_message", c_char_p, c_void_p)
    _declare(f"{_kind}_set", c_int32, c_void_p, c_int32, c_int64)
    _declare(f"{_kind}_get", c_int32, c_void_p, c_int32, POINTER(c_int64))
for _kind in "encoder", "decoder":
    _declare(f"{_kind}_new", c_int32, c_void_p, POINTER(c_void_p))
    _declare(f"{_kind}_cancel", None, c_void_p)
_declare("version", c_char_p)
_declare("status_text", c_char_p, c_int32)
_declare("context_new", c_int32, POINTER(c_void_p))
_declare("context_set_warning_callback", c_int32, c_void_p, WarningCallback, c_void_p)
_declare("context_start", c_int32, c_void_p)
_declare("device_alloc", c_int32, c_void_p, c_int32, c_size_t, POINTER(c_void_p))
_declare("device_upload", c_int32, c_void_p, c_int32, c_void_p, c_void_p, c_size_t)
_declare("device_free", None, c_int32, c_void_p)
_declare("encoder_add_tag", c_int32, c_void_p, c_char_p, c_char_p)
_declare("encode_clips", c_int32, c_void_p, c_void_p, c_size_t, c_size_t)
_declare("decoder_open_file", c_int32, c_void_p, c_char_p)
_declare("decoder_open_memory", c_int32, c_void_p, c_void_p, c_size_t)
_declare("decoder_tag", c_char_p, c_void_p, c_size_t)
_declare("decoder_read", c_int32, c_void_p, c_void_p, c_int32, c_size_t, POINTER(c_size_t))
_declare("decoder_seek", c_int32, c_void_p, c_uint64)
_declare("decode_clips", c_int32, c_void_p, c_void_p, c_size_t, c_size_t)
