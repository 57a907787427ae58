"""Containers are read exactly, from a file and from a pipe alike, or refused with the cause."""

import resource
import struct
from dataclasses import replace

import containers as c
import verdict
from containers import Sound
from harness import SANITIZED, pcm, wave
from readback import OUTPUT, ReadbackCase

CD, ODD, BYTES = Sound(), Sound(1, 24), Sound(1, 8)
LONG = Sound(samples=40000)  # more than a pipe holds back
TAGS = c.info(INAM=b"x")
MASK = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK="
SALVAGE = "--ignore-chunk-sizes"


class Formats(ReadbackCase):
    def test_every_container_at_every_width(self):
        builders = {
            "WAV": c.wav, "RIFX": lambda sound: c.wav(sound, endian=">"), "RF64": c.rf64,
            "BW64": lambda sound: c.rf64(sound, magic=b"BW64"), "Wave64": c.wave64, "AIFF": c.aiff,
            "CAF": c.caf, "little CAF": lambda sound: c.caf(sound, endian="<"), "AU": c.au,
            "DEC AU": lambda sound: c.au(sound, "<")}
        for name, build in builders.items():
            for sound in BYTES, CD, ODD, Sound(2, 32, rate=1048575):
                with self.subTest(name, depth=sound.depth):
                    self.assert_reads(build(sound), sound)

    def test_aifc_codings(self):
        wide = Sound(2, 32)
        for coding, sound, samples in (
                (b"twos", CD, CD.stored(">")), (b"sowt", ODD, ODD.stored()),
                (b"raw ", BYTES, BYTES.stored(unsigned=True)), (b"in24", ODD, ODD.stored(">")),
                (b"23ni", wide, wide.stored())):
            with self.subTest(coding):
                self.assert_reads(c.aifc(sound, coding, samples), sound)

    def test_valid_bits_give_the_depth(self):
        for depth, spare in (4, 0), (8, 1), (12, 0), (16, 1), (20, 0), (20, 1), (24, 1), (31, 0):
            sound = Sound(2, depth, spare_bytes=spare)
            with self.subTest(depth=depth, spare=spare):
                self.assert_reads(c.wav(sound, mask=3), sound)
                self.assert_reads(c.caf(sound), sound)
        self.assert_reads(c.wav(Sound(2, 20)), Sound(2, 20))
        self.assert_reads(c.aiff(Sound(2, 12)), Sound(2, 12))

    def test_bits_below_the_valid_ones_are_refused(self):
        self.assert_refused(c.wav(Sound(2, 20), mask=3)[:-3] + b"\1\0\0", "below the 20 valid bits")

    def test_a_fractional_rate_is_rounded_with_a_warning(self):
        self.assert_reads(c.caf(replace(CD, rate=22254.54)), replace(CD, rate=22255),
                          warning="22254.54 Hz")

    def test_raw_pcm(self):
        for sound in BYTES, CD, ODD, Sound(3, 32, rate=1):
            for endian, sign in ("little", "signed"), ("big", "unsigned"):
                content = sound.stored("<" if endian == "little" else ">", sign == "unsigned")
                options = ["--force-raw-format", f"--endian={endian}", f"--sign={sign}",
                           f"--channels={sound.channels}", f"--bps={sound.depth}",
                           f"--sample-rate={sound.rate}"]
                with self.subTest(options):
                    self.assert_reads(content, sound, *options)
        self.assert_refused(content + b"\0", "within a sample", *options)
        self.assert_reads(content + b"\0", sound, SALVAGE, *options, warning="within a sample")


