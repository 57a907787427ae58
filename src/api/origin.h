/* Where a decoder's bytes come from: a file, memory or the caller's callbacks. */
#ifndef CUFLAC_API_ORIGIN_H
#define CUFLAC_API_ORIGIN_H

#include "base/source.h"
#include "os/pipe.h"

/* All zero is closed. An open one must not move, since `io` points to it. */
struct origin {
    struct source_io io;

    struct view memory;

    struct pipe_reader file;
    bool owns_file;

    struct callbacks {
        cuflac_read_callback read;
        cuflac_seek_callback seek;
        void *user;
        uint64_t size;
    } callbacks;
    uint64_t offset;    /* that the read callback is at, or UNKNOWN_SIZE after a failure */
    const char *failed; /* the callback that did. None is called until this is cleared */
};

/* The caller closes it also after a failure. */
cuflac_status cf_origin_open_file(struct origin *origin, const char *path, struct error *error);
void cf_origin_open_memory(struct origin *origin, struct view memory);
void cf_origin_open_callbacks(struct origin *origin, struct callbacks callbacks);
void cf_origin_close(struct origin *origin);

#endif
