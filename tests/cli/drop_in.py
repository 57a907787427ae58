"""The command lines of rippers and players give what they give with flac itself."""

import os
import random
import re
import shlex
import subprocess
from pathlib import Path

import verdict
from containers import Sound, aiff, aiff_chunk, chunk, png, rf64, wav
from harness import PROGRAM, ProgramCase, needs, pcm, wave
from synthesis import Signal

SECTOR = 588
AUDIO = pcm(samples=10 * SECTOR) * 20
CUE_SHEET = """REM GENRE Test
CATALOG 1234567890123
FILE "a.wav" WAVE
  TRACK 01 AUDIO
    ISRC USABC1234567
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    FLAGS PRE
    INDEX 00 00:01:00
    INDEX 01 00:01:30
"""

CALLERS = {
    "abcde": "-f --silent -o OUT a.wav",
    "whipper": "--silent --verify -o OUT -f a.wav",
    "Exact Audio Copy": "-8 -V -T 'TITLE=Dvořák = b' -T ARTIST=a -T ARTIST=b -T EMPTY= "
                        "--tag-from-file=LOG=log.txt --picture=a.png --cuesheet=a.cue a.wav -o OUT",
    "Flacon": "--force --silent --compression-level-8 - -o OUT",
    "K3b": "-V -o OUT --force-raw-format --endian=little --channels=2 --sample-rate=44100 "
           "--sign=signed --bps=16 -T TITLE=x -",
    "shntool": "-s -o OUT -",
    "DeaDBeeF": "-o OUT -5 --ignore-chunk-sizes -",
    "DeaDBeeF, Ogg": "-o OUT -5 --ignore-chunk-sizes --ogg --no-padding -",
    "Lyrion": "-cs --totally-silent --compression-level-0 --ignore-chunk-sizes -",
    "Lyrion, a range": "-cs --totally-silent --compression-level-0 --skip=0:00.50 "
                       "--until=0:02.25 -- a.wav",
    "SpeechRecognition": "--stdout --totally-silent --best -",
    "foobar2000": "-s --ignore-chunk-sizes -8 - -o OUT",
    "CUETools": "-8 -P 1234 - -o OUT",
}


class DropInCase(ProgramCase):
    def setUp(self):
        super().setUp()
        self.put("a.wav", wave(AUDIO))
        self.put("a.cue", CUE_SHEET.encode())
        self.put("a.png", png())
        self.put("log.txt", "line one\r\nlíne two\r\n".encode())

    def run_both(self, line, extension=".flac"):
        """Leaves each program's output in a file, and gives their names."""
        feed = AUDIO if "--channels" in line else wave(AUDIO)
        names = {**self.environment(), "LC_ALL": "C.UTF-8"}
        for program, output in ("flac", "theirs" + extension), (PROGRAM, "ours" + extension):
            Path(output).unlink(missing_ok=True)
            run = subprocess.run([program, *shlex.split(line.replace("OUT", output))], input=feed,
                                 capture_output=True, env=names, check=False)
            self.assertEqual(run.returncode, 0, f"{program} {line}: {run.stderr}")
            if "OUT" not in line:
                self.put(output, run.stdout)
        return "ours" + extension, "theirs" + extension

    def seek_points(self, path):
        return re.findall(r"sample_number=(\d+)", " ".join(self.blocks(path, "SEEKTABLE")))

    def assert_same(self, line, *kinds):
        ours, theirs = self.run_both(line, ".oga" if "--ogg" in line else ".flac")
        self.assert_holds(ours, self.decoded(theirs))
        if "--ogg" not in line:
            self.assertEqual(self.tags(ours), self.tags(theirs))
            for kind in "PICTURE", "CUESHEET", *kinds:
                self.assertEqual(self.blocks(ours, kind), self.blocks(theirs, kind))


