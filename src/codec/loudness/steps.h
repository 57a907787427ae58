/*
 * Loudness is measured in steps of a tenth of a second. One channel of one step is a piece.
 *
 * The filter forgets its input within half a step. So each piece is filtered by itself, starting
 * from silence that much earlier. Pieces can then be measured in any order, in the lanes of a
 * vector or the threads of a GPU, and the results are always the same.
 */
#ifndef CUFLAC_CODEC_LOUDNESS_STEPS_H
#define CUFLAC_CODEC_LOUDNESS_STEPS_H

#include "codec/plan/portable.h"

enum {
    MIN_LOUDNESS_RATE = 8000, /* the filter is not made for less */
    MIN_STEP = MIN_LOUDNESS_RATE / 10
};

struct poles {
    float stiffness, damping;
};

/* How audio of one sample rate is measured. All zero if it is not to be measured. */
struct weighting {
    uint32_t lead, step; /* samples that only settle the filter, and samples that count */
    struct poles shelf, high_pass;
    float level_gain, slope_gain; /* the shelf's zeros */
};

/* What is measured of a piece. */
struct piece {
    double energy;
    uint32_t peak; /* the largest magnitude, in the lead too */
};

/* Consecutive steps. */
struct steps {
    uint32_t offset; /* the samples before the first step's lead */
    uint32_t count;
};

/* The steps that lie, with their leads, wholly within `samples` from `position` in a stream on. */
PORTABLE struct steps steps_within(const struct weighting *weighting, uint64_t position,
                                   uint32_t samples)
{
    uint32_t lead = weighting->lead, step = weighting->step;
    struct steps steps = {(step - (uint32_t)((position + lead) % step)) % step, 0};
    if (samples > steps.offset + lead)
        steps.count = (samples - steps.offset - lead) / step;
    return steps;
}

#endif
