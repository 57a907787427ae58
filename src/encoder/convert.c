/*
 * Sample conversion. One loop is compiled for each pair of sizes, over chunks of a constant length,
 * which compilers vectorise at -O2. The machine is little-endian: configure sees to that.
 */
#include "encoder/convert.h"

#include "base/bytes.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum {
    CHUNK = 64
};

SPECIALISED int32_t load_sample(const uint8_t *from, uint32_t size)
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
        return (int32_t)(load_le24(from) << 8) >> 8;
    default:
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
}

SPECIALISED void store_sample(uint8_t *to, int32_t sample, uint32_t width)
{
    uint16_t half = (uint16_t)sample;
    if (width == 2)
        memcpy(to, &half, sizeof half);
    else
        memcpy(to, &sample, width);
}

/* A sample fits a depth if this is under 2^(depth - 1). So do all whose ORed results are. */
SPECIALISED uint32_t magnitude(int32_t sample)
{
    return (uint32_t)(sample ^ sample >> 31);
}

/* A run of consecutive samples, which go to every `step`th byte. */
struct run {
    const uint8_t *from;
    uint8_t *to;
    size_t count, step;
};

SPECIALISED uint32_t convert_chunk(const uint8_t *restrict from, uint8_t *restrict to, size_t count,
                                   size_t step, uint32_t size, uint32_t width)
{
    uint32_t magnitudes = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t sample = load_sample(from + i * size, size);
        magnitudes |= magnitude(sample);
        store_sample(to + i * step, sample, width);
    }
    return magnitudes;
}

SPECIALISED uint32_t convert_sizes(struct run run, uint32_t size, uint32_t width)
{
    uint32_t magnitudes = 0;
    for (; run.step == width && run.count >= CHUNK; run.count -= CHUNK) {
        magnitudes |= convert_chunk(run.from, run.to, CHUNK, width, size, width);
        run.from += CHUNK * size;
        run.to += CHUNK * width;
    }
    return magnitudes | convert_chunk(run.from, run.to, run.count, run.step, size, width);
}

SPECIALISED uint32_t convert_size(struct run run, uint32_t size, uint32_t width)
{
    return width == 1   ? convert_sizes(run, size, 1)
           : width == 2 ? convert_sizes(run, size, 2)
           : width == 3 ? convert_sizes(run, size, 3)
                        : convert_sizes(run, size, 4);
}

static uint32_t convert_run(struct run run, uint32_t size, uint32_t width)
{
    return size == 1   ? convert_size(run, 1, width)
           : size == 2 ? convert_size(run, 2, width)
           : size == 3 ? convert_size(run, 3, width)
                       : convert_size(run, 4, width);
}

static const uint8_t *locate(const struct pushed *pushed, size_t number, uint32_t channel,
                             uint32_t channels)
{
    if (pushed->planar)
        return (const uint8_t *)pushed->planes[channel] + number * pushed->size;
    return (const uint8_t *)pushed->planes[0] + (number * channels + channel) * pushed->size;
}

bool cf_convert(const struct pushed *pushed, size_t first, size_t count,
                const struct pcm_format *format, uint8_t *pcm)
{
    uint32_t channels = format->channels, width = pcm_width(format), magnitudes = 0;
    if (pushed->planar) {
        for (uint32_t channel = 0; channel < channels; channel++) {
            struct run run = {locate(pushed, first, channel, channels), pcm + channel * width,
                              count, pcm_stride(format)};
            magnitudes |= convert_run(run, pushed->size, width);
        }
    } else if (format->depth == 8 * pushed->size) {
        memcpy(pcm, locate(pushed, first, 0, channels), count * pcm_stride(format));
    } else {
        struct run run = {locate(pushed, first, 0, channels), pcm, count * channels, width};
        magnitudes = convert_run(run, pushed->size, width);
    }
    return magnitudes >> (format->depth - 1) == 0;
}

struct stray_sample cf_find_stray_sample(const struct pushed *pushed, size_t first,
                                         const struct pcm_format *format)
{
    for (size_t number = first;; number++)
        for (uint32_t channel = 0; channel < format->channels; channel++) {
            int32_t value =
                load_sample(locate(pushed, number, channel, format->channels), pushed->size);
            if (magnitude(value) >> (format->depth - 1))
                return (struct stray_sample){number, channel, value};
        }
}
