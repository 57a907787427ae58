/* The steps of the CPU's search for one candidate. */
#ifndef CUFLAC_CODEC_SEARCH_SUBFRAME_H
#define CUFLAC_CODEC_SEARCH_SUBFRAME_H

#include "codec/dsp/samples.h"
#include "codec/plan/rice.h"
#include "codec/plan/solve.h"

/* What a candidate keeps from one step to the next. */
struct signal_memory {
    struct samples samples;
    struct samples shifted; /* by analysis_shift, where that is not zero */
    int32_t *residual;      /* of the last LPC predictor that was tried */
    int64_t *segment_lags;  /* each segment's sums of products, which all passes share */
};

/* What the steps share. */
struct subframe_search {
    const struct dsp *dsp;
    const struct search_params *params;
    const struct effort *effort;
    struct samples windowed; /* and then the fixed predictor's residual */
    uint64_t *segment_sums;
    uint32_t *segment_peaks;
    double *solver;
    struct rice_tree tree;
};

static inline const struct samples *analysed_samples(const struct candidate *candidate,
                                                     const struct signal_memory *memory)
{
    return analysis_shift(candidate) ? &memory->shifted : &memory->samples;
}

/* For blocks of up to `block` samples. */
struct signal_memory cf_take_signal_memory(struct area *area, uint32_t block);
void cf_take_subframe_search(struct subframe_search *search, struct area *area, uint32_t block);

/* Loads and surveys the signal. */
void cf_subframe_start(struct subframe_search *search, struct candidate *candidate,
                       struct signal_memory *memory, const uint8_t *pcm, uint32_t signal,
                       uint32_t count);

/* Takes the predictor if it beats the best so far. False if the format cannot hold its residual. */
bool cf_subframe_try(struct subframe_search *search, struct candidate *candidate,
                     struct signal_memory *memory, const struct predictor *predictor);

/* Solves and tries predictors. Pass 0 also tries the fixed one. */
void cf_subframe_pass(struct subframe_search *search, struct candidate *candidate,
                      struct signal_memory *memory, uint32_t pass);

/* Follows mark_for_review, with the review's effort. */
void cf_subframe_review(struct subframe_search *search, struct candidate *candidate,
                        struct signal_memory *memory);

/* Puts the normal equations for a later pass in the solver's memory, weighted by the residual. */
void cf_weighted_normal(struct subframe_search *search, const struct candidate *candidate,
                        struct signal_memory *memory, uint32_t pass);

#endif
