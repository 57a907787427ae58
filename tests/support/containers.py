"""Builds WAV, AIFF, CAF and AU files and their tags byte by byte, well formed or not."""

from __future__ import annotations

import random
import struct
import zlib
from dataclasses import dataclass

PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")
WAVE64_RIFF = b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000")
WAVE64_TAIL = bytes.fromhex("f3acd3118cd100c04f8edb8a")


@dataclass(frozen=True)
class Sound:
    """Seeded noise that fills its depth, so that any misreading shows."""

    channels: int = 2
    depth: int = 16
    samples: int = 101
    rate: int = 44100
    spare_bytes: int = 0

    @property
    def width(self) -> int:
        return (self.depth + 7) // 8 + self.spare_bytes

    @property
    def stride(self) -> int:
        return self.width * self.channels

    def values(self, order: tuple[int, ...] = ()) -> list[int]:
        """Interleaved. `order` lists the channels to give, by their number in FLAC."""
        noise, half = random.Random(self.depth), 1 << (self.depth - 1)
        rows = [[noise.randrange(-half, half) for _ in range(self.channels)]
                for _ in range(self.samples)]
        return [row[channel] for row in rows for channel in order or range(self.channels)]

    def pcm(self) -> bytes:
        """The bytes that FLAC's MD5 covers."""
        width = self.width - self.spare_bytes
        return b"".join(value.to_bytes(width, "little", signed=True) for value in self.values())

    def stored(self, endian: str = "<", unsigned: bool = False,
               order: tuple[int, ...] = ()) -> bytes:
        """With the valid bits at the top, as in a container."""
        bits = 8 * self.width
        tops = ((value << (bits - self.depth)) + (unsigned << (bits - 1))
                for value in self.values(order))
        little = [(top % (1 << bits)).to_bytes(self.width, "little") for top in tops]
        return b"".join(value if endian == "<" else value[::-1] for value in little)


def chunk(name: bytes, body: bytes, endian: str = "<", size: int | None = None) -> bytes:
    """A RIFF or AIFF chunk. A false `size` also leaves the padding out."""
    padding = bytes(len(body) % 2) if size is None else b""
    return name + struct.pack(endian + "I", len(body) if size is None else size) + body + padding


def format_body(sound: Sound, mask: int | None = None, endian: str = "<", tag: int = 1) -> bytes:
    extensible = mask is not None
    body = struct.pack(endian + "2H2I2H", 0xFFFE if extensible else tag, sound.channels, sound.rate,
                       sound.rate * sound.stride % 2**32, sound.stride,
                       8 * sound.width if extensible else sound.depth)
    if extensible:
        body += struct.pack(endian + "2HIH", 22, sound.depth, mask, tag) + PCM_GUID[2:]
    return body


def wave_samples(sound: Sound, endian: str = "<") -> bytes:
    return sound.stored(endian, unsigned=sound.width == 1)


def riff(*chunks: bytes, endian: str = "<") -> bytes:
    return chunk(b"RIFF" if endian == "<" else b"RIFX", b"WAVE" + b"".join(chunks), endian)


def wav(sound: Sound, before: bytes = b"", after: bytes = b"", mask: int | None = None,
        size: int | None = None, endian: str = "<") -> bytes:
    body = (b"WAVE" + chunk(b"fmt ", format_body(sound, mask, endian), endian) + before +
            chunk(b"data", wave_samples(sound, endian), endian, size) + after)
    return chunk(b"RIFF" if endian == "<" else b"RIFX", body, endian, len(body))


def rf64(sound: Sound, before: bytes = b"", after: bytes = b"", magic: bytes = b"RF64") -> bytes:
    samples = wave_samples(sound)
    rest = (chunk(b"fmt ", format_body(sound)) + before + chunk(b"data", samples, size=2**32 - 1) +
            bytes(len(samples) % 2) + after)
    sizes = struct.pack("<3QI", len(rest) + 40, len(samples), sound.samples, 0)
    return chunk(magic, b"WAVE" + chunk(b"ds64", sizes) + rest, size=2**32 - 1)


def wave64_chunk(name: bytes, body: bytes) -> bytes:
    return name + WAVE64_TAIL + struct.pack("<Q", len(body) + 24) + body + bytes(-len(body) % 8)


def wave64(sound: Sound, before: bytes = b"", after: bytes = b"") -> bytes:
    chunks = (wave64_chunk(b"fmt ", format_body(sound)) + before +
              wave64_chunk(b"data", wave_samples(sound)) + after)
    return WAVE64_RIFF + struct.pack("<Q", len(chunks) + 40) + b"wave" + WAVE64_TAIL + chunks


