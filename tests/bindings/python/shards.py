"""samples/dask_shards.py on local clusters, judged by tar and flac."""

import io
import logging
import os
import re
import shutil
import signal as signals
import subprocess
import sys
import tarfile
import tempfile
import unittest
import wave
from pathlib import Path

import verdict
from harness import obey_permissions
from installation import needs, run, text
from package import SOURCE, cuflac, np, signal

try:
    from distributed import Client
except ImportError:
    verdict.skip("needs Dask's distributed")

COMMANDS = re.findall(r"```sh\npython3 (.*)\n", (SOURCE / "doc/webdataset.md").read_text())
ON_A_CLUSTER = COMMANDS[1]


def wav(channels=1, depth=16, rate=16000, samples=3000):
    audio = signal(samples, channels, depth).astype("<i4").ravel() + (128 if depth == 8 else 0)
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, depth // 8, rate, 0, "NONE", ""))
        writer.writeframes(audio.view(np.uint8).reshape(-1, 4)[:, :depth // 8].tobytes())
    return file.getvalue()


def piped(*options):
    return run("sox", "-R", "-n", *options, "-t", "wav", "-", "synth", "0.1", "pinknoise")


def pack(name, members):
    """A member whose content is a string is a hard link to that."""
    path = Path("wav-shards", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w" if name.endswith(".tar") else "w:gz") as shard:
        for number, (key, content) in enumerate(members.items()):
            member = tarfile.TarInfo(key)
            member.mtime, member.mode = 1e9 + number + 0.5, 0o640
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.LNKTYPE, content, b""
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))
    return path


def described(shard):
    lines = text("tar", "--full-time", "--quoting-style=literal", "-tvf", shard).splitlines()
    return [(mode, time, name) for mode, _, _, _, time, name in
            (line.split(maxsplit=5) for line in lines)]


def as_au(content, kind):
    """The format and the samples, as sox reads them."""
    au = run("sox", "-t", kind, "-", "-t", "au", "-", stdin=content)
    return au[12:24], au[int.from_bytes(au[4:8], "big"):]


def die_in_the_second_batch(marker):
    """Runs on a worker. The first of them to get there is killed, in the middle of a shard."""
    encode = cuflac.encode_batch

    def encode_or_die(clips, *arguments, **options):
        if any(len(clip) == 1234 for clip in clips) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signals.SIGKILL)
        return encode(clips, *arguments, **options)

    cuflac.encode_batch = encode_or_die


