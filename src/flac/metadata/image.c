/* Reads image headers, and gives the dimensions that flac would store for them. */
#include "flac/metadata/image.h"

#include "base/bytes.h"

#include <stdbool.h>
#include <string.h>

enum {
    PALETTE_DEPTH = 24 /* of an entry in a palette, which is what a picture block states */
};

static uint32_t png_palette_size(const uint8_t *data, size_t size)
{
    /* Each chunk is a length, a name, the content and a checksum. */
    for (uint64_t at = 8; at + 8 <= size; at += 12 + (uint64_t)load_be32(data + at))
        if (memcmp(data + at + 4, "PLTE", 4) == 0)
            return load_be32(data + at) / 3;
    return 0;
}

static void read_png(const uint8_t *data, size_t size, struct image *image)
{
    static const uint8_t channels_of_type[7] = {1, 0, 3, 0, 2, 0, 4};
    enum {
        INDEXED = 3
    };
    if (size < 26 || memcmp(data + 12, "IHDR", 4) != 0 || data[25] >= sizeof channels_of_type)
        return;
    image->width = load_be32(data + 16);
    image->height = load_be32(data + 20);
    image->depth = (uint32_t)data[24] * channels_of_type[data[25]];
    if (data[25] == INDEXED) {
        image->depth = PALETTE_DEPTH;
        image->colors = png_palette_size(data, size);
    }
}

static bool starts_jpeg_frame(uint8_t marker)
{
    return (marker & 0xF0) == 0xC0 && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
}

/* Steps over whole segments, since one of them may hold a thumbnail with a frame of its own. */
static void read_jpeg(const uint8_t *data, size_t size, struct image *image)
{
    for (size_t at = 2; at + 10 <= size;) {
        const uint8_t *segment = data + at;
        if (segment[0] != 0xFF || segment[1] == 0xFF) {
            at++;
        } else if (starts_jpeg_frame(segment[1])) {
            image->height = load_be16(segment + 5);
            image->width = load_be16(segment + 7);
            image->depth = (uint32_t)segment[4] * segment[9];
            return;
        } else {
            at += 2 + (size_t)load_be16(segment + 2);
        }
    }
}

static void read_gif(const uint8_t *data, size_t size, struct image *image)
{
    if (size < 11)
        return;
    image->width = load_le16(data + 6);
    image->height = load_le16(data + 8);
    image->depth = PALETTE_DEPTH;
    image->colors = 2u << (data[10] & 7);
}

static const struct {
    const char *signature, *mime_type;
    void (*read)(const uint8_t *data, size_t size, struct image *image);
} formats[] = {
    {"\x89PNG\r\n\x1A\n", "image/png", read_png},
    {"\xFF\xD8", "image/jpeg", read_jpeg},
    {"GIF87a", "image/gif", read_gif},
    {"GIF89a", "image/gif", read_gif},
};

struct image cf_image_inspect(const uint8_t *data, size_t size)
{
    struct image image = {0};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        size_t length = strlen(formats[i].signature);
        if (size >= length && memcmp(data, formats[i].signature, length) == 0) {
            image.mime_type = formats[i].mime_type;
            formats[i].read(data, size, &image);
        }
    }
    return image;
}