def aiff_chunk(name: bytes, body: bytes) -> bytes:
    return chunk(name, body, ">")


def aiff_common(sound: Sound, coding: bytes = b"", count: int | None = None) -> bytes:
    shift = 64 - sound.rate.bit_length()
    body = struct.pack(">HI2HQ", sound.channels, sound.samples if count is None else count,
                       sound.depth, 16383 + 63 - shift, sound.rate << shift)
    return aiff_chunk(b"COMM", body + (coding + bytes(2) if coding else b""))


def aiff_sound(samples: bytes, offset: int = 0, block: int = 0) -> bytes:
    return aiff_chunk(b"SSND", struct.pack(">2I", offset, block) + bytes(offset) + samples)


def form(*chunks: bytes, kind: bytes = b"AIFF") -> bytes:
    return aiff_chunk(b"FORM", kind + b"".join(chunks))


def aiff(sound: Sound, before: bytes = b"", after: bytes = b"") -> bytes:
    return form(aiff_common(sound), before, aiff_sound(sound.stored(">")), after)


def aifc(sound: Sound, coding: bytes, samples: bytes) -> bytes:
    return form(aiff_common(sound, coding), aiff_sound(samples), kind=b"AIFC")


def caf_chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack(">Q", len(body)) + body


def caf(sound: Sound, before: bytes = b"", after: bytes = b"", order: tuple[int, ...] = (),
        endian: str = ">") -> bytes:
    description = struct.pack(">d4s5I", sound.rate, b"lpcm", 2 if endian == "<" else 0,
                              sound.stride, 1, sound.channels, sound.depth)
    return (b"caff\0\1\0\0" + caf_chunk(b"desc", description) + before +
            caf_chunk(b"data", bytes(4) + sound.stored(endian, order=order)) + after)


def layout(tag: int, channels: int = 0, bitmap: int = 0, labels: tuple[int, ...] = ()) -> bytes:
    """The body of a Core Audio channel layout."""
    descriptions = b"".join(struct.pack(">I16x", label) for label in labels)
    return struct.pack(">2H2I", tag, channels, bitmap, len(labels)) + descriptions


def au(sound: Sound, endian: str = ">", note: bytes = bytes(4)) -> bytes:
    samples = sound.stored(endian)
    return struct.pack(endian + "6I", 0x2E736E64, 24 + len(note), len(samples), sound.width + 1,
                       sound.rate, sound.channels) + note + samples


def info(**fields: bytes) -> bytes:
    return chunk(b"LIST", b"INFO" + b"".join(chunk(name.encode(), text + b"\0")
                                             for name, text in fields.items()))


def sync_safe(size: int) -> bytes:
    return bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0))


def id3_frame(version: int, name: bytes, body: bytes, flags: int = 0) -> bytes:
    if version == 2:
        return name + len(body).to_bytes(3, "big") + body
    size = sync_safe(len(body)) if version == 4 else len(body).to_bytes(4, "big")
    return name + size + flags.to_bytes(2, "big") + body


def id3v2(version: int, *frames: bytes, flags: int = 0) -> bytes:
    body = b"".join(frames)
    return b"ID3" + bytes([version, 0, flags]) + sync_safe(len(body)) + body


def id3v1(title: bytes, track: int = 0, genre: int = 255) -> bytes:
    return b"TAG" + title.ljust(30) + bytes(60) + b"1984" + bytes(29) + bytes([track, genre])


def ape_tag(*items, version=2000):
    """An item is a name, a value, and whether that is binary."""
    body = b"".join(struct.pack("<2I", len(value), 2 * any(binary)) + name + b"\0" + value
                    for name, value, *binary in items)

    def edge(flags):
        return b"APETAGEX" + struct.pack("<4I8x", version, len(body) + 32, len(items), flags)
    return edge(0xA0000000) + body + edge(0x80000000) if version == 2000 else body + edge(0)


def box(name, *parts):
    return struct.pack(">I", 8 + sum(map(len, parts))) + name + b"".join(parts)


def png(width: int = 3, height: int = 2) -> bytes:
    """A white image."""
    def part(name: bytes, body: bytes) -> bytes:
        checksum = struct.pack(">I", zlib.crc32(name + body))
        return struct.pack(">I", len(body)) + name + body + checksum

    rows = (b"\0" + b"\xff" * 3 * width) * height
    header = struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    return (b"\x89PNG\r\n\x1a\n" + part(b"IHDR", header) + part(b"IDAT", zlib.compress(rows, 0)) +
            part(b"IEND", b""))
