"""Whatever goes wrong, and whenever, every recording stays whole in at least one form."""

import errno
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import verdict
from harness import (ALWAYS, BUILD, SANITIZED, TIMEOUT, ProgramCase, cpu_seconds, obey_permissions,
                     pcm, wave)

NO_TMPFILE = f"tmpfile:1:{ALWAYS}:{errno.EOPNOTSUPP}"
NO_RENAME_FLAGS = f"{NO_TMPFILE},rename-new:1:{ALWAYS}:{errno.EINVAL}"
FILE_SYSTEMS = ["none:1:1:0", NO_TMPFILE, NO_RENAME_FLAGS,
                f"{NO_RENAME_FLAGS},link:1:{ALWAYS}:{errno.EPERM}"]

COMMANDS = {"new": ["0.wav"], "replace": ["-f", "0.wav"], "recompress": ["--recompress", "."],
            "delete": ["--delete-input-file", "."]}


class FaultCase(ProgramCase):
    """Each scenario has the files from `before`, and those from `after` once it has run."""

    scenarios = {}

    def arrange(self, name):
        """Gives the scenario's arguments."""
        if name not in self.scenarios:
            self.start_afresh()
            for seed in range(1 if name in ("new", "replace") else 3):
                if name == "recompress":
                    self.put_flac(f"{seed}.flac", seed)
                else:
                    self.put_wav(f"{seed}.wav", seed)
            if name == "replace":
                self.put("0.flac", b"an old output")
            before = self.tree()
            self.cuflac(*COMMANDS[name])
            self.assertNotEqual(self.tree(), before)
            for output in Path().glob("*.flac"):
                self.assert_holds(str(output), pcm(int(output.stem)))
            self.scenarios[name] = before, self.tree()

        self.before, self.after = self.scenarios[name]
        self.start_afresh()
        for path, content in self.before.items():
            self.put(path, content)
        return COMMANDS[name]

    def assert_nothing_lost(self, leftovers=False):
        """Each file is as it was or as it should become, and no input went without its output."""
        now = self.tree()
        for path, content in now.items():
            if not (leftovers and re.fullmatch(r"\.cuflac-[0-9a-f]{16}\.tmp", path)):
                self.assertTrue(content in (self.before.get(path), self.after.get(path)), path)
        for path in self.before.keys() - now.keys():
            self.assertNotIn(path, self.after)
            self.assertIn(path.replace(".wav", ".flac"), now)

    def assert_failed_or_done(self, run, cause):
        self.assert_nothing_lost()
        if run.returncode == 0:
            self.assertEqual(self.tree(), self.after)
        else:
            self.assertEqual(run.returncode, 1, run.stderr)
            self.assertRegex(run.stderr, cause)

    def resume(self, process):
        process.send_signal(signal.SIGCONT)
        messages = process.communicate()[1].decode()
        return process.returncode, messages