class Channels(ReadbackCase):
    def test_only_another_mask_is_kept(self):
        for channels, mask, tags in ((2, 3, []), (2, 0, []), (6, 0x60F, []),
                                     (6, 0x3F, [MASK + "0x003F"]), (4, 0, [MASK + "0x0000"]),
                                     (1, 8, [MASK + "0x0008"])):
            with self.subTest(mask=mask):
                sound = Sound(channels)
                self.assert_reads(c.wav(sound, mask=mask), sound, "--no-input-tags", tags=tags)

    def test_core_audio_layouts_are_put_in_order(self):
        for layout, order, tags in (
                (c.layout(121, 6), (0, 1, 2, 3, 4, 5), []),
                (c.layout(124, 6), (2, 0, 1, 4, 5, 3), []),
                (c.layout(125, 7), (0, 1, 2, 3, 5, 6, 4), []),
                (c.layout(108, 4), (0, 1, 2, 3), []),
                (c.layout(116, 4), (2, 0, 1, 3), [MASK + "0x0107"]),
                (c.layout(107, 4), (0, 1, 2, 3), [MASK + "0x0000"]),
                (c.layout(1, bitmap=0x3F), (0, 1, 2, 3, 4, 5), [MASK + "0x003F"]),
                (c.layout(0, labels=(2, 1)), (1, 0), [])):
            sound = Sound(len(order), 24)
            with self.subTest(layout=layout[:4].hex(), order=order):
                self.assert_reads(c.caf(sound, c.caf_chunk(b"chan", layout), order=order), sound,
                                  tags=tags)

    def test_a_layout_that_ffmpeg_misuses_needs_a_sign_of_its_writer(self):
        sound, apple = Sound(8), (0, 1, 2, 3, 6, 7, 4, 5)
        layout = c.layout(128, 8)

        def aiff(*more, order=()):
            return c.form(c.aiff_common(sound), c.aiff_chunk(b"CHAN", layout), *more,
                          c.aiff_sound(sound.stored(">", order=order)))

        def caf(*more, order=()):
            return c.caf(sound, c.caf_chunk(b"chan", layout) + b"".join(more), order=order)

        for build, filler in (aiff, c.aiff_chunk(b"FLLR", b"")), (caf, c.caf_chunk(b"free", b"")):
            with self.subTest(build.__name__):
                self.assert_refused(build(), "cannot be known.*--channel-map=none.*=stated")
                self.assert_reads(build(), sound, "--channel-map=none", tags=[])
                self.assert_reads(build(order=apple), sound, "--channel-map=stated", tags=[])
                self.assert_reads(build(filler, order=apple), sound, tags=[])
        self.assert_refused(caf(c.caf_chunk(b"info", b"\0\0\0\1encoder\0Lavf64.0.100\0")),
                            "cannot be known")

    def test_no_channel_map_keeps_the_order(self):
        sound = Sound(3)
        self.assert_reads(c.caf(sound, c.caf_chunk(b"chan", c.layout(114, 3))), sound,
                          "--channel-map=none", tags=[MASK + "0x0000"])

    def test_the_first_layout_stands(self):
        sound = Sound(3)
        first, second = (c.caf_chunk(b"chan", c.layout(tag, 3)) for tag in (114, 999))
        self.assert_reads(c.caf(sound, first, second, order=(2, 0, 1)), sound, warning="chan")

    def test_a_layout_behind_the_audio_needs_a_file(self):
        sound = Sound(3)
        content = c.form(c.aiff_common(sound), c.aiff_sound(sound.stored(">", order=(2, 0, 1))),
                         c.aiff_chunk(b"CHAN", c.layout(114, 3)))
        self.assert_reads(content, sound, pipe=False)
        self.assertIn("too late for a pipe", self.encode(content, piped=True, status=1))


