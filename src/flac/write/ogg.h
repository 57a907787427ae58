/* Wraps a FLAC stream in Ogg pages, as in section 10.1 of RFC 9639. Each page is one write. */
#ifndef CUFLAC_FLAC_WRITE_OGG_H
#define CUFLAC_FLAC_WRITE_OGG_H

#include "flac/write/header.h"
#include "flac/write/sink.h"

struct ogg_writer;

/*
 * The writer is the caller's to free, also after a failure. Its frames allocate nothing. With
 * CUFLAC_AUTO, the serial number is a hash of the header: the same stream always gets the same one,
 * and the tracks of a chain get different ones.
 */
cuflac_status cf_ogg_new(const struct header *header, int64_t serial_number, struct sink *sink,
                         struct ogg_writer **writer, struct error *error);
void cf_ogg_free(struct ogg_writer *writer);

/* The most that a native stream of `size` bytes, in so many blocks and frames, becomes. */
uint64_t cf_ogg_bound(uint64_t size, uint64_t packets);

uint32_t cf_ogg_serial_number(const struct ogg_writer *writer);

/* Writes the first `size` bytes of the header. The same blocks always make the same pages. */
cuflac_status cf_ogg_write_header(struct ogg_writer *writer, const struct header *header,
                                  size_t size, struct error *error);

cuflac_status cf_ogg_write_frame(struct ogg_writer *writer, const uint8_t *data,
                                 struct frame_size frame, struct error *error);

/* Writes out every frame so far. */
cuflac_status cf_ogg_flush(struct ogg_writer *writer, struct error *error);

/* The same, and marks the end of the stream. */
cuflac_status cf_ogg_finish(struct ogg_writer *writer, struct error *error);

#endif
