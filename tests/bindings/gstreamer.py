"""Pipelines, each with cuflacenc and with flacenc, and then what only cuflacenc does."""

import contextlib
import ctypes
import hashlib
import os
import re
import shlex
import struct
import subprocess
import time
from pathlib import Path

import verdict
from installation import Case, install, listing, make_clip, needs, run, text

CLIP = "filesrc location=clip.wav ! wavparse"
FILE = "filesink location=out.flac"
RAW = "queue ! filesink location=in.raw"
PATIENCE = ctypes.c_int64(120 * 10**9)

# From GStreamer's headers.
NULL, PAUSED, PLAYING, STATE_CHANGE_SUCCESS = 1, 3, 4, 1
FORMAT_TIME, SEEK_FLUSH_ACCURATE, MESSAGE_EOS = 3, 3, 1
MERGE_REPLACE, TOC_SCOPE_GLOBAL, TOC_ENTRY_TRACK = 2, 1, 2


def setUpModule():
    global PCM
    stage = install()
    (plugin,) = stage.rglob("libgstcuflac.so")
    ctypes.CDLL(next(stage.rglob("libcuflac.so")))  # for the pipelines in this process
    PCM = make_clip()
    os.environ.update(GST_PLUGIN_PATH=str(plugin.parent), GST_REGISTRY="registry",
                      G_DEBUG="fatal-warnings")


def launch(pipeline, verbosity="-q", **options):
    return run("timeout", "120", "gst-launch-1.0", verbosity, *shlex.split(pipeline), **options)


def shown(*fields):
    return text("metaflac", *(f"--show-{field}" for field in fields), "out.flac").split()


def salvaged():
    raw = "--force-raw-format", "--endian=little", "--sign=signed"
    return subprocess.run(["flac", "-dcsF", *raw, "out.flac"], capture_output=True).stdout


def seconds(clock):
    hours, minutes, rest = map(float, clock.split(":"))
    return (hours * 60 + minutes) * 60 + rest


def clock_time(seconds):
    return ctypes.c_int64(seconds * 10**9)


def gst(name, *arguments, gives=ctypes.c_int):
    """Calls gst_NAME in this process."""
    function = getattr(ctypes.CDLL("libgstreamer-1.0.so.0"), f"gst_{name}")
    function.restype = gives
    return function(*arguments)


class Object(ctypes.c_void_p):
    """As a subclass, it stays a pointer when a function returns it."""


@contextlib.contextmanager
def application(description):
    gst("init", None, None)
    pipeline = gst("parse_launch", description.encode(), None, gives=Object)
    try:
        yield pipeline
    finally:
        gst("element_set_state", pipeline, NULL)


def await_state(pipeline):
    result = gst("element_get_state", pipeline, None, None, PATIENCE)
    assert result == STATE_CHANGE_SUCCESS, f"the change of state gave {result}"


def play_to_the_end(pipeline):
    gst("element_set_state", pipeline, PLAYING)
    bus = gst("element_get_bus", pipeline, gives=Object)
    assert gst("bus_timed_pop_filtered", bus, PATIENCE, MESSAGE_EOS, gives=Object), "no end came"


