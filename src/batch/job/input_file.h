/* A file or a pipe that audio is read from, one range at a time. */
#ifndef CUFLAC_BATCH_JOB_INPUT_FILE_H
#define CUFLAC_BATCH_JOB_INPUT_FILE_H

#include "api/origin.h"
#include "batch/digest.h"
#include "batch/file_settings.h"
#include "batch/list.h"
#include "batch/throttle.h"
#include "formats/input.h"

enum {
    TRANSFER_BYTES = 1 << 16 /* at a time, where the encoder does not give the buffer */
};

struct input_file {
    /* Set by the caller, with the rest zero. */
    const char *path;
    struct origin origin; /* the caller sets its `cancelled`, or opens it */
    struct input_options options;
    uint64_t raw_size;         /* bytes to take of raw PCM, or 0 for all */
    struct throttle *throttle; /* may be null */
    bool never_seeks;          /* skipped samples are read too, so that every checksum is tested */
    bool is_digested;

    struct digest digest; /* of the samples that were read, if it `is_digested` */
    const struct input_info *info;
    uint64_t position;   /* samples that were read or skipped */
    uint64_t first, end; /* of the range. The end is RANGE_END if it is not known */

    struct input *input;
    struct ticket ticket;
};

/* An entry's input, not yet opened, to be read as the settings and its cue sheet say. */
struct input_file cf_entry_input(const struct entry *entry, const struct file_settings *settings,
                                 const atomic_bool *cancelled);

/*
 * Reads the header. Called again for a regular file, it starts afresh, with no repeated warnings.
 * Close the file even if this fails.
 */
cuflac_status cf_input_file_open(struct input_file *input, struct error *error);
void cf_input_file_close(struct input_file *input);

/* Opens only the origin, for what is not read as audio. */
cuflac_status cf_input_file_open_bytes(struct input_file *input, struct error *error);

/* Finds a range's `first` and `end`, and reads nothing. */
cuflac_status cf_input_file_resolve(struct input_file *input, const struct range *range,
                                    struct error *error);

/* Also goes forward to the start of a range, at whose end reading stops. */
cuflac_status cf_input_file_select(struct input_file *input, const struct range *range,
                                   struct error *error);

/* Each stays within the range. Skipping seeks where it can, and fails if the input ends first. */
cuflac_status cf_input_file_read(struct input_file *input, uint8_t *pcm, size_t capacity,
                                 size_t *samples, struct error *error);
cuflac_status cf_input_file_skip(struct input_file *input, uint64_t samples, struct error *error);

/* Reads all that is left, past the end of the range. */
cuflac_status cf_input_file_finish(struct input_file *input, struct error *error);

/* Of the range, or 0 if that is unknown. */
static inline uint64_t input_file_samples(const struct input_file *input)
{
    return input->end == RANGE_END ? 0 : input->end - input->first;
}

static inline bool is_flac(const struct input_info *info)
{
    return info->container == CONTAINER_FLAC || info->container == CONTAINER_OGG_FLAC;
}

/* Of the format and the samples read, if the file `is_digested`. `continuation` may be null. */
uint64_t cf_input_file_digest(const struct input_file *input,
                              const struct input_file *continuation);

/* Whether a reader refused a file for what it is, and not for any damage. */
bool cf_is_other_kind_of_file(const struct error *error, const char *path);

/* Whether it is a regular file that its path names, so that it can be deleted or give its time. */
bool cf_input_file_is_named(const struct input_file *input);

/* Whether it is a pipe or a device, whose audio may exist nowhere else. */
bool cf_input_file_is_recording(const struct input_file *input);

/* Fails if a regular file is not as `before` says, or if `by_name` and it has lost its name. */
cuflac_status cf_input_file_check_unchanged(const struct input_file *input,
                                            const struct file_info *before, bool by_name,
                                            struct error *error);

#endif
