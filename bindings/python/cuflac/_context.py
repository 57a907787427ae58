"""The library's contexts, which all calls of a process share."""

from __future__ import annotations

import functools
import os
from typing import Literal

from . import _native
from ._errors import choose, whole

Backend = Literal["auto", "cuda", "cpu"]
BACKENDS = {"auto": _native.BACKEND_AUTO, "cuda": _native.BACKEND_CUDA, "cpu": _native.BACKEND_CPU}


@functools.lru_cache(maxsize=None)
def shared_context(backend: Backend, threads: int | None, gpu: int) -> object:
    """Threads and a GPU take time to start, so all calls with these settings share a context."""
    return _native.new_context(choose("backend", backend, BACKENDS), gpu,
                               -1 if threads is None else whole("threads", threads))


# A context's threads stay with the parent.
os.register_at_fork(after_in_child=shared_context.cache_clear)
