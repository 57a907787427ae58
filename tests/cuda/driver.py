"""The program on machines whose NVIDIA driver is missing or slow. None of this needs a GPU."""

import os
import re
import subprocess
import time

import verdict
from harness import PROGRAM, SOURCE, ProgramCase
from installation import CC
from synthesis import Signal

# Enough work for one core that the GPU is started.
LONG_JOB = "-11", "--lax", "-j1", "long.wav"

# A driver that stays busy, as the real one does while it compiles PTX. All its other functions,
# which the test adds, are the same as busy().
BUSY_DRIVER = """
#include <stdio.h>
#include <unistd.h>
int cuDriverGetVersion(int *version) { *version = 99000; return 0; }
int busy(void) { fclose(fopen("called", "w")); sleep(60); return 1; }
"""

# Runs a command with the folder "bus" in place of the machine's PCI devices.
ON_OWN_BUS = ("unshare", "--map-root-user", "--mount", "sh", "-c",
              'mount --bind bus /sys/bus/pci/devices && exec "$@"', "sh")


class Driver(ProgramCase):
    def setUp(self):
        super().setUp()
        self.put("long.wav", Signal(samples=1500000).make())

    def test_a_finished_job_does_not_wait_for_the_driver(self):
        calls = {*re.findall(r"X\((cu\w+)\)", (SOURCE / "cuda/driver/runtime.c").read_text()),
                 "cuGetProcAddress"} - {"cuDriverGetVersion"}
        aliases = "".join(f'int {call}{version}(void) __attribute__((alias("busy")));\n'
                          for call in calls for version in ("", "_v2"))
        self.put("driver.c", (BUSY_DRIVER + aliases).encode())
        self.tool(*CC, "-shared", "-fPIC", "-o", "libcuda.so.1", "driver.c")
        names = self.environment()
        names["LD_LIBRARY_PATH"] += ":" + os.getcwd()
        self.assertEqual(self.statuses(*LONG_JOB, env=names), {"long.wav": "encoded"})
        self.assertLess(time.time() - os.path.getmtime("called"), 55)
        self.tool("flac", "-stw", "long.flac")

    def messages_with(self, *devices):
        for number, (vendor, kind) in enumerate(devices):
            self.put(f"bus/{number}/modalias",
                     f"pci:v0000{vendor}d00002330sv00000000sd00000000bc{kind}sc00i00\n".encode())
        if subprocess.run([*ON_OWN_BUS, "true"], capture_output=True).returncode != 0:
            self.skipTest("the list of devices cannot be replaced here")
        if "no NVIDIA driver" not in list_devices():
            self.skipTest("this machine has a driver for a GPU")
        return subprocess.run([*ON_OWN_BUS, PROGRAM, *LONG_JOB], env=self.environment(), check=True,
                              capture_output=True, text=True).stderr

    def test_a_card_without_its_driver_gets_a_warning(self):
        self.assertIn("no NVIDIA driver is installed; going on with the CPU",
                      self.messages_with(("8086", "03"), ("10DE", "03")))

    def test_another_card_and_a_network_chip_from_nvidia_get_none(self):
        self.assertNotIn("driver", self.messages_with(("1002", "03"), ("10DE", "02")))


def list_devices():
    return subprocess.check_output([PROGRAM, "--list-devices"], text=True,
                                   env=ProgramCase().environment())


if __name__ == "__main__":
    if "no CUDA support" in list_devices():
        verdict.skip("this build cannot use a GPU")
    verdict.main()
