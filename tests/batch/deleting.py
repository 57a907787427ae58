"""An input goes only when its output holds it, and with it all its metadata."""

import os
import signal
from pathlib import Path

import verdict
from containers import Sound, chunk, id3v1, info, png, wav
from harness import ProgramCase, pcm, wave

DELETE = "--delete-input-file"
DISCARD = "--discard-metadata"


class Audio(ProgramCase):
    def test_verified_and_synced_first(self):
        row = self.results("--no-verify", DELETE, self.put_wav("in/a.wav"),
                           "--output-dir", "x/y", faults="none:1:1:0")["in/a.wav"]
        self.assertTrue(row["verified"])
        steps = [call for call in self.calls() if "sync" in call or "link" in call]
        self.assertEqual(steps[0], "sync")
        self.assertEqual(steps[-5:], ["link", *["sync-folder"] * 3, "unlink"])
        self.assertEqual(list(self.tree()), ["x/y/a.flac"])

    def test_nothing_is_synced_without_need(self):
        self.cuflac(self.put_wav("a.wav"), faults="none:1:1:0")
        self.assertNotIn("sync", " ".join(self.calls()))

    def test_input_stays_unless_all_its_audio_is_in_a_file(self):
        self.put_wav("a.wav")
        for option, status in [("--skip=1", 1), ("--until=5", 1), ("--ignore-chunk-sizes", 1),
                               ("-c", 0), ("-o/dev/null", 0)]:
            run = self.cuflac("-f", DELETE, DISCARD, option, "a.wav", status=status)
            self.assertIn("not deleted", run.stderr)
            self.assertTrue(os.path.exists("a.wav"))

    def test_output_that_the_disk_damaged_does_not_cost_the_input(self):
        self.put_wav("a.wav")
        self.put_flac("b.flac")
        for arguments in [DELETE, "a.wav"], ["-d", DELETE, "b.flac"], ["--recompress", "b.flac"]:
            self.refused("failed verification", *arguments, faults="write:1:1:0")

    def test_decoding_reads_the_input_once(self):
        def bytes_read():
            """By this process and the children that it has waited for."""
            return int(Path("/proc/self/io").read_text().split()[1])

        original = wave(pcm() * 200)
        self.tool("flac", "-s0", self.put("b.wav", original), "-o", "a.flac")
        size = os.path.getsize("a.flac")
        before = bytes_read()
        self.cuflac("-d", DELETE, "a.flac", faults="none:1:1:0")
        self.assertLess(bytes_read() - before, 1.5 * size + len(original))
        self.assertEqual(self.tree()["a.wav"], original)

    def test_copy_with_replay_gain_is_read_back_too(self):
        self.cuflac(self.put_wav("a.wav"))
        self.refused("failed verification", "--skip-existing", "--replay-gain", DELETE, "a.wav",
                     faults="write:1:1:0")

    def test_hard_linked_inputs(self):
        for number in range(8):
            os.link(self.put_wav("a.wav") if number == 0 else "a.wav", f"{number}.wav")
        self.cuflac("-j4", DELETE, ".")
        self.assertEqual([Path(name).suffix for name in os.listdir()], [".flac"] * 9)


