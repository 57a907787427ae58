/* Measures a track, or the tracks of an album together, as ReplayGain 2 does. */
#ifndef CUFLAC_CODEC_LOUDNESS_METER_H
#define CUFLAC_CODEC_LOUDNESS_METER_H

#include "base/error.h"
#include "base/pcm.h"
#include "codec/loudness/steps.h"

struct gain {
    double decibels; /* brings the audio to -18 LUFS; 0 for silence, or under 400 ms */
    double peak;     /* 1 is full scale */
};

/* It takes about a megabyte for each hour of audio. */
struct loudness;

/* `mask` says which speakers the channels feed, as in a WAV file. Free it even if this fails. */
cuflac_status cf_loudness_new(const struct pcm_format *format, uint32_t mask,
                              struct loudness **loudness, struct error *error);
void cf_loudness_free(struct loudness *loudness);

/* Takes samples in the form of base/pcm.h. A count of zero is the end, and frees the buffers. */
cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error);

/*
 * The same for one or more samples, of which another thread has already measured the steps that
 * steps_within gives. It must have used this meter's weighting.
 */
cuflac_status cf_loudness_add_measured(struct loudness *loudness, const uint8_t *pcm,
                                       uint32_t samples, const struct piece *pieces,
                                       struct error *error);

struct weighting cf_loudness_weighting(const struct loudness *loudness);

/* Of one or more tracks together, each of which has ended. */
struct gain cf_loudness_gain(struct loudness *const *tracks, size_t count);

#endif
