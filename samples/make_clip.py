#!/usr/bin/env python3
"""Writes a WAV file of plucked strings to try the encoder on: make_clip.py OUT.wav [SECONDS]"""

import random
import sys
import wave
from array import array

RATE = 44100
NOTES = (220.0, 261.63, 329.63, 392.0, 440.0, 523.25)


def pluck(frequency: float, length: int, rng: random.Random) -> list[float]:
    """Karplus and Strong's string: noise that circles through a gentle low-pass filter."""
    period = round(RATE / frequency)
    sound = [rng.uniform(-9000, 9000) for _ in range(period + 1)]
    for i in range(length - len(sound)):
        sound.append(0.499 * (sound[i] + sound[i + 1]))
    return sound


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    seconds = int(sys.argv[2]) if len(sys.argv) == 3 else 10
    rng = random.Random(1)
    samples = array("h")
    for _ in range(2 * seconds):
        one, other = (pluck(note, RATE // 2, rng) for note in rng.sample(NOTES, 2))
        for a, b in zip(one, other):
            samples.extend((round(a + 0.4 * b), round(b + 0.4 * a)))
    with wave.open(sys.argv[1], "wb") as clip:
        clip.setparams((2, 2, RATE, 0, "NONE", ""))
        clip.writeframes(samples.tobytes())


if __name__ == "__main__":
    main()
