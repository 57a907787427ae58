/* Reads and writes the ReplayGain tags of a finished FLAC file. */
#ifndef CUFLAC_BATCH_GAIN_RETAG_H
#define CUFLAC_BATCH_GAIN_RETAG_H

#include "batch/gain/loudness.h"
#include "flac/metadata/blocks.h"

#include <stdatomic.h>
#include <string.h>

/* The values of a gain's two tags. Empty where there are none. */
struct gain_text {
    char gain[32], peak[32];
};

struct gain_tags {
    struct gain_text track, album;
};

struct gain_text cf_gain_text(struct gain gain);

static inline bool same_gain(const struct gain_text *a, const struct gain_text *b)
{
    return strcmp(a->gain, b->gain) == 0 && strcmp(a->peak, b->peak) == 0;
}

struct flac_summary {
    struct gain_tags gain;
    bool has_picture, has_cue_sheet;
};

/* A quick look at a file's header. What cannot be read is left empty. */
struct flac_summary cf_summarise_flac(const char *path);

/* In place of any that the blocks have. */
cuflac_status cf_set_gain_tags(struct blocks *blocks, const struct gain_tags *tags,
                               struct error *error);

/*
 * Replaces the file with a synced copy, since a header that is rewritten in place can be torn.
 * `size` is the one that the file must have, and then the copy's.
 */
cuflac_status cf_retag(const char *path, const struct gain_tags *tags, uint64_t *size,
                       const atomic_bool *cancelled, struct error *error);

#endif
