"""A mirror over several runs: what its record lets it replace, move and prune, and what not."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import verdict
from containers import Sound, id3_frame, id3v2, info, wav
from harness import NATIVE, PROGRAM, ProgramCase, obey_permissions, pcm, wave

MIRROR = "--mirror", "--split", "in", "--output-dir", "out"
RECORD = "out/cuflac-record"
SHEET = (b'FILE "image.wav" WAVE\nTRACK 01 AUDIO\nTITLE One\nINDEX 01 00:00:00\n'
         b"TRACK 02 AUDIO\nTITLE Two\nINDEX 01 00:00:05\n")


def mp3(title, audio=b"frames"):
    return id3v2(4, id3_frame(4, b"TIT2", b"\3" + title)) + audio * 100


class MirrorCase(ProgramCase):
    def rows(self, *options, **more):
        lines = self.cuflac("--json", *options, *MIRROR, **more).stdout.splitlines()
        return list(map(json.loads, lines))

    def changed(self, *options, **more):
        """What became of each output that was not skipped. A dry run must foretell it."""
        before = self.tree()
        planned = self.rows("--dry-run", *options, **more)
        self.assertEqual(self.tree(), before)
        done = {row["output"][4:]: row["status"] for row in self.rows(*options, **more)
                if row["status"] != "skipped" and row["output"]}
        self.assertEqual({row["output"][4:] for row in planned if row["output"] and
                          (row["status"] != "skipped" or row["reason"] == "dry run")}, set(done))
        return done

    def put_quietly(self, path, content):
        """Keeps the file's time, as decay and some taggers do."""
        before = os.stat(path)
        time.sleep(0.02)
        self.put(path, content)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def rot(self, path):
        content = bytearray(Path(path).read_bytes())
        content[-200] ^= 1
        self.put_quietly(path, content)

    def put_image(self):
        self.put_wav("in/image.wav")
        self.put("in/image.cue", SHEET)


class Following(MirrorCase):
    def test_tag_edits_that_keep_the_size_and_time(self):
        self.put("in/a.wav", wave(pcm(), info(INAM=b"Old")))
        self.put("in/b.mp3", mp3(b"Old"))
        self.cuflac(*MIRROR)
        self.put_quietly("in/a.wav", wave(pcm(), info(INAM=b"New")))
        self.put_quietly("in/b.mp3", mp3(b"New"))
        self.assertEqual(self.changed(), {"a.flac": "encoded", "b.mp3": "copied"})
        self.assertEqual((self.tags("out/a.flac"), self.tree()["out/b.mp3"]),
                         (["TITLE=New"], mp3(b"New")))

    def test_changed_options(self):
        self.put_wav("in/a.wav")
        self.put("in/b.txt", b"text")
        self.cuflac(*MIRROR)
        for options in ["-0"], ["-0", "-TA=b"], ["-0", "--replay-gain"], ["-0"], []:
            self.assertEqual(self.changed(*options), {"a.flac": "encoded"}, options)
            self.assertEqual(self.changed("--no-verify", "-j1", *options), {})
            self.cuflac("-f", *options, "in/a.wav", "-o", "alone")
            self.assertEqual(self.tree()["out/a.flac"], self.tree()["alone"])

    def test_moved_times_and_a_moved_library_cost_no_encoding(self):
        self.put_image()
        self.put_flac("in/a.flac")
        self.put("in/b.txt", b"text")
        self.cuflac("--replay-gain", *MIRROR)
        for path in *Path("in").iterdir(), *Path("out").iterdir():
            os.utime(path, (path.stat().st_mtime + 3600,) * 2)
        self.assertEqual(self.changed("--replay-gain"), {})
        shutil.copytree(".", "../elsewhere")
        shutil.rmtree("in")
        os.chdir("../elsewhere")
        self.assertEqual(self.changed("--replay-gain"), {})
        self.put("in/image.wav", wave(pcm(1, level=0.9)))
        self.assertEqual(set(self.changed("--replay-gain")),
                         {"01 One.flac", "02 Two.flac", "a.flac"})

    def test_unchanged_files_are_not_opened(self):
        for number in range(20):
            self.put_wav(f"in/{number}.wav", samples=20)
        self.cuflac("--replay-gain", *MIRROR)
        self.cuflac("--replay-gain", *MIRROR, faults="none:1:1:0")
        self.assertEqual(self.calls().count("read"), 1)
        self.assertEqual(len(self.tree()[RECORD].splitlines()), 21)

    def test_the_album_gain_follows_the_members(self):
        self.put("in/loud.wav", wave(pcm(0, 22050, 0.8)))
        self.put("in/quiet.wav", wave(pcm(0, 22050, 0.1)))
        self.cuflac("--replay-gain", *MIRROR)
        os.remove("in/loud.wav")
        self.assertEqual(self.changed("--replay-gain", "--prune"),
                         {"loud.flac": "pruned", "quiet.flac": "encoded"})
        track, _, album, _ = (tag.split("=")[1] for tag in self.tags("out/quiet.flac"))
        self.assertEqual(album, track)


