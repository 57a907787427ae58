/*
 * The K-weighting of ITU-R BS.1770, which is a shelf and then a high pass. The file that includes
 * this first defines `weighted` as a float or a vector of floats, so that both do the same sums.
 *
 * Each filter keeps a level and its slope, and not past outputs. Its coefficients are then small
 * numbers, which a float holds precisely enough at any sample rate. The high pass has two zeros at
 * 0 Hz. One is applied first, as the difference of two samples, so an offset costs no precision.
 */
#ifndef CUFLAC_CODEC_LOUDNESS_FILTER_H
#define CUFLAC_CODEC_LOUDNESS_FILTER_H

#include "codec/loudness/steps.h"

enum {
    ENERGY_RUN = 512 /* so many squares are added as floats, and those sums as doubles */
};

struct resonator {
    weighted level, slope;
};

struct filter_state {
    weighted last_sample;
    struct resonator shelf, high_pass;
};

/* Returns the change of the slope. */
PORTABLE weighted resonate(struct resonator *state, struct poles poles, weighted input)
{
    /* Without this small push, a steady input lets the slope decay into slow subnormal numbers. */
    weighted force = input - poles.stiffness * state->level + 0x1p-20F;
    weighted change = force - poles.damping * state->slope;
    state->level += state->slope;
    state->slope += change;
    return change;
}

/* Takes one sample, and returns the square of the weighted one. The state starts as zeros. */
PORTABLE weighted weighted_square(const struct weighting *filter, struct filter_state *state,
                                  weighted sample)
{
    struct resonator *shelf = &state->shelf, *high_pass = &state->high_pass;
    weighted low_band = filter->level_gain * shelf->level + filter->slope_gain * shelf->slope;
    weighted shelved = low_band + resonate(shelf, filter->shelf, sample - state->last_sample);
    resonate(high_pass, filter->high_pass, shelved);
    state->last_sample = sample;
    return high_pass->slope * high_pass->slope;
}

#endif