@needs("sox", "tar")
class Shards(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = os.environ["DASK_TEMPORARY_DIRECTORY"] = scratch.name
        cls.client = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", memory_limit=0,
                            dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0",
                            local_directory=scratch.name, silence_logs=logging.CRITICAL)
        cls.addClassCleanup(cls.client.close)
        os.environ["SCHEDULER"] = cls.client.scheduler.address

    def setUp(self):
        os.chdir(tempfile.mkdtemp(dir=self.scratch))
        os.symlink(SOURCE / "samples", "samples")

    def convert(self, command, status, summary):
        core = min(os.sched_getaffinity(0))  # so that a cluster of its own has one worker
        result = subprocess.run(
            f"exec taskset -c {core} {sys.executable} -B {command}", shell=True, text=True,
            capture_output=True, timeout=300, preexec_fn=obey_permissions)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(summary, result.stderr)
        return result.stderr

    def assert_converted(self, name, members, kept=()):
        output = Path("flac-shards", name)
        names = {key: key if key in kept else re.sub(r"(?i)wav$", "flac", key) for key in members}
        self.assertEqual(described(output), [(mode, time, names[key]) for mode, time, key in
                                             described(Path("wav-shards", name))])
        for key, content in members.items():
            found = run("tar", "-xOf", output, names[key])
            if names[key] == key:
                self.assertTrue(found == content, key)
            else:
                self.assertTrue(as_au(found, "flac") == as_au(content, "wav"), key)

    def test_formats_and_order_on_its_own_cluster(self):
        members = {"z.json": b"{}", "z.wav": wav(), "a.left.WAV": wav(2, 24, 48000), "a.txt": b"",
                   "._a.wav": b"attributes", "é/" + "long" * 40 + ".wav": wav(1, 8, 8000, 3001),
                   "b.wav": wav(3, 32), "none.wav": wav(samples=0),
                   "piped.wav": piped("-b24", "-c6")}
        shards = {"0.tar": members, "a b/1.tar.gz": {"a.wav": wav()}, "text.tar": {"a.txt": b"a"}}
        for name in shards:
            pack(name, shards[name])
        os.rename("wav-shards/a b", "elsewhere")
        os.symlink("../elsewhere", "wav-shards/a b")
        os.symlink(".", "wav-shards/again")
        self.convert(COMMANDS[0], 0, "3 converted, 0 skipped, 0 failed")
        for name in shards:
            self.assert_converted(name, shards[name], kept=["._a.wav"])
        os.mkdir("wav-shards/closed", 0)
        self.convert(COMMANDS[0], 1, "wav-shards/closed")

    def test_speakers_are_kept_and_other_chunks_are_warned_of(self):
        quad = piped("-b24", "-c4")
        pack("0.tar", {"a.wav": quad[:40] + b"\3\6\0\0" + quad[44:],
                       "b.wav": wav() + b"LIST\4\0\0\0INFO"})
        self.convert(ON_A_CLUSTER, 0, "0.tar: the WAV members' 'LIST' chunks are left out")
        self.assertIn(b"CHANNEL_MASK=0x0603", run("tar", "-xOf", "flac-shards/0.tar", "a.flac"))

    def test_a_killed_worker_and_resuming(self):
        shards = {f"{n}.tar": {"a.wav": wav(samples=99 + n), "a.cls": b"%d" % n} for n in range(4)}
        shards["2.tar"].update({"video.bin": bytes(64 << 20), "b.wav": wav(samples=1234)})
        for name in shards:
            pack(name, shards[name])
        self.client.run(die_in_the_second_batch, Path("killed").absolute())
        self.convert(ON_A_CLUSTER, 0, "4 converted, 0 skipped, 0 failed")
        self.assertTrue(Path("killed").exists())

        # What a script that was killed leaves behind.
        os.mkdir("flac-shards/.unfinished")
        shutil.move("flac-shards/1.tar", "flac-shards/.unfinished/1")
        untouched = os.stat("flac-shards/0.tar").st_ino
        self.convert(ON_A_CLUSTER, 0, "1 converted, 3 skipped, 0 failed")
        self.assertEqual(os.stat("flac-shards/0.tar").st_ino, untouched)
        self.assertEqual(sorted(os.listdir("flac-shards")), list(shards))
        for name in shards:
            self.assert_converted(name, shards[name])

    def test_bad_input_fails_only_its_shard(self):
        members = {"cut short": wav()[:-2], "not a RIFF": b"", "channels": wav(9),
                   "not integer": piped("-efloat"), "is taken": wav(),
                   "does not account": wav()[:40] + bytes(1004)}
        for cause, content in members.items():
            pack(f"{cause}.tar", {"a.wav": wav(), "b.wav": content,
                                  **({"b.flac": b"old"} if cause == "is taken" else {})})
        good = {"a.wav": wav(), "b.txt": b"b"}
        whole = pack("good.tar", good).read_bytes()
        second = whole.index(b"b.txt") - 1024  # where that member's headers start
        Path("wav-shards/cut.tar").write_bytes(whole[:second])
        Path("wav-shards/hit.tar").write_bytes(whole[:second] + b"?" + whole[second + 1:])
        pack("link.tar", {"a.wav": wav(), "b.wav": "a.wav"})

        messages = self.convert(ON_A_CLUSTER, 1, "1 converted, 0 skipped, 9 failed")
        self.assertEqual(os.listdir("flac-shards"), ["good.tar"])
        for cause in members:
            self.assertRegex(messages, f"{cause}.tar: 'b.wav': .*{cause}")
        for start in "cut.tar: the archive is", "hit.tar: the archive is", "link.tar: 'b.wav' is":
            self.assertIn(start, messages)

        messages = self.convert(ON_A_CLUSTER + " --keep-wav", 1, "6 converted, 1 skipped, 3 failed")
        self.assertEqual(messages.count(": kept 'b.wav'"), 6)
        self.assert_converted("channels.tar", {"a.wav": wav(), "b.wav": wav(9)}, kept=["b.wav"])


if __name__ == "__main__":
    verdict.main()
