"""Installs into a scratch folder, and uses only that copy: packaging, the ABI and every sample."""

import os
import re
import shutil
from pathlib import Path

import verdict
from installation import CC, SOURCE, Case, flags, install, make_clip, needs, run, text

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def build(source, *options, compiler=CC):
    program = Path(source).stem
    run(*compiler, source, "-o", program, *options, *flags("cuflac"))
    return "./" + program


def build_sample(name):
    return build(SAMPLES / name, "-std=c99", *STRICT)


def setUpModule():
    global STAGE, LIBRARY, HEADER, PROGRAM, SAMPLES, PCM
    STAGE = install()
    LIBRARY, HEADER, PROGRAM, SAMPLES = (
        next(STAGE.rglob(name)) for name in ("libcuflac.so", "cuflac.h", "bin/cuflac", "samples"))
    PCM = make_clip()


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

    def test_the_released_declarations_hold(self):
        run(*CC, "-std=c11", "-fsyntax-only", *STRICT, f"-I{HEADER.parent}",
            SOURCE / "tests/package/released.c")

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

    @needs("cmake")
    def test_cmake_finds_a_moved_copy(self):
        shutil.copytree(STAGE, "moved", symlinks=True)
        package = next(Path("moved").absolute().rglob("cmake/cuflac"))
        clean = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
        for kind in "shared", "static":
            run("cmake", "-S", SAMPLES, "-B", f"cmake-{kind}",
                f"-DCMAKE_PREFIX_PATH={package.parents[2]}")
            run("cmake", "--build", f"cmake-{kind}", "--target", "encode_file")
            run(f"cmake-{kind}/encode_file", "clip.wav", f"{kind}.flac", env=clean)
            self.assert_complete(f"{kind}.flac", PCM)
            if not LIBRARY.with_suffix(".a").exists():
                break
            for shared in package.parents[1].glob("libcuflac.so*"):
                shared.unlink()

    def test_the_manual_and_the_samples_are_whole(self):
        for folder in "doc", "samples":
            installed = {path.name for path in (SAMPLES.parent / folder).iterdir()}
            self.assertEqual({path.name for path in (SOURCE / folder).glob("*.*")} - installed,
                             {"local.am", "cuflac.1"} if folder == "doc" else {"local.am"})

    def test_with_cuflac(self):
        run("with-cuflac", "flac", "-s", "clip.wav", "-o", "with.flac")
        self.assert_complete("with.flac", PCM, "vendor string: cuflac")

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
        self.assert_complete("memory.flac", pcm, "TITLE=Two saws", is_clip=True)

    def test_live_stream(self):
        program = build_sample("live_stream.c")
        for name, options in ("live.flac", []), ("live.oga", ["--ogg"]):
            Path(name).write_bytes(run(program, *options, stdin=PCM))
            self.assert_decodes(name, PCM)

    def test_play(self):
        run("flac", "-s", "clip.wav", "-o", "song.flac")
        floats = memoryview(run(build_sample("play.c"), "song.flac", "11")).cast("f")
        last_second = memoryview(PCM).cast("h")[-2 * 44100:]
        self.assertTrue([value * 32768 for value in floats] == list(last_second))


if __name__ == "__main__":
    verdict.main()
