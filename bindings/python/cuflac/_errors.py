"""The package's exception and its warnings, and the checks of plain arguments."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")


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


def warn(message: object) -> None:
    logging.getLogger("cuflac").warning("%s", message)


def choose(name: str, value: Any, choices: Mapping[Any, T]) -> T:
    if value not in choices:
        raise Error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def whole(name: str, value: Any, least: int = 0, limit: int = 1 << 31) -> int:
    """The value as an int. It may be of any type of number, but must have no fraction."""
    try:
        if least <= value < limit and value == int(value):
            return int(value)
    except (TypeError, ValueError):
        pass
    raise Error(f"{name} cannot be {value!r}")
