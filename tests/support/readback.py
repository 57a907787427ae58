"""A test case that encodes bytes, from a file and from a pipe, and asks flac what came of them."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Iterator

from containers import Sound


@unittest.skipUnless(shutil.which("flac") and shutil.which("metaflac"), "needs flac and metaflac")
class ReadbackCase(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.source, self.output = self.folder / "source", self.folder / "output.flac"

    def tool(self, *command: str | Path, feed: bytes = b"") -> bytes:
        """Runs a program that has to succeed, and gives its output."""
        program = os.environ["CUFLAC"] if command[0] == "cuflac" else shutil.which(command[0])
        if not program:
            self.skipTest(f"needs {command[0]}")
        run = subprocess.run([program, *command[1:]], input=feed, capture_output=True, check=False)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def encode(self, content: bytes, *options: str, piped: bool = False) -> tuple[int, str]:
        """Gives the exit status and the messages."""
        self.source.write_bytes(content)
        self.output.unlink(missing_ok=True)
        run = subprocess.run(
            [os.environ["CUFLAC"], "-1", *options, "-" if piped else self.source, "-o", self.output],
            input=content if piped else b"", capture_output=True, timeout=60, check=False)
        return run.returncode, run.stderr.decode()

    def encodings(self, content: bytes, *options: str, pipe: bool = True) -> Iterator[str]:
        """Encodes from a file and then from a pipe, and gives the messages of each."""
        for piped in (False, True) if pipe else (False,):
            status, messages = self.encode(content, *options, piped=piped)
            self.assertEqual(status, 0, f"piped={piped}: {messages}")
            yield messages

    def assert_holds(self, sound: Sound) -> None:
        """flac checks the audio against the MD5, so the output is decoded too."""
        self.tool("flac", "-st", self.output)
        shown = self.tool("metaflac", "--show-sample-rate", "--show-channels", "--show-bps",
                          "--show-total-samples", "--show-md5sum", self.output).decode().split()
        expected = sound.rate, sound.channels, sound.depth, sound.samples
        self.assertEqual(shown, [*map(str, expected), hashlib.md5(sound.pcm()).hexdigest()])

    def tags(self) -> list[str]:
        text = self.tool("metaflac", "--no-utf8-convert", "--export-tags-to=-", self.output)
        return sorted(text.decode().splitlines())

    def assert_reads(self, content: bytes, sound: Sound, *options: str,
                     tags: list[str] | None = None, warning: str | None = None,
                     pipe: bool = True) -> None:
        for messages in self.encodings(content, *options, pipe=pipe):
            self.assert_holds(sound)
            if tags is not None:
                self.assertEqual(self.tags(), sorted(tags))
            if warning is None:
                self.assertNotIn("warning", messages)
            else:
                self.assertIn(warning, messages)

    def assert_refused(self, content: bytes, cause: str, *options: str) -> None:
        """`cause` is a regular expression."""
        for piped in False, True:
            status, messages = self.encode(content, *options, piped=piped)
            self.assertEqual(status, 1, f"piped={piped}: {messages}")
            self.assertRegex(messages, cause)
            self.assertEqual(list(self.folder.glob("*output*")), [])
