/* Where a result goes: a new file, standard output, a device or a pipe. */
#ifndef CUFLAC_BATCH_JOB_OUTPUT_H
#define CUFLAC_BATCH_JOB_OUTPUT_H

#include "os/pipe.h"
#include "os/staged.h"

enum output_kind {
    OUTPUT_NEW,      /* nothing has the name */
    OUTPUT_EXISTING, /* a regular file has it, or a link that leads nowhere */
    OUTPUT_SPECIAL,  /* a device or a named pipe */
    OUTPUT_STANDARD
};

/* What a file is like until it is complete. */
enum output_mode {
    OUTPUT_USUAL,
    OUTPUT_PRIVATE,  /* since it is to get the permissions of another file */
    OUTPUT_RECORDING /* visible as NAME.partial.flac, and not buffered */
};

struct output {
    enum output_kind kind;
    const char *path;       /* past any symbolic link */
    struct file_info found; /* what was there */
    bool seekable;
    uint64_t size;
    bool has_recording;    /* set by the writer once it holds audio that must survive a failure */
    bool may_be_from_file; /* set by the writer if that audio has stated its length */
    bool is_spool;

    struct staged staged; /* its `file` serves every kind */
    char *resolved;       /* the path, if that is a link's target */
    uint64_t origin, position;
    bool synced;
    double opened_at; /* for a recording */

    /* The bytes from `buffered_at` on, not yet written. A short file takes one system call. */
    uint8_t *buffer;
    uint64_t buffered_at;
    size_t buffered;
};

/* Sees what `path` is, and changes nothing. Close the output even if this fails. */
cuflac_status cf_output_examine(struct output **made, const char *path,
                                const atomic_bool *cancelled, struct error *error);

static inline bool is_file_output(enum output_kind kind)
{
    return kind == OUTPUT_NEW || kind == OUTPUT_EXISTING;
}

cuflac_status cf_output_open(struct output *output, enum output_mode mode, bool make_folders,
                             struct error *error);

/*
 * Opens NAME.partial.EXTENSION instead, for a reader to copy a pipe into. It lies beside the
 * output, or in the current folder if that is no file. Closing removes it, unless the status is a
 * failure.
 */
cuflac_status cf_output_open_spool(struct output *output, const char *extension, bool make_folders,
                                   struct error *error);

/* Writes at `position`, which counts from the first byte, and may be moved if it is seekable. */
cuflac_status cf_output_write(struct output *output, const uint8_t *data, size_t size,
                              struct error *error);

/* After the last write. Any later ones are not buffered. */
cuflac_status cf_output_flush(struct output *output, struct error *error);

/* After the flush: collects every late error of a file, and syncs it if asked to. */
cuflac_status cf_output_seal(struct output *output, bool sync, struct error *error);

/* After the seal: gives a file its name. */
cuflac_status cf_output_publish(struct output *output, bool replace, struct error *error);

/*
 * Frees the output, which may be null. Takes the status so far, and returns the final one. A file
 * that was not published is dropped, unless it has a recording. Then the error says where that is.
 */
cuflac_status cf_output_close(struct output *output, cuflac_status status, struct error *error);

#endif
