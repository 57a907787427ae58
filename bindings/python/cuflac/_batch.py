"""What the calls on many clips share: each clip's own arguments, and each clip's outcome."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from operator import length_hint
from typing import Any, Literal

from ._errors import Error

Errors = Literal["raise", "return"]


def is_for_each_clip(value: Any) -> bool:
    """Whether an argument is a sequence with a value for each clip, and not one value for all."""
    return (hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0
            and not isinstance(value, (str, bytes, Mapping)))


def is_lazy(clips: Any) -> bool:
    """Whether its items may be made as they are asked for, perhaps all in one buffer."""
    return not isinstance(clips, (list, tuple))


class Batch:
    """Numbers the clips as they come, and keeps the result or the Error of each."""

    def __init__(self, raises: bool) -> None:
        self.raises = raises
        self.results: list[Any] = []
        self.failures: dict[int, Error] = {}

    def number(self, clips: Iterable[Any], **arguments: Any) -> Iterator[tuple[Any, ...]]:
        """Gives each clip's index, the clip and its arguments. Ends early if it is to raise."""
        clips = iter(clips)
        sequences = {name: values.tolist() if hasattr(values, "tolist") else values
                     for name, values in arguments.items() if is_for_each_clip(values)}
        columns = zip(*(sequences.get(name, itertools.repeat(value))
                        for name, value in arguments.items()))
        count = 0
        for count, clip in enumerate(clips, 1):
            row = next(columns, None) if arguments else ()
            if row is None:
                count += length_hint(clips)
                break
            self.results.append(None)
            yield count - 1, clip, *row
            if self.raises and self.failures:
                return
        for name, values in sequences.items():
            if len(values) != count:
                raise Error(f"{name} must have one value for each of the {count} clips")

    def fail(self, index: int, cause: str) -> None:
        """A clip keeps the first cause that it fails for."""
        self.results[index] = self.failures.setdefault(index, Error(cause, index))

    def finish(self) -> list[Any]:
        if self.raises and self.failures:
            raise self.failures[min(self.failures)]
        return self.results
