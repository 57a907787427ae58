/* A candidate is one signal of one block while it is searched, with the best plan so far. */
#ifndef CUFLAC_CODEC_PLAN_CANDIDATE_H
#define CUFLAC_CODEC_PLAN_CANDIDATE_H

#include "codec/plan/params.h"
#include "codec/plan/predictor.h"
#include "codec/plan/signal.h"
#include "cuflac.h"

enum {
    MAX_FINALISTS = 4,
    ANALYSIS_BITS = 24 /* the largest magnitude that sums of products take */
};

/* What the review is to do with a candidate. */
enum review {
    NO_REVIEW,
    REVIEW_BITS, /* count them exactly */
    REVIEW_PLAN  /* and search again */
};

struct candidate {
    uint32_t samples;
    uint32_t fixed_estimate; /* bits with the best fixed predictor, roughly */
    uint32_t unpartitioned;  /* the best plan's bits with its fewest partitions */
    uint8_t depth;           /* without the wasted bits */
    uint8_t magnitude;       /* see magnitude_bits; of the halves, if it is halved */
    bool halved; /* a side of 33 bits: predictors are solved for its halves, and suit the whole */
    uint8_t max_order;
    uint8_t fixed_order;
    uint8_t trial_count;
    uint8_t review; /* an enum review */
    bool no_fixed, no_verbatim;
    bool active;                            /* false once no more is to be tried */
    struct predictor trials[MAX_FINALISTS]; /* the last that were solved, best first */
    struct subframe_plan best;
};

PORTABLE bool is_joint(const struct pcm_format *format, const struct effort *effort)
{
    return format->channels == 2 && effort->stereo != CUFLAC_STEREO_INDEPENDENT;
}

/* A block has a candidate for each of signal_count signals, from this one on. */
PORTABLE uint32_t first_signal(const struct pcm_format *format, const struct effort *effort)
{
    return is_joint(format, effort) && effort->mid_side_only ? (uint32_t)SIGNAL_MID : 0;
}

PORTABLE uint32_t signal_count(const struct pcm_format *format, const struct effort *effort)
{
    return is_joint(format, effort) ? STEREO_SIGNALS - first_signal(format, effort)
                                    : format->channels;
}

/* How many of a block's signals compete, and so are searched together. */
PORTABLE uint32_t competitor_count(uint32_t signals, uint32_t channels)
{
    return signals > channels ? signals : 1;
}

/*
 * The bits that a predicted subframe must beat. Even where verbatim subframes are unwanted there is
 * a limit, so that a frame's size has a bound.
 */
PORTABLE uint32_t verbatim_price(bool unwanted, uint32_t depth, uint32_t wasted, uint32_t samples)
{
    return (8 + wasted + depth * samples) << unwanted;
}

/* Makes the constant or the verbatim subframe the best so far. */
PORTABLE void plan_unpredicted(struct candidate *candidate, uint8_t type)
{
    struct subframe_plan *best = &candidate->best;
    best->type = type;
    best->bits = type == SUBFRAME_CONSTANT
                     ? 8U + candidate->depth
                     : verbatim_price(candidate->no_verbatim, candidate->depth, best->wasted,
                                      candidate->samples);
    candidate->fixed_estimate = candidate->unpartitioned = best->bits;
}

PORTABLE void start_candidate(struct candidate *candidate, const struct search_params *params,
                              const struct effort *effort, uint32_t signal, uint32_t samples,
                              const struct survey *survey)
{
    bool constant = is_constant(survey) && !params->no_constant;
    uint32_t wasted = constant ? 0 : wasted_bits(survey);

    candidate->samples = samples;
    candidate->depth = (uint8_t)(signal_depth(&params->format, signal) - wasted);
    candidate->halved = magnitude_bits(survey) == FULL_SIDE_BITS;
    candidate->magnitude = (uint8_t)(magnitude_bits(survey) - candidate->halved);
    candidate->max_order = (uint8_t)min_u32(effort->max_order, samples / 3);
    candidate->fixed_order = 0;
    candidate->trial_count = 0;
    candidate->active = !constant;
    candidate->no_fixed = params->no_fixed;
    candidate->no_verbatim = params->no_verbatim;
    candidate->review = NO_REVIEW;
    candidate->best.wasted = (uint8_t)wasted;
    plan_unpredicted(candidate, constant ? SUBFRAME_CONSTANT : SUBFRAME_VERBATIM);
}

/* Sums of products are taken over the samples shifted right by this, so that they fit 64 bits. */
PORTABLE uint32_t analysis_shift(const struct candidate *candidate)
{
    return max_u32(candidate->magnitude, ANALYSIS_BITS) - ANALYSIS_BITS;
}

/*
 * Picks the fixed order from each one's sum of absolute residuals, taken over the shifted samples
 * from the fifth on.
 */
PORTABLE void choose_fixed_order(struct candidate *candidate,
                                 const uint64_t sums[MAX_FIXED_ORDER + 1])
{
    uint32_t order = 0;
    for (uint32_t i = 1; i <= MAX_FIXED_ORDER; i++)
        if (sums[i] < sums[order])
            order = i;
    candidate->fixed_order = (uint8_t)order;

    /* A Rice code spends about log2(4 * mean + 2) bits, and 1 on a zero. */
    double samples = candidate->samples;
    double mean =
        (double)(sums[order] << (analysis_shift(candidate) + candidate->halved)) / samples;
    uint32_t estimate = (uint32_t)(samples * log_two(4 * mean + 2));
    candidate->fixed_estimate = min_u32(candidate->fixed_estimate, estimate);
}

/*
 * Asked after the first LPC predictor, which on music is mostly far ahead. The estimate may be
 * too high by half a bit for each sample.
 */
PORTABLE bool fixed_may_win(const struct candidate *candidate, const struct effort *effort)
{
    return effort->fixed && !candidate->no_fixed &&
           (effort->exact_rice ||
            candidate->fixed_estimate <= candidate->unpartitioned + candidate->samples / 2);
}

/*
 * Weights settle slowly where a loud onset rules the first predictor, so there the passes go on.
 * `before` is the best plan's bits before this pass.
 */
PORTABLE bool earns_another_pass(const struct candidate *candidate, const struct effort *effort,
                                 uint32_t pass, uint32_t before)
{
    return pass < effort->passes || before - candidate->best.bits > before / 256;
}

PORTABLE uint32_t last_pass(const struct effort *effort)
{
    return (uint32_t)effort->passes + effort->extra_passes;
}

#endif
