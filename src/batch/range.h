/* The part of an input that is wanted, in flac's notation for --skip and --until. */
#ifndef CUFLAC_BATCH_RANGE_H
#define CUFLAC_BATCH_RANGE_H

#include "base/error.h"

#include <stdbool.h>

/* The end of a range that runs as far as the input does. */
#define RANGE_END UINT64_MAX

struct position {
    uint64_t samples; /* one of these two is zero */
    double seconds;
    char sign; /* '+', '-' or 0 */
};

/* All zero is the whole input. */
struct range {
    struct position skip, until;
    bool has_until;
};

/* Either text may be null. */
cuflac_status cf_range_parse(const char *skip, const char *until, struct range *range,
                             struct error *error);

bool cf_range_is_whole(const struct range *range);

/* Gives the first sample, and the one after the last or RANGE_END. `total` is 0 if unknown. */
cuflac_status cf_range_resolve(const struct range *range, uint32_t rate, uint64_t total,
                               uint64_t *first, uint64_t *end, struct error *error);

#endif