class Encoding(DropInCase):
    def test_callers(self):
        for caller, line in CALLERS.items():
            with self.subTest(caller):
                self.assert_same(line, *(["PADDING"] if "-P" in line else []))

    def test_a_song_gets_flacs_padding_and_seek_table(self):
        self.put("song.wav", Signal(channels=1, rate=8000, samples=31 * 8000).make())
        ours, theirs = self.run_both("-b 4096 song.wav -o OUT")
        self.assertEqual(self.blocks(ours, "PADDING"), self.blocks(theirs, "PADDING"))
        self.assertEqual(self.seek_points(ours), self.seek_points(theirs))

    def test_ranges(self):
        for options in ("--skip=100", "--until=100", "--skip=7 --until=+0:01", "--until=-0:00.57",
                        "--skip=0:01.005 --until=-1", "--until=-0"):
            with self.subTest(options):
                self.assert_same(options + " a.wav -o OUT")

    def test_pictures(self):
        for picture in ("||||a.png", "4|image/png|Bäck||a.png", "|image/x-y||5x6x8/256|log.txt",
                        "0|-->||1x1x1|https://example.org/a.png"):
            with self.subTest(picture):
                self.assert_same(f"'--picture={picture}' --picture a.png a.wav -o OUT")
        for picture, cause in [("3|a.png", r"TYPE\|"), ("21||||a.png", "0 to 20"),
                               ("|||5x6|a.png", "WIDTH"), ("none.png", "No such"),
                               ("a.cue", "PNG")]:
            self.refused(cause, "--picture", picture, "a.wav")

    def test_seek_tables(self):
        for options in ("-S 10s", "-S 4x", "-S 0.5s -S X", "-S 50000", "-S-", "--no-seektable",
                        "--cuesheet=a.cue", "--cuesheet=a.cue --no-cued-seekpoints -S 10s"):
            outputs = self.run_both(f"-b 4096 {options} a.wav -o OUT")
            self.assertEqual(*map(self.seek_points, outputs), options)

    def test_text_files_as_people_save_them(self):
        ours = self.run_both("--cuesheet=a.cue a.wav -o OUT")[0]
        for encoding in "utf-8", "utf-8-sig", "utf-16", "cp1252":
            self.put("b.cue", CUE_SHEET.replace("Test", "é").replace("\n", "\r\n").encode(encoding))
            self.put("b.txt", "déjà – vu".encode(encoding))
            self.cuflac("-f", "--cuesheet=b.cue", "--tag-from-file=A=b.txt", "--charset=CP1252",
                        "a.wav")
            self.assertEqual(self.tags("a.flac"), ["A=déjà – vu"])
            self.assertEqual(self.blocks("a.flac", "CUESHEET"), self.blocks(ours, "CUESHEET"))
        self.put("b.cue", CUE_SHEET.replace("00:01:30", "soon").encode())
        self.refused("b.cue: .*line 10", "-f", "--cuesheet=b.cue", "a.wav")

    def test_tags_in_the_c_locale(self):
        c_locale = self.environment(LC_ALL="C")
        self.cuflac("-T", "A=é", "a.wav", env=c_locale)
        self.assertEqual(self.tags("a.flac"), ["A=é"])
        self.refused("not valid", "-f", "-T", os.fsdecode(b"B=\xe9"), "a.wav", env=c_locale)
        self.refused("UTF-8", "--no-utf8-convert", "-T", os.fsdecode(b"B=\xe9"), "a.wav")

    def test_part_of_a_file_loses_its_cue_sheet(self):
        self.cuflac("--cuesheet=a.cue", "a.wav")
        self.assertIn("cue sheet", self.cuflac("--skip=588", "a.flac", "-o", "b.flac").stderr)
        self.assertEqual(self.blocks("b.flac", "CUESHEET"), [])
        self.assert_holds("b.flac", AUDIO[588 * 4:])

    def test_ogg_serial_numbers_count_up(self):
        self.cuflac("--ogg", "--serial-number=7", "a.wav", self.put_wav("b.wav"))
        self.assertEqual([Path(name).read_bytes()[14] for name in ("a.oga", "b.oga")], [7, 8])

    def test_foreign_metadata_comes_back(self):
        extra = chunk(b"bext", b"b" * 603)
        for name, content in [("b.wav", wav(Sound(), extra, chunk(b"iXML", b"<x/>"))),
                              ("b.rf64", rf64(Sound(), extra)),
                              ("b.aiff", aiff(Sound(), aiff_chunk(b"APPL", b"stocx")))]:
            self.cuflac("-f", "--keep-foreign-metadata", "--delete-input-file",
                        self.put(name, content))
            self.tool("flac", "-sdf", "--keep-foreign-metadata", "b.flac", "-o", "c" + name)
            self.cuflac("-d", "--keep-foreign-metadata", "b.flac")
            self.assertEqual([Path(path).read_bytes() for path in (name, "c" + name)],
                             [content] * 2)
        self.refused("foreign", "-d", "--keep-foreign-metadata", self.put_flac("plain.flac"))
        self.cuflac("-d", "--keep-foreign-metadata-if-present", "plain.flac")

    def test_a_prefix_takes_the_base_name_only_under_the_name_flac(self):
        os.symlink(PROGRAM, "flac")
        self.put_wav("in/b.wav")
        self.cuflac("--output-prefix=own/", "in/b.wav")
        for line in "--output-prefix=out/x- in/b.wav", "-d --output-prefix=back/ out/x-b.flac":
            subprocess.run(["./flac", "-s", *line.split()], env=self.environment(), check=True)
        self.assertEqual({name for name in self.tree() if "/" in name},
                         {"in/b.wav", "own/in/b.flac", "out/x-b.flac", "back/x-b.wav"})

    def test_a_file_that_gets_no_smaller_fails_if_asked(self):
        strict = "--error-on-compression-fail"
        noise = self.put("noise.wav", wave(random.Random(1).randbytes(400000)))
        self.refused("no smaller", strict, "--delete-input-file", noise)
        self.refused("no smaller", strict, "--until=50000", noise)
        self.refused("no smaller", strict, "-", "-o", "b.flac", feed=self.tree()[noise])
        self.cuflac(strict, "--no-error-on-compression-fail", noise)
        self.cuflac(strict, "a.wav")
        self.refused("no smaller", strict, "-0", "-f", "-T", "A=b", "a.flac")
        self.cuflac(strict, "-d", "a.flac", "-o", "b.wav")

    @needs("shntool")
    def test_shntool_splits_an_image(self):
        os.mkdir("bin")
        os.symlink(PROGRAM, "bin/flac")
        self.cuflac("a.wav")
        subprocess.run(["shntool", "split", "-q", "-f", "a.cue", "-o", "flac", "a.flac"],
                       check=True, stdin=subprocess.DEVNULL,
                       env=self.environment(PATH=f"{os.getcwd()}/bin:{os.environ['PATH']}"))
        self.assertIn(b"cuflac", self.tool("metaflac", "--show-vendor-tag", "split-track01.flac"))
        self.assert_holds("split-track01.flac", AUDIO[:105 * SECTOR * 4])
        self.assert_holds("split-track02.flac", AUDIO[105 * SECTOR * 4:])


