"""The package with arrays in a GPU's memory, always on a stream other than the default."""

import contextlib
import io
import logging
import multiprocessing
import os
import pickle
import re
import sys
import tempfile
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import verdict
from frameworks import CuPy, Torch
from installation import SOURCE, text
from package import assert_same, cuflac, examples, np, round_trip, signal, tar_of, with_length

DEPTHS = [8, 16, 24, 32, 12, 20, 16, 24, 4]


def on_the_cpu(audio, **options):
    return cuflac.encode(audio, 16000, backend="cpu", **options)


def through_the_gpu(flac):
    return cuflac.encode(*cuflac.decode_batch([flac], device="cuda")[0], backend="cuda")


def assert_trains(case, device):
    """Two classes of clips differ in pitch, so the loss must fall."""
    with tempfile.TemporaryDirectory() as folder:
        shards = [Path(folder, f"{number}.tar") for number in range(2)]
        for shard in shards:
            members = {}
            for i in range(16):
                tone = np.sin(np.arange(6000 + 2000 * i) * (0.1 + i % 2)) / 2
                members[f"{i}.cls"] = b"%d" % (i % 2)
                members[f"{i}.flac"] = cuflac.encode(tone, 16000, bits_per_sample=16, backend="cpu")
            shard.write_bytes(tar_of(members))
        output = text(sys.executable, SOURCE / "samples/train_from_shards.py", *shards,
                      "--device", device, "--steps", "12", "--batch-size", "8", "--classes", "2")
    losses = list(map(float, re.findall(r"loss (\S+)", output)))
    case.assertEqual(len(losses), 12)
    case.assertLess(losses[-1], losses[0] / 2)


class Owner:
    """Unlike a capsule, it can be referred to weakly."""


