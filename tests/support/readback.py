"""A test case that encodes bytes, from a file and from a pipe, and asks flac what came of them."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Iterator

from containers import Sound
from harness import ProgramCase

SOURCE, OUTPUT = "source", "output.flac"


class ReadbackCase(ProgramCase):
    def encode(self, content: bytes, *options: str, piped: bool = False, status: int = 0) -> str:
        """Gives the messages."""
        self.put(SOURCE, content)
        Path(OUTPUT).unlink(missing_ok=True)
        return self.cuflac("-1", *options, "-" if piped else SOURCE, "-o", OUTPUT,
                           feed=content if piped else None, status=status).stderr

    def encodings(self, content: bytes, *options: str, pipe: bool = True) -> Iterator[str]:
        """Encodes from a file and then from a pipe, and gives the messages of each."""
        for piped in (False, True) if pipe else (False,):
            yield self.encode(content, *options, piped=piped)

    def assert_reads(self, content: bytes, sound: Sound, *options: str,
                     tags: list[str] | None = None, warning: str | None = None,
                     pipe: bool = True) -> None:
        expected = [*map(str, (sound.rate, sound.channels, sound.depth, sound.samples)),
                    hashlib.md5(sound.pcm()).hexdigest()]
        for messages in self.encodings(content, *options, pipe=pipe):
            self.tool("flac", "-st", OUTPUT)  # which holds the audio to the MD5
            shown = self.tool("metaflac", "--show-sample-rate", "--show-channels", "--show-bps",
                              "--show-total-samples", "--show-md5sum", OUTPUT)
            self.assertEqual(shown.decode().split(), expected)
            if tags is not None:
                self.assertEqual(sorted(self.tags(OUTPUT)), sorted(tags))
            if warning is None:
                self.assertNotIn("warning", messages)
            else:
                self.assertIn(warning, messages)

    def assert_refused(self, content: bytes, cause: str, *options: str) -> None:
        """`cause` is a regular expression."""
        self.put(SOURCE, content)
        self.refused(cause, "-f", *options, SOURCE, "-o", OUTPUT)
        messages = self.cuflac("-f", *options, "-", "-o", "piped.flac", feed=content,
                               status=1).stderr
        self.assertRegex(messages, cause)
        self.assertFalse(Path("piped.flac").exists())
        if "kept as" in messages:  # of unknown length, and so a recording
            Path("piped.partial.flac").unlink()