class Decoding(DropInCase):
    def setUp(self):
        super().setUp()
        self.tool("flac", "-s", "a.wav")
        self.whole = Path("a.flac").read_bytes()
        self.damaged = self.whole[:30000] + b"xx" + self.whole[30002:]

    def test_same_bytes_as_flac(self):
        for line, extension in [
                *(("-d a.flac -o OUT", name) for name in (".wav", ".aiff", ".rf64", ".w64")),
                ("-dcs a.flac", ""), ("-dc --force-aiff-format --skip=5 --until=+0:01 a.flac", ""),
                ("-dc --force-raw-format --endian=big --sign=unsigned a.flac a.flac", "")]:
            with self.subTest(line + extension):
                ours, theirs = self.run_both(line, extension)
                self.assertTrue(Path(ours).read_bytes() == Path(theirs).read_bytes())

    def test_parts_by_the_cue_sheet(self):
        self.refused("no cue sheet", "-d", "--cue=2.1", "a.flac", "-o", "b.wav")
        self.tool("flac", "-sf", "--cuesheet=a.cue", "a.wav")
        for part in "-", "1.1-2.1", "-2.0", "2.0-2.1", "2.1", "2.1-", "0.0-1.2", "2.9-99.1", "7.1":
            with self.subTest(part):
                ours, theirs = self.run_both(f"-d --cue={part} a.flac -o OUT", ".wav")
                self.assertTrue(Path(ours).read_bytes() == Path(theirs).read_bytes())
        self.cuflac("--cue=2.1", "--no-input-tags", "-", "-o", "b.flac", feed=self.tree()["a.flac"])
        self.assert_holds("b.flac", AUDIO[105 * SECTOR * 4:])
        self.cuflac("-df", "--cue=2.1", "--delete-input-file", "a.flac", status=1)
        self.assertTrue(os.path.exists("a.flac"))
        for options, cause in [("--cue=2", "TRACK.INDEX"), ("--cue=1.1-2.1-", "TRACK.INDEX"),
                               ("--cue=2.1-1.1", "ends before"), ("--cue=- --skip=1", "cannot go")]:
            self.refused(cause, "-df", *options.split(), "a.flac")

    def test_tree_is_decoded_safely(self):
        self.put_flac("in/x/b.flac", 1)
        self.put("in/bad.flac", self.damaged)
        self.assertEqual(self.statuses("-d", "in", "--output-dir=out", "--delete-input-file",
                                       status=1),
                         {"in/x/b.flac": "decoded", "in/bad.flac": "failed"})
        self.assertEqual({name: content for name, content in self.tree().items() if "/" in name},
                         {"in/bad.flac": self.damaged, "out/x/b.wav": wave(pcm(1))})
        self.refused("already exists", "-d", "a.flac")
        self.assertEqual(self.statuses("-d", "--skip-existing", "a.flac"), {"a.flac": "skipped"})

    def test_damage_is_passed_only_when_asked(self):
        self.put("b.flac", self.damaged)
        self.assertIn("warning", self.cuflac("-dF", "b.flac").stderr)
        self.assertEqual(os.path.getsize("b.wav"), os.path.getsize("a.wav"))
        self.assertTrue(os.path.exists("b.flac"))
        self.cuflac("-F", self.put("cut.flac", self.whole[:-5000]), "-o", "saved.flac")
        saved = self.decoded("saved.flac")
        self.assertTrue(len(saved) > len(AUDIO) / 2 and AUDIO.startswith(saved))

    def test_each_damaged_file_is_named(self):
        bad = {"./b.flac": self.damaged, "./c.flac": self.whole[:-1], "./d.flac": wave(pcm()),
               "./e.FLAC": self.whole[:30] + b"xx" + self.whole[32:]}
        for name, content in bad.items():
            self.put(name, content)
        self.assertEqual(self.statuses("-t", ".", status=1),
                         {"./a.flac": "tested", "./a.wav": "tested",
                          **dict.fromkeys(bad, "failed")})
        self.refused("b.flac", "-tF", "b.flac")
        self.cuflac("-t", "-", feed=self.whole)


if __name__ == "__main__":
    verdict.main()