class Lengths(ReadbackCase):
    def test_a_placeholder_means_to_the_end(self):
        for size in 0, 0x7FFF0000, 0x7FFFEFFC, 0x7FFFFFD3, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF:
            with self.subTest(size=hex(size)):
                self.assert_reads(c.wav(CD, size=size), CD)

    def test_what_follows_a_placeholder_s_audio_is_not_audio(self):
        self.assert_reads(c.wav(ODD, size=0xFFFFFFFF) + b"\0", ODD)
        self.assert_reads(c.wav(LONG, size=0x7FFF0000, after=TAGS), LONG, tags=["TITLE=x"])
        self.assert_reads(c.wav(CD, size=0) + c.id3v1(b"x"), CD, tags=["DATE=1984", "TITLE=x"])

    def test_a_large_tag_behind_a_placeholder_s_audio_is_not_audio(self):
        tag = c.id3v2(4, c.id3_frame(4, b"APIC", b"\0image/png\0\3\0" + c.png(400, 400)))
        for trailer in tag, c.chunk(b"id3 ", tag):
            for _ in self.encodings(c.wav(CD, size=0xFFFFFFFF) + trailer, "--no-input-tags"):
                self.assert_holds(OUTPUT, CD.pcm())

    def test_audio_that_resembles_a_tag_is_audio(self):
        sound = Sound(1, 16, samples=64)
        content = c.wav(replace(sound, samples=0), size=0) + b"TAG" + sound.pcm()[3:]
        for _ in self.encodings(content):
            self.assertEqual(self.tool("metaflac", "--show-total-samples", OUTPUT), b"64\n")

    def test_size_zero_before_chunks_is_empty(self):
        empty = Sound(samples=0)
        self.assert_reads(c.wav(empty, after=c.chunk(b"abcd", b"1234") + TAGS), empty,
                          warning="left out: abcd")

    def test_truncation_is_refused_and_can_be_salvaged(self):
        shorter = replace(CD, samples=CD.samples - 10)
        for build in c.wav, c.rf64, c.aiff, c.caf, c.au:
            with self.subTest(build.__name__):
                self.assert_refused(build(CD)[:-40], "truncated.*" + SALVAGE)
                self.assert_reads(build(CD)[:-40], shorter, SALVAGE)
        self.assert_refused(c.wave64(CD)[:-40], "truncated")
        self.assert_refused(c.wav(CD, size=0)[:-1], "within a sample")
        self.assert_reads(c.wav(CD)[:-37], shorter, SALVAGE, warning="within a sample")

    def test_every_cut_of_a_header_is_refused(self):
        for content in c.rf64(CD, TAGS), c.aiff(CD), c.caf(CD):
            for size in range(13, len(content) - len(CD.pcm()), 7):
                self.assert_refused(content[:size], "truncated")

    def test_audio_beyond_the_size_is_refused_and_can_be_salvaged(self):
        stale_count = c.form(c.aiff_common(CD, count=50), c.aiff_sound(CD.stored(">")))
        for content in c.wav(CD, size=200), c.wav(CD, size=400), stale_count:
            self.assert_refused(content, "beyond the declared.*" + SALVAGE)
            self.assert_reads(content, CD, SALVAGE)

    def test_one_sample_beyond_the_count_is_not_padding(self):
        def counting(sound, last):
            return c.form(c.aiff_common(sound), c.aiff_sound(sound.stored(">") + last))

        self.assert_reads(counting(BYTES, b"\0"), BYTES)
        self.assert_reads(counting(ODD, b"\7"), ODD)
        self.assert_refused(counting(BYTES, b"\7"), "beyond the declared count")
        self.assert_refused(counting(replace(BYTES, samples=100), b"\0"),
                            "beyond the declared count")

    def test_a_block_that_is_not_filled_explains_nothing(self):
        for block in 1 << 20, 0xFFFFFFFF:
            self.assert_refused(c.form(c.aiff_common(CD, count=1),
                                       c.aiff_sound(CD.stored(">"), 0, block)), "declared count")

    def test_files_that_were_joined_get_advice_that_works(self):
        for content in c.wav(CD), c.aiff(ODD), c.au(CD), c.caf(CD):
            self.assert_refused(content * 2, "second file.*split")
        unsized_au = c.au(LONG)[:8] + b"\xff" * 4 + c.au(LONG)[12:]
        for content in c.wav(LONG, size=0xFFFFFFFF), unsized_au:
            self.assert_refused(content * 2, f"second header at byte {len(content)}")
        self.encode(content * 2, piped=True, status=1)
        self.assert_holds("output.partial.flac", LONG.pcm())

    def test_more_audio_does_not_pass_for_chunks_or_padding(self):
        for excess in (c.wav(CD), c.chunk(b"data", CD.pcm()), bytes(400), TAGS + CD.pcm(),
                       b"loud" * 9):
            with self.subTest(excess[:4]):
                self.assert_refused(c.wav(CD) + excess, "beyond the declared")

    def test_more_audio_does_not_pass_for_the_remains_of_a_tag(self):
        tagged = c.wav(CD, after=TAGS)
        endless = tagged[:4] + b"\xff" * 4 + tagged[8:]
        for content in (c.wav(CD, after=TAGS + c.chunk(b"data", CD.pcm())),
                        c.wav(CD, after=TAGS + c.wav(CD, TAGS)),
                        c.aiff(CD, after=c.aiff_chunk(b"NAME", b"x") + c.aiff_sound(CD.pcm())),
                        endless + CD.pcm(), endless + c.aiff(CD)):
            self.assert_refused(content, "beyond the declared")

    def test_ignoring_sizes_leaves_a_sound_file_s_chunks_alone(self):
        content = c.wav(CD, after=c.chunk(b"abcd", bytes(100000)) + TAGS)
        self.assert_reads(content, CD, SALVAGE, tags=["TITLE=x"], warning="left out: abcd")


