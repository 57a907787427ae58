/* The public types of sample, and their conversion to and from plain integers of a depth. */
#ifndef CUFLAC_API_SAMPLE_TYPE_H
#define CUFLAC_API_SAMPLE_TYPE_H

#include "base/bytes.h"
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

#define SPECIALISED static inline __attribute__((always_inline))

enum {
    RUN_VALUES = 64 /* compilers vectorise a loop at -O2 only if its length is a constant */
};

/* A signed value of 1 to 4 bytes. The machine is little-endian: configure sees to that. */
SPECIALISED int32_t load_value(const uint8_t *from, uint32_t size)
{
    int16_t half;
    int32_t whole;
    switch (size) {
    case 1:
        return (int8_t)*from;
    case 2:
        memcpy(&half, from, sizeof half);
        return half;
    case 3:
        return (int8_t)from[2] * 65536 + load_le16(from);
    default:
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
}

/* The channels that the clip's array has for a stream with so many. */
static inline uint32_t channels_in_clip(const cuflac_clip *clip, uint32_t channels)
{
    return clip->mono ? 1 : channels;
}

/* With no address, unless the clip's samples are on a GPU. */
static inline struct gpu_pcm locate_on_gpu(const cuflac_clip *clip, uint32_t channels)
{
    int64_t size = type_size(clip->type);
    int64_t interleaved[] = {size * channels_in_clip(clip, channels), size};
    int64_t planar[] = {size, (int64_t)clip->plane_size};
    const int64_t *strides = clip->strides      ? clip->strides
                             : clip->plane_size ? planar
                                                : interleaved;
    return (struct gpu_pcm){.address = clip->on_gpu ? clip->pcm : NULL,
                            .sample_stride = strides[0],
                            .channel_stride = strides[1],
                            .type = clip->type,
                            .samples = UINT64_MAX,
                            .is_mixed = clip->mono};
}

/*
 * Turns `count` values of a scaled type into integers of the depth. False if one has no such form:
 * it is not a number, or has bits set below the depth.
 */
bool cf_scale_values(const uint8_t *from, int32_t type, size_t count, uint32_t depth, int32_t *to);

/* Turns `count` values in the form of base/pcm.h into a type that has at least their width. */
void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to);

/* The same for one channel of `count` samples, or for the mean of all channels as floats. */
void cf_widen_channel(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                      uint32_t channel, int32_t type, uint8_t *to);
void cf_mix_channels(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to);

#endif
