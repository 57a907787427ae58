"""What ffmpeg, sox and libsndfile really write, to a file and to a pipe."""

import struct
from dataclasses import replace
from pathlib import Path

import containers as c
import verdict
from containers import Sound
from harness import needs
from readback import OUTPUT, ReadbackCase

CD, ODD = Sound(samples=5000), Sound(1, 24, samples=5001)


class Tools(ReadbackCase):
    def written(self, *command, feed, piped):
        """The command ends where its output's name goes."""
        if piped:
            return self.tool(*command, "-", feed=feed)
        made = Path("made")
        made.unlink(missing_ok=True)
        self.tool(*command, made, feed=feed)
        return made.read_bytes()

    def ffmpeg(self, content, *options, piped=False):
        return self.written("ffmpeg", "-v", "error", "-i", "-", *options, feed=content, piped=piped)

    def sox(self, sound, kind, *options, piped=False):
        """sox writes CAF and Wave64 through libsndfile."""
        return self.written("sox", "-t", "raw", "-e", "signed", "-L", "-r", str(sound.rate), "-b",
                            str(sound.depth), "-c", str(sound.channels), "-", *options, "-t", kind,
                            feed=sound.pcm(), piped=piped)


class Writers(Tools):
    @needs("ffmpeg")
    def test_ffmpeg(self):
        for sound, codec, options in (
                (ODD, "pcm_s24le", ["wav"]), (CD, "pcm_s16le", ["wav", "-rf64", "always"]),
                (CD, "pcm_s16le", ["w64"]), (ODD, "pcm_s24be", ["aiff"]),
                (CD, "pcm_s16le", ["aiff"]),
                (ODD, "pcm_s24be", ["caf"]), (CD, "pcm_s16be", ["au"]), (ODD, "flac", ["flac"]),
                (CD, "flac", ["oga"])):
            for piped in False, True:
                with self.subTest(options, codec=codec, piped=piped):
                    content = self.ffmpeg(c.wav(sound), "-c:a", codec, "-f", *options, piped=piped)
                    self.assert_reads(content, sound)

    @needs("ffmpeg")
    def test_ffmpeg_s_channel_layouts(self):
        for channels, mask in (4, 0x33), (6, 0x3F), (8, 0x63F):
            sound = Sound(channels)
            for kind in "caf", "aiff":
                with self.subTest(kind, channels=channels):
                    content, options = self.ffmpeg(c.wav(sound, mask=mask), "-f", kind), []
                    # Nothing in the AIFF files of newer versions shows that ffmpeg wrote them.
                    if channels == 8 and content.find(b"COMM") == 12:
                        self.assert_refused(content, "cannot be known")
                        options = ["--channel-map=none"]
                    self.assert_reads(content, sound, *options)

    @needs("ffmpeg")
    def test_ffmpeg_s_tags(self):
        options = ["-bitexact", "-metadata", "title=Noël", "-metadata", "artist=李", "-metadata",
                   "track=3"]
        for kind in (["wav"], ["caf"], ["aiff", "-write_id3v2", "1"],
                     ["aiff", "-write_id3v2", "1", "-id3v2_version", "3"]):
            with self.subTest(kind):
                self.assert_reads(self.ffmpeg(c.wav(CD), *options, "-f", *kind), CD,
                                  tags=["TITLE=Noël", "ARTIST=李", "TRACKNUMBER=3"])

    @needs("ffmpeg")
    def test_lossy_files_are_named(self):
        for codec, kind, cause in (("pcm_alaw", "au", "A-law"),
                                   ("pcm_f32be", "caf", "floating point"),
                                   ("adpcm_ms", "w64", "ADPCM"), ("libvorbis", "ogg", "Vorbis")):
            with self.subTest(codec):
                self.assert_refused(self.ffmpeg(c.wav(CD), "-c:a", codec, "-f", kind), cause)

    @needs("sox")
    def test_sox(self):
        for kind, options in (("wav", []), ("wav", ["-B"]), ("aiff", []), ("aifc", []), ("au", []),
                              ("caf", []), ("w64", [])):
            for sound in CD, ODD:
                for piped in False, True:
                    with self.subTest(kind, options=options, depth=sound.depth, piped=piped):
                        self.assert_reads(self.sox(sound, kind, *options, piped=piped), sound)