class Guarding(MirrorCase):
    def test_a_rotten_source_leaves_its_good_copy(self):
        for name, meanwhile in [
                ("a.wav", lambda: None), ("b.mp3", lambda: None),
                ("a.wav", lambda: os.rename("in/a.wav", "in/renamed.wav")),
                ("image.wav", lambda: self.put("in/image.cue", SHEET.replace(b"T", b"t"))),
                ("image.wav", lambda: os.remove("in/image.cue"))]:
            self.start_afresh()
            self.put_image()
            self.put_wav("in/a.wav", 1)
            self.put("in/b.mp3", mp3(b"x"))
            self.cuflac(*MIRROR)
            good = {path: content for path, content in self.tree().items()
                    if path.startswith("out/") and path.endswith((".flac", ".mp3"))}
            self.rot("in/" + name)
            meanwhile()
            for options in ["--dry-run"], ["--prune"], ["-f"]:
                self.assertIn("may have decayed", self.cuflac(*options, *MIRROR, status=1).stderr)
                self.assertLessEqual(good.items(), self.tree().items())
            for path in Path("in").iterdir():
                os.utime(path, (9, 9))
            self.cuflac(*MIRROR)

    def test_a_damaged_output_is_made_again(self):
        self.put_wav("in/a.wav")
        self.put("in/b.mp3", mp3(b"x"))
        self.cuflac(*MIRROR)
        for name in "a.flac", "b.mp3":
            good = self.tree()["out/" + name]
            self.rot("out/" + name)
            self.assertEqual(list(self.changed()), [name])
            self.assertEqual(self.tree()["out/" + name], good)
        for size in 0, 20, 5000:
            os.truncate("out/a.flac", size)
            self.assertEqual(self.changed(), {"a.flac": "encoded"})

    def test_a_failed_check_has_the_next_run_look_again(self):
        """Real decay moves no time at all, so the damage here is in the reading."""
        self.put_wav("in/a.wav")
        for check in ["-t", "out"], ["--compare", *MIRROR]:
            self.cuflac(*MIRROR)
            self.cuflac(*MIRROR, faults="none:1:1:0")
            self.assertEqual(self.calls().count("read"), 1)
            self.cuflac(*check, faults="read:3:99:5" if "--compare" in check else "read:1:99:5",
                        status=1)
            self.cuflac(*MIRROR, faults="none:1:1:0")
            self.assertGreater(self.calls().count("read"), 3)

    def test_edits_and_strangers_stay(self):
        for edit in (lambda: self.tool("metaflac", "--set-tag=A=b", "out/a.flac"),
                     lambda: self.tool("metaflac", "--preserve-modtime", "--remove-all-tags",
                                       "out/a.flac"),
                     lambda: self.put("out/a.flac", b"my notes"),
                     lambda: self.put_quietly("out/b.mp3", mp3(b"y")),
                     lambda: self.put_flac("out/c.flac", 5) and self.put_wav("in/c.wav")):
            self.start_afresh()
            self.put("in/a.wav", wave(pcm(), info(INAM=b"Title")))
            self.put("in/b.mp3", mp3(b"x"))
            self.cuflac(*MIRROR)
            edit()
            self.refused("has been edited|no record", "--prune", *MIRROR)
            self.assertEqual(len(self.changed("-f", "--skip-existing")), 1)
            self.assertEqual(self.changed(), {})

    def test_the_output_of_another_library_stays(self):
        self.cuflac("--mirror", self.put_wav("other/a.wav", 1), "--output-dir", "out")
        self.put_wav("in/a.wav")
        self.refused("made from another file, .*other.a.wav", "--prune", *MIRROR)
        shutil.rmtree("other")
        self.refused("made from another file", *MIRROR)
        self.assertEqual(self.changed("--prune"), {"a.flac": "encoded"})


