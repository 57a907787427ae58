/*
 * Chooses where a span's blocks start, in rounds. Each round proposes some blocks, a back end costs
 * them, and the shortest path over all that were costed so far gives the boundaries. The first
 * round has blocks of each scale. Later ones vary the path, by ever smaller nudges.
 */
#ifndef CUFLAC_CODEC_SEARCH_BOUNDARIES_H
#define CUFLAC_CODEC_SEARCH_BOUNDARIES_H

#include "codec/plan/params.h"
#include "codec/plan/plan.h"

enum {
    PROPOSALS_PER_FRAME = 11 /* in one round, at most, for each of max_frames */
};

struct proposal {
    uint32_t start, samples;
    uint32_t bits;    /* of its subframes. Whatever a faulty GPU puts here, the path is sound */
    uint32_t sibling; /* the number, from 1, of an earlier one with the same start, or 0 */
};

struct boundaries {
    const struct search_params *params;
    struct search_job *job;
    struct point *points;
    struct proposal *proposals;
    uint32_t first, count; /* those from `first` on are this round's */
    uint32_t nudge;
};

/* The memory that a span of this many samples needs. A multiple of 8, and 0 for a fixed size. */
size_t cf_boundaries_bytes(const struct search_params *params, uint32_t samples);

struct boundaries cf_boundaries_start(const struct search_params *params, struct search_job *job,
                                      void *memory);

/*
 * True if there is a round of proposals to be costed before the next call, and false once the job
 * has the lengths of its frames. All spans with the same parameters take as many rounds.
 */
bool cf_boundaries_propose(struct boundaries *boundaries);

/* What a frame spends beside its subframes. */
uint32_t cf_frame_overhead(uint32_t samples);

#endif
