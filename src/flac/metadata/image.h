/* Reads the type and dimensions of a PNG, JPEG or GIF image. */
#ifndef CUFLAC_FLAC_METADATA_IMAGE_H
#define CUFLAC_FLAC_METADATA_IMAGE_H

#include <stddef.h>
#include <stdint.h>

struct image {
    const char *mime_type; /* null for another kind of data */
    uint32_t width;        /* zero, like all below, if the header is damaged */
    uint32_t height;
    uint32_t depth;  /* bits in a pixel */
    uint32_t colors; /* in the palette, or 0 without one */
};

struct image cf_image_inspect(const uint8_t *data, size_t size);

#endif