class Record(MirrorCase):
    def test_a_lost_or_torn_record_is_rebuilt(self):
        self.put_image()
        self.put("in/a\n%\t.wav" if PROGRAM == NATIVE else "in/a%.wav",
                 wave(pcm(1), info(INAM=b"Title")))
        self.put("in/b.txt", b"text")
        self.cuflac("--replay-gain", *MIRROR)
        for damage in (lambda text: b"", lambda text: text[:-300], lambda text: text[200:],
                       lambda text: text.replace(b"flac", b"\0" * 4)):
            self.put(RECORD, damage(self.tree()[RECORD]))
            self.assertEqual(self.changed("--replay-gain"), {})
        for path in Path("in").glob("*.wav"):
            self.put_wav(str(path), 3)
        self.assertEqual(len(self.changed("--replay-gain")), 3)

    def test_adoption_adds_what_is_lacking_but_takes_nothing_away(self):
        for name in "ab":
            self.put(f"in/{name}.wav", wave(pcm(), info(INAM=b"Title")))
        self.put_flac("out/a.flac")
        self.put_flac("out/b.flac", 0, "-T", "TITLE=Mine")
        self.assertEqual(self.changed(status=1), {"a.flac": "encoded", "b.flac": "failed"})
        self.assertEqual(self.tags("out/a.flac") + self.tags("out/b.flac"),
                         ["TITLE=Title", "TITLE=Mine"])

    def test_the_digests_of_version_1_never_change(self):
        """With other digests, the sources of an existing mirror would all seem to have decayed."""
        audio = bytes(range(256)) * 100
        self.put("in/a.wav", wave(audio, info(INAM=b"Title")))
        self.put("in/b.mp3", mp3(b"Title"))
        self.put("in/cover.gif", b"GIF89a\1\0\1\0\0\0\0;")
        self.put("in/image.wav", wave(audio))
        self.put("in/image.cue", SHEET)
        self.changed("--folder-cover", "--replay-gain", "-5", "--tag=ALBUM=Album")
        digests = {}
        for line in Path(RECORD).read_text().splitlines()[1:]:
            numbers, output, _ = line.split("\t")
            *_, of_audio, options, _, album, recipe, _, _, content = numbers.split()
            digests[output] = " ".join([of_audio, options, album, recipe, content])
        self.assertEqual([digests[name] for name in ("a.flac", "b.mp3", "02 Two.flac")], [
            "1109c22fbd4bcf9e aff5c89e7453de1f 331d468f37e36edd 421c7955145e6a4d ac72fe4c771ce139",
            "e4474b43bf6a87a1 aff5c89e7453de1f 0 cb1bfca439407343 cb1bfca439407343",
            "1109c22fbd4bcf9e aff5c89e7453de1f 331d468f37e36edd 8359d975ca18354b 7b6242a8b581ab4"])

    def test_a_later_version_is_refused(self):
        self.put_wav("in/a.wav")
        self.put(RECORD, b"cuflac mirror record, version 2\n")
        self.refused("later version", *MIRROR)

    def test_a_kill_at_any_step_leaves_only_outputs_that_are_known(self):
        step, status = 0, None
        while status != 0:
            step += 1
            self.start_afresh()
            self.put_wav("in/a.wav", 1, 100)
            self.cuflac(*MIRROR)
            self.put_wav("in/a.wav", 2, 101)
            self.put_wav("in/b.wav", 2, 102)
            status = self.cuflac("-j1", *MIRROR, faults=f"any:{step}:{step}:-9",
                                 status=None).returncode
            for name in "ab":
                self.put_wav(f"in/{name}.wav", 3, 103)
            self.assertEqual(set(self.statuses(*MIRROR).values()), {"encoded"})
        self.assertGreater(step, 20)

    def test_two_runs_at_once(self):
        for seed in 1, 2:
            self.put_wav("in/a.wav", seed, 6000 + seed)
            first = self.stopped(*MIRROR, faults=f"time:1:1:-{signal.SIGSTOP}")
            self.cuflac(*MIRROR)
            first.send_signal(signal.SIGCONT)
            self.assertEqual((first.wait(), self.changed()), (0, {}))


