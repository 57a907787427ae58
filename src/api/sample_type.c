/* Scales floats and left-justified integers, in both directions. */
#include "api/sample_type.h"

#include <math.h>
#include <string.h>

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

bool cf_scale_values(const uint8_t *from, int32_t type, size_t count, uint32_t depth, int32_t *to)
{
    return type == CUFLAC_F32     ? round_floats(from, sizeof(float), count, depth, to)
           : type == CUFLAC_F64   ? round_floats(from, sizeof(double), count, depth, to)
           : type_size(type) == 4 ? shift_down(from, 4, count, depth, to)
                                  : shift_down(from, type_size(type), count, depth, to);
}

/* Each output is the mean of `ways` neighbouring values, and the next starts `step` values on. */
struct widening {
    uint32_t width, depth, ways, step;
    int32_t type;
};

SPECIALISED void widen_run(const uint8_t *restrict pcm, struct widening how, size_t count,
                           uint8_t *restrict to)
{
    double unit = unit_of(how.depth, how.ways);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = pcm + i * how.step * how.width;
        int32_t first = load_value(from, how.width);
        double sum = first;
        for (uint32_t way = 1; way < how.ways; way++)
            sum += load_value(from + way * how.width, how.width);
        uint64_t bits = how.ways == 1 ? from_sample(first, how.type, how.depth, unit)
                                      : from_sum(sum, how.type, unit);
        uint32_t low = (uint32_t)bits;
        if (type_size(how.type) == sizeof bits)
            memcpy(to + i * sizeof bits, &bits, sizeof bits);
        else if (type_size(how.type) == sizeof low)
            memcpy(to + i * sizeof low, &low, sizeof low);
        else
            store_bottom(to + i * type_size(how.type), low, type_size(how.type));
    }
}

/* Takes the path if `how` is as `usual` says, whose constants then make a fast loop. */
SPECIALISED bool widen_if(const uint8_t *pcm, struct widening how, struct widening usual,
                          size_t count, uint8_t *to)
{
    if (how.width != usual.width || how.ways != usual.ways || how.step != usual.step ||
        how.type != usual.type)
        return false;
    usual.depth = how.depth;
    size_t i = 0, stride = (size_t)usual.step * usual.width, size = type_size(usual.type);
    for (; i + RUN_VALUES <= count; i += RUN_VALUES)
        widen_run(pcm + i * stride, usual, RUN_VALUES, to + i * size);
    widen_run(pcm + i * stride, usual, count - i, to + i * size);
    return true;
}

SPECIALISED bool widen_usual(const uint8_t *pcm, struct widening how, uint32_t width, size_t count,
                             uint8_t *to)
{
    const int32_t left = CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED;
    return widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 2, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 2, 2, CUFLAC_F32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_F64}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, CUFLAC_S32}, count, to) ||
           widen_if(pcm, how, (struct widening){width, 0, 1, 1, left}, count, to);
}

static void widen(const uint8_t *pcm, const struct pcm_format *format, uint32_t ways, uint32_t step,
                  size_t count, int32_t type, uint8_t *to)
{
    struct widening how = {pcm_width(format), format->depth, ways, step, type};
    if (!widen_usual(pcm, how, 2, count, to) && !widen_usual(pcm, how, 3, count, to))
        widen_run(pcm, how, count, to);
}

void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to)
{
    widen(pcm, format, 1, 1, count, type, to);
}

void cf_widen_channel(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                      uint32_t channel, int32_t type, uint8_t *to)
{
    widen(pcm + (size_t)channel * pcm_width(format), format, 1, format->channels, count, type, to);
}

void cf_mix_channels(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to)
{
    widen(pcm, format, format->channels, format->channels, count, type, to);
}
