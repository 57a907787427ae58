/* Pipes and devices, and the waits for them, which a flag from another thread can end. */
#ifndef CUFLAC_OS_PIPE_H
#define CUFLAC_OS_PIPE_H

#include "os/cancel.h"
#include "os/file.h"

enum {
    PATIENCE_STEPS = 400 / WAIT_STEP_MS /* how long a write still waits after a cancellation */
};

struct pipe_reader {
    file_handle file;
    const atomic_bool *cancelled;
    bool is_stopping;
    size_t left; /* bytes, once it is stopping */

    /* If there is a function, a read calls it as it begins, and again at each step of its wait. */
    struct pipe_waiter {
        void (*call)(void *user);
        void *user;
    } waiter;
};

/* Serves any open file, from its position on. `cancelled` may be null. */
struct pipe_reader cf_pipe_reader(file_handle file, const atomic_bool *cancelled);

/*
 * Waits for at least one byte. A count of zero is the end. A cancellation is no failure here, since
 * a recording must keep all that has arrived: the pipe just ends after what it holds by then.
 */
int cf_pipe_read(struct pipe_reader *reader, void *to, size_t size, size_t *count);

/* Reads all of a file, or of standard input for "-", and puts a null behind it. Free `data`. */
int cf_read_all(const char *path, size_t limit, char **data, size_t *size);

/* Opens a named pipe or a device to write to it. Waits until a pipe has a reader. */
int cf_pipe_open(const char *path, const atomic_bool *cancelled, file_handle *file);

/*
 * Writes everything. A reader that has left is EPIPE, never a signal. After a cancellation, a
 * reader that takes nothing for a moment is ECANCELED.
 */
int cf_pipe_write(file_handle file, const void *data, size_t size, const atomic_bool *cancelled);

#endif
