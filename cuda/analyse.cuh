/*
 * The first stage, with a team for each candidate: surveys the signal for wasted bits and
 * constants, picks the fixed order, and autocorrelates under the window.
 */
#ifndef CUFLAC_CUDA_ANALYSE_CUH
#define CUFLAC_CUDA_ANALYSE_CUH

#include "cuda/lags.cuh"

enum {
    FIXED_SPLIT = 1 << 24 /* a team's sums on either side of it fit the fast atomics' 32 bits */
};

struct analysis {
    struct tile tile;
    struct narrow_tile narrow;
    int64_t segment_sums[LAG_SUMS];
    int64_t lags[MAX_ORDER + 1];
    uint32_t fixed_sums[MAX_FIXED_ORDER + 1][2]; /* in parts, below and above FIXED_SPLIT */
    struct survey survey;
    struct signal signal;
    struct window window;
};

TEAM void survey_signal(struct analysis *analysis, const struct signal *signal)
{
    struct survey own = {0, 0, 0};
    if (has_quads(signal)) {
        FOR_EACH_THREAD (i, signal->samples / 4) {
            int4 quad = mix_instants(signal, load_instants(signal, i), 0);
            survey_add(&own, quad.x);
            survey_add(&own, quad.y);
            survey_add(&own, quad.z);
            survey_add(&own, quad.w);
        }
    } else {
        FOR_EACH_THREAD (i, signal->samples)
            survey_add(&own, any_sample(signal, i));
    }
    atomicOr(&analysis->survey.set, own.set);
    atomicOr(&analysis->survey.clear, own.clear);
    atomicOr(&analysis->survey.magnitude, own.magnitude);
    TEAM_SYNC();
}

/* A thread's quads are summed two at a time, which is all that 32 bits hold. */
TEAM void add_fixed_sums(const struct tile *tile, uint32_t start, uint32_t length, uint32_t shift,
                         uint64_t sums[MAX_FIXED_ORDER + 1])
{
    FOR_EACH_THREAD (octet, divide_up(length, OCTET)) {
        int32_t x[MAX_FIXED_ORDER + OCTET];
        uint32_t run[MAX_FIXED_ORDER + 1] = {0}, count = min_u32(length - octet * OCTET, OCTET);
        read_quads(tile_quad(tile, 2 * octet) - 1, 3, x);
        UNROLL
        for (int i = 0; i < MAX_FIXED_ORDER + OCTET; i++)
            x[i] = x[i] >> shift;
        UNROLL
        for (uint32_t i = 0; i < OCTET && i < count; i++) {
            add_fixed_residuals(x + MAX_FIXED_ORDER + i, run);
            if (i + 1 == min_u32(count, MAX_FIXED_ORDER) && start + octet == 0)
                memset(run, 0, sizeof run); /* the block's first samples do not count */
        }
        UNROLL
        for (int order = 0; order <= MAX_FIXED_ORDER; order++)
            sums[order] += run[order];
    }
}

TEAM void choose_from_all(struct analysis *analysis, struct candidate *candidate,
                          const uint64_t own[MAX_FIXED_ORDER + 1])
{
    UNROLL
    for (int i = 0; i <= MAX_FIXED_ORDER; i++) {
        atomicAdd(&analysis->fixed_sums[i][0], (uint32_t)(own[i] % FIXED_SPLIT));
        atomicAdd(&analysis->fixed_sums[i][1], (uint32_t)(own[i] / FIXED_SPLIT));
    }
    TEAM_SYNC();
    if (!TEAM_LEADER)
        return;
    uint64_t sums[MAX_FIXED_ORDER + 1];
    UNROLL
    for (int i = 0; i <= MAX_FIXED_ORDER; i++)
        sums[i] = analysis->fixed_sums[i][0] + (uint64_t)analysis->fixed_sums[i][1] * FIXED_SPLIT;
    choose_fixed_order(candidate, sums);
}

/* Segments are as short as it takes to give each thread a task, if their sums have room. */
TEAM uint32_t autocorrelation_segment(uint32_t padded, uint32_t order)
{
    uint32_t segment = MIN_SEGMENT;
    while (segment > 2 * OCTET && 2 * padded * divide_up(order, OCTET) <= TEAM_SIZE * segment &&
           2 * padded * (order + 1) <= LAG_SUMS * segment)
        segment /= 2;
    return segment;
}

/* Outside the block, any height of the window leaves the zeros as they are. */
TEAM void window_octet(struct analysis *analysis, const struct window *window, uint32_t position,
                       uint32_t octet)
{
    int4 *quads = analysis->tile.quads + 2 * octet;
    int32_t x[OCTET];
    read_quads(quads, 2, x);
    uint32_t last = min_u32(position + OCTET, window->samples) - 1;
    if (window_rise(window, position) == 1 && window_rise(window, last) == 1) {
        UNROLL
        for (uint32_t i = 0; i < OCTET; i++)
            x[i] = apply_window(window, 1, x[i]);
    } else {
        UNROLL
        for (uint32_t i = 0; i < OCTET; i++)
            x[i] = apply_window(window, window_rise(window, position + i), x[i]);
    }
    int4 first = {x[0], x[1], x[2], x[3]}, second = {x[4], x[5], x[6], x[7]};
    if (window->bits == NARROW_BITS) {
        analysis->narrow.octets[octet] = narrow_octet(first, second);
    } else {
        quads[0] = first;
        quads[1] = second;
    }
}

TEAM void add_autocorrelation(struct analysis *analysis, uint32_t start, uint32_t length,
                              uint32_t order)
{
    const struct window window = analysis->window;
    bool is_narrow = window.bits == NARROW_BITS;
    uint32_t padded = padded_length(length);
    TEAM_SYNC();
    FOR_EACH_THREAD (octet, (HISTORY + padded) / OCTET)
        window_octet(analysis, &window, start + octet * OCTET - HISTORY, octet);

    uint32_t segment = autocorrelation_segment(padded, order);
    uint32_t segments = (length + segment - 1) >> trailing_zeros(segment);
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
    if (TEAM_LEADER) {
        analysis.signal = team_signal(&round);
        memset(&analysis.survey, 0, sizeof analysis.survey);
        memset(analysis.fixed_sums, 0, sizeof analysis.fixed_sums);
    }
    TEAM_SYNC();
    const struct signal signal = analysis.signal;
    if (!round.reviewing)
        survey_signal(&analysis, &signal);
    if (TEAM_LEADER) {
        if (!round.reviewing)
            start_candidate(candidate, &round.params, &round.effort, signal.number, signal.samples,
                            &analysis.survey);
        analysis.window = make_window(candidate, &round.effort);
    }
    TEAM_SYNC();
    if (!candidate->active)
        return;

    uint32_t order = candidate->max_order;
    uint64_t fixed_sums[MAX_FIXED_ORDER + 1] = {0};
    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        uint32_t length = load_tile(&analysis.tile, &signal, start, unloaded_bits(candidate));
        if (round.effort.fixed)
            add_fixed_sums(&analysis.tile, start, length, analysis_shift(candidate), fixed_sums);
        if (order > 0)
            add_autocorrelation(&analysis, start, length, order);
    }
    TEAM_SYNC();
    if (order > 0)
        normal_from_autocorrelation(normal_of(&round, blockIdx.x), order, analysis.lags,
                                    &analysis.window);
    if (round.effort.fixed)
        choose_from_all(&analysis, candidate, fixed_sums);
}

#endif
