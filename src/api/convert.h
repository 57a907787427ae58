/* Converts a caller's samples to the form of base/pcm.h, and checks that they fit their depth. */
#ifndef CUFLAC_API_CONVERT_H
#define CUFLAC_API_CONVERT_H

#include "base/error.h"
#include "base/pcm.h"

#include <stdbool.h>

/* The samples of one push. */
struct pushed {
    const void *const *planes; /* one for each channel, or one that interleaves them all */
    bool planar;
    int32_t type;
};

/* Converts `count` samples from number `first` on. False if one does not fit the format's depth. */
bool cf_convert(const struct pushed *pushed, size_t first, size_t count,
                const struct pcm_format *format, uint8_t *pcm);

/* After cf_convert has failed from `first` on, which is `place` in its stream: names the sample. */
cuflac_status cf_refuse_stray_sample(const struct pushed *pushed, size_t first, uint64_t place,
                                     const struct pcm_format *format, struct error *error);

#endif
