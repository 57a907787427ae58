"""Installs into a scratch folder, and uses only that copy: packaging, the ABI and every sample."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

import verdict

SOURCE = Path(os.environ["CUFLAC_SOURCE"])
SAMPLES = SOURCE / "samples"
CC = shlex.split(os.environ.get("CC", "cc"))
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def run(*command, stdin=b""):
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=300, check=False)
    if result.returncode != 0:
        raise AssertionError(f"{command} gave {result.returncode}: {result.stderr.decode()}")
    return result.stdout


def text(*command):
    return run(*command).decode()


def flags(*arguments):
    return shlex.split(text("pkg-config", "--cflags", "--libs", *arguments))


def build(source, *options, compiler=CC):
    program = Path(source).stem
    run(*compiler, source, "-o", program, *options, *flags("cuflac"))
    return "./" + program


def build_sample(name):
    return build(SAMPLES / name, "-std=c99", *STRICT)


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"needs {missing}")


def setUpModule():
    global LIBRARY, HEADER, PROGRAM, PCM
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    stage = Path(folder.name, "stage")
    os.environ.pop("MAKEFLAGS", None)
    run("make", "-C", os.environ["CUFLAC_BUILD"], "install", f"DESTDIR={stage}")

    (description,) = stage.rglob("cuflac.pc")
    description.write_text(re.sub(r"(?m)^(\w+)=/", rf"\1={stage}/", description.read_text()))
    (LIBRARY,), (HEADER,) = stage.rglob("libcuflac.so"), stage.rglob("cuflac.h")
    (PROGRAM,) = stage.rglob("bin/cuflac")
    for name, path in ("PKG_CONFIG_PATH", description.parent), ("LD_LIBRARY_PATH", LIBRARY.parent):
        os.environ[name] = os.pathsep.join(filter(None, [str(path), os.environ.get(name)]))

    # Over 128 frames, with a short last one: a header that oggmux cannot read by itself.
    run(sys.executable, SAMPLES / "make_clip.py", "clip.wav", "12")
    with wave.open("clip.wav") as clip:
        PCM = clip.readframes(clip.getnframes())


@needs("flac", "metaflac")
class Case(unittest.TestCase):
    def assert_decodes(self, path, pcm):
        raw = ["--force-raw-format", "--endian=little", "--sign=signed"]
        self.assertTrue(run("flac", "-dcs", *raw, path) == pcm, f"{path} has other audio")

    def assert_complete(self, path, pcm, tag=""):
        self.assert_decodes(path, pcm)
        listing = text("metaflac", "--list", "--no-utf8-convert", path)
        self.assertIn(f"MD5 signature: {hashlib.md5(pcm).hexdigest()}", listing)
        self.assertIn("point 0: sample_number=0,", listing)
        self.assertIn(tag, listing)


class Packaging(Case):
    def test_the_program_encodes(self):
        run(PROGRAM, "clip.wav", "-o", "program.flac")
        self.assert_complete("program.flac", PCM)

    @needs("ffmpeg")
    def test_the_program_finds_its_module(self):
        if not Path(os.environ["CUFLAC_BUILD"], "libcuflac-libav.la").exists():
            self.skipTest("configured without it")
        run("ffmpeg", "-v", "error", "-i", "clip.wav", "module.tta")
        run(PROGRAM, "module.tta")
        self.assert_complete("module.flac", PCM)

    def test_the_abi_is_the_recorded_one(self):
        """A line that goes or changes breaks programs. A new one is added to abi.txt."""
        symbols = re.findall(r"(?m)\S+$", text("nm", "-D", "--defined-only", LIBRARY))
        header = text(*CC, "-E", "-dD", "-P", f"-I{HEADER.parent}", HEADER)
        self.assertEqual(set(symbols), set(re.findall(r"\b(cuflac_\w+)\(", header)))

        names = re.findall(r"\b(CUFLAC_\w+)(?= =| \(-)", header)
        prints = "".join(f'printf("{name} %d\\n", {name});' for name in names)
        Path("constants.c").write_text(
            f"#include <cuflac.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}\n"
        )
        found = symbols + text(build("constants.c")).splitlines()
        recorded = (SOURCE / "tests/package/abi.txt").read_text().splitlines()
        self.assertEqual(set(found), set(recorded))

    def test_the_library_is_versioned_and_needs_no_driver(self):
        dynamic = text("readelf", "--dynamic", LIBRARY)
        self.assertIn("[libcuflac.so.1]", dynamic)
        self.assertNotRegex(dynamic, r"libcuda|libnv|libav|libstdc\+\+")

    def check_header(self, source, standard, compiler):
        program = "#include <cuflac.h>\nint main(void) { return !*cuflac_version(); }\n"
        Path(source).write_text(program)
        run(build(source, standard, *STRICT, compiler=compiler))

    def test_the_header_is_c99(self):
        self.check_header("c99.c", "-std=c99", CC)

    @needs("c++")
    def test_the_header_is_cpp(self):
        self.check_header("cpp.cc", "-std=c++11", ["c++"])

    def test_the_static_library_links(self):
        if not LIBRARY.with_suffix(".a").exists():
            self.skipTest("configured without it")
        static = flags("--static", "cuflac")
        static[static.index("-lcuflac")] = "-l:libcuflac.a"
        run(*CC, SAMPLES / "encode_file.c", "-o", "static", *static)
        self.assertNotIn("libcuflac", text("readelf", "--dynamic", "static"))
        run("./static", "clip.wav", "static.flac")
        self.assert_complete("static.flac", PCM)

    def test_loading_starts_nothing_and_a_fork_works(self):
        run(build(SOURCE / "tests/package/after_load.c"), "clip.wav", "child.flac", "parent.flac")
        self.assert_complete("child.flac", PCM)
        self.assertEqual(Path("child.flac").read_bytes(), Path("parent.flac").read_bytes())


class Samples(Case):
    def test_encode_file(self):
        program = build_sample("encode_file.c")
        run(program, "clip.wav", "file.flac")
        self.assert_complete("file.flac", PCM, "COMMENT=made by encode_file")
        with self.assertRaisesRegex(AssertionError, "gave 1: missing.wav: .*No such file"):
            run(program, "missing.wav", "missing.flac")

    def test_encode_memory(self):
        Path("memory.flac").write_bytes(run(build_sample("encode_memory.c")))
        pcm = b"".join(
            value.to_bytes(3, "little", signed=True)
            for i in range(3 * 48000)
            for value in ((i % 200 - 100) * 20000, (i % 300 - 150) * 10000)
        )
        self.assert_complete("memory.flac", pcm, "TITLE=Two saws")

    def test_live_stream(self):
        program = build_sample("live_stream.c")
        for name, options in ("live.flac", []), ("live.oga", ["--ogg"]):
            Path(name).write_bytes(run(program, *options, stdin=PCM))
            self.assert_decodes(name, PCM)

    def test_python(self):
        run(sys.executable, SAMPLES / "encode_wav.py", "clip.wav", "python.flac")
        self.assert_complete("python.flac", PCM, "TITLE=clip")

    @needs("mcs", "mono")
    def test_c_sharp(self):
        Path("take.raw").write_bytes(PCM)
        run("mcs", "-warnaserror", "-out:EncodeRaw.exe", SAMPLES / "EncodeRaw.cs")
        run("mono", "EncodeRaw.exe", "take.raw", "mono.flac")
        self.assert_complete("mono.flac", PCM, "TITLE=take")


@needs("gst-launch-1.0")
class GStreamer(Case):
    CLIP = "filesrc location=clip.wav ! wavparse ! taginject tags=title=Plucked"

    @classmethod
    def setUpClass(cls):
        try:
            modules = flags("gstreamer-audio-1.0 >= 1.20", "gstreamer-tag-1.0")
        except AssertionError:
            raise unittest.SkipTest("needs GStreamer's headers") from None
        os.mkdir("plugins")
        plugin = build(SOURCE / "bindings/gstreamer/gstcuflacenc.c", "-shared", "-fPIC", *modules)
        os.rename(plugin, "plugins/libgstcuflac.so")
        os.environ.update(GST_PLUGIN_PATH="plugins", GST_REGISTRY="registry")
        os.environ.update(G_DEBUG="fatal-warnings")
        if subprocess.run(["gst-inspect-1.0", "--exists", "matroskamux"], check=False).returncode:
            raise unittest.SkipTest("needs GStreamer's good plug-ins")

    def launch(self, pipeline):
        run("gst-launch-1.0", "-q", *pipeline.split())

    def test_a_file_is_complete_and_tagged(self):
        self.launch(f"{self.CLIP} ! cuflacenc ! filesink location=gst.flac")
        self.assert_complete("gst.flac", PCM, "TITLE=Plucked")

    def test_muxers(self):
        for level, container in (5, "ogg"), (9, "ogg"), (5, "matroska"), (9, "matroska"):
            name = f"{level}.{container}"
            self.launch(
                f"{self.CLIP} ! cuflacenc level={level} ! {container}mux ! filesink location={name}"
            )
            self.launch(
                f"filesrc location={name} ! {container}demux ! flacparse ! flacdec"
                " ! filesink location=back.raw"
            )
            self.assertTrue(Path("back.raw").read_bytes() == PCM, name)
        self.assert_decodes("5.ogg", PCM)
        self.assert_decodes("9.ogg", PCM)

    def test_a_live_source_of_24_bit_surround(self):
        caps = "audio/x-raw,format=S24LE,rate=48000,channels=6,channel-mask=(bitmask)0xc0f"
        self.launch(
            f"audiotestsrc is-live=true num-buffers=10 ! {caps} ! tee name=both"
            " both. ! queue ! cuflacenc ! filesink location=six.flac"
            " both. ! queue ! filesink location=six.raw"
        )
        pcm = Path("six.raw").read_bytes()
        self.assert_complete("six.flac", pcm, "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x060F")


if __name__ == "__main__":
    verdict.main()
