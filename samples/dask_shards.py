#!/usr/bin/env python3
"""Converts the WAV members of tar shards (WebDataset) to FLAC on Dask. Run it again to resume."""

from __future__ import annotations

import argparse
import io
import os
import re
import shutil
import struct
import sys
import tarfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cuflac
import numpy as np
from distributed import Client, as_completed
from numpy.typing import NDArray

BATCH_BYTES = 64 << 20  # a batch ends with the member that brings it to this size
UNKNOWN_SIZE = 0x7FFF0000  # a program that writes WAV to a pipe states this or more
PLAIN_CHUNKS = {b"fmt ", b"data", b"fact", b"JUNK"}  # these hold nothing that FLAC would lack
UNFINISHED = ".unfinished"  # the folder, within the output's, where shards are written


def wav_chunks(wav: bytes) -> dict[bytes, bytes]:
    """Checks that chunks cover every byte. Audio libraries accept a wrong length in silence."""
    if wav[:4] != b"RIFF" or wav[8:12] != b"WAVE":
        raise ValueError("not a RIFF WAVE file")
    chunks: dict[bytes, bytes] = {}
    offset = 12
    while offset < len(wav):
        name, size = wav[offset:offset + 4], int.from_bytes(wav[offset + 4:offset + 8], "little")
        if not re.fullmatch(b"[ -~]{4}", name) or (name == b"data" and name in chunks):
            raise ValueError(f"the header does not account for the bytes from {offset} on")
        chunks[name] = wav[offset + 8:offset + 8 + size]
        if len(chunks[name]) < size and (name != b"data" or size < UNKNOWN_SIZE):
            raise ValueError("the file is cut short")
        offset += 8 + size + size % 2
    if len(chunks.get(b"fmt ", b"")) < 16 or b"data" not in chunks:
        raise ValueError("the format or the audio is missing")
    return chunks


def read_wav(chunks: dict[bytes, bytes]) -> tuple[NDArray[Any], int, int, dict[str, str]]:
    """The left-justified samples, their rate, their depth, and a tag that names their speakers."""
    header, data = chunks[b"fmt "], chunks[b"data"]
    coding, channels, rate, _, block, depth = struct.unpack_from("<HHIIHH", header)
    tags = {}
    if coding == 0xFFFE:  # WAVE_FORMAT_EXTENSIBLE
        if mask := int.from_bytes(header[20:24], "little"):
            tags["WAVEFORMATEXTENSIBLE_CHANNEL_MASK"] = f"0x{mask:04X}"
        coding = int.from_bytes(header[24:26], "little")
    width = (depth + 7) // 8
    if coding != 1 or not 1 <= width <= 4:
        raise ValueError("not integer PCM of up to 32 bits, which is all that FLAC holds")
    if channels == 0 or block != channels * width or len(data) % block:
        raise ValueError("the audio is not a whole number of samples")
    samples = np.frombuffer(data, np.uint8).reshape(-1, width)
    if width == 1:
        samples = samples ^ np.uint8(0x80)  # from unsigned
    if width == 3:
        samples = np.pad(samples, [(0, 0), (1, 0)])
    return samples.view(f"<i{samples.shape[1]}").reshape(-1, channels), rate, 8 * width, tags


def is_wav(name: str) -> bool:
    """macOS packs a file's attributes as ._NAME."""
    return name.lower().endswith(".wav") and not os.path.basename(name).startswith("._")


def batches(shard: tarfile.TarFile) -> Iterator[dict[tarfile.TarInfo, bytes]]:
    """All the members, in order, with their contents."""
    batch: dict[tarfile.TarInfo, bytes] = {}
    size = 0
    for member in shard:
        if member.issparse() or is_wav(member.linkname):
            raise ValueError(f"{member.name!r} is a sparse file or a link to a WAV file")
        content = shard.extractfile(member) if member.isfile() else None
        batch[member] = content.read() if content else b""
        size += member.size
        if size >= BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield batch

    # tarfile takes a damaged or missing header for the end. The true end is nothing but zeros.
    assert shard.fileobj
    shard.fileobj.seek(shard.offset)
    end = shard.fileobj.read(BATCH_BYTES)
    if len(end) < tarfile.BLOCKSIZE or end.strip(b"\0"):
        raise ValueError(f"the archive is damaged or cut short at byte {shard.offset}")


