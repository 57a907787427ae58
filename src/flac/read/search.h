/*
 * Finds frames in a source by their headers and checksums, without decoding any. A frame's
 * *number* is here always that of its first sample, as its header gives it.
 */
#ifndef CUFLAC_FLAC_READ_SEARCH_H
#define CUFLAC_FLAC_READ_SEARCH_H

#include "base/source.h"
#include "codec/decode/frames.h"

struct frame_place {
    uint64_t offset, number;
    uint32_t samples; /* 0 if no frame's header has been seen there */
};

/*
 * Looks at the frames that start at `first->offset`, and completes that place. `layout` comes as
 * STREAMINFO states it. If the frames show a fixed block size, it gets that as both of its bounds.
 */
cuflac_status cf_inspect_first_frames(struct source *source, struct stream_layout *layout,
                                      struct frame_place *first);

/* Where a stream's frames lie in a file that can seek. They may be within Ogg's pages. */
struct frame_range {
    struct source *file;
    const struct stream_layout *layout;
    struct frame_place first;
    struct frame_place end; /* its number is 0 if the length is unknown */
    bool may_end_sooner;    /* other streams may follow within the range */
    const uint8_t *seek_table;
    size_t seek_points;
};

/*
 * Gives the offset of the last header whose number is not beyond `number`. That is only a guess,
 * since audio can spell a header and damage can hide one. cf_walk_frames confirms it.
 */
cuflac_status cf_bisect_frames(const struct frame_range *range, uint64_t number, uint64_t *offset);

/*
 * Starts at the first header from `offset` on, and passes over frames that have a good checksum,
 * up to the one that holds `number`. Gives the last such frame, or none if the first is bad or lies
 * beyond. A pipe keeps the bytes from that frame on.
 */
cuflac_status cf_walk_frames(struct source *source, const struct stream_layout *layout,
                             uint64_t offset, uint64_t number, struct frame_place *place);

static inline bool frame_holds(const struct frame_place *place, uint64_t number)
{
    return number >= place->number && number - place->number < place->samples;
}

#endif
