"""File objects as sources, the Reader and the Writer."""

import functools
import gzip
import io
import os
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import verdict
from host import Case
from package import CountingFile, assert_same, cuflac, np, signal, tar_of, with_length

AUDIO = signal(1_000_000)
FLAC = cuflac.encode(AUDIO, 44100, level=0, tags={"TITLE": "Long"})

# The child exits in the ordinary way, and the parent leaves its Writer for Python to close.
FORKING = """
import os, sys, cuflac, numpy
writer = cuflac.Writer("a.flac", 8000, 1)
if os.fork() == 0:
    sys.exit()
os.wait()
writer.write(numpy.arange(9, dtype="int16"))
"""


class Pipe:
    """Has only `read` and `write`, and gives little at a time."""

    def __init__(self, content=b""):
        self.file = io.BytesIO(content)
        self.write = self.file.write

    def read(self, size):
        return self.file.read(min(size, 9999))


class FileObjects(Case):
    def test_every_kind_of_file(self):
        archive = tar_of({"a.flac": FLAC})

        def member(mode):
            tar = tarfile.open(fileobj=io.BytesIO(archive), mode=mode)
            return tar.extractfile(tar.next())

        def behind_other_bytes():
            file = io.BytesIO(b"other" + FLAC)
            file.seek(5)
            return file

        with open(self.put("a.flac", FLAC), "rb", buffering=0) as unbuffered:
            for make in (lambda: unbuffered, lambda: member("r"), lambda: member("r|"),
                         lambda: Pipe(FLAC), behind_other_bytes):
                self.assertEqual(cuflac.info(make()), cuflac.info(FLAC))
                assert_same(cuflac.decode(make())[0], AUDIO)
                assert_same(cuflac.decode(make(), start=300_000, stop=-600_000)[0],
                            AUDIO[300_000:-600_000])
                assert_same(cuflac.decode_batch([make()])[0][0], AUDIO)

    def test_little_more_is_read_than_is_needed(self):
        crop = functools.partial(cuflac.decode, start=700_000, stop=710_000)
        for most, call in (16 << 10, cuflac.info), (150_000, crop):
            file = CountingFile(FLAC)
            call(file)
            self.assertLess(file.bytes_read, most)
            self.assertEqual((file.tell(), file.closed), (0, False))

    def test_a_files_own_exception_passes_through(self):
        class Failing(io.BytesIO):
            def read(self, size=-1):
                if self.tell() > 50_000:
                    raise TimeoutError("too slow")
                return super().read(min(size, 9999))

        self.assertRaises(TimeoutError, cuflac.decode, Failing(FLAC))
        with self.refuses("^clip 1: too slow"):
            cuflac.decode_batch([FLAC, Failing(FLAC)])

    def test_messages_name_the_file(self):
        path = self.put("cut.flac", FLAC[:-1])
        with open(path, "rb") as file, self.refuses("^cut.flac: .*truncated"):
            cuflac.decode(file)
        with open(path, encoding="ascii") as file, self.refuses("binary mode"):
            cuflac.decode(file)


class Reading(Case):
    def test_reads_and_seeks(self):
        for source in FLAC, self.put("a.flac", FLAC), io.BytesIO(FLAC), with_length(FLAC, 0):
            with cuflac.Reader(source) as reader:
                self.assertEqual(reader.info.tags, {"TITLE": ["Long"]})
                for start, count in (0, 10), (900_000, 5000), (7, 0), (999_990, 99), (10**7, 5):
                    reader.seek(start)
                    assert_same(reader.read(count), AUDIO[start:start + count])
                    self.assertEqual(reader.tell(), min(start + count, len(AUDIO)))
                reader.seek(400_000)
                assert_same(np.concatenate([reader.read(1), reader.read()]), AUDIO[400_000:])
            with self.refuses("closed"):
                reader.read(1)

    def test_piece_by_piece_the_md5_is_checked(self):
        with cuflac.Reader(FLAC[:26] + b"x" * 16 + FLAC[42:]) as reader:
            reader.read(500_000)
            with self.refuses("MD5"):
                reader.read(500_000)

    def test_closing_lets_go_of_the_file(self):
        before = len(os.listdir("/proc/self/fd"))
        reader = cuflac.Reader(self.put("a.flac", FLAC))
        reader.close()
        self.assertEqual(len(os.listdir("/proc/self/fd")), before)

    def test_threads_take_turns(self):
        with cuflac.Reader(io.BytesIO(FLAC)) as reader, ThreadPoolExecutor(4) as pool:
            pieces = list(pool.map(reader.read, [10_000] * 100))
        self.assertEqual(sorted(piece.tobytes() for piece in pieces),
                         sorted(piece.tobytes() for piece in np.split(AUDIO, 100)))