class Orphans(MirrorCase):
    def test_only_unedited_outputs_of_the_mirror_are_pruned(self):
        for seed, name in enumerate(["stays", "x/y/gone", "edited"]):
            self.put_wav(f"in/{name}.wav", seed)
        self.cuflac(*MIRROR)
        self.cuflac("--mirror", self.put_wav("other/b.wav", 7), "--output-dir", "out")
        shutil.rmtree("in/x")
        os.remove("in/edited.wav")
        self.tool("metaflac", "--set-tag=A=b", "out/edited.flac")
        self.put("out/notes.txt", b"mine")
        stay = dict.fromkeys(["edited.flac", "notes.txt", "b.flac"], "orphan")
        self.assertEqual(self.changed(), {**stay, "x/y/gone.flac": "orphan"})
        self.assertRegex(self.cuflac(*MIRROR).stderr, "gone.flac: orphan")
        self.assertEqual(self.changed("--prune"), {**stay, "x/y/gone.flac": "pruned"})
        self.assertCountEqual(os.listdir("out"), [*stay, "stays.flac", "cuflac-record"])

    def test_nothing_is_pruned_from_a_source_that_is_in_doubt(self):
        self.put_wav("in/gone.wav")
        self.cuflac(*MIRROR)
        os.remove("in/gone.wav")
        self.refused("nothing is pruned", "--prune", *MIRROR)
        self.refused("nothing is pruned", "--prune", "--mirror", "--output-dir=out",
                     "--files-from", self.put("list", b""))
        self.put("in/cut.wav", wave(pcm())[:999])
        self.refused("nothing is pruned", "--prune", *MIRROR)
        self.put_wav("in/cut.wav", 1)
        self.cuflac(*MIRROR)
        if PROGRAM == NATIVE:
            os.mkdir("in/locked", 0)
            self.refused("nothing is pruned", "--prune", *MIRROR, preexec_fn=obey_permissions)

    def test_shards_prune_none_of_each_others_outputs(self):
        for number in range(9):
            self.put_wav(f"in/{number}.wav", number, 50)
        for shard in "1/2", "2/2", "1/2":
            self.cuflac("--prune", "--shard", shard, *MIRROR)
        self.assertEqual(self.changed(), {})
        for number in range(9):
            os.rename(f"in/{number}.wav", f"in/new {number}.wav")
        statuses = [status for shard in ("1/2", "2/2")
                    for status in self.changed("--prune", "--shard", shard).values()]
        self.assertEqual(statuses, ["moved"] * 9)

    def test_a_renamed_source_moves_its_output(self):
        self.put_image()
        self.put("in/old/b.txt", b"text")
        self.put_wav("in/old/a.wav", 1)
        self.cuflac("--replay-gain", *MIRROR)
        number = os.stat("out/old/a.flac").st_ino
        os.rename("in/old", "in/new")
        for name in "image.wav", "image.cue":
            os.rename("in/" + name, "in/new/" + name)
        moved = ["a.flac", "b.txt", "image.cue", "01 One.flac", "02 Two.flac"]
        self.assertEqual(self.changed("--replay-gain"), {"new/" + name: "moved" for name in moved})
        self.assertCountEqual(os.listdir("out"), ["new", "cuflac-record"])
        self.assertEqual(os.stat("out/new/a.flac").st_ino, number)
        self.assertEqual(self.changed("--replay-gain"), {})


