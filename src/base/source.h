/* Gives the bytes of a file or a pipe by their offset, so that one parser can serve both. */
#ifndef CUFLAC_BASE_SOURCE_H
#define CUFLAC_BASE_SOURCE_H

#include "base/error.h"
#include "base/numbers.h"
#include "base/view.h"

#define UNKNOWN_SIZE UINT64_MAX

/* The most of a pipe that is held in memory in order to look ahead. */
#define MAX_LOOKAHEAD ((size_t)32 << 20)

enum {
    SMALL_READ = 4096, /* enough for a usual header, without reading much audio */
    VIEW_SLACK = 16    /* bytes behind a view that are safe to read, whatever they hold */
};

/* Where the bytes come from. Whatever has no known size counts as a pipe, and is read in order. */
struct source_io {
    /* Waits for at least one byte. A count of zero is the end. */
    cuflac_status (*read)(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                          struct error *error);
    void *user;
    uint64_t size; /* or UNKNOWN_SIZE */
};

struct source {
    struct source_io io;
    bool seekable;          /* a file, or a pipe whose rest is held in memory */
    uint64_t size;          /* UNKNOWN_SIZE until a pipe has ended */
    uint64_t position;      /* on a pipe, what lies before it is gone */
    size_t read_size;       /* the least that is read to fill a view */
    struct error *error;    /* where every call below reports */
    cuflac_status failure;  /* of a pipe, which cannot be asked for the same bytes again */
    cuflac_status deferred; /* a failure that its caller could not return; see cf_source_peek */

    uint8_t *buffer; /* holds `length` bytes from `offset` on */
    size_t capacity, length;
    uint64_t offset;
};

/* For bytes in memory. The view and its bytes must outlast the source. */
struct source_io cf_memory_io(struct view *bytes);

void cf_source_open(struct source *source, const struct source_io *io, struct error *error);
void cf_source_close(struct source *source);

/* Begins again at offset 0, for a pipe that will now give other bytes. */
void cf_source_restart(struct source *source);

/*
 * Shows `size` bytes, or fewer where the input ends. The view lasts until the next call. A pipe
 * keeps everything from its position to the end of the view in memory.
 */
cuflac_status cf_source_view(struct source *source, uint64_t offset, size_t size,
                             struct view *view);

/* The same, but it waits only for the first byte, and shows what has come with that. */
cuflac_status cf_source_view_some(struct source *source, uint64_t offset, size_t size,
                                  struct view *view);

/* The offset up to which the bytes can be had without waiting. */
static inline uint64_t source_arrived(const struct source *source)
{
    return source->seekable ? source->size : source->offset + source->length;
}

/* Moves the position, at most to the end. A pipe only goes forward. */
cuflac_status cf_source_seek(struct source *source, uint64_t offset);

/* Reads from the position on, straight into `to`. It gives fewer bytes only at the end. */
cuflac_status cf_source_read(struct source *source, void *to, size_t size, size_t *count);

/*
 * Takes back the last bytes that cf_source_read gave, so that they need not be read again.
 */
cuflac_status cf_source_put_back(struct source *source, struct view bytes);

/* Makes the rest of a pipe seekable, if it ends within MAX_LOOKAHEAD. */
cuflac_status cf_source_hold_rest(struct source *source);

/*
 * cf_source_view and cf_source_seek for parsers. After a failure to read, the input seems to have
 * ended. The failure is kept in `deferred`, and overrides whatever the parser then concludes.
 * cf_source_pass is false if the input ends before the offset.
 */
struct view cf_source_peek(struct source *source, uint64_t offset, uint64_t size);
bool cf_source_pass(struct source *source, uint64_t offset);

#endif
