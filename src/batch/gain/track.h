/* What ReplayGain needs to know of one output, until its album is complete. */
#ifndef CUFLAC_BATCH_GAIN_TRACK_H
#define CUFLAC_BATCH_GAIN_TRACK_H

#include "batch/gain/retag.h"
#include "formats/info.h"

struct track {
    struct loudness *loudness;
    bool is_measured;        /* all its audio has been added */
    struct gain_tags wanted; /* for the output to have */
    bool is_final;           /* its album has been measured too */
};

/* The caller frees it, also on failure. */
cuflac_status cf_track_start(struct track **track, const struct input_info *info,
                             struct error *error);
void cf_track_free(struct track *track);

#endif
