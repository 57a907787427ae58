"""Folders, lists, resuming, shards and testing."""

import hashlib
import os
import resource
import shutil
import subprocess
import time
import unittest
from pathlib import Path

import verdict
from containers import Sound, chunk, info, png, wav
from harness import PROGRAM, SANITIZED, SOURCE, ProgramCase, needs, obey_permissions, pcm, wave


class Walks(ProgramCase):
    def test_tree_is_mirrored(self):
        wanted = ["a.wav", "x/B.WAV", "x/y z/c.Wave", ".hidden/d.wav"]
        for seed, name in enumerate(wanted):
            self.put_wav("in/" + name, seed)
        for name in "notes.txt", "x/._B.WAV", "old.flac":
            self.put("in/" + name, b"not audio")
        os.mkfifo("in/pipe.wav")

        self.assertIn("4 encoded, 0 skipped, 0 failed",
                      self.cuflac("in", "--output-dir", "in/o").stderr)
        outputs = [str(Path("in/o", name).with_suffix(".flac")) for name in wanted]
        self.assertEqual({name for name in self.tree() if name.startswith("in/o/")}, set(outputs))
        for seed, output in enumerate(outputs):
            self.assert_holds(output, pcm(seed))
        self.assertEqual(len(self.results("in/")), 4)
        self.assert_holds("in/x/B.flac", pcm(1))

    def test_links_are_followed_and_loops_end(self):
        self.put_wav("top/in/z/a.wav")
        self.put_wav("top/beside.wav")
        self.put_wav("elsewhere/b.wav")
        for target, link in ("..", "z/loop"), ("z", "alias"), ("..", "up"), ("../../elsewhere",
                                                                             "far"):
            os.symlink(target, "top/in/" + link)
        self.assertEqual(set(self.results("top/in")), {"top/in/z/a.wav", "top/in/far/b.wav"})
        said = self.cuflac("-f", "top/in").stderr.replace("\\", "/")
        for link in "z/loop", "alias", "up":
            self.assertIn(f"top/in/{link}/: warning: left out", said)

    def test_a_run_that_takes_none_of_the_audio_fails(self):
        self.put("lossy/a.mp3", b"")
        self.put_flac("done/a.flac")
        self.put_wav("pcm/a.wav")
        for line in "lossy", "done", "-d pcm", "--recompress pcm", "-t lossy", "--split done":
            self.refused("none of a kind", *line.split())
        self.cuflac("--delete-input-file", "done")

    @needs("ffmpeg")
    def test_other_codecs_are_tested_and_converted_where_they_lie(self):
        os.mkdir("in")
        for name, codec in ("a.m4a", "alac"), ("b.wv", "wavpack"), ("c.m4a", "aac"):
            self.tool("ffmpeg", "-i", self.put_wav("x.wav"), "-c:a", codec, "-bitexact",
                      "in/" + name)
        if self.results("-t", "in/a.m4a", status=None)["in/a.m4a"]["error_code"] == "no_module":
            self.skipTest("needs the module for other codecs")
        self.assertEqual(self.statuses("-t", "in"),
                         {"in/a.m4a": "tested", "in/b.wv": "tested", "in/c.m4a": "skipped"})
        self.refused("lossy", "-t", "in/c.m4a")
        for _ in range(2):
            self.cuflac("--delete-input-file", "--replay-gain", "in")
        self.assertEqual(sorted(os.listdir("in")), ["a.flac", "b.flac", "c.m4a"])
        self.assert_holds("in/a.flac", pcm())

    def test_unreadable_folder_fails_and_the_rest_goes_on(self):
        self.put_wav("in/a.wav")
        os.mkdir("in/locked", 0)
        self.assertEqual(self.statuses("in", status=1, preexec_fn=obey_permissions),
                         {"in/a.wav": "encoded", "in/locked/": "failed"})

    def test_empty_folder_warns(self):
        self.assertIn("found no", self.cuflac(".").stderr)

    def test_lists(self):
        names = [self.put_wav(name) for name in ("a.wav", " b .wav", "d/c.wav")]
        for text, options in [(b"\xef\xbb\xbfa.wav\r\n\r\n b .wav\r\n \t\r\nd", []),
                              (b"a.wav\n b .wav\nd/c.wav\n", []),
                              (b"a.wav\0 b .wav\0\0d/c.wav\0", ["--null"])]:
            self.assertEqual(set(self.results("-f", "--files-from", "-", *options, feed=text)),
                             set(names))
        self.refused("--null", "--files-from", self.put("list", b"a.wav\0"))
        self.refused("UTF-16", "--files-from", self.put("list", "a.wav".encode("utf-16")))
        self.assertEqual(self.results("--files-from", self.put("list", b"")), {})

    def test_dry_run_changes_nothing(self):
        self.put_wav("in/x/a.wav")
        run = self.cuflac("--dry-run", "--delete-input-file", "in", "--output-dir", "out")
        self.assertEqual(run.stdout, b"in/x/a.wav -> out/x/a.flac\n")
        self.assertEqual((os.listdir(), list(self.tree())), (["in"], ["in/x/a.wav"]))


