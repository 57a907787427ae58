/* Puts ReplayGain tags into a finished FLAC file. */
#ifndef CUFLAC_BATCH_GAIN_RETAG_H
#define CUFLAC_BATCH_GAIN_RETAG_H

#include "batch/gain/loudness.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

struct retag {
    struct gain track, album;
    bool has_album;
    bool only_if_missing; /* leaves alone a file that has an album gain */
    const atomic_bool *cancelled;
};

/*
 * Replaces the file with a synced copy, since a header that is rewritten in place can be torn.
 * `file` says which file `path` must name, and then describes the copy.
 */
cuflac_status cf_retag(const char *path, const struct retag *retag, struct stat *file,
                       struct error *error);

#endif
