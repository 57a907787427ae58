/* Converts a caller's samples to the form of base/pcm.h, and checks that they fit their depth. */
#ifndef CUFLAC_API_CONVERT_H
#define CUFLAC_API_CONVERT_H

#include "base/pcm.h"

#include <stdbool.h>

/* The samples of one push. */
struct pushed {
    const void *const *planes; /* one for each channel, or one that interleaves them all */
    bool planar;
    uint32_t size; /* bytes in a sample, 1 to 4 */
};

/* Converts `count` samples from number `first` on. False if one is beyond the format's depth. */
bool cf_convert(const struct pushed *pushed, size_t first, size_t count,
                const struct pcm_format *format, uint8_t *pcm);

struct stray_sample {
    size_t number;
    uint32_t channel;
    int32_t value;
};

/* After cf_convert has failed from `first` on: the first sample that is beyond the depth. */
struct stray_sample cf_find_stray_sample(const struct pushed *pushed, size_t first,
                                         const struct pcm_format *format);

#endif
