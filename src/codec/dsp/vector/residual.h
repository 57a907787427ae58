/* Vector routines that compute a residual and sum it. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_RESIDUAL_H
#define CUFLAC_CODEC_DSP_VECTOR_RESIDUAL_H

#include "codec/dsp/vector/vector.h"

/*
 * A lane holds two neighbouring samples, which meet two coefficients in one multiply-add. So one
 * load serves the even samples, and a load one sample later the odd ones.
 */
INLINE void narrow_residual(const int16_t *x, uint32_t count, const struct predictor *predictor,
                            uint32_t pairs, int32_t *residual)
{
    i32s coefficients[MAX_ORDER / 2], shift = splat(predictor->shift);
    for (size_t j = 0; j < pairs; j++)
        coefficients[j] =
            splat_pair(predictor->coefficients[2 * j + 1], predictor->coefficients[2 * j]);

    for (size_t i = 0; i < count; i += 2 * LANES) {
        i32s even = {0}, odd = {0};
#pragma GCC unroll 6
        for (size_t j = 0; j < pairs; j++) {
            even = add_products(even, load(x + i - 2 - 2 * j), coefficients[j]);
            odd = add_products(odd, load(x + i - 1 - 2 * j), coefficients[j]);
        }
        /* Unsigned, since the lanes in the margins hold anything. */
        i32s current = load(x + i);
        u32s even_residual = (u32s)((i32s)((u32s)current << 16) >> 16) - (u32s)(even >> shift);
        u32s odd_residual = (u32s)(current >> 16) - (u32s)(odd >> shift);
        store_interleaved(residual + i, (i32s)even_residual, (i32s)odd_residual);
    }
}

static void residual_narrow(const int16_t *x, uint32_t count, const struct predictor *predictor,
                            int32_t *residual)
{
    /* With a constant number of pairs, the coefficients stay in registers. */
    if (predictor->order <= 4)
        narrow_residual(x, count, predictor, 2, residual);
    else if (predictor->order <= 8)
        narrow_residual(x, count, predictor, 4, residual);
    else if (predictor->order <= 12)
        narrow_residual(x, count, predictor, 6, residual);
    else
        narrow_residual(x, count, predictor, divide_up(predictor->order, 2), residual);
}

/*
 * AVX2 has no signed 64-bit shift. So each sum starts from the sample, scaled, plus 2^31 in the
 * residual's units and the rounding: then it is positive and under 2^32 just when the residual
 * fits.
 */
static bool residual_wide(const int32_t *x, uint32_t count, const struct predictor *predictor,
                          int32_t *residual)
{
    uint32_t order = predictor->order, shift = predictor->shift;
    i32s coefficients[MAX_ORDER], scale = splat(1 << shift);
    for (uint32_t j = 0; j < order; j++)
        coefficients[j] = splat(predictor->coefficients[j]);
    uint64_t bias = (((uint64_t)1 << 31) + 1) * ((uint64_t)1 << shift) - 1;

    i32s illegal = {0};
    for (uint32_t i = order; i < count; i += LANES) {
        const int32_t *at = x + i;
        i32s later = load(at);
        u64s even = multiply_even(later, scale) + bias;
        u64s odd = multiply_even(load(at + 1), scale) + bias;
#pragma GCC unroll 4
        for (uint32_t j = 0; j < order; j++) {
            i32s earlier = load(at - 1 - j);
            even -= multiply_even(earlier, coefficients[j]);
            odd -= multiply_even(later, coefficients[j]);
            later = earlier;
        }
        even >>= shift;
        odd >>= shift;
        i32s biased = (i32s)((even & UINT32_MAX) | odd << 32);
        i32s excess = (i32s)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX)) | (biased == 0);
        illegal |= excess & first_bytes(4 * min_u32(count - i, LANES));
        store(residual + i, biased ^ INT32_MIN);
    }
    return !any_bits(illegal, illegal);
}

/* Taking the lanes in pairs adds the odd ones times 2^32, which is taken off at the end. */
INLINE uint64_t sum_cell(const int32_t *residual, uint32_t length, u32s shifts)
{
    u64s pairs = {0}, odd = {0};
    for (uint32_t i = 0; i < length; i += LANES) {
        i32s values = load(residual + i) & first_bytes(4 * min_u32(length - i, LANES));
        u64s folded = (u64s)(fold_lanes(values) >> shifts);
        pairs += folded;
        odd += folded >> 32;
    }
    return total(pairs - (odd << 32) + odd);
}

/* Sums four cells in 32 bits. Returns the OR of the terms, which shows if that was enough. */
INLINE u32s sum_four_cells(const int32_t *residual, uint32_t length, bool shifted, u32s shifts,
                           uint64_t *sums)
{
    i32s lanes[4] = {{0}};
    u32s all = {0};
    for (uint32_t i = 0; i < length; i += LANES) {
        bool is_tail = length - i < LANES;
#pragma GCC unroll 4
        for (size_t cell = 0; cell < 4; cell++) {
            i32s values = load(residual + cell * length + i);
            if (__builtin_expect(is_tail, false))
                values &= first_bytes(4 * (length - i));
            u32s term = shifted ? fold_lanes(values) >> shifts : fold_lanes(values);
            all |= term;
            lanes[cell] = (i32s)((u32s)lanes[cell] + term);
        }
    }
    four_words totals;
    four_totals(lanes, &totals);
    memcpy(sums, &totals, sizeof totals);
    return all;
}

static void sum_cells(const int32_t *residual, uint32_t length, uint32_t cells, uint32_t shift,
                      uint64_t *sums)
{
    u32s shifts = (u32s)splat((int32_t)shift), all = {0};
    if (cells == 1 && length % (4 * LANES) == 0) {
        uint64_t quarters[4];
        sum_cells(residual, length / 4, 4, shift, quarters);
        sums[0] = quarters[0] + quarters[1] + quarters[2] + quarters[3];
        return;
    }
    uint32_t cell = 0;
    for (; cell + 4 <= cells; cell += 4) {
        const int32_t *first = residual + cell * length;
        all |= shift ? sum_four_cells(first, length, true, shifts, sums + cell)
                     : sum_four_cells(first, length, false, shifts, sums + cell);
    }
    if (any_bits((i32s)all, splat(INT32_MIN >> bit_length(length))))
        cell = 0;
    for (; cell < cells; cell++)
        sums[cell] = sum_cell(residual + cell * length, length, shifts);
}

/* The largest folded value is that of the highest residual or of the lowest. */
static void peaks(const int32_t *residual, uint32_t count, uint32_t length, uint32_t *peaks)
{
    for (; count >= length; count -= length, residual += length) {
        i32s high = {0}, low = {0};
        for (uint32_t i = 0; i < length; i += LANES) {
            high = most(high, load(residual + i));
            low = least(low, load(residual + i));
        }
        *peaks++ = largest(most_unsigned(fold_lanes(high), fold_lanes(low)));
    }
    cf_dsp_c.peaks(residual, count, length, peaks);
}

#endif
