/*
 * The review tries more predictors on a marked candidate than any level does, and works around
 * their overflows. After mark_for_review, a back end takes up the review's effort, and calls
 * open_review. Then, for as long as is_under_review, it makes all passes and calls lower_order.
 */
#ifndef CUFLAC_CODEC_PLAN_REVIEW_H
#define CUFLAC_CODEC_PLAN_REVIEW_H

#include "codec/plan/solve.h"
#include "codec/plan/triage.h"

enum {
    DAMPING_STEPS = 6
};

/*
 * The back end defines these two. The function takes the predictor if it beats the best so far, and
 * is false if the format cannot hold its residual.
 */
struct reviewer;
TEAM bool try_in_review(struct reviewer *reviewer, struct candidate *candidate,
                        const struct predictor *predictor);

/* Replaces the best plan's estimate with a count, so that others can be compared with it. */
TEAM void recount(struct reviewer *reviewer, struct candidate *candidate)
{
    if (candidate->best.type < SUBFRAME_FIXED)
        return;
    struct predictor planned = candidate->best.predictor;
    TEAM_SYNC();
    if (TEAM_LEADER)
        plan_unpredicted(candidate, SUBFRAME_VERBATIM);
    TEAM_SYNC();
    try_in_review(reviewer, candidate, &planned);
}

TEAM void try_fixed(struct reviewer *reviewer, struct candidate *candidate)
{
    for (uint32_t order = 0; order <= min_u32(MAX_FIXED_ORDER, candidate->samples - 1); order++) {
        struct predictor fixed;
        make_fixed_predictor(&fixed, order);
        try_in_review(reviewer, candidate, &fixed);
    }
}

/* No residual may be -2^31, so such a sample rules out order 0. The next thing to it may pass. */
TEAM void try_near_zero(struct reviewer *reviewer, struct candidate *candidate)
{
    for (int sign = 1; sign >= -1; sign -= 2) {
        struct predictor near_zero = {{(int16_t)sign}, 1, MAX_SHIFT, MIN_PRECISION};
        try_in_review(reviewer, candidate, &near_zero);
    }
}

/* For a candidate that is marked for either kind of review. */
TEAM void open_review(struct reviewer *reviewer, struct candidate *candidate)
{
    recount(reviewer, candidate);
    if (candidate->review != REVIEW_PLAN)
        return;
    if (!candidate->no_fixed)
        try_fixed(reviewer, candidate);
    if (candidate->best.type == SUBFRAME_VERBATIM && candidate->max_order > 0)
        try_near_zero(reviewer, candidate);
}

/* A predictor that overflows at a steep edge may pass if its older taps are weakened. */
TEAM void try_damped(struct reviewer *reviewer, struct candidate *candidate)
{
    struct predictor damped = candidate->trials[0];
    for (uint32_t step = 0; step < DAMPING_STEPS; step++) {
        double gain = 1;
        for (uint32_t i = 0; i < damped.order; i++) {
            gain *= 15.0 / 16;
            damped.coefficients[i] = (int16_t)nearest(damped.coefficients[i] * gain);
        }
        if (try_in_review(reviewer, candidate, &damped))
            return;
    }
}

/* An exact predictor often has coefficients that are all even. Halved, they predict the same. */
PORTABLE void shorten_coefficients(struct subframe_plan *plan)
{
    struct predictor *predictor = &plan->predictor;
    uint32_t set = 1U << min_u32(predictor->shift, predictor->precision - MIN_PRECISION);
    for (uint32_t i = 0; i < predictor->order; i++)
        set |= absolute_i32(predictor->coefficients[i]);
    uint32_t zeros = trailing_zeros(set);
    for (uint32_t i = 0; i < predictor->order; i++)
        predictor->coefficients[i] = (int16_t)(predictor->coefficients[i] >> zeros);
    predictor->shift = (uint8_t)(predictor->shift - zeros);
    predictor->precision = (uint8_t)(predictor->precision - zeros);
    plan->bits -= predictor->order * zeros;
}

/*
 * At least halves the limit on the order. A shorter predictor may round better than the cost model
 * expects, or not overflow.
 */
TEAM void lower_order(struct reviewer *reviewer, struct candidate *candidate)
{
    bool solved = candidate->trial_count > 0;
    if (solved && candidate->best.type != SUBFRAME_LPC)
        try_damped(reviewer, candidate);
    TEAM_SYNC();
    if (!TEAM_LEADER)
        return;
    candidate->max_order =
        (uint8_t)((solved ? candidate->trials[0].order : candidate->max_order) / 2);
    candidate->active = is_under_review(candidate);
    if (!candidate->active && candidate->best.type == SUBFRAME_LPC)
        shorten_coefficients(&candidate->best);
}

#endif
