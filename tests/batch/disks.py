"""Two inputs never share an output, also on disks whose names and inode numbers mislead."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import verdict
from containers import Sound, aiff
from harness import ProgramCase, pcm

FORCE = "--skip-existing", "-f", "--delete-input-file"


class AnyDisk(ProgramCase):
    def test_inputs_with_one_output_are_both_refused(self):
        self.put_wav("t.wav")
        self.put("t.aiff", aiff(Sound()))
        self.put_wav("d/t.wav", 1)
        os.symlink(".", "here")
        for names in (["t.aiff", "t.wav"], ["t.aiff", "here/d/../t.wav"], ["-c", "t.wav", "t.aiff"],
                      ["t.wav", "d/t.wav", "--output-dir", "new/../out"]):
            self.refused("(?s)also the output.*also the output", *FORCE, *names)

    def test_names_that_differ_in_case_are_two_files(self):
        names = self.put_wav("Take.wav", 1), self.put_wav("take.wav", 2)
        self.cuflac(*FORCE, *names)
        self.cuflac("--delete-input-file", self.put_flac("b.FLAC"))
        self.cuflac("--delete-input-file", "b.flac", "--output-dir", "moved")
        self.assertEqual(sorted(self.tree()), ["Take.flac", "moved/b.flac", "take.flac"])

    def test_outputs_that_meet_through_links(self):
        self.put_wav("a.wav", 1)
        self.put_wav("b.wav", 2)
        os.symlink("a.flac", "b.flac")
        self.assertEqual(self.statuses("-j1", *FORCE, "a.wav", "b.wav", status=1),
                         {"a.wav": "encoded", "b.wav": "failed"})
        self.assert_holds("a.flac", pcm(1))
        self.refused("also the output", *FORCE, self.put_wav("a.wav", 1), "b.wav")

    def test_hard_linked_outputs_are_two_files(self):
        os.link(self.put("a.flac", b"old"), "b.flac")
        self.cuflac("-f", self.put_wav("a.wav", 1), self.put_wav("b.wav", 2))
        self.assert_holds("a.flac", pcm(1))
        self.assert_holds("b.flac", pcm(2))

    def test_output_never_replaces_another_input(self):
        self.put_wav("a.wav", 1)
        self.put_flac("x/a.flac", 2)
        self.assertEqual(self.statuses("-f", "--output-prefix=x/", "a.wav", "x/a.flac", status=1),
                         {"a.wav": "failed", "x/a.flac": "encoded"})
        self.assert_holds("x/a.flac", pcm(2))

    def test_file_named_twice_is_encoded_once(self):
        self.assertEqual(self.statuses(self.put_wav("a.wav"), "."),
                         {"a.wav": "encoded", "./a.wav": "skipped"})

    def test_each_shard_sees_a_clash_with_another(self):
        names = self.put_wav("t.wav"), os.path.abspath(self.put("t.aiff", aiff(Sound())))
        before = self.tree()
        for count in range(2, 5):
            rows = [row for k in range(1, count + 1) for row in self.statuses(
                "--shard", f"{k}/{count}", *FORCE, *names, status=None).values()]
            self.assertEqual((rows, self.tree()), (["failed"] * 2, before))

    def test_output_that_was_written_meanwhile_is_not_replaced(self):
        for old in [], ["b.flac"]:
            self.start_afresh()
            for name in old:
                self.put(name, b"old")
            process = self.stopped("-fj1", self.put_wav("a.wav"), self.put_wav("b.wav"),
                                   faults=f"close:1:1:-{signal.SIGSTOP}")
            self.put("b.flac", b"the output of another input")
            process.send_signal(signal.SIGCONT)
            self.assertIn(b"written meanwhile", process.communicate()[1])
            self.assertEqual(Path("b.flac").read_bytes(), b"the output of another input")


class MountCase(ProgramCase):
    def mount(self, script, *tools):
        """Runs a script that mounts something on the folder `disk`."""
        if os.getuid() != 0 or not all(map(shutil.which, tools)):
            self.skipTest("needs root and " + " and ".join(tools))
        os.mkdir("disk")
        run = subprocess.run(["sh", "-ec", script], capture_output=True, check=False)
        if run.returncode != 0:
            self.skipTest(f"cannot mount: {run.stderr!r}")
        self.addCleanup(subprocess.run, ["umount", os.path.abspath("disk")], check=True)

    def assert_all_works(self):
        """Deleting, ReplayGain, work in place and decoding, twice over."""
        for seed in 1, 2:
            self.put_wav(f"disk/album/{seed}.wav", seed)
        self.cuflac("-w0", "--replay-gain", "--delete-input-file", "disk/album")
        self.assertEqual(len(self.tags("disk/album/1.flac")), 4)
        self.assertIn("2 recompressed", self.cuflac("-w", "--recompress", "disk/album").stderr)
        self.cuflac("-d", "--delete-input-file", "--discard-metadata", "disk/album")
        self.cuflac("-w", "disk/album")
        self.cuflac("-wf", "disk/album")
        self.cuflac("-w", *FORCE, "disk/album")
        self.assertEqual(sorted(os.listdir("disk/album")), ["1.flac", "2.flac"])
        self.assert_holds("disk/album/2.flac", pcm(2))


class IgnoringCase:
    def test_all_works(self):
        self.assert_all_works()

    def test_names_that_differ_in_case_clash(self):
        for number, names in enumerate([("Take", "take"), ("Éé", "éÉ"), ("CD/1", "cd/1")]):
            options = f"in{number}", "--output-dir", f"disk/{number}"
            for seed, name in enumerate(names):
                self.put_wav(f"in{number}/{name}.wav", seed)
            self.refused("(?s)also the output.*also the output", "--dry-run", *options)
            self.cuflac(f"in{number}/{names[0]}.wav", "--output-dir",
                        f"disk/{number}/{os.path.dirname(names[0])}")
            self.refused("(?s)also the output.*also the output", *FORCE, *options)
            rows = [row for k in (1, 2, 3) for row in self.statuses(
                "--shard", f"{k}/3", *FORCE, *options, status=None).values()]
            self.assertEqual(rows, ["failed"] * 2)

    def test_two_spellings_of_a_folder_clash(self):
        self.put_wav("disk/cd/t.wav")
        self.put("disk/cd/t.aiff", aiff(Sound()))
        self.refused("also the output", *FORCE, "disk/cd/t.wav", "disk/CD/t.aiff")

    def test_another_spelling_of_the_input_is_the_input(self):
        self.put_flac("disk/a.flac", 1)
        self.refused("the input itself", "--skip-existing", "--delete-input-file", "disk/a.FLAC")
        self.cuflac(*FORCE, "disk/a.FLAC")
        self.assert_holds("disk/a.FLAC", pcm(1))


class Ntfs(IgnoringCase, MountCase):
    def setUp(self):
        super().setUp()
        self.mount("truncate -s 8M ../image; mkntfs -FQq ../image;"
                   "lowntfs-3g -o ignore_case ../image disk", "mkntfs", "lowntfs-3g")


class Exfat(IgnoringCase, MountCase):
    def setUp(self):
        super().setUp()
        self.mount("truncate -s 8M ../image; mkfs.exfat ../image;"
                   "mount -o loop -t exfat-fuse ../image disk", "mkfs.exfat", "mount.exfat-fuse")


class Pool(MountCase):
    def setUp(self):
        super().setUp()
        self.mount('mkdir one two; mergerfs -o minfreespace=1M "$PWD/one:$PWD/two" disk',
                   "mergerfs")

    def test_all_works(self):
        self.assert_all_works()

    def test_input_under_another_path_is_not_its_own_copy(self):
        self.refused("the input itself", "--skip-existing", "--delete-input-file",
                     self.put_flac("one/a.flac"), "--output-dir", "disk")
        self.refused("the input itself", "--skip-existing", "--delete-input-file",
                     "disk/a.flac", "--output-dir", "one")

    def test_outputs_that_meet_in_the_pool(self):
        self.put_wav("one/t.wav", 1)
        self.put("one/t.aiff", aiff(Sound()))
        self.assertEqual(self.statuses("-j1", *FORCE, "one/t.wav", "disk/t.aiff", status=1),
                         {"one/t.wav": "encoded", "disk/t.aiff": "failed"})
        self.assert_holds("one/t.flac", pcm(1))


class MountedTwice(MountCase):
    def test_outputs_clash(self):
        self.mount("mkdir real; mount --bind real disk", "mount")
        self.put_wav("real/t.wav")
        self.put("real/t.aiff", aiff(Sound()))
        self.refused("(?s)also the output.*also the output", *FORCE, "real/t.wav", "disk/t.aiff")


if __name__ == "__main__":
    verdict.main()
