/* Finds frames in a source by their headers, without decoding them. */
#ifndef CUFLAC_FLAC_READ_HEADERS_H
#define CUFLAC_FLAC_READ_HEADERS_H

#include "base/source.h"
#include "codec/decode/frames.h"

struct frame_place {
    uint64_t offset;
    uint64_t number;  /* of the frame's first sample, according to its header */
    uint32_t samples; /* 0 if no header has been seen there */
};

/* Gives the first header that starts at `offset` or later, and before `limit`, if there is one. */
cuflac_status cf_find_header(struct source *source, const struct stream_layout *layout,
                             uint64_t offset, uint64_t limit, struct frame_place *place);

/*
 * Fills in the place of the stream's first frame, of which only the offset is given. `layout` comes
 * as STREAMINFO states it, and is corrected if the frames turn out to have a fixed block size.
 */
cuflac_status cf_inspect_first_frames(struct source *source, struct stream_layout *layout,
                                      struct frame_place *first);

/* A layout that accepts any block size, and leaves each frame's number as its header has it. */
static inline struct stream_layout any_blocks(const struct stream_layout *layout)
{
    return (struct stream_layout){layout->format, 0, UINT16_MAX};
}

#endif
