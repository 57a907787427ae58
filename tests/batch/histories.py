"""Seeded random histories of a library and its mirror, checked after every step against a model."""

import os
import random
import time
from pathlib import Path

import verdict
from containers import info
from harness import ProgramCase, pcm, wave

SEEDS = int(os.environ.get("CUFLAC_HISTORIES", "6"))
STEPS = 40
SECTOR = 588 * 4


class History:
    """The model knows each source's true audio and title, also after its file has rotted."""

    def __init__(self, case, seed):
        self.case, self.chance = case, random.Random(seed)
        self.sources = {}  # path: (audio, title, whether it has a cue sheet)
        self.rotten, self.log, self.counter = {}, [], 0
        self.options = []
        self.decoded = {}

    def fresh(self):
        self.counter += 1
        return self.counter

    def write(self, path, audio, title, is_image):
        self.case.put(path, wave(audio, info(ICMT=title.encode())))
        if is_image:
            self.case.put(path[:-3] + "cue", (
                f'FILE "{Path(path).name}" WAVE\nTRACK 01 AUDIO\nTITLE {Path(path).stem}\n'
                f"INDEX 01 00:00:00\nTRACK 02 AUDIO\nTITLE {Path(path).stem}\n"
                "INDEX 01 00:00:01\n").encode())
        self.sources[path] = audio, title, is_image

    def quietly(self, path, change):
        before = os.stat(path)
        time.sleep(0.005)
        change()
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def new_path(self):
        return f"in/{self.chance.choice('AB')}/{self.fresh()}.wav"

    def some_source(self):
        return self.chance.choice(sorted(self.sources.keys() - self.rotten.keys()) or [None])

    def some_output(self):
        return self.chance.choice(sorted(map(str, Path("out").rglob("*.flac"))) or [None])

    def flip(self, path):
        content = bytearray(Path(path).read_bytes())
        content[-50] ^= 1
        self.quietly(path, lambda: Path(path).write_bytes(content))

    def read(self, path):
        """The audio and the comments of an output, or None if it is damaged."""
        content = Path(path).read_bytes()
        if content not in self.decoded:
            try:
                self.decoded[content] = self.case.decoded(path), {
                    tag[8:] for tag in self.case.tags(path) if tag.startswith("COMMENT=")}
            except AssertionError:
                self.decoded[content] = None
        return self.decoded[content]

    def outputs(self):
        return {str(path): self.read(str(path)) for path in Path("out").rglob("*.flac")}

    # ---- What happens between runs ----

    def add(self):
        self.write(self.new_path(), pcm(self.fresh(), 588 * 2), f"t{self.fresh():04}",
                   self.chance.random() < 0.3)

    def edit_title(self):
        if path := self.some_source():
            audio, _, is_image = self.sources[path]
            self.quietly(path, lambda: self.write(path, audio, f"t{self.fresh():04}", is_image))

    def edit_audio(self):
        if path := self.some_source():
            time.sleep(0.005)
            self.write(path, pcm(self.fresh(), 588 * 2), *self.sources[path][1:])

    def rename(self):
        if path := self.some_source():
            new = self.new_path()
            Path(new).parent.mkdir(exist_ok=True)
            os.rename(path, new)
            Path(path[:-3] + "cue").unlink(missing_ok=True)
            self.quietly(new, lambda: self.write(new, *self.sources.pop(path)))

    def remove(self):
        if path := self.some_source():
            os.remove(path)
            Path(path[:-3] + "cue").unlink(missing_ok=True)
            del self.sources[path]

    def rot_source(self):
        """Only what the mirror has seen as it is now can be known to have rotted."""
        path = self.some_source()
        if path and self.run([]) == 0:
            self.rotten[path] = self.sources[path][0]
            self.flip(path)

    def restore_sources(self):
        for path in self.rotten:
            self.flip(path)
        self.rotten = {}

    def rot_output(self):
        if (path := self.some_output()) and self.read(path):
            self.flip(path)

    def edit_output(self):
        if (path := self.some_output()) and self.read(path):
            self.case.tool("metaflac", f"--set-tag=COMMENT=mine{self.fresh()}", path)

    def clear_failures(self):
        """As a user would, after reading the messages."""
        self.restore_sources()
        self.case.assertEqual(self.run(["-f", "--skip-existing"]), 0)

    def lose_record(self):
        if not self.rotten:
            Path("out/cuflac-record").unlink(missing_ok=True)

    def change_options(self):
        self.options = [option for option in ("-0", "--split", "--replay-gain", "-TA=b")
                        if self.chance.random() < 0.5]

    # ---- Runs ----

    def run(self, more, faults=""):
        before = self.outputs()
        run = self.case.cuflac("--mirror", "in", "--output-dir", "out", *self.options, *more,
                               faults=faults, status=None)
        self.log.append((self.options, more, faults, run.returncode, run.stderr))
        self.case.assertIn(run.returncode, (0, 1, -9))
        self.check_nothing_vanished(before, more)
        if run.returncode == 0 and "--shard" not in more:
            self.check_mirror_is_true()
        return run.returncode

    def run_plainly(self):
        self.run(self.chance.choice([[], ["--prune"], ["-j1"]]))

    def run_a_shard(self):
        self.run(["--shard", self.chance.choice(["1/2", "2/2"]), "--prune"])

    def run_and_kill(self):
        step = self.chance.randrange(1, 40)
        self.run(["--prune"], f"any:{step}:{step}:-9")

    def wanted(self):
        """Each output's audio and comments."""
        for path, (audio, title, is_image) in self.sources.items():
            folder, stem = "out" + str(Path(path).parent)[2:], Path(path).stem
            if is_image and "--split" in self.options:
                yield f"{folder}/01 {stem}.flac", (audio[:SECTOR], {title})
                yield f"{folder}/02 {stem}.flac", (audio[SECTOR:], {title})
            else:
                yield f"{folder}/{stem}.flac", (audio, {title})

    def check_mirror_is_true(self):
        now = self.outputs()
        for path, content in self.wanted():
            self.case.assertEqual(now.get(path), content, path)

    def check_nothing_vanished(self, before, more):
        """An output may go only if its source has moved on, or it was asked to be pruned."""
        now, wanted = self.outputs(), dict(self.wanted())
        for path, content in before.items():
            if not content or content in now.values():
                continue
            is_edited = any(comment.startswith("mine") for comment in content[1])
            self.case.assertTrue("-f" in more or not is_edited, path)
            self.case.assertFalse(any(content[0] in audio for audio in self.rotten.values()), path)
            if path in now:
                self.case.assertEqual(now[path], wanted[path], path)
            else:
                self.case.assertIn("--prune", more, path)

    def play(self):
        steps = [self.add, self.edit_title, self.edit_audio, self.rename, self.remove,
                 self.rot_source, self.restore_sources, self.rot_output, self.edit_output,
                 self.clear_failures, self.lose_record, self.change_options, self.run_a_shard,
                 self.add, *[self.run_plainly, self.run_and_kill] * 3]
        self.case.put("in/cover.txt", b"so that the library is never empty")
        for step in [self.add] * 3 + self.chance.choices(steps, k=STEPS) + [self.clear_failures]:
            self.log.append(step.__name__)
            step()


class Histories(ProgramCase):
    def test_nothing_vanishes_and_success_means_a_true_mirror(self):
        for seed in range(SEEDS):
            self.start_afresh()
            history = History(self, seed)
            try:
                history.play()
            except AssertionError as failure:
                raise AssertionError("\n".join(map(str, [seed, *history.log]))) from failure


if __name__ == "__main__":
    verdict.main()
