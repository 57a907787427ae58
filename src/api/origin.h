/* Where a reader's bytes come from: a file, a pipe, memory or the caller's callbacks. */
#ifndef CUFLAC_API_ORIGIN_H
#define CUFLAC_API_ORIGIN_H

#include "base/source.h"
#include "os/pipe.h"

/* All zero is closed. An open one must not move, since `io` points to it. */
struct origin {
    struct source_io io;

    /*
     * May be set before a file is opened. The flag then fails a read of a file. A pipe just ends
     * there, as it does after an error, so that its reader still gives out all that has arrived.
     * cf_origin_check_pipe tells that from a real end.
     */
    const atomic_bool *cancelled;

    file_handle file;
    bool owns_file;
    struct file_info found; /* from before the first read */
    uint64_t start;         /* standard input may be a file that has been partly read */
    struct pipe_reader pipe;
    int pipe_failure;

    struct view memory;

    struct callbacks {
        cuflac_read_callback read;
        cuflac_seek_callback seek;
        void *user;
        uint64_t size;
    } callbacks;
    uint64_t offset;    /* that the read callback is at, or UNKNOWN_SIZE after a failure */
    const char *failed; /* the callback that did. None is called until this is cleared */
};

/* "-" is standard input. The caller closes the origin also after a failure. */
cuflac_status cf_origin_open_file(struct origin *origin, const char *path, struct error *error);

/* For a file that is open already, and stays so. */
cuflac_status cf_origin_open_handle(struct origin *origin, file_handle file, struct error *error);

void cf_origin_open_memory(struct origin *origin, struct view memory);
void cf_origin_open_callbacks(struct origin *origin, struct callbacks callbacks);
void cf_origin_close(struct origin *origin);

static inline bool origin_is_open(const struct origin *origin)
{
    return origin->io.read != NULL;
}

/* Fails if a pipe was ended by an error or by `cancelled`. */
cuflac_status cf_origin_check_pipe(const struct origin *origin, struct error *error);

#endif
