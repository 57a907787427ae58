/* Writes a header and frames to the caller's callbacks, as native FLAC or as Ogg FLAC. */
#ifndef CUFLAC_FLAC_WRITE_MUXER_H
#define CUFLAC_FLAC_WRITE_MUXER_H

#include "flac/write/ogg.h"

struct muxer_options {
    struct header_options header;
    struct sink sink;
    bool ogg;
    bool page_for_each_frame; /* so that Ogg holds back no frame, whenever the next one comes */
    int64_t serial_number;    /* or CUFLAC_AUTO */
};

struct muxer {
    struct sink sink;
    struct header header;
    struct ogg_writer *ogg; /* null for native FLAC */
    bool page_for_each_frame;
};

/* Writes the header. `muxer` starts as zeros, and is the caller's to clear also after a failure. */
cuflac_status cf_muxer_start(struct muxer *muxer, const struct muxer_options *options,
                             struct error *error);
void cf_muxer_clear(struct muxer *muxer);

/* The most bytes that it would write for so many frames, of at most `bytes` in all. */
cuflac_status cf_muxer_bound(const struct muxer_options *options, uint64_t frames, uint64_t bytes,
                             uint64_t *bound, struct error *error);

cuflac_status cf_muxer_write(struct muxer *muxer, const struct frame_run *run, struct error *error);

/* Writes out the frames that wait for an Ogg page to fill. */
cuflac_status cf_muxer_flush(struct muxer *muxer, struct error *error);

/* Whether metadata can still be added after the start. */
bool cf_muxer_takes_late(const struct muxer *muxer);

/* CUFLAC_ERROR_ARGUMENT if the header cannot take them, which leaves it as it was. */
cuflac_status cf_muxer_add_blocks(struct muxer *muxer, const struct blocks *late,
                                  struct error *error);

/* Ends the stream. Where the output can seek, completes the header and returns to the end. */
cuflac_status cf_muxer_finish(struct muxer *muxer, const uint8_t md5[16], struct error *error);

#endif
