/*
 * Weighted covariances, with a team for each candidate. plan/normal.h has the method. Each sum in
 * double precision belongs to one thread, which adds the segments in order.
 */
#ifndef CUFLAC_CUDA_REWEIGHT_CUH
#define CUFLAC_CUDA_REWEIGHT_CUH

#include "cuda/lags.cuh"
#include "cuda/residual.cuh"

#include <math.h>

enum {
    MAX_EDGES = TILE / MIN_SEGMENT + 1
};

/* The work on one tile. An edge is the start of a segment, or the end of the block. */
struct covariance {
    struct tile tile;
    struct prediction prediction;
    uint64_t run_sums[WARP_SIZE];
    uint32_t run_peaks[WARP_SIZE];
    struct segment edges[MAX_EDGES]; /* the block's end has no weight */
    double first[MAX_ORDER + 1];
};

/* Gives each of the tile's segments a weight from its residual. Returns how many there are. */
TEAM uint32_t weigh_segments(struct covariance *work, const struct candidate *candidate,
                             const struct signal *signal, uint32_t start, uint32_t length)
{
    uint32_t folded[RUN];
    predict_run(&work->prediction, &work->tile, signal, start, folded);
    work->run_sums[threadIdx.x] = sum_of_run(folded, 0, 0);
    work->run_peaks[threadIdx.x] = peak_of_run(folded);
    TEAM_SYNC();

    uint32_t segments = divide_up(min_u32(TILE, signal->samples - start), length);
    FOR_EACH_THREAD (i, segments) {
        uint64_t sum = 0;
        uint32_t peak = 0;
        UNROLL
        for (uint32_t run = 0; run < MAX_SEGMENT / RUN && run < length / RUN; run++) {
            sum += work->run_sums[i * length / RUN + run];
            peak = max_u32(peak, work->run_peaks[i * length / RUN + run]);
        }
        work->edges[i] = make_segment(candidate, length, start / length + i, sum, peak);
    }
    struct segment end = {signal->samples, 0, 0};
    if (TEAM_LEADER)
        work->edges[segments] = end;
    return segments;
}

TEAM void add_first_row(struct covariance *work, uint32_t order, uint32_t start, uint32_t segments,
                        uint32_t length)
{
    FOR_EACH_THREAD (lag, order + 1) {
        /* The block's first samples have no weight. */
        for (uint32_t i = lag; start == 0 && i < order; i++)
            *sums_at_lag(lag) -=
                (int64_t)*tile_sample(&work->tile, i) * *tile_sample(&work->tile, i - lag);
        double sum = work->first[lag];
        NOT_UNROLLED
        for (uint32_t i = 0; i < segments; i++)
            sum +=
                work->edges[i].weight * (double)total_at_lag(lag, i * length / RUN, length / RUN);
        work->first[lag] = sum;
    }
}

/* Adds what each change of weight contributes to the normal equations. `weight` is that of the
 * segment before the tile. The factors overwrite the sums at each lag, which are no longer needed.
 */
TEAM void add_edges(struct covariance *work, double *normal, uint32_t order, uint32_t start,
                    uint32_t edges, double weight)
{
    double *factors = dynamic_shared_memory();
    TEAM_SYNC();
    for (uint32_t i = 0; i < edges && threadIdx.x < order; weight = work->edges[i++].weight) {
        double sample = *tile_sample(&work->tile, work->edges[i].start - start - 1 - threadIdx.x);
        double *pair = factors + 2 * (i * order + threadIdx.x);
        pair[0] = (work->edges[i].weight - weight) * sample;
        pair[1] = sample;
    }
    TEAM_SYNC();
    FOR_EACH_THREAD (entry, triangle(order)) {
        uint32_t row = ((uint32_t)sqrtf((float)(8 * entry + 1)) - 1) / 2;
        const double *scaled = factors + 2 * row,
                     *plain = factors + 2 * (entry - triangle(row)) + 1;
        double sum = normal[entry];
        UNROLL
        for (uint32_t i = 0; i < MAX_EDGES && i < edges; i++)
            sum += scaled[2 * order * i] * plain[2 * order * i];
        normal[entry] = sum;
    }
}

/* The dynamic shared memory holds the sums at each lag, and then the normal equations. */
KERNEL void ONE_WARP reweight_kernel(const struct round round)
{
    __shared__ struct covariance work;
    const struct candidate *candidate = &round.candidates[blockIdx.x];
    if (!candidate->active)
        return;

    const struct signal signal = team_signal(&round);
    uint32_t order = candidate->max_order, length = round.effort.segment;
    uint32_t unloaded = unloaded_bits(candidate), shift = analysis_shift(candidate);
    double *normal = dynamic_shared_memory() + lag_sums_size(&round.effort);
    start_prediction(&work.prediction, &candidate->trials[0], candidate->magnitude,
                     candidate->halved);
    FOR_EACH_THREAD (lag, order + 1)
        work.first[lag] = 0;
    FOR_EACH_THREAD (entry, triangle(order))
        normal[entry] = 0;

    double weight = 0, total_weight = 0;
    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        load_tile(&work.tile, &signal, start, unloaded);
        uint32_t segments = weigh_segments(&work, candidate, &signal, start, length);
        FOR_EACH_THREAD (i, shift > 0 ? HISTORY + TILE : 0) {
            int32_t *sample = tile_sample(&work.tile, i - HISTORY);
            *sample = *sample >> shift;
        }
        sum_lags(&work.tile, order, candidate->magnitude, false);
        add_first_row(&work, order, start, segments, length);
        add_edges(&work, normal, order, start, segments + (signal.samples - start <= TILE), weight);
        NOT_UNROLLED
        for (uint32_t i = 0; i < segments; i++) {
            weight = work.edges[i].weight;
            total_weight += weight * work.edges[i].count;
        }
    }

    TEAM_SYNC();
    normal_from_edges(normal, candidate, work.first, total_weight);
    TEAM_SYNC();
    double *result = normal_of(&round, blockIdx.x);
    FOR_EACH_THREAD (i, normal_size(order))
        result[i] = normal[i];
}

#endif
