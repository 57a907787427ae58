/* Chooses where a span's blocks start: the shortest path over all blocks on the grid. */
#ifndef CUFLAC_CODEC_PLAN_BOUNDARIES_H
#define CUFLAC_CODEC_PLAN_BOUNDARIES_H

#include "codec/plan/stereo.h"

/*
 * The samples in the block of a listed size that starts at a point of the grid, or 0 if the span
 * has no such block. The last point is the span's end, which need not be on the grid.
 */
PORTABLE uint32_t grid_block(const struct search_params *params, uint32_t samples, uint32_t point,
                             uint32_t size)
{
    uint32_t steps = params->sizes[size];
    if (point + steps > divide_up(samples, params->grid))
        return 0;
    return min_u32(steps * params->grid, samples - point * params->grid);
}

/* The code of a block size in a frame header. With 6 and 7, the size follows in 1 or 2 bytes. */
PORTABLE uint32_t block_size_code(uint32_t samples)
{
    if (samples == 192)
        return 1;
    for (uint32_t code = 2; code <= 5; code++)
        if (samples == 576U << (code - 2))
            return code;
    if (samples >= 256 && (samples & (samples - 1)) == 0)
        return trailing_zeros(samples);
    return samples <= 256 ? 6 : 7;
}

/* What a searched block costs as a frame. Its number is taken to have five bytes. */
PORTABLE uint32_t frame_bits(const struct candidate *candidates, uint32_t signals,
                             uint32_t channels)
{
    uint32_t code = block_size_code(candidates->samples);
    uint32_t header = 4 + 5 + (code == 6 || code == 7 ? code - 5 : 0) + 1;
    uint32_t bits = 8 * header + 4 + 16;
    uint32_t mode = choose_mode(candidates, signals, channels);
    for (uint32_t channel = 0; channel < channels; channel++)
        bits += candidates[coded_signal(mode, channel)].best.bits;
    return bits;
}

/*
 * `costs` has the bits of each size at each point, and `totals` room for one more than the points.
 * Leaves in `steps`, for each point, the length of the block that best starts there.
 */
PORTABLE void shortest_path(const struct search_params *params, uint32_t samples,
                            const uint32_t *costs, uint32_t *totals, uint8_t *steps)
{
    uint32_t points = divide_up(samples, params->grid);
    totals[points] = 0;
    for (uint32_t point = points; point-- > 0;) {
        uint32_t best = UINT32_MAX;
        for (uint32_t size = 0; size < params->size_count; size++) {
            if (grid_block(params, samples, point, size) == 0)
                break;
            uint32_t total =
                costs[point * params->size_count + size] + totals[point + params->sizes[size]];
            if (total <= best) {
                best = total;
                steps[point] = params->sizes[size];
            }
        }
        totals[point] = best;
    }
}

/* Sets the job's frames and their lengths from a path, or without one to a step each. */
PORTABLE void follow_path(const struct search_params *params, const uint8_t *steps,
                          struct search_job *job)
{
    job->frame_count = 0;
    for (uint32_t start = 0; start < job->samples;) {
        uint32_t length = params->grid * (steps ? steps[start / params->grid] : 1U);
        length = min_u32(length, job->samples - start);
        job->frames[job->frame_count++].samples = length;
        start += length;
    }
}

#endif
