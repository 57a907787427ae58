"""Which tracks, names and tags a cue sheet gives, as rippers leave it."""

import os
import unicodedata
from pathlib import Path

import verdict
from containers import chunk, id3_frame, id3v2, info
from harness import ProgramCase, pcm, wave

SECTOR = 588 * 4
AUDIO = pcm(0, 588 * 160)
MIRROR = "--mirror", "--split", "in", "--output-dir", "out"


def track(number, start, *lines, kind="AUDIO"):
    """`start` is a sector, or else `lines` has the indices."""
    index = [] if start is None else [f"INDEX 01 00:{start // 75:02}:{start % 75:02}"]
    return "\n".join([f"TRACK {number:02} {kind}", *lines, *index, ""])


TWO_TRACKS = track(1, 0) + track(2, 75)


class Case(ProgramCase):
    def put_sheet(self, text, path="in/a.cue"):
        return self.put(path, text.encode())

    def put_image(self, *tags, path="in/a.flac", audio=AUDIO):
        self.put(path, self.tool("flac", "-sc0", *("-T" + tag for tag in tags),
                                 self.put("scratch.wav", wave(audio))))

    def split(self, text, *options):
        return self.cuflac("-1", *options, self.put_sheet(text), "--output-dir", "out").stderr

    def outputs(self):
        return sorted(map(str, Path("out").rglob("*.flac")))

    def assert_tracks(self, sectors, audio=AUDIO):
        tracks = list(map(self.decoded, self.outputs()))
        self.assertEqual([len(found) / SECTOR for found in tracks], sectors)
        self.assertEqual(b"".join(tracks), audio)


class Tags(Case):
    def test_the_sheet_fills_in_the_image_s_tags(self):
        self.put_image("DATE=1999-05-03", "ARTIST=The Band", "COMMENT=Signed", "COMMENT=Worn")
        head = 'REM DATE 1999\nREM COMMENT Ripper\nREM GENRE Folk\nPERFORMER Band\nTITLE "Album"\n'
        self.split(head + track(1, 0, "PERFORMER Band") + track(2, 75, "PERFORMER Guest"),
                   "-w", "--delete-input-file")
        for path, number, artist in zip(self.outputs(), "12", ("The Band", "Guest")):
            self.assertCountEqual(self.tags(path), [
                "TRACKNUMBER=" + number, "TRACKTOTAL=2", "ARTIST=" + artist, "ALBUM=Album",
                "ALBUMARTIST=The Band", "DATE=1999-05-03", "COMMENT=Signed", "COMMENT=Worn",
                "GENRE=Folk"])
        self.assertFalse(os.path.exists("in/a.flac"))

    def test_each_track_gets_its_own_tags_and_none_of_the_image_s(self):
        self.put_image("cue_track02_LYRICS=la", "CUE_TRACK02_TITLE=Typed", "CUE_TRACK1_MOOD=calm",
                       "TITLE=Disc", "TRACKNUMBER=1", "TOTALTRACKS=1", "MUSICBRAINZ_TRACKID=x",
                       "ACOUSTID_ID=y", "REPLAYGAIN_TRACK_GAIN=-3 dB", "ARTIST=Various")
        self.split(track(1, 0, "PERFORMER A", "FLAGS DCP PRE") +
                   track(2, 75, "PERFORMER B", "TITLE Ripped"), "-w", "--delete-input-file")
        shared = "TRACKTOTAL=2", "ALBUM=Disc", "REPLAYGAIN_ALBUM_GAIN=-3 dB", "ALBUMARTIST=Various"
        one, two = map(self.tags, self.outputs())
        self.assertCountEqual(one, [*shared, "TRACKNUMBER=1", "ARTIST=A", "MOOD=calm",
                                    "PRE_EMPHASIS=1"])
        self.assertCountEqual(two, [*shared, "TRACKNUMBER=2", "ARTIST=B", "LYRICS=la",
                                    "TITLE=Typed"])
        self.assertFalse(os.path.exists("in/a.flac"))

    def test_what_no_track_gets_is_named_and_keeps_the_image(self):
        self.put_image("LOG=Ripped well", "CHAPTER001=00:00:00.000")
        self.refused("LOG", "--delete-input-file", self.put_sheet(TWO_TRACKS))
        self.assertEqual(self.split(TWO_TRACKS).count("no track gets them: CHAPTER, LOG"), 1)
        self.assertCountEqual(self.tags("out/01.flac"), ["TRACKNUMBER=1", "TRACKTOTAL=2"])

    def test_pre_emphasis_in_a_cue_sheet_block(self):
        sheet = self.put_sheet(track(1, 0) + track(2, 75, "FLAGS PRE"), "sheet")
        self.cuflac("--cuesheet", sheet, self.put("a.wav", wave(AUDIO)))
        self.cuflac("--split", "a.flac", "--output-dir", "out")
        self.assertEqual(["PRE_EMPHASIS=1" in self.tags(path) for path in self.outputs()],
                         [False, True])

    def test_titles_and_their_quotes(self):
        titles = {'"Heroes" (live)': "Heroes (live)", '"12" Mix"': '12" Mix', '"Open': "Open",
                  'Say "when"': 'Say "when"'}
        self.put_image()
        self.split("".join(track(n + 1, n, "TITLE " + title) for n, title in enumerate(titles)))
        for path, title in zip(self.outputs(), titles.values()):
            self.assertIn("TITLE=" + title, self.tags(path))


