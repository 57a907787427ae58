"""The package with arrays on the host, judged by flac and soundfile."""

import dataclasses
import importlib.util
import io
import itertools
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import verdict
from harness import ProgramCase
from package import assert_same, cuflac, examples, np, round_trip, signal, with_length


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Case(ProgramCase):
    def refuses(self, cause):
        return self.assertRaisesRegex(cuflac.Error, cause)


class Encoding(Case):
    def test_flac_decodes_the_very_samples(self):
        for channels, depth in (1, 8), (2, 16), (3, 24), (8, 32):
            audio = signal(channels=channels, depth=depth)
            path = self.put("a.flac", cuflac.encode(audio, 48000, bits_per_sample=depth))
            low_bytes = audio.astype("<i4").reshape(-1, 1).view(np.uint8)[:, :depth // 8]
            self.assert_holds(path, low_bytes.tobytes())

    def test_every_depth_comes_back(self):
        for depth in range(4, 33):
            audio = signal(500, depth=depth)
            flac = cuflac.encode(audio, 12345, bits_per_sample=depth)
            self.assertEqual(cuflac.info(flac),
                             cuflac.Info(12345, 2, depth, 500, {}, flac[26:42].hex()))
            assert_same(cuflac.decode(flac)[0], audio)

    def test_a_round_trip_never_changes_the_depth(self):
        for depth in range(4, 33):
            flac = cuflac.encode(signal(50, depth=depth), 8000, bits_per_sample=depth)
            for audio, rate in cuflac.decode(flac), *cuflac.decode_batch([flac]):
                if depth in (8, 16):
                    self.assertEqual(cuflac.encode(audio, rate), flac)
                    continue
                with self.refuses("state bits_per_sample"):
                    cuflac.encode(audio, rate)
                with self.refuses("clip 0: state bits_per_sample"):
                    cuflac.encode_batch([audio], rate, left_justified=True)

    def test_any_layout_gives_the_same_bytes(self):
        audio = signal()
        wide = np.repeat(np.repeat(audio, 3, axis=0), 2, axis=1)
        unaligned = np.frombuffer(b"\0" + audio.tobytes(), np.int16, offset=1).reshape(-1, 2)
        for same in (np.asfortranarray(audio), wide[::3, ::2], audio[::-1].copy()[::-1], unaligned,
                     audio.astype(">i2"), OnlyDLPack(audio), OnlyDLPack(wide[::3, ::2])):
            self.assertEqual(cuflac.encode(same, 8000), cuflac.encode(audio, 8000))
        for same in audio.astype(np.int64), audio.tolist(), audio / 32768, audio.astype(np.int32):
            self.assertEqual(cuflac.encode(same, 8000.0, bits_per_sample=16),
                             cuflac.encode(audio, 8000))

    def test_a_long_clip_has_the_bytes_that_it_has_in_a_batch(self):
        audio, options = signal(1_100_000, 1), {"level": 0, "seek_table": True, "padding": 9}
        self.assertTrue([cuflac.encode(audio, 8000, **options)] ==
                        cuflac.encode_batch([audio], 8000, **options))

    def test_floats_are_rounded_and_clipped(self):
        for dtype in np.float16, np.float32, np.float64:
            flac = cuflac.encode(np.array([0.5, 1, -2, 0.01], dtype), 8000, bits_per_sample=8)
            self.assertEqual(cuflac.decode(flac)[0].tolist(), [64, 127, -128, 1])

    def test_the_header_has_only_what_was_asked_for(self):
        def kinds(**options):
            path = self.put("a.flac", cuflac.encode(signal(), 100, **options))
            return re.findall(r"type: \d \((\w+)", self.tool("metaflac", "--list", path).decode())

        self.assertEqual(kinds(), ["STREAMINFO", "VORBIS_COMMENT"])
        self.assertEqual(kinds(padding=99, seek_table=True),
                         ["STREAMINFO", "SEEKTABLE", "VORBIS_COMMENT", "PADDING"])
        self.assertEqual(cuflac.encode(signal(), 100, md5=False)[26:42], bytes(16))
        info = cuflac.info(cuflac.encode(signal(), 2000, md5=False))
        self.assertEqual((info.md5, info.duration), (None, 2.5))

    def test_tags(self):
        tags = {"Title": "Träumerei =\n夢", "ARTIST": ["a", "b"], "TRACKNUMBER": 7}
        path = self.put("a.flac", cuflac.encode(signal(), 8000, tags=tags))
        self.assertEqual(self.tags(path),
                         ["Title=Träumerei =", "夢", "ARTIST=a", "ARTIST=b", "TRACKNUMBER=7"])
        self.assertEqual(cuflac.info(path).tags, {"TITLE": [tags["Title"]], "ARTIST": ["a", "b"],
                                                  "TRACKNUMBER": ["7"]})

    def test_only_the_level_changes_the_bytes(self):
        usual = cuflac.encode(signal(), 8000)
        for options in {"verifier": "fast"}, {"verifier": None}, {"threads": 1}, {"backend": "cpu"}:
            self.assertEqual(cuflac.encode(signal(), 8000, **options), usual)
        self.assertGreater(len(cuflac.encode(signal(), 8000, level=0)), len(usual))
        assert_same(cuflac.decode(cuflac.encode(signal(), 8000, level=11, lax=True))[0], signal())

    def test_refusals(self):
        audio = signal()
        for cause, bad, options in [
                ("state bits_per_sample", audio / 32768, {}),
                ("state bits_per_sample", audio.astype(np.uint8), {}),
                (r"\(2, 5000\) is not", audio.T, {}), (r"\(\) is not", np.int16(1), {}),
                ("complex", audio * 1j, {"bits_per_sample": 16}),
                ("sample 0.*12 bits", audio, {"bits_per_sample": 12}),
                ("32 bits", [1 << 32], {"bits_per_sample": 32}),
                ("not a number", [np.nan], {"bits_per_sample": 16}),
                ("cannot be read", [[1], [1, 2]], {"bits_per_sample": 16}),
                ("rate", audio, {"rate": (1 << 32) + 8000}), ("rate", audio, {"rate": 0.5}),
                ("RATE", audio, {"rate": 0}), ("LEVEL", audio, {"level": 12}),
                ("lax=True", audio, {"level": 11}), ("'fast'", audio, {"verifier": "slow"}),
                ("cannot be None", audio, {"tags": {"A": None}}),
                ("null", audio, {"tags": {"A": "b\0c"}}), ("no '='", audio, {"tags": {"A=": "b"}})]:
            with self.subTest(cause), self.refuses(cause):
                cuflac.encode(bad, **{"rate": 8000, **options})


class Decoding(Case):
    def setUp(self):
        super().setUp()
        self.audio = signal(200_000)
        self.flac = cuflac.encode(self.audio, 44100, level=0)

    def test_every_kind_of_source(self):
        self.put("-", self.flac)
        self.tool("flac", "-s", "--ogg", self.put("né\udcff.flac", self.flac), "-o", "a.oga")
        sources = [self.flac, bytearray(self.flac), memoryview(self.flac), "-", Path("a.oga"),
                   "né\udcff.flac", Path("-").absolute(), with_length(self.flac, 0)]
        for audio, rate in [*map(cuflac.decode, sources), *cuflac.decode_batch(sources)]:
            assert_same(audio, self.audio)
            self.assertEqual(rate, 44100)
        self.assertRaises(FileNotFoundError, cuflac.decode, "missing.flac")

    def test_a_range_is_a_slice(self):
        ranges = [(0, 1), (5, 5), (9, 3), (150_000, None), (70_000, 140_001), (199_999, 10**20),
                  (300_000, None)]
        for flac, more in (self.flac, [(-7, None), (3, -3)]), (with_length(self.flac, 0), []):
            for start, stop in ranges + more:
                assert_same(cuflac.decode(flac, start=start, stop=stop)[0], self.audio[start:stop])

    def test_types_and_shapes(self):
        mono = signal(channels=1, depth=12)
        flac = cuflac.encode(mono, 8000, bits_per_sample=12)
        for expected, options in [
                (mono[:, None], {"always_2d": True}), (mono.astype(np.int16), {"dtype": "int16"}),
                (mono << 20, {"left_justified": True}), (mono / 2048, {"dtype": float}),
                ((mono / 2048).astype(np.float32), {"dtype": np.float32})]:
            assert_same(cuflac.decode(flac, **options)[0], expected)
            assert_same(cuflac.decode_batch([flac], **options)[0][0], expected)
        for cause, options in [("12 bits", {"dtype": "int8"}), ("one of", {"dtype": "uint16"}),
                               ("'cuda:N'", {"device": "gpu"}),
                               ("backend='cpu'", {"device": "cuda", "backend": "cpu"})]:
            with self.refuses(cause):
                cuflac.decode(flac, **options)

    def test_the_limit_on_size(self):
        for flac in self.flac, with_length(self.flac, 0):
            cuflac.decode(flac, max_bytes=800_000)
            cuflac.decode(flac, start=1000, stop=1010, max_bytes=40)
            cuflac.decode_batch([flac, flac], max_bytes=800_000)
            with self.refuses("max_bytes"):
                cuflac.decode(flac, max_bytes=799_999)
            with self.refuses("clip 0.*max_bytes"):
                cuflac.decode_batch([flac], max_bytes=799_999)

    def test_damage_is_never_audio(self):
        flac = self.flac
        for bad in (b"", b"RIFF" * 20, flac[:30], flac[:-1], flac[:9000] + flac[9001:],
                    flac[:26] + b"x" * 16 + flac[42:], with_length(flac, 199_999),
                    with_length(flac, 200_001), with_length(flac, (1 << 36) - 1)):
            with self.refuses("^bad.flac: .|no memory"):
                cuflac.decode(self.put("bad.flac", bad))
            first, error, last = cuflac.decode_batch([flac, "bad.flac", flac], errors="return")
            self.assertRegex(str(error), "^clip 1: bad.flac: .")
            assert_same(first[0], self.audio)
            assert_same(last[0], self.audio)

    @unittest.skipUnless(importlib.util.find_spec("soundfile"), "needs soundfile")
    def test_soundfile_agrees(self):
        import soundfile
        for channels in 1, 2:
            flac = cuflac.encode(signal(channels=channels, depth=24), 8000, bits_per_sample=24)
            for dtype in "int32", "float32", "float64":
                theirs, _ = soundfile.read(io.BytesIO(flac), dtype=dtype)
                assert_same(cuflac.decode(flac, dtype=dtype, left_justified=True)[0], theirs)
                self.assertEqual(
                    cuflac.encode(theirs, 8000, bits_per_sample=24, left_justified=True), flac)


class Batches(Case):
    def test_clips_may_differ_in_everything(self):
        depths, rates = [8, 16, 24, 32, 12] * 4, range(8000, 8020)
        clips = [signal(i * i * 50, 1 + i % 8, depth, i) for i, depth in enumerate(depths)]
        alone = [cuflac.encode(clip, rate, bits_per_sample=depth)
                 for clip, rate, depth in zip(clips, rates, depths)]
        for threads in 1, 3:
            self.assertEqual(cuflac.encode_batch(iter(clips), rates, bits_per_sample=depths,
                                                 threads=threads), alone)
            decoded = cuflac.decode_batch(iter(alone), threads=threads)
            self.assertEqual([rate for _, rate in decoded], list(rates))
            for (audio, _), clip in zip(decoded, clips):
                assert_same(audio, clip)

    def test_one_array_is_a_batch(self):
        clips = signal(3000).reshape(3, 1000, 2)
        for batch in clips, clips[:, :, 1]:
            alone = [cuflac.encode(clip, 8000) for clip in batch]
            self.assertEqual(cuflac.encode_batch(batch, 8000), alone)
            self.assertEqual(cuflac.encode_batch(OnlyDLPack(batch), 8000), alone)
        self.assertEqual((cuflac.encode_batch([], 8000), cuflac.decode_batch([])), ([], []))

    def test_one_clip_is_not_a_batch(self):
        for clip in signal(), signal(channels=1), signal(channels=8), signal()[:, :1]:
            for same in clip, OnlyDLPack(clip), memoryview(clip):
                with self.refuses("is one clip, not a batch"):
                    cuflac.encode_batch(same, 8000)

    def test_a_generator_may_refill_its_buffer(self):
        clips = [signal(seed=seed) for seed in range(40)]

        def refill(wrap):
            buffer = np.empty_like(clips[0])
            for clip in clips:
                buffer[:] = clip
                yield wrap(buffer)

        for wrap, rate in itertools.product([np.asarray, OnlyDLPack, memoryview],
                                            [8000, [8000] * 40]):
            self.assertTrue(cuflac.encode_batch(refill(wrap), rate, level=0) ==
                            cuflac.encode_batch(clips, 8000, level=0))

    def test_each_clip_may_have_its_own_tags(self):
        tags = [{"TITLE": str(i), "ARTIST": ["a", "b"]} if i % 3 else None for i in range(50)]
        self.assertEqual(cuflac.encode_batch([signal(9)] * 50, 8000, tags=tags),
                         [cuflac.encode(signal(9), 8000, tags=own) for own in tags])
        flacs = cuflac.encode_batch([signal(9)] * 2, 8000, tags=tags[1])
        self.assertEqual(cuflac.info(flacs[1]).tags, {"TITLE": ["1"], "ARTIST": ["a", "b"]})
        with self.refuses("^clip 1: .*no '='"):
            cuflac.encode_batch([signal(9)] * 2, 8000, tags=[{}, {"A=": "b"}])

    def test_an_exception_from_a_generator_passes_through(self):
        def give_up(clip):
            yield from [clip] * 40
            raise KeyError("mine")

        flac = cuflac.encode(signal(), 8000)
        self.assertRaises(KeyError, cuflac.encode_batch, give_up(signal()), 8000)
        self.assertRaises(KeyError, cuflac.decode_batch, give_up(flac))
        self.assertRaises(KeyError, cuflac.load_batch, give_up(flac))

    def test_nothing_is_kept_alive(self):
        audio, flac = signal(), cuflac.encode(signal(), 8000)
        counts = sys.getrefcount(audio), sys.getrefcount(flac)
        results = [cuflac.encode_batch([audio] * 20, 8000)[0], cuflac.decode(flac)[0],
                   cuflac.decode_batch([flac] * 20)[0][0], cuflac.load_batch([flac] * 20)[0]]
        self.assertEqual((sys.getrefcount(audio), sys.getrefcount(flac)), counts)
        self.assertEqual(list(map(sys.getrefcount, results)),
                         list(map(sys.getrefcount, [[], [], [], []])))

    def test_a_bad_clip_is_named(self):
        clips = [np.ones(1, np.int16)] * 5000 + [np.array([999]), "text", np.ones(1, np.int16)]
        with self.refuses("^clip 5000: .*8 bits") as caught:
            cuflac.encode_batch(clips, 8000, bits_per_sample=8)
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).index, 5000)
        results = cuflac.encode_batch(clips, 8000, bits_per_sample=8, errors="return")
        self.assertEqual([error.index for error in results if error != results[0]], [5000, 5001])
        with self.refuses("^clip 1: missing: No such file"):
            cuflac.decode_batch([results[0], "missing"])
        with self.refuses("one value for each of the 2 clips"):
            cuflac.encode_batch(clips[:2], [8000])