@needs("gst-launch-1.0")
class Cuflacenc(Case):
    ELEMENT = "cuflacenc"

    def setUp(self):
        if subprocess.run(["gst-inspect-1.0", "--exists", "flacenc"], check=False).returncode:
            self.skipTest("needs GStreamer's good plug-ins")

    def launch(self, pipeline, *arguments, **options):
        return launch(pipeline.replace("ENCODER", self.ELEMENT), *arguments, **options)

    def assert_demuxes(self, container, pcm):
        launch(f"filesrc location=out.flac ! {container}demux ! flacparse ! flacdec !"
               " filesink location=back.raw")
        self.assertTrue(Path("back.raw").read_bytes() == pcm, container)

    def test_a_file_is_complete_and_tagged(self):
        self.launch(f"{CLIP} ! taginject tags=title=Plucked ! ENCODER ! {FILE}")
        self.assert_complete("out.flac", PCM, "TITLE=Plucked")

    def test_tags_pictures_and_cue_sheets_are_carried(self):
        launch("videotestsrc num-buffers=1 ! pngenc ! filesink location=cover.png")
        Path("in.cue").write_text("TRACK 01 AUDIO\nINDEX 01 00:00:00\n"
                                  "TRACK 02 AUDIO\nISRC USABC2400001\nINDEX 01 00:04:01\n")
        run("flac", "-sf", "-T", "ARTIST=Zoë", "--picture=4||||cover.png", "--cuesheet=in.cue",
            "clip.wav", "-o", "in.flac")
        source = "filesrc location=in.flac ! flacparse ! flacdec ! ENCODER"
        for sink in FILE, "fdsink":
            if stream := self.launch(f"{source} ! {sink}"):
                Path("out.flac").write_bytes(stream)
            self.assert_decodes("out.flac", PCM)
            blocks = listing("out.flac")
            for expected in "ARTIST=Zoë", "image/png", "offset: 176988", "USABC2400001":
                self.assertIn(expected, blocks)
            self.assertRegex(blocks, rf"offset: {len(PCM) // 4}\s+number: 255")

    def test_muxers_behind_a_tee(self):
        for container in "ogg", "matroska":
            self.launch(f"{CLIP} ! tee name=t ! queue ! fakesink t. ! queue ! ENCODER !"
                        f" {container}mux ! {FILE}")
            self.assert_demuxes(container, PCM)

    def test_default_queues_beside_video(self):
        launch("videotestsrc num-buffers=360 ! video/x-raw,format=I420,width=64,height=64 !"
               f" matroskamux name=m ! filesink location=in.mkv {CLIP} ! m.")
        self.launch("filesrc location=in.mkv ! matroskademux name=d"
                    f" d.video_0 ! queue ! matroskamux name=m ! {FILE}"
                    " d.audio_0 ! queue ! ENCODER ! m.")
        self.assert_demuxes("matroska", PCM)

    def test_floats_become_24_bits_at_the_rate_from_downstream(self):
        self.launch("audiotestsrc num-buffers=20 ! audio/x-raw,format=F32LE,rate=44100 !"
                    " audioconvert ! audioresample ! ENCODER !"
                    f" audio/x-flac,rate=48000,channels=2 ! {FILE}")
        self.assertEqual(shown("bps", "sample-rate", "channels"), ["24", "48000", "2"])

    def test_a_pipe_gets_the_length_of_a_file(self):
        for source in CLIP, "filesrc location=clip.wav ! decodebin ! queue":
            Path("out.flac").write_bytes(self.launch(f"{source} ! ENCODER ! fdsink"))
            self.assertEqual(shown("total-samples"), [str(len(PCM) // 4)])
            self.assert_decodes("out.flac", PCM)

    def test_a_stopped_pipeline_has_written_every_whole_block_from_a_pipe(self):
        blocks = PCM[:8 * 4096 * 4]
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        Path("out.flac").write_bytes(b"")
        with application(f"fdsrc fd={reading} ! rawaudioparse ! {self.ELEMENT} blocksize=4096 !"
                         f" {FILE} buffer-mode=unbuffered") as pipeline:
            gst("element_set_state", pipeline, PLAYING)
            os.write(writing, blocks + bytes(8000))
            deadline = time.time() + 20
            while salvaged() != blocks and time.time() < deadline:
                time.sleep(0.02)
        self.assertTrue(salvaged() == blocks)

    def test_timestamps_follow_gaps(self):
        log = self.launch("audiotestsrc num-buffers=60 samplesperbuffer=8820 !"
                          " identity drop-probability=0.3 ! identity name=in silent=false !"
                          " ENCODER ! fakesink name=out silent=false", "-v").decode()
        pattern = r":%s: last-message = chain.*pts: ([\d:.]+), duration: ([\d:.]+)"
        ends = [sum(map(seconds, re.findall(pattern % name, log)[-1])) for name in ("in", "out")]
        self.assertAlmostEqual(*ends, places=3)

    def test_live_surround(self):
        caps = "audio/x-raw,format=S24LE,channels=6,channel-mask=(bitmask)0x3f"
        self.launch(f"audiotestsrc wave=white-noise is-live=true num-buffers=6 ! {caps} !"
                    f" tee name=t ! {RAW} t. ! queue ! ENCODER ! {FILE} sync=true")
        self.assert_decodes("out.flac", Path("in.raw").read_bytes())

    def test_encodebin(self):
        ranks = {**os.environ, "GST_PLUGIN_FEATURE_RANK": f"{self.ELEMENT}:MAX"}
        for profile in "application/ogg:audio/x-flac|1", "audio/x-flac":
            log = launch(f"{CLIP} ! encodebin profile={profile} ! {FILE}", "-v", env=ranks)
            self.assertIn(f":{self.ELEMENT}0", log.decode())
            self.assert_decodes("out.flac", PCM)
        self.assertEqual(shown("total-samples"), [str(len(PCM) // 4)])

    def test_pausing_takes_no_more_than_a_few_blocks(self):
        """A sink needs a buffer to pause, and behind a tee no more audio may come until it has."""
        blocks = PCM[:4 * 512 * 4]
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        with application(f"fdsrc fd={reading} ! rawaudioparse ! {self.ELEMENT} blocksize=512 !"
                         f" {FILE}") as pipeline:
            gst("element_set_state", pipeline, PLAYING)
            os.write(writing, blocks)
            await_state(pipeline)
            os.write(writing, blocks * 12)  # more than the pipe holds, so the audio is under way
            gst("element_set_state", pipeline, PAUSED)
            os.set_blocking(writing, False)
            with contextlib.suppress(BlockingIOError):  # then there is enough in the pipe
                os.write(writing, blocks)
            await_state(pipeline)

    def test_tags_and_tracks_from_the_application(self):
        with application(f"{CLIP} ! taginject tags=title=Theirs,artist=Zoe !"
                         f" {self.ELEMENT} name=e ! {FILE}") as pipeline:
            encoder = gst("bin_get_by_name", pipeline, b"e", gives=Object)
            tags = gst("tag_list_new_from_string", b"taglist,title=Ours", gives=Object)
            gst("tag_setter_merge_tags", encoder, tags, MERGE_REPLACE)
            toc = gst("toc_new", TOC_SCOPE_GLOBAL, gives=Object)
            for start, stop in (0, 5), (5, 12):
                track = gst("toc_entry_new", TOC_ENTRY_TRACK, b"%d" % start, gives=Object)
                gst("toc_entry_set_start_stop_times", track, clock_time(start), clock_time(stop))
                gst("toc_append_entry", toc, track)
            gst("toc_setter_set_toc", encoder, toc)
            play_to_the_end(pipeline)
        self.assert_complete("out.flac", PCM, "ARTIST=Zoe")
        self.assertEqual(shown("tag=TITLE"), ["TITLE=Ours"])
        self.assertRegex(listing("out.flac"), rf"offset: {5 * 44100}\s+number: 2")


class Flacenc(Cuflacenc):
    ELEMENT = "flacenc"


@needs("gst-launch-1.0")
class OnlyCuflacenc(Case):
    setUp = Cuflacenc.setUp

    def test_levels(self):
        sizes = []
        for level in 0, 8, 11:
            launch(f"{CLIP} ! cuflacenc level={level} backend=cpu verify=false ! {FILE}")
            self.assert_complete("out.flac", PCM)
            sizes.append(os.stat("out.flac").st_size)
        self.assertEqual(sizes, sorted(set(sizes), reverse=True))
        launch(f"{CLIP} ! cuflacenc level=11 ! oggmux ! {FILE}")
        self.assert_decodes("out.flac", PCM)

    def test_quality_is_the_level(self):
        streams = [launch(f"{CLIP} ! cuflacenc {setting} ! fdsink")
                   for setting in ("quality=3", "level=3", "")]
        self.assertTrue(streams[0] == streams[1] != streams[2])

    def test_the_header_follows_the_properties(self):
        launch(f"{CLIP} ! cuflacenc blocksize=1000 padding=77 seekpoints=5 ! {FILE}")
        self.assertRegex(listing("out.flac"), r"(?s)blocksize: 1000 .*points: 5\n.*length: 77\n")

    def test_a_gpu_that_is_required_and_missing_is_an_error(self):
        with self.assertRaisesRegex(AssertionError, "ERROR.*(GPU|CUDA)"):
            launch(f"{CLIP} ! cuflacenc backend=cuda ! fakesink",
                   env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})

    def test_segments_in_a_row_are_one_stream(self):
        launch(f"concat name=c ! cuflacenc ! {FILE} {CLIP} ! c. {CLIP} ! c.")
        self.assert_complete("out.flac", PCM * 2)

    def test_joined_files_get_no_length_that_could_not_be_corrected(self):
        for sink in "fdsink", f"flacparse ! {FILE}":
            sources = f"{CLIP} ! c. " * 2
            if stream := launch(f"concat name=c ! queue ! cuflacenc ! {sink} {sources}"):
                Path("out.flac").write_bytes(stream)
            self.assertEqual(shown("total-samples"), ["0"])
            self.assert_decodes("out.flac", PCM * 2)

    def test_a_doubtful_length_is_not_stated(self):
        wave = Path("clip.wav").read_bytes()
        Path("uneven.wav").write_bytes(wave[:40] + struct.pack("<I", len(PCM) - 4) + wave[44:-4])
        placeholder = wave[:40] + struct.pack("<I", 0x7FFFF000) + wave[44:]
        resampled = f"{CLIP.replace('clip', 'uneven')} ! audioresample ! audio/x-raw,rate=48000"
        for source, feed in ((resampled, b""), ("fdsrc ! wavparse", placeholder),
                             ("fdsrc ! wavparse", wave)):
            Path("out.flac").write_bytes(launch(f"{source} ! cuflacenc ! fdsink", stdin=feed))
            self.assertEqual(shown("total-samples"), ["0"])
            self.assertGreaterEqual(len(salvaged()), len(PCM))

    def test_a_stated_length_that_proves_wrong_is_an_error(self):
        with self.assertRaisesRegex(AssertionError, "the header states"):
            launch(f"{CLIP} ! identity eos-after=20 ! cuflacenc ! fakesink")

    def test_what_is_held_between_two_files(self):
        for setting, least, most in (("", 0.5, 1), ("max-latency=0", 0, 0.1), ("level=10", 6, 9999),
                                     ("level=10 max-latency=500", 0.2, 0.5)):
            with application(f"{CLIP} ! cuflacenc name=e {setting} ! {FILE}") as pipeline:
                play_to_the_end(pipeline)
                latency = ctypes.c_int64()
                ctypes.CDLL("libgstaudio-1.0.so.0").gst_audio_encoder_get_latency(
                    gst("bin_get_by_name", pipeline, b"e", gives=Object), None,
                    ctypes.byref(latency))
            self.assertTrue(least < latency.value / 1e9 <= most, (setting, latency))
            self.assert_complete("out.flac", PCM)

    def test_what_is_held_is_delivered_when_upstream_fails(self):
        with application("audiotestsrc samplesperbuffer=1000 ! audio/x-raw,format=S16LE !"
                         f" identity error-after=101 ! cuflacenc ! {FILE}") as pipeline:
            play_to_the_end(pipeline)
        self.assertEqual(shown("total-samples"), ["100000"])

    def test_tags_that_follow_the_first_audio_are_written_or_warned_of(self):
        sources = f"{CLIP} ! taginject tags=title=One ! c. {CLIP} ! taginject tags=artist=Zoe ! c."
        for sink in "fakesink", f"flacparse ! {FILE}", FILE:
            pipeline = f"concat name=c ! cuflacenc ! {sink} {sources}"
            log = run("sh", "-c", f"timeout 120 gst-launch-1.0 {pipeline} 2>&1")
            self.assertEqual(b"metadata is left out" in log, sink != FILE, sink)
        self.assert_complete("out.flac", PCM * 2, "ARTIST=Zoe")
        self.assertEqual(shown("tag=TITLE"), ["TITLE=One"])

    def test_every_depth(self):
        for name, depth in ("S8", 8), ("S24LE", 24), ("S32LE", 32):
            launch(f"audiotestsrc num-buffers=9 ! audio/x-raw,format={name} ! audioconvert !"
                   f" tee name=t ! {RAW} t. ! queue ! cuflacenc ! {FILE}")
            self.assertEqual(shown("bps"), [str(depth)])
            self.assert_decodes("out.flac", Path("in.raw").read_bytes())

    def test_any_speakers(self):
        """GStreamer has the top centre after the top front pair, and WAV has it before."""
        Path("in.raw").write_bytes(struct.pack("<4h", 1, 2, 3, 4) * 100)
        caps = "audio/x-raw,format=S16LE,layout=interleaved,rate=44100,channels=4"
        for ours, theirs, order in (("0x0603", "0xc03", (1, 2, 3, 4)),
                                    ("0x5801", "0xb001", (1, 4, 2, 3))):
            launch(f"filesrc location=in.raw ! {caps},channel-mask=(bitmask){theirs} !"
                   f" cuflacenc ! {FILE}")
            self.assert_complete("out.flac", struct.pack("<4h", *order) * 100, f"MASK={ours}")

    def test_no_audio_is_an_empty_stream(self):
        Path("empty.wav").write_bytes(Path("clip.wav").read_bytes()[:40] + bytes(4))
        launch(f"filesrc location=empty.wav ! wavparse ! cuflacenc ! {FILE}")
        self.assertEqual(shown("md5sum"), [hashlib.md5().hexdigest()])

    def test_a_seek_starts_the_file_again(self):
        with application(f"{CLIP} ! cuflacenc ! {FILE}") as pipeline:
            gst("element_set_state", pipeline, PAUSED)
            await_state(pipeline)
            gst("element_seek_simple", pipeline, FORMAT_TIME, SEEK_FLUSH_ACCURATE, clock_time(10))
            play_to_the_end(pipeline)
        self.assert_complete("out.flac", PCM[10 * 44100 * 4:])


if __name__ == "__main__":
    verdict.main()
