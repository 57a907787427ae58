/* Reads and writes the ReplayGain tags of a FLAC file. */
#ifndef CUFLAC_BATCH_GAIN_RETAG_H
#define CUFLAC_BATCH_GAIN_RETAG_H

#include "codec/loudness/meter.h"
#include "flac/metadata/blocks.h"
#include "os/file.h"

#include <string.h>

enum {
    GAIN_TAG_NAMES = 5
};

/* The tags that new values replace. */
extern const char *const cf_gain_tag_names[GAIN_TAG_NAMES];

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

static inline bool same_gain_tags(const struct gain_tags *a, const struct gain_tags *b)
{
    return same_gain(&a->track, &b->track) && same_gain(&a->album, &b->album);
}

struct gain_tags cf_gain_tags(const struct blocks *blocks);

/*
 * Rewrites the header of a file that has no name yet. The tags take their room from the padding. If
 * that is too small, the frames move and `size` changes.
 */
cuflac_status cf_retag(file_handle file, uint64_t *size, const struct gain_tags *tags,
                       struct error *error);

#endif
