"""Makes the cases that each fuzz target starts from.

usage: seeds.py TARGET FOLDER
"""

import random
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import containers as c

CUE_SHEET = '''REM GENRE "Field recording"
CATALOG 1234567890123
FILE "tape.wav" WAVE
  TRACK 01 AUDIO
    FLAGS PRE DCP
    ISRC GBAAA8400001
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    INDEX 00 00:00:30
    INDEX 01 00:01:00
REM FLAC__lead-in 88200
REM FLAC__lead-out 170 441000
'''
SHEET_OF_FILES = '''PERFORMER "Zoë"
TITLE "Say "when""
FILE data.bin BINARY
  TRACK 01 MODE1/2352
    INDEX 01 00:00:00
  TRACK 02 MODE1/2048
    INDEX 00 00:01
  TRACK 03 AUDIO
    INDEX 01 00:02.5
FILE "C:\\rips\\a.wav" WAVE
  TRACK 02 AUDIO
    SONGWRITER Ann
    REM date 1984
    INDEX 01 00:02:00
  TRACK 03 AUDIO
    INDEX 00 01:00:00
FILE b.wav WAVE
    INDEX 01 588
'''


def id3_tags():
    picture = b"\0image/png\0\3cover\0" + c.png()
    for version in 3, 4:
        frames = [(b"TIT2", b"\1" + "Noël".encode("utf-16")), (b"TCON", b"\0(17)(8)Bop"),
                  (b"TRCK", b"\0003/12"), (b"TYER", b"\0001984"), (b"TDAT", b"\0002512"),
                  (b"COMM", b"\3engnote\0text"), (b"TXXX", b"\2\0k\0\0\0v"), (b"APIC", picture),
                  (b"WXXX", b"\0home\0link"), (b"UFID", b"http://musicbrainz.org\0id")]
        yield c.id3v2(version, *(c.id3_frame(version, *frame) for frame in frames), bytes(9))
    chapter = b"a\0" + bytes(16) + c.id3_frame(4, b"TIT2", b"\3One")
    frames = [(b"POPM", b"me\0\xc4\0\0\0\1"), (b"RVA2", b"album\0\1\1\0\x10\x40\0"),
              (b"SYLT", b"\0eng\2\1\0la\0\0\0\0\x10"), (b"CHAP", chapter)]
    yield c.id3v2(4, *(c.id3_frame(4, *frame) for frame in frames))
    yield c.id3v2(2, c.id3_frame(2, b"TT2", b"\0old"),
                  c.id3_frame(2, b"PIC", b"\0PNG\3\0" + c.png()))
    yield c.id3v2(4, c.sync_safe(6) + b"\1\0",
                  c.id3_frame(4, b"TIT2", b"g" + c.sync_safe(3) + b"\0\xff\0\xe9", 0x43),
                  flags=0xC0)


def containers():
    short, odd = c.Sound(samples=5), c.Sound(1, 24, samples=3)
    surround, narrow = c.Sound(6, 16, samples=2), c.Sound(2, 20, samples=3, spare_bytes=1)
    tags = c.info(INAM=b"caf\xe9", ITRK=b"1/2")
    yield c.wav(odd, c.chunk(b"bext", b"odd"), tags) + c.id3v1(b"title", 3, 17)
    yield c.wav(narrow, mask=0x600, endian=">")
    yield c.wav(c.Sound(1, 8, samples=7), size=0xFFFFFFFF, after=tags)
    yield c.wav(c.Sound(samples=0)) + c.wav(short, size=0)
    yield c.rf64(odd, after=tags)
    yield c.wave64(odd, after=c.wave64_chunk(b"list", tags[8:]))
    yield c.aiff(odd, c.aiff_chunk(b"NAME", b"title"),
                 c.aiff_chunk(b"COMT", struct.pack(">H6xH", 1, 4) + b"note"))
    yield c.form(c.aiff_sound(short.stored(">"), 3, 8), c.aiff_common(short))
    yield c.aiff(surround, after=c.aiff_chunk(b"CHAN", c.layout(124, 6)))
    yield c.aifc(short, b"sowt", short.stored())
    yield c.caf(surround, c.caf_chunk(b"chan", c.layout(0, labels=(3, 1, 2, 5, 6, 4))),
                c.caf_chunk(b"info", b"\0\0\0\1title\0text\0"))
    yield c.au(short) + b"APETAGEX" + struct.pack("<4I8x", 2000, 0, 0, 0)
    yield c.wav(short, c.chunk(b"cue ", struct.pack("<2I16xI", 1, 7, 2)) +
                c.chunk(b"LIST", b"adtl" + c.chunk(b"labl", b"\7\0\0\0One\0")))
    yield c.aiff(short, c.aiff_chunk(b"MARK", struct.pack(">2HI", 1, 7, 2) + b"\3One"))
    yield c.caf(short, c.caf_chunk(b"mark", struct.pack(">2I4xdI12x", 0, 1, 2, 7)) +
                c.caf_chunk(b"strg", struct.pack(">2IQ", 1, 7, 0) + b"One\0"))
    for tag in id3_tags():
        yield tag + c.wav(short)
        yield c.wav(short, after=c.chunk(b"id3 ", tag))