class Tracks(Case):
    def test_files_that_are_tracks_keep_their_names_tags_and_audio(self):
        first, second = AUDIO[:80 * SECTOR], AUDIO[80 * SECTOR:]
        self.put_image("TITLE=Real", path="in/a-real.flac", audio=first)
        self.put("in/b-tagged.wav", wave(second, info(INAM=b"Real")))
        self.put("in/c-bare.wav", wave(second))
        self.put_sheet("PERFORMER Unknown\n" + "".join(
            f"FILE {name}.wav WAVE\n" + track(n + 1, 2, "TITLE Ripped", "INDEX 00 00:00:00", flags)
            for n, (name, flags) in enumerate((("a-real", ""), ("b-tagged", "FLAGS PRE"),
                                               ("c-bare", "")))))
        for command in MIRROR, ("in/a.cue", "--output-dir", "out", "-f"):
            self.cuflac("-w", *command)
            self.assertEqual(self.outputs(),
                             ["out/a-real.flac", "out/b-tagged.flac", "out/c-bare.flac"])
            self.assert_tracks([80, 80, 80], AUDIO + second)
            self.assertEqual(self.tags("out/a-real.flac"), ["TITLE=Real"])
            self.assertEqual(self.tags("out/b-tagged.flac"), ["TITLE=Real", "PRE_EMPHASIS=1"])
            self.assertLessEqual({"TITLE=Ripped", "TRACKNUMBER=3"},
                                 set(self.tags("out/c-bare.flac")))

    def test_a_sheet_of_tracks_that_were_renamed_is_no_problem(self):
        self.put_image(path="in/New name.flac")
        self.put_sheet("FILE 1.wav WAVE\n" + track(1, 0) + "FILE 2.wav WAVE\n" + track(2, 0))
        self.cuflac("-w", *MIRROR)

    def test_numbers_that_start_again_go_on(self):
        self.put_image(audio=AUDIO[:80 * SECTOR])
        self.put_image("CUE_TRACK01_TITLE=Third", path="in/b.flac", audio=AUDIO[80 * SECTOR:])
        self.split("FILE a.flac WAVE\n" + TWO_TRACKS + "FILE b.flac WAVE\n" + TWO_TRACKS)
        self.assert_tracks([75, 5, 75, 5])
        self.assertCountEqual(self.tags("out/03.flac"),
                              ["TRACKNUMBER=3", "TRACKTOTAL=4", "TITLE=Third"])

    def test_times_without_frames(self):
        self.put_image()
        self.split("".join(track(n + 1, None, "INDEX 01 " + time)
                           for n, time in enumerate(("00:00", "0:01", "0:01.2", "00:02:00"))))
        self.assert_tracks([75, 15, 60, 10])

    def test_a_data_track_needs_no_index_01(self):
        self.put_image()
        for indices in ["INDEX 00 00:02:10"], ["INDEX 00 02:34:10"], []:
            data = track(3, None, *indices, kind="MODEx/2xxx")
            self.assertIn("data track", self.split(TWO_TRACKS + data, "-f"))
            self.assert_tracks([75, 85])

    def test_binary_images(self):
        swapped = bytes(AUDIO[i ^ 1] for i in range(len(AUDIO)))
        noise = b"\x55" * SECTOR
        for kind, content, tracks in (
                ("BINARY", AUDIO, TWO_TRACKS), ("MOTOROLA", swapped, TWO_TRACKS),
                ("BINARY", AUDIO + 9 * noise,
                 TWO_TRACKS + track(3, 165, "INDEX 00 00:02:10", kind="MODE2/2352")),
                ("BINARY", noise[:2048] * 10 + AUDIO,
                 track(1, 0, kind="MODE1/2048") + track(2, 10) + track(3, 85))):
            with self.subTest(tracks):
                self.start_afresh()
                self.put("in/a.bin", content)
                self.split(f'FILE "a.bin" {kind}\n{tracks}')
                self.assert_tracks([75, 85])
        self.refused("CD\\+G", self.put_sheet("FILE a.bin BINARY\n" + track(1, 0, kind="CDG")))

    def test_a_binary_image_in_a_walk_or_since_compressed(self):
        self.put("in/raw/a.bin", AUDIO)
        self.put_image(path="in/packed/a.flac")
        for folder in "raw", "packed":
            self.put_sheet("FILE a.bin BINARY\n" + TWO_TRACKS, f"in/{folder}/a.cue")
        self.cuflac("-w", *MIRROR)
        self.assert_tracks([75, 85] * 2, AUDIO * 2)