@needs("sox", "ffmpeg")
class RarerFormats(Tools):
    """Each is read exactly or refused, though libsndfile would take nearly all of them."""

    MONO, BYTES = Sound(1, samples=5011, rate=25000), Sound(1, 8, samples=5011, rate=25000)
    STEREO = replace(MONO, channels=2)

    def assert_file_refused(self, content, cause):
        self.assertRegex(self.encode(content, status=1), cause)

    def test_sox_s_files_alone_joined_and_cut(self):
        for kind, sound, states_length in (
                ("sph", self.STEREO, True), ("sph", self.BYTES, True), ("voc", self.STEREO, True),
                ("voc", self.BYTES, True), ("8svx", self.BYTES, True), ("avr", self.STEREO, True),
                ("avr", self.BYTES, True), ("htk", self.MONO, True), ("sds", self.MONO, True),
                ("mat4", self.STEREO, True), ("mat5", self.MONO, True),
                ("ircam", self.STEREO, False), ("paf", self.STEREO, False),
                ("pvf", self.BYTES, False)):
            with self.subTest(kind, depth=sound.depth):
                content = self.sox(sound, kind)
                self.assert_reads(content, sound, pipe=False,
                                  warning="comments" if kind == "ircam" else None)
                self.assert_file_refused(content * 2, "second|beyond|VOC|not audio")
                if states_length:
                    self.assert_file_refused(content[:-400], "truncated|damaged|not audio")

    def test_what_sox_writes_to_a_pipe(self):
        for kind, sound in ("sph", self.STEREO), ("ircam", self.MONO), ("8svx", self.BYTES):
            with self.subTest(kind):
                self.assert_reads(self.sox(sound, kind, piped=True), sound, pipe=False,
                                  warning="comments" if kind == "ircam" else None)
        for kind in "mat4", "mat5", "pvf", "sds":
            with self.subTest(kind):
                self.assert_file_refused(self.sox(self.MONO, kind, piped=True), "second|beyond")

    def test_stereo_8svx_is_refused(self):
        self.assert_refused(self.sox(replace(self.BYTES, channels=2), "8svx"), "only mono")

    def test_ffmpeg_s_files(self):
        def made(sound, kind):
            return self.ffmpeg(c.wav(sound), "-c:a", "pcm_s16le", "-f", kind)

        short = replace(self.STEREO, samples=500)
        self.assert_reads(made(self.STEREO, "ircam"), self.STEREO, pipe=False)
        self.assert_reads(made(short, "voc"), short, pipe=False)
        self.assert_file_refused(made(self.STEREO, "voc"), "several blocks")

    def test_salvage_works_where_it_is_advised(self):
        for kind in "sph", "avr", "mat4", "voc", "sds":
            with self.subTest(kind):
                content = self.sox(self.MONO, kind)[:-1001]
                self.assert_file_refused(content, "--ignore-chunk-sizes")
                self.encode(content, "--ignore-chunk-sizes")
                audio = self.decoded(OUTPUT)
                self.assertTrue(len(audio) > 9000 and self.MONO.pcm().startswith(audio))


class Codings(ReadbackCase):
    """The codings that libsndfile decodes, written here from their descriptions."""

    SOUNDS = [Sound(1, depth, samples) for depth in (8, 12, 16, 24) for samples in (1, 7, 4097)]

    @staticmethod
    def deltas(sound):
        half, values = 1 << (sound.depth - 1), sound.values()
        return [(b - a + half) % (2 * half) - half for a, b in zip([0] + values, values)]

    def dwvw(self, sound, spare):
        """Each delta is the change of its width in unary, its bits but the first, and its sign."""
        depth, bits, last = sound.depth, "", 0
        largest = (1 << (depth - 1)) - 1
        for delta in self.deltas(sound) + [0] * spare:
            size = min(abs(delta), largest)
            change = (size.bit_length() - last + depth // 2) % depth - depth // 2
            last = size.bit_length()
            bits += "0" * abs(change) + "1" * (abs(change) < depth // 2)
            bits += str(int(change < 0)) * bool(change)
            bits += (f"{size:b}"[1:] + str(int(delta < 0))) * bool(size)
            bits += str(abs(delta) - size) * (size == largest)
        bits += "0" * (-len(bits) % 16)
        return c.aifc(sound, b"DWVW", int(bits, 2).to_bytes(len(bits) // 8, "big"))

    def test_dwvw_is_exact_or_refused(self):
        for sound in self.SOUNDS + [Sound(2)]:
            with self.subTest(sound):
                if sound.depth < 16 or sound.channels > 1:
                    self.assert_refused(self.dwvw(sound, 0), "only as mono")
                    continue
                self.assert_reads(self.dwvw(sound, 40), sound, pipe=False)
                self.put("bare.aifc", self.dwvw(sound, 0))
                if self.cuflac("-f", "bare.aifc", status=None).returncode == 0:
                    self.assert_holds("bare.flac", sound.pcm())
                cut = self.dwvw(replace(sound, samples=sound.samples // 2), 1)
                cut = cut[:22] + (sound.samples + 40).to_bytes(4, "big") + cut[26:]
                self.assertIn("truncated", self.encode(cut, status=1))

    def test_xi(self):
        for sound in (sound for sound in self.SOUNDS if sound.depth in (8, 16)):
            audio = b"".join(delta.to_bytes(sound.width, "little", signed=True)
                             for delta in self.deltas(sound))
            header = (b"Extended Instrument: ".ljust(43) + b"\x1a").ljust(296, b"\0")
            header += struct.pack("<HI10xB25x", 1, len(audio), 16 * (sound.depth == 16))
            self.assert_reads(header + audio, sound, pipe=False, warning="envelopes")

    @needs("sox")
    def test_24_bit_paf_is_refused(self):
        self.tool("sox", "-n", "-b24", "a.paf", "synth", "101s", "noise")
        self.refused("cannot be read exactly", "a.paf")


if __name__ == "__main__":
    verdict.main()
