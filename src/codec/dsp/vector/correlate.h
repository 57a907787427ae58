/* Vector routines for the sums that predictors are solved from. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_CORRELATE_H
#define CUFLAC_CODEC_DSP_VECTOR_CORRELATE_H

#include "codec/dsp/vector/vector.h"

INLINE void add_fixed_lanes(const int32_t *x, i32s mask, u32s sums[MAX_FIXED_ORDER + 1])
{
    i32s differences[MAX_FIXED_ORDER + 1];
#pragma GCC unroll 5
    for (int lag = 0; lag <= MAX_FIXED_ORDER; lag++)
        differences[lag] = load(x - lag) & mask;
#pragma GCC unroll 5
    for (int order = 0; order <= MAX_FIXED_ORDER; order++) {
        sums[order] += (u32s)absolute(differences[0]);
#pragma GCC unroll 4
        for (int lag = 0; lag < MAX_FIXED_ORDER - order; lag++)
            differences[lag] -= differences[lag + 1];
    }
}

static void fixed_sums(const int32_t *samples, uint32_t count, uint32_t magnitude,
                       uint64_t sums[MAX_FIXED_ORDER + 1])
{
    /* A fourth difference has four bits more than the samples, so a lane can add this many. */
    uint32_t run = (uint32_t)LANES << (27 - max_u32(magnitude, 8));
    memset(sums, 0, (MAX_FIXED_ORDER + 1) * sizeof *sums);
    for (uint32_t i = MAX_FIXED_ORDER; i < count;) {
        uint32_t end = min_u32(i + run, count);
        u32s lanes[MAX_FIXED_ORDER + 1] = {{0}};
        for (; i + LANES <= end; i += LANES)
            add_fixed_lanes(samples + i, splat(-1), lanes);
        add_fixed_lanes(samples + i, first_bytes(4 * (end - i)), lanes);
        i = end;
#pragma GCC unroll 5
        for (int order = 0; order <= MAX_FIXED_ORDER; order++)
            sums[order] += total(widen_pairs(lanes[order]));
    }
}

/* The same operations as window_rise and apply_window, in the same order. */
static void window(const int32_t *samples, const struct window *window, int32_t *windowed)
{
    struct window shape = *window;
    i32s limit = splat((1 << shape.bits) - 1);
    uint32_t flat = (uint32_t)(1 / shape.slope) + 2;
    for (uint32_t i = 0; i < shape.samples; i += LANES) {
        floats height = (floats){0} + 1;
        if (i < flat || i + LANES + flat > shape.samples) {
            i32s position = lane_numbers() + (int32_t)i;
            i32s from_end = least(position + 1, (int32_t)shape.samples - position);
            floats t = __builtin_convertvector(from_end, floats) * shape.slope;
            t = least_floats(t, height);
            height = t * t * (3 - 2 * t);
        }
        floats scaled = __builtin_convertvector(load(samples + i), floats) * (height * shape.gain);
        store(windowed + i, most(least(round_to_nearest(scaled), limit), -limit));
    }
}

enum {
    LAG_GROUP = 4,
    NARROW_RUN = 256 /* this many products of a sample and a byte add up within 32 bits */
};

/* One factor is split into its two bytes, so that the products can be summed in 32 bits. */
INLINE void add_narrow_lanes(const int16_t *x, i32s current, int lags, i32s *high, i32s *low)
{
    i32s top = (i32s)((i16s)current >> 8), bottom = current & 0x00FF00FF;
#pragma GCC unroll 4
    for (int lag = 0; lag < lags; lag++) {
        i32s earlier = load(x - lag);
        high[lag] = add_products(high[lag], earlier, top);
        low[lag] = add_products(low[lag], earlier, bottom);
    }
}

INLINE void narrow_lag_group(const int16_t *x, uint32_t count, uint32_t first, int lags,
                             int64_t *sums)
{
    four_words totals = {0}, tops, bottoms;
    for (uint32_t i = 0; i < count;) {
        uint32_t end = min_u32(i + NARROW_RUN, count);
        i32s high[LAG_GROUP] = {{0}}, low[LAG_GROUP] = {{0}};
        for (; i + 2 * LANES <= end; i += 2 * LANES)
            add_narrow_lanes(x + i - first, load(x + i), lags, high, low);
        if (i < end)
            add_narrow_lanes(x + i - first, load(x + i) & first_bytes(2 * (end - i)), lags, high,
                             low);
        i = end;
        four_totals(high, &tops);
        four_totals(low, &bottoms);
        totals += (tops << 8) + bottoms;
    }
    memcpy(sums + first, &totals, (size_t)lags * sizeof *sums);
}

static void lags_narrow(const int16_t *x, uint32_t count, uint32_t order, int64_t *sums)
{
    uint32_t lag = 0;
    for (; lag + LAG_GROUP <= order + 1; lag += LAG_GROUP)
        narrow_lag_group(x, count, lag, LAG_GROUP, sums);
    for (; lag <= order; lag++)
        narrow_lag_group(x, count, lag, 1, sums);
}

/* The odd lanes' earlier samples are the even lanes of a load one sample later. */
INLINE void add_wide_lanes(const int32_t *x, i32s current, int lags, u64s *sums)
{
    i32s odd = (i32s)((u64s)current >> 32);
#pragma GCC unroll 4
    for (int lag = 0; lag < lags; lag++)
        sums[lag] += multiply_even(current, load(x - lag)) + multiply_even(odd, load(x - lag + 1));
}

INLINE void wide_lag_group(const int32_t *x, uint32_t count, uint32_t first, int lags,
                           int64_t *sums)
{
    u64s lanes[LAG_GROUP] = {{0}};
    uint32_t i = 0;
    for (; i + LANES <= count; i += LANES)
        add_wide_lanes(x + i - first, load(x + i), lags, lanes);
    if (i < count)
        add_wide_lanes(x + i - first, load(x + i) & first_bytes(4 * (count - i)), lags, lanes);
#pragma GCC unroll 4
    for (int lag = 0; lag < lags; lag++)
        sums[first + (uint32_t)lag] = (int64_t)total(lanes[lag]);
}

static void lags_wide(const int32_t *x, uint32_t count, uint32_t order, int64_t *sums)
{
    uint32_t lag = 0;
    for (; lag + LAG_GROUP <= order + 1; lag += LAG_GROUP)
        wide_lag_group(x, count, lag, LAG_GROUP, sums);
    for (; lag <= order; lag++)
        wide_lag_group(x, count, lag, 1, sums);
}

#endif
