/* The review is a second search for the few candidates that need one: see codec/plan/review.h.
 * These kernels choose the candidates and their orders. The search's own kernels do the rest. */
#ifndef CUFLAC_CUDA_REVIEW_CUH
#define CUFLAC_CUDA_REVIEW_CUH

#include "codec/plan/review.h"
#include "cuda/cost.cuh"

struct reviewer {
    struct costing work;
    struct round round;
};

/* Inlined at each of its calls, this would double the time that the back end takes to compile. */
NOT_INLINED TEAM bool try_in_review(struct reviewer *reviewer, struct candidate *candidate,
                                    const struct predictor *predictor)
{
    return try_predictor(&reviewer->work, &reviewer->round, candidate, predictor);
}

TEAM struct reviewer *team_reviewer(const struct round *round)
{
    __shared__ struct reviewer reviewer;
    if (TEAM_LEADER)
        reviewer.round = *round;
    TEAM_SYNC();
    return &reviewer;
}

/* One thread looks at each set of candidates that compete: a block's stereo signals, or a channel.
 */
KERNEL void mark_kernel(const struct round round)
{
    uint32_t competitors = competitor_count(round.signals, round.params.format.channels);
    uint32_t first = thread_number() * competitors;
    if (first < round.count * round.signals)
        mark_for_review(round.candidates + first, competitors, &round.params.final);
}

/* These two have a team for each candidate. */
KERNEL void ONE_WARP open_review_kernel(const struct round round)
{
    struct candidate *candidate = &round.candidates[blockIdx.x];
    if (candidate->review != NO_REVIEW)
        open_review(team_reviewer(&round), candidate);
}

KERNEL void ONE_WARP lower_order_kernel(const struct round round)
{
    struct candidate *candidate = &round.candidates[blockIdx.x];
    if (is_under_review(candidate))
        lower_order(team_reviewer(&round), candidate);
}

#endif
