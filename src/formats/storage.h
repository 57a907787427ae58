/* Converts between the ways that files store samples and the form of base/pcm.h. */
#ifndef CUFLAC_FORMATS_STORAGE_H
#define CUFLAC_FORMATS_STORAGE_H

#include "base/pcm.h"

#include <stdbool.h>

enum {
    FLOAT_DEPTH = 24, /* floats are read at the depth that a 32-bit float always holds */
    MAX_STORED_WIDTH = 8
};

struct storage {
    uint32_t width; /* bytes in one sample of one channel: from pcm_width to 4 */
    bool is_float;  /* from -1 up to 1, and of a width of 4 or 8. Only read */
    bool big_endian, is_unsigned;
    bool right_justified; /* as raw PCM is. Containers put the valid bits at the top */
    bool reordered;
    uint8_t order[MAX_CHANNELS]; /* if reordered: where each of FLAC's channels is stored */
};

struct raw_layout {
    bool big_endian, is_unsigned;
};

static inline struct storage raw_storage(const struct pcm_format *format,
                                         const struct raw_layout *layout)
{
    return (struct storage){pcm_width(format), .big_endian = layout->big_endian,
                            .is_unsigned = layout->is_unsigned, .right_justified = true};
}

/* Converts stored samples to PCM in place. False if one has bits that its depth cannot hold. */
bool cf_storage_unpack(const struct storage *storage, const struct pcm_format *format,
                       uint8_t *data, size_t samples);

/* Gives values that already have the stored width and justification their sign and byte order. */
void cf_storage_pack(const struct storage *storage, const struct pcm_format *format, uint8_t *data,
                     size_t samples);

#endif
