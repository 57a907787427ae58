"""Loudness, albums, and one gain for an album whatever happens to a run."""

import fcntl
import os
import re
import resource
import signal
import struct
import subprocess
import time

import verdict
from containers import Sound, chunk, format_body, riff
from harness import ProgramCase, needs, pcm, wave


class ReplayGain(ProgramCase):
    def put_track(self, path, level):
        return self.put(path, wave(pcm(3, level=level) * 15))

    def gains(self, path):
        return {name[len("REPLAYGAIN_"):]: float(value.split()[0])
                for name, value in (tag.split("=") for tag in self.tags(path))
                if name.startswith("REPLAYGAIN_")}

    @needs("ffmpeg")
    def test_agrees_with_ffmpeg(self):
        def gain(*paths):
            run = subprocess.run(
                ["ffmpeg", "-nostdin", *(word for path in paths for word in ("-i", path)),
                 "-filter_complex", f"concat=n={len(paths)}:v=0:a=1,ebur128", "-f", "null", "-"],
                capture_output=True, check=True)
            return -18 - float(re.findall(rb"I: +(\S+) LUFS", run.stderr)[-1])

        self.cuflac("--replay-gain", self.put_track("a.wav", 0.5), self.put_track("b.wav", 0.25))
        quiet = self.gains("b.flac")
        self.assertAlmostEqual(quiet["TRACK_GAIN"], gain("b.wav"), delta=0.1)
        self.assertAlmostEqual(quiet["ALBUM_GAIN"], gain("a.wav", "b.wav"), delta=0.15)
        self.assertAlmostEqual(quiet["TRACK_PEAK"], 0.25, delta=0.001)
        self.assertAlmostEqual(quiet["ALBUM_PEAK"], 0.5, delta=0.001)

    def test_each_folder_is_an_album(self):
        for path, level in ("x/a.wav", 0.5), ("x/b.wav", 0.25), ("y/c.wav", 0.25):
            os.utime(self.put_track(path, level), (5, 5))
        self.put("z/silent.wav", wave(bytes(100000)))
        rows = self.results("--replay-gain", "--no-padding", "--delete-input-file", "-j3", ".")
        a, b, c = map(self.gains, ["x/a.flac", "x/b.flac", "y/c.flac"])
        self.assertEqual((a["ALBUM_GAIN"], c["ALBUM_GAIN"]), (b["ALBUM_GAIN"], b["TRACK_GAIN"]))
        self.assertLess(a["TRACK_GAIN"], a["ALBUM_GAIN"])
        self.assertEqual(set(self.gains("z/silent.flac").values()), {0})
        self.assertEqual({row["output"][2:]: row["output_bytes"] for row in rows.values()},
                         {path: len(content) for path, content in self.tree().items()})
        self.assertEqual(os.path.getmtime("x/a.flac"), 5)
        self.assert_holds("x/a.flac", pcm(3, level=0.5) * 15)

        self.cuflac("--replay-gain", "x/b.flac", "-o", "again.flac")
        self.assertEqual(self.tags("again.flac"), self.tags("y/c.flac"))

    def test_album_with_a_failed_track(self):
        self.put_track("a.wav", 0.5)
        self.put("b.wav", b"bad")
        options = "--replay-gain", "--delete-input-file", "--skip-existing", "."
        self.assertIn("no album gain", self.cuflac(*options, status=1).stderr)
        self.assertEqual(set(self.gains("a.flac")), {"TRACK_GAIN", "TRACK_PEAK"})
        self.put_track("b.wav", 0.25)
        self.cuflac(*options)
        self.assertEqual(self.gains("a.flac")["ALBUM_GAIN"], self.gains("b.flac")["ALBUM_GAIN"])
        self.assertEqual(sorted(os.listdir()), ["a.flac", "b.flac"])

    def test_a_warning_while_encoding_can_be_an_error(self):
        self.put_track("a.wav", 0.5)
        self.put("cover.jpg", b"no picture")
        self.refused("treated as an error", "-w", "--replay-gain", "--folder-cover", "a.wav")

    def put_album(self):
        self.start_afresh()
        for name, level in ("a.wav", 0.5), ("b.wav", 0.25), ("c.wav", 0.1):
            self.put_track(name, level)

    def test_rerun_after_a_kill_at_any_step_gives_the_same_album(self):
        command = "-0", "-j1", "--replay-gain", "--delete-input-file", "."
        self.put_album()
        self.cuflac(*command, faults="none:1:1:0")
        finished, calls = self.tree(), self.calls()
        for call in "link", "unlink":
            for number in range(1, calls.count(call) + 1):
                for rerun in "--skip-existing", "-f":
                    self.put_album()
                    self.cuflac(*command, faults=f"{call}:{number}:{number}:-9", status=-9)
                    self.cuflac(rerun, *command, faults="sync-folder:1:1:-9", status=-9)
                    self.cuflac(rerun, *command)
                    self.assertTrue(self.tree() == finished, (call, number, rerun))

    def test_two_runs_at_once_take_turns(self):
        command = "-0", "-j1", "--replay-gain", "--delete-input-file", "."
        self.put_album()
        self.cuflac(*command)
        finished = self.tree()
        for moment in "tmpfile:2:2", "link:2:2", "sync-folder:3:3":
            for options in [], ["--skip-existing"], ["-f"]:
                self.put_album()
                first = self.stopped(*command, faults=f"{moment}:-{signal.SIGSTOP}")
                second = self.spawn(*options, *command)
                time.sleep(0.1)
                first.send_signal(signal.SIGCONT)
                self.assertEqual(first.wait(), 0)
                second.wait()
                self.assertTrue(self.tree() == finished, (moment, options))

    def test_a_locked_album_holds_up_no_other(self):
        for threads in "-j1", "-j2":
            self.start_afresh()
            for number in range(12):
                self.put_wav(f"A/{number:02}.wav", samples=100)
                self.put_wav(f"B/{number:02}.wav", samples=100)
            with open("A/11.wav", "rb") as last:
                fcntl.flock(last, fcntl.LOCK_EX)
                process = self.spawn(threads, "--replay-gain", ".", faults="none:1:1:0")
                self.wait_for(lambda: len(os.listdir("B")) == 24)
                self.assertEqual(len(os.listdir("A")), 12)
            self.assertEqual((process.wait(), len(os.listdir("A"))), (0, 24))

    def test_an_album_is_tagged_before_it_is_published(self):
        for number in range(300):
            self.put_wav(f"{number}.wav", samples=100)
        self.cuflac("--replay-gain", ".", faults="none:1:1:0", preexec_fn=lambda:
                    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1024)))
        self.assertEqual((self.calls().count("tmpfile"), self.calls().count("rename")), (300, 0))

    def test_an_album_with_too_many_files_to_hold_open_gets_the_same_tags(self):
        trees = []
        for limit in 1024, 16:
            self.start_afresh()
            for number in range(20):
                self.put_track(f"{number}.wav", 0.04 * number)
            self.cuflac("-0", "--replay-gain", "--delete-input-file", ".", preexec_fn=lambda:
                        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
            self.cuflac("-5", "--replay-gain", "--recompress", ".", preexec_fn=lambda:
                        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
            trees.append(self.tree())
        self.assertTrue(trees[0] == trees[1] and len(trees[0]) == 20)

    def test_gain_follows_the_files_that_are_named_together(self):
        self.put_album()
        self.cuflac("--replay-gain", ".")
        self.cuflac("-f", "--replay-gain", "a.wav")
        self.cuflac("-f", "--replay-gain", "b.flac")
        for path in "a.flac", "b.flac":
            self.assertEqual(self.gains(path)["ALBUM_GAIN"], self.gains(path)["TRACK_GAIN"])
        options = "--replay-gain", "--skip-existing", "."
        self.assertEqual(list(self.statuses(*options).values()), ["encoded", "encoded", "skipped"])
        self.assertEqual(list(self.statuses(*options).values()), ["skipped"] * 3)
        self.assertEqual(len({self.gains(name + ".flac")["ALBUM_GAIN"] for name in "abc"}), 1)

    def test_loudness_follows_the_speakers(self):
        def gain(mask, *playing):
            tone = memoryview(pcm(3) * 5).cast("h")[::2]
            audio = b"".join(struct.pack(f"<{len(playing)}h", *(on * value for on in playing))
                             for value in tone)
            self.cuflac("-f0", "--replay-gain", self.put("a.wav", riff(
                chunk(b"fmt ", format_body(Sound(channels=len(playing)), mask)),
                chunk(b"data", audio))))
            return self.gains("a.flac")["TRACK_GAIN"]

        pair = gain(0x3, 1, 1)
        for decibels, mask, *playing in [
                (0, 0x4, 1), (0, 0xB, 1, 1, 1), (0, 0x107, 0, 0, 1, 1), (-1.49, 0x33, 0, 0, 1, 1),
                (-1.49, 0x60F, 0, 0, 0, 1, 1, 1), (0, 0x633, 0, 0, 1, 1, 0, 0)]:
            self.assertAlmostEqual(gain(mask, *playing), pair + decibels, delta=0.02, msg=mask)

    def test_kept_output_whose_tags_do_not_fill_their_block(self):
        self.cuflac("--no-seektable", "-TA=1", self.put_track("a.wav", 0.5))
        old = self.tree()["a.flac"]
        size = int.from_bytes(old[43:46], "big")
        for spare in 1, 30:
            self.put("a.flac", old[:43] + (size + spare).to_bytes(3, "big") + old[46:46 + size] +
                     bytes(spare) + old[46 + size:])
            self.cuflac("--replay-gain", "--skip-existing", "a.wav")
            self.assertEqual((self.tags("a.flac")[0], len(self.gains("a.flac"))), ("A=1", 4))
            self.assert_holds("a.flac", pcm(3, level=0.5) * 15)

    def test_not_to_a_pipe(self):
        self.refused("ReplayGain", "--replay-gain", "-c", self.put_wav("a.wav"))


if __name__ == "__main__":
    verdict.main()
