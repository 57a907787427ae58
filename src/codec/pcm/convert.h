/*
 * Converts between the public types of sample and PCM, which is the form of base/pcm.h. Narrowing
 * makes PCM, and checks that each sample fits its depth. Widening is the way back.
 */
#ifndef CUFLAC_CODEC_PCM_CONVERT_H
#define CUFLAC_CODEC_PCM_CONVERT_H

#include "base/error.h"
#include "base/pcm.h"
#include "codec/dsp/scaling.h"

#include <stdbool.h>

/* Whether a type's values differ from the integers that FLAC stores. */
static inline bool type_is_scaled(int32_t type, uint32_t depth)
{
    return type_is_float(type) || (type & CUFLAC_LEFT_JUSTIFIED && 8 * type_size(type) != depth);
}

/* The samples that are to be narrowed. */
struct pushed {
    const void *const *planes; /* one for each channel, or one that interleaves them all */
    bool planar;
    int32_t type;
};

/*
 * Narrows `count` samples from number `first` on. False if one does not fit the format's depth.
 * Interleaved samples of a scaled type may be narrowed in place.
 */
bool cf_convert(const struct pushed *pushed, size_t first, size_t count,
                const struct pcm_format *format, uint8_t *pcm);

/* After cf_convert has failed from `first` on, which is `place` in its stream: names the sample. */
cuflac_status cf_refuse_stray_sample(const struct pushed *pushed, size_t first, uint64_t place,
                                     const struct pcm_format *format, struct error *error);

/* Turns `count` values of PCM into a type that has at least their width. */
void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to);

/* The same for one channel of `count` samples, or for the mean of all channels as floats. */
void cf_widen_channel(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                      uint32_t channel, int32_t type, uint8_t *to);
void cf_mix_channels(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to);

#endif
