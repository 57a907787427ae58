/* Measures a track, or the tracks of an album together, as ReplayGain 2 does. */
#ifndef CUFLAC_BATCH_GAIN_LOUDNESS_H
#define CUFLAC_BATCH_GAIN_LOUDNESS_H

#include "base/error.h"
#include "base/pcm.h"

struct gain {
    double decibels; /* brings the audio to -18 LUFS; 0 for silence, or under 400 ms */
    double peak;     /* 1 is full scale */
};

/* Its size does not depend on the length of the audio. */
struct loudness;

cuflac_status cf_loudness_new(const struct pcm_format *format, struct loudness **loudness,
                              struct error *error);
void cf_loudness_free(struct loudness *loudness);

/* Takes samples in the form of base/pcm.h. */
cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error);

/* Adds all that was measured of another track. */
void cf_loudness_merge(struct loudness *album, const struct loudness *track);

struct gain cf_loudness_gain(const struct loudness *loudness);

#endif