# Each call would take many minutes, so the test ends in time only if they stop. Ctrl+C comes from
# a thread that runs only if the GIL is free.
INTERRUPTED = """
import itertools, os, signal, threading, time, numpy as np, cuflac
signal.signal(signal.SIGINT, signal.default_int_handler)
noise = np.random.default_rng(0).integers(-99, 99, 1 << 27, np.int8)
flac = cuflac.encode(noise[:999_999], 8000, level=0)
slow = {"level": 11, "lax": True}

for call in (lambda: cuflac.encode(noise, 8000, **slow),
             lambda: cuflac.encode(noise, 8000, threads=1, **slow),
             lambda: cuflac.encode_batch([noise[:9999]] * 999_999, 8000, **slow),
             lambda: cuflac.decode_batch(itertools.repeat(flac[:-1]), errors="return")):
    try:
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        call()
    except KeyboardInterrupt:
        print(cuflac.decode(cuflac.encode(noise[:9], 8000))[1])

# Python ends this thread in the middle of its batch.
threading.Thread(target=cuflac.encode_batch, args=[[noise[:9999]] * 999_999, 8000],
                 daemon=True).start()
time.sleep(0.2)
"""


class Processes(Case):
    def test_threads(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(round_trip, range(8))), [True] * 8)

    def test_workers_of_a_parent_that_is_at_work(self):
        for method in "fork", "spawn":
            self.assertTrue(round_trip(0))
            busy = threading.Thread(target=round_trip, args=[1])
            busy.start()
            with multiprocessing.get_context(method).Pool(2) as pool:
                self.assertEqual(pool.map_async(round_trip, range(4)).get(120), [True] * 4)
            busy.join()

    def test_ctrl_c(self):
        output = subprocess.check_output([sys.executable, "-c", INTERRUPTED], timeout=120)
        self.assertEqual(output.split(), [b"8000"] * 4)

    def test_a_required_gpu_that_is_missing(self):
        for call in "encode([1], 8000, bits_per_sample=8, backend", "decode_batch([], device":
            run = subprocess.run([sys.executable, "-c", f"import cuflac; cuflac.{call}='cuda')"],
                                 env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
                                 capture_output=True, check=False)
            self.assertRegex(run.stderr.decode(), "cuflac.Error: .*(CUDA|GPU|driver)")


class Records(Case):
    def test_a_batch_has_the_defaults_of_one_clip(self):
        for one, options in ((cuflac.encode, cuflac._settings.Settings),
                             (cuflac.decode, cuflac._reading.Options)):
            defaults = {field.name: field.default for field in dataclasses.fields(options)}
            self.assertEqual(defaults.items() - one.__kwdefaults__.items(), set())

    def test_the_manual(self):
        names = {}
        for example in examples(on_gpu=False):
            exec(example, names)
        self.assertIn("cuflac", names)


if __name__ == "__main__":
    verdict.main()
