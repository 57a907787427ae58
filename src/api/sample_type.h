/* The types of sample that the public calls take, and where a clip has its samples. */
#ifndef CUFLAC_API_SAMPLE_TYPE_H
#define CUFLAC_API_SAMPLE_TYPE_H

#include "codec/pcm/convert.h"

static inline bool type_is_known(int32_t type)
{
    int32_t plain = type & ~CUFLAC_LEFT_JUSTIFIED;
    return type_is_float(type) || (plain >= CUFLAC_S8 && plain <= CUFLAC_S32);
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

#endif
