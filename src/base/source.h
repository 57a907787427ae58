/* The bytes of a file or a pipe by offset, so that one parser serves both. */
#ifndef CUFLAC_FORMATS_SOURCE_H
#define CUFLAC_FORMATS_SOURCE_H

#include "base/error.h"
#include "base/numbers.h"

#include <stdatomic.h>
#include <stdbool.h>

#define UNKNOWN_SIZE UINT64_MAX

/* The most of a pipe that is held in memory in order to look ahead. */
#define MAX_LOOKAHEAD ((size_t)32 << 20)

struct source {
    int fd;
    bool is_pipe;
    bool seekable;     /* a file, or a pipe whose rest is held in memory */
    uint64_t origin;   /* the place in the file of offset 0 */
    uint64_t size;     /* UNKNOWN_SIZE until a pipe has ended */
    uint64_t position; /* on a pipe, what lies before it is gone */
    size_t read_ahead; /* the least that a view reads of a file */
    const atomic_bool *cancelled;
    struct error *error; /* where every call below reports */

    uint8_t *buffer; /* holds `length` bytes from `offset` on */
    size_t capacity, length;
    uint64_t offset;
};

struct view {
    const uint8_t *data;
    size_t size;
};

/* Whether the view starts with the pattern, in which '?' stands for any byte. */
bool cf_view_matches(struct view view, const char *pattern);

/* Whether it holds nothing but nulls. */
bool cf_view_is_null(struct view view);

cuflac_status cf_source_open(struct source *source, int fd, const atomic_bool *cancelled,
                             struct error *error);

/* A source of these bytes, which it copies. */
cuflac_status cf_source_open_bytes(struct source *source, struct view bytes, struct error *error);
void cf_source_close(struct source *source);

/*
 * Shows `size` bytes, or fewer where the input ends, until the next call. A pipe keeps everything
 * from its position to there in memory.
 */
cuflac_status cf_source_view(struct source *source, uint64_t offset, size_t size,
                             struct view *view);

/* Moves the position, at most to the end. A pipe only goes forward. */
cuflac_status cf_source_seek(struct source *source, uint64_t offset);

/* Reads from the position on, with no copy of what is not yet buffered. Short only at the end. */
cuflac_status cf_source_read(struct source *source, void *to, size_t size, size_t *count);

/* Makes the rest of a pipe seekable, if it ends within MAX_LOOKAHEAD. */
cuflac_status cf_source_hold_rest(struct source *source);

#endif
