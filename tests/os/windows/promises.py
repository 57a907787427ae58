"""What is particular to Windows. wine.py runs these."""

import errno
import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import termios
import time
from pathlib import Path

from containers import png
from harness import BUILD, NATIVE, PROGRAM, SOURCE, TIMEOUT, ProgramCase, pcm, wave
from synthesis import Signal, level_flags

UNPACKED = Path(os.environ["CUFLAC_UNPACKED"])
WINE = "/usr/lib/wine/wine64"
NEIGHBOUR = WINE, str(PROGRAM.parent / "neighbour.exe")
EXE = f'"Z:{UNPACKED}/cuflac.exe"'
AUDIO = pcm() * 40
INTERRUPTED = "c000013a"  # STATUS_CONTROL_C_EXIT


def endless(audio):
    """As a program writes it that does not know the length."""
    return wave(b"")[:-4] + b"\xff" * 4 + audio


class Package(ProgramCase):
    def objdump(self, option, name):
        return self.tool("x86_64-w64-mingw32-objdump", option, str(UNPACKED / name)).decode()

    def test_it_needs_only_what_windows_has(self):
        for name in "cuflac.exe", "libcuflac.dll", "libcuflac-libav.dll":
            needed = set(re.findall(r"dll name: (\S+)\.dll", self.objdump("-p", name).lower()))
            self.assertIn("kernel32", needed)
            self.assertLessEqual(needed, {"advapi32", "bcrypt", "kernel32", "libcuflac", "msvcrt",
                                          "ntdll", "user32"})

    def test_it_has_the_manual_and_the_licences(self):
        licences = "cuflac ffmpeg flac gcc libogg libsndfile mingw-w64 zlib LGPL-2.1"
        for name in ["Cuflac.dll", "README.md", "doc/windows.md", "doc/cuflac.txt",
                     *(f"licences/{name}.txt" for name in licences.split())]:
            self.assertGreater((UNPACKED / name).stat().st_size, 500, name)

    def test_the_library_exports_its_header_and_a_sample_links_with_it(self):
        declared = re.findall(r"CUFLAC_API [^(;]*\b(cuflac_\w+)\(",
                              (UNPACKED / "include/cuflac.h").read_text())
        exported = re.findall(r"(?m)^\t\[ *\d+\] (\w+)$", self.objdump("-p", "libcuflac.dll"))
        self.assertCountEqual(exported, declared)
        self.tool("x86_64-w64-mingw32-gcc-win32", f"-I{UNPACKED}/include", "-o", "sample.exe",
                  str(SOURCE / "samples/encode_file.c"), f"{UNPACKED}/lib/libcuflac.lib")
        shutil.copy(UNPACKED / "libcuflac.dll", ".")
        self.tool(WINE, "sample.exe", self.put_wav("a.wav"), "a.flac")
        self.assert_holds("a.flac", pcm())

    def test_no_wide_vector_is_taken_to_be_aligned(self):
        """Holds for AVX-512 too, whatever this processor has."""
        code = self.objdump("-d", "libcuflac.dll")
        self.assertRegex(code, r"vmovdqu\w* .*%zmm")
        self.assertEqual(re.findall(r"vmov(?:dqa|ap)\w* (?=.*%[yz]mm).*\(.*", code), [])

    def test_the_same_bytes_as_on_linux(self):
        for number, signal in enumerate([Signal(samples=20000), Signal("bursts", 1, 8, 8000, 9000),
                                         Signal("notes", 2, 24, 96000, 20000),
                                         Signal("opposed", 2, 32, 48000, 5000),
                                         Signal("notes", 6, samples=5000)]):
            self.put(f"in/{number}.wav", signal.make())
        for level in 0, 3, 5, 8, 9, 10, 11:
            line = "-s", *level_flags(level), "--backend=cpu", "-f", "--output-dir=out", "in"
            subprocess.run([NATIVE, *line], env=self.environment(), check=True)
            expected = self.tree()
            for instructions in "c", "avx2", "avx512":
                shutil.rmtree("out")
                self.cuflac(*line, env=self.environment(CUFLAC_ISA=instructions))
                self.assertTrue(self.tree() == expected, (level, instructions))


