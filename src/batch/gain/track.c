/* Starts to measure a track. */
#include "batch/gain/track.h"

#include "formats/speakers.h"

#include <stdlib.h>

cuflac_status cf_track_start(struct track **track, const struct input_info *info,
                             struct error *error)
{
    *track = calloc(1, sizeof **track);
    if (!*track)
        return FAIL_MEMORY(error);
    uint32_t mask = info->channel_mask;
    if (mask == 0)
        mask = cf_speakers_default_mask(info->format.channels);
    return cf_loudness_new(&info->format, mask, &(*track)->loudness, error);
}

void cf_track_free(struct track *track)
{
    if (track)
        cf_loudness_free(track->loudness);
    free(track);
}
