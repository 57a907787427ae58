"""The codecs and containers that the module reads, as their own tools and ffmpeg write them."""

import os
import re
import shutil
import struct
import subprocess
import unittest
import zlib
from dataclasses import replace
from pathlib import Path

import containers as c
import verdict
from containers import Sound, ape_tag, box
from harness import BUILD, NATIVE, PROGRAM, needs, pcm, wave
from readback import OUTPUT, SOURCE, ReadbackCase

CD = Sound(samples=9001)
MODULE = BUILD / ".libs/libcuflac-libav.so"
JMAC = Path("/usr/share/java/jmac.jar")
CORPUS = Path(os.environ.get("CUFLAC_SHARED", "/nonexistent"), "corpus/formats")
DAMAGE = "damaged|truncated"
needs_corpus = unittest.skipUnless(CORPUS.exists(), "needs CUFLAC_SHARED")


def flipped(content, at, bits=0x10):
    return content[:at] + bytes([content[at] ^ bits]) + content[at + 1:]


def shorten(sound):
    """16-bit WAV in blocks of 256 with no prediction, as a string of bits for each part."""
    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (f"{value % (1 << bits):0{bits}b}" if bits else "")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    header, values = c.wav(sound)[:44], sound.values()
    parts = ["".join(map(number, (5, sound.channels, 256, 0, 0, 0))) + rice(9, 2) + rice(44, 5) +
             "".join(rice(byte, 8) for byte in header)]
    for start in range(0, len(values), 256 * sound.channels):
        parts.append("".join(
            rice(0, 2) + rice(14, 3) + "".join(rice(2 * v if v >= 0 else ~(2 * v), 15) for v in
                                               values[start + channel::sound.channels][:256])
            for channel in range(sound.channels)))
    return parts


def shorten_file(parts):
    bits = "".join(parts) + "0100"
    bits += "0" * (-len(bits) % 32)
    return b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8, "big")