class Losses(ProgramCase):
    def assert_loses(self, names, *arguments):
        """The file fails, in a dry run too, until the user gives the metadata up."""
        before = self.tree()
        for dry in ["--dry-run"], []:
            self.refused(names, *dry, DELETE, *arguments)
        self.refused("treated as an error", "-w", DELETE, DISCARD, *arguments)
        messages = self.cuflac("-s", DELETE, DISCARD, *arguments).stderr
        self.assertRegex(messages, f"warning.*{names}")
        self.assertEqual(len(messages.splitlines()), len(set(messages.splitlines())))
        self.assertNotEqual(self.tree().get(arguments[-1]), before[arguments[-1]])

    def assert_loses_nothing(self, *arguments):
        for dry in ["--dry-run"], []:
            self.assertEqual(self.cuflac("-sw", *dry, DELETE, *arguments).stderr, "")
        self.assertFalse(os.path.exists(arguments[-1]))

    def test_chunks_are_kept_and_restored_unasked(self):
        content = wave(pcm(), chunk(b"bext", b"x" * 602), chunk(b"iXML", b"<x/>"))
        self.assert_loses_nothing(self.put("a.wav", content))
        self.tool("flac", "-sd", "--keep-foreign-metadata", "a.flac", "-o", "by flac.wav")
        self.assert_loses_nothing("-d", "a.flac")
        self.assertEqual(self.tree(), {"a.wav": content, "by flac.wav": content})
        self.assertRegex(self.cuflac(DELETE, DISCARD, "a.wav").stderr,
                         "iXML.*--keep-foreign-metadata")
        self.assertEqual(self.blocks("a.flac", "APPLICATION"), [])

    def test_chunks_that_cannot_be_kept(self):
        self.assert_loses("huge", self.put("a.wav", wave(pcm(), chunk(b"huge", bytes(17 << 20)))))

    def test_chunks_that_an_earlier_output_lacks(self):
        self.cuflac(self.put("a.wav", wave(pcm(), chunk(b"iXML", b"<x/>"))))
        self.refused("lacks iXML", "--skip-existing", DELETE, "a.wav")
        self.cuflac("--skip-existing", "-f", DELETE, "a.wav")
        self.assertIn(b"<x/>", self.tree()["a.flac"])

    def test_text_in_an_unknown_encoding_keeps_its_bytes(self):
        content = wave(pcm(), info(INAM="ソング".encode("cp932")))
        self.cuflac(DELETE, self.put("a.wav", content))
        self.cuflac("-d", "--keep-foreign-metadata", "a.flac")
        self.assertEqual(self.tree()["a.wav"], content)

    def test_decoding(self):
        self.put("cover.png", png())
        self.put("sheet", b'FILE "a" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n')
        self.assert_loses("the tag TITLE", "-d", self.put_flac("a.flac", 0, "-T", "TITLE=x"))
        self.assert_loses("a picture", "-d", self.put_flac("b.flac", 0, "--picture=cover.png"))
        self.cuflac("--cuesheet=sheet", self.put_wav("c.wav", samples=5880), DELETE)
        self.assert_loses("the cue sheet", "-d", "c.flac")
        self.assert_loses_nothing("-d", self.put_flac("d.flac"))
        self.assert_loses_nothing("-d", "-o", "e.raw", self.put_flac("e.flac"))

    def test_channel_mask(self):
        self.cuflac(DELETE, self.put("a.wav", wav(Sound(channels=3), mask=0xB)))
        self.assert_loses_nothing("-d", self.put("b.flac", Path("a.flac").read_bytes()))
        self.assert_loses("the channel mask", "-d", "-o", "a.raw", "a.flac")

    def test_tags_that_restored_chunks_hold_are_not_lost(self):
        content = wave(pcm(), info(INAM=b"Title"), chunk(b"iXML", b"<x/>"))
        self.assert_loses_nothing("--keep-foreign-metadata", self.put("a.wav", content))
        self.assert_loses_nothing("-d", "--keep-foreign-metadata", "a.flac")
        self.assertEqual(Path("a.wav").read_bytes(), content)
        self.assert_loses_nothing("--keep-foreign-metadata", "-T", "ARTIST=Later", "a.wav")
        self.assert_loses("ARTIST", "-d", "--keep-foreign-metadata", "a.flac")

    def test_resuming(self):
        self.cuflac(self.put("a.wav", wave(pcm(), info(INAM=b"Old"))))
        self.assert_loses_nothing("--skip-existing", "a.wav")
        self.assert_loses("TITLE", "--skip-existing",
                          self.put("a.wav", wave(pcm(), info(INAM=b"New"))))
        self.put("cover.png", png())
        self.assert_loses("a picture", "--skip-existing", "-o", "a.flac",
                          self.put_flac("b.flac", 0, "--picture=cover.png"))

    def test_what_was_asked_to_be_replaced_is_not_lost(self):
        self.put("old.png", png())
        self.put("new.png", png(5, 5))
        self.put_flac("a.flac", 0, "-T", "title=Old", "-T", "REPLAYGAIN_TRACK_GAIN=1 dB",
                      "--picture=old.png")
        self.assert_loses_nothing("-T", "TITLE=New", "--picture=new.png", "--replay-gain",
                                  "-o", "b.flac", "a.flac")

    def test_tag_behind_a_flac_stream(self):
        content = Path(self.put_flac("a.flac")).read_bytes() + id3v1(b"Title")
        self.put("a.flac", content)
        self.assert_loses("TITLE", "-d", "a.flac")

    def test_in_place(self):
        whole = Path(self.put_flac("a.flac")).read_bytes()
        self.put("a.flac", b"ID3\3\0\0\0\0\0\12PRIV" + bytes(6) + whole)
        self.assert_loses("ID3", "-f", "-TA=b", "a.flac")


