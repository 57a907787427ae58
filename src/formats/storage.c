/*
 * Makes one pass over the samples for each way in which they differ from the form of base/pcm.h, so
 * the usual WAV file needs none. A `count` here is of values, which is samples times channels.
 */
#include "formats/storage.h"

#include "base/bytes.h"
#include "base/numbers.h"
#include "codec/pcm/convert.h"
#include "codec/pcm/value.h"

#include <string.h>

/* Reverses the bytes of each value of 2, 4 or 8 bytes in a word. */
SPECIALISED uint64_t swap_within(uint64_t word, uint32_t width)
{
    const uint64_t bytes = 0x00FF00FF00FF00FF;
    if (width == 2)
        return (word & bytes) << 8 | (word >> 8 & bytes);
    word = __builtin_bswap64(word);
    return width == 4 ? word << 32 | word >> 32 : word;
}

SPECIALISED void swap_width(uint8_t *data, size_t count, uint32_t width)
{
    uint8_t *end = data + count * width;
    for (uint64_t word; width != 3 && end - data >= 8; data += 8) {
        memcpy(&word, data, 8);
        word = swap_within(word, width);
        memcpy(data, &word, 8);
    }
    for (; data < end; data += width) {
        if (width == 4) {
            store_le32(data, load_be32(data));
        } else {
            uint8_t first = data[0];
            data[0] = data[width - 1];
            data[width - 1] = first;
        }
    }
}

static void swap_bytes(uint8_t *data, size_t count, uint32_t width)
{
    if (width == 2)
        swap_width(data, count, 2);
    else if (width == 3)
        swap_width(data, count, 3);
    else if (width > 3)
        swap_width(data, count, width);
}

static void flip_top_bits(uint8_t *data, size_t count, uint32_t width)
{
    static const uint64_t masks[] = {
        [1] = 0x8080808080808080, [2] = 0x8000800080008000, [4] = 0x8000000080000000};
    size_t size = count * width, at = 0;
    for (uint64_t word; width != 3 && at + 8 <= size; at += 8) {
        memcpy(&word, data + at, 8);
        word ^= masks[width];
        memcpy(data + at, &word, 8);
    }
    for (at += width - 1; at < size; at += width)
        data[at] ^= 0x80;
}

/* Moves values from the top of `width` bytes to the bottom of fewer. False if that drops a bit. */
static bool narrow(uint8_t *data, size_t samples, uint32_t width, const struct pcm_format *format)
{
    struct pushed stored = {&(const void *){data}, false, (int32_t)width + CUFLAC_LEFT_JUSTIFIED};
    return cf_convert(&stored, 0, samples, format, data);
}

/* Fails at the first value that is not a whole number at FLOAT_DEPTH. The scaling is exact. */
static bool narrow_floats(uint8_t *data, size_t count, uint32_t width)
{
    const double scale = 1 << (FLOAT_DEPTH - 1);
    for (size_t i = 0; i < count; i++) {
        union {
            float single;
            double twice;
        } stored;
        if (width == sizeof(float))
            memcpy(&stored, data + i * width, sizeof(float));
        else
            memcpy(&stored, data + i * width, sizeof(double));
        double value = (width == sizeof(float) ? stored.single : stored.twice) * scale;
        if (!(value >= -scale && value < scale) || (int32_t)value != value)
            return false;
        store_le24(data + i * 3, (uint32_t)(int32_t)value);
    }
    return true;
}

/*
 * For right-justified values that do not fill their top byte: adds `offset` to each, and says
 * whether all then lie within the signed range of their depth.
 */
static bool offset_top_bytes(uint8_t *data, size_t count, uint32_t width, int half, int offset)
{
    bool within = true;
    for (size_t at = width - 1; at < count * width; at += width) {
        data[at] = (uint8_t)(data[at] + offset);
        within &= (uint8_t)(data[at] + half) < 2 * half;
    }
    return within;
}

SPECIALISED void copy_channel(uint8_t *to, const uint8_t *from, size_t size, size_t stride,
                              uint32_t width)
{
    for (size_t at = 0; at < size; at += stride)
        memcpy(to + at, from + at, width);
}

static void reorder(uint8_t *data, size_t samples, const struct pcm_format *format,
                    const uint8_t *order)
{
    uint8_t before[4096];
    uint32_t width = pcm_width(format);
    size_t stride = pcm_stride(format), size;
    for (const uint8_t *end = data + samples * stride; data < end; data += size) {
        size = (size_t)min_u64((uint64_t)(end - data), sizeof before / stride * stride);
        memcpy(before, data, size);
        for (uint32_t i = 0; i < format->channels; i++) {
            uint8_t *to = data + i * width, *from = before + order[i] * width;
            if (width == 2)
                copy_channel(to, from, size, stride, 2);
            else if (width == 3)
                copy_channel(to, from, size, stride, 3);
            else
                copy_channel(to, from, size, stride, width);
        }
    }
}

/* The sign bit's value within the top byte of a right-justified sample. */
static int top_byte_half(const struct pcm_format *format)
{
    return 1 << (format->depth - 1) % 8;
}

bool cf_storage_unpack(const struct storage *storage, const struct pcm_format *format,
                       uint8_t *data, size_t samples)
{
    size_t count = samples * format->channels;
    uint32_t width = storage->width;
    bool has_spare_bits = format->depth < 8 * width;
    if (storage->big_endian)
        swap_bytes(data, count, width);
    if (has_spare_bits && storage->right_justified) {
        int half = top_byte_half(format);
        return offset_top_bytes(data, count, width, half, storage->is_unsigned ? -half : 0);
    }
    if (storage->is_unsigned)
        flip_top_bits(data, count, width);
    if (storage->is_float ? !narrow_floats(data, count, width)
                          : has_spare_bits && !narrow(data, samples, width, format))
        return false;
    if (storage->reordered)
        reorder(data, samples, format, storage->order);
    return true;
}

void cf_storage_pack(const struct storage *storage, const struct pcm_format *format, uint8_t *data,
                     size_t samples)
{
    size_t count = samples * format->channels;
    uint32_t width = storage->width;
    if (storage->is_unsigned && storage->right_justified && format->depth < 8 * width)
        (void)offset_top_bytes(data, count, width, top_byte_half(format), top_byte_half(format));
    else if (storage->is_unsigned)
        flip_top_bits(data, count, width);
    if (storage->big_endian)
        swap_bytes(data, count, width);
}
