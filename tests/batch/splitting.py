"""Cue sheets, named or found, become tracks."""

import json
import os
import shutil
from pathlib import Path

import verdict
from containers import chunk, info
from harness import NATIVE, PROGRAM, ProgramCase, pcm, wave

SECTOR = 588 * 4
AUDIO = pcm(0, 588 * 12)
DELETE = "--delete-input-file"
DISCARD = "--discard-metadata"
SHEET = """REM GENRE "Folk Rock"
REM DATE 1999
REM made by hand
PERFORMER "Band"
TITLE "Album"
FILE "image.wav" WAVE
  TRACK 01 AUDIO
    TITLE "One"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    TITLE "Café "Noir""
    PERFORMER Guest Star
    ISRC ABCDE1234567
    INDEX 00 00:00:03
    INDEX 01 00:00:05
"""
NAMES = ["01 One.flac", "02 Café _Noir_.flac"]


def track(number, *indexes, kind="AUDIO"):
    return f"TRACK {number} {kind}\n" + "".join(f"INDEX {i} 0:0:{at}\n" for i, at in indexes)


class Splitting(ProgramCase):
    def put_image(self, sheet=SHEET, folder="in", stem="image"):
        self.put(f"{folder}/{stem}.wav", wave(AUDIO, info(INAM=b"Image", ICMT=b"Mine")))
        return self.put(f"{folder}/{stem}.cue", sheet.encode() if isinstance(sheet, str) else sheet)

    def rows(self, *arguments, **options):
        lines = self.cuflac("--json", *arguments, **options).stdout.splitlines()
        return list(map(json.loads, lines))

    def assert_tracks(self, folder, sectors, audio=AUDIO):
        tracks = [self.decoded(str(path)) for path in sorted(Path(folder).glob("[0-9]*.flac"))]
        self.assertEqual([len(found) / SECTOR for found in tracks], sectors)
        self.assertEqual(b"".join(tracks), audio)

    def test_tracks_get_the_sheet_s_tags_and_the_image_s(self):
        self.cuflac("-w", self.put_image(), "--output-dir", "out")
        self.assertEqual(sorted(os.listdir("out")), NAMES)
        self.assert_tracks("out", [5, 7])
        self.assertCountEqual(self.tags("out/" + NAMES[1]), [
            "TRACKNUMBER=2", "TRACKTOTAL=2", 'TITLE=Café "Noir"', "ARTIST=Guest Star",
            "ISRC=ABCDE1234567", "GENRE=Folk Rock", "DATE=1999", "ALBUMARTIST=Band", "ALBUM=Album",
            "COMMENT=Mine"])
        self.assertIn("ARTIST=Band", self.tags("out/" + NAMES[0]))

    def test_sheets_as_people_save_them(self):
        for sheet in (SHEET.replace("\n", "\r\n").encode("utf-16"), SHEET.encode("utf-8-sig"),
                      SHEET.replace("\n", "\r"), SHEET.replace("  ", "\t"),
                      SHEET.replace("image.wav", r"C:\Rips\IMAGE.ape"),
                      SHEET.replace('"image.wav"', "./image.wav")):
            self.start_afresh()
            self.cuflac(self.put_image(sheet), "--output-dir", "out")
            self.assertEqual(sorted(os.listdir("out")), NAMES, sheet)
        sheet = self.put_image(SHEET.replace("é", "я").encode("cp1251"))
        if PROGRAM == NATIVE:  # on Windows, any byte is text in the ANSI code page
            self.refused("line 11.*--charset", sheet)
        self.cuflac("-w", "--charset=CP1251", sheet)
        self.assertTrue(os.path.exists("in/02 Cafя _Noir_.flac"))

    def test_titles_are_never_paths(self):
        self.cuflac(self.put_image(SHEET.replace("One", "../../x\a. ").replace("Noir", "é" * 200)))
        self.assertEqual(sorted(map(str, Path().rglob("*.flac"))),
                         ["in/01 .._.._x_.flac", "in/02 Café _" + "é" * 96 + ".flac"])

    def test_audio_before_the_first_track(self):
        self.cuflac(DELETE, self.put_image(SHEET.replace("01 00:00:00", "01 00:00:02")))
        self.assert_tracks("in", [2, 3, 7])
        self.assertIn("TRACKNUMBER=0", self.tags("in/00 Pregap.flac"))
        self.assertFalse(os.path.exists("in/image.wav"))

    def test_several_files_with_a_gap_at_either_end(self):
        first = "FILE a.wav WAVE\n" + track(1, (1, 0)) + track(2, (1, 1))
        second = "FILE sub\\b.wav WAVE\n"
        for rest, sectors, stays in (
                (track(3, (0, 4)) + second + "INDEX 1 0:0:0", [1, 5, 6], False),
                (second + track(3, (0, 0), (1, 2)), [1, 7, 4], True)):
            self.start_afresh()
            self.put("a.wav", wave(AUDIO[:6 * SECTOR]))
            self.put("Sub/b.wav", wave(AUDIO[6 * SECTOR:]))
            self.cuflac(self.put("x.cue", (first + rest).encode()))
            self.assert_tracks(".", sectors)
            self.cuflac("--compare", "x.cue")
            self.cuflac("--skip-existing", DELETE, "x.cue")
            self.assertEqual([os.path.exists("a.wav"), os.path.exists("Sub/b.wav")], [stays] * 2)

    def test_tracks_that_are_there_already_stay(self):
        self.put_flac("in/01.flac")
        self.put("in/x.cue", ("FILE 01.wav WAVE\n" + track(1, (1, 0))).encode())
        self.assertEqual(self.statuses("-f", DELETE, "--split", "in"), {"in/01.flac": "skipped"})
        self.assert_holds("in/01.flac", pcm())
        os.chdir("in")
        self.assertEqual(self.statuses("x.cue"), {"01.flac": "skipped"})

    def test_a_file_that_cannot_be_searched_for_a_sheet_is_named(self):
        self.put("in/cut.flac", Path(self.put_flac("whole")).read_bytes()[:50])
        self.assertRegex(self.cuflac("--split", "in").stderr, "cut.flac: warning: .*metadata")
        self.refused("cut.flac", "-w", "--split", "in")

    def test_data_tracks_are_left_out(self):
        audio = "FILE image.wav WAVE\n" + track(1, (1, 0)) + track(2, (1, 1))
        for data, sectors in ((track(3, (1, 9), kind="MODE1/2352"), 9),
                              (track(3, (1, 70), kind="MODEx/2xxx"), 12),
                              ("FILE no.iso BINARY\n" + track(3, (1, 0), kind="MODE1/2048"), 12)):
            self.start_afresh()
            sheet = self.put_image(audio + data)
            self.assertIn("data track", self.cuflac("-f", DELETE, sheet,
                                                    status=int("FILE" not in data)).stderr)
            self.assert_tracks("in", [1, sectors - 1], AUDIO[:sectors * SECTOR])
            self.assertEqual(os.path.exists("in/image.wav"), "FILE" not in data)

    def test_bad_sheets_are_refused(self):
        self.put("outside.wav", wave(AUDIO))
        self.put("in/twice.aiff", b"")
        self.put("in/twice.ape", b"")
        os.symlink("../outside.wav", "in/link.wav")
        for old, new, cause in (("image", "../outside", "not found"),
                                ("image", "link", "not found"),
                                ("image", os.path.abspath("outside"), "not found"),
                                ("image", "twice", "several files"),
                                ("00:00:05", "5:61:0", "line 15"),
                                ("00:00:05", "00:00:00", "does not start after"),
                                ("INDEX 01 00:00:05", "", "without an INDEX 01"),
                                ("00:00:05", "09:00:00", "there are only"),
                                ("REM made", "REM A b\n" * 101, "over 100"),
                                ("REM made", " " * 2**20, "1 MiB")):
            self.refused(cause, DELETE, self.put_image(SHEET.replace(old, new)))
        self.refused("--output-dir", self.put_image(), "-o", "x.flac")
        self.refused("a part", "--skip=5", "in/image.cue")

    def test_an_image_stays_until_every_track_is_there(self):
        sheet = self.put_image()
        self.cuflac(sheet)
        self.put("in/" + NAMES[0], b"")
        self.refused("already exists", DELETE, sheet)
        rows = self.rows(DELETE, DISCARD, "-f", "--skip-existing", "--split", "in")
        self.assertEqual([row["status"] for row in rows if row["input"] == "in/image.wav"],
                         ["encoded", "skipped"])
        self.assert_tracks("in", [5, 7])
        self.assertIn("not found", self.cuflac(DELETE, "--split", "in").stderr)

    def warnings(self, *arguments):
        return self.cuflac("-s", *arguments).stderr.splitlines()

    def test_what_goes_with_an_image_is_foretold_and_named_once(self):
        self.put("a.wav", wave(AUDIO, chunk(b"iXML", b"<x/>")))
        self.put("a.cue", SHEET.replace("image", "a").encode())
        self.cuflac("--tag-from-file=CUESHEET=a.cue", "-TTIME_REFERENCE=5", "a.wav", "-o", "b.flac")
        for image, lost in ("a.wav", "iXML"), ("b.flac", "the tag CUESHEET"):
            command = DELETE, "--split", image, "--output-dir", image[0]
            self.refused(lost, *command)
            foretold = self.warnings("--dry-run", DISCARD, *command)
            self.assertEqual([line.split("with the input: ")[1] for line in foretold[-1:]], [lost])
            self.cuflac(*command[1:])
            self.refused(lost, "--skip-existing", *command)
            self.assertEqual(self.warnings("-f", DISCARD, *command), foretold)
            Path("a.cue").unlink(missing_ok=True)
        self.refused("no track keeps it", "-w", "--keep-foreign-metadata", self.put_image())

    def test_an_image_is_said_to_stay_once_and_only_if_it_does(self):
        sheet = self.put_image()
        self.put("in/image.wav", wave(AUDIO))
        command = "-f", DELETE, "--replay-gain", sheet, self.put_wav("in/z.wav")
        os.symlink("z.wav", "in/link")
        stays, = self.warnings(*command)
        self.assertIn("z.wav: warning: not deleted", stays)
        self.assertFalse(os.path.exists("in/image.wav"))
        os.remove("in/" + NAMES[1])
        os.symlink(os.devnull, "in/" + NAMES[1])
        self.put("in/image.wav", wave(AUDIO))
        stays, = self.warnings("-f", DELETE, sheet)
        self.assertIn("image.wav: warning: not deleted", stays)

    def test_a_walk_finds_sheets_beside_and_inside_in_every_shard(self):
        for folder in "beside", "block", "tag":
            self.put_image(folder="in/" + folder)
        for folder, option in ("block", "--cuesheet="), ("tag", "--tag-from-file=CUESHEET="):
            self.cuflac(DELETE, f"{option}in/{folder}/image.cue", f"in/{folder}/image.wav")
            os.remove(f"in/{folder}/image.cue")
        shutil.copy("in/beside/image.cue", "in/beside/same.cue")
        self.put_flac("in/plain.flac")
        command = "--split", "in", "--output-dir", "out"
        planned = {row["output"] for row in self.rows("--dry-run", *command)} - {"out/"}
        said = "".join(self.cuflac("--shard", f"{k}/3", *command).stderr for k in (1, 2, 3))
        self.assertEqual(said.count("1 other audio file was passed over"), 1)
        self.assertEqual(set(map(str, Path("out").rglob("*.flac"))), planned)
        for folder in "beside", "block", "tag":
            self.assert_tracks("out/" + folder, [5, 7])
        self.assertNotIn("CUESHEET", "".join(self.tags("out/tag/" + NAMES[0])))

    def test_sheets_whose_tracks_would_clash_get_a_folder_each(self):
        for stem in "a", "b":
            self.put_image(SHEET.replace("image", stem), stem=stem)
        for shard in "1/2", "2/2":
            self.cuflac("--split", "--shard", shard, "in")
        self.assert_tracks("in/a", [5, 7])
        self.assert_tracks("in/b", [5, 7])

    def test_no_folder_gets_a_name_that_windows_reserves(self):
        folders = {"Con": "_Con", "lpt1 .live": "_lpt1 .live", "Conga": "Conga", "etc..": "etc"}
        for stem in folders:
            self.put_image(SHEET.replace("image", stem), stem=stem)
        self.cuflac("--split", "in", "--output-dir=out")
        self.assertCountEqual(os.listdir("out"), folders.values())

    def test_a_mirror_follows_the_sheet(self):
        command = "--mirror", "--split", "in", "--output-dir", "out"
        self.put_image()
        self.cuflac(*command)
        self.assertEqual(sorted(os.listdir("out")), [*NAMES, "cuflac-record", "image.cue"])
        os.remove("out/" + NAMES[1])
        redone = [row["output"] for row in self.rows(*command) if row["status"] != "skipped"]
        self.assertEqual(redone, ["out/" + NAMES[1]])
        os.utime(self.put("in/image.cue", SHEET.replace(":05", ":06").encode()), (9, 9))
        self.cuflac(*command)
        self.assert_tracks("out", [6, 6])


if __name__ == "__main__":
    verdict.main()