class Cases:
    samples = 50_000
    reversals = [np.s_[::-1, ::-2]]

    def setUp(self):
        self.gpu = self.framework()
        self.clips = [signal(i * i * self.samples // 100, 1 + i % 8, depth, i)
                      for i, depth in enumerate(DEPTHS)]
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(self.gpu.other_stream())
        # The CPU would cover for a GPU that gave wrong results, and leave only a warning.
        warning = stack.enter_context(mock.patch.object(logging.getLogger("cuflac"), "warning"))
        self.addCleanup(warning.assert_not_called)

    def assert_holds(self, audio, expected):
        self.assertEqual((audio.shape, audio.dtype), (expected.shape, expected.dtype))
        assert_same(self.gpu.get(self.gpu.take(audio)), expected)

    def test_a_mixed_batch_gets_the_bytes_of_the_cpu(self):
        expected = cuflac.encode_batch(self.clips, 16000, bits_per_sample=DEPTHS, backend="cpu")
        clips = [clip if i % 5 == 4 else self.gpu.put(clip) for i, clip in enumerate(self.clips)]
        for backend in "auto", "cuda":
            for verifier in "libflac", "fast", None:
                with self.subTest(backend=backend, verifier=verifier):
                    self.assertTrue(expected == cuflac.encode_batch(
                        clips, 16000, bits_per_sample=DEPTHS, backend=backend, verifier=verifier))

    def test_any_strides(self):
        audio = signal(self.samples, 4)
        whole, planar = self.gpu.put(audio), self.gpu.put(audio.T).T
        for part in (np.s_[:], np.s_[1:], np.s_[::3], np.s_[7::2, 1::2], np.s_[:, 3], np.s_[:, 1:2],
                     np.s_[5:6], np.s_[:0], *self.reversals):
            for array in whole, planar:
                self.assertTrue(cuflac.encode(array[part], 16000) == on_the_cpu(audio[part]), part)

    def test_one_array_is_a_batch(self):
        clips = signal(3 * self.samples).reshape(3, -1, 2)
        for part in np.s_[:], np.s_[:, :, 1], np.s_[::2, 5:], *self.reversals:
            self.assertTrue(cuflac.encode_batch(self.gpu.put(clips)[part], 16000) ==
                            list(map(on_the_cpu, clips[part])), part)

    def test_a_generator_may_refill_its_buffer(self):
        clips = [signal(self.samples, seed=seed) for seed in range(3)]

        def refill(buffer):
            for clip in clips:
                buffer[:] = self.gpu.put(clip)
                yield buffer

        self.assertTrue(cuflac.encode_batch(refill(self.gpu.put(clips[0])), 16000) ==
                        list(map(on_the_cpu, clips)))

    def test_floats_and_left_justified_integers(self):
        loud = signal(self.samples, depth=32) / 2e9
        for audio, options in [(loud, {}), (loud.astype(np.float32), {}),
                               (signal(self.samples, depth=24) << 8, {"left_justified": True})]:
            self.assertTrue(cuflac.encode(self.gpu.put(audio), 16000, bits_per_sample=24, **options)
                            == on_the_cpu(audio, bits_per_sample=24, **options), audio.dtype)

    def test_encoding_waits_for_the_current_stream(self):
        audio = signal(self.samples)
        expected = on_the_cpu(audio)
        for backend in "auto", "cuda":
            for _ in range(2):  # starting the GPU would hide a missing wait, the first time
                self.assertTrue(expected == cuflac.encode(self.gpu.put_late(audio), 16000,
                                                          backend=backend, verifier="fast"))

    def test_bad_clips_are_named(self):
        good = signal(self.samples, depth=12)
        bad = {"sample.*12 bits": signal(self.samples), "not a number": np.array([0, np.nan]),
               "must be int8": good.astype(np.int64), "shape": good.T}
        results = cuflac.encode_batch(map(self.gpu.put, [*bad.values(), good]), 16000,
                                      bits_per_sample=12, errors="return")
        for index, cause in enumerate(bad):
            self.assertRegex(str(results[index]), f"^clip {index}: .*{cause}")
        self.assertTrue(results[-1] == on_the_cpu(good, bits_per_sample=12))

    def test_decoding_a_mixed_batch(self):
        flacs = cuflac.encode_batch(self.clips, range(8000, 8009), bits_per_sample=DEPTHS,
                                    backend="cpu")
        flacs[5] = with_length(flacs[5], 0)
        for options in {}, {"dtype": "float32"}, {"dtype": "float64", "always_2d": True}, {
                "dtype": "int32", "left_justified": True}:
            expected = cuflac.decode_batch(flacs, backend="cpu", **options)
            with mock.patch("cuflac._gpu.SHARED_BYTES", 20 * self.samples):
                decoded = cuflac.decode_batch(flacs, device="cuda", **options)
            self.assertEqual([rate for _, rate in decoded], list(range(8000, 8009)))
            for (audio, _), (clip, _) in zip(decoded, expected):
                self.assert_holds(audio, clip)

    def test_decoding_a_range(self):
        audio, _ = cuflac.decode(on_the_cpu(signal()), start=9, stop=-9, device="cuda:0")
        self.assert_holds(audio, signal()[9:-9])

    def test_damage_is_never_audio(self):
        audio = signal(self.samples)
        flac = on_the_cpu(audio)
        bad = [b"", flac[:-1], flac[:300] + flac[301:], flac[:26] + b"x" * 16 + flac[42:],
               with_length(flac, self.samples - 1), with_length(flac, (1 << 36) - 1)]
        first, *errors, last = cuflac.decode_batch([flac, *bad, flac], device="cuda",
                                                   errors="return")
        self.assertEqual([error.index for error in errors], [1, 2, 3, 4, 5, 6])
        self.assert_holds(first[0], audio)
        self.assert_holds(last[0], audio)
        with self.assertRaisesRegex(cuflac.Error, "clip 0.*max_bytes"):
            cuflac.decode_batch([flac], device="cuda", max_bytes=audio.nbytes - 1)

    def test_memory_lasts_as_long_as_its_last_user(self):
        owners, allocate = [], cuflac._native.allocate

        def allocate_and_watch(gpu, size):
            owner = Owner()
            owner.memory, address = allocate(gpu, size)
            owners.append(weakref.ref(owner))
            return owner, address

        with mock.patch.object(cuflac._native, "allocate", allocate_and_watch):
            decoded = cuflac.decode_batch([on_the_cpu(signal())] * 3, device="cuda")
        self.assertEqual([audio.address % 256 for audio, _ in decoded], [0] * 3)
        self.assertRaises(TypeError, pickle.dumps, decoded[0][0])
        kept = self.gpu.take(decoded[1][0])
        decoded[2][0].__dlpack__()  # nobody takes this one
        del decoded
        assert_same(self.gpu.get(kept), signal())
        (owner,) = owners
        self.assertIsNotNone(owner())
        del kept
        self.assertIsNone(owner())

    def test_a_training_batch_is_the_same_as_on_the_host(self):
        flacs = cuflac.encode_batch(self.clips, 16000, bits_per_sample=DEPTHS, backend="cpu")
        long = on_the_cpu(signal(9000 + 8 * self.samples))
        sources = [*flacs, long, with_length(long, 0), long[:-9], io.BytesIO(long), b"junk"]
        starts = [self.samples // 7] * len(flacs) + [4500, 4500, -50, 77, 0]
        for options in ({}, {"mono": True}, {"start": starts, "samples": 4 * self.samples},
                        {"start": starts, "samples": 99, "mono": True, "dtype": "float64"}):
            with self.subTest(**options), mock.patch("cuflac._loading.warn"):
                expected = cuflac.load_batch(sources, errors="skip", backend="cpu", **options)
                audio, *rest = cuflac.load_batch(sources, errors="skip", device="cuda", **options)
                self.assert_holds(audio, expected[0])
                assert_same(np.array(rest), np.array(expected[1:]))

    def test_threads(self):
        flacs = [on_the_cpu(signal(6 * self.samples, seed=seed)) for seed in range(8)]
        with ThreadPoolExecutor(4) as pool:
            self.assertTrue(list(pool.map(through_the_gpu, flacs)) == flacs)


class WithCuPy(Cases, unittest.TestCase):
    framework = CuPy


class WithTorch(Cases, unittest.TestCase):
    framework = Torch
    reversals = []  # it has no negative strides

    def test_pinned_tensors_and_a_torch_device(self):
        torch = self.gpu.torch
        flac = cuflac.encode(torch.from_numpy(signal()).pin_memory(), 16000)
        self.assert_holds(cuflac.decode(flac, device=torch.device("cuda", 0))[0], signal())

    def test_a_second_gpu(self):
        torch = self.gpu.torch
        if torch.cuda.device_count() < 2:
            self.skipTest("needs two GPUs")
        flac = on_the_cpu(signal())
        clips = [cuflac.decode_batch([flac], device=f"cuda:{gpu}")[0][0] for gpu in (1, 0)]
        self.assertEqual(torch.cuda.current_device(), 0)
        self.assertEqual(torch.from_dlpack(clips[0]).device.index, 1)
        for arrays in clips, map(torch.from_dlpack, clips):
            self.assertTrue(cuflac.encode_batch(arrays, 16000) == [flac] * 2)

    def test_workers_of_a_parent_that_has_used_cuda(self):
        flac = through_the_gpu(on_the_cpu(signal()))
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertTrue(pool.apply_async(through_the_gpu, [flac]).get(120) == flac)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertTrue(pool.apply_async(round_trip, [0]).get(120))
            self.assertRaises(cuflac.Error, pool.apply_async(through_the_gpu, [flac]).get, 120)

    def test_the_training_sample(self):
        assert_trains(self, "cuda")

    def test_the_manual(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        names = {}
        for example in examples(on_gpu=False) + examples(on_gpu=True):
            exec(example, names)
        self.assertIn("torch", names)


if __name__ == "__main__":
    verdict.main()
