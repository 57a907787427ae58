/* Tells from a frame's plans whether the search was out of its depth, and then does better. */
#include "search/review.h"

#include "plan/stereo.h"

enum {
    /* A signal of this magnitude needs an all but exact predictor to come near one bit a sample. */
    LOUD_BITS = 7,

    /* With more bits than these between signal and residual, the window's rounding shows. */
    SEEN_GAIN = WIDE_BITS - 6
};

struct review {
    struct subframe_search *search;
    struct signal_memory *memory;
    const struct effort *searched; /* what gave the plans */
    const uint8_t *pcm;
    uint32_t samples;
};

static uint32_t magnitude_of(const struct review *review, uint32_t signal)
{
    const struct subframe_search *search = review->search;
    struct survey survey = search->dsp->load_signal(review->pcm, search->format, signal, 0,
                                                    review->samples, review->memory->samples.wide);
    return magnitude_bits(&survey);
}

/* The least magnitude of a signal for which such a plan may be far from the best. */
static uint32_t doubtful_magnitude(const struct review *review, const struct subframe_plan *plan)
{
    /* With hardly any residual, the size is that of the predictor, which is poorly modelled. */
    if (plan->type == SUBFRAME_LPC && plan->bits < review->samples + review->samples / 4)
        return LOUD_BITS;

    /* A predictor of a better type may have overflowed. */
    uint32_t least = UINT32_MAX;
    if (plan->type < (review->searched->max_order > 0 ? SUBFRAME_LPC : SUBFRAME_FIXED))
        least = ANALYSIS_BITS + 1;

    /* The first pass works on rounded samples, which hide a residual this small. */
    if (review->searched->passes == 0)
        least = min_u32(least, SEEN_GAIN + plan->bits / review->samples);
    return least;
}

static bool is_doubtful(const struct review *review, const struct subframe_plan *plan,
                        uint32_t signal)
{
    uint32_t least = doubtful_magnitude(review, plan);
    return plan->type != SUBFRAME_CONSTANT &&
           least < signal_depth(review->search->format, signal) &&
           magnitude_of(review, signal) >= least;
}

static bool stereo_is_doubtful(const struct review *review, uint32_t mode,
                               const struct subframe_plan *subframes)
{
    bool may_lack_side = review->search->format->depth == 32 && mode == CHANNELS_INDEPENDENT;
    return is_doubtful(review, &subframes[0], coded_signal(mode, 0)) ||
           is_doubtful(review, &subframes[1], coded_signal(mode, 1)) ||
           (may_lack_side && magnitude_of(review, SIGNAL_SIDE) == FULL_SIDE_BITS);
}

/* Starts from the signal's planned predictor, if it has one, with its bits counted exactly. */
static void recount(const struct review *review, struct candidate *candidate, uint32_t signal,
                    const struct subframe_plan *plan)
{
    cf_subframe_start(review->search, candidate, review->memory, review->pcm, signal,
                      review->samples);
    if (review->memory->samples.magnitude == FULL_SIDE_BITS)
        cf_subframe_admit_side(review->search, candidate, review->memory);
    if (plan && plan->type >= SUBFRAME_FIXED && candidate->active)
        cf_subframe_try(review->search, candidate, review->memory, &plan->predictor);
}

static void review_stereo(const struct review *review, struct frame_plan *frame,
                          struct subframe_plan *subframes)
{
    const struct subframe_plan *planned[STEREO_SIGNALS] = {NULL};
    for (uint32_t channel = 0; channel < 2; channel++)
        planned[coded_signal(frame->mode, channel)] = &subframes[channel];

    struct candidate candidates[STEREO_SIGNALS];
    for (uint32_t signal = 0; signal < STEREO_SIGNALS; signal++) {
        recount(review, &candidates[signal], signal, planned[signal]);
        cf_subframe_search_thoroughly(review->search, &candidates[signal], review->memory);
    }
    frame->mode = best_pair(candidates, false);
    for (uint32_t channel = 0; channel < 2; channel++)
        subframes[channel] = candidates[coded_signal(frame->mode, channel)].best;
}

static struct effort review_effort(const struct effort *final)
{
    struct effort effort = *final;
    effort.passes = (uint8_t)max_u32(effort.passes, 1);
    effort.reduction = (uint8_t)max_u32(effort.reduction, 75);
    effort.fixed = false;
    effort.exact_rice = true;
    return effort;
}

bool cf_review(struct subframe_search *search, struct signal_memory *memory,
               const struct search_params *params, const uint8_t *pcm, struct frame_plan *frame,
               struct subframe_plan *subframes)
{
    search->format = &params->format;
    search->effort = review_effort(&params->final);
    struct review review = {search, memory, &params->final, pcm, frame->samples};

    bool joint = signal_count(&params->format, &params->final) > params->format.channels;
    if (joint && stereo_is_doubtful(&review, frame->mode, subframes)) {
        review_stereo(&review, frame, subframes);
        return true;
    }

    /* Where a fixed predictor wins, the residual is seldom as smooth as the estimates suppose. */
    bool replaced = false;
    for (uint32_t channel = 0; channel < params->format.channels; channel++) {
        struct subframe_plan *plan = &subframes[channel];
        uint32_t signal = coded_signal(frame->mode, channel);
        bool doubtful = !joint && is_doubtful(&review, plan, signal);
        if (!doubtful && (plan->type != SUBFRAME_FIXED || params->final.exact_rice))
            continue;
        struct candidate candidate;
        recount(&review, &candidate, signal, plan);
        if (doubtful)
            cf_subframe_search_thoroughly(search, &candidate, memory);
        *plan = candidate.best;
        replaced = true;
    }
    return replaced;
}