class Sloppiness(ReadbackCase):
    def test_is_accepted(self):
        form = c.chunk(b"fmt ", c.format_body(ODD))
        data, unpadded = c.wave_samples(ODD), c.chunk(b"JUNK", b"odd", size=3)
        whole = c.wav(ODD)
        for name, content in {
            "no final pad": whole[:-1],
            "no pad before a chunk": c.riff(form, c.chunk(b"data", data, size=len(data)), TAGS),
            "no pad before the audio": c.wav(ODD, unpadded),
            "a pad that is not null": c.wav(ODD, unpadded + b" "),
            "the size counts the pad": c.riff(form, c.chunk(b"data", data + b"\0"), TAGS),
            "a padded format": c.riff(c.chunk(b"fmt ", c.format_body(ODD) + bytes(34)),
                                      c.chunk(b"data", data)),
            "the format comes last": c.riff(c.chunk(b"data", data), form),
            "COMM comes last": c.form(c.aiff_sound(ODD.stored(">")), c.aiff_common(ODD)),
            "blocks in AIFF": c.form(c.aiff_common(ODD),
                                     c.aiff_sound(ODD.stored(">").ljust(512, b"\7"), 9, 512)),
            "a RIFF size of zero": b"RIFF" + bytes(4) + whole[8:],
            "padding to a sector": whole.ljust(2048, b"\0"),
            "ID3 tags around": c.id3v2(3, bytes(9)) + bytes(3) + whole + c.id3v2(4) + c.id3v1(b""),
        }.items():
            with self.subTest(name):
                self.assert_reads(content, ODD)


