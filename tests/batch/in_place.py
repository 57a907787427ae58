"""Work in place: a file is replaced if it gets smaller, or if more than that was asked for."""

import os
from pathlib import Path

import verdict
from containers import id3_frame, id3v2, png
from harness import ProgramCase, pcm


class Recompressing(ProgramCase):
    def test_smaller_with_everything_kept(self):
        self.put("cover.png", png())
        self.put_flac("d/a.flac", 1, "-T", "TITLE=x", "--picture=cover.png")
        self.put_flac("d/b.oga", 2, "--ogg")
        self.put_wav("d/c.wav")
        owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), os.getgid())
        os.chown("d/a.flac", *owner)
        os.chmod("d/a.flac", 0o440)
        os.utime("d/a.flac", ns=(10**18, 10**18))
        before, picture = self.tree(), self.blocks("d/a.flac", "PICTURE")

        messages = self.cuflac("--recompress", "--no-verify", "d").stderr
        now = os.stat("d/a.flac")
        saved = sum(map(len, before.values())) - sum(map(len, self.tree().values()))
        self.assertRegex(messages, f"(?s)2 recompressed.*saved {saved} bytes.*, verified")
        self.assertGreater(saved, 0)
        self.assertEqual((now.st_uid, now.st_gid, now.st_mode & 0o7777, now.st_mtime_ns),
                         (*owner, 0o440, 10**18))
        self.assertEqual((self.tags("d/a.flac"), self.blocks("d/a.flac", "PICTURE")),
                         (["TITLE=x"], picture))
        self.assertEqual(self.tree()["d/b.oga"][:4], b"OggS")
        self.assert_holds("d/a.flac", pcm(1))
        self.assert_holds("d/b.oga", pcm(2))

    def test_extended_attributes_are_kept(self):
        try:
            os.setxattr(self.put_flac("a.flac"), "user.rating", b"\0five")
        except OSError:
            self.skipTest("needs a file system with extended attributes")
        self.refused("user.rating", "--recompress", "a.flac", faults="xattr:1:1:28")
        self.assertEqual(self.statuses("-f", "a.flac"), {"a.flac": "encoded"})
        self.assertEqual(os.getxattr("a.flac", "user.rating"), b"\0five")

    def test_what_would_be_harmed_is_left(self):
        self.cuflac(self.put_wav("small.wav"))
        os.link(self.put_flac("hard.flac"), "hard.other")
        os.symlink(self.put_flac("target"), "soft.flac")
        self.put("id3.flac", id3v2(3, id3_frame(3, b"PRIV", b"x")) + self.tree()["target"])
        before = self.tree()
        for options, name, reason in [(["--recompress", "-0"], "small.flac", "no smaller"),
                                      (["-f", "-0"], "small.flac", "warning.*no smaller"),
                                      (["--recompress"], "hard.flac", "warning.*hard link"),
                                      (["--recompress"], "soft.flac", "warning.*symbolic link"),
                                      (["--recompress"], "id3.flac", "warning.*ID3")]:
            self.assertRegex(self.cuflac(*options, name).stderr, reason)
        self.assertEqual(self.tree(), before)
        self.assertTrue(os.path.islink("soft.flac"))

    def test_standard_input_that_is_the_output(self):
        size = os.path.getsize(self.put_flac("a.flac"))
        with open("a.flac", "rb") as file:
            self.cuflac("-f", "-", "-o", "a.flac", stdin=file)
        self.assertLess(os.path.getsize("a.flac"), size)
        self.assert_holds("a.flac", pcm())

    def test_refusals(self):
        whole = Path(self.put_flac("a.flac")).read_bytes()
        self.refused("MD5", "--recompress", self.put("b.flac", whole[:30] + b"xx" + whole[32:]))
        self.refused("not a FLAC", "--recompress", self.put_wav("c.flac"))
        self.refused("use --recompress", "a.flac")
        self.refused("part", "--recompress", "--skip=1", "a.flac")
        self.refused("part", "-f", "--skip=1", "a.flac")
        self.cuflac("-f", "--delete-input-file", "a.flac")
        self.assert_holds("a.flac", pcm())


class Requests(ProgramCase):
    """Each file is as small as it gets, and is encoded again at the lowest level."""

    def rewrite(self, *options, made_with=()):
        for mode in "-f", "--recompress":
            self.cuflac("-f10", *made_with, self.put_wav("a.wav", samples=5880))
            size = os.path.getsize("a.flac")
            self.assertEqual(self.statuses("-w0", mode, *options, "a.flac"), {"a.flac": "encoded"})
            self.assertGreater(os.path.getsize("a.flac"), size)
            self.assert_holds("a.flac", pcm(0, 5880))
            yield "a.flac"

    def test_tags_and_replay_gain(self):
        for path in self.rewrite("-T", "A=new", made_with=["-T", "A=old"]):
            self.assertEqual(self.tags(path), ["A=new"])
        for path in self.rewrite("--replay-gain"):
            self.assertIn("REPLAYGAIN_ALBUM_GAIN", self.tags(path)[2])

    def test_blocks(self):
        self.put("cover.png", png())
        self.put("sheet", b'FILE "a" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n')
        for option, kind, line in [("--picture=cover.png", "PICTURE", "width: 3"),
                                   ("--cuesheet=sheet", "CUESHEET", "offset: 5880"),
                                   ("--padding=9999", "PADDING", "length: 9999"),
                                   ("-S5x", "SEEKTABLE", "seek points: 5"),
                                   ("-b256", "STREAMINFO", "maximum blocksize: 256 samples")]:
            for path in self.rewrite(option):
                self.assertIn(line, self.blocks(path, kind))

    def test_missing_md5(self):
        for path in self.rewrite(made_with=["--no-md5-sum"]):
            self.cuflac("-tw", path)

    def test_what_the_file_has_already_is_no_reason(self):
        self.cuflac("-b1024", "-P100", self.put_wav("a.wav"))
        self.assertEqual(self.statuses("--recompress", "-0", "-b1024", "-P100", "a.flac"),
                         {"a.flac": "skipped"})

    def test_request_that_cannot_be_met_fails(self):
        os.link(self.put_flac("hard.flac"), "other")
        self.refused("hard links", "-f", "-T", "A=b", "hard.flac")
        os.symlink(self.put_flac("target"), "soft.flac")
        self.refused("symbolic link", "--recompress", "--replay-gain", "soft.flac")
        self.refused("Ogg", "--recompress", "--replay-gain", self.put_flac("a.oga", 0, "--ogg"))

    def test_link_does_not_stand_in_for_its_target(self):
        os.symlink(self.put_flac("b.flac"), "a.flac")
        self.assertEqual(self.statuses("--recompress", "a.flac", "b.flac"),
                         {"a.flac": "skipped", "b.flac": "encoded"})


if __name__ == "__main__":
    verdict.main()
