/*
 * The first stage, with a team for each candidate: surveys the signal for wasted bits and
 * constants, picks the fixed order, and autocorrelates under the window.
 */
#ifndef CUFLAC_CUDA_ANALYSE_CUH
#define CUFLAC_CUDA_ANALYSE_CUH

#include "cuda/lags.cuh"

struct analysis {
    struct tile tile;
    int64_t lags[MAX_ORDER + 1];
    uint64_t fixed_sums[MAX_FIXED_ORDER + 1];
};

TEAM struct survey survey_signal(const struct signal *signal)
{
    struct survey own = {0, 0, 0};
    if (has_quads(signal)) {
        /* A quad that is taken twice does no harm. */
        for (uint32_t start = 0; start < signal->samples; start += TILE) {
            UNROLL
            for (uint32_t i = 0; i < RUN / 4; i++) {
                uint32_t at =
                    min_u32(start / 4 + i * WARP_SIZE + threadIdx.x, signal->samples / 4 - 1);
                int4 quad = mix_instants(signal, load_instants(signal, signal->channels, at), 0);
                survey_add(&own, quad.x);
                survey_add(&own, quad.y);
                survey_add(&own, quad.z);
                survey_add(&own, quad.w);
            }
        }
    } else {
        FOR_EACH_THREAD (i, signal->samples)
            survey_add(&own, any_sample(signal, i));
    }
    struct survey all = {team_or(own.set), team_or(own.clear), team_or(own.magnitude)};
    return all;
}

/* Adds the fixed predictors' errors on every sample of the thread's run, even at the block's ends.
 */
TEAM void add_fixed_sums(struct tile *tile, uint32_t shift, uint64_t sums[MAX_FIXED_ORDER + 1])
{
    int32_t x[HISTORY + RUN];
    uint32_t run[MAX_FIXED_ORDER + 1] = {0};
    read_own(tile, HISTORY - MAX_FIXED_ORDER, HISTORY + RUN, x);
    UNROLL
    for (int i = HISTORY - MAX_FIXED_ORDER; i < HISTORY + RUN; i++)
        x[i] = x[i] >> shift;
    UNROLL
    for (int i = HISTORY; i < HISTORY + RUN; i++)
        add_fixed_residuals(x + i, run);
    UNROLL
    for (int order = 0; order <= MAX_FIXED_ORDER; order++)
        sums[order] += run[order];
}

/* Subtracts the errors that should not count: those of the block's first four samples, and of the
 * four zeros behind the block, which are predicted from its last samples. */
TEAM void take_back_ends(struct tile *tile, uint32_t start, uint32_t samples, uint32_t shift,
                         uint64_t sums[MAX_FIXED_ORDER + 1])
{
    uint32_t behind = threadIdx.x < MAX_FIXED_ORDER ? 0 : max_u32(samples, MAX_FIXED_ORDER);
    uint32_t index = behind + threadIdx.x % MAX_FIXED_ORDER - start;
    if (threadIdx.x >= 2 * MAX_FIXED_ORDER || index >= TILE)
        return;
    int32_t x[MAX_FIXED_ORDER + 1];
    uint32_t one[MAX_FIXED_ORDER + 1] = {0};
    UNROLL
    for (uint32_t i = 0; i <= MAX_FIXED_ORDER; i++)
        x[i] = *tile_sample(tile, index + i - MAX_FIXED_ORDER) >> shift;
    add_fixed_residuals(x + MAX_FIXED_ORDER, one);
    UNROLL
    for (int order = 0; order <= MAX_FIXED_ORDER; order++)
        sums[order] -= one[order];
}

/* The samples outside the block are zeros, so the window's height there does not matter. */
TEAM void window_tile(struct tile *tile, const struct window *window, uint32_t start)
{
    int32_t x[HISTORY + RUN];
    TEAM_SYNC();
    read_own(tile, HISTORY, HISTORY + RUN, x);
    uint32_t last = min_u32(start + TILE, window->samples) - 1;
    if (window_rise(window, start) == 1 && window_rise(window, last) == 1) {
        UNROLL
        for (uint32_t i = HISTORY; i < HISTORY + RUN; i++)
            x[i] = apply_window(window, 1, x[i]);
    } else {
        UNROLL
        for (uint32_t i = HISTORY; i < HISTORY + RUN; i++)
            x[i] =
                apply_window(window, window_rise(window, run_position(start) + i - HISTORY), x[i]);
    }
    write_run(tile, x);
    FOR_EACH_THREAD (i, HISTORY) {
        int32_t *sample = tile_sample(tile, i - HISTORY);
        *sample = apply_window(window, window_rise(window, start + i - HISTORY), *sample);
    }
}

KERNEL void ONE_WARP analyse_kernel(const struct round round)
{
    __shared__ struct analysis analysis;
    struct candidate *candidate = &round.candidates[blockIdx.x];
    const struct signal signal = team_signal(&round);
    if (!round.reviewing) {
        struct survey survey = survey_signal(&signal);
        if (TEAM_LEADER)
            start_candidate(candidate, &round.params, &round.effort, signal.number, signal.samples,
                            &survey);
    }
    FOR_EACH_THREAD (i, MAX_FIXED_ORDER + 1)
        analysis.fixed_sums[i] = 0;
    TEAM_SYNC();
    if (!candidate->active)
        return;

    const struct window window = make_window(candidate, &round.effort);
    uint32_t order = candidate->max_order;
    uint32_t unloaded = unloaded_bits(candidate), shift = analysis_shift(candidate);
    uint64_t fixed_sums[MAX_FIXED_ORDER + 1] = {0};
    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        load_tile(&analysis.tile, &signal, start, unloaded);
        if (round.effort.fixed) {
            add_fixed_sums(&analysis.tile, shift, fixed_sums);
            take_back_ends(&analysis.tile, start, signal.samples, shift, fixed_sums);
        }
        if (order > 0) {
            window_tile(&analysis.tile, &window, start);
            sum_lags(&analysis.tile, order, window.bits, start > 0);
        }
    }

    UNROLL
    for (int i = 0; i <= MAX_FIXED_ORDER; i++)
        add_from_all(&analysis.fixed_sums[i], fixed_sums[i]);
    FOR_EACH_THREAD (lag, order > 0 ? order + 1 : 0)
        analysis.lags[lag] = total_at_lag(lag, 0, WARP_SIZE);
    TEAM_SYNC();
    if (order > 0)
        normal_from_autocorrelation(normal_of(&round, blockIdx.x), order, analysis.lags, &window);
    if (round.effort.fixed && TEAM_LEADER)
        choose_fixed_order(candidate, analysis.fixed_sums);
}

#endif
