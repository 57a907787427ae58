/*
 * Takes the FLAC streams out of an Ogg file. libFLAC can do that too, but it passes in silence over
 * lost pages, a missing end and every stream but the first.
 */
#ifndef CUFLAC_FLAC_READ_OGG_H
#define CUFLAC_FLAC_READ_OGG_H

#include "base/source.h"
#include "flac/read/damage.h"

#include <ogg/ogg.h>

enum {
    LONGEST_PAGE = 27 + 255 + 255 * 255
};

/* All zero, with the first three set, is at the file's position. */
struct ogg_reader {
    struct source *file;
    struct damage *damage;
    bool takes_chain; /* several streams in a row are no error */

    ogg_sync_state sync;
    struct view body; /* what is left of the current page */
    uint64_t given;   /* the offset that the pipe of the stream's bytes has reached */
    bool has_stream, has_last_page, ended;
    bool at_next_stream;    /* `body` is the start of the next stream of a chain */
    uint64_t stream_offset; /* of the first page of the stream that began last */
    int serial_number;
    uint32_t next_page;
};

/*
 * A pipe of the bytes of a stream, as native FLAC. When it has ended, either `at_next_stream` is
 * set, and the pipe goes on once that is cleared, or the rest of the file has been checked.
 */
struct source_io cf_ogg_stream_io(struct ogg_reader *reader);
void cf_ogg_reader_clear(struct ogg_reader *reader);

/* The offset in the file behind the current page. */
uint64_t cf_ogg_page_end(const struct ogg_reader *reader);

/* Goes on at the offset of a stream's first page, as if the file started there. */
cuflac_status cf_ogg_restart(struct ogg_reader *reader, uint64_t offset);

/* Goes on with the first sound page from `offset` on, if the present stream goes on in that. */
cuflac_status cf_ogg_jump(struct ogg_reader *reader, uint64_t offset, bool *is_found);

#endif
