/* Turns a level and the settings that override it into the search for one format. */
#ifndef CUFLAC_CODEC_SEARCH_LEVELS_H
#define CUFLAC_CODEC_SEARCH_LEVELS_H

#include "base/error.h"
#include "codec/plan/params.h"

/* The public settings of the same names, each within its range or CUFLAC_AUTO. */
struct search_request {
    int32_t level;
    int32_t blocking, block_size;
    int32_t max_lpc_order, min_partition_order, max_partition_order, max_precision;
    int32_t stereo;
    bool lax, limit_min_bitrate;
    bool no_constant, no_fixed, no_verbatim;
    uint64_t samples; /* the stream's length or a guess at it, or 0 */
    bool live;        /* no block may wait for later audio */
    uint32_t window;  /* the samples that the stream's spans may have in all, or 0 for any */
};

/* Fails if the request leaves the streamable subset without `lax`, or contradicts itself. */
cuflac_status cf_search_params(const struct search_request *request,
                               const struct pcm_format *format, struct search_params *params,
                               struct error *error);

#endif
