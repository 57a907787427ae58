"""The library's handles as objects, its failures as exceptions, and the contexts of a process."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Mapping
from ctypes import byref, c_int64, c_void_p
from typing import Any, Literal, TypeVar

from . import _library as c
from ._library import lib

T = TypeVar("T")
Backend = Literal["auto", "cuda", "cpu"]
BACKENDS = {"auto": c.BACKEND_AUTO, "cuda": c.BACKEND_CUDA, "cpu": c.BACKEND_CPU}


class Error(Exception):
    """Audio, a stream or a setting was refused, or the work failed.

    `cause` says why. `index` is the clip's place in its batch, or None.
    """

    __module__ = "cuflac"

    def __init__(self, cause: str, index: int | None = None) -> None:
        super().__init__(cause, index)
        self.cause, self.index = cause, index

    def __str__(self) -> str:
        return self.cause if self.index is None else f"clip {self.index}: {self.cause}"


def choose(name: str, value: Any, choices: Mapping[Any, T]) -> T:
    if value not in choices:
        raise Error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def whole(name: str, value: Any) -> int:
    """ctypes and NumPy would silently cut down a fraction, or a number that is too large."""
    try:
        if 0 <= value < 1 << 31 and value == int(value):
            return int(value)
    except (TypeError, ValueError):
        pass
    raise Error(f"{name} cannot be {value!r}")


class Handle:
    """Owns a cuflac_context, a cuflac_encoder or a cuflac_decoder."""

    def __init__(self, kind: str, *context: Handle) -> None:
        self.kind = kind
        self._as_parameter_ = c_void_p()
        self.free = getattr(lib, f"cuflac_{kind}_free")  # `lib` may be gone when Python exits
        status = getattr(lib, f"cuflac_{kind}_new")(*context, byref(self._as_parameter_))
        if status != c.OK:
            raise Error(lib.cuflac_status_text(status).decode())

    def __del__(self) -> None:
        self.free(self._as_parameter_)

    def check(self, status: int) -> None:
        if status != c.OK:
            raise Error(getattr(lib, f"cuflac_{self.kind}_message")(self).decode(errors="replace"))

    def call(self, function: str, *arguments: object) -> None:
        self.check(getattr(lib, f"cuflac_{self.kind}_{function}")(self, *arguments))

    def cancel(self) -> None:
        getattr(lib, f"cuflac_{self.kind}_cancel")(self)

    def get(self, setting: int) -> int:
        value = c_int64()
        self.call("get", setting, byref(value))
        return value.value


def _log(_user: int, message: bytes) -> None:
    logging.getLogger("cuflac").warning("%s", message.decode(errors="replace"))


_on_warning = c.WarningCallback(_log)


@functools.lru_cache(maxsize=None)
def shared_context(backend: Backend, threads: int | None, gpu: int) -> Handle:
    """Threads and a GPU take time to start, so all calls with these settings share a context."""
    context = Handle("context")
    context.call("set", c.CONTEXT_BACKEND, choose("backend", backend, BACKENDS))
    context.call("set", c.CONTEXT_DEVICE, gpu)
    if threads is not None:
        context.call("set", c.CONTEXT_THREADS, whole("threads", threads))
    context.call("set_warning_callback", _on_warning, None)
    context.call("start")
    return context


# A context's threads stay with the parent.
os.register_at_fork(after_in_child=shared_context.cache_clear)
