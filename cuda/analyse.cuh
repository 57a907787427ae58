/*
 * The first stage, with a team for each candidate: surveys the signal for wasted bits and
 * constants, picks the fixed order, and autocorrelates under the window.
 */
#ifndef CUFLAC_CUDA_ANALYSE_CUH
#define CUFLAC_CUDA_ANALYSE_CUH

#include "cuda/lags.cuh"

struct analysis {
    struct tile tile;
    struct narrow_tile narrow;
    int64_t segment_sums[LAG_SUMS];
    int64_t lags[MAX_ORDER + 1];
    uint64_t fixed_sums[MAX_FIXED_ORDER + 1];
    struct survey survey;
};

TEAM void survey_signal(struct analysis *analysis, const struct signal *signal)
{
    struct survey own = {0, 0, 0};
    if (TEAM_LEADER)
        analysis->survey = own;
    TEAM_SYNC();
    if (has_stereo_quads(signal)) {
        for (uint32_t i = 4 * threadIdx.x; i < signal->samples; i += 4 * TEAM_SIZE) {
            int4 quad = mix_instants(signal, ((const int4 *)signal->pcm)[i / 4], 0);
            survey_add(&own, quad.x);
            survey_add(&own, quad.y);
            survey_add(&own, quad.z);
            survey_add(&own, quad.w);
        }
    } else {
        FOR_EACH_THREAD (i, signal->samples)
            survey_add(&own, any_sample(signal, i));
    }
    or_from_all(&analysis->survey.set, own.set);
    or_from_all(&analysis->survey.clear, own.clear);
    or_from_all(&analysis->survey.magnitude, own.magnitude);
    TEAM_SYNC();
}

/* A thread's quads are summed two at a time, which is all that 32 bits hold. */
TEAM void add_fixed_sums(const struct tile *tile, uint32_t start, uint32_t length, uint32_t shift,
                         uint64_t sums[MAX_FIXED_ORDER + 1])
{
    FOR_EACH_THREAD (octet, divide_up(length, OCTET)) {
        int32_t x[MAX_FIXED_ORDER + OCTET];
        uint32_t index = octet * OCTET, run[MAX_FIXED_ORDER + 1] = {0};
        read_quads(tile, (int32_t)index - MAX_FIXED_ORDER, 3, x);
        UNROLL
        for (int i = 0; i < MAX_FIXED_ORDER + OCTET; i++)
            x[i] = x[i] >> shift;
        UNROLL
        for (uint32_t i = 0; i < OCTET; i++)
            if (start + index + i >= MAX_FIXED_ORDER && index + i < length)
                add_fixed_residuals(x + MAX_FIXED_ORDER + i, run);
        UNROLL
        for (int order = 0; order <= MAX_FIXED_ORDER; order++)
            sums[order] += run[order];
    }
}

/* Segments are as short as it takes to give each thread a task, if their sums have room. */
TEAM uint32_t autocorrelation_segment(uint32_t length, uint32_t order)
{
    uint32_t segment = MIN_SEGMENT;
    while (segment > 2 * OCTET &&
           2 * divide_up(length, segment) * divide_up(order, OCTET) <= TEAM_SIZE &&
           2 * divide_up(length, segment) * (order + 1) <= LAG_SUMS)
        segment /= 2;
    return segment;
}

TEAM int4 window_quad(const struct window *window, uint32_t position, int4 quad)
{
    int4 windowed = {
        apply_window(window, position, quad.x), apply_window(window, position + 1, quad.y),
        apply_window(window, position + 2, quad.z), apply_window(window, position + 3, quad.w)};
    return windowed;
}

TEAM void add_autocorrelation(struct analysis *analysis, const struct window *window,
                              uint32_t start, uint32_t length, uint32_t order)
{
    bool is_narrow = window->bits == NARROW_BITS;
    int4 *quads = analysis->tile.quads;
    TEAM_SYNC();
    FOR_EACH_THREAD (octet, (HISTORY + padded_length(length)) / OCTET) {
        /* Outside the block, any height of the window leaves the zeros as they are. */
        uint32_t position = start + octet * OCTET - HISTORY;
        int4 first = window_quad(window, position, quads[2 * octet]);
        int4 second = window_quad(window, position + 4, quads[2 * octet + 1]);
        if (is_narrow) {
            analysis->narrow.octets[octet] = narrow_octet(first, second);
        } else {
            quads[2 * octet] = first;
            quads[2 * octet + 1] = second;
        }
    }

    uint32_t segment = autocorrelation_segment(length, order),
             segments = divide_up(length, segment);
    segment_lags(&analysis->tile, is_narrow ? &analysis->narrow : NULL, segments, segment, order,
                 analysis->segment_sums);
    FOR_EACH_THREAD (lag, order + 1) {
        int64_t sum = start == 0 ? 0 : analysis->lags[lag];
        for (uint32_t i = 0; i < segments; i++)
            sum += analysis->segment_sums[i * (order + 1) + lag];
        analysis->lags[lag] = sum;
    }
}

KERNEL void __launch_bounds__(TEAM_SIZE) analyse_kernel(const struct round round)
{
    __shared__ struct analysis analysis;
    struct candidate *candidate = &round.candidates[blockIdx.x];
    struct signal signal = team_signal(&round);
    if (!round.reviewing) {
        survey_signal(&analysis, &signal);
        if (TEAM_LEADER)
            start_candidate(candidate, &round.params, &round.effort, signal.number, signal.samples,
                            &analysis.survey);
    }
    FOR_EACH_THREAD (order, MAX_FIXED_ORDER + 1)
        analysis.fixed_sums[order] = 0;
    TEAM_SYNC();
    if (!candidate->active)
        return;

    struct window window = make_window(candidate, &round.effort);
    uint32_t order = candidate->max_order;
    uint64_t fixed_sums[MAX_FIXED_ORDER + 1] = {0};
    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        uint32_t length = load_tile(&analysis.tile, &signal, start, unloaded_bits(candidate));
        if (round.effort.fixed)
            add_fixed_sums(&analysis.tile, start, length, analysis_shift(candidate), fixed_sums);
        if (order > 0)
            add_autocorrelation(&analysis, &window, start, length, order);
    }

    if (round.effort.fixed) {
        UNROLL
        for (int i = 0; i <= MAX_FIXED_ORDER; i++)
            add_from_all(&analysis.fixed_sums[i], fixed_sums[i]);
    }
    TEAM_SYNC();
    if (round.effort.fixed && TEAM_LEADER)
        choose_fixed_order(candidate, analysis.fixed_sums);
    if (order > 0)
        normal_from_autocorrelation(normal_of(&round, blockIdx.x), order, analysis.lags, &window);
}

#endif
