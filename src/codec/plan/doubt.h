/* Tells from a searched block's plans whether the search was out of its depth. */
#ifndef CUFLAC_CODEC_PLAN_DOUBT_H
#define CUFLAC_CODEC_PLAN_DOUBT_H

#include "codec/plan/stereo.h"
#include "codec/plan/window.h"

enum {
    /* A signal of this magnitude needs an all but exact predictor to come near one bit a sample. */
    LOUD_BITS = 7,

    /* With more bits than these between signal and residual, the window's rounding shows. */
    SEEN_GAIN = WIDE_BITS - 6
};

/* Whether the best plan that an effort has found may be far from the best that there is. */
PORTABLE bool is_doubtful(const struct candidate *candidate, const struct effort *effort)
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

PORTABLE uint32_t doubt_about(const struct candidate *candidate, const struct effort *effort)
{
    if (is_doubtful(candidate, effort))
        return DOUBT_PLAN;

    /* Where a fixed predictor wins, the residual is seldom as smooth as the estimates suppose. */
    return candidate->best.type == SUBFRAME_FIXED && !effort->exact_rice ? DOUBT_BITS : NO_DOUBT;
}

/* Whether a candidate's review still has predictors to solve. */
PORTABLE bool is_under_review(const struct candidate *candidate)
{
    return candidate->doubt == DOUBT_PLAN && candidate->max_order > 0;
}

/*
 * After the last pass of `count` rivals. Doubt about the best stereo pair falls on all four
 * signals, since another pair may then win.
 */
PORTABLE void mark_doubts(struct candidate *candidates, uint32_t count, const struct effort *effort)
{
    bool joint = count == STEREO_SIGNALS;
    uint32_t mode = joint ? best_pair(candidates, false) : (uint32_t)CHANNELS_INDEPENDENT;
    uint32_t doubt = NO_DOUBT;
    for (uint32_t channel = 0; channel < (joint ? 2U : 1U); channel++)
        doubt = max_u32(doubt, doubt_about(&candidates[coded_signal(mode, channel)], effort));
    for (uint32_t i = 0; i < count; i++) {
        if (candidates[i].best.type != SUBFRAME_CONSTANT)
            candidates[i].doubt = (uint8_t)doubt;
        candidates[i].active = is_under_review(&candidates[i]);
    }
}

#endif
