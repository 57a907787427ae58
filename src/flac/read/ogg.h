/*
 * Takes the FLAC streams out of an Ogg file. libFLAC can do that too, but it silently ignores lost
 * pages, a missing end and every stream but the first.
 */
#ifndef CUFLAC_FLAC_READ_OGG_H
#define CUFLAC_FLAC_READ_OGG_H

#include "base/source.h"

enum {
    PAGE_HEADER_SIZE = 27, /* without the table of segments */
    MAX_PAGE_SIZE = PAGE_HEADER_SIZE + 255 + 255 * 255,
    MAPPING_SIZE = 9 /* the bytes before "fLaC" in a stream's first packet */
};

/* The page that is being read. */
struct ogg_cursor {
    int serial_number;
    uint32_t next_page; /* the number that the following page must have */
    size_t left;        /* bytes of its body, which start at the file's position */
    bool is_last;
};

/* An open one must not move. Closing its `stream` closes it. */
struct ogg_reader {
    struct source *file;
    bool takes_chain; /* several streams in a row are no error */

    /*
     * A pipe of the stream's bytes, as native FLAC. When it has ended, either `next_stream` is set
     * or the rest of the file has been checked.
     */
    struct source stream;
    uint64_t next_stream; /* the file offset of a chain's next stream, or 0 */

    /*
     * Damage is found while reading ahead. It is noted here, with its offset in `stream`, and the
     * caller reports and clears it once the audio before it has been given.
     */
    const char *fault;
    uint64_t fault_offset;

    struct ogg_cursor page;
    bool has_stream, ended;
};

/* `reader` starts as zeros, and the file is at a stream's first page. */
void cf_ogg_open(struct ogg_reader *reader, struct source *file, bool takes_chain);

/* Lets `stream` go on, from offset 0, with the stream that `next_stream` has announced. */
void cf_ogg_enter_next_stream(struct ogg_reader *reader);

/* Lets it go on, from offset 0, with the stream whose first page is at `offset` in the file. */
cuflac_status cf_ogg_restart(struct ogg_reader *reader, uint64_t offset);

/* The same with the first good page from `offset` on, if that continues the stream of that number.
 */
cuflac_status cf_ogg_jump(struct ogg_reader *reader, int serial_number, uint64_t offset,
                          bool *is_found);

/* ---- For metadata that is read later. `source` is a native file, or a reader's `stream` ---- */

/* Like cf_source_seek, but in a file that can seek, the pages on the way are not read. */
cuflac_status cf_skip_to(struct source *source, uint64_t offset);

struct bookmark {
    uint64_t offset; /* in the file */
    bool is_in_ogg;
    struct ogg_cursor page;
};

/* Notes the source's position. False if its file cannot seek. */
bool cf_bookmark(const struct source *source, struct bookmark *mark);

/* Gives a source that goes on from the mark: the newly opened `file`, or the stream of `reader`. */
struct source *cf_open_at_bookmark(struct source *file, const struct bookmark *mark,
                                   struct ogg_reader *reader);

#endif