class Refusals(ReadbackCase):
    def test_each_names_its_cause(self):
        def coded(tag, mask=None):
            return c.riff(c.chunk(b"fmt ", c.format_body(CD, mask, tag=tag)), c.chunk(b"data", b""))

        cool_edit = c.chunk(b"fmt ", c.format_body(Sound(2, 32)) + b"\2\0\1\0")
        for content, cause in (
                (c.riff(cool_edit, c.chunk(b"data", b"")), "floating point"),
                (coded(3), "floating point"), (coded(3, mask=3), "floating point"),
                (c.aifc(CD, b"fl32", b""), "floating point"), (coded(7), "mu-law"),
                (coded(0x55), "MP3"), (c.aifc(CD, b"ima4", b""), "ADPCM"),
                (c.caf(CD).replace(b"lpcm", b"aac "), "AAC"), (c.wav(Sound(9)), "9 channels"),
                (c.wav(Sound(rate=0)), "rate is 0"), (c.aiff(Sound(rate=2**20)), "rate is 1048576"),
                (c.caf(Sound(rate=float("nan"))), "rate"), (c.wav(Sound(depth=64)), "64 bits"),
                (c.riff(c.chunk(b"data", b"")), "no format"), (b"", "empty"),
                (c.wav(CD, c.chunk(b"fmt ", c.format_body(ODD))), "two different formats"),
                (b"\0\1\2\3" * 9, "not audio.*--force-raw-format"),
                (c.id3v2(3) + b"\xff\xfb\x90\0" + bytes(400), "MP3"),
                (b"DSD " + bytes(40), "DSD")):
            with self.subTest(cause):
                self.assert_refused(content, cause)

    def test_no_option_is_advised_that_would_give_noise(self):
        music, noise = wave(pcm()), CD.pcm() * 9
        for content, cause in (
                (music + noise, "beyond the declared"), (music + b"Sleeve notes\n" * 99, "beyond"),
                (music + TAGS + pcm(), "beyond"), (music + c.chunk(b"data", pcm()), "beyond"),
                (music[:44] + b"wvpk" + noise, "WavPack"), (b"Sleeve notes\n" * 9, "not audio"),
                (b"OFR " + noise, "not audio"), (c.png(), "not audio"),
                (b"PK\3\4" + noise, "not audio"), (c.id3v2(3) + noise, "not audio"),
                (c.wav(Sound(rate=2**20)), "rate")):
            with self.subTest(content[-9:]):
                self.assert_refused(content, cause + "(?!.* --)")
        self.assert_refused(music + pcm(1), "beyond the declared.*" + SALVAGE)
        self.assert_refused(music[:44] + b"wvpk" + noise, "WavPack", SALVAGE)

    def test_a_cue_sheet_is_not_raw_audio(self):
        sheet = 'REM x\nFILE "a.bin" BINARY\n  TRACK 01 AUDIO\n    INDEX 01 00:00:00\n'
        for encoding in "utf-8", "utf-8-sig", "utf-16":
            self.assert_refused(sheet.encode(encoding), "cue sheet", "--force-raw-format",
                                "--endian=little", "--sign=signed", "--channels=1", "--bps=8",
                                "--sample-rate=8000")

    def test_the_limit_on_chunks(self):
        filler = c.chunk(b"JUNK", b"")
        self.assert_reads(c.wav(CD, filler * 65000), CD)
        self.assert_refused(c.wav(CD, filler * 66000), "more than 65536 chunks")
        self.assert_refused(c.wav(CD, after=filler * 66000), "more than 65536 chunks")

    def test_a_huge_claim_is_refused_at_once(self):
        """The pipe stays open, so waiting for the claimed bytes would never end."""
        def cap_memory():
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

        riff, huge = b"RIFF\xff\xff\xff\xffWAVE", struct.pack("<I", 0xFFFFFFF0)
        for start in (riff + b"fmt " + huge, riff + b"LIST" + huge, riff + b"id3 " + huge,
                      b"caff\0\1\0\0info" + b"\x7f" * 8, b"ID3\4\0\0" + b"\x7f" * 4,
                      c.form(c.aiff_common(CD), b"SSND" + b"\xff" * 12),
                      b".snd" + struct.pack(">5I", 0xFFFFFFF0, 4, 3, 8000, 1) + b"\0"):
            with self.subTest(start):
                process = self.spawn("-j1", "-", "-o", OUTPUT, bufsize=0, preexec_fn=cap_memory)
                process.stdin.write(start)
                self.assertEqual(process.wait(timeout=30), 1)
                self.assertIn(b"limit of 256 MiB", process.stderr.read())


if __name__ == "__main__":
    verdict.main()