class FailedCalls(FaultCase):
    def test_each_call_fails_in_turn(self):
        causes = {"read": errno.EIO, "write": errno.ENOSPC, "sync": errno.EIO,
                  "close": errno.EDQUOT,
                  "sync-folder": errno.EIO, "link": errno.ENOSPC, "rename": errno.EIO,
                  "rename-new": errno.EIO, "create": errno.EROFS, "unlink": errno.EACCES,
                  "chmod": errno.EIO, "time": errno.EIO}
        tried = set()
        for name in COMMANDS:
            for system in FILE_SYSTEMS[:2]:
                self.cuflac("-j1", *self.arrange(name), faults=system)
                self.assertEqual(self.tree(), self.after)
                calls = self.calls()
                for call, cause in causes.items():
                    for number in range(1, calls.count(call) + 1):
                        with self.subTest(name=name, system=system, call=call, number=number):
                            run = self.cuflac("-j1", *self.arrange(name), status=1,
                                              faults=f"{call}:{number}:{number}:{cause},{system}")
                            self.assertRegex(run.stderr, rf"\d\.(wav|flac): .*{os.strerror(cause)}")
                            self.assert_nothing_lost()
                            if name == "delete":
                                self.assertEqual(len(list(Path().glob("*.wav"))), 1)
                        tried.add(call)
        self.assertEqual(tried, set(causes))

    def test_file_systems_that_lack_features(self):
        for system in FILE_SYSTEMS:
            for name in COMMANDS:
                self.cuflac(*self.arrange(name), faults=system)
                self.assertEqual(self.tree(), self.after)

    def test_disk_fills_in_mid_file(self):
        for name in COMMANDS:
            self.refused("cannot write.*too large", *self.arrange(name), preexec_fn=lambda:
                         resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)))

    def test_read_only_folder(self):
        for name in COMMANDS:
            arguments = self.arrange(name)
            os.chmod(".", 0o555)
            self.refused("cannot create.*Permission denied", *arguments,
                         preexec_fn=obey_permissions)
            os.chmod(".", 0o755)

    def test_closed_pipe(self):
        for name, options in ("new", ["-c", "--delete-input-file"]), ("delete", ["--json"]), (
                "recompress", ["--json"]):
            reader, writer = os.pipe()
            os.close(reader)
            run = self.cuflac(*options, *self.arrange(name), stdout=writer, status=1)
            os.close(writer)
            self.assertIn("standard output: Broken pipe", run.stderr)
            self.assert_nothing_lost()

    @unittest.skipIf(SANITIZED, "the sanitizers need descriptors of their own")
    def test_too_few_descriptors(self):
        for name in COMMANDS:
            statuses = []
            for limit in range(4, 9):
                run = self.cuflac("-j4", *self.arrange(name), status=None, preexec_fn=lambda:
                                  resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
                self.assert_failed_or_done(run, "Too many open files")
                statuses.append(run.returncode)
            # A job needs its input, its output, and one more for a moment.
            self.assertEqual(statuses, [1, 1, 0, 0, 0], name)

    def test_too_few_threads(self):
        for name in COMMANDS:
            for first in range(1, 7):
                run = self.cuflac("-j3", *self.arrange(name), status=None,
                                  faults=f"thread:{first}:{ALWAYS}:{errno.EAGAIN}")
                self.assertTrue(first > 1 or "thread!" in self.calls())
                self.assert_failed_or_done(run, "thread")


@unittest.skipIf(SANITIZED, "the sanitizers replace the allocator")
class Memory(FaultCase):
    def starved_runs(self, arrange):
        """Fails each allocation in turn, and checks that nothing leaks."""
        def starved(failing):
            run = self.cuflac("-j1", "-T", "A=b", *arrange(), status=None, env=self.environment(
                LD_PRELOAD=str(BUILD / "tests/starve.so"), FAIL_ALLOCATION=str(failing),
                LC_ALL="C"))
            counts = re.search(r"allocations: (\d+) (-?\d+)", run.stderr)
            self.assertTrue(counts, f"allocation {failing}: status {run.returncode}")
            return run, int(counts[1]), int(counts[2])

        _, total, kept_by_libc = starved(0)
        after = self.tree()
        for failing in range(1, total + 1):
            run, _, kept = starved(failing)
            self.assertLessEqual(kept, kept_by_libc, f"allocation {failing}")
            self.after = after
            yield run

    def test_each_allocation_fails_in_turn(self):
        for name in "replace", "delete", "recompress":
            for run in self.starved_runs(lambda: self.arrange(name)):
                self.assert_failed_or_done(run, "memory")

    def test_replay_gain(self):
        """A failure may leave the output complete, but without its gain."""
        self.put_wav("a.wav", samples=22050)
        for run in self.starved_runs(lambda: ["-f0", "--replay-gain", "a.wav"]):
            if run.returncode == 0:
                self.assertEqual(self.tree(), self.after)
            else:
                self.assertIn("memory", run.stderr)


class OtherProcesses(FaultCase):
    def test_input_changes_while_it_is_read(self):
        def append(path):
            with open(path, "ab") as file:
                file.write(b"more")

        def rewrite_and_hide_it(path):
            old = os.stat(path)
            time.sleep(0.02)
            with open(path, "r+b") as file:
                file.seek(-4, os.SEEK_END)
                file.write(b"edit")
            os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))

        def replace(path):
            os.rename(self.put("other", b"a new recording"), path)

        cases = [(name, "close", change) for name in COMMANDS
                 for change in (append, rewrite_and_hide_it)]
        cases += [("recompress", "close", replace), ("delete", "close", replace),
                  ("delete", "sync-folder", append)]
        for name, moment, change in cases:
            process = self.stopped("-j1", *self.arrange(name),
                                   faults=f"{moment}:1:1:-{signal.SIGSTOP}")
            victim = min(self.before, key=lambda path: (not path.endswith(".wav"), path))
            change(victim)
            changed = Path(victim).read_bytes()
            status, messages = self.resume(process)
            self.assertEqual(status, 1, (name, change))
            self.assertIn("changed while it was read", messages)
            self.assertEqual(Path(victim).read_bytes(), changed)
            if name in ("new", "replace"):
                self.assertEqual(self.tree(), {**self.before, victim: changed})

    def test_output_is_replaced_before_the_input_is_deleted(self):
        process = self.stopped("-j1", *self.arrange("delete"),
                               faults=f"close:2:2:-{signal.SIGSTOP}")
        os.rename(self.put("other", b"something else"), "0.flac")
        self.assertEqual(self.resume(process)[0], 1)
        self.assertEqual(self.tree()["0.wav"], self.before["0.wav"])

    def test_output_that_appears_meanwhile_is_not_overwritten(self):
        for system in FILE_SYSTEMS:
            process = self.stopped(*self.arrange("new"),
                                   faults=f"close:1:1:-{signal.SIGSTOP},{system}")
            self.put("0.flac", b"the winner")
            status, messages = self.resume(process)
            self.assertEqual((status, self.tree()), (1, {**self.before, "0.flac": b"the winner"}))
            self.assertIn("already exists", messages)

    def test_two_processes_race_for_one_output(self):
        inputs = [self.put_wav(f"{seed}.wav", seed) for seed in (0, 1)]
        outputs = [self.cuflac(name) and Path(name).with_suffix(".flac").read_bytes()
                   for name in inputs]
        for system in FILE_SYSTEMS * 3:
            for force in [], ["-f"]:
                Path("out").unlink(missing_ok=True)
                racers = [self.spawn(*force, name, "-o", "out", faults=system) for name in inputs]
                statuses = [racer.wait() for racer in racers]
                self.assertEqual(sorted(statuses), [0, 0] if force else [0, 1])
                self.assertEqual(statuses[outputs.index(Path("out").read_bytes())], 0)
                self.assertEqual(len(self.tree()), 5)

    def test_work_in_progress_is_not_taken_for_a_leftover(self):
        process = self.stopped(*self.arrange("new"),
                               faults=f"close:1:1:-{signal.SIGSTOP},{NO_TMPFILE}")
        self.refused("No space", "0.wav", faults=f"write:1:1:{errno.ENOSPC}")
        self.assertEqual(self.resume(process)[0], 0)
        self.assertEqual(self.tree(), self.after)