class Names(ProgramCase):
    def test_unicode_in_names_tags_and_json(self):
        name = "Dvořák/交響曲 \U0001f3b5"
        rows = self.results("-T", f"TITLE={name}", self.put_wav(name + ".wav"))
        self.assertEqual(rows[name + ".wav"]["output"], name + ".flac")
        self.assertEqual(self.tags(name + ".flac"), [f"TITLE={name}"])

    def test_long_paths(self):
        folder = "/".join(["é" * 60] * 7)
        self.put_wav(f"in/{folder}/a.wav")
        self.put_wav(f"in/{folder}/b.wav", 1)
        line = "--mirror", "--replay-gain", "in", "--output-dir=out"
        self.assertEqual(set(self.statuses(*line).values()), {"encoded"})
        self.assertEqual(set(self.statuses(*line).values()), {"skipped"})
        self.cuflac("-d", "--delete-input-file", "--discard-metadata", "out")
        self.assertEqual(Path(f"out/{folder}/b.wav").read_bytes(), wave(pcm(1)))
        self.assertCountEqual(os.listdir(f"out/{folder}"), ["a.wav", "b.wav"])

    def test_each_way_to_spell_a_path(self):
        self.put_wav("in/x/a.wav")
        here = "Z:" + os.getcwd().replace("/", "\\")
        for start in "", ".\\", "Z:", here + "\\", here[2:] + "\\", f"\\\\?\\{here}\\":
            line = start + "in", f"--output-dir={start}out\\new"
            self.assertEqual(self.cuflac("--dry-run", *line).stdout.decode(),
                             f"{start}in\\x\\a.wav -> {start}out\\new\\x\\a.flac\n")
            self.cuflac(*line)
            self.assert_holds("out/new/x/a.flac", pcm())
            shutil.rmtree("out")

    def test_a_shard_has_the_files_that_it_has_on_linux(self):
        for number in range(12):
            self.put_wav(f"in/x/{number}.wav", samples=10)
        line = "--dry-run", "--shard=1/2", "in"
        native = subprocess.run([NATIVE, *line], env=self.environment(), capture_output=True)
        self.assertEqual(self.cuflac(*line).stdout.replace(b"\\", b"/"), native.stdout)

    def test_wildcards(self):
        for name in "a.wav", "B.WAV", "ab.wav", "c.wave", "._a.wav", "x/é.wav", "y/z/d.wav":
            self.put_wav(name, samples=10)
        for pattern, names in [("*.wav", ["B.WAV", "a.wav", "ab.wav"]), ("*\\É*", ["x/é.wav"]),
                               ("?.w*v", ["B.WAV", "a.wav"]), ("*/z/*", ["y/z/d.wav"])]:
            self.assertEqual(list(self.results("--dry-run", "-j1", pattern)), names)
        self.refused(r"\*.aif: cannot open", "*.aif")
        self.cuflac("-T", "A=*", "a.wav")
        self.assertEqual(self.tags("a.flac"), ["A=*"])

    def test_names_that_differ_in_case_clash(self):
        self.put_wav("x/É.wav")
        self.put_wav("y/é.wav", 1)
        run = self.cuflac("-f", "--delete-input-file", "x/É.wav", "y/é.wav", "--output-dir=out",
                          status=1)
        self.assertIn("is also the output of", run.stderr)
        self.assertTrue(os.path.exists("y/é.wav"))
        self.refused("input itself", "-f", self.put_wav("y/é"), "-o", "Y\\É")

    def test_a_device_is_no_place_for_the_only_copy(self):
        run = self.cuflac("--delete-input-file", self.put_wav("a.wav"), "-o", "NUL")
        self.assertIn("not deleted", run.stderr)
        self.assertEqual(os.listdir(), ["a.wav"])

    def test_a_device_s_name_with_an_extension_is_a_file(self):
        self.put_wav("in/Nul.wav")
        self.cuflac("--delete-input-file", "in", "--output-dir=out")
        self.assertEqual(list(self.tree()), ["out/Nul.flac"])
        self.assert_holds("out/Nul.flac", pcm())

    def test_names_that_end_in_a_dot_or_a_space(self):
        """Such a name is taken as it is if it exists. A new folder gets the name without."""
        self.put_wav("in/R.E.M./Etc... /a.wav")
        self.put_wav("in/R.E.M/b.wav", 1)
        line = "--mirror", "in", "--output-dir=out"
        self.assertEqual(list(self.statuses(*line).values()), ["encoded"] * 2)
        self.assertEqual(list(self.statuses(*line).values()), ["skipped"] * 2)
        self.assert_holds("out/R.E.M/Etc/a.flac", pcm())
        self.cuflac("--delete-input-file", "in\\R.E.M.\\.\\x\\..\\Etc... ")
        self.assert_holds("in/R.E.M./Etc... /a.flac", pcm())
        self.cuflac("-t", "out\\R.E.M.\\b.flac")

    def test_under_the_name_flac(self):
        shutil.copy(UNPACKED / "cuflac.exe", "FLAC.EXE")
        shutil.copy(UNPACKED / "libcuflac.dll", ".")
        self.tool(WINE, "FLAC.EXE", "--output-prefix=p-", self.put_wav("in/a.wav"))
        self.assert_holds("p-a.flac", pcm())


