/* Writes a header and frames to the caller's callbacks, as native FLAC or as Ogg FLAC. */
#ifndef CUFLAC_FLAC_WRITE_MUXER_H
#define CUFLAC_FLAC_WRITE_MUXER_H

#include "flac/write/header.h"

struct muxer {
    struct sink sink;
    uint64_t origin;         /* where the stream starts in the output */
    uint64_t position, size; /* from the origin */
    struct header header;

    struct page *page; /* that is being filled; null for native FLAC */
    uint32_t serial_number;
    bool page_for_each_frame;
};

/*
 * Writes the header. `muxer` starts as zeros, and is the caller's to clear also after a failure.
 * Frames allocate nothing.
 */
cuflac_status cf_muxer_start(struct muxer *muxer, const struct muxer_options *options,
                             struct error *error);
void cf_muxer_clear(struct muxer *muxer);

/* The most bytes that it would write for so many frames, of at most `bytes` in all. */
cuflac_status cf_muxer_bound(const struct muxer_options *options, uint64_t frames, uint64_t bytes,
                             uint64_t *bound, struct error *error);

cuflac_status cf_muxer_write(struct muxer *muxer, const struct frame_run *run, struct error *error);

/* Writes out the frames that wait for an Ogg page to fill. */
cuflac_status cf_muxer_flush(struct muxer *muxer, struct error *error);

/* Ends the stream. Where the output can seek, completes the header and returns to the end. */
cuflac_status cf_muxer_finish(struct muxer *muxer, const uint8_t md5[16], struct error *error);

#endif
