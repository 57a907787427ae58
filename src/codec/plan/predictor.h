/* Predictors: the fixed ones, the limits on the others, and the residual that they leave. */
#ifndef CUFLAC_CODEC_PLAN_PREDICTOR_H
#define CUFLAC_CODEC_PLAN_PREDICTOR_H

#include "codec/plan/plan.h"
#include "codec/plan/portable.h"

/* The fixed predictor of an order has the binomial coefficients, with alternating signs. */
PORTABLE void make_fixed_predictor(struct predictor *predictor, uint32_t order)
{
    memset(predictor, 0, sizeof *predictor);
    predictor->order = (uint8_t)order;
    int32_t coefficient = -1;
    for (int32_t i = 0; i < (int32_t)order; i++) {
        coefficient = -coefficient * ((int32_t)order - i) / (i + 1);
        predictor->coefficients[i] = (int16_t)coefficient;
    }
}

TEAM void copy_predictor(struct predictor *to, const struct predictor *from)
{
    FOR_EACH_THREAD (i, MAX_ORDER)
        to->coefficients[i] = from->coefficients[i];
    if (TEAM_LEADER) {
        to->order = from->order;
        to->shift = from->shift;
        to->precision = from->precision;
    }
}

/*
 * Old decoders predict audio of up to 16 bits in a 32-bit accumulator, so there the subframe's
 * depth, the precision and log2 of the order must add up to no more.
 */
PORTABLE uint32_t precision_limit(uint32_t stream_depth, uint32_t depth, uint32_t order)
{
    if (stream_depth > 16)
        return MAX_PRECISION;
    return min_u32(MAX_PRECISION, 32 - depth - bit_length(order - 1));
}

/*
 * Whether no prediction and no residual of such a signal can leave 32 bits. The gain is the sum of
 * the coefficients' magnitudes.
 */
PORTABLE bool gain_fits_32_bits(uint64_t gain, uint32_t magnitude)
{
    return (gain + 1) << magnitude < (uint64_t)1 << 31;
}

PORTABLE bool fits_32_bits(const struct predictor *predictor, uint32_t magnitude)
{
    uint64_t gain = 0;
    for (uint32_t i = 0; i < predictor->order; i++)
        gain += absolute_i32(predictor->coefficients[i]);
    return gain_fits_32_bits(gain, magnitude);
}

/* The residual of the sample at `x`, in arithmetic that cannot overflow. */
PORTABLE int64_t residual_at(const int32_t *x, const struct predictor *predictor)
{
    int64_t sum = 0;
    for (int32_t i = 0; i < predictor->order; i++)
        sum += (int64_t)predictor->coefficients[i] * x[-1 - i];
    return x[0] - (sum >> predictor->shift);
}

/*
 * Adds the size of each fixed predictor's residual at `x`. With samples of a magnitude up to 24
 * bits, the sums hold sixteen such calls.
 */
PORTABLE void add_fixed_residuals(const int32_t *x, uint32_t sums[MAX_FIXED_ORDER + 1])
{
    int32_t first = x[0] - x[-1], first_before = x[-1] - x[-2], first_oldest = x[-2] - x[-3];
    int32_t second = first - first_before, second_before = first_before - first_oldest;
    int32_t third_before = second_before - (first_oldest - (x[-3] - x[-4]));
    sums[0] = add_distance(sums[0], x[0], 0);
    sums[1] = add_distance(sums[1], x[0], x[-1]);
    sums[2] = add_distance(sums[2], first, first_before);
    sums[3] = add_distance(sums[3], second, second_before);
    sums[4] = add_distance(sums[4], second - second_before, third_before);
}

/* Rice codes take a residual folded: 0, -1, 1, -2 become 0, 1, 2, 3. */
PORTABLE uint32_t fold(int32_t residual)
{
    return (uint32_t)residual << 1 ^ (uint32_t)(residual >> 31);
}

/* The format allows any 32-bit residual but the most negative. */
PORTABLE bool is_legal_residual(int64_t residual)
{
    return residual > INT32_MIN && residual <= INT32_MAX;
}

/* The bits of a subframe's header, warm-up samples and coefficients. */
PORTABLE uint32_t predictor_bits(const struct predictor *predictor, uint32_t depth, uint32_t wasted)
{
    uint32_t bits = 8 + wasted + predictor->order * (depth + predictor->precision);
    return predictor->precision ? bits + 4 + 5 : bits;
}

#endif
