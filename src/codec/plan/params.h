/* What defines a search. The same parameters and samples give the same plans on any back end. */
#ifndef CUFLAC_CODEC_PLAN_PARAMS_H
#define CUFLAC_CODEC_PLAN_PARAMS_H

#include "base/pcm.h"
#include "codec/plan/portable.h"

enum {
    MIN_BLOCK = 16,
    MIN_SEGMENT = 64,
    MAX_SEGMENT = 128,
    BOUNDARY_STEP = 64 /* searched blocks start on multiples of it, so they can have partitions */
};

/* ffmpeg reads a frame's number in at most 31 bits, and ends the stream at a longer one. */
#define FFMPEG_VARIABLE_SAMPLES ((uint64_t)1 << 31)

/* How hard one block is searched. */
struct effort {
    uint8_t max_order; /* of LPC; 0 leaves it out */
    uint8_t max_precision;
    uint8_t taper;        /* the part of the window that tapers, in hundredths */
    uint8_t segment;      /* samples that share a weight: MIN_SEGMENT or MAX_SEGMENT */
    uint8_t passes;       /* how often the predictor is solved again with new weights */
    uint8_t extra_passes; /* more of them, for as long as each gains much */
    uint8_t reduction; /* LLL's delta in hundredths, from the last sure pass on; 0 leaves it out */
    uint8_t finalists; /* roundings of the last predictor that are costed: 1 to 4 */
    uint8_t min_partition_order, max_partition_order;
    uint8_t min_partition; /* samples; gives way to min_partition_order */
    uint8_t stereo;        /* a CUFLAC_STEREO_ value */
    uint8_t stereo_margin; /* in thousandths: a pair this far behind the best gets no more passes */
    bool mid_side_only;    /* left and right are not tried */
    bool fixed;            /* try the best fixed predictor */
    bool exact_rice;       /* count the residual's bits, where otherwise they are estimated */
};

struct search_params {
    struct pcm_format format;
    bool variable_blocks; /* frames carry the number of a sample, not their own */
    bool takes_any_size;  /* a caller who has audio at hand may ask cf_best_block_size */
    bool limit_min_bitrate;
    bool no_constant, no_fixed, no_verbatim; /* subframes to avoid, for testing decoders */
    uint32_t min_block; /* the bounds that STREAMINFO can state before any audio is seen */
    uint32_t max_block;

    /*
     * A stream is cut into spans of `span` samples, and each is searched alone. Its blocks have
     * from `grid` to `max_block` samples, unless it ends first. Where that leaves a choice,
     * boundaries are moved by nudges that halve: see search/boundaries.h.
     */
    uint32_t span, grid;
    uint32_t first_nudge, last_nudge;

    struct effort estimate; /* costs the blocks that are proposed */
    struct effort final;    /* plans the chosen blocks */
    struct effort review;   /* searches again where those plans may be poor */
};

static inline bool sizes_vary(const struct search_params *params)
{
    return params->grid < params->max_block;
}

static inline uint32_t nudge_count(const struct search_params *params)
{
    return bit_length(params->first_nudge / params->last_nudge);
}

/* The most frames that `samples` can become. */
static inline uint32_t max_frames(const struct search_params *params, uint32_t samples)
{
    return (samples + params->grid - 1) / params->grid;
}

#endif
