"""load_batch on the host."""

import io
import itertools
import resource
import tarfile

import verdict
from host import Case
from package import CountingFile, assert_same, cuflac, np, padded, signal, tar_of, with_length

CLIPS = [signal(samples, channels, seed=channels)
         for samples, channels in [(150_000, 2), (9000, 1), (0, 1), (120_000, 3), (4096, 2)]]
RATES = [8000, 16000, 22050, 44100, 48000]
FLACS = cuflac.encode_batch(CLIPS, RATES, level=0)


class Loading(Case):
    def assert_loads(self, result, clips, channels, samples, rates=RATES):
        assert_same(result[0], padded(clips, channels, samples))
        assert_same(result[1], np.array([len(clip) for clip in clips], np.int64))
        assert_same(result[2], np.array(rates, np.int64))

    def kinds_of_sources(self):
        paths = [self.put(f"{i}.flac", flac) for i, flac in enumerate(FLACS)]
        self.tool("flac", "-s0f", "--ogg", paths[0])
        archive = tar_of(dict(zip(map(str, paths), FLACS)))

        def members(mode):
            with tarfile.open(fileobj=io.BytesIO(archive), mode=mode) as tar:
                yield from map(tar.extractfile, tar)

        def refilled():
            buffer = bytearray(max(map(len, FLACS)))
            for flac in FLACS:
                buffer[:len(flac)] = flac
                yield memoryview(buffer)[:len(flac)]

        return [FLACS, paths, list(map(bytearray, FLACS)), members("r"), members("r|"), refilled(),
                [with_length(flac, 0) for flac in FLACS], ["0.oga", *paths[1:]]]

    def test_whole_clips(self):
        for mono in False, True:
            for sources in self.kinds_of_sources():
                self.assert_loads(cuflac.load_batch(sources, mono=mono), CLIPS, 0 if mono else 3,
                                  150_000)

    def test_crops(self):
        starts = np.array([140_001, 8990, 5, 4096, 10**6])
        for mono, samples in itertools.product([False, True], [7000, None]):
            crops = [clip[start:][:samples] for clip, start in zip(CLIPS, starts)]
            for sources in self.kinds_of_sources():
                result = cuflac.load_batch(sources, start=starts, samples=samples, mono=mono)
                self.assert_loads(result, crops, 0 if mono else 3, samples or 120_000 - 4096)

    def test_a_start_from_the_end_and_a_length_for_each(self):
        file = io.BytesIO(FLACS[0])
        self.assert_loads(cuflac.load_batch([file, FLACS[0], file], start=-50, samples=[9, 70, 60]),
                          [CLIPS[0][-50:-41], CLIPS[0][-50:], CLIPS[0][-50:]], 2, 70, [8000] * 3)

    def test_every_width_of_sample(self):
        for depth, channels, mono in itertools.product([8, 16, 20, 24, 32], [1, 2, 3], [0, 1]):
            clip = signal(999, channels, depth)
            flac = cuflac.encode(clip, 8000, bits_per_sample=depth)
            assert_same(cuflac.load_batch([flac, io.BytesIO(flac)], start=1, mono=mono)[0],
                        padded([clip[1:]] * 2, 0 if mono else channels, 998, depth))

    def test_only_a_crops_frames_are_read(self):
        flac = cuflac.encode(signal(1_000_000), 8000, level=0)
        file = CountingFile(flac)
        damaged = flac[:200_000] + bytes(99) + flac[200_099:-5]
        audio, _, _ = cuflac.load_batch([file, damaged], start=600_000, samples=9000)
        self.assertLess(file.bytes_read, 150_000)
        assert_same(audio, padded([signal(1_000_000)[600_000:609_000]] * 2, 2, 9000))

    def test_a_bad_clip_raises_or_is_empty(self):
        long, good = FLACS[0], CLIPS[1]
        for bad in (b"junk", "missing.flac", long[:-1], io.BytesIO(long[:-1]), None,
                    long[:26] + b"x" * 16 + long[42:], with_length(long, (1 << 36) - 1)):
            for options, width in ({}, 9000), ({"samples": 150_000, "mono": True}, 150_000):
                if options and isinstance(bad, bytes) and bad[21:26] != long[21:26] != bad[4:]:
                    continue  # a crop does not reach the false end
                with self.subTest(bad=repr(bad)[:20], **options):
                    with self.refuses("^clip 1: ."):
                        cuflac.load_batch([FLACS[1], bad, b""], **options)
                    with self.assertLogs("cuflac") as logs:
                        result = cuflac.load_batch([FLACS[1], bad], errors="skip", **options)
                    self.assertIn("clip 1: ", logs.output[0])
                    self.assert_loads(result, [good, good[:0]], 0 if options else 1, width,
                                      [16000, 0])

    def test_more_paths_than_may_be_open(self):
        paths = [self.put("clip.flac", FLACS[1])] * 500
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, limits[1]))
        self.assert_loads(cuflac.load_batch(paths, threads=16), [CLIPS[1]] * 500, 1, 9000,
                          [16000] * 500)

    def test_refusals(self):
        for cause, options in [("float32 or float64", {"dtype": "int16"}),
                               ("start cannot be 0.5", {"start": 0.5}),
                               ("samples cannot be 0", {"samples": 0}),
                               ("each of the 5 clips", {"start": [1, 2]}),
                               ("each of the 5 clips", {"start": range(9)}),
                               ("clip 0.*max_bytes", {"max_bytes": 1_000_000})]:
            with self.subTest(cause), self.refuses(cause):
                cuflac.load_batch(FLACS, **options)
        self.assertRaises(TypeError, cuflac.load_batch, FLACS[0])
        self.assertEqual(cuflac.load_batch([])[0].shape, (0, 1, 0))


if __name__ == "__main__":
    verdict.main()
