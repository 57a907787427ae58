/*
 * A second look, on the CPU, at the few frames that the search is not made for. It follows either
 * back end, so their output stays the same.
 */
#ifndef CUFLAC_SEARCH_REVIEW_H
#define CUFLAC_SEARCH_REVIEW_H

#include "search/subframe.h"

/* The plans must be sound. Returns whether they were replaced. */
bool cf_review(struct subframe_search *search, struct signal_memory *memory,
               const struct search_params *params, const uint8_t *pcm, struct frame_plan *frame,
               struct subframe_plan *subframes);

#endif