class Results(ProgramCase):
    def test_json_fields(self):
        row = self.results(self.put_wav("a.wav"), "-b", "1000")["a.wav"]
        self.assertEqual(row, {
            "input": "a.wav", "output": "a.flac", "status": "encoded", "error": None,
            "samples": 6000, "input_bytes": 24044, "output_bytes": os.path.getsize("a.flac"),
            "verified": True, "verifier": "libflac", "gpu_frames": 0, "cpu_frames": 6,
            "error_code": None, "warnings": [], "sample_rate": 44100, "channels": 2,
            "bits_per_sample": 16, "md5": hashlib.md5(pcm()).hexdigest()})
        for arguments in "-t a.flac", "--recompress a.flac", "--skip-existing a.wav":
            other, = self.results(*arguments.split()).values()
            self.assertEqual(other["md5"], row["md5"], arguments)
        row = self.results("-f", "--no-verify", "--no-md5-sum", "a.wav")["a.wav"]
        self.assertEqual((row["verified"], row["verifier"], row["md5"]), (False, None, None))
        self.assertIn("MD5", self.results("-t", "a.flac")["a.flac"]["warnings"][0])

        self.put("cut.wav", wave(pcm())[:999])
        rows = self.results("a.wav", "cut.wav", "no.wav", self.put("b.txt", b"text"), status=1)
        self.assertEqual({name: row["error_code"] for name, row in rows.items()}, {
            "a.wav": "exists", "cut.wav": "input", "no.wav": "system", "b.txt": "unknown_format"})

    def test_comparing_finds_each_difference_and_changes_nothing(self):
        for name in "same", "sample", "longer", "gone":
            self.put_wav(f"in/{name}.wav")
        command = "in", "--output-dir", "out", "--replay-gain"
        self.cuflac(*command)
        self.put("in/sample.wav", wave(b"\1" + pcm()[1:]))
        self.put("in/longer.wav", wave(pcm() + bytes(4)))
        os.remove("out/gone.flac")
        before = self.tree()
        rows = self.results("--compare", "-f", "--delete-input-file", *command, status=1)
        self.assertEqual([name for name, row in rows.items() if row["error_code"] != "verify"],
                         ["in/same.wav"])
        self.assertEqual(rows["in/same.wav"]["status"], "compared")
        self.assertEqual(self.tree(), before)
        self.refused("no second file", "--compare", "out/same.flac")

    def test_bad_files_leak_nothing_into_the_next(self):
        for number in range(6):
            self.put(f"{number}a.wav", wave(pcm(number), info(INAM=b"Tagged")))
            self.put(f"{number}b.wav", wave(pcm(number), info(INAM=b"Cut"))[:-999])
            self.put(f"{number}c.wav", wav(Sound(channels=1, depth=24, rate=8000)))
        self.cuflac("0c.wav", "-o", "alone")
        for threads in "-j1", "-j3":
            run = self.cuflac(threads, "-f", ".", status=1)
            self.assertRegex(run.stderr, "5b.wav: .*\n(?s:.*)12 encoded, 0 skipped, 6 failed")
            for number in range(6):
                self.assert_holds(f"{number}a.flac", pcm(number))
                self.assertFalse(os.path.exists(f"{number}b.flac"))
                self.assertEqual(Path(f"{number}c.flac").read_bytes(), Path("alone").read_bytes())

    def test_many_files_with_few_descriptors(self):
        for number in range(700):
            self.put_wav(f"{number}.wav", samples=20)
        rows = self.statuses("-j16", ".", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_NOFILE, (24, 24)))
        self.assertEqual(list(rows.values()), ["encoded"] * 700)


class Resources(ProgramCase):
    def test_spinning_disk_is_read_ahead(self):
        if os.major(os.stat(".").st_dev) == 0:
            self.skipTest("needs a scratch folder on a disk")
        for name in "a.wav", "b.wav":
            self.put(name, wave(bytes(2 << 20)))
        for spins, steps in (b"1", 2 * 16), (b"0", 0):
            self.cuflac("-f0", "-j2", ".", env=self.environment(
                "none:1:1:0", FAULT_ROTATIONAL=self.put("spins", spins)))
            self.assertEqual(self.calls().count("prefetch"), steps)

    @unittest.skipIf(SANITIZED, "the sanitizers take memory of their own")
    def test_large_pictures_do_not_add_up(self):
        self.put("cover", png() + bytes(15 << 20))
        self.put_flac("0.flac", 0, "--picture=cover")
        os.mkdir("out")
        for number in range(1, 49):
            os.link("0.flac", f"{number}.fla")
            os.symlink("/dev/null", f"out/{number}.flac")
        process = self.spawn("-j16", "--backend=cpu", "--output-dir=out", *Path().glob("*.fla"))
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual((status, process.stderr.read()[:10]), (0, b"48 encoded"))
        self.assertLess(usage.ru_maxrss, 400 << 10)