class Mirrors(Case):
    def test_tags_under_their_former_names_are_not_the_user_s(self):
        frames = (id3_frame(3, b"TSSE", b"\0Lame"), id3_frame(3, b"COMM", b"\0engmood\0calm"))
        self.put("in/a.wav", wave(AUDIO, chunk(b"id3 ", id3v2(3, *frames)) + info(ICNT=b"NO")))
        self.put_image("ENCODER=Lame", "TITLE=Lame", path="out/a.flac")
        self.cuflac(*MIRROR, status=1)
        self.put_image("ENCODER=Lame", "COMMENT=calm", "ICNT=NO", path="out/a.flac")
        self.cuflac(*MIRROR)
        self.assertCountEqual(self.tags("out/a.flac"),
                              ["ENCODERSETTINGS=Lame", "COMMENT=calm (mood)", "RELEASECOUNTRY=NO"])


class Discs(Case):
    def test_no_track_of_another_sheet_is_replaced(self):
        self.put_image()
        self.cuflac("--delete-input-file", self.put_sheet(TWO_TRACKS))
        self.put_image(path="in/b.flac", audio=pcm(1, 588 * 160))
        self.refused("01.flac", "-f", self.put_sheet(TWO_TRACKS, "in/b.cue"))

    def test_nor_of_a_sheet_in_another_folder_with_the_same_tags(self):
        for folder, time in ("out", 1), ("out", 2), ("two", 1):
            self.start_afresh()
            for seed, disc in enumerate(["one", "two"]):
                self.put_image(path=f"{disc}/a.flac", audio=pcm(seed, 588 * (160 + seed)))
                self.put_sheet(TWO_TRACKS, f"{disc}/a.cue")
                os.utime(f"{disc}/a.flac", (1, time if seed else 1))
            self.cuflac("one/a.cue", "--output-dir", folder)
            self.refused("another cue sheet", "-f", "two/a.cue", "--output-dir", folder)

    def test_force_replaces_the_tracks_of_the_same_disc(self):
        self.put_image()
        self.cuflac(self.put_sheet(TWO_TRACKS), "--output-dir", "out")
        self.put("out/01.flac", self.tree()["out/01.flac"][:-100])
        self.cuflac("-f", "in/a.cue", "--output-dir", "out")
        self.assert_tracks([75, 85])
        corrected = self.put_sheet(TWO_TRACKS.replace("00:01:00", "00:01:05"))
        self.cuflac("-f", corrected, "--output-dir", "out")
        self.assert_tracks([80, 80])

        self.cuflac("in/a.cue")
        os.remove("in/a.flac")
        self.put_image(audio=pcm(1, 588 * 160))
        self.cuflac("-f", "in/a.cue")
        self.assert_holds("in/01.flac", pcm(1, 588 * 160)[:2352 * 80])


class Files(Case):
    def assert_found(self, name, stated, sheet="in/a.cue", decoy="in/other.flac"):
        self.start_afresh()
        self.put_image(path="in/" + name)
        self.put_flac(decoy)
        self.cuflac(self.put_sheet(f'FILE "{stated}" WAVE\n{TWO_TRACKS}', sheet),
                    "--output-dir", "out")
        self.assert_tracks([75, 85])

    def test_decomposed_names(self):
        for name, decoy in ("Café", "Cafe"), ("Мой", "Май"), ("ガラス", "カラス"), ("한글", "한국"):
            composed, decomposed = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
            decoy = unicodedata.normalize("NFD", f"in/{decoy}.flac")
            self.assert_found(decomposed + ".flac", composed + ".wav", decoy=decoy)
            self.assert_found(f"{composed}/x.flac", f"{decomposed}\\x.flac", decoy=decoy)

    def test_an_image_that_has_the_sheet_s_own_name(self):
        for sheet in "Vol. 1.cue", "Vol. 1.flac.cue", "Vol. 1.wav.cue":
            self.assert_found("Vol. 1.flac", "CDImage.wav", "in/" + sheet)

    def test_an_image_whose_sheet_is_not_text_is_taken_whole(self):
        self.put_image()
        self.put("in/a.cue", ("FILE a.wav WAVE\nTITLE Кино\n" + TWO_TRACKS).encode("cp1251"))
        self.assertRegex(self.cuflac(*MIRROR, status=1).stderr, "a.cue: line 2.*--charset")
        self.assertEqual(self.outputs(), ["out/a.flac"])


if __name__ == "__main__":
    verdict.main()
