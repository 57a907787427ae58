/*
 * Restores several subframes at once, one in each lane. Within a subframe each sample waits for the
 * one before, so that is the only way to fill a vector.
 */
#ifndef CUFLAC_CODEC_DSP_VECTOR_RESTORE_H
#define CUFLAC_CODEC_DSP_VECTOR_RESTORE_H

#include "codec/dsp/vector/vector.h"

enum {
    STRETCH = 128 /* samples between moves of the history */
};

struct subframe_lanes {
    uint8_t *values[LANES];
    uint32_t samples; /* of the longest */
    i32s coefficients[MAX_CODED_ORDER], shifts;
    i32s history[MAX_CODED_ORDER + STRETCH];
};

/* The prediction of x[0]. The newest sample comes last, since the others need not wait. */
INLINE u32s predict_narrow(const struct subframe_lanes *lanes, const i32s *x, int order)
{
    u32s sum = {0};
#pragma GCC unroll 32
    for (int j = order - 1; j >= 0; j--) {
        sum += (u32s)lanes->coefficients[j] * (u32s)x[-1 - j];
        SETTLE(sum);
    }
    return (u32s)((i32s)sum >> lanes->shifts);
}

/* Only 32 bits of each shifted sum are kept, so the shift need not know its sign. */
INLINE u32s predict_wide(const struct subframe_lanes *lanes, const i32s *x, int order)
{
    u64s even = {0}, odd = {0}, shifts = (u64s)lanes->shifts;
#pragma GCC unroll 32
    for (int j = order - 1; j >= 0; j--) {
        i32s coefficients = lanes->coefficients[j];
        even += multiply_even(coefficients, x[-1 - j]);
        odd += multiply_even((i32s)((u64s)coefficients >> 32), (i32s)((u64s)x[-1 - j] >> 32));
        SETTLE(even);
        SETTLE(odd);
    }
    return (u32s)((even >> (shifts & UINT32_MAX) & UINT32_MAX) | odd >> (shifts >> 32) << 32);
}

INLINE void restore_lanes(struct subframe_lanes *lanes, int order, bool wide)
{
    const uint8_t *const *values = (const uint8_t *const *)lanes->values;
    i32s *history = lanes->history;
    for (size_t i = 0; i < MAX_CODED_ORDER; i += 4)
        load_columns(values, 4 * i, (u32s *)history + i);

    for (size_t start = MAX_CODED_ORDER; start < lanes->samples; start += STRETCH) {
        size_t length = min_u32(STRETCH, lanes->samples - (uint32_t)start);
        for (size_t i = 0; i < length; i += 4) {
            i32s *x = history + MAX_CODED_ORDER + i;
            u32s four[4];
            load_columns(values, 4 * (start + i), four);
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) {
                four[k] +=
                    wide ? predict_wide(lanes, x + k, order) : predict_narrow(lanes, x + k, order);
                x[k] = (i32s)four[k];
            }
            store_columns(lanes->values, 4 * (start + i), four);
        }
        memcpy(history, history + STRETCH, MAX_CODED_ORDER * sizeof *history);
    }
}

INLINE void restore_by_order(struct subframe_lanes *lanes, uint32_t order, bool wide)
{
    if (order <= 8)
        restore_lanes(lanes, 8, wide);
    else if (order <= 12)
        restore_lanes(lanes, 12, wide);
    else
        restore_lanes(lanes, MAX_CODED_ORDER, wide);
}

static void restore_group(const struct subframe *const *subframes, uint32_t count)
{
    /* Plain C takes each subframe past its warm-up. Spare lanes repeat the first. */
    struct subframe_lanes lanes;
    uint32_t order = lanes.samples = 0;
    bool wide = false;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const struct subframe *subframe = subframes[lane < count ? lane : 0];
        if (lane < count)
            restore_samples(subframe, min_u32(subframe->samples, MAX_CODED_ORDER));
        lanes.values[lane] = (uint8_t *)subframe->values;
        lanes.samples = max_u32(lanes.samples, subframe->samples);
        lanes.shifts[lane] = subframe->shift;
        for (uint32_t j = 0; j < MAX_CODED_ORDER; j++)
            lanes.coefficients[j][lane] = subframe->coefficients[j];
        order = max_u32(order, subframe->order);
        wide |= !predicts_in_32_bits(subframe);
    }
    if (wide)
        restore_by_order(&lanes, order, true);
    else
        restore_by_order(&lanes, order, false);
}

/* A side of 33 bits does not fit a lane, so plain C restores it. */
static void restore(const struct subframe *subframes, uint32_t count)
{
    const struct subframe *group[LANES];
    for (uint32_t i = 0, size = 0; i < count; i++) {
        if (subframes[i].depth == WIDEST_SIDE)
            cf_dsp_c.restore(&subframes[i], 1);
        else
            group[size++] = &subframes[i];
        if (size == LANES || (size > 0 && i + 1 == count)) {
            restore_group(group, size);
            size = 0;
        }
    }
}

#endif
