"""Audio from a pipe cannot be read again, so it survives however the run ends."""

import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

import verdict
from harness import BUILD, TIMEOUT, ProgramCase, needs, pcm, wave
from synthesis import RAW_CD as RAW

AUDIO = pcm() * 20
ENDLESS_WAV = wave(b"")[:-4] + b"\xff" * 4


class Recordings(ProgramCase):
    def record(self, *arguments, feed=AUDIO, **options):
        """Starts a run, and waits until it has begun to write. Its input stays open."""
        count = len(os.listdir())
        process = self.spawn("-s", *arguments, **options)
        process.stdin.write(feed)
        process.stdin.flush()
        self.wait_for(lambda: len(os.listdir()) > count)
        return process

    def interrupt(self, process, number=signal.SIGINT):
        process.send_signal(number)
        self.assertEqual(process.wait(60), -number)
        return process.stderr.read().decode()

    def assert_finished(self, path, audio=AUDIO):
        self.assert_holds(path, audio)
        length, md5 = self.tool("metaflac", "--show-total-samples", "--show-md5sum", path).split()
        self.assertEqual((int(length), int(md5, 16) != 0), (len(audio) // 4, True))

    def test_each_signal_finishes_it_and_older_files_stay(self):
        self.put("a.flac", b"old")
        for number, name, feed, options in [
                (signal.SIGINT, "a.partial.flac", AUDIO, RAW),
                (signal.SIGTERM, "a.2.partial.flac", ENDLESS_WAV + AUDIO + b"x", ["-j1"]),
                (signal.SIGHUP, "a.3.partial.flac", AUDIO,
                 [*RAW, "--until=10:00", "--replay-gain"])]:
            before = self.tree()
            process = self.record("-f", *options, "-", "-o", "a.flac", feed=feed,
                                  preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
            self.assertIn(f"kept as {name}", self.interrupt(process, number))
            self.assert_finished(name)
            self.assertLess(before.items(), self.tree().items())

    def test_a_pipe_that_states_its_length_and_ends_sooner(self):
        feed = wave(AUDIO * 20)[:44 + len(AUDIO)]
        process = self.record("-", "-o", "a.flac", feed=feed)
        self.wait_for(lambda: len(self.kept("a.partial.flac")) > len(AUDIO) - 4096 * 4)
        self.assertIn("kept as a.partial.flac", self.interrupt(process))

        slow = self.record("-", "-o", "b.flac", feed=feed)
        time.sleep(3.1)
        self.assertRegex(slow.communicate()[1], b"truncated.*kept as b.partial.flac")

        stopped_with_its_writer = self.record("-", "-o", "c.flac", feed=feed)
        stopped_with_its_writer.stdin.close()
        time.sleep(0.005)
        self.interrupt(stopped_with_its_writer)
        for path in "a.partial.flac", "b.partial.flac", "c.partial.flac":
            self.assert_finished(path)
            self.tool("flac", "-tsw", path)
            self.assertNotIn("sample_number=441000", " ".join(self.blocks(path, "SEEKTABLE")))

    def test_under_nohup_it_outlives_the_terminal(self):
        process = self.record(*RAW, "-", "-o", "a.flac",
                              preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        process.send_signal(signal.SIGHUP)
        process.communicate(AUDIO, 60)
        self.assertEqual(process.returncode, 0)
        self.assert_finished("a.flac", AUDIO * 2)

    def test_ogg_under_the_longest_name(self):
        process = self.record(*RAW, "--ogg", "-", "-o", "é" * 125 + ".oga")
        self.interrupt(process)
        self.assert_holds("é" * 121 + ".partial.oga", AUDIO)

    def test_standard_output_is_finished_too(self):
        with open(self.outside / "out.flac", "wb") as output:
            process = self.spawn("-s", *RAW, stdout=output)
        process.stdin.write(AUDIO * 3)
        process.stdin.flush()
        self.interrupt(process)
        self.assert_finished(str(self.outside / "out.flac"), AUDIO * 3)

    def test_device_that_never_waits_is_stopped(self):
        process = self.record(*RAW, "/dev/zero", "-o", "a.flac", feed=b"")
        self.wait_for(lambda: os.path.getsize("a.partial.flac") > 9000)
        self.interrupt(process)
        self.tool("flac", "-tsw", "a.partial.flac")

    def kept(self, path):
        return subprocess.run(["flac", "-dcsF", *RAW[:3], path], capture_output=True,
                              check=False).stdout

    def test_every_whole_block_is_written_while_the_input_stalls(self):
        audio = AUDIO[:7 * 4096 * 4]
        for options in (["-j1"], ["-j4"], ["--ogg"], ["-10", "-b4096"],
                        ["-11", "--lax", "--fixed-blocks"]):
            with self.subTest(options):
                self.start_afresh()
                whole = audio[:6 * 4096 * 4] if "-11" in options else audio  # its blocks are 8192
                partial = "a.partial.oga" if "--ogg" in options else "a.partial.flac"
                process = self.record(*options, *RAW, "-", "-o", partial.replace(".partial", ""),
                                      feed=audio + bytes(400))
                self.wait_for(lambda: self.kept(partial) == whole)
                self.interrupt(process, signal.SIGKILL)

    def test_a_slow_pipe_that_states_its_length_gives_the_file_s_bytes(self):
        options, content = ("-11", "--lax", "--fixed-blocks"), wave(AUDIO[:80000])
        process = self.record(*options, "-", "-o", "piped.flac", feed=content[:9000])
        time.sleep(1)
        process.communicate(content[9000:], TIMEOUT)
        self.cuflac(*options, self.put("a.wav", content))
        self.assertEqual(Path("piped.flac").read_bytes(), Path("a.flac").read_bytes())

    def test_a_block_is_written_within_a_second_while_bytes_trickle_in(self):
        process = self.record(*RAW, "-", "-o", "a.flac", feed=b"")
        self.wait_for(lambda: os.path.getsize("a.partial.flac") > 0)
        header = os.path.getsize("a.partial.flac")
        os.write(process.stdin.fileno(), AUDIO[:4096 * 4])
        for _ in range(200):
            os.write(process.stdin.fileno(), bytes(4))
            time.sleep(0.005)
            if os.path.getsize("a.partial.flac") > header:
                break
        self.interrupt(process, signal.SIGKILL)
        self.assertEqual(self.kept("a.partial.flac"), AUDIO[:4096 * 4])

    def test_with_searched_block_sizes_only_one_span_waits(self):
        span = 147456 * 4
        audio = (AUDIO * 3)[:2 * span + 40000]
        process = self.record("-9", "-j4", *RAW, "-", "-o", "a.flac", feed=audio)
        self.wait_for(lambda: self.kept("a.partial.flac") == audio[:2 * span])
        self.interrupt(process, signal.SIGKILL)

    def test_the_pace_of_the_input_changes_no_byte(self):
        for options in [], ["--ogg"], ["-9"]:
            self.start_afresh()
            self.cuflac(*options, *RAW, "-", "-o", "fast", feed=AUDIO)
            process = self.record(*options, *RAW, "-", "-o", "slow", feed=AUDIO[:50001])
            time.sleep(0.25)
            process.communicate(AUDIO[50001:], 60)
            self.assertEqual(self.tree()["slow"], self.tree()["fast"], options)

    def test_full_disk_leaves_whole_frames(self):
        run = self.cuflac(*RAW, "-", "-o", "a.flac", feed=AUDIO, status=1, preexec_fn=lambda:
                          resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000)))
        self.assertRegex(run.stderr, "too large.*kept as a.partial.flac")
        kept = self.decoded("a.partial.flac")
        self.assertTrue(len(kept) >= 3 * 16384 and AUDIO.startswith(kept))

    def test_end_in_mid_sample(self):
        for name, options, feed in ("a", RAW, AUDIO), ("b", [], ENDLESS_WAV + AUDIO):
            run = self.cuflac(*options, "-", "-o", name + ".flac", feed=feed + b"xyz", status=1)
            self.assertRegex(run.stderr, f"within a sample.*kept as {name}.partial.flac")
            self.assert_finished(name + ".partial.flac")

    @needs("ffmpeg")
    @unittest.skipUnless((BUILD / ".libs/libcuflac-libav.so").exists(), "needs the module")
    def test_a_container_that_must_be_copied_first_survives_as_it_came(self):
        content = self.tool("ffmpeg", "-i", "-", "-c:a", "pcm_s16le", "-f", "matroska", "-",
                            feed=wave(AUDIO))
        start = content[:len(content) // 2]
        for number, name in (signal.SIGKILL, "a.partial.mka"), (signal.SIGINT, "a.2.partial.mka"):
            process = self.record("-", "-o", "a.flac", feed=start)
            self.wait_for(lambda: os.path.getsize(name) == len(start))
            self.interrupt(process, number)
            self.assertEqual(self.tree()[name], start)
        before = self.tree()
        self.cuflac("-", "-o", "a.flac", feed=content)
        self.assert_finished("a.flac")
        self.assertEqual(self.tree().keys() - before.keys(), {"a.flac"})
        run = self.cuflac("-", "-o", "a.flac", feed=content, status=1)
        self.assertRegex(run.stderr, "exists.*kept as a.3.partial.mka")

    def test_name_that_is_taken_meanwhile(self):
        process = self.record(*RAW, "-", "-o", "a.flac")
        self.put("a.flac", b"another")
        self.assertIn(b"kept as a.partial.flac", process.communicate()[1])
        self.assert_finished("a.partial.flac")

    def test_only_a_failure_with_audio_leaves_a_partial_file(self):
        self.interrupt(self.record(*RAW, "-", "-o", "a.flac", feed=b""))
        self.refused("truncated", "-", "-o", "a.flac", feed=wave(AUDIO)[:-4])
        self.cuflac(*RAW, "-", "-o", "a.flac", feed=AUDIO)
        self.assertEqual(os.listdir(), ["a.flac"])
        self.assert_finished("a.flac")


if __name__ == "__main__":
    verdict.main()
