"""Test signals and the corpus as files, and the frames of a FLAC file as `flac -a` sees them."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness import BUILD

# As in signals.h.
KINDS = "notes tone noise square alternating bursts clicks coarse lowest silence opposed".split()
CORPUS = Path(os.environ.get("CUFLAC_SHARED", "/nonexistent"), "corpus")
RAW_CD = ("--force-raw-format", "--endian=little", "--sign=signed", "--channels=2", "--bps=16",
          "--sample-rate=44100")


@dataclass(frozen=True)
class Signal:
    kind: str = "notes"
    channels: int = 2
    depth: int = 16
    rate: int = 44100
    samples: int = 44100
    seed: int = 1

    def make(self, form: str = "wav") -> bytes:
        numbers = (KINDS.index(self.kind), self.channels, self.depth, self.rate, self.samples,
                   self.seed)
        return subprocess.check_output([BUILD / "tests/support/synthesise", form,
                                        *map(str, numbers)])


def level_flags(level: int) -> list[str]:
    return [f"-{level}", "--lax"] if level == 11 else [f"-{level}"]


def first_frame(flac: bytes) -> int:
    offset, last = 4, False
    while not last:
        last = flac[offset] >= 0x80
        offset += 4 + int.from_bytes(flac[offset + 1:offset + 4], "big")
    return offset


def frame_bytes(path: Path | str) -> int:
    flac = Path(path).read_bytes()
    return len(flac) - first_frame(flac)


@dataclass
class Frame:
    fields: dict[str, str]
    subframes: list[dict[str, str]] = field(default_factory=list)

    def __getitem__(self, name: str) -> int:
        return int(self.fields[name])


def analyse(path: str) -> list[Frame]:
    frames: list[Frame] = []
    for line in subprocess.check_output(["flac", "-sac", path], text=True).splitlines():
        fields = dict(re.findall(r"(\w+)=(\S+)", line))
        if "frame" in fields:
            frames.append(Frame(fields))
        elif "subframe" in fields:
            frames[-1].subframes.append(fields)
    return frames
