/* The settings of a batch, which all its files share. A run does not change them. */
#ifndef CUFLAC_BATCH_FILE_SETTINGS_H
#define CUFLAC_BATCH_FILE_SETTINGS_H

#include "base/settings.h"
#include "batch/range.h"
#include "formats/input.h"

/* The public CUFLAC_BATCH_ settings of the same names. */
struct file_settings {
    int64_t operation, dry_run, strict, require_smaller, compare;
    int64_t replace, skip_existing, make_folders, preserve_time, delete_input, replay_gain;
    int64_t container, split, folder_cover, prune, discard_metadata;
    char *mirror; /* its folder, or null */
    int64_t input_tags, foreign_metadata, ignore_chunk_sizes, decode_through_errors;
    int64_t chained_streams, channel_map, exact_float;
    int64_t raw_input, raw_big_endian, raw_unsigned, raw_size;
    struct range range;
    bool never_in_place; /* even with `replace` */

    /* From the model encoder. */
    struct pcm_format raw_format;
    const char *charset; /* the model's own, or null */
    bool ogg, verify;
};

extern const struct setting_table cf_file_settings;

struct file_settings cf_default_file_settings(void);

/* One of an encoder's settings, which is known to exist. */
int64_t cf_encoder_setting(cuflac_encoder *encoder, int32_t setting);

/* Copies what it needs from the model encoder, and fails if the settings contradict each other. */
cuflac_status cf_complete_file_settings(struct file_settings *settings, cuflac_encoder *model,
                                        struct error *error);

/* Whether the outputs are FLAC. */
bool cf_writes_flac(const struct file_settings *settings);

/* Whether the run changes any file. */
bool cf_writes_files(const struct file_settings *settings);

/* Whether the run measures loudness, and so ends the files of an album together. */
bool cf_adds_gain(const struct file_settings *settings);

/* Whether a container's other chunks are stored and restored, as they are before a deletion. */
enum foreign_mode cf_foreign_mode(const struct file_settings *settings);

/* Why an output might lack some of its input's audio, as a phrase. Null if it has all of it. */
const char *cf_why_partial(const struct file_settings *settings);

#endif
