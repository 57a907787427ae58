/* The public types of sample, and their conversion to and from plain integers of a depth. */
#ifndef CUFLAC_API_SAMPLE_TYPE_H
#define CUFLAC_API_SAMPLE_TYPE_H

#include "base/pcm.h"
#include "codec/dsp/scaling.h"

static inline bool type_is_known(int32_t type)
{
    int32_t plain = type & ~CUFLAC_LEFT_JUSTIFIED;
    return type_is_float(type) || (plain >= CUFLAC_S8 && plain <= CUFLAC_S32);
}

/* Whether its values differ from the integers that FLAC stores. */
static inline bool type_is_scaled(int32_t type, uint32_t depth)
{
    return type_is_float(type) || (type & CUFLAC_LEFT_JUSTIFIED && 8 * type_size(type) != depth);
}

/* With no address, unless the clip's samples are on a GPU. */
static inline struct gpu_pcm locate_on_gpu(const cuflac_clip *clip, uint32_t channels)
{
    int64_t size = type_size(clip->type);
    const int64_t *strides = clip->strides ? clip->strides : (int64_t[]){size * channels, size};
    return (struct gpu_pcm){clip->on_gpu ? clip->pcm : NULL, strides[0], strides[1], clip->type};
}

/*
 * Turns `count` values of a scaled type into integers of the depth. False if one has no such form:
 * it is not a number, or has bits set below the depth.
 */
bool cf_scale_values(const uint8_t *from, int32_t type, size_t count, uint32_t depth, int32_t *to);

/* Turns `count` values in the form of base/pcm.h into a type that has at least their width. */
void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to);

#endif
