"""Options, single files, pipes, terminals and messages."""

import itertools
import os
import pty
import random
import re
import stat
import struct
import subprocess
from pathlib import Path

import verdict
from containers import chunk, info
from harness import NATIVE, PROGRAM, SOURCE, ProgramCase, needs, pcm, wave

RAW = ["--endian=little", "--sign=signed", "--channels=2", "--bps=16", "--sample-rate=44100"]


def names(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*[a-z0-9]", text))


class Options(ProgramCase):
    def encoded(self, *options):
        return self.cuflac(*options, "-c", self.put_wav("a.wav", samples=12000)).stdout

    def test_levels_and_bundles(self):
        same = [("-8", "", "--best", "-8p", "-s8f", "-8epV", "-5 -8", "-A tukey(0.5)"),
                ("-0", "--fast", "-s0", "-110", "-50"), ("-6", "--fast -16", "-s116f"),
                ("-10", "--compression-level-10", "-s10f", "-10 -j1"),
                ("-1", "--compression-level-1", "-111"),
                ("-11 --lax", "--lax --compression-level-11"),
                ("-b 576", "-b576", "--blocksize=576", "--blocksize 576", "--block 576", "-sb576")]
        seen = set()
        for spellings in same:
            outputs = {self.encoded(*spelling.split()) for spelling in spellings}
            self.assertEqual(len(outputs), 1, spellings)
            seen |= outputs
        self.assertEqual(len(seen), len(same))

    def analysis(self, *options):
        self.put("a.flac", self.encoded(*options))
        return self.tool("flac", "-sac", "a.flac").decode()

    def test_search_options_take_effect(self):
        for options, pattern, allowed in [
                ("-b 1000", r"blocksize=(\d+)", {1000}),
                ("-10 --fixed-blocks", r"^frame=(?:0|1)\b.*blocksize=(\d+)", None),
                ("-l 3", r"type=LPC\torder=(\d+)", {1, 2, 3}),
                ("-r 2,2", r"partition_order=(\d+)", {2}),
                ("-q 7", r"qlp_coeff_precision=(\d+)", {5, 6, 7})]:
            found = set(map(int, re.findall(pattern, self.analysis(*options.split()), re.M)))
            self.assertTrue(found and (found <= allowed if allowed else len(found) == 1), options)
        self.assertNotIn("LPC", self.analysis("-l", "0"))
        self.assertNotIn("SIDE", self.analysis("--no-mid-side"))
        self.assertIn("SIDE", self.analysis("-0", "-m"))
        self.assertIn("SIDE", self.analysis("-0", "-M"))

    def test_kinds_of_subframe_can_be_ruled_out(self):
        ramp = b"".join(struct.pack("<hh", i, 2 * i) for i in range(4096))
        audio = bytes(4 * 4096) + ramp + random.Random(1).randbytes(4 * 4096) + pcm(samples=4096)
        self.put("b.wav", wave(audio))
        for size in range(3):  # with all three, silence has to be verbatim
            for kinds in itertools.combinations(["constant", "fixed", "verbatim"], size):
                self.cuflac("-f", "b.wav", *(f"--disable-{kind}-subframes" for kind in kinds))
                found = re.findall(r"\ttype=(\w+)", self.tool("flac", "-sac", "b.flac").decode())
                absent = {"constant", "fixed", "verbatim"} - set(map(str.lower, found))
                self.assertEqual(absent, set(kinds))
                self.assert_holds("b.flac", audio)

    def test_fixed_blocks_keeps_the_fixed_sync_code(self):
        for options, code in (["-9"], b"\xff\xf9"), (["-9", "--fixed-blocks"], b"\xff\xf8"):
            self.assertIn(bytes(100) + code, self.encoded(*options))

    def test_limit_min_bitrate(self):
        sizes = [len(self.cuflac(*options, "--no-padding", "-", feed=wave(bytes(160000))).stdout)
                 for options in ([], ["--limit-min-bitrate"])]
        self.assertLess(sizes[0], 1000)
        self.assertGreater(sizes[1], 40000 / 8)

    def test_mistakes_are_explained(self):
        self.put_wav("a.wav")
        for arguments, cause in [
                ("-11", "needs --lax.*subset"), ("-l 13", "subset"),
                ("--verfy", "did you mean --verify"), ("--ouptut-dir x", "mean --output-dir"),
                ("--zzzzzzzz", "unknown option --zzzzzzzz; see"), ("--out x", "ambiguous"),
                ("-Z", "unknown option -Z"), ("-j 0", "1 to 1024"), ("-j 2x", "not '2x'"),
                ("-b 99999999999999999999", "16 to 65535"), ("-q 3", "5 to 15"),
                ("-r 5,2", "MIN,MAX"), ("--backend gpu", r"auto\|cuda\|cpu"), ("-o", "needs an"),
                ("--force=1", "takes no argument"), ("--shard 0/2", "K from 1"),
                ("--shard 3/2", "K from 1"), ("-c -o x", "only one of"), ("-c --json", "needs -o"),
                ("--skip 1:x", "cannot skip"), ("-T TITLE", "NAME=VALUE"), ("-S 5q", "5q"),
                ("--analyze", "not supported"), ("-a", "not supported"), ("--null", "files-from"),
                ("--sector-align", "not supported"), ("--recompress -t", "cannot go"),
                ("--force-raw-format --bps=16", "needs all of"), ("-o x a.wav", "one output"),
                ("--ogg --replay-gain", "Ogg"), ("-t --delete-input-file", "deleted only"),
                ("--backend cuda --device 99", "GPU|CUDA"), ("-o a.wav -f", "another format")]:
            with self.subTest(arguments):
                self.refused(cause, "a.wav", *arguments.split())

    def test_every_option_of_flac_is_known(self):
        for name in set(re.findall(r"\s(--[a-z][a-z0-9-]+)", self.tool("flac", "-h").decode())):
            self.assertNotIn("unknown", self.cuflac(name, "--help", status=None).stderr, name)

    def test_recorded_options_stay(self):
        """A line of options.txt that goes or changes breaks scripts. A new option adds one."""
        recorded = (SOURCE / "tests/package/options.txt").read_text().split()
        self.assertEqual(set(recorded), names(self.cuflac("--help").stdout.decode()))

    def test_an_abbreviation_must_fit_one_option_only(self):
        self.assertEqual(self.encoded("--no-pad"), self.encoded("--no-padding"))
        self.refused("--ver is ambiguous; did you mean --version or --verify", "--ver")
        self.refused("--verif is ambiguous; did you mean --verify or --verifier", "--verif")

    def test_help_manual_and_completion_agree(self):
        shown = self.cuflac("--help").stdout.decode()
        manual = re.sub(r"\\(f.)?", "", (SOURCE / "doc/cuflac.1").read_text())
        offered = self.tool("bash", "-c", 'source "$0"; COMP_WORDS=(cuflac --); COMP_CWORD=1; '
                            '_cuflac cuflac -- cuflac; echo "${COMPREPLY[@]}"',
                            str(SOURCE / "src/cli/completion/cuflac"))
        self.assertGreater(len(names(shown)), 90)
        self.assertEqual(names(manual), names(shown))
        self.assertEqual(names(offered.decode()), names(shown))
        self.assertLess(max(map(len, shown.splitlines())), 80)
        brief = self.cuflac("-h").stdout.decode().splitlines()
        self.assertLessEqual(len(brief), 24)
        self.assertEqual(brief[:-1], shown.splitlines()[:len(brief) - 1])
        self.assertIn("--silent", brief[-2])

    @needs("groff")
    def test_manual_is_well_formed(self):
        run = subprocess.run(["groff", "-man", "-ww", "-z", SOURCE / "doc/cuflac.1"],
                             capture_output=True, check=True)
        self.assertEqual(run.stderr, b"")

    def test_version_and_devices(self):
        self.assertRegex(self.cuflac("--version").stdout, rb"^cuflac \d+\.\d+\.\d+\n$")
        self.assertRegex(self.cuflac("--list-devices").stdout, rb"(?s)GPU.*cores +\d+.*instruction")


class OneFile(ProgramCase):
    def test_name_time_mode_and_closing_line(self):
        os.chmod(self.put_wav("a.b/c.d.wav"), 0o640)
        os.utime("a.b/c.d.wav", ns=(10**18, 10**18 + 5000))
        self.assertRegex(self.cuflac("a.b/c.d.wav").stderr,
                         r"kB, ratio 0\.\d+\s+.*B/s.*cpu, verified")
        made = os.stat("a.b/c.d.flac")
        self.assertEqual((stat.S_IMODE(made.st_mode), made.st_mtime_ns), (0o640, 10**18 + 5000))
        self.assert_holds("a.b/c.d.flac", pcm())

        self.assertEqual(self.cuflac("-sf", "--no-preserve-modtime", "a.b/c.d.wav",
                                     umask=2).stderr, "")
        made = os.stat("a.b/c.d.flac")
        self.assertEqual(stat.S_IMODE(made.st_mode), 0o664)
        self.assertGreater(made.st_mtime_ns, 10**18 + 5000)

    def test_awkward_names(self):
        longest = "n" * 250
        for name, output in ("a.b/c", "a.b/c.flac"), ("-x.wav", "-x.flac"), (
                longest + ".wav", longest + ".flac"):
            self.put(output, b"old")
            self.cuflac("-f", "--", self.put_wav(name))
            self.assert_holds(output, pcm())
        self.cuflac("--output-prefix=new/p-", "a.b/c")
        self.assert_holds("new/p-a.b/c.flac", pcm())

    def test_old_output_is_kept(self):
        self.put("a.flac", b"old")
        self.refused("a.wav: a.flac already exists; -f", self.put_wav("a.wav"))
        self.refused("truncated|short|ends", "-f", self.put("a.wav", wave(pcm())[:-100]))
        self.refused("missing.wav: cannot open: No such file", "missing.wav")

    def test_an_output_that_is_named_as_another_format(self):
        self.put_flac("b.flac")
        for line in "a.wav -o x.mp3", "a.wav -o x.WAV", "a.wav -o x.ogg", "-d b.flac -o x.flac":
            self.refused("extension of another format", *line.split())
        self.cuflac("--ogg", self.put_wav("a.wav"), "-o", "x.ogg")

    def test_the_summary_fits_80_columns(self):
        self.put_wav("in/a.wav")
        for line in "-0 in/a.wav", "--recompress -10 in", "--mirror in --output-dir out", "-t out":
            said = self.cuflac(*line.split()).stderr
            self.assertIn("real time", said)
            self.assertLess(max(map(len, said.splitlines())), 80)

    def test_a_long_path_is_whole_in_a_message(self):
        stem = "/".join(["folder" * 30] * 15) + "/a"
        self.put_wav(stem + ".wav")
        self.put(stem + ".flac", b"old")
        said = self.cuflac(stem + ".wav", status=1).stderr.replace("\\", "/")
        self.assertIn(f"{stem}.wav: {stem}.flac already exists", said)

    def test_trailing_spaces_in_a_list_count_only_if_a_file_has_them(self):
        names = self.put_wav("a.wav") + "  ", self.put_wav("b ")
        self.cuflac("--files-from", self.put("list", "\n".join(names).encode()))
        self.assertLessEqual({"a.flac", "b .flac"}, set(self.tree()))

    def test_output_that_is_a_link(self):
        os.symlink(self.put("real.flac", b"old"), "link.flac")
        self.cuflac("-f", self.put_wav("a.wav"), "-o", "link.flac")
        self.assertTrue(os.path.islink("link.flac"))
        self.assert_holds("real.flac", pcm())
        os.symlink("a.wav", "trap.flac")
        self.refused("input itself", "-f", "a.wav", "-o", "trap.flac")

    def test_totally_silent(self):
        self.assertEqual(self.cuflac("--totally-silent", "missing.wav", status=1).stderr, "")

    def test_raw_input(self):
        self.put("a.raw", pcm())
        for options, audio in [(["--force-raw-format"], pcm()), ([], pcm()),
                               (["--input-size=400"], pcm()[:400]),
                               (["--input-size=24000", "--until=-1000"], pcm()[:20000])]:
            self.cuflac(*RAW, *options, "-f", "-", "-o", "a.flac", feed=pcm())
            self.assert_holds("a.flac", audio)
        self.cuflac(*RAW, "--endian=big", "--sign=unsigned", "-f", "a.raw")
        self.assertEqual(self.tool("flac", "-dcs", "--force-raw-format", "--endian=big",
                                   "--sign=unsigned", "a.flac"), pcm())
        self.refused("has a header.*leave them out", *RAW, self.put_wav("b.wav"))
        self.refused("too soon", *RAW, "--input-size=40000", "-", "-o", "c.flac", feed=pcm())

    def test_bad_ranges(self):
        self.put_wav("a.wav")
        for options, cause in [("--skip=6000", "only 6000"), ("--until=6001", "only 6000"),
                               ("--skip=10 --until=10", "before"), ("--until=-7000", "before")]:
            self.refused(cause, *options.split(), "a.wav")


class Streams(ProgramCase):
    def length_and_md5(self, path):
        return self.tool("metaflac", "--show-total-samples", "--show-md5sum", path).split()

    def test_standard_output_that_seeks_is_complete(self):
        self.cuflac(self.put_wav("a.wav"))
        for options in ["-c"], ["-o", "/dev/stdout"]:
            with open("out", "wb", buffering=0) as out:
                out.write(b"front")
                self.cuflac(*options, "a.wav", stdout=out)
                out.write(b"back")
            self.assertEqual(Path("out").read_bytes(),
                             b"front" + Path("a.flac").read_bytes() + b"back")

    def run_paired(self, options, content, source, target):
        """Runs with one kind of input and one kind of output, and returns what was written."""
        self.start_afresh()
        self.put("in", content)
        arguments = [*options, {"name": "in", "device": "/dev/stdin"}.get(source, "-"),
                     "-o", {"name": "out", "device": "/dev/stdout"}.get(target, "-")]
        with open("in", "rb") as file, open("redirected", "wb") as redirected:
            streams = {"feed": content} if source == "pipe" else {"stdin": file}
            if target in ("file", "device"):
                streams["stdout"] = redirected
            piped = self.cuflac(*arguments, **streams).stdout
        self.assertEqual(Path("in").read_bytes(), content)
        return piped or Path("out" if target == "name" else "redirected").read_bytes()

    def test_every_pairing_of_a_name_a_pipe_a_redirected_file_and_a_device(self):
        kinds = ["name", "pipe", "file"] + ["device"] * (PROGRAM == NATIVE)
        for source, target in itertools.product(kinds, repeat=2):
            with self.subTest(source=source, target=target):
                flac = self.run_paired([], wave(pcm()), source, target)
                self.assert_holds(self.put("a.flac", flac), pcm())
                self.assertEqual(self.run_paired(["-d"], flac, source, target), wave(pcm()))

    def test_a_redirected_output_that_is_the_input_is_refused(self):
        self.put_wav("a.wav")
        for name in "-", "a.wav":
            with open("a.wav", "rb") as source, open("a.wav", "ab") as target:
                self.refused("the input itself", "-c", name, stdin=source, stdout=target)

    def test_appending_standard_output_is_not_sought(self):
        with open("a.flac", "ab") as out:
            self.cuflac("-c", self.put_wav("a.wav"), stdout=out)
        self.assert_holds("a.flac", pcm())

    def test_pipe_has_the_stated_length_and_no_md5(self):
        self.put("piped.flac", self.cuflac(feed=wave(pcm())).stdout)
        self.assertEqual(self.length_and_md5("piped.flac"), [b"6000", b"0" * 32])
        self.assert_holds("piped.flac", pcm())
        self.put("known.flac", self.cuflac("-c", self.put_wav("a.wav")).stdout)
        self.assertEqual(self.length_and_md5("known.flac")[0], b"6000")
        self.put("endless.flac", self.cuflac(feed=wave(b"")[:-4] + b"\xff" * 4 + pcm()).stdout)
        self.assertEqual(self.length_and_md5("endless.flac")[0], b"0")

    def test_tags_behind_the_audio_of_a_pipe(self):
        content = wave(pcm(), after=info(INAM=b"Late"))
        self.cuflac("-", "-o", "a.flac", feed=content)
        self.assertEqual(self.tags("a.flac"), ["TITLE=Late"])
        self.assertIn("too late", self.cuflac("-", feed=content).stderr)

    def test_devices_and_named_pipes_are_written_to(self):
        os.mkfifo("in")
        os.mkfifo("out")
        process = self.spawn("in", "-o", "out")
        Path("in").write_bytes(wave(pcm()))
        self.put("a.flac", Path("out").read_bytes())
        self.assertEqual(process.wait(), 0)
        self.assert_holds("a.flac", pcm())
        self.assertTrue(Path("out").is_fifo())

        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, other_end)
        self.refused("terminal", "-c", self.put_wav("a.wav"), stdout=other_end)
        self.refused("terminal", "a.wav", "-o", os.ttyname(other_end))
        self.cuflac("a.wav", "-o", "/dev/null")
        self.assertTrue(Path("/dev/null").is_char_device())

    def test_closed_standard_error_does_not_reach_the_output(self):
        self.put("a.wav", wave(pcm(), chunk(b"bext", b"x" * 602)))
        self.cuflac("--delete-input-file", "a.wav", preexec_fn=lambda: [os.close(1), os.close(2)])
        self.assertNotIn(b"warning", Path("a.flac").read_bytes())
        self.assert_holds("a.flac", pcm())

    def test_progress_bar_on_a_terminal(self):
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, other_end)
        self.cuflac(self.put_wav("a.wav"), self.put_wav("b.wav"), stderr=other_end,
                    env=self.environment(TERM="xterm"))
        shown = b""
        while b"verified" not in shown:
            shown += os.read(terminal, 4096)
        self.assertRegex(shown,
                         rb"\[#+\] 100%  2/2 files  48.1 kB/48.1 kB .*B/s  0:00 left\r\x1b\[K2 ")


