/* Picks the candidates that need a review: those of a kind that the usual search codes poorly. */
#ifndef CUFLAC_CODEC_PLAN_TRIAGE_H
#define CUFLAC_CODEC_PLAN_TRIAGE_H

#include "codec/plan/stereo.h"
#include "codec/plan/window.h"

enum {
    /* A signal of this magnitude needs an all but exact predictor to come near one bit a sample. */
    LOUD_BITS = 7,

    /* With more bits than these between signal and residual, the window's rounding shows. */
    SEEN_GAIN = WIDE_BITS - 6
};

/* Whether the best plan that an effort has found may be far from the best that there is. */
PORTABLE bool may_be_poor(const struct candidate *candidate, const struct effort *effort)
{
    const struct subframe_plan *plan = &candidate->best;
    uint32_t samples = candidate->samples, magnitude = candidate->magnitude;
    if (plan->type == SUBFRAME_CONSTANT)
        return false;

    /* With hardly any residual, the size is that of the predictor, which is poorly modelled. */
    if (plan->type == SUBFRAME_LPC && magnitude >= LOUD_BITS &&
        plan->bits - predictor_bits(&plan->predictor, candidate->depth, plan->wasted) <
            samples + samples / 4)
        return true;

    /* A predictor of a better type may have overflowed. */
    if (magnitude > ANALYSIS_BITS &&
        plan->type < (effort->max_order > 0 ? SUBFRAME_LPC : SUBFRAME_FIXED))
        return true;

    /* The first pass works on rounded samples, which hide a residual this small. */
    return effort->passes == 0 && magnitude >= SEEN_GAIN + plan->bits / samples;
}

PORTABLE uint32_t review_needed(const struct candidate *candidate, const struct effort *effort)
{
    if (may_be_poor(candidate, effort))
        return REVIEW_PLAN;

    /* Where a fixed predictor wins, the residual is seldom as smooth as the estimates suppose. */
    return candidate->best.type == SUBFRAME_FIXED && !effort->exact_rice ? REVIEW_BITS : NO_REVIEW;
}

/* Whether a candidate's review still has predictors to solve. */
PORTABLE bool is_under_review(const struct candidate *candidate)
{
    return candidate->review == REVIEW_PLAN && candidate->max_order > 0;
}

/*
 * After the last pass of `count` competitors. If the best stereo pair needs a review, so do all
 * four signals, since another pair may then win.
 */
PORTABLE void mark_for_review(struct candidate *candidates, uint32_t count,
                              const struct effort *effort)
{
    bool joint = count == STEREO_SIGNALS;
    uint32_t mode = joint ? best_pair(candidates, false) : (uint32_t)CHANNELS_INDEPENDENT;
    uint32_t review = NO_REVIEW;
    for (uint32_t channel = 0; channel < (joint ? 2U : 1U); channel++)
        review = max_u32(review, review_needed(&candidates[coded_signal(mode, channel)], effort));
    for (uint32_t i = 0; i < count; i++) {
        if (candidates[i].best.type != SUBFRAME_CONSTANT)
            candidates[i].review = (uint8_t)review;
        candidates[i].active = is_under_review(&candidates[i]);
    }
}

#endif
