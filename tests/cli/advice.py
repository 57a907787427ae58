"""The library's messages name no options, so the program adds them, and its advice works."""

import re
from pathlib import Path

import verdict
from containers import chunk
from harness import ProgramCase, pcm, wave

RAW = "--endian=little --sign=signed --channels=2 --sample-rate=44100"


class Advice(ProgramCase):
    def test_the_option_that_is_named_is_the_way_out(self):
        whole = Path(self.put_flac("whole.flac")).read_bytes()
        self.put("cut.flac", whole[:-500])
        self.put("cut.wav", wave(pcm())[:-500])
        self.put("chunks.wav", wave(pcm(), before=chunk(b"iXML", b"<x/>")))
        self.put_flac("tagged.flac", 0, "-T", "A=b")
        self.put("bare.dat", pcm())
        self.put_wav("a.wav")
        for line, option, more in [
                ("-l 32 a.wav", "--lax", ""),
                ("cut.wav -o 1.flac", "--ignore-chunk-sizes", ""),
                ("cut.flac -o 2.flac", "--decode-through-errors", ""),
                ("bare.dat", "--force-raw-format", RAW + " --bps=16"),
                (f"{RAW} --bps=12 bare.dat -o 4.flac", "--bps", "16"),
                ("whole.flac", "--recompress", ""),
                ("a.wav --skip-existing -o whole.flac -TA=b", "-f", ""),
                ("-w chunks.wav", "--keep-foreign-metadata", ""),
                ("-d --delete-input-file tagged.flac", "--discard-metadata", "")]:
            with self.subTest(line):
                said = self.cuflac(*line.split(), status=1).stderr
                self.assertEqual(re.findall(r"(?<=\s)--?[a-z][a-z-]*", said), [option], said)
                self.cuflac(*line.split(), option, *more.split())

    def test_an_output_that_exists(self):
        self.cuflac(self.put_wav("a.wav"))
        self.refused("-f replaces it, and --skip-existing", "a.wav")

    def test_json_has_the_advice_too(self):
        row = self.results("-l", "32", self.put_wav("a.wav"), status=1)["a.wav"]
        self.assertRegex(row["error"], "subset.*; allow that with --lax$")


if __name__ == "__main__":
    verdict.main()
