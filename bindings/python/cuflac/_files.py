"""The things that a stream is read from or written to: bytes, paths and file objects."""

from __future__ import annotations

import contextlib
import io
import mmap
import os
from typing import IO, Any, Union

import numpy as np

from ._errors import Error

Path = Union[str, "os.PathLike[str]"]
Source = Union[bytes, bytearray, memoryview, Path, IO[bytes]]
Memory = Any  # bytes, or a NumPy array over the memory of another object

PIECE_BYTES = 1 << 20


def is_path(source: object) -> bool:
    return isinstance(source, (str, os.PathLike))


def is_file(source: object) -> bool:
    return hasattr(source, "read") and not is_path(source) and not isinstance(source, mmap.mmap)


def label(source: Any) -> str:
    """What a message about it starts with."""
    name = source if is_path(source) else getattr(source, "name", None)
    return f"{os.fsdecode(name)}: " if is_path(name) and name else ""


def encode_path(path: Any) -> bytes:
    """The library would take "-" for standard input."""
    return os.path.join(b".", os.fsencode(path))


def in_place(source: Any) -> Memory:
    """The memory of a bytes-like object."""
    if isinstance(source, bytes):
        return source
    view = memoryview(source)
    return np.frombuffer(view, np.uint8) if view.c_contiguous else view.tobytes()


class File:
    """A file object, in which offsets count from the position that it had at first."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise Error("the file must be opened in binary mode")
        self.file = file
        self.origin: int | None = None  # if it can seek
        # A member of a tar that is streamed raises AttributeError.
        with contextlib.suppress(AttributeError, OSError):
            if not hasattr(file, "seekable") or file.seekable():
                self.origin = file.tell()

    def move_to(self, offset: int) -> None:
        if self.origin is not None:
            self.file.seek(self.origin + offset)

    def size(self) -> int:
        """Its bytes from the origin on, or -1 if it cannot seek."""
        if self.origin is None:
            return -1
        self.file.seek(0, os.SEEK_END)
        size: int = self.file.tell() - self.origin
        self.move_to(0)
        return max(size, 0)

    def read_at(self, offset: int, size: int) -> bytes:
        """Others may use the file between two reads, so each one seeks."""
        self.move_to(offset)
        return bytes(self.file.read(size))

    def read_all(self) -> bytes:
        data = b"".join(iter(lambda: bytes(self.file.read(PIECE_BYTES)), b""))
        self.move_to(0)
        return data

    def write(self, data: bytes) -> None:
        while data:
            count = self.file.write(data)  # an unbuffered file may take only a part
            if not count and isinstance(self.file, io.RawIOBase):
                raise BlockingIOError("the file takes no more bytes")
            data = data[count or len(data):]


def load(source: Any, copies: bool) -> Memory:
    """All of a source's bytes. With `copies`, they stay as they are if the source changes."""
    if isinstance(source, bytes):
        return source
    if is_path(source):
        with open(source, "rb") as file:
            return file.read()
    if is_file(source):
        return File(source).read_all()
    return bytes(memoryview(source)) if copies else in_place(source)