class Resuming(ProgramCase):
    def test_complete_outputs_are_skipped(self):
        self.put_flac("a.flac")
        self.cuflac("--no-md5-sum", self.put_wav("b.wav"))
        self.put("c.flac", self.cuflac(feed=wave(pcm())).stdout)
        before = self.tree()
        self.assertEqual(
            self.statuses("--skip-existing",
                          *map(self.put_wav, ["a.wav", "b.wav", "c.wav", "d.wav"])),
            {"a.wav": "skipped", "b.wav": "skipped", "c.wav": "skipped", "d.wav": "encoded"})
        self.assertLess(before.items(), self.tree().items())

    def test_half_written_outputs_are_not_done(self):
        whole = Path(self.put_flac("whole")).read_bytes()
        unfinished = whole[:26] + bytes(16) + whole[42:]
        other = Path(self.put_flac("other", 1)).read_bytes()
        self.put_wav("a.wav")
        for content in (b"", whole[:20], whole[:-1], whole[:-3000], unfinished[:-3000], other,
                        whole[:-3000] + bytes(3000), wave(pcm()),
                        self.cuflac(feed=wave(pcm()[:4096 * 4])).stdout):
            self.put("a.flac", content)
            self.refused("not a complete copy.*-f", "--skip-existing", "a.wav")
            self.refused("not a complete copy", "--skip-existing", "--delete-input-file", "a.wav")
            self.assertEqual(self.statuses("--skip-existing", "-f", "a.wav"), {"a.wav": "encoded"})
            self.assert_holds("a.flac", pcm())

    def test_an_output_that_is_older_than_its_input_is_read_in_full(self):
        self.cuflac(self.put("a.wav", wave(pcm() + bytes(40000))))
        before = os.stat("a.wav")
        time.sleep(0.02)
        self.put("a.wav", wave(pcm(1) + bytes(40000)))
        self.refused("samples differ", "--skip-existing", "a.wav")
        os.utime("a.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
        self.refused("samples differ", "--skip-existing", "a.wav")

    def test_tags_and_chunks_count_too(self):
        def put(title, scene):
            return self.put("a.wav", wave(pcm(), info(INAM=title), chunk(b"iXML", scene)))

        self.cuflac("--keep-foreign-metadata", put(b"Old", b"<a/>"))
        self.tool("metaflac", "--set-tag=ARTIST=Added later", "a.flac")
        for check in "--skip-existing", "--compare":
            self.cuflac(check, put(b"Old", b"<a/>"))
            self.refused("lacks.* the tag TITLE", check, put(b"New", b"<a/>"))
            self.refused("lacks the chunk iXML", check, put(b"Old", b"<b/>"))

    def test_deleting_compares_all_of_an_existing_output(self):
        self.put_flac("a.flac")
        self.put("a.wav", wave(b"\1\2\3\4" + pcm()[4:]))
        self.refused("samples differ", "--skip-existing", "--delete-input-file", "a.wav")
        self.cuflac("--skip-existing", "--delete-input-file", self.put_wav("a.wav"))
        self.assertEqual(os.listdir(), ["a.flac"])


class Shards(ProgramCase):
    def setUp(self):
        super().setUp()
        self.names = {self.put_wav(f"in/{number % 8} 'x/{number}.wav", samples=20)
                      for number in range(48)}

    def shares(self, *options):
        return [set(self.results("--dry-run", "--shard", f"{k}/3", *options)) for k in (1, 2, 3)]

    def test_shares_are_complete_and_stable(self):
        shares = self.shares("in")
        self.assertEqual(sorted(name for share in shares for name in share), sorted(self.names))
        self.assertEqual(list(map(len, shares)), [16, 17, 15])
        gone = set(sorted(self.names)[::3])
        for name in gone:
            os.remove(name)
        os.rename("in", "moved")
        self.assertEqual(self.shares("moved/"),
                         [{"moved" + name[2:] for name in share - gone} for share in shares])

    def test_clashes_and_albums_stay_together(self):
        for share in self.shares("in", "--replay-gain"):
            self.assertEqual(len(share), 6 * len({os.path.dirname(name) for name in share}))
        for name in self.names:
            shutil.copy(name, name[:-3] + "aif")
        for k in 1, 2, 3:
            self.assertEqual(set(self.statuses("--shard", f"{k}/3", "in", status=1).values()),
                             {"failed"})

    def run_script(self, script, *arguments, **names):
        (self.outside / "bin").mkdir(exist_ok=True)
        if not (self.outside / "bin/cuflac").exists():
            (self.outside / "bin/cuflac").symlink_to(PROGRAM)
        names = self.environment(PATH=f"{self.outside}/bin:{os.environ['PATH']}",
                                 HOME=str(self.outside), **names)
        return subprocess.run([SOURCE / "samples" / script, *arguments], env=names,
                              capture_output=True, check=False)

    @needs("parallel")
    def test_gnu_parallel_script(self):
        os.rename("in", "it's $(here) {}")
        run = self.run_script("parallel_shards.sh", "it's $(here) {}", "out {#}", "3", "-T",
                              "A={} b")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual((len(run.stdout.splitlines()), len(list(Path("out {#}").rglob("*.flac")))),
                         (48, 48))
        self.assertEqual(self.tags("out {#}/0 'x/0.flac"), ["A={} b"])
        self.put("it's $(here) {}/bad.wav", b"bad")
        self.assertEqual(
            self.run_script("parallel_shards.sh", "it's $(here) {}", "out {#}", "3").returncode, 1)

    def slurm_array(self, output, *tasks, **names):
        """The exit statuses of the script, under the variables that Slurm sets for each task."""
        names.update(SLURM_ARRAY_TASK_MIN=str(min(tasks)), SLURM_ARRAY_TASK_MAX=str(max(tasks)),
                     SLURM_ARRAY_TASK_COUNT=str(len(tasks)), SLURM_CPUS_PER_TASK="2")
        return [self.run_script("slurm_shards.sh", "in", output, SLURM_ARRAY_TASK_ID=str(task),
                                **names).returncode for task in tasks]

    def test_slurm_arrays_leave_no_shard_out(self):
        self.assertEqual(self.slurm_array("from 0", 0, 1), [0, 0])
        self.assertEqual(self.slurm_array("from 1", 1, 2), [0, 0])
        self.assertEqual(self.slurm_array("gaps", 1, 3), [1, 1])
        self.assertEqual(self.slurm_array("gaps", 1, 3, SHARDS="3"), [0, 0])
        self.assertEqual(self.slurm_array("gaps", 2, SHARDS="3"), [0])
        for output in "from 0", "from 1", "gaps":
            self.assertEqual(len(list(Path(output).rglob("*.flac"))), 48)


class Testing(ProgramCase):
    def test_a_test_that_proves_little_warns(self):
        whole = Path(self.put_flac("whole.flac")).read_bytes()
        os.mkdir("empty")
        for words, *arguments in [
                ("no MD5", self.put("a.flac", whole[:26] + bytes(16) + whole[42:])),
                ("no length", self.put("b.flac", whole[:22] + bytes(4) + whole[26:])),
                ("no checksum", self.put_wav("c.wav")),
                ("only a part", "--until=5", "whole.flac"), ("found no", "empty"),
                ("found no", "--shard=1/2", "empty"),
                ("found no", "--files-from", self.put("list", b"\n"))]:
            self.assertRegex(self.cuflac("-t", *arguments).stderr, f"warning.*{words}")
            self.refused(words, "-tw", *arguments)

    def test_damage_is_given_as_a_time(self):
        self.cuflac("-b4410", self.put("a.wav", wave(pcm(0, 4410) * 30)))
        content = bytearray(Path("a.flac").read_bytes())
        content[len(content) * 101 // 200] ^= 0xFF
        self.refused(r"found at 0:01\.[45]0", "-t", self.put("a.flac", content))

    def test_nothing_is_amiss_in_an_empty_stream_or_an_empty_shard(self):
        self.cuflac("--delete-input-file", self.put_wav("a.wav", samples=0))
        for shard in "1/2", "2/2":
            self.cuflac("-tw", "--shard", shard, ".")


class Parts(ProgramCase):
    def test_positions_in_the_whole_are_dropped(self):
        self.put_flac("a.flac", 0, "-T", "cuesheet=TRACK 01", "-T", "TIME_REFERENCE=5", "-T", "A=b")
        self.assertIn("cue sheet", self.cuflac("--skip=1", "a.flac", "-o", "end.flac").stderr)
        self.assertEqual(self.tags("end.flac"), ["A=b"])
        self.cuflac("--until=9", "a.flac", "-o", "start.flac")
        self.assertEqual(self.tags("start.flac"), ["TIME_REFERENCE=5", "A=b"])


if __name__ == "__main__":
    verdict.main()