class Writing(Case):
    def write(self, file):
        with cuflac.Writer(file, 44100, 2, level=0, tags={"TITLE": "Long"}) as writer:
            for piece in np.split(AUDIO, [1, 1, 5000, 700_001]):
                writer.write(piece)

    def test_the_bytes_are_those_of_encode(self):
        self.write("a.flac")
        self.assertTrue(Path("a.flac").read_bytes() == FLAC)
        file = io.BytesIO()
        file.write(b"before")
        self.write(file)
        file.write(b"after")
        self.assertTrue(file.getvalue() == b"before" + FLAC + b"after")

    def test_files_that_cannot_go_back(self):
        pipe = Pipe()
        descriptor = os.open("b.flac", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with open("a.flac", "ab") as appending, open(descriptor, "wb") as redirected, \
                gzip.open("a.gz", "wb", 0) as compressing:
            for file in pipe, appending, compressing, redirected:
                self.write(file)
        flac = pipe.file.getvalue()
        self.assertTrue(flac == Path("a.flac").read_bytes() == Path("b.flac").read_bytes() ==
                        gzip.decompress(Path("a.gz").read_bytes()))
        self.assert_holds("a.flac", AUDIO.tobytes())

    def test_a_flush_writes_every_whole_block(self):
        with cuflac.Writer("a.flac", 44100, 2) as writer:
            writer.write(AUDIO[:10_000])
            writer.flush()
            assert_same(cuflac.decode("a.flac")[0], AUDIO[:8192])

    def test_what_was_written_is_kept_after_an_exception(self):
        with self.assertRaises(KeyError), cuflac.Writer("a.flac", 8000, 2) as writer:
            writer.write(AUDIO[:100])
            raise KeyError
        assert_same(cuflac.decode("a.flac")[0], AUDIO[:100])

    def test_a_forked_child_leaves_the_file_alone(self):
        self.assertEqual(subprocess.check_output([sys.executable, "-c", FORKING],
                                                 stderr=subprocess.STDOUT, timeout=120), b"")
        assert_same(cuflac.decode("a.flac")[0], np.arange(9, dtype=np.int16))

    def test_refusals_lose_nothing(self):
        self.put("a.flac", FLAC)
        with self.refuses("lax=True"):
            cuflac.Writer("a.flac", 8000, 2, level=11)
        self.assertTrue(Path("a.flac").read_bytes() == FLAC)
        with cuflac.Writer("a.flac", 8000, 2) as writer:
            for cause, bad in [("has 1 of 16", AUDIO[:9, 0]), ("has 2 of 8", signal(depth=8)),
                               ("state bits_per_sample", AUDIO[:9] / 32768)]:
                with self.refuses(cause):
                    writer.write(bad)
            writer.write(AUDIO[:9])
        assert_same(cuflac.decode("a.flac")[0], AUDIO[:9])
        with self.refuses("closed"):
            writer.write(AUDIO)

    def test_a_full_disk_is_reported(self):
        for samples in 10, len(AUDIO):
            with self.assertRaises(OSError), cuflac.Writer("/dev/full", 8000, 2) as writer:
                writer.write(AUDIO[:samples])


if __name__ == "__main__":
    verdict.main()