def tak(levels):
    """16-bit stereo, with a frame of 4096 equal samples for each pair of levels. As in the files
    of TAK's own encoder, most frames do not describe the stream."""
    def summed(*fields):
        value = length = 0
        for field, bits in fields:
            value, length = value | field % (1 << bits) << length, length + bits
        data, crc = value.to_bytes(-(-length // 8), "little"), 0xB704CE
        for byte in data:
            crc ^= byte << 16
            for _ in range(8):
                crc = crc << 1 ^ 0x1864CFB * (crc >> 23)
        return data + crc.to_bytes(3, "little")

    info = [(2, 10), (4, 4), (4096 * len(levels), 35), (0, 3), (44100 - 6000, 18), (8, 5), (1, 5)]
    frames = (summed((0xA0FF, 16), (2 * (number == 0), 3), (number, 21),
                     *[*info, (0, 6)] * (number == 0)) +
              summed(*(field for level in pair for field in ((0, 1), (level, 16), (1, 13))), (0, 4))
              for number, pair in enumerate(levels))
    return b"tBaK\1\x0d\0\0" + summed(*info) + bytes(4) + b"".join(frames)


@unittest.skipUnless(MODULE.exists(), "configured without the module")
@needs("ffmpeg")
class Case(ReadbackCase):
    def made(self, name, content, *command):
        """The command turns in.wav into `name`."""
        self.put("in.wav", content)
        Path(name).unlink(missing_ok=True)
        self.tool(*command)
        return Path(name).read_bytes()

    def ffmpeg(self, content, codec, kind, *options):
        return self.made("made", content, "ffmpeg", "-v", "error", "-i", "in.wav", *options,
                         "-bitexact", "-strict", "-2", "-c:a", codec, "-f", kind, "made")

    def wavpack(self, content, *options):
        return self.made("in.wv", content, "wavpack", "-qy", "--blocksize=2048", *options, "in.wav")

    def mkvmerge(self, content, *options):
        return self.made("in.mka", content, "mkvmerge", "-q", "-o", "in.mka", *options, "in.wav")

    def assert_fails(self, content, cause, *options):
        self.assertRegex(self.encode(content, *options, status=1), cause)
        self.assertFalse(Path(OUTPUT).exists())

    def pictures(self):
        return [line for line in self.blocks(OUTPUT, "PICTURE")
                if line.startswith(("type:", "width:")) and "PICTURE" not in line]


class Audio(Case):
    def test_ffmpeg_s_files_keep_their_depth(self):
        for codec, kind, depths in (
                ("alac", "ipod", (16, 24)), ("alac", "matroska", (24,)),
                ("tta", "tta", (8, 16, 24)), ("wavpack", "wv", (8, 16, 32)),
                ("wavpack", "matroska", (16,)), ("flac", "mp4", (24,)), ("flac", "matroska", (16,)),
                ("pcm_u8", "matroska", (8,)), ("pcm_s32le", "matroska", (32,)),
                ("pcm_s24be", "mov", (24,)), ("pcm_s8", "mov", (8,))):
            for sound in (replace(CD, depth=depth) for depth in depths):
                with self.subTest(codec, kind=kind, depth=sound.depth):
                    self.assert_reads(self.ffmpeg(c.wav(sound), codec, kind), sound, pipe=False)

    def test_pipes_and_streamed_files(self):
        for codec, *kind in (("wavpack", "wv"), ("flac", "matroska"), ("alac", "matroska"),
                             ("alac", "mp4", "-movflags", "empty_moov", "-frag_duration", "50000")):
            with self.subTest(codec, kind=kind):
                self.assert_reads(self.tool("ffmpeg", "-v", "error", "-i", "-", "-c:a", codec, "-f",
                                            *kind, "-", feed=c.wav(CD)), CD)

    @needs("wavpack")
    def test_wavpack_s_files(self):
        for sound, mask in ((Sound(1, 8), None), (Sound(2, 12), 3), (Sound(2, 20, rate=37800), 3),
                            (Sound(2, 24, spare_bytes=1), 3), (Sound(2, 32), 3),
                            (Sound(6, 24), 0x3F), (Sound(8), 0x63F)):
            with self.subTest(sound):
                sound = replace(sound, samples=2500)
                self.assert_reads(self.wavpack(c.wav(sound, mask=mask), "-m"), sound, pipe=False,
                                  tags=["WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x003F"] * (mask == 63))
        self.assert_reads(self.wavpack(c.caf(CD), "-m"), CD)

    @needs("java")
    @unittest.skipUnless(JMAC.exists(), "needs libjmac-java")
    def test_monkey_s_audio(self):
        for sound in Sound(1, 8, 5001), Sound(2, 24, 5001):
            content = self.made("in.ape", c.wav(sound), "java", "-jar", JMAC, "c2", "in.wav",
                                "in.ape")
            self.assert_reads(content, sound)
        self.assert_fails(flipped(content, 73), "MD5")  # in the sample rate
        self.assert_fails(flipped(content, len(content) // 2), DAMAGE)
        self.assert_fails(flipped(content, len(content) - 99), DAMAGE, "--until=10")
        self.assert_fails(content[:-4], DAMAGE)

    def test_shorten(self):
        sound = Sound(samples=40 * 256)
        parts = shorten(sound)
        self.assert_reads(shorten_file(parts), sound)
        self.assert_fails(shorten_file(parts[:-1]), "9984 of the 10240 samples")
        self.assert_fails(shorten_file(parts + parts[-1:]), "more audio")
        self.assert_fails(shorten_file(parts)[:-6], "truncated")
        self.assert_fails(shorten_file(parts) * 2, "joined")
        self.assert_reads(shorten_file(parts) + b"SEEK\1\0\0\0" + c.id3v1(b"T"), sound, pipe=False,
                          tags=["TITLE=T", "DATE=1984"])

    def test_alac_s_channels(self):
        for channels, mask, order, tag in ((6, 0x3F, (), None), (8, 0xFF, (), "0x00FF"),
                                           (7, 0x13F, (0, 1, 2, 3, 6, 4, 5), None)):
            sound = Sound(channels)
            stored = c.riff(c.chunk(b"fmt ", c.format_body(sound, mask)), c.chunk(
                b"data", sound.stored(order=tuple(map(order.index, range(len(order)))))))
            with self.subTest(channels):
                self.assert_reads(self.ffmpeg(stored, "alac", "ipod"), sound, pipe=False,
                                  tags=[f"WAVEFORMATEXTENSIBLE_CHANNEL_MASK={tag}"] * bool(tag))

    def test_quicktime_s_channel_layout(self):
        sound = Sound(6)
        stored = c.riff(c.chunk(b"fmt ", c.format_body(sound, 0x3F)),
                        c.chunk(b"data", sound.stored(order=(2, 0, 1, 4, 5, 3))))
        content = self.ffmpeg(stored, "pcm_s16le", "mov")
        at = content.rindex(b"chan") + 8
        self.assert_reads(content[:at] + c.layout(124, 6) + content[at + 12:], sound, tags=[])

    def described(self, sound, order, description, writer):
        """QuickTime PCM with a layout of our own, as if from that version of ffmpeg."""
        stored = c.riff(c.chunk(b"fmt ", c.format_body(sound, 2**sound.channels - 1)),
                        c.chunk(b"data", sound.stored(order=order)))
        content = self.made("made", stored, "ffmpeg", "-i", "in.wav", "-c", "copy", "-f", "mov",
                            "made")
        at = content.rindex(b"chan")
        content = content[:at] + description.ljust(20, b"\0") + content[at + 20:]
        return re.sub(rb"Lavf[0-9.]+", lambda old: writer.ljust(len(old[0])), content)

    def test_who_wrote_a_layout_that_ffmpeg_has_misused(self):
        for sound, stated, description, last_wrong in (
                (Sound(8), (0, 1, 2, 3, 6, 7, 4, 5), b"chan\0\0\0\0" + c.layout(128, 8), b"60.16"),
                (Sound(7), (0, 1, 2, 3, 5, 6, 4), b"chan\0\0\0\0" + c.layout(125, 7), b"60.16"),
                (Sound(6), (2, 0, 1, 4, 5, 3), b"chnl\0\0\0\0\1\6", b"61.1")):
            with self.subTest(sound.channels):
                for order, writer in ((), b"Lavf" + last_wrong), (stated, b"Lavf61.7"):
                    self.assert_reads(self.described(sound, order, description, writer), sound,
                                      pipe=False)
                self.assert_fails(self.described(sound, (), description, b""), "--channel-map")

    def test_mp4_s_list_of_speakers(self):
        sound, order = Sound(8), (0, 1, 2, 3, 6, 7, 4, 5)
        listed = b"chnl\0\0\0\0\1\0" + bytes([0, 1, 2, 3, 4, 5, 8, 9])
        self.assert_reads(self.described(sound, order, listed, b""), sound, pipe=False)

    def test_pcm_in_mp4_whose_depth_libavformat_misreads(self):
        self.assert_fails(self.described(Sound(3), (), b"pcmC\0\0\0\0\1\x18", b""), "misreads")

    def test_mp4_s_box_for_a_high_rate(self):
        sound = Sound(3, rate=88200)
        rate = b"srat\0\0\0\0" + struct.pack(">I", sound.rate)
        self.assert_reads(self.described(replace(sound, rate=44100), (), rate, b""), sound)

    def test_alac_in_caf(self):
        for sound in CD, Sound(2, 24, 4097), Sound(1, 24, 8192):
            self.assert_reads(self.ffmpeg(c.wav(sound), "alac", "caf", "-metadata", "title=T"),
                              sound, tags=["TITLE=T"])
        sound = Sound(6)
        self.assert_reads(self.ffmpeg(c.wav(sound, mask=0x3F), "alac", "caf"), sound, tags=[])

    def test_caf_s_count_of_valid_samples(self):
        content = self.ffmpeg(wave(pcm(samples=13000)), "alac", "caf")
        at = content.rindex(b"pakt") + 20

        def counting(priming, valid):
            counts = struct.pack(">Q2I", valid, priming, 4 * 4096 - priming - valid)
            return content[:at] + counts + content[at + 16:]

        for priming, valid in (0, 13000), (0, 12999), (0, 100), (7, 12000), (9000, 4000):
            self.assertNotIn("warning", self.encode(counting(priming, valid)))
            self.assert_holds(OUTPUT, pcm(samples=13000)[4 * priming:4 * (priming + valid)])
        for broken in counting(0, 13001), content[:-1], content[:at - 20], content * 2:
            self.assert_fails(broken, DAMAGE + "|second file")

    @needs("mkvmerge")
    def test_flac_in_matroska_keeps_32_bits_and_its_own_metadata(self):
        sound = replace(CD, depth=32)
        native = self.tool("flac", "-sc", "-T", "ARTIST=A", "-T", "ARTIST=B", "--picture",
                           self.put("cover.png", c.png()), self.put("in.wav", c.wav(sound, mask=3)))
        self.assert_reads(self.mkvmerge(native), sound, tags=["ARTIST=A", "ARTIST=B"])
        self.assertEqual(self.pictures(), ["type: 3 (Cover (front))", "width: 3"])

    @needs("mkvmerge")
    def test_tta_in_matroska(self):
        self.assert_reads(self.mkvmerge(self.ffmpeg(c.wav(CD), "tta", "tta")), CD, pipe=False)

    def test_a_range(self):
        self.encode(self.ffmpeg(wave(pcm()), "alac", "ipod"), "--skip=4100", "--until=5000")
        self.assert_holds(OUTPUT, pcm()[4 * 4100:4 * 5000])

    def edited(self, content, *edits, scale=44100):
        """Each edit is a duration in ticks of that scale, and a start in samples."""
        def replaced(old, path, body):
            at = old.rindex(path[0]) - 4
            end = at + int.from_bytes(old[at:at + 4], "big")
            inner = replaced(old[at + 8:end], path[1:], body) if path[1:] else body
            return old[:at] + box(path[0], inner) + old[end:]

        at = content.rindex(b"mvhd") + 16
        entries = b"".join(struct.pack(">IiI", *edit, 1 << 16) for edit in edits)
        return replaced(content[:at] + struct.pack(">I", scale) + content[at + 4:],
                        (b"moov", b"trak", b"edts", b"elst"),
                        struct.pack(">2I", 0, len(edits)) + entries)

    def test_an_edit_list_says_what_the_audio_is(self):
        audio = pcm(samples=20000)
        for codec, kind in ("alac", "ipod"), ("flac", "mp4"), ("pcm_s16le", "mov"):
            content = self.ffmpeg(wave(audio), codec, kind)
            for edits, scale, parts, warning in (
                    ([(9000, 100)], 44100, [(100, 9100)], "hides"),
                    ([(50, -1), (10, 0), (0, 19000)], 44100, [(0, 10), (19000, 20000)], "hides"),
                    ([(100, 0)], 1000, [(0, 4410)], "hides"),
                    ([(19990, 0)], 44100, [(0, 19990)], "hides"),
                    ([(453, 0)], 1000, [(0, 20000)], None),  # a length that is rounded down
                    ([(10, 30000)], 44100, [(0, 20000)], None),
                    ([(10, 500), (10, 0)], 44100, [(0, 20000)], "stored order")):
                with self.subTest(codec, edits=edits):
                    edited = self.edited(content, *edits, scale=scale)
                    self.assertIn(warning or "", self.encode(edited))
                    self.assert_holds(OUTPUT, b"".join(audio[4 * a:4 * b] for a, b in parts))
                    self.encode(edited, "--delete-input-file", status=int(bool(warning)))
                    self.assertEqual(Path(SOURCE).exists(), bool(warning))

    def test_a_file_that_ffmpeg_cut_without_encoding_it(self):
        self.put("whole.m4a", self.ffmpeg(wave(pcm(samples=20000)), "alac", "ipod"))
        self.tool("ffmpeg", "-ss", "0.2", "-i", "whole.m4a", "-c", "copy", "cut.m4a")
        self.encode(Path("cut.m4a").read_bytes())
        self.assert_holds(OUTPUT, pcm(samples=20000)[4 * 8820:])

    def test_an_index_of_fragments_may_count_a_delay(self):
        audio = pcm(samples=20000)
        content = self.ffmpeg(wave(audio), "alac", "mp4", "-output_ts_offset", "100",
                              "-movflags", "dash+delay_moov")
        at = content.index(b"sidx") + 16  # its first time, as newer versions of ffmpeg write it
        delayed = content[:at] + struct.pack(">Q", 100 * 44100) + content[at + 8:]
        self.assertNotIn("warning", self.encode(delayed))
        self.assert_holds(OUTPUT, audio)

    def test_fragments_that_start_late(self):
        audio = pcm(samples=20000)
        for codec in "alac", "flac":
            with self.subTest(codec):
                late = self.ffmpeg(wave(audio), codec, "mp4", "-output_ts_offset", "100",
                                   "-movflags", "delay_moov+frag_discont")
                self.assertNotIn("warning", self.encode(late))
                self.assert_holds(OUTPUT, audio)

    @needs_corpus
    def test_the_corpus(self):
        for path in CORPUS.iterdir():
            with self.subTest(path.name):
                content = path.read_bytes()
                self.assertNotRegex(self.encode(content), "warning: (?!.*left out)")
                self.assert_holds(OUTPUT, self.tool("ffmpeg", "-i", path, "-f", "s16le", "-"))
                self.assert_fails(content[:len(content) // 2], DAMAGE)
                if path.suffix in (".ape", ".tak"):
                    self.assert_fails(flipped(content, 1500), DAMAGE)


class Threads(Case):
    AUDIO = pcm() * 300

    def outcome(self, content, *options):
        self.put(SOURCE, content)
        run = self.cuflac("-s0c", *options, SOURCE, status=None)
        return run.returncode, run.stderr, run.stdout if run.returncode == 0 else None

    def compare(self, content, audio):
        """Gives how many of the damaged copies were refused."""
        alone = self.outcome(content, "-j1")
        self.assertEqual(self.outcome(content, "-j3"), alone)
        self.assert_holds(self.put(OUTPUT, alone[2]), audio)

        at, refused = len(content) * 2 // 3, 0
        holed = content[:at] + bytes(40000) + content[at + 40000:]
        for broken, *options in (holed,), (content[:at],), (holed, "--until=20000"):
            alone = self.outcome(broken, "-j1", *options)
            self.assertEqual(self.outcome(broken, "-j3", *options), alone)
            refused += alone[0]
        return refused

    def test_their_number_changes_no_byte_and_no_verdict(self):
        for codec, kind in (("alac", "ipod"), ("wavpack", "wv"), ("tta", "tta"),
                            ("flac", "matroska"), ("pcm_s16le", "matroska")):
            with self.subTest(codec):
                content = self.ffmpeg(wave(self.AUDIO), codec, kind, "-compression_level", "0")
                self.assertEqual(self.compare(content, self.AUDIO), 2)

    @needs("mkvmerge")
    def test_a_hole_among_laced_packets_which_have_no_times(self):
        self.ffmpeg(wave(self.AUDIO), "alac", "ipod", "-compression_level", "0")
        self.tool("mkvmerge", "-q", "-o", "a.mka", "--cluster-length", "100ms", "made")
        content, mark = Path("a.mka").read_bytes(), bytes.fromhex("1f43b675")
        self.compare(content, self.AUDIO)
        at = content.index(mark, len(content) // 2)
        unknown = flipped(content, at + 3)  # so that readers skip this cluster
        alone = self.outcome(unknown, "-j1")
        self.assertRegex(alone[1], DAMAGE)
        self.assertEqual(self.outcome(unknown, "-j3"), alone)

    def test_all_decode_one_file_at_once(self):
        """The program would never end if they did not: see meeting.c."""
        if PROGRAM != NATIVE:
            self.skipTest("the threads meet in a library that Linux preloads")
        levels = [(7 * number, -number) for number in range(700)]
        steps = b"".join(struct.pack("<2h", *pair) * 4096 for pair in levels)
        self.assertEqual(self.tool("ffmpeg", "-i", self.put("a.tak", tak(levels)), "-f", "s16le",
                                   "-"), steps)
        files = {"tak": (tak(levels), steps)}
        for codec, kind in ("alac", "ipod"), ("wavpack", "wv"), ("tta", "tta"):
            files[codec] = (self.ffmpeg(wave(self.AUDIO), codec, kind, "-compression_level", "0"),
                            self.AUDIO)
        names = self.environment(LD_PRELOAD=str(BUILD / "tests/meeting.so"), MEETING="6",
                                 ASAN_OPTIONS="verify_asan_link_order=0")
        for codec, (content, audio) in files.items():
            with self.subTest(codec):
                run = self.cuflac("-f0", "-j6", self.put(SOURCE, content), "-o", OUTPUT, env=names)
                self.assertIn("6 threads are decoding", run.stderr)
                self.assert_holds(OUTPUT, audio)

    @needs_corpus
    def test_tak_and_monkey_s_audio(self):
        for path in CORPUS / "mutagen-has-tags.tak", CORPUS / "taglib-mac-399-tagged.ape":
            self.compare(path.read_bytes(), self.tool("ffmpeg", "-i", path, "-f", "s16le", "-"))


class Refusals(Case):
    def test_wma_that_was_written_to_a_pipe_and_cut(self):
        content = self.tool("ffmpeg", "-i", "-", "-c:a", "pcm_s16le", "-f", "asf", "-",
                            feed=c.wav(CD))
        self.assert_reads(content, CD)
        for cut in 5, 12, 1000, 12 + 3200:
            self.assert_fails(content[:-cut], "truncated")

    def test_cuts_at_and_between_packets_and_joined_files(self):
        sound = Sound(1, samples=30000, rate=8000)
        for codec, kind, *options in (("alac", "ipod", "-movflags", "faststart"), ("tta", "tta"),
                                      ("pcm_s16le", "matroska")):
            content = self.ffmpeg(c.wav(sound), codec, kind, *options)
            sizes = self.tool("ffprobe", "-show_entries", "packet=size", "-of", "csv=p=0", "made")
            last = int(sizes.split()[-1].strip(b","))
            for cut in len(content) - last, len(content) - 100, 30:
                with self.subTest(codec, cut=cut):
                    self.assert_fails(content[:cut], DAMAGE)
            with self.subTest(codec):
                self.assert_fails(content + content, DAMAGE)

    def test_joined_files_whose_last_part_states_no_end(self):
        mp4 = self.ffmpeg(c.wav(CD), "alac", "ipod", "-movflags", "faststart")
        at = mp4.index(b"mdat")
        silent_frame = struct.pack("<2I8x", zlib.crc32(bytes(4000)) >> 1 | 1 << 31, 3)
        old_ape = b"MAC " + struct.pack("<4H6I", 3970, 2000, 32, 2, 44100, 0, 0, 1, 1000, 36)
        for content in (mp4[:at - 4] + bytes(4) + mp4[at:], old_ape + silent_frame,
                        shorten_file(shorten(Sound(samples=256))) + b"SEEK\1\0\0\0"):
            with self.subTest(content[:8]):
                self.assert_fails(content * 2, f"{len(content)} bytes behind.*joined")
                self.encode(content)

    def test_a_flipped_bit(self):
        for codec, kind in (("wavpack", "wv"), ("tta", "tta"), ("flac", "mp4"),
                            ("pcm_s16le", "matroska")):
            with self.subTest(codec):
                content = self.ffmpeg(c.wav(CD), codec, kind)
                self.assert_fails(flipped(content, len(content) // 2), DAMAGE)

    @needs("wavpack")
    def test_wavpack_s_length_and_sums(self):
        content = self.wavpack(c.wav(Sound(1, samples=5000)))
        for broken in content[:content.rindex(b"wvpk")], content[:-9], content * 2:
            self.assert_fails(broken, DAMAGE)

        content = self.wavpack(c.wav(Sound()), "-m")
        self.assert_fails(flipped(content, 26, 0x80), "checksum")  # in the sample rate
        at = content.rindex(b"wvpk")
        unsummed = content[:at + 4] + struct.pack("<I", 42) + content[at + 8:at + 27] + b"\0"
        unsummed += content[at + 28:at + 50]
        self.assert_reads(unsummed, Sound())
        self.assert_fails(flipped(unsummed, len(unsummed) - 1), "MD5")

    def test_a_mirror_that_keeps_foreign_metadata_copies_lossy_audio(self):
        lossy = [self.put("in/" + name, self.ffmpeg(c.wav(CD), codec, kind))
                 for name, codec, kind in [("a.m4a", "aac", "ipod"), ("b.wma", "wmav2", "asf"),
                                           ("c.mka", "aac", "matroska")]]
        self.assertEqual(
            self.statuses("--keep-foreign-metadata", "--mirror", "in", "--output-dir", "mirror"),
            dict.fromkeys(lossy, "copied"))

    @needs("wavpack")
    def test_hybrid_dsd_and_floats(self):
        self.assert_fails(self.wavpack(c.wav(CD), "-b3", "-c"), "hybrid")
        self.assert_fails(Path("in.wvc").read_bytes(), "hybrid")
        pair = [self.put("in/a.wv", self.wavpack(c.wav(CD), "-b3", "-c")),
                self.put("in/a.wvc", Path("in.wvc").read_bytes())]
        for status in "copied", "skipped":
            self.assertEqual(self.statuses("--mirror", "in", "--output-dir", "mirror"),
                             dict.fromkeys(pair, status))
        dsf = (b"DSD " + struct.pack("<3Q", 28, 92 + 4096, 0) + b"fmt " +
               struct.pack("<Q6IQ2I", 52, 1, 0, 1, 1, 2822400, 1, 8 * 4096, 4096, 0) + b"data" +
               struct.pack("<Q", 12 + 4096) + b"\x69" * 4096)
        self.assert_fails(self.wavpack(dsf), "DSD")
        floats = self.wavpack(self.ffmpeg(c.wav(Sound(depth=24)), "pcm_f32le", "wav"), "-m")
        self.assert_fails(floats, "floating point.*--exact-float")
        self.assert_reads(floats, Sound(depth=24), "--exact-float")

    def test_other_content(self):
        for cause, *line in (
                ("aac, which is lossy", "aac", "ipod"), ("lossy", "wmav2", "asf"),
                ("lossy", "pcm_alaw", "matroska"), ("truehd.*cannot be read", "truehd", "matroska"),
                ("2 audio streams", "alac", "matroska", "-map", "0", "-map", "0"),
                ("has video", "alac", "mp4", "-f", "lavfi", "-i", "color=d=0.1", "-c:v", "mpeg4")):
            with self.subTest(cause):
                self.assert_fails(self.ffmpeg(c.wav(CD), *line), cause)
        lossy = self.ffmpeg(c.wav(CD), "aac", "ipod", "-movflags", "faststart")
        self.assert_fails(lossy[:-100], "lossy")

    def test_audio_in_another_file(self):
        content = self.ffmpeg(c.wav(CD), "pcm_s16le", "mov")
        self.assert_fails(flipped(content, content.rindex(b"url ") + 7, 1), "refers to another")

    def test_the_module_is_loaded_only_when_needed_and_named_if_missing(self):
        self.put("a.tta", self.ffmpeg(c.wav(CD), "tta", "tta"))
        traced = self.cuflac("in.wav", env=self.environment(LD_DEBUG="files")).stderr
        self.assertIn("libFLAC", traced)
        self.assertNotIn("libav", traced)

        shutil.copy(BUILD / ".libs/libcuflac.so.1", ".")
        run = subprocess.run([PROGRAM, "a.tta"], env={**os.environ, "LD_LIBRARY_PATH": "."},
                             capture_output=True, text=True, check=False)
        if run.returncode == 0:
            self.skipTest("an installed module was found")
        self.assertRegex(run.stderr, "reading TTA needs .* install libavformat-dev")


class Tags(Case):
    def lost(self, content, *options):
        messages = self.encode(content, "--delete-input-file", "--discard-metadata", *options)
        self.assertFalse(Path(SOURCE).exists())
        return messages

    def test_ape_and_id3_tags(self):
        audio = self.ffmpeg(c.wav(CD), "tta", "tta")
        first = c.id3v2(4, c.id3_frame(4, b"TALB", b"\3Album"), c.id3_frame(4, b"TIT2", b"\3Old"))
        last = ape_tag((b"Title", "Noël".encode()), (b"Artist", b"A\0B"), (b"Track", b"3/12"),
                       (b"Album Artist", b"V"), (b"Cuesheet", b"FILE"), (b"Notes", b"\1", True),
                       (b"Cover Art (Back)", b"b.png\0" + c.png(), True))
        content = first + audio + last + c.id3v1(b"")
        self.assert_reads(content, CD, tags=[
            "TITLE=Noël", "ARTIST=A", "ARTIST=B", "TRACKNUMBER=3", "TRACKTOTAL=12", "ALBUM=Album",
            "ALBUMARTIST=V", "CUESHEET=FILE", "DATE=1984"], warning="out: Notes, another TITLE\n")
        self.assertEqual(self.pictures(), ["type: 4 (Cover (back))", "width: 3"])
        self.assertIn("lost with the input: Notes, another TITLE\n", self.lost(content))
        self.assert_reads(content, CD, "--no-input-tags", tags=[])
        self.assertIn("the tags, the pictures", self.lost(content, "--no-input-tags"))
        for name in b"Notes", b"":
            nameless = ape_tag((name, b"\1", True), (b"", b"\1", True))
            self.assertIn("something with no name\n", self.lost(audio + nameless))

        old = ape_tag((b"Title", "Ночь".encode("cp1251")), version=1000)
        self.assert_reads(audio + old, CD, "--charset=CP1251", tags=["TITLE=Ночь"])
        broken = ape_tag((b"Title", b"T"), (b"Album", b"A")).replace(b"T\1\0\0", b"T\1\1\0")
        self.assert_reads(audio + broken, CD, tags=["TITLE=T"], warning="APE tag is damaged")
        self.assert_reads(audio + ape_tag((b"Artist", b"A\0" * 5000)), CD, tags=["ARTIST=A"],
                          warning="too large", pipe=False)

    def test_mp4(self):
        def item(name, kind, *values):
            return box(name, *(box(b"data", struct.pack(">2I", kind, 0), v) for v in values))

        content = self.ffmpeg(c.wav(CD), "alac", "ipod")
        items = box(b"ilst", item(b"\xa9ART", 1, b"A", "李".encode()), item(b"gnre", 0, b"\0\x12"),
                    item(b"trkn", 0, struct.pack(">4H", 0, 3, 0, 0)), item(b"tmpo", 21, b"\0\x78"),
                    item(b"covr", 14, c.png(3), c.png(4)),
                    box(b"----", box(b"mean", bytes(4), b"com.apple.iTunes"),
                        box(b"name", bytes(4), b"MusicBrainz Artist Id"),
                        item(b"----", 1, b"1", b"2")[8:]))
        at = content.rindex(b"moov") - 4
        content = content[:at] + box(b"moov", content[at + 8:],
                                     box(b"udta", box(b"meta", bytes(4), items)))
        self.assert_reads(content, CD, tags=[
            "ARTIST=A", "ARTIST=李", "GENRE=Rock", "TRACKNUMBER=3", "BPM=120",
            "MUSICBRAINZ_ARTISTID=1", "MUSICBRAINZ_ARTISTID=2"])
        self.assertEqual(self.pictures()[1::2], ["width: 3", "width: 4"])
        self.assertNotIn("warning", self.lost(content))

    @needs("mkvmerge")
    def test_matroska(self):
        def level(value, *pairs):
            return (f"<Tag><Targets><TargetTypeValue>{value}</TargetTypeValue></Targets>" + "".join(
                "<Simple><Name>{}</Name><String>{}</String></Simple>".format(*pair.split("="))
                for pair in pairs) + "</Tag>")

        tags = (level(50, "TITLE=Album", "ARTIST=V", "TOTAL_PARTS=9") +
                level(30, "TITLE=Song", "ARTIST=A", "ARTIST=B", "PART_NUMBER=2"))
        content = self.mkvmerge(
            c.wav(CD), "--global-tags", self.put("t.xml", f"<Tags>{tags}</Tags>".encode()),
            "--attach-file", self.put("cover.png", c.png()), "--attach-file",
            self.put("a.cue", b"FILE"), "--attach-file", self.put("rip.log", b"log"), "--chapters",
            self.put("c.txt", b"CHAPTER01=00:00:00.000\nCHAPTER01NAME=One\n"))
        self.assert_reads(content, CD, tags=[
            "ALBUM=Album", "ALBUMARTIST=V", "TRACKTOTAL=9", "TITLE=Song", "ARTIST=A", "ARTIST=B",
            "TRACKNUMBER=2", "CUESHEET=FILE", "CHAPTER001=00:00:00.000", "CHAPTER001NAME=One"],
            warning="left out: rip.log")
        self.assertEqual(self.pictures(), ["type: 3 (Cover (front))", "width: 3"])
        self.assertIn("rip.log", self.lost(content))
        titled = self.mkvmerge(c.wav(CD), "--disable-track-statistics-tags", "--title", "T")
        self.assertIn("lost with the input: the tags", self.lost(titled, "--no-input-tags"))

    def test_matroska_s_track_name_and_subtitles(self):
        self.assertEqual(self.encode(self.ffmpeg(c.wav(CD), "alac", "matroska", "-metadata:s:a",
                                                 "title=T")).count("warning"), 0)
        self.assertIn("TITLE=T", self.tags(OUTPUT))
        words = self.put("a.srt", b"1\n00:00:00,000 --> 00:00:00,100\nla\n")
        marks = self.put("marks", b";FFMETADATA1\n[CHAPTER]\nSTART=0\nEND=9000000\n")
        self.assertIn("streams that are not audio", self.lost(self.ffmpeg(
            c.wav(CD), "alac", "matroska", "-i", words, "-i", marks, "-map_chapters", "2")))

    def test_ffmpeg_s_names(self):
        options = [word for tag in ("title=T", "artist=A", "album_artist=V", "track=3/4", "disc=1")
                   for word in ("-metadata", tag)]
        for codec, kind in ("alac", "ipod"), ("alac", "matroska"), ("wavpack", "wv"):
            self.encode(self.ffmpeg(c.wav(CD), codec, kind, *options))
            self.assertEqual({tag for tag in self.tags(OUTPUT) if not tag.startswith("ENCODE")}, {
                "TITLE=T", "ARTIST=A", "ALBUMARTIST=V", "TRACKNUMBER=3", "TRACKTOTAL=4",
                "DISCNUMBER=1"}, kind)

    @needs_corpus
    def test_wma(self):
        def text(string):
            return (string + "\0").encode("utf-16-le")

        picture = b"\4" + struct.pack("<I", len(c.png())) + text("image/png") + text("") + c.png()
        fields = [("WM/Genre", 0, text("A")), ("WM/Genre", 0, text("李")),
                  ("WM/Picture", 1, picture), ("WM/TrackNumber", 3, b"\7\0\0\0"),
                  ("MusicBrainz/Album Id", 0, text("1"))]
        body = struct.pack("<H", len(fields)) + b"".join(
            struct.pack("<H", len(text(name))) + text(name) + struct.pack("<2H", kind, len(value)) +
            value for name, kind, value in fields)
        added = (bytes.fromhex("40a4d0d207e3d21197f000a0c95ea850") +
                 struct.pack("<Q", 24 + len(body)) + body)
        content = bytearray((CORPUS / "taglib-lossless.wma").read_bytes())
        for at in 16, content.index(bytes.fromhex("a1dcab8c")) + 40:
            (size,) = struct.unpack_from("<Q", content, at)
            struct.pack_into("<Q", content, at, size + len(added))
        content[24] += 1
        self.assertNotIn("warning", self.lost(bytes(content[:30] + added + content[30:])))
        self.assertEqual(self.tags(OUTPUT), ["GENRE=A", "GENRE=李", "TRACKNUMBER=7",
                                             "MUSICBRAINZ_ALBUMID=1"])
        self.assertEqual(self.pictures(), ["type: 4 (Cover (back))", "width: 3"])

    @needs("wavpack")
    def test_the_chunks_that_wavpack_stores_are_named_as_lost(self):
        self.assertNotIn("warning", self.lost(self.wavpack(c.wav(CD), "-m")))
        self.assertIn("stored chunks", self.lost(self.wavpack(c.wav(CD, after=c.info(INAM=b"T")))))


if __name__ == "__main__":
    verdict.main()
