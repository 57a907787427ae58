"""Bytes that the library's threads read and write in place, by CPython's layout of the object.

What becomes a result is made with room for the worst case, filled, and then shortened.
"""

from __future__ import annotations

import io
import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from ctypes import PYFUNCTYPE, c_char, c_ssize_t, c_void_p, py_object, pythonapi

import numpy as np
from numpy.typing import NDArray

from ._waves import groups

LENGTH_OFFSET = object.__basicsize__
DATA_OFFSET = bytes.__basicsize__ - 1  # that size includes the closing null
HEAP_STEP = 24 << 20  # under the 32 MiB from which glibc always maps a block by itself
FREED_STEP = 512  # glibc sorts free blocks by size, which is slow if thousands of sizes differ

# bytes(size) would clear each page on this thread, which takes longer than a GPU takes to encode.
_blank = PYFUNCTYPE(py_object, c_void_p, c_ssize_t)(("PyBytes_FromStringAndSize", pythonapi))


def addresses_of(streams: Sequence[bytes]) -> NDArray[np.uintp]:
    """What PyBytes_AS_STRING gives for each."""
    return np.fromiter(map(id, streams), np.uintp, len(streams)) + np.uintp(DATA_OFFSET)


def blanks(sizes: list[int]) -> Iterator[bytes]:
    for step in groups(sizes, int, HEAP_STEP):
        # Dropped at once, this grows the heap for them all. Each growth stalls the writing threads.
        _blank(None, sum(step))
        yield from map(_blank, itertools.repeat(None), step)


def take(filled: deque[bytes], size: int) -> bytes:
    """The start of the first. A BytesIO shortens bytes in place, if nothing else refers to them."""
    spare = len(filled[0]) - size
    file = io.BytesIO(filled.popleft())
    if size <= 1 or spare <= 0:  # all of Python shares the bytes of length 0 and 1
        return file.read(size)
    file.truncate(size + spare % FREED_STEP)
    start = file.getvalue()
    c_ssize_t.from_address(id(start) + LENGTH_OFFSET).value = size  # as Py_SET_SIZE does
    c_char.from_address(id(start) + DATA_OFFSET + size).value = b"\0"
    return start
