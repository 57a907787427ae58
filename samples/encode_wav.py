#!/usr/bin/env python3
"""Streams a WAV file through libcuflac with ctypes: encode_wav.py IN.wav OUT.flac"""

import ctypes
import sys
import wave
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64
from ctypes import c_void_p
from pathlib import Path
from typing import BinaryIO

# From cuflac.h. A sample type's number is its size in bytes.
CHANNELS, BITS_PER_SAMPLE, SAMPLE_RATE, TOTAL_SAMPLES = 2001, 2002, 2003, 2004
Write = CFUNCTYPE(c_int32, c_void_p, c_void_p, c_size_t, c_int32, c_uint32)
Seek = CFUNCTYPE(c_int32, c_void_p, c_uint64)

lib = ctypes.CDLL("libcuflac.so.1")
lib.cuflac_encoder_new.argtypes = [c_void_p, POINTER(c_void_p)]
lib.cuflac_encoder_set.argtypes = [c_void_p, c_int32, c_int64]
lib.cuflac_encoder_add_tag.argtypes = [c_void_p, c_char_p, c_char_p]
lib.cuflac_encoder_start.argtypes = [c_void_p, Write, Seek, c_void_p, c_void_p]
lib.cuflac_encoder_push.argtypes = [c_void_p, c_char_p, c_int32, c_size_t]
lib.cuflac_encoder_message.restype = c_char_p

TO_SIGNED = bytes(value ^ 0x80 for value in range(256))  # WAV's 8-bit samples are unsigned


def encode(encoder: c_void_p, source: wave.Wave_read, output: BinaryIO, title: str) -> None:
    def check(status: int) -> None:
        if status != 0:
            raise RuntimeError(lib.cuflac_encoder_message(encoder).decode(errors="replace"))

    # An exception cannot pass through C, so each callback turns it into a result.
    def write(_user: int, data: int, size: int, _kind: int, _samples: int) -> int:
        try:
            return output.write(ctypes.string_at(data, size)) != size
        except OSError:
            return 1

    def seek(_user: int, offset: int) -> int:
        try:
            return output.seek(offset) != offset
        except OSError:
            return 1

    width, channels = source.getsampwidth(), source.getnchannels()
    check(lib.cuflac_encoder_set(encoder, CHANNELS, channels))
    check(lib.cuflac_encoder_set(encoder, BITS_PER_SAMPLE, 8 * width))
    check(lib.cuflac_encoder_set(encoder, SAMPLE_RATE, source.getframerate()))
    check(lib.cuflac_encoder_set(encoder, TOTAL_SAMPLES, source.getnframes()))
    check(lib.cuflac_encoder_add_tag(encoder, b"TITLE", title.encode(errors="replace")))

    callbacks = Write(write), Seek(seek)  # must stay alive until the stream is finished
    check(lib.cuflac_encoder_start(encoder, *callbacks, None, None))
    while pcm := source.readframes(65536):
        pcm = pcm.translate(TO_SIGNED) if width == 1 else pcm
        check(lib.cuflac_encoder_push(encoder, pcm, width, len(pcm) // (width * channels)))
    check(lib.cuflac_encoder_finish(encoder))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    encoder = c_void_p()
    if lib.cuflac_encoder_new(None, ctypes.byref(encoder)) != 0:
        raise MemoryError
    try:
        with wave.open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as output:
            encode(encoder, source, output, Path(sys.argv[1]).stem)
    finally:
        lib.cuflac_encoder_free(encoder)


if __name__ == "__main__":
    main()
