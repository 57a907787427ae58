/* Queues the kernels of one round, in the order of the search. */
#ifndef CUFLAC_CUDA_STAGES_CUH
#define CUFLAC_CUDA_STAGES_CUH

#include "codec/plan/stereo.h"
#include "cuda/slot.cuh"

static void queue_solve(struct slot *slot, struct round *round)
{
    uint32_t width = solver_width(&round->effort, round->pass);
    dim3 groups = {width, SOLVER_THREADS / width, 1};
    launch_rows(slot, solve_kernel, divide_up(round->count * round->signals, groups.y), groups,
                groups.y * solver_stride(&round->effort, round->pass) * sizeof(double), round);
}

static void queue_passes(struct slot *slot, struct round *round)
{
    const struct effort *effort = &round->effort;
    uint32_t candidates = round->count * round->signals;
    bool compete = round->signals > round->params.format.channels && !round->reviewing;
    size_t lag_bytes = lag_sums_size(effort) * sizeof(int64_t);
    launch_round(slot, analyse_kernel, candidates, WARP_SIZE, lag_bytes, round);
    for (round->pass = 0; round->pass <= last_pass(effort); round->pass++) {
        if (compete && drops_signals(effort, round->pass))
            launch_round(slot, drop_kernel, divide_up(round->count, TEAM_SIZE), TEAM_SIZE, 0,
                         round);
        if (round->pass > 0)
            launch_round(slot, reweight_kernel, candidates, WARP_SIZE,
                         lag_bytes + normal_size(effort->max_order) * sizeof(double), round);
        if (effort->max_order > 0)
            queue_solve(slot, round);
        launch_round(slot, cost_kernel, candidates, WARP_SIZE, 0, round);
    }
}

/* Searches as many of the listed blocks, from `first` on, as a round holds. */
static void queue_round(struct slot *slot, struct round *round, uint32_t first, uint32_t listed)
{
    uint32_t room = min_u32(slot->max_candidates,
                            slot->max_normal_values / normal_size(round->effort.max_order));
    round->blocks = slot->device.blocks + first;
    round->count = min_u32(listed - first, room / round->signals);
    queue_passes(slot, round);
}

/*
 * Gathers the plans of the round that starts at block `first`, and brings their outcomes to the
 * host, with the plans if it wants them. False if the slot failed.
 */
static bool gather_plans(struct slot *slot, struct round *round, uint32_t first, bool for_host)
{
    size_t channels = round->params.format.channels;
    round->outcomes = slot->device.outcomes + first;
    round->subframes = slot->device.plans + first * channels;
    launch_round(slot, plan_kernel, round->count, TEAM_SIZE, 0, round);
    download(slot, slot->host.outcomes + first, round->outcomes,
             round->count * sizeof(struct outcome));
    if (for_host)
        download(slot, slot->host.plans + first * channels, round->subframes,
                 round->count * channels * sizeof(struct subframe_plan));
    return wait_for_slot(slot);
}

static bool review_goes_on(const struct outcome *outcomes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (outcomes[i].under_review)
            return true;
    return false;
}

/*
 * Reviews a searched round, and gathers its plans. Music seldom needs the review's passes, so they
 * are queued only if the plans say so. False if the slot failed.
 */
static bool finish_round(struct slot *slot, struct round round, uint32_t first, bool for_host)
{
    uint32_t candidates = round.count * round.signals;
    round.effort = round.params.review;
    round.reviewing = true;
    launch_round(slot, mark_kernel, divide_up(candidates, TEAM_SIZE), TEAM_SIZE, 0, &round);
    launch_round(slot, open_review_kernel, candidates, WARP_SIZE, 0, &round);
    if (!gather_plans(slot, &round, first, for_host))
        return false;
    if (!review_goes_on(slot->host.outcomes + first, round.count))
        return true;

    for (uint32_t order = round.effort.max_order; order > 0; order /= 2) {
        queue_passes(slot, &round);
        launch_round(slot, lower_order_kernel, candidates, WARP_SIZE, 0, &round);
    }
    return gather_plans(slot, &round, first, for_host);
}

#endif
