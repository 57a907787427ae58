/* Seeded test signals, from music-like to hostile. */
#ifndef CUFLAC_TESTS_SIGNALS_H
#define CUFLAC_TESTS_SIGNALS_H

#include "base/pcm.h"

enum signal_kind {
    NOTES,       /* decaying chords over a little noise, with channels that are alike */
    TONE,        /* one pure sine: nearly singular equations */
    NOISE,       /* white, at full scale */
    SQUARE,      /* full scale, with channels opposed */
    ALTERNATING, /* the two extremes in turn: the largest residuals */
    BURSTS,      /* noise, silence and a constant in turn */
    CLICKS,      /* full-scale samples in near silence: long Rice codes */
    COARSE,      /* notes with wasted bits, a different number in each channel */
    LOWEST,      /* nearly all the most negative value */
    SILENCE,
    OPPOSED, /* notes so loud that they clip, with channels opposed: the widest side */
    SIGNAL_KINDS
};

/* The same numbers on every machine. Any state will do. */
uint32_t next_random(uint64_t *state);

/* PCM in the form of base/pcm.h, with not a byte to spare. The caller frees it. */
uint8_t *make_signal(enum signal_kind kind, const struct pcm_format *format, uint32_t samples,
                     uint64_t seed);

#endif
