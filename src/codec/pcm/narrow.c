/* Turns the public types of sample into PCM. One loop is compiled for each pair of sizes. */
#include "base/numbers.h"
#include "codec/pcm/convert.h"
#include "codec/pcm/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    SCALED_SAMPLES = 512
};

/* A sample fits a depth if this is under 2^(depth - 1). ORing the results checks many at once. */
SPECIALISED uint32_t magnitude(int32_t sample)
{
    return (uint32_t)(sample ^ sample >> 31);
}

/*
 * Consecutive samples, which are stored `step` bytes apart. For planar stereo, `second` is the
 * other channel, whose samples are stored between them.
 */
struct run {
    const uint8_t *from, *second;
    uint8_t *to;
    size_t count, step;
};

/* Stores `stored` bytes. That may be more than the width if the next sample overwrites them. */
SPECIALISED uint32_t convert_one(const uint8_t *from, uint8_t *to, uint32_t size, uint32_t stored)
{
    int32_t sample = load_value(from, size);
    store_value(to, (uint32_t)sample, stored);
    return magnitude(sample);
}

/*
 * Converts `count` samples from each of `ways` channels. It stores three bytes as four, so the
 * output must have no gaps, and another sample must follow.
 */
SPECIALISED uint32_t convert_packed(const uint8_t *restrict from, const uint8_t *restrict second,
                                    uint8_t *restrict to, size_t count, uint32_t ways,
                                    uint32_t size, uint32_t width)
{
    uint32_t magnitudes = 0, stored = width == 3 ? 4 : width;
    for (size_t i = 0; i < count; i++) {
        magnitudes |= convert_one(from + i * size, to + i * ways * width, size, stored);
        if (ways == 2)
            magnitudes |= convert_one(second + i * size, to + (2 * i + 1) * width, size, stored);
    }
    return magnitudes;
}

SPECIALISED uint32_t convert_sizes(struct run run, uint32_t size, uint32_t width)
{
    size_t i = run.count > 0 && (run.second || run.step == width) ? run.count - 1 : 0;
    uint32_t magnitudes = run.second
                              ? convert_packed(run.from, run.second, run.to, i, 2, size, width)
                              : convert_packed(run.from, NULL, run.to, i, 1, size, width);
    for (; i < run.count; i++) {
        uint8_t *to = run.to + i * run.step;
        magnitudes |= convert_one(run.from + i * size, to, size, width);
        if (run.second)
            magnitudes |= convert_one(run.second + i * size, to + width, size, width);
    }
    return magnitudes;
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
    size_t size = type_size(pushed->type);
    if (pushed->planar)
        return (const uint8_t *)pushed->planes[channel] + number * size;
    return (const uint8_t *)pushed->planes[0] + (number * channels + channel) * size;
}

static bool convert_plain(const struct pushed *pushed, size_t first, size_t count,
                          const struct pcm_format *format, uint8_t *pcm)
{
    uint32_t size = type_size(pushed->type);
    uint32_t channels = format->channels, width = pcm_width(format), magnitudes = 0;
    struct run run = {locate(pushed, first, 0, channels), NULL, pcm, count, pcm_stride(format)};
    if (!pushed->planar && format->depth == 8 * size) {
        memcpy(pcm, run.from, count * run.step);
    } else if (!pushed->planar) {
        run.count *= channels;
        run.step = width;
        magnitudes = convert_run(run, size, width);
    } else if (channels == 2) {
        run.second = locate(pushed, first, 1, channels);
        magnitudes = convert_run(run, size, width);
    } else {
        for (uint32_t channel = 0; channel < channels; channel++, run.to += width) {
            run.from = locate(pushed, first, channel, channels);
            magnitudes |= convert_run(run, size, width);
        }
    }
    return magnitudes >> (format->depth - 1) == 0;
}

SPECIALISED bool round_floats(const uint8_t *from, size_t size, size_t count, uint32_t depth,
                              int32_t *to)
{
    const double scale = full_scale(depth);
    bool all_numbers = true;
    for (size_t i = 0; i < count; i++) {
        float single;
        double value;
        if (size == sizeof single) {
            memcpy(&single, from + i * size, sizeof single);
            value = single;
        } else {
            memcpy(&value, from + i * size, sizeof value);
        }
        all_numbers &= !isnan(value);
        to[i] = round_and_clip(value, scale);
    }
    return all_numbers;
}

SPECIALISED bool shift_down(const uint8_t *from, uint32_t size, size_t count, uint32_t depth,
                            int32_t *to)
{
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = load_top(from + i * size, size);
        all |= value;
        to[i] = (int32_t)value >> (32 - depth);
    }
    return all << (depth - 1) << 1 == 0;
}

/* False if a value is not a number, or has bits set below the depth. */
static bool scale_values(const uint8_t *from, int32_t type, size_t count, uint32_t depth,
                         int32_t *to)
{
    return type == CUFLAC_F32     ? round_floats(from, sizeof(float), count, depth, to)
           : type == CUFLAC_F64   ? round_floats(from, sizeof(double), count, depth, to)
           : type_size(type) == 4 ? shift_down(from, 4, count, depth, to)
           : type_size(type) == 3 ? shift_down(from, 3, count, depth, to)
                                  : shift_down(from, type_size(type), count, depth, to);
}

/* Goes by way of plain integers, a few at a time so that they stay in the cache. */
static bool convert_scaled(const struct pushed *pushed, size_t first, size_t count,
                           const struct pcm_format *format, uint8_t *pcm)
{
    int32_t values[MAX_CHANNELS * SCALED_SAMPLES];
    const void *planes[MAX_CHANNELS];
    struct pushed plain = {planes, pushed->planar, CUFLAC_S32};
    uint32_t channels = format->channels, plane_count = pushed->planar ? channels : 1;
    for (size_t done = 0, step; done < count; done += step) {
        step = (size_t)min_u64(count - done, SCALED_SAMPLES);
        for (uint32_t i = 0; i < plane_count; i++) {
            planes[i] = values + i * step;
            if (!scale_values(locate(pushed, first + done, i, channels), pushed->type,
                              step * channels / plane_count, format->depth, values + i * step))
                return false;
        }
        convert_plain(&plain, 0, step, format, pcm + done * pcm_stride(format));
    }
    return true;
}

bool cf_convert(const struct pushed *pushed, size_t first, size_t count,
                const struct pcm_format *format, uint8_t *pcm)
{
    return type_is_scaled(pushed->type, format->depth)
               ? convert_scaled(pushed, first, count, format, pcm)
               : convert_plain(pushed, first, count, format, pcm);
}

cuflac_status cf_refuse_stray_sample(const struct pushed *pushed, size_t first, uint64_t place,
                                     const struct pcm_format *format, struct error *error)
{
    struct pcm_format mono = {1, format->depth, format->rate};
    const void *stray;
    size_t i = 0;
    for (uint8_t unused[4];; i++) {
        stray = locate(pushed, first + i / format->channels, (uint32_t)(i % format->channels),
                       format->channels);
        if (!cf_convert(&(struct pushed){&stray, false, pushed->type}, 0, 1, &mono, unused))
            break;
    }
    char which[64];
    snprintf(which, sizeof which, "sample %" PRIu64 " of channel %zu", place + i / format->channels,
             i % format->channels);
    if (type_is_float(pushed->type))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s is not a number", which);
    return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                "%s is %" PRId32 ", which does not fit in %s%" PRIu32 " bits", which,
                load_value(stray, type_size(pushed->type)),
                pushed->type & CUFLAC_LEFT_JUSTIFIED ? "the top " : "", format->depth);
}
