/*
 * The normal equations of a predictor: from an autocorrelation, or from weighted covariances.
 *
 * For order M they are the lower triangle of a symmetric matrix of M + 1 rows, packed row by row.
 * Rows 0 to M - 1 stand for the lags 1 to M, and the last for lag 0, the sample to be predicted.
 * One more number follows: the weighted error that a residual of variance 1 would have.
 */
#ifndef CUFLAC_CODEC_PLAN_NORMAL_H
#define CUFLAC_CODEC_PLAN_NORMAL_H

#include "codec/plan/window.h"

/* Where a row starts. */
PORTABLE uint32_t triangle(uint32_t row)
{
    return row * (row + 1) / 2;
}

PORTABLE uint32_t normal_size(uint32_t order)
{
    return triangle(order + 1) + 1;
}

PORTABLE uint32_t lag_of_row(uint32_t row, uint32_t order)
{
    return row == order ? 0 : row + 1;
}

/* Only the last row is set, since it has every value that the others would. */
TEAM void normal_from_autocorrelation(double *normal, uint32_t order, const int64_t *lags,
                                      const struct window *window)
{
    FOR_EACH_THREAD (column, order + 1)
        normal[triangle(order) + column] = (double)lags[lag_of_row(column, order)];
    if (TEAM_LEADER)
        normal[triangle(order + 1)] = (double)window->gain * window->gain * window->samples;
}

/*
 * A Rice code adapts to the residual's level, so a quiet segment's error counts for as much as a
 * loud one's. Each is weighted by the inverse square of its mean residual under the last predictor.
 * A click barely moves that mean, yet its square would rule the sums, so the level is at least a
 * fifth of the peak. `sum` and `peak` are of the folded residuals, which are twice as large.
 */
struct segment {
    uint32_t start, count; /* of the samples that are weighted: none before the highest order */
    double weight;
};

/*
 * One factor of a segment's weight makes its squares count as magnitudes. This is the other: the
 * magnitude that costs a bit. Where partitions are long, as in a block of an odd length, it cannot
 * follow the level.
 */
PORTABLE double code_level(const struct candidate *candidate, uint32_t start, double level)
{
    const struct subframe_plan *best = &candidate->best;
    if (best->type < SUBFRAME_FIXED)
        return level;
    uint32_t partition = candidate->samples >> best->partition_order;
    return partition > 2 * MAX_SEGMENT ? power_of_two(best->rice[start / partition]) : level;
}

PORTABLE struct segment make_segment(const struct candidate *candidate, uint32_t length,
                                     uint32_t index, uint64_t sum, uint32_t peak)
{
    uint32_t start = index * length, end = min_u32(start + length, candidate->samples);
    uint32_t residuals = end - max_u32(start, candidate->trials[0].order);
    struct segment segment;
    segment.start = max_u32(start, candidate->max_order);
    segment.count = end - segment.start;
    double level = (double)sum / (2.0 * residuals) + 0.25;
    level = level < peak * 0.1 ? peak * 0.1 : level;
    segment.weight = 1 / (level * code_level(candidate, start, level));
    return segment;
}

/*
 * Completes the weighted covariances over the samples from `order` on. Only those with lag 0 need
 * dot products, and come in `first`. Any other is its diagonal neighbour plus a term for each
 * change of weight, which the caller has summed in its place in `normal`:
 * (change * x[edge - 1 - row]) * x[edge - 1 - column], in the order of the edges.
 */
TEAM void normal_from_edges(double *normal, const struct candidate *candidate, const double *first,
                            double total_weight)
{
    uint32_t order = candidate->max_order;
    FOR_EACH_THREAD (diagonal, order + 1) {
        double sum = first[diagonal];
        for (uint32_t row = diagonal; row < order; row++) {
            sum += normal[triangle(row) + row - diagonal];
            normal[triangle(row) + row - diagonal] = sum;
        }
        normal[triangle(order) + diagonal] = first[lag_of_row(diagonal, order)];
    }
    if (TEAM_LEADER) {
        double scale = power_of_two(-2 * (int32_t)analysis_shift(candidate));
        normal[triangle(order + 1)] = total_weight * scale;
    }
}

#endif