def convert_batch(batch: dict[tarfile.TarInfo, bytes], names: set[str], dropped: set[bytes],
                  options: argparse.Namespace) -> list[str]:
    """Changes the WAV members in place, and returns why any of them stayed as they were.

    Adds the new members' names to `names`, and the kinds of chunk that they lack to `dropped`.
    """
    clips, problems = {}, []
    for member, content in batch.items():
        if member.isfile() and is_wav(member.name):
            try:
                if member.name[:-3] + "flac" in names:
                    raise ValueError("its FLAC name is taken")
                chunks = wav_chunks(content)
                clips[member] = read_wav(chunks)
                dropped.update(chunks.keys() - PLAIN_CHUNKS)
                names.add(member.name[:-3] + "flac")
            except ValueError as error:
                problems.append(f"{member.name!r}: {error}")
    if not clips:
        return problems
    arrays, rates, depths, tags = zip(*clips.values())
    results = cuflac.encode_batch(arrays, rates, bits_per_sample=depths, left_justified=True,
                                  tags=tags, level=options.level, threads=options.threads,
                                  errors="return")
    for member, result in zip(clips, results):
        if isinstance(result, cuflac.Error):
            problems.append(f"{member.name!r}: {result.cause}")
            continue
        batch[member] = result
        member.name, member.size = member.name[:-3] + "flac", len(result)
        member.pax_headers = {key: value for key, value in member.pax_headers.items()
                              if key not in ("path", "size")}
    return problems


def convert_shard(name: Path, options: argparse.Namespace) -> list[str]:
    """Returns the warnings.

    The output gets its name only when it is whole, so Dask may run this twice, even at once.
    """
    if (options.output / name).exists():  # Dask redoes even the finished tasks of a dead worker
        return []
    problems: list[str] = []
    dropped: set[bytes] = set()
    unfinished = options.output / UNFINISHED / uuid.uuid4().hex
    with tarfile.open(options.input / name) as shard, open(unfinished, "xb") as file:
        names = set(shard.getnames())
        with tarfile.open(name, "w" if name.suffix == ".tar" else "w:gz", file) as output:
            for batch in batches(shard):
                problems += convert_batch(batch, names, dropped, options)
                if problems and not options.keep_wav:
                    raise ValueError(f"{problems[0]}; --keep-wav copies such members")
                for member, content in batch.items():
                    output.addfile(member, io.BytesIO(content))
        file.flush()
        os.fsync(file.fileno())
    (options.output / name).parent.mkdir(parents=True, exist_ok=True)
    unfinished.replace(options.output / name)
    return ([f"kept {problem}" for problem in problems]
            + [f"the WAV members' {kind.decode()!r} chunks are left out" for kind in dropped])


def convert_all(names: list[Path], options: argparse.Namespace) -> int:
    """Returns the number of shards that failed."""
    failed = 0
    (options.output / UNFINISHED).mkdir(parents=True, exist_ok=True)
    local = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0",
             "worker_dashboard_address": "127.0.0.1:0"}
    with Client(options.scheduler) if options.scheduler else Client(**local) as client:
        client.run(exec, "import cuflac", {})  # a worker without it would leave its task waiting
        tasks = dict(zip(client.map(convert_shard, names, options=options, pure=False), names))
        for task in as_completed(tasks):
            try:
                for warning in task.result():
                    print(f"{tasks[task]}: {warning}", file=sys.stderr)
                print(tasks[task], flush=True)
            except Exception as error:
                print(f"{tasks[task]}: {error}", file=sys.stderr)
                failed += 1
    shutil.rmtree(options.output / UNFINISHED)
    return failed


def find_shards(root: Path, unread: list[OSError]) -> Iterator[Path]:
    """Follows links to folders, except those that lead back up."""
    for top, folders, files in os.walk(root, onerror=unread.append, followlinks=True):
        here = Path(top).resolve()
        folders[:] = [name for name in folders if not here.is_relative_to((here / name).resolve())]
        yield from (Path(top, name).relative_to(root) for name in files
                    if name.endswith((".tar", ".tar.gz", ".tgz")) and not name.startswith("."))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="a folder of .tar, .tar.gz or .tgz")
    parser.add_argument("output", type=Path, help="another folder")
    parser.add_argument("--scheduler", help="its address; by default a local cluster is started")
    parser.add_argument("--level", type=int, choices=range(11), default=8)
    parser.add_argument("--threads", type=int, default=1, help="for each shard; default 1")
    parser.add_argument("--keep-wav", action="store_true", help="copy what cannot be converted")
    options = parser.parse_args()
    options.input, options.output = options.input.resolve(), options.output.resolve()
    if options.output.is_relative_to(options.input):
        parser.error("the output must be outside the input folder")
    unread: list[OSError] = []
    names = sorted(find_shards(options.input, unread))
    for error in unread:
        print(error, file=sys.stderr)
    if not names:
        parser.error(f"there are no shards in {options.input}")

    missing = [name for name in names if not (options.output / name).exists()]
    failed = convert_all(missing, options) if missing else 0
    print(f"{len(missing) - failed} converted, {len(names) - len(missing)} skipped, "
          f"{failed} failed", file=sys.stderr)
    return 1 if failed or unread else 0


if __name__ == "__main__":
    sys.exit(main())