class Disks(ProgramCase):
    def test_what_microsoft_documents_of_fat_ntfs_and_refs(self):
        system = [SOURCE / f"src/os/{name}.c" for name in
                  ("file", "folder", "path", "pipe", "staged", "windows/folder", "windows/path",
                   "windows/pipe", "windows/thread", "windows/win32", "../base/error")]
        self.tool("x86_64-w64-mingw32-gcc-win32", "-D_WIN32_WINNT=0x0A00", f"-I{SOURCE}/src",
                  "-o", "disks.exe", str(SOURCE / "tests/os/windows/disks.c"), *map(str, system),
                  "-lntdll")
        self.tool(WINE, "disks.exe")


class OpenFiles(ProgramCase):
    def hold(self, how, path):
        holder = subprocess.Popen([*NEIGHBOUR, how, path], stdin=subprocess.PIPE,
                                  stdout=subprocess.PIPE)
        self.addCleanup(holder.__exit__, None, None, None)
        self.assertEqual(holder.stdout.readline().strip(), b"open")
        return holder

    def test_an_input_that_is_being_written_stays(self):
        self.hold("write", self.put_wav("a.wav"))
        self.hold("write", self.put_flac("b.flac"))
        before = self.tree()
        for line in ("--delete-input-file", "a.wav"), ("--recompress", "b.flac"):
            self.assertIn("open for writing", self.cuflac(*line).stderr)
        self.assertLessEqual(before.items(), self.tree().items())

    def test_a_file_that_is_being_played_stays(self):
        self.hold("read", self.put_flac("a.flac"))
        self.refused("another program has it open", "--recompress", "a.flac")
        self.refused("another program has it open", "-f", self.put_wav("a.wav", 1))
        self.assertIn("Another program has it open",
                      self.cuflac("-df", "--delete-input-file", "a.flac", status=1).stderr)
        self.assert_holds("a.flac", pcm())

    def test_read_only_files(self):
        os.chmod(self.put_flac("a.flac"), 0o444)
        os.utime("a.flac", (10**9, 10**9))
        self.assertEqual(self.statuses("--recompress", "a.flac"), {"a.flac": "encoded"})
        made = os.stat("a.flac")
        self.assertEqual((made.st_mode & 0o222, made.st_mtime), (0, 10**9))
        self.cuflac("-d", "--delete-input-file", "a.flac")
        self.assertEqual(self.tree(), {"a.wav": wave(pcm())})
        self.assertEqual(os.stat("a.wav").st_mtime, 10**9)

    def test_a_killed_run_leaves_no_output_and_the_next_one_tidies_up(self):
        """The first run would take half a minute."""
        short = self.put_wav("in/short.wav"), "-o", "out/a.flac"
        os.mkdir("out")
        process = self.spawn("-11", "--lax", "-j1", self.put("in/long.wav", wave(AUDIO * 50)),
                             "-o", "out/a.flac")
        wait_for(lambda: os.listdir("out"))
        self.assertIn("another process is writing", self.cuflac(*short, status=1).stderr)
        process.kill()
        process.wait()
        self.assertRegex(" ".join(os.listdir("out")), r"^\.cuflac-\w+\.tmp$")
        self.cuflac(*short)
        self.assertEqual(os.listdir("out"), ["a.flac"])

    def test_the_output_and_its_name_are_flushed_before_the_input_goes(self):
        """Wine flushes with Linux's fsync, so that is made to fail."""
        for call in "sync", "sync-folder":
            names = self.environment(LD_PRELOAD=str(BUILD / "tests/faults.so"),
                                     FAULTS=f"{call}:1:1:{errno.EIO}")
            run = self.cuflac("--delete-input-file", self.put_wav("a.wav"), env=names, status=1)
            self.assertIn("cannot sync", run.stderr)
            self.assertEqual(sorted(self.tree()), ["a.flac", "a.wav"][call == "sync":])


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Rippers(ProgramCase):
    """The lines of doc/windows.md, filled in as each ripper does, through a pipe of Windows."""

    def rip(self, ripper, content, values):
        page = (SOURCE / "doc/windows.md").read_text()
        line = re.search(rf"(?s)### {ripper}\n.*?```\n(.*?)\n```", page)[1]
        for name, value in values.items():
            line = line.replace(name, value)
        self.assertNotIn("%", line)
        self.tool(*NEIGHBOUR, "feed", self.put("in.wav", content), f"{EXE} {line}")
        self.assertEqual(Path("status").read_text(), "0")
        self.assert_holds("ö ut.flac", AUDIO)
        shown = self.tool("metaflac", "--show-total-samples", "ö ut.flac")
        self.assertEqual(int(shown), len(AUDIO) // 4)

    def test_exact_audio_copy(self):
        self.put("a.png", png())
        self.rip("Exact Audio Copy", wave(AUDIO), {
            "%artist%": "Dvořák", "%title%": "Who? *", "%albumtitle%": "新世界", "%year%": "",
            "%tracknr%": "01", "%genre%": "", "%hascover%": "", "%coverfile%": "a.png",
            "%source%": '"in.wav"', "%dest%": '"ö ut.flac"'})
        self.assertEqual(self.tags("ö ut.flac"),
                         ["ARTIST=Dvořák", "TITLE=Who? *", "ALBUM=新世界", "TRACKNUMBER=01"])
        self.assertIn("MIME type: image/png", self.blocks("ö ut.flac", "PICTURE"))

    def test_foobar2000(self):
        self.rip("foobar2000", endless(AUDIO), {"%d": '"ö ut.flac"'})

    def test_cuetools(self):
        self.rip("CUETools", wave(AUDIO), {"%M": "10", "%P": "4321", "%O": '"ö ut.flac"'})
        self.assertIn("length: 4321", self.blocks("ö ut.flac", "PADDING"))


class Console(ProgramCase):
    def open_console(self, *command):
        """Wine makes a console of its terminal."""
        self.terminal, other_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", 25, 120, 0, 0))
        self.process = subprocess.Popen(["setsid", "--ctty", *command], stdin=other_end,
                                        stdout=other_end, stderr=other_end)
        self.addCleanup(os.close, other_end)
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.shown = b""

    def shows(self, text):
        while select.select([self.terminal], [], [], 0)[0]:
            self.shown += os.read(self.terminal, 4096)
        return text.encode() in re.sub(rb"\x1b\[[?\d;]*[a-zA-Z]", b"", self.shown)

    def interrupt(self, how, content, line):
        self.open_console(*NEIGHBOUR, how, self.put("in.wav", content), f"{EXE} -s {line}")
        wait_for(Path("fed").exists)
        os.write(self.terminal, b"\x03")
        wait_for(lambda: self.shows("") and self.process.poll() is not None)
        self.assertEqual(Path("status").read_text(), INTERRUPTED)
        return sorted(set(os.listdir()) - {"in.wav", "fed", "status"})

    def test_unicode_and_progress(self):
        self.open_console(PROGRAM, self.put_wav("a.wav"), self.put_wav("b.wav"), "Ωé.wav")
        for text in "Ωé.wav:", "100%", "verified":
            wait_for(lambda: self.shows(text))

    def test_audio_is_not_written_to_it(self):
        self.open_console(PROGRAM, "-c", self.put_wav("a.wav"))
        wait_for(lambda: self.shows("terminal"))
        self.assertEqual(self.process.wait(TIMEOUT), 1)

    def test_ctrl_c_keeps_a_recording_that_states_its_length(self):
        self.assertEqual(self.interrupt("record", wave(AUDIO)[:-400], "- -o a.flac"),
                         ["a.partial.flac"])
        self.assert_holds("a.partial.flac", AUDIO[:-400])

    def test_ctrl_c_keeps_all_of_a_recording(self):
        self.assertEqual(self.interrupt("record", endless(AUDIO), "- -o a.flac"),
                         ["a.partial.flac"])
        self.assert_holds("a.partial.flac", AUDIO)

    def test_ctrl_c_ends_a_write_that_nobody_reads(self):
        self.assertEqual(self.interrupt("stall", wave(AUDIO), "-c in.wav"), [])
