/* The window under which a signal is autocorrelated, for a first predictor. */
#ifndef CUFLAC_CODEC_PLAN_WINDOW_H
#define CUFLAC_CODEC_PLAN_WINDOW_H

#include "codec/plan/candidate.h"

enum {
    NARROW_BITS = 15, /* the magnitudes that a windowed signal is scaled to */
    WIDE_BITS = 23
};

/* A Tukey window, with the cubic 3t^2 - 2t^3 for its cosine. */
struct window {
    uint32_t samples;
    float slope;   /* of t, for each sample from either end */
    float gain;    /* a power of two, so that the flat part is not rounded */
    uint32_t bits; /* the magnitude of the windowed samples */
};

/*
 * Sixteen bits are twice as fast and lose nothing on a signal that has no more. Deeper audio can be
 * predicted better than their rounding would let the solver see.
 */
PORTABLE struct window make_window(const struct candidate *candidate, const struct effort *effort)
{
    struct window window;
    window.samples = candidate->samples;
    window.slope = (float)(200.0 / (effort->taper * (double)candidate->samples));
    window.bits = candidate->magnitude <= NARROW_BITS + 1 ? NARROW_BITS : WIDE_BITS;
    window.gain = (float)power_of_two((int32_t)window.bits - candidate->magnitude);
    return window;
}

/* The t of a position. */
PORTABLE float window_rise(const struct window *window, uint32_t position)
{
    float t = (float)min_u32(position + 1, window->samples - position) * window->slope;
    return t < 1 ? t : 1;
}

PORTABLE int32_t apply_window(const struct window *window, float t, int32_t sample)
{
    float height = t * t * (3 - 2 * t);
    float scaled = (float)sample * (height * window->gain);

    /* Rounding can reach 2^bits, one too many. */
#ifdef __CUDA_ARCH__
    int32_t rounded = __float2int_rn(scaled);
#else
    int32_t rounded = (int32_t)nearest(scaled);
#endif
    int32_t most = (1 << window->bits) - 1;
    rounded = rounded < most ? rounded : most;
    return rounded > -most ? rounded : -most;
}

#endif