class Signals(FaultCase):
    def assert_stops(self, process, number):
        ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
        started = cpu_seconds() + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        process.send_signal(number)
        self.assertEqual(process.wait(timeout=TIMEOUT), -number)
        self.assertLess(cpu_seconds() - started, 4 if SANITIZED else 1)

    def logged(self, call):
        return lambda: (self.outside / "calls").exists() and any(
            seen.startswith(call) for seen in self.calls())

    def test_busy_runs_stop_and_leave_nothing(self):
        self.put("0.wav", wave(pcm() * 1000))
        self.tool("flac", "-s0", "0.wav", "-o", "old.flac")
        shutil.copy("0.wav", "1.wav")
        before = set(os.listdir())
        for arguments, number, system in [(["0.wav"], signal.SIGINT, NO_TMPFILE),
                                          (["-j1", "0.wav"], signal.SIGTERM, FILE_SYSTEMS[0]),
                                          (["--delete-input-file", "."], signal.SIGTERM,
                                           NO_TMPFILE),
                                          (["--recompress", "."], signal.SIGINT, NO_TMPFILE)]:
            process = self.spawn("-j2", "--backend=cpu", "-11", "--lax", *arguments, faults=system)
            self.wait_for(self.logged("tmpfile"))
            self.assert_stops(process, number)
            self.assertEqual(set(os.listdir()), before)

    def test_runs_that_wait_on_a_pipe_stop(self):
        os.mkfifo("pipe")
        self.put("long.wav", wave(pcm() * 100))
        for arguments, feed in [(["-", "-o", "x"], wave(pcm())[:9000]), (["-", "-o", "x"], b""),
                                (["pipe", "-o", "x"], b""), (["long.wav", "-o", "pipe"], b""),
                                (["-c0", "long.wav"], b"")]:
            process = self.spawn(*arguments, faults=NO_TMPFILE)
            process.stdin.write(feed)
            process.stdin.flush()
            self.wait_for(self.logged("create" if feed else "thread"))
            time.sleep(0.1)
            self.assert_stops(process, signal.SIGINT)
            self.assertIn(b"interrupted", process.stderr.read())
        self.assertEqual(sorted(os.listdir()), ["long.wav", "pipe", "x.partial.flac"])

    def test_killed_at_200_seeded_moments(self):
        choose, left_behind = random.Random(8), 0
        plans = []
        for name in "delete", "recompress", "replace":
            for system in FILE_SYSTEMS[:3]:
                self.cuflac(*self.arrange(name), faults=system)
                steps = sum(not call.startswith(("read", "thread")) for call in self.calls())
                plans += [(name, system, step) for step in range(1, steps + 1)]

        for name, system, step in choose.sample(plans, 200):
            with self.subTest(name=name, system=system, step=step):
                self.cuflac(choose.choice(["-j1", "-j2"]), *self.arrange(name),
                            status=-signal.SIGKILL,
                            faults=f"any:{step}:{step}:-{signal.SIGKILL},{system}")
                self.assert_nothing_lost(leftovers=True)
                leftovers = [content for path, content in self.tree().items() if path[0] == "."]
                left_behind += len(leftovers)
                if system == FILE_SYSTEMS[0] and "create" not in self.calls():
                    self.assertLessEqual(set(leftovers), set(self.after.values()))

                resume = ["--skip-existing"] if name == "delete" else []
                self.cuflac(*resume, *COMMANDS[name], stdout=subprocess.DEVNULL)
                self.assertEqual(self.tree(), self.after)
        self.assertGreater(left_behind, 0)


if __name__ == "__main__":
    verdict.main()
