/* Queues the kernels of one round, in the order of the search. */
#ifndef CUFLAC_CUDA_STAGES_CUH
#define CUFLAC_CUDA_STAGES_CUH

#include "cuda/analyse.cuh"
#include "cuda/choose.cuh"
#include "cuda/cost.cuh"
#include "cuda/lane.cuh"
#include "cuda/review.cuh"
#include "cuda/reweight.cuh"
#include "cuda/solve.cuh"

static void queue_passes(struct lane *lane, struct round *round)
{
    const struct effort *effort = &round->effort;
    uint32_t candidates = round->count * round->signals;
    bool compete = round->signals > round->params.format.channels && !round->reviewing;
    launch(lane, analyse_kernel, candidates, TEAM_SIZE, 0, round);
    for (round->pass = 0; round->pass <= last_pass(effort); round->pass++) {
        if (compete && drops_signals(effort, round->pass))
            launch(lane, drop_kernel, divide_up(round->count, TEAM_SIZE), TEAM_SIZE, 0, round);
        if (round->pass > 0)
            launch(lane, reweight_kernel, candidates, TEAM_SIZE,
                   normal_size(effort->max_order) * sizeof(double), round);
        uint32_t solvers = solvers_per_block(effort, round->pass);
        if (effort->max_order > 0)
            launch(lane, solve_kernel, divide_up(candidates, solvers), WARP_SIZE,
                   solvers * solver_stride(effort, round->pass) * sizeof(double), round);
        launch(lane, cost_kernel, candidates, TEAM_SIZE, 0, round);
    }
}

/* Searches as many of the listed blocks, from `first` on, as a round holds. */
static void queue_round(struct lane *lane, struct round *round, uint32_t first, uint32_t listed)
{
    uint32_t room = min_u32(lane->max_candidates,
                            lane->max_normal_values / normal_size(round->effort.max_order));
    round->blocks = lane->device.blocks + first;
    round->count = min_u32(listed - first, room / round->signals);
    queue_passes(lane, round);
}

/* Brings the round's plans to the host as they stand. False if the lane failed. */
static bool fetch_plans(struct lane *lane, struct round *round)
{
    size_t subframes = (size_t)round->count * round->params.format.channels;
    launch(lane, plan_kernel, round->count, TEAM_SIZE, 0, round);
    download(lane, lane->host.outcomes, round->outcomes, round->count * sizeof(struct outcome));
    download(lane, lane->host.subframes, round->subframes,
             subframes * sizeof(struct subframe_plan));
    return wait_for_lane(lane);
}

static bool review_goes_on(const struct lane *lane, const struct round *round)
{
    for (uint32_t i = 0; i < round->count; i++)
        if (lane->host.outcomes[i].under_review)
            return true;
    return false;
}

/*
 * Reviews a searched round, and fetches its plans. Music seldom needs the review's passes, so they
 * are queued only if the plans say so. False if the lane failed.
 */
static bool finish_round(struct lane *lane, struct round round)
{
    uint32_t candidates = round.count * round.signals;
    round.effort = round.params.review;
    round.reviewing = true;
    launch(lane, mark_kernel, divide_up(candidates, TEAM_SIZE), TEAM_SIZE, 0, &round);
    launch(lane, open_review_kernel, candidates, TEAM_SIZE, 0, &round);
    if (!fetch_plans(lane, &round))
        return false;
    if (!review_goes_on(lane, &round))
        return true;

    for (uint32_t order = round.effort.max_order; order > 0; order /= 2) {
        queue_passes(lane, &round);
        launch(lane, lower_order_kernel, candidates, TEAM_SIZE, 0, &round);
    }
    return fetch_plans(lane, &round);
}

#endif
