/*
 * A subframe on its way from bits to PCM. Its values are first its warm-up samples and its
 * residual, and then all its samples. A constant or verbatim one has a predictor of order 0.
 */
#ifndef CUFLAC_CODEC_DECODE_SUBFRAME_H
#define CUFLAC_CODEC_DECODE_SUBFRAME_H

#include "codec/decode/frame_header.h"

enum {
    MAX_CODED_ORDER = 32,
    WIDEST_SIDE = 33 /* bits */
};

struct subframe {
    int32_t *values;
    int32_t *tops; /* used only at a depth of WIDEST_SIDE: each sample's bits from the 32nd up */
    uint32_t samples;
    uint8_t depth; /* without the wasted bits */
    uint8_t wasted, order, shift;
    int16_t coefficients[MAX_CODED_ORDER]; /* zero from `order` on */
};

PORTABLE int64_t get_sample(const struct subframe *subframe, uint32_t index)
{
    if (subframe->depth < WIDEST_SIDE)
        return subframe->values[index];
    return (int64_t)((uint64_t)subframe->tops[index] << 32 | (uint32_t)subframe->values[index]);
}

PORTABLE void set_sample(const struct subframe *subframe, uint32_t index, int64_t sample)
{
    subframe->values[index] = (int32_t)sample;
    if (subframe->depth == WIDEST_SIDE)
        subframe->tops[index] = (int32_t)(sample >> 32);
}

#endif