def flac_files():
    """None without the flac program."""
    if not shutil.which("flac"):
        return
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.wav")
        source.write_bytes(c.wav(c.Sound(samples=40), after=c.chunk(b"iXML", b"<a/>")))
        for options in [], ["--ogg", "--serial-number=1"], ["--keep-foreign-metadata"]:
            subprocess.run(["flac", "-sf", "-b16", "-P4",
                            "-TWAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x600",
                            *options, source, "-o", Path(folder, "out")],
                           check=True, capture_output=True)
            yield Path(folder, "out").read_bytes()
        yield (next(id3_tags()) + Path(folder, "out").read_bytes() + c.ape_tag((b"Title", b"T")) +
               c.id3v1(b"T"))


def module_headers():
    """No audio: what is read before the module is asked."""
    def element(name, *parts):
        body = b"".join(parts)
        return bytes.fromhex(name) + struct.pack(">H", 0x4000 + len(body)) + body

    yield b"TTA1" + c.ape_tag((b"Artist", b"A\0B"), (b"Cover Art (Back)", b"\0" + c.png(), True))
    items = c.box(b"ilst", c.box(b"trkn", c.box(b"data", bytes(11), b"\3\0\4")))
    yield c.box(b"ftyp") + c.box(b"moov", c.box(b"udta", c.box(b"meta", bytes(4), items)))
    keys = c.box(b"keys", bytes(8), c.box(b"mdta", b"title"))
    items = c.box(b"ilst", c.box(b"\0\0\0\1", c.box(b"data", b"\0\0\0\1", bytes(4), b"T")))
    yield c.box(b"ftyp") + c.box(b"moov", c.box(b"meta", keys, items),
                                 c.box(b"udta", c.box(b"\xa9nam", b"\0\1\0\0T")))
    simple = element("45a3", b"TITLE"), element("4487", b"T")
    tag = element("7373", element("67c8", *simple, element("67c8", *simple)))
    yield element("1a45dfa3") + element("18538067", element("1254c367", tag))
    yield struct.pack("<I12xQ6xI12xQ6H", 0x75B22630, 66, 0xD2D0A440, 36, 1, 2, 65, 0, 2, 66)


def input_seeds():
    for file in (*containers(), *flac_files(), *module_headers()):
        for options in 0, 3, 8:
            yield bytes([options]) + file


def text_seeds():
    """In the order of the table of parsers in tests/fuzz/text.c."""
    jpeg = b"\xff\xd8\xff\xe0\0\4ab\xff\xc0\0\x11\x08\0\2\0\3\3" + bytes(9)
    gif = b"GIF89a\3\0\2\0\x80\0\0" + bytes(6)
    words = "Noël \N{MUSICAL SYMBOL G CLEF}\r\n\x1b[0m\"".encode()
    by_parser = [
        [CUE_SHEET.encode(), CUE_SHEET.lower().encode("utf-16")],
        [c.png(), jpeg, gif],
        [b"X", b"4410", b"100x", b"9.5s"],
        [words, words.decode().encode("utf-16"), b"caf\xe9"],
        [b"\xef\xbb\xbfa.wav\r\n\r\n-\nb c", b"a\0b\n\0\0\0"],
        [b"1:02.5 -0:01", b"100 +2000"],
        [words, "\uffff".encode()],
        [b"3|image/png|cover|32x32x8/256|a|b.png"],
        [CUE_SHEET.encode(), SHEET_OF_FILES.encode(), SHEET_OF_FILES.encode("utf-16")],
    ]
    for parser, cases in enumerate(by_parser):
        for case in cases:
            yield bytes([parser]) + case


def round_trip_seeds():
    noise = random.Random(1)
    for _ in range(24):
        yield noise.randbytes(96)


def decoder_seeds():
    """Four bytes pick valid frames, and each four more damage them."""
    noise = random.Random(1)
    for number in range(60):
        yield noise.randbytes(4 + 4 * (number % 3))


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    seeds = {"decoder": decoder_seeds, "input": input_seeds, "text": text_seeds,
             "round_trip": round_trip_seeds}[target]()
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number:03}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