class HarmlessText(ProgramCase):
    NAMES = [b"a\x1b[2Jb", b"new\nline", b"bad\xff\xc0\x80\xed\xa0\x80", b'q"\\%s%n',
             b"\xc2\x9b\x7f", "\u202eright \u00e9\U0001f3b5".encode()]

    def assert_harmless(self, text):
        self.assertNotRegex(text, "[\0-\t\v-\x1f\x7f-\x9f\u202e]")

    def test_names(self):
        for name in self.NAMES:
            self.put_wav(os.fsdecode(name + b".wav"))
            self.put(os.fsdecode(name + b"-broken.wav"), b"RIFF")
        dry = self.cuflac("--dry-run", ".", status=1)
        self.assert_harmless(dry.stdout.decode() + dry.stderr)
        self.assertEqual(len(dry.stdout.splitlines()), len(self.NAMES))
        self.assertIn("\u00e9\U0001f3b5", dry.stderr)
        self.assertIn("a\\x1b[2Jb", dry.stderr)

        rows = self.results(".", status=1).values()
        outputs = {bytes.fromhex(row["output_hex"]) if "output_hex" in row
                   else row["output"].encode()
                   for row in rows if row["status"] == "encoded"}
        self.assertEqual(outputs, {b"./" + name + b".flac" for name in self.NAMES})
        self.assertTrue(all(map(os.path.exists, outputs)))
        self.assert_harmless(self.cuflac("--json", ".", status=1).stdout.decode())

    def test_tags_chunks_and_options(self):
        self.put("a.wav", wave(pcm(), chunk(b"\x1b[2J", b"data") + info(INAM=b"\x1b[2J\xff")))
        for arguments in ["-T", "\x1b[2J=x"], ["--\x1b[2J"], ["--delete-input-file"]:
            messages = self.cuflac(*arguments, "a.wav", status=None).stderr
            self.assertIn("cuflac: ", messages)
            self.assert_harmless(messages)


class Benchmark(ProgramCase):
    def test_each_stage_and_back_end_gets_a_figure(self):
        report = self.cuflac("--benchmark", "-5", "-j2", "--backend=cpu").stdout.decode()
        self.assertIn("Level 5 with -j 2", report)
        for name in "MD5 of one stream", "search", "packing", "verification", "back end cpu":
            self.assertRegex(report, name + r" +[0-9.]*[1-9][0-9.]* MB/s")
        self.assertNotIn("back end cuda", report)


if __name__ == "__main__":
    verdict.main()