class Arriving(MirrorCase):
    def test_what_flac_cannot_hold_is_copied(self):
        self.put("in/ten.wav", wav(Sound(channels=10)))
        self.put_wav("in/a.wav")
        self.assertEqual(self.changed("--replay-gain"), {"ten.wav": "copied", "a.flac": "encoded"})
        self.assertEqual(self.changed("--replay-gain"), {})

    def test_an_image_that_cannot_be_split_is_taken_whole(self):
        self.put_image()
        self.put("in/image.cue", SHEET.replace(b"00:00:05", b"09:00:00"))
        for _ in range(2):
            self.assertIn("cannot split", self.cuflac(*MIRROR, status=1).stderr)
        self.assert_holds("out/image.flac", pcm())

    def test_a_disc_image_with_data_is_copied_too(self):
        self.put("in/image.bin", pcm(0, 588 * 8))
        self.put("in/image.cue", SHEET.replace(b'wav" WAVE', b'bin" BINARY').replace(
            b"02 AUDIO", b"02 MODE1/2352"))
        self.assertEqual(set(self.changed()), {"01 One.flac", "image.bin", "image.cue"})
        self.assertEqual(self.changed(), {})

    def test_a_damaged_image_gives_no_tracks(self):
        self.put_image()
        self.cuflac("--delete-input-file", "in/image.wav")
        content = bytearray(self.tree()["in/image.flac"])
        content[30] ^= 1  # in the MD5, which shows only after the last track
        self.put("in/image.flac", content)
        self.refused("MD5", "in/image.cue")

    def test_force_spares_the_tracks_of_another_sheet(self):
        self.put_image()
        self.cuflac("--delete-input-file", "in/image.cue")
        self.put_wav("in/second.wav", 1)
        sheet = self.put("in/second.cue", SHEET.replace(b"image", b"second"))
        self.refused("a track of another cue sheet", "-f", sheet)
        os.remove("in/image.cue")
        self.refused("a track of another cue sheet", "-f", "--delete-input-file", sheet)

    def test_an_image_beside_its_own_tracks(self):
        self.put_image()
        self.cuflac("in/image.cue")
        self.assertEqual(set(self.changed()), {"image.cue", "01 One.flac", "02 Two.flac",
                                               "image/01 One.flac", "image/02 Two.flac"})

    def test_playlists_name_the_new_files(self):
        self.put_image()
        self.put_wav("in/é/a.wav")
        self.put("in/é/b.mp3", mp3(b"x"))
        lines = ["#EXTM3U", "..\\é\\a.wav ", "", "../é/b.mp3", "../image.wav", "http://x/a.wav",
                 "gone.wav", os.path.abspath("in/é/a.wav")]
        self.put("in/lists/all.m3u8", "\r\n".join(lines).encode("utf-8-sig"))
        self.put("in/old.m3u", "é/a.wav\n".encode("cp1252"))
        self.cuflac(*MIRROR)
        wanted = ["#EXTM3U", "..\\é\\a.flac ", "", "../é/b.mp3", "../01 One.flac", "../02 Two.flac",
                  "http://x/a.wav", "gone.wav", "../é/a.flac"]
        self.assertEqual(self.tree()["out/lists/all.m3u8"], "\r\n".join(wanted).encode("utf-8-sig"))
        self.assertEqual(self.tree()["out/old.m3u"], "é/a.flac\n".encode("cp1252"))
        self.cuflac("--compare", *MIRROR)
        self.put_wav("in/lists/gone.wav", 1)
        self.assertEqual(set(self.changed()), {"lists/gone.flac", "lists/all.m3u8"})


if __name__ == "__main__":
    verdict.main()
