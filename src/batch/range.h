/* The part of an input that is wanted, by samples, by time or by its cue sheet. */
#ifndef CUFLAC_BATCH_RANGE_H
#define CUFLAC_BATCH_RANGE_H

#include "formats/input.h"

/* The end of a range that runs as far as the input does. */
#define RANGE_END UINT64_MAX

struct position {
    uint64_t samples, sectors; /* only one of these three is not zero */
    double seconds;
    char sign; /* '+', '-' or 0 */
};

/* All zero is the whole input. */
struct range {
    struct position skip, until;
    bool has_until;
    bool may_end_sooner;         /* `until` may lie beyond the input */
    bool by_cue;                 /* the next two then apply instead of `skip` and `until` */
    uint64_t first_cue, end_cue; /* a track's number, and an index's in the low 32 bits */
};

static inline bool is_start(const struct position *position)
{
    return position->samples == 0 && position->sectors == 0 && position->seconds == 0;
}

/* Either text may be null. */
cuflac_status cf_range_parse(const char *skip, const char *until, struct range *range,
                             struct error *error);

/* "TRACK.INDEX-TRACK.INDEX", of which either end may be missing. */
cuflac_status cf_range_parse_cue(const char *text, struct range *range, struct error *error);

bool cf_range_is_whole(const struct range *range);

/* Extends a hash of base/hash.h by the positions of a track. */
uint64_t cf_hash_range(uint64_t hash, const struct range *range);

/* Gives the first sample, and the one after the last or RANGE_END. `total` is 0 if unknown. */
cuflac_status cf_range_resolve(const struct range *range, const struct input_info *info,
                               uint64_t total, uint64_t *first, uint64_t *end, struct error *error);

#endif
