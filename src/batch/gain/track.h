/* What ReplayGain needs to know of one output, until its album is complete. */
#ifndef CUFLAC_BATCH_GAIN_TRACK_H
#define CUFLAC_BATCH_GAIN_TRACK_H

#include "batch/gain/retag.h"
#include "formats/info.h"

struct track {
    struct loudness *loudness;
    struct gain_text measured;

    /* From the file that had the output's name. The output has them too, until it is tagged. */
    struct gain_tags old;
};

/* Frees any track that is there. `old_output` may be null. The caller frees it, also on failure. */
cuflac_status cf_track_start(struct track **track, const struct input_info *info,
                             const char *old_output, struct error *error);
void cf_track_free(struct track *track);

#endif
