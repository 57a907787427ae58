/*
 * Takes the FLAC streams out of an Ogg file. libFLAC can do that too, but it passes in silence over
 * lost pages, a missing end and every stream but the first.
 */
#ifndef CUFLAC_FLAC_READ_OGG_H
#define CUFLAC_FLAC_READ_OGG_H

#include "base/source.h"
#include "flac/read/damage.h"

#include <ogg/ogg.h>

/* All zero, with the first three set, is at the start of the file. */
struct ogg_reader {
    struct source *file;
    struct damage *damage;
    bool takes_chain; /* several streams in a row are no error */

    ogg_sync_state sync;
    struct view body; /* what is left of the current page */
    bool has_stream, has_last_page, ended;
    bool at_next_stream; /* `body` is the start of the next stream of a chain */
    int serial_number;
    uint32_t next_page;
};

/*
 * A pipe of the bytes of the next stream, as native FLAC. When it has ended, either
 * `at_next_stream` is set, or the rest of the file has been checked.
 */
struct source_io cf_ogg_next_stream(struct ogg_reader *reader);
void cf_ogg_reader_clear(struct ogg_reader *reader);

#endif
