/* An input file: the wanted range of its audio, and the proof that it did not change meanwhile. */
#ifndef CUFLAC_BATCH_JOB_INPUT_FILE_H
#define CUFLAC_BATCH_JOB_INPUT_FILE_H

#include "batch/file_settings.h"
#include "batch/throttle.h"
#include "formats/input.h"

struct input_file {
    /* Set by the caller, with the rest zero. */
    const char *path;
    const struct file_settings *settings;
    struct throttle *throttle; /* may be null */
    struct warner warner;
    const atomic_bool *cancelled;

    struct stat stat; /* from before the first read */
    const struct input_info *info;
    uint64_t samples;  /* in the range, or 0 if that is unknown */
    uint64_t position; /* samples of the range that were read or skipped */

    int fd;
    bool is_open;
    off_t origin;
    struct input *input;
    struct share share;
    bool stops_early; /* the range ends before the input does */
};

/* Reads the header and goes to the start of the range. Close the source even if this fails. */
cuflac_status cf_input_file_open(struct input_file *source, struct error *error);
void cf_input_file_close(struct input_file *source);

/* Like cf_input_read and cf_input_skip, within the range. */
cuflac_status cf_input_file_read(struct input_file *source, uint8_t *pcm, size_t capacity,
                                 size_t *samples, struct error *error);
cuflac_status cf_input_file_skip(struct input_file *source, uint64_t samples, struct error *error);

/* Goes back to the start of the range, with a new `info`. Only for a regular file. */
cuflac_status cf_input_file_rewind(struct input_file *source, struct error *error);

bool cf_input_file_is_flac(const struct input_file *source);

/* Whether it is a regular file that its path names, so that it can be deleted or give its time. */
bool cf_input_file_is_named(const struct input_file *source);

/* The size of a regular file, or the bytes that were read from anything else. */
uint64_t cf_input_file_bytes(const struct input_file *source);

/* Fails if a regular file was written to since it was opened. */
cuflac_status cf_input_file_check_unchanged(const struct input_file *source, struct error *error);

/* Fails unless `path` still names the file that `before` describes, and that is unchanged. */
cuflac_status cf_check_unchanged(const char *path, const struct stat *before, struct error *error);

/* Reads only enough of a FLAC file to tell which container's chunks it keeps, if any. */
bool cf_peek_foreign_container(const char *path, enum container *container);

#endif
