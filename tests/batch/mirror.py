"""--mirror, --folder-cover, and what a plain walk says of the rest."""

import os
import struct
from pathlib import Path

import verdict
from containers import chunk, riff
from harness import ProgramCase, obey_permissions, pcm, wave

MIRROR = "--mirror", "in", "--output-dir", "out"
RECORD = "cuflac-record"
GIF = b"GIF89a" + struct.pack("<HH", 3, 2) + b"\x80\0\0" + bytes(6) + b";"
MU_LAW = riff(chunk(b"fmt ", struct.pack("<HHIIHH", 7, 1, 8000, 8000, 1, 8)), chunk(b"data", b"ab"))


class Mirror(ProgramCase):
    def changed(self, *options, **more):
        return {name: status for name, status in self.statuses(*MIRROR, *options, **more).items()
                if status != "skipped"}

    def album_gains(self):
        return {path.stem: [tag for tag in self.tags(str(path)) if "ALBUM_GAIN" in tag][0]
                for path in Path("out").rglob("*.flac")}

    def test_audio_is_encoded_and_all_else_is_copied(self):
        self.put_wav("in/a/x.WAV")
        self.put_flac("in/a/large.flac")
        self.cuflac("-10", "--no-padding", self.put_wav("small.wav"), "-o", "in/small.flac")
        copies = {"a/x.log": b"rip", "a/._x.WAV": b"fork", "b/c/x.mp3": b"ID3", ".hidden": b"",
                  "README": b"text", "phone.wav": MU_LAW, "game.ogg": b"not Ogg"}
        for name, content in copies.items():
            self.put("in/" + name, content)
        self.assertIn("3 to be encoded, 7 to be copied", self.cuflac("--dry-run", *MIRROR).stderr)
        self.assertFalse(os.path.exists("out"))
        self.assertIn("2 encoded, 8 copied", self.cuflac("-w", *MIRROR).stderr)
        for name in *copies, "small.flac":
            self.assertEqual(Path("out", name).read_bytes(), Path("in", name).read_bytes())
        self.assert_holds("out/a/x.flac", pcm())
        self.assertLess(os.path.getsize("out/a/large.flac"), os.path.getsize("in/a/large.flac"))
        self.assertEqual(self.changed(), {})
        self.assertEqual(set(self.changed("--compare").values()), {"compared"})
        self.put("out/README", b"test")
        self.assertIn("README does not match", self.cuflac("--compare", *MIRROR, status=1).stderr)
        self.refused("README has been edited", *MIRROR)
        self.assertEqual(self.changed("-f", "--skip-existing"), {"in/README": "copied"})

    def test_refused_audio_fails_every_time(self):
        self.put("in/cut.wav", wave(pcm())[:999])
        self.put("in/junk.flac", b"junk")
        for _ in range(2):
            self.assertEqual(set(self.changed(status=1).values()), {"failed"})
        self.assertEqual(list(Path("out").rglob("*")), [])

    def test_folders_that_share_an_id(self):
        names = "a/1", "b/1", "b/c/1"
        for seed, name in enumerate(names):
            self.put_wav(f"in/{name}.wav", seed)
        os.symlink("..", "in/a/loop")
        disk = self.environment("none:1:1:0", FAULT_ONE_FOLDER_ID="1")
        for summary in "3 encoded", "3 skipped":
            self.assertRegex(self.cuflac("--prune", *MIRROR, env=disk).stderr,
                             f"(?s)in/a/loop/: warning: left out.*{summary}")
        for seed, name in enumerate(names):
            self.assert_holds(f"out/{name}.flac", pcm(seed))

    def test_a_mirror_inside_its_source(self):
        self.put_wav("in/a.wav")
        for _ in range(2):
            self.cuflac("--mirror", "in", "--output-dir", "./in/flac/")
        self.assertEqual(set(self.tree()), {"in/a.wav", "in/flac/a.flac", "in/flac/" + RECORD})
        self.assertNotIn("passed over", self.cuflac("-f", "in", "--output-dir", "in/flac").stderr)

    def test_what_a_mirror_refuses(self):
        self.put_flac("in/a.flac")
        self.refused("own mirror", "--mirror", "in", "--output-dir", "in/.")
        self.refused("input itself", "-f", "--mirror", "in/a.flac", "--output-dir", "in")
        self.refused("--output-dir", "--mirror", "in")
        self.refused("never deletes", "--delete-input-file", *MIRROR)
        self.refused("only encode", "-d", *MIRROR)
        self.refused("also the output", self.put_flac("other/a.flac"), *MIRROR)

    def test_files_that_differ_only_in_extension(self):
        self.put_wav("in/a.wav", 1)
        self.put("in/a.ogg", b"not audio")
        self.cuflac(*MIRROR)
        self.assert_holds("out/a.flac", pcm(1))
        os.utime(self.put_flac("in/a.flac", 2), (9, 9))
        self.put_wav("in/a.bwf", 3)
        for shard in "1/2", "2/2":
            self.cuflac("-w", "--shard", shard, *MIRROR)
        for name, seed in ("a.wav.flac", 1), ("a.flac", 2), ("a.bwf.flac", 3):
            self.assert_holds("out/" + name, pcm(seed))
        self.assertEqual(len(os.listdir("out")), 5)
        self.assertEqual(self.changed(), {})
        self.assertEqual(set(self.changed("--compare").values()), {"compared"})

    def test_covers(self):
        self.put_wav("in/CD1/a.wav")
        self.put_flac("in/own.flac", 0, "--picture=4||||" + self.put("back.gif", GIF))
        self.put("in/Folder.GIF", GIF)
        self.cuflac(*MIRROR)
        self.assertIn("in/CD1/a.wav", self.changed("--folder-cover"))
        self.assertIn("type: 3 (Cover (front))", self.blocks("out/CD1/a.flac", "PICTURE"))
        self.assertNotIn("type: 3 (Cover (front))", self.blocks("out/own.flac", "PICTURE"))
        self.assertEqual(self.changed("--folder-cover"), {})
        self.cuflac("--folder-cover", "--replay-gain", *MIRROR)
        self.cuflac("--compare", *MIRROR)
        os.utime(self.put("in/Folder.GIF", b"broken"), (9, 9))
        self.assertIn("cover is left out", self.cuflac("--folder-cover", *MIRROR).stderr)
        self.assertEqual(self.changed("--folder-cover"), {})

    def test_a_folder_that_may_hide_a_cover_or_a_sheet_is_a_failure(self):
        track = self.put_wav("in/CD1/a.wav")
        for folder, option in [("in/CD1", "--folder-cover"), ("in", "--folder-cover"),
                               ("in/CD1", "--split")]:
            with self.subTest(folder=folder, option=option):
                os.chmod(folder, 0o311)
                self.addCleanup(os.chmod, os.path.abspath(folder), 0o755)
                self.refused("a.wav: cannot read its folder: Permission denied", option, track,
                             preexec_fn=obey_permissions)
                os.chmod(folder, 0o755)

    def test_a_folder_that_may_hide_a_sheets_file_is_a_failure(self):
        image = self.put_wav("in/a.wav")
        self.put_wav("in/CD1/a.wav")
        self.put("in/a.cue", b'FILE "CD1/a.wav" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n')
        os.chmod("in/CD1", 0o311)
        self.addCleanup(os.chmod, os.path.abspath("in/CD1"), 0o755)
        for arguments in ["in/a.cue"], ["--split", image]:
            run = self.cuflac(*arguments, status=1, preexec_fn=obey_permissions)
            self.assertIn('folder of its FILE "CD1/a.wav": Permission denied', run.stderr)

    def test_discs_are_one_album_whose_gain_follows_changes(self):
        for name, level in ("A/CD1/a", 0.1), ("A/Covers/c", 0.2), ("A/Disc 2/b", 0.6):
            self.put(f"in/{name}.wav", wave(pcm(0, 22050, level)))
        self.put("in/A/CD1/a.log", b"")
        self.cuflac(*MIRROR)
        for shard in "1/3", "2/3", "3/3":
            said = self.cuflac("--replay-gain", "--shard", shard, *MIRROR).stderr
            self.assertNotIn("no source", said)
        before = self.album_gains()
        self.assertTrue(before["a"] == before["b"] != before["c"])
        self.assertEqual(self.changed("--replay-gain"), {})
        os.utime(self.put("in/A/Disc 2/b.wav", wave(pcm(0, 22050, 0.3))), (9, 9))
        self.assertEqual(len(self.changed("--replay-gain")), 2)
        after = self.album_gains()
        self.assertTrue(after["a"] == after["b"] != before["a"])
        self.assertEqual(self.changed("--replay-gain"), {})

    def test_a_plain_walk_counts_what_it_passes_over(self):
        self.put_wav("in/a.wav")
        for name in "b.flac", "c.ape", "d.mp3", "cover.jpg":
            self.put("in/" + name, b"")
        self.assertRegex(self.cuflac("in", "--output-dir", "out").stderr, "3 other audio.*--mirror")


if __name__ == "__main__":
    verdict.main()
