#!/usr/bin/env python3
"""Trains a small classifier on tar shards in which each KEY.flac has its class in KEY.cls.

The DataLoader's workers only read the shards. The main process decodes a random crop of each clip
with load_batch, straight into the GPU's memory, so no worker needs CUDA.
"""
# PyTorch is too large for the type checker to need it.
# mypy: disable-error-code="import, misc"

from __future__ import annotations

import argparse
import itertools
import random
import tarfile
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

import cuflac

RATE = 16000
CROP = RATE
FFT_SIZE = 256
Example = tuple[bytes, int, int]  # a stream, the start of its crop, and its class


def read_shard(path: str) -> Iterator[dict[str, bytes]]:
    """The members of each key, by their extensions."""
    with tarfile.open(path, "r|*") as tar:
        files = ((*member.name.rpartition("."), file.read())
                 for member in tar if member.isfile() and (file := tar.extractfile(member)))
        for _, members in itertools.groupby(files, lambda file: file[0]):
            yield {extension: content for _, _, extension, content in members}


class Shards(IterableDataset):
    """Each worker reads its share of the shards, over and over."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    def __iter__(self) -> Iterator[Example]:
        worker = get_worker_info()
        for path in itertools.cycle(self.paths[worker.id::worker.num_workers]):
            for members in read_shard(path):
                spare = max(cuflac.info(members["flac"]).samples - CROP, 0)
                yield members["flac"], random.randint(0, spare), int(members["cls"])


def spectra(audio: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The mean spectrum of each clip. The zeros behind a short clip do not count."""
    window = torch.hann_window(FFT_SIZE, device=audio.device)
    magnitudes = torch.stft(audio, FFT_SIZE, window=window, return_complex=True).abs()
    return (magnitudes.sum(dim=2) * (FFT_SIZE / 4 / lengths.clamp(min=1))[:, None]).log1p()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", nargs="+")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--classes", type=int, default=10)
    args = parser.parse_args()

    loader = DataLoader(Shards(args.shards), batch_size=args.batch_size, collate_fn=list,
                        num_workers=min(len(args.shards), 2))
    model = torch.nn.Linear(FFT_SIZE // 2 + 1, args.classes, device=args.device)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
    for step, examples in zip(range(args.steps), loader):
        flacs, starts, classes = zip(*examples)
        audio, lengths, rates = cuflac.load_batch(flacs, start=starts, samples=CROP, mono=True,
                                                  device=args.device)
        if (rates != RATE).any():
            raise SystemExit(f"Every clip must have {RATE} Hz. doc/python.md shows resampling.")
        features = spectra(torch.from_dlpack(audio), torch.from_numpy(lengths).to(args.device))
        loss = torch.nn.functional.cross_entropy(model(features),
                                                 torch.tensor(classes, device=args.device))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"step {step}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
