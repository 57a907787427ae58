"""The .NET library under Mono, and under .NET too if CUFLAC_DOTNET names the folder of its SDK."""

import hashlib
import json
import os
import random
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import verdict
from installation import CC, SOURCE, Case, decoded, listing, make_clip, run, text

BUILD = Path(os.environ["CUFLAC_BUILD"])
SDK = os.environ.get("CUFLAC_DOTNET")
CHECKS = SOURCE / "tests/bindings/DotnetChecks.cs"

# Takes the place of libcuflac, and leaves all but these functions to it.
TWO_GPUS = r"""
#include <stdint.h>
#include <stdio.h>
int cuflac_device_count(void *c, int *count) { *count = 2; return 0; }
int cuflac_device_name(void *c, int n, char *s, size_t z) { return !snprintf(s, z, "G%d", n); }
int cuflac_device_get(void *c, int n, int key, int64_t *v) { *v = 8LL << 30 << n; return key != 1; }
"""


def setUpModule():
    global PCM
    if not shutil.which("mcs"):
        raise unittest.SkipTest("needs mcs")
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    os.environ.pop("MAKEFLAGS", None)
    os.environ.update(LD_LIBRARY_PATH=str(BUILD / ".libs"),
                      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    run("flock", BUILD, "make", "-C", BUILD, "dotnet")
    shutil.copy(BUILD / "bindings/dotnet/Cuflac.dll", ".")
    PCM = make_clip()
    Path("take.raw").write_bytes(PCM)

    examples = re.findall(r"(?s)```csharp\n(.*?)```", (SOURCE / "doc/dotnet.md").read_text())
    Path("Manual.cs").write_text(
        "using Cuflac; using System; using System.IO; using System.Threading;\n"
        "class Manual { static void Main() { {%s} } }" % "} {".join(examples))
    framework = {"name": "Microsoft.NETCore.App", "version": "6.0.0"}
    for source in Path("Manual.cs"), CHECKS:
        run("mcs", "-warnaserror", "-codepage:utf8", "-r:Cuflac.dll", f"-out:{source.stem}.exe",
            source)
        Path(f"{source.stem}.runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": {"framework": framework, "rollForward": "Major"}}))


class Mono(Case):
    runtime = "mono"

    def check(self, *names):
        run(self.runtime, "DotnetChecks.exe", *names)

    def test_the_manual(self):
        output = text(self.runtime, "Manual.exe")
        self.assert_complete("take.flac", PCM, "TITLE=Nocturne")
        self.assertIn(f"Nocturne: {len(PCM) // 4} samples", output)
        played = sum(map(int, re.findall(r"(\d+) values to play", output)))
        self.assertEqual(played, len(PCM) // 2 - 10 * 44100 * 2)
        self.assertTrue(Path("back.raw").read_bytes() == PCM)

    def test_the_list_of_devices(self):
        os.makedirs("gpus", exist_ok=True)
        run(*CC, "-shared", "-fPIC", "-o", "gpus/libcuflac.so", "-xc", "-", "-Wl,--no-as-needed",
            f"-L{BUILD}/.libs", "-lcuflac", stdin=TWO_GPUS.encode())
        path = f"{Path('gpus').absolute()}:{BUILD}/.libs"
        self.assertIn("GPU 0: G0, 8192 MiB\nGPU 1: G1, 16384 MiB\n",
                      text(self.runtime, "Manual.exe", env={**os.environ, "LD_LIBRARY_PATH": path}))

    def test_formats(self):
        formats = [(8000, 1, 8), (44100, 2, 16), (96000, 6, 24), (192000, 8, 32), (1, 3, 4),
                   (1048575, 5, 20)]
        noise = random.Random(0).getrandbits
        for rate, channels, bits in formats:
            values = (noise(bits) - (1 << bits - 1) for _ in range(5001 * channels))
            Path(f"{rate}-{channels}-{bits}.pcm").write_bytes(b"".join(
                value.to_bytes((bits + 7) // 8, "little", signed=True) for value in values))
        self.check("Formats")
        for name in ("-".join(map(str, numbers)) for numbers in formats):
            run("flac", "-ts", f"{name}.flac")
            shown = text("metaflac", "--show-sample-rate", "--show-channels", "--show-bps",
                         "--show-md5sum", f"{name}.flac")
            md5 = hashlib.md5(Path(f"{name}.pcm").read_bytes()).hexdigest()
            self.assertEqual(shown.split(), [*name.split("-"), md5])

    def test_settings(self):
        self.check("Settings")
        self.assertRegex(listing("set.flac"), r"(?s)maximum blocksize: 20000 .*PADDING.*length: 77")
        self.assertEqual(Path("set.oga").read_bytes()[:4], b"OggS")
        self.assertTrue(decoded("set.oga") == decoded("set.flac"))

    def test_tags_and_pictures(self):
        self.check("TagsAndPictures")
        self.assertRegex(listing("tagged.flac"), r"(?s)ARTIST=Dvořák, 🎻\n.*ARTIST=a=b\n.*EMPTY=\n"
                         r".*image/gif.*表紙\s+width: 2\s+height: 3.*type: 4 .*image/bmp")

    def test_metadata(self):
        Path("sheet.cue").write_text("FILE a WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\n"
                                     "TRACK 02 AUDIO\nFLAGS PRE\nISRC USABC2700001\n"
                                     "INDEX 01 00:02:00\n")
        Path("cover").write_bytes(bytes(100000))
        run("flac", "-sf", "--force-raw-format", "--endian=little", "--sign=signed", "--bps=16",
            "--channels=2", "--sample-rate=44100", "--cuesheet=sheet.cue", "take.raw",
            "--picture=|image/x||1x1x24|cover", "-o", "sheet.flac")
        shown = text(self.runtime, "DotnetChecks.exe", "Metadata")
        self.assertIn(f"{hashlib.md5(PCM).hexdigest()} 2 2 1\n88200 USABC2700001 True True", shown)

    def test_what_needs_no_outside_judge(self):
        names = set(re.findall(r"public static void (\w+)", CHECKS.read_text()))
        self.check(*sorted(names - {"Formats", "Settings", "TagsAndPictures", "Metadata"}))


@unittest.skipUnless(SDK, "needs CUFLAC_DOTNET")
class Dotnet(Mono):
    runtime = f"{SDK}/dotnet"

    def test_it_needs_only_dotnet_standard_2_0(self):
        """This assembly of the SDK's declares the standard's API, and nothing else."""
        standard = next(Path(SDK).glob("sdk/*/ref/netstandard.dll"))
        run("mcs", "-warnaserror", "-target:library", "-out:standard.dll", "-noconfig", "-nostdlib",
            f"-r:{standard}", *SOURCE.glob("bindings/dotnet/*.cs"))


if __name__ == "__main__":
    verdict.main()
