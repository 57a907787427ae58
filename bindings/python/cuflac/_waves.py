"""Runs a batch in waves, each one call of the library on a thread of its own.

The caller's thread thus stays free to hear Ctrl+C, and to prepare the next wave and collect the
last one meanwhile. Waves also bound the memory that is set aside for streams of unknown size.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._handles import Error, Handle, choose
from ._library import lib

T = TypeVar("T")
Errors = Literal["raise", "return"]
Clips = NDArray[np.void]

WAVE_BYTES = 256 << 20  # of input, unless one clip has more
WAVE_CLIPS = 4096
RUNNING_WAVES = 4  # so that no core waits for a wave's last clip, or for the caller's thread
FIRST_CLIPS = 256  # nothing runs while the first wave is prepared, so the waves grow from this
BRIEF_BYTES = 1 << 20  # so little is done on the caller's thread


def code_clips(handle: Handle, clips: Clips) -> None:
    """Each clip gets a status of its own."""
    code = lib.cuflac_encode_clips if handle.kind == "encoder" else lib.cuflac_decode_clips
    clips["status"][:1] = -1  # to fill them all, NumPy would drop the GIL and then wait for it
    status = code(handle, clips.ctypes.data, len(clips), clips.itemsize)
    if len(clips) and clips["status"][0] == -1:  # the call itself was refused
        handle.check(status)


def failure(clip: Any) -> Error:
    advice = "; allow that with lax=True" if clip["cause"] == c.CAUSE_OUTSIDE_SUBSET else ""
    return Error(clip["message"].partition(b"\0")[0].decode(errors="replace") + advice)


def groups(items: Iterable[T], size_of: Callable[[T], int],
           most_bytes: int | None = None) -> Iterator[list[T]]:
    """The items of each wave, or in groups of another size."""
    most_items = WAVE_CLIPS if most_bytes else FIRST_CLIPS
    group: list[T] = []
    total, most_bytes = 0, most_bytes or WAVE_BYTES
    for item in items:
        size = size_of(item)
        if group and (total + size > most_bytes or len(group) == most_items):
            yield group
            group, total, most_items = [], 0, min(2 * most_items, WAVE_CLIPS)
        group.append(item)
        total += size
    if group:
        yield group


class Wave(Generic[T]):
    """`memory` is all that the clips point to. `collect` gives the results, once it is done."""

    def __init__(self, handle: Handle, clips: Clips, memory: object,
                 collect: Callable[[], Iterable[T | Error]]) -> None:
        self.handle, self.clips, self.memory, self.collect = handle, clips, memory, collect
        self.busy = threading.Lock()  # Ctrl+C can leave an Event locked
        self.busy.acquire()
        self.refusal: Exception | None = None

    def run(self) -> None:
        try:
            code_clips(self.handle, self.clips)
        except Exception as error:
            self.refusal = error
        self.busy.release()

    def finish(self) -> None:
        while not self.busy.acquire(timeout=0.05):  # a wait misses a Ctrl+C that comes as it begins
            pass
        self.busy.release()
        if self.refusal:
            raise self.refusal

    def start(self) -> None:
        if self.clips["capacity"].sum() <= BRIEF_BYTES:
            self.run()
        else:
            threading.Thread(target=self.run, name="cuflac").start()


def run_waves(waves: Iterable[Wave[T]], threads: int | None, errors: Errors) -> list[T | Error]:
    """The results in order."""
    raises = choose("errors", errors, {"raise": True, "return": False})
    most_running = 1 if threads == 1 else RUNNING_WAVES
    running: deque[Wave[T]] = deque()
    results: list[T | Error] = []

    def collect_oldest() -> None:
        running[0].finish()
        for result in running.popleft().collect():
            if isinstance(result, Error):
                result = Error(result.cause, len(results))
                if raises:
                    raise result
            results.append(result)

    try:
        for wave in waves:
            is_full = len(running) == most_running
            if is_full:
                running[0].finish()
            running.append(wave)
            wave.start()
            if is_full:
                collect_oldest()
        while running:
            collect_oldest()
    finally:
        for wave in running:  # each one's thread keeps its memory alive until it has stopped
            wave.handle.cancel()
    return results
