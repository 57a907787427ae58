/* What defines a search. The same parameters and samples give the same plans on any back end. */
#ifndef CUFLAC_SEARCH_PARAMS_H
#define CUFLAC_SEARCH_PARAMS_H

#include "base/pcm.h"

#include <stdbool.h>

struct search_params {
    struct pcm_format format;
    bool variable_blocks; /* frames carry the number of a sample, not their own */
    uint32_t min_block;   /* the bounds that STREAMINFO can state before any audio is seen */
    uint32_t max_block;
};

#endif
