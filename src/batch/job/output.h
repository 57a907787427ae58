/* Where a result goes: a new file, standard output, a device or a pipe. */
#ifndef CUFLAC_BATCH_JOB_OUTPUT_H
#define CUFLAC_BATCH_JOB_OUTPUT_H

#include "batch/claims.h"
#include "os/staged.h"

enum output_kind {
    OUTPUT_NEW,      /* nothing has the name */
    OUTPUT_EXISTING, /* a regular file has it, or a link that leads nowhere */
    OUTPUT_SPECIAL,  /* a device or a named pipe */
    OUTPUT_STANDARD
};

struct output {
    enum output_kind kind;
    const char *path;  /* past any symbolic link */
    struct stat found; /* what was there, unless the kind is OUTPUT_NEW */
    bool seekable;
    uint64_t size;

    struct staged file; /* its `fd` serves every kind */
    char *resolved;
    uint64_t origin, position;
    bool synced;

    /* The bytes from `buffered_at` on, not yet written. A short file takes one system call. */
    uint8_t *buffer;
    uint64_t buffered_at;
    size_t buffered;
};

/* Sees what `path` is, and changes nothing. Close the output even if this fails. */
cuflac_status cf_output_examine(struct output *output, const char *path,
                                const atomic_bool *cancelled, struct error *error);

static inline bool output_is_file(const struct output *output)
{
    return output->kind == OUTPUT_NEW || output->kind == OUTPUT_EXISTING;
}

cuflac_status cf_output_open(struct output *output, mode_t mode, bool make_folders,
                             struct error *error);
cuflac_status cf_output_write(struct output *output, const uint8_t *data, size_t size,
                              struct error *error);

/* Where it is seekable. The offset counts from the first byte written. */
void cf_output_seek(struct output *output, uint64_t offset);

/* After the last write. */
cuflac_status cf_output_flush(struct output *output, struct error *error);

/* After the flush: collects every late error of a file, and syncs it if asked to. */
cuflac_status cf_output_seal(struct output *output, bool sync, struct error *error);

/* After the seal: gives a file its name. `claims` may be null. */
cuflac_status cf_output_publish(struct output *output, bool replace, struct claims *claims,
                                struct error *error);

/* Drops a file that was not published. Takes the status so far, and returns the final one. */
cuflac_status cf_output_close(struct output *output, cuflac_status status, struct error *error);

#endif