class Writers(ProgramCase):
    def test_file_that_is_open_for_writing_stays(self):
        for arguments in ([DELETE, self.put_wav("a.wav")],
                          ["--recompress", self.put_flac("b.flac")],
                          ["-d", DELETE, self.put_flac("c.flac")],
                          ["--skip-existing", DELETE, "a.wav"]):
            before = Path(arguments[-1]).read_bytes()
            with open(arguments[-1], "ab"):
                for dry in ["--dry-run"], []:
                    self.assertIn("open for writing", self.cuflac(*dry, *arguments).stderr)
            self.assertEqual(Path(arguments[-1]).read_bytes(), before)
        with open("a.wav", "rb"):
            self.cuflac("-fw", DELETE, "a.wav")
        self.assertFalse(os.path.exists("a.wav"))

    def test_writer_that_leaves_while_the_output_is_made(self):
        """That output was not meant to replace the input, so it has not been read back."""
        with open(self.put_wav("a.wav"), "ab"):
            process = self.stopped(DELETE, "--no-verify", "a.wav",
                                   faults=f"write:1:1:-{signal.SIGSTOP}")
        process.send_signal(signal.SIGCONT)
        self.assertIn(b"open for writing", process.communicate()[1])
        self.assertTrue(os.path.exists("a.wav"))

    def test_writer_that_comes_late(self):
        for arguments, moment in (([DELETE, self.put_wav("a.wav")], "sync-folder"),
                                  (["--recompress", self.put_flac("b.flac")], "sync")):
            before = Path(arguments[-1]).read_bytes()
            process = self.stopped(*arguments, faults=f"{moment}:1:1:-{signal.SIGSTOP}")
            with open(arguments[-1], "ab"):
                process.send_signal(signal.SIGCONT)
                self.assertIn(b"open for writing", process.communicate()[1])
            self.assertEqual(Path(arguments[-1]).read_bytes(), before)


class Links(ProgramCase):
    def test_links_go_before_their_targets(self):
        for options in ["-j1"], ["-j4"], ["--replay-gain"]:
            self.start_afresh()
            self.put_wav("in/a.wav")
            os.mkdir("in/z")
            for target, link in ("a.wav", "b.wav"), ("b.wav", "c.wav"), ("../c.wav", "z/d.wav"):
                os.symlink(target, "in/" + link)
            self.cuflac("--dry-run", "-w", DELETE, *options, "in")
            self.cuflac("-w", DELETE, *options, "in")
            self.assertEqual(sorted(map(str, Path("in").rglob("*.*"))),
                             ["in/a.flac", "in/b.flac", "in/c.flac", "in/z/d.flac"])

    def test_target_of_a_link_that_stays_stays_too(self):
        os.symlink(self.put_wav("a.wav"), "latest")
        self.assertIn("symbolic link", self.cuflac("--dry-run", DELETE, "a.wav").stderr)
        self.assertIn("symbolic link", self.cuflac(DELETE, "a.wav").stderr)
        self.refused("symbolic link", "-w", "--skip-existing", DELETE, "a.wav")
        self.assertTrue(os.path.exists("latest"))

    def test_link_in_another_shard(self):
        os.mkdir("x")
        for number in range(6):
            os.symlink("../" + self.put_wav(f"{number}.wav"), f"x/{number}.wav")
        for shard in "1/3", "2/3", "3/3":
            self.cuflac(DELETE, "--shard", shard, ".")
        self.assertEqual(len(list(Path().rglob("*.flac"))), 12)


if __name__ == "__main__":
    verdict.main()
