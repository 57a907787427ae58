"""An encoder's settings and tags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal, Optional, Union

from . import _native
from ._context import Backend, shared_context
from ._errors import Error, choose, whole

Tags = Optional[Mapping[str, Union[str, int, Sequence[str]]]]
Verifier = Optional[Literal["libflac", "fast"]]
VERIFIERS = {"libflac": _native.VERIFIER_LIBFLAC, "fast": _native.VERIFIER_FAST,
             None: _native.VERIFIER_LIBFLAC}


def _text(value: object) -> bytes:
    if not isinstance(value, (str, bytes, Real)):
        raise Error(f"a tag cannot be {value!r}")
    try:
        text = value if isinstance(value, bytes) else str(value).encode()
    except UnicodeError as error:
        raise Error(f"a tag is not text: {error}") from error
    if b"\0" in text:
        raise Error("a tag cannot hold a null character")
    return text


def tag_texts(tags: Tags) -> tuple[bytes, ...]:
    """The first tag's name and value, then the second's, and so on."""
    if tags is None:
        return ()
    if not isinstance(tags, Mapping):
        raise Error(f"tags must be a mapping from names to values, not {tags!r}")
    return tuple(_text(text) for name, values in tags.items()
                 for value in (values if isinstance(values, (list, tuple)) else [values])
                 for text in (name, value))


@dataclass(frozen=True)
class Settings:
    """The settings of an encoder, apart from the audio's format. `encode` describes each."""

    level: int = 8
    tags: Tags = None
    left_justified: bool = False
    verifier: Verifier = "libflac"
    md5: bool = True
    lax: bool = False
    padding: int = 0
    seek_table: bool = False
    backend: Backend = "auto"
    threads: int | None = None

    def new_encoder(self, gpu: int) -> object:
        encoder = _native.new_encoder(shared_context(self.backend, self.threads, gpu))
        for setting, value in [
                (_native.LEVEL, whole("level", self.level)), (_native.LAX, bool(self.lax)),
                (_native.VERIFY, self.verifier is not None), (_native.MD5, bool(self.md5)),
                (_native.VERIFIER, choose("verifier", self.verifier, VERIFIERS)),
                (_native.PADDING, whole("padding", self.padding)),
                (_native.SEEK_TABLE, bool(self.seek_table))]:
            _native.set_setting(encoder, setting, value)
        texts = tag_texts(self.tags)
        for name, text in zip(texts[::2], texts[1::2]):
            _native.add_tag(encoder, name, text)
        return encoder
