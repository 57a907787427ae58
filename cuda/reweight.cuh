/*
 * Weighted covariances, with a team for each candidate. plan/normal.h has the method. Each sum in
 * double precision belongs to one thread, which adds the segments in order.
 */
#ifndef CUFLAC_CUDA_REWEIGHT_CUH
#define CUFLAC_CUDA_REWEIGHT_CUH

#include "cuda/lags.cuh"
#include "cuda/residual.cuh"

struct covariance {
    struct tile tile;
    struct narrow_tile narrow;
    struct prediction prediction;
    int64_t segment_sums[LAG_SUMS];
    struct segment segments[TILE / MIN_SEGMENT];
    double weights[1 + TILE / MIN_SEGMENT]; /* after that of the segment before the tile */
    double first[MAX_ORDER + 1];
    double total_weight;
};

/* Weighs the tile's segments by its residual, and leaves the samples ready for sums of products. */
TEAM void weigh_segments(struct covariance *work, const struct candidate *candidate, uint32_t start,
                         uint32_t length, uint32_t segment_length)
{
    FOR_EACH_THREAD (i, divide_up(length, segment_length)) {
        uint32_t offset = i * segment_length, count = min_u32(segment_length, length - offset);
        work->segments[i] = make_segment(candidate, segment_length, start / segment_length + i,
                                         sum_run(&work->prediction, offset, count, 0),
                                         peak_of_run(&work->prediction, offset, count));
        work->weights[1 + i] = work->segments[i].weight;
    }

    int32_t *wide = tile_samples(&work->tile) - HISTORY;
    uint32_t shift = analysis_shift(candidate);
    if (shift != 0) {
        FOR_EACH_THREAD (i, HISTORY + padded_length(length))
            wide[i] = wide[i] >> shift;
    } else if (candidate->magnitude <= NARROW_BITS) {
        FOR_EACH_THREAD (octet, (HISTORY + padded_length(length)) / OCTET)
            work->narrow.octets[octet] =
                narrow_octet(work->tile.quads[2 * octet], work->tile.quads[2 * octet + 1]);
    }
}

TEAM void add_first_row(struct covariance *work, uint32_t order, uint32_t start, uint32_t segments)
{
    const int32_t *x = tile_samples(&work->tile);
    FOR_EACH_THREAD (lag, order + 1) {
        /* The block's first samples have no weight. */
        for (uint32_t i = lag; start == 0 && i < order; i++)
            work->segment_sums[lag] -= (int64_t)x[i] * x[i - lag];
        double sum = work->first[lag];
        for (uint32_t i = 0; i < segments; i++)
            sum += work->weights[1 + i] * (double)work->segment_sums[i * (order + 1) + lag];
        work->first[lag] = sum;
    }
    if (threadIdx.x == blockDim.x - 1)
        for (uint32_t i = 0; i < segments; i++)
            work->total_weight += work->weights[1 + i] * work->segments[i].count;
}

TEAM uint32_t row_of_entry(uint32_t entry)
{
    uint32_t row = 0;
    while (triangle(row + 1) <= entry)
        row++;
    return row;
}

TEAM void add_edges(struct covariance *work, double *normal, const struct candidate *candidate,
                    uint32_t start, uint32_t segments)
{
    const int32_t *x = tile_samples(&work->tile);
    FOR_EACH_THREAD (entry, triangle(candidate->max_order)) {
        uint32_t row = row_of_entry(entry), column = entry - triangle(row);
        double sum = start == 0 ? 0 : normal[entry];
        for (uint32_t i = 0; i < segments; i++) {
            const int32_t *last = x + (work->segments[i].start - start) - 1;
            sum += (work->weights[1 + i] - work->weights[i]) * *(last - row) * *(last - column);
        }
        if (candidate->samples - start <= TILE) {
            const int32_t *last = x + (candidate->samples - start) - 1;
            sum += -work->weights[segments] * *(last - row) * *(last - column);
        }
        normal[entry] = sum;
    }
}

/* The dynamic shared memory holds the normal equations. */
KERNEL void __launch_bounds__(TEAM_SIZE) reweight_kernel(const struct round round)
{
    __shared__ struct covariance work;
    const struct candidate *candidate = &round.candidates[blockIdx.x];
    if (!candidate->active)
        return;

    uint32_t order = candidate->max_order, segment_length = round.effort.segment;
    double *normal = dynamic_shared_memory();
    struct signal signal = team_signal(&round);
    start_prediction(&work.prediction, &candidate->trials[0], candidate->magnitude,
                     candidate->halved);
    FOR_EACH_THREAD (lag, order + 1)
        work.first[lag] = 0;
    if (TEAM_LEADER)
        work.total_weight = 0;

    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        uint32_t length = load_tile(&work.tile, &signal, start, unloaded_bits(candidate));
        uint32_t segments = divide_up(length, segment_length);
        if (TEAM_LEADER)
            work.weights[0] = start == 0 ? 0 : work.weights[TILE / segment_length];
        predict_tile(&work.prediction, &work.tile, &signal, start, length);
        weigh_segments(&work, candidate, start, length, segment_length);
        segment_lags(&work.tile, candidate->magnitude <= NARROW_BITS ? &work.narrow : NULL,
                     segments, segment_length, order, work.segment_sums);
        add_first_row(&work, order, start, segments);
        add_edges(&work, normal, candidate, start, segments);
    }

    TEAM_SYNC();
    normal_from_edges(normal, candidate, work.first, work.total_weight);
    TEAM_SYNC();
    double *result = normal_of(&round, blockIdx.x);
    FOR_EACH_THREAD (i, normal_size(order))
        result[i] = normal[i];
}

#endif
