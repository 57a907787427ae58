"""Streams audio into a FLAC file."""

from __future__ import annotations

import contextlib
import fcntl
import gzip
import io
import os
import threading
from typing import IO, Any

import numpy as np

from . import _native
from ._arrays import PIECE_SAMPLES, sample_type, take_samples
from ._errors import Error, whole
from ._files import File, Path, is_path
from ._settings import Settings


def _only_appends(file: Any) -> bool:
    """Such a file says that it can seek, but writes only at its end."""
    if isinstance(getattr(file, "raw", file), io.FileIO):  # the shell's >> does not show in `mode`
        return bool(fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND)
    return "a" in str(getattr(file, "mode", "")) or isinstance(file, gzip.GzipFile)


def _start(file: Any, settings: Settings, format: dict[int, int]) -> object:
    """An encoder that has written a header to the file."""
    encoder = settings.new_encoder(0)
    for setting, value in format.items():
        _native.set_setting(encoder, setting, value)
    output = File(file)
    if _only_appends(file):
        output.origin = None
    _native.start(encoder, output, output.origin is not None)
    return encoder


class Writer:
    """Encodes audio piece by piece, to a path or a file object. Use it in a `with` statement.

    The header is completed at the end, if the file can seek. Otherwise it states no MD5, and no
    length but that of `samples`. A file object is left open, at the end of the stream.

    bits_per_sample: if it is left out, it is 16 and only int16 may be written.
    samples: the exact length, if it is known.

    The other options are those of `encode`.
    """

    __module__ = "cuflac"
    _encoder: object = None

    def __init__(self, file: Path | IO[bytes], rate: int, channels: int, *,
                 bits_per_sample: int | None = None, samples: int = 0, **options: Any) -> None:
        self._settings, self._lock = Settings(**options), threading.Lock()
        self._channels, self._stated_depth = whole("channels", channels), bits_per_sample
        self._depth = 16 if bits_per_sample is None else whole("bits_per_sample", bits_per_sample)
        format = {_native.CHANNELS: self._channels, _native.BITS_PER_SAMPLE: self._depth,
                  _native.SAMPLE_RATE: whole("the sample rate", rate),
                  _native.TOTAL_SAMPLES: whole("samples", samples, limit=1 << 62)}
        self._file: Any = file
        self._process = os.getpid()
        with contextlib.ExitStack() as stack:
            if is_path(file):
                _start(io.BytesIO(), self._settings, format)  # bad settings must spare an old file
                # A forked child would write a buffer's bytes a second time, as it exits.
                self._file = stack.enter_context(open(self._file, "wb", buffering=0))
            self._encoder = _start(self._file, self._settings, format)
            self._own_file = stack.pop_all()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """What was written is kept also after an exception, which a second one must not hide."""
        with contextlib.suppress(*([Error] if failure else [])):
            self.close()

    def __del__(self) -> None:
        if self._encoder and self._process == os.getpid():
            self.close()

    def _open_encoder(self) -> object:
        if not self._encoder:
            raise Error("the writer is closed")
        return self._encoder

    def write(self, audio: Any) -> None:
        """Takes an array on the host, as `encode` does. It may be changed once this returns."""
        array, channels, depth = take_samples(audio, self._stated_depth)
        if not isinstance(array, np.ndarray):
            raise Error("a Writer takes no arrays on a GPU")
        if (channels, depth) != (self._channels, self._depth):
            raise Error(f"the stream has {self._channels} channels of {self._depth} bits, and "
                        f"this audio has {channels} of {depth}")
        type = sample_type(array.dtype, self._settings.left_justified)
        with self._lock:
            for first in range(0, len(array), PIECE_SAMPLES):
                piece = array[first:first + PIECE_SAMPLES]
                _native.push(self._open_encoder(), piece, type, len(piece))

    def flush(self) -> None:
        """Writes every whole block now, and flushes the file."""
        with self._lock:
            _native.flush(self._open_encoder(), False)
            if hasattr(self._file, "flush"):
                self._file.flush()

    def close(self) -> None:
        """Completes the stream, and closes the file if it was given as a path."""
        with self._lock, self._own_file:
            encoder, self._encoder = self._encoder, None
            if encoder:
                _native.flush(encoder, True)
