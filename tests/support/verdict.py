"""Runs a file's tests, and reports each to Automake in TAP, so that every skip is counted."""

from __future__ import annotations

import os
import sys
import unittest


class Result(unittest.TextTestResult):
    """unittest's own report, with the details of each failure, goes to standard error."""

    lines = 0

    def tell(self, verdict: str, name: str) -> None:
        self.lines += 1
        print(verdict, self.lines, name.replace("__main__.", ""), flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.tell("ok", test.id())

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        super().addSkip(test, reason)
        self.tell("ok", f"{test.id()} # SKIP {reason}")

    def printErrors(self) -> None:
        for test, _ in self.failures + self.errors:
            self.tell("not ok", " ".join(test.id().replace("#", "").split()))
        print(f"1..{self.lines}", flush=True)
        super().printErrors()


def skip(reason: str) -> None:
    """Skips the whole file."""
    print("1..0 # SKIP", *reason.split())
    sys.exit()


def main() -> None:
    """If MATCHING is set, runs only the tests whose names contain it."""
    unittest.main(argv=[*sys.argv, "-k", os.environ.get("MATCHING", "")],
                  testRunner=unittest.TextTestRunner(verbosity=0, resultclass=Result))
