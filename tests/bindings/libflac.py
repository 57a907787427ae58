"""Programs that use libFLAC's encoder, run with with-cuflac and without it."""

import os
import re
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

import verdict
from installation import CC, SOURCE, Case, flags, install, listing, make_clip, needs
from installation import run, text
from synthesis import CORPUS, frame_bytes

NEW_FLAC = os.environ.get("CUFLAC_NEW_FLAC")


def setUpModule():
    global STAGE, PCM
    STAGE = install()
    PCM = make_clip()
    del os.environ["LD_LIBRARY_PATH"]


def metadata(path):
    """All but the vendor, and what depends on the sizes of frames."""
    lines = re.sub(r"(?m)^.*(framesize|vendor string|  length):.*$", "", listing(path))
    return re.sub(r"stream_offset=\d+", "", lines)


def is_cuflacs(path):
    return re.search(rb"\0\0\0cuflac \d", Path(path).read_bytes()) is not None


class Calls(Case):
    """The words are those of libflac_calls.c."""

    @classmethod
    def setUpClass(cls):
        run(*CC, SOURCE / "tests/bindings/libflac_calls.c", "-o", "calls", *cls.libflac(), "-lm",
            "-pthread")

    @staticmethod
    def libflac():
        return flags("flac")

    def compare(self, words, *options):
        """The plain run's stream is left in plain.flac."""
        Path("out.flac").write_bytes(b"")
        plain = text("./calls", *words.split())
        os.replace("out.flac", "plain.flac")
        Path("out.flac").write_bytes(b"")
        self.assertEqual(text("with-cuflac", *options, "./calls", *words.split()).splitlines(),
                         plain.splitlines())
        return plain

    def taken_over(self, *cases, options=()):
        for words in cases:
            with self.subTest(words):
                self.compare(words, *options)
                self.assertTrue(is_cuflacs("out.flac"))
                self.assert_decodes("out.flac", Path("out.raw").read_bytes())
                self.assertLessEqual(os.stat("out.flac").st_size, os.stat("plain.flac").st_size)
                if "ogg" not in words:
                    self.assertEqual(metadata("out.flac"), metadata("plain.flac"))

    def test_every_function_is_replaced(self):
        library = re.search(r"libFLAC\S* => (\S+)", text("ldd", "calls"))[1]
        theirs, ours = (set(re.findall(r"FLAC__stream_encoder_\w+", text("nm", "-D", path)))
                        for path in (library, next(STAGE.rglob("libcuflac-preload.so"))))
        self.assertGreater(len(theirs), 60)
        self.assertEqual(theirs - ours, set())

    def test_outputs(self):
        self.taken_over("metadata", "metadata by_name total_samples_estimate=30000",
                        "by_handle planar", "metadata streams=2", "total_samples_estimate=7",
                        "samples=8192", "samples=1", "samples=0 by_name", "step=1 samples=5000")

    def test_an_output_that_cannot_seek_gets_each_frame_as_soon(self):
        for options in [], ["--hold-frames"]:
            self.taken_over("no_seek no_tell", "no_seek step=4097", "no_seek step=16384 planar",
                            "seek_status=2", "seek_status=2 tell_status=2 total_samples_estimate=9",
                            options=options)

    def test_frames_are_held_only_on_request(self):
        words = "samples=300000", "metadata by_name", "ogg"
        self.taken_over(*(f"late_frames {word}" for word in words), options=["--hold-frames"])
        plain = self.compare(words[0])
        self.assertNotEqual(text("with-cuflac", "--hold-frames", "./calls", words[0]), plain)

    def test_a_stream_goes_on_in_the_child_of_a_fork(self):
        self.taken_over("fork_at=0", "fork_at=10240", "fork_at=10240 by_name verify")

    def test_a_fork_while_another_thread_is_in_a_call(self):
        run("with-cuflac", "./calls", "busy_forks")

    def test_ogg_pages_come_with_their_count_of_samples(self):
        self.assertIn("30000 samples were", text("with-cuflac", "./calls", "ogg", "count_samples"))

    def test_settings(self):
        self.taken_over(*(f"compression_level={level}" for level in range(9)),
                        "verify channels=6 bits_per_sample=24 sample_rate=96000",
                        "channels=1 bits_per_sample=8 blocksize=576 limit_min_bitrate",
                        "bits_per_sample=32", "qlp_coeff_precision=9",
                        "num_threads=2 late_frames samples=90000",
                        "do_exhaustive_model_search do_qlp_coeff_prec_search",
                        "streamable_subset=0 blocksize=20000 max_lpc_order=32",
                        "min_residual_partition_order=4 max_residual_partition_order=2")

    def test_ogg(self):
        for words in "", "metadata", "by_name samples=8192", "by_handle", "no_seek no_tell":
            self.taken_over(f"ogg ogg_serial_number=7 {words}")
            ours, plain = Path("out.flac").read_bytes(), Path("plain.flac").read_bytes()
            self.assertEqual(ours[:22], plain[:22])
            self.assertEqual(ours[55:79], plain[55:79], "the length and the MD5")
            self.assertEqual(ours[ours.rindex(b"OggS"):][5] & 4, 4, "the last page says so")

    def test_seek_points_are_at_their_frames(self):
        self.compare("metadata prefix=100")
        stream = Path("out.flac").read_bytes()[100:]
        Path("out.flac").write_bytes(stream)
        audio = stream[stream.index(b"\xff\xf8\xc9"):]
        points = re.findall(r"sample_number=(\d+), stream_offset=(\d+)", listing("out.flac"))
        self.assertEqual(len(points), 7)
        for sample, offset in points:
            frame = audio[int(offset):]
            self.assertEqual((frame[:2], frame[4]), (b"\xff\xf8", int(sample) // 4096))

    def test_failures(self):
        for words in ("channels=9", "bits_per_sample=3", "sample_rate=2000000", "blocksize=15",
                      "blocksize=20000", "max_lpc_order=33", "qlp_coeff_precision=2", "no_tell",
                      "bits_per_sample=17", "by_name bad_path", "failing_write=2", "tell_status=1",
                      "failing_write=5", "no_seek failing_write=11", "failing_write=12",
                      "seek_status=1", "stray=6000", "no_seek stray=1023 planar"):
            with self.subTest(words):
                self.assertRegex(self.compare(words), "state [2-8]|stream: ([1-9]|1[0-2]),")
        self.compare("abandon")

    def test_a_file_that_is_never_finished_has_the_same_frames(self):
        for launcher in [], ["with-cuflac"], ["with-cuflac", "--hold-frames"]:
            run(*launcher, "./calls", "by_name", "abandon")
            self.assert_decodes("out.flac", Path("out.raw").read_bytes()[:7 * 4096 * 4])

    def test_what_cuflac_cannot_do_is_handed_on(self):
        for words in "apodization", "streamable_subset=0 max_residual_partition_order=12":
            self.compare(words)
            self.assertEqual(Path("out.flac").read_bytes(), Path("plain.flac").read_bytes())


@unittest.skipUnless(NEW_FLAC, "needs libFLAC 1.5, in the prefix that CUFLAC_NEW_FLAC names")
class CallsOnNewLibflac(Calls):
    @staticmethod
    def libflac():
        folder = f"{NEW_FLAC}/lib"
        return [f"-I{NEW_FLAC}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lFLAC"]


class Programs(Case):
    def compare(self, command, tag="", is_ogg=False):
        """The shell command writes the clip to out.flac."""
        Path("out.flac").unlink(missing_ok=True)
        run("sh", "-ec", command)
        os.replace("out.flac", "plain.flac")
        run("with-cuflac", "sh", "-ec", command)
        os.replace("out.flac", "ours.flac")
        self.assertTrue(is_cuflacs("ours.flac") and not is_cuflacs("plain.flac"), command)
        self.assert_decodes("ours.flac", PCM)
        self.assertLessEqual(os.stat("ours.flac").st_size, os.stat("plain.flac").st_size, command)
        self.assertIn(tag.encode(), Path("ours.flac").read_bytes())
        if not is_ogg:
            self.assertEqual(metadata("ours.flac"), metadata("plain.flac"), command)

    @needs("sox")
    def test_sox(self):
        self.compare("sox clip.wav --comment Title=Song out.flac", "Title=Song")
        self.compare("sox clip.wav -C 0 -t flac - | cat >out.flac")

    @needs("sox")
    def test_a_full_disk(self):
        script = 'trap "" XFSZ; ulimit -f 100; "$@" sox clip.wav out.flac trim 0 2 2>&1; echo $?'
        plain = text("sh", "-c", script)
        self.assertIn("error writing", plain)
        self.assertEqual(text("sh", "-c", script, "sh", "with-cuflac"), plain)
        self.assertRegex(text("sh", "-c", script, "sh", "with-cuflac", "--hold-frames"),
                         "is incomplete|error writing")

    @unittest.skipUnless(CORPUS.is_dir(), "needs the corpus")
    def test_no_short_file_is_larger(self):
        sources = *CORPUS.glob("speech/*.flac"), *CORPUS.glob("edge/*overflow*.flac")
        sizes = []
        for launcher in [], ["with-cuflac"]:
            copies = [shutil.copyfile(source, source.name) for source in sources]
            run(*launcher, "flac", "-8", "--silent", "--force", *copies)
            sizes.append(list(map(frame_bytes, copies)))
        for source, plain, ours in zip(sources, *sizes):
            self.assertLessEqual(ours, plain, source.name)

    @needs("sndfile-convert")
    def test_sndfile_convert(self):
        run("sndfile-metadata-set", "--str-title", "Song", "clip.wav", "titled.wav")
        self.compare("sndfile-convert titled.wav out.flac", "=Song")

    def test_soundfile_also_after_a_fork(self):
        pythons = [python for python in (sys.executable, "/usr/bin/python3") if not subprocess.run(
            ["sh", "-c", f"{python} -c 'import soundfile, numpy'"], capture_output=True).returncode]
        if not pythons:
            self.skipTest("needs Python's soundfile")
        Path("write.py").write_text("""if True:
            import os, soundfile
            audio, rate = soundfile.read("clip.wav", dtype="int16")
            soundfile.write("parent.flac", audio, rate)
            if os.fork():
                exit(os.wait()[1] != 0)
            with soundfile.SoundFile("out.flac", "w", rate, 2) as file:
                file.title = "Song"
                file.write(audio)""")
        self.compare(f"{pythons[-1]} write.py", "=Song")

    def test_flac(self):
        for flac in ["flac"] + [f"{NEW_FLAC}/bin/flac -j2"] * bool(NEW_FLAC):
            self.compare(f"{flac} -s8V -T A=b --replay-gain -S 1s clip.wav -o out.flac", "A=b")
            self.compare(f"{flac} -s --keep-foreign-metadata clip.wav -o out.flac", "riff")
            self.compare(f"{flac} -sc clip.wav | cat >out.flac")
            self.compare(f"{flac} -sV --ogg -T A=b clip.wav -o out.flac", "A=b", is_ogg=True)

    @needs("c++")
    def test_libflac_for_cpp(self):
        if subprocess.run(["pkg-config", "--exists", "flac++"]).returncode:
            self.skipTest("needs libFLAC++")
        Path("client.cc").write_text("""#include <FLAC++/encoder.h>
            int main() {
                FLAC::Encoder::File encoder;
                bool ok = encoder.set_compression_level(8) && !encoder.init("out.flac");
                for (short pair[2]; ok && fread(pair, 4, 1, stdin);) {
                    const FLAC__int32 samples[] = {pair[0], pair[1]};
                    ok = encoder.process_interleaved(samples, 1);
                }
                return !(ok && encoder.finish());
            }""")
        run("c++", "client.cc", "-o", "client", *flags("flac++"))
        Path("clip.raw").write_bytes(PCM)
        self.compare("./client <clip.raw")

    @needs("gst-launch-1.0")
    def test_gstreamer(self):
        start = ("GST_REGISTRY=registry timeout 60 gst-launch-1.0 -q filesrc location=clip.wav !"
                 " wavparse ! tee name=t ! queue ! fakesink t. ! queue ! flacenc")
        self.compare(f"{start} ! filesink location=out.flac")
        self.compare(f"{start} ! oggmux ! filesink location=out.flac", is_ogg=True)

    def record_with_mpd(self, song, options, *wrapper):
        """A saved state makes it play at once, and the recording appears when it is complete."""
        here = Path.cwd()
        Path("mpd.conf").write_text(f"""
            bind_to_address "{here}/mpd.socket"
            zeroconf_enabled "no"
            state_file "{here}/mpd.state"
            audio_output {{
                type "recorder"
                name "recorder"
                encoder "flac"
                path "{here}/recorded.flac"
                {options}
            }}\n""")
        Path("mpd.state").write_text(
            f"state: play\ncurrent: 0\nplaylist_begin\n0:{here}/{song}\nplaylist_end\n")
        recording = Path("recorded.flac")
        recording.unlink(missing_ok=True)
        with subprocess.Popen([*wrapper, "mpd", "--no-daemon", "--stderr", "mpd.conf"],
                              stderr=subprocess.DEVNULL) as mpd:
            deadline = time.time() + 120
            while not recording.exists() and time.time() < deadline:
                time.sleep(0.05)
            mpd.terminate()
        # When it learns a title, it chains a new Ogg stream.
        stream = recording.read_bytes()
        recording.write_bytes(stream[max(stream.rfind(b"OggS\0\2"), 0):])
        self.assertEqual(is_cuflacs(recording), bool(wrapper))
        self.assert_decodes(recording, PCM)
        return recording.read_bytes()

    @needs("mpd")
    def test_mpd(self):
        run("flac", "-sf", "-T", "TITLE=Song", "clip.wav", "-o", "song.flac")
        run("flac", "-sf", "clip.wav", "-o", "untitled.flac")
        for song, options in ("untitled.flac", ""), ("song.flac", 'oggchaining "yes"'):
            ours = self.record_with_mpd(song, options, "with-cuflac")
            self.assertLessEqual(len(ours), len(self.record_with_mpd(song, options)))
        self.assertIn(b"TITLE=Song", ours)


class Wrapper(Case):
    def test_arguments_and_status_pass_through(self):
        result = subprocess.run(["with-cuflac", "sh", "-c", 'echo "$0"; exit 7', "a  *"],
                                capture_output=True)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (7, b"a  *\n", b""))
        for no_program in ["with-cuflac"], ["with-cuflac", "--"]:
            self.assertEqual(subprocess.run(no_program, capture_output=True).returncode, 1)

    def test_other_programs_load_no_codec(self):
        self.assertNotRegex(text("with-cuflac", "cat", "/proc/self/maps"),
                            r"libFLAC|libsndfile|libcuflac\.so")

    def test_a_moved_installation_works_through_a_link(self):
        shutil.copytree(STAGE, "my tools", symlinks=True)
        os.symlink(next(Path("my tools").rglob("with-cuflac")), "link")
        run("./link", "flac", "-s", "clip.wav", "-o", "moved.flac")
        self.assertTrue(is_cuflacs("moved.flac"))


if __name__ == "__main__":
    verdict.main()
