"""Runs a file's tests, and gives Automake a skip where unittest would give a pass for nothing."""

import sys
import unittest

SKIP = 77


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1


def skip(reason: str) -> None:
    print(reason)
    sys.exit(SKIP)


def main(needs_all: bool = False) -> None:
    """With `needs_all`, one skipped test makes the file a skip."""
    runner = unittest.TextTestRunner(verbosity=2, resultclass=Result)
    result = unittest.main(testRunner=runner, exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    sys.exit(SKIP if result.passed == 0 or needs_all and result.skipped else 0)
