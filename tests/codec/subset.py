"""The frames keep to the subset and to old decoders' limits, and variable blocks are right."""

from pathlib import Path

import verdict
from harness import ProgramCase, needs
from synthesis import Signal, analyse, level_flags

RAW = "--force-raw-format", "--endian=little", "--sign=signed"


class Frames(ProgramCase):
    def encode(self, signal, *flags):
        self.cuflac("-f", *flags, "-", "-o", "out.flac", feed=signal.make())
        return Path("out.flac").read_bytes(), analyse("out.flac")

    def check_subframe(self, subframe, frame, signal):
        self.assertLessEqual(int(subframe.get("partition_order", 0)), 8)
        if signal.rate <= 48000:
            self.assertLessEqual(int(subframe.get("order", 0)), 12)
        if signal.depth <= 16:
            self.assertNotEqual(subframe.get("residual_type"), "RICE2")
        if signal.depth <= 16 and subframe["type"] == "LPC":
            side = {"LEFT_SIDE": "1", "RIGHT_SIDE": "0", "MID_SIDE": "1"}
            is_side = side.get(frame.fields["channel_assignment"]) == subframe["subframe"]
            depth = signal.depth + is_side - int(subframe["wasted_bits"])
            precision = int(subframe["qlp_coeff_precision"])
            self.assertLessEqual(int(subframe["order"]) << depth + precision, 2**32)

    def test_levels_up_to_10_stay_in_the_subset(self):
        signals = (Signal(samples=20000), Signal("tone", samples=10000),
                   Signal("notes", 1, 24, 96000))
        for level in range(11):
            for signal in signals:
                flac, frames = self.encode(signal, f"-{level}")
                for frame in frames:
                    header = flac[frame["offset"]:][:4]
                    self.assertEqual(header[:2], b"\xff\xf9" if level >= 9 else b"\xff\xf8")
                    self.assertTrue(header[2] & 15 and header[3] & 14, "rate and depth are coded")
                    self.assertLessEqual(frame["blocksize"],
                                         4608 if signal.rate <= 48000 else 16384)
                    for subframe in frame.subframes:
                        self.check_subframe(subframe, frame, signal)

    def test_no_frame_is_larger_than_verbatim(self):
        for kind in "noise", "alternating", "clicks":
            for depth in 4, 16, 32:
                _, frames = self.encode(Signal(kind, 1, depth, samples=4096 + 50))
                for frame, header in zip(frames, (6, 7)):
                    self.assertLessEqual(frame["bits"],
                                         8 * (header + 3) + depth * frame["blocksize"])

    def test_streaminfo_and_seek_points_match_variable_blocks(self):
        for level in 9, 10, 11:
            flac, frames = self.encode(Signal("bursts", 1, samples=40007), *level_flags(level),
                                       "-S7x")
            blocks = [frame["blocksize"] for frame in frames]
            sizes = [frame["bits"] // 8 for frame in frames]
            self.assertGreater(len(set(blocks[:-1])), 1)
            stated = [int.from_bytes(flac[a:b], "big")
                      for a, b in ((8, 10), (10, 12), (12, 15), (15, 18))]
            self.assertEqual(stated, [min(blocks[:-1]), max(blocks), min(sizes), max(sizes)])

            self.assertEqual(flac[42:46], b"\3\0\0" + bytes([7 * 18]))
            starts = {(sum(blocks[:i]), sum(sizes[:i]), blocks[i]) for i in range(len(blocks))}
            for point in range(46, 46 + 7 * 18, 18):
                found = tuple(int.from_bytes(flac[point + a:point + b], "big")
                              for a, b in ((0, 8), (8, 16), (16, 18)))
                self.assertIn(found, starts)

    @needs("ffmpeg")
    def test_decoders_seek_to_exact_samples_in_variable_blocks(self):
        signal = Signal(channels=1, rate=10000, samples=60000)
        pcm = signal.make("raw")
        for level in 9, 11:
            self.encode(signal, *level_flags(level))
            for sample in 1, 23456, 59990:
                self.assertTrue(self.tool("flac", "-sdc", *RAW, f"--skip={sample}", "out.flac") ==
                                pcm[2 * sample:])
                self.assertTrue(self.tool("ffmpeg", "-v", "error", "-ss", str(sample / 10000), "-i",
                                          "out.flac", "-f", "s16le", "-") == pcm[2 * sample:])

    def test_fixed_blocks_at_the_deep_levels(self):
        for level in 9, 10, 11:
            flac, frames = self.encode(Signal("bursts"), *level_flags(level), "--fixed-blocks")
            self.assertEqual(len({frame["blocksize"] for frame in frames[:-1]}), 1)
            self.assertEqual(flac[frames[0]["offset"] + 1], 0xF8)


if __name__ == "__main__":
    verdict.main()
