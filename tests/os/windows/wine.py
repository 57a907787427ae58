"""usage: wine.py ZIP

Unpacks the zip for Windows far from where it was built, and runs the tests of the command line on
it under Wine. CUFLAC_BUILD names a native build, whose bytes it must match. Reports in TAP.
"""

import io
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent.parent
MODULES = ("os.windows.promises cli.command_line cli.drop_in batch.batches batch.deleting "
           "batch.in_place batch.mirror batch.replay_gain batch.splitting formats.libav "
           "formats.tags").split()

# What cannot hold there, by patterns of test names. promises.py has the counterparts.
NOT_APPLICABLE = {
    "Wine hides symbolic links": [
        "deleting.Links", "links_are_followed", "link_does_not", "output_that_is_a_link",
        "what_would_be_harmed", "request_that_cannot_be_met", "a_prefix_takes_the_base_name",
        "said_to_stay_once"],
    "Linux's modes, owners, limits, locks and loader": [
        "name_time_mode", "smaller_with_everything_kept", "extended_attributes", "few_descriptors",
        "large_pictures", "file_that_is_open_for_writing", "the_module_is_loaded",
        "folder_that_may_hide", "too_many_files_to_hold"],
    "Linux's pipes, devices and terminals": [
        "devices_and_named_pipes", "tree_is_mirrored", "standard_output_that_seeks",
        "appending_standard_output", "progress_bar", "closed_standard_error"],
    "names that are not Unicode, or have the other separator": [
        "HarmlessText.test_names", "tags_in_the_c_locale", "dry_run_changes_nothing"],
    "Wine names no volume for a file that Linux has opened": ["redirected_output_that_is_the"],
    "shell scripts": ["_script", "slurm", "shntool_splits"],
}


def each_test(suite):
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def find_tests():
    sys.path += [str(TESTS / "support"), *(str(TESTS.joinpath(*name.split(".")[:-1]))
                                           for name in MODULES)]
    suite = unittest.TestLoader().loadTestsFromNames(name.split(".")[-1] for name in MODULES)
    left_out = "|".join(name for names in NOT_APPLICABLE.values() for name in names)
    return [test.id() for test in each_test(suite) if os.environ.get("MATCHING", "") in test.id()
            and not re.search(left_out, test.id())]


def run_test(name):
    """Its line of TAP, with the details of a failure."""
    report = io.StringIO()
    result = unittest.TextTestRunner(report).run(unittest.TestLoader().loadTestsFromName(name))
    if not result.wasSuccessful():
        return f"not ok {name}" + "\n# ".join(["", *report.getvalue().splitlines()])
    return f"ok {name}" + "".join(f" # SKIP {reason}" for _, reason in result.skipped[:1])


def install(archive, scratch):
    with zipfile.ZipFile(archive) as package:
        package.extractall(scratch / "Prögram Files")
    folder = next((scratch / "Prögram Files").iterdir())
    starter = scratch / "cuflac"
    starter.write_text("#!/bin/sh\nLC_ALL=C.UTF-8 exec /usr/lib/wine/wine64 "
                       f'{shlex.quote(str(folder / "cuflac.exe"))} "$@"\n')
    starter.chmod(0o755)
    os.environ.update(CUFLAC_PROGRAM=str(starter), CUFLAC_UNPACKED=str(folder), LC_ALL="C.UTF-8",
                      CUFLAC_SOURCE=str(TESTS.parent), WINEDEBUG="-all",
                      WINEPREFIX=str(scratch / "prefix"),
                      WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=")
    subprocess.run(["x86_64-w64-mingw32-gcc-win32", "-municode", HERE / "neighbour.c", "-o",
                    scratch / "neighbour.exe"], check=True)


def main():
    os.environ["CUFLAC_BUILD"] = os.path.abspath(os.environ["CUFLAC_BUILD"])
    with tempfile.TemporaryDirectory() as scratch:
        install(sys.argv[1], Path(scratch))
        os.mkdir(os.environ["WINEPREFIX"])
        # Wine's services start once, and hold none of a test's pipes open.
        quietly = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        subprocess.run(["wineserver", "--persistent"], check=True, **quietly)
        try:
            subprocess.run(["wineboot"], check=True, **quietly)
            names, failed = find_tests(), False
            print(f"1..{len(names)}", flush=True)
            with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
                for line in pool.imap_unordered(run_test, names):
                    print(line, flush=True)
                    failed |= line.startswith("not")
            return failed or not names
        finally:
            subprocess.run(["wineserver", "--kill"], check=False)
            subprocess.run(["wineserver", "--wait"], check=False)


if __name__ == "__main__":
    sys.exit(main())
