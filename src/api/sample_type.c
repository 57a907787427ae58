/* Scales floats and left-justified integers, in both directions. */
#include "api/sample_type.h"

#include "base/bytes.h"

#include <math.h>
#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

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

SPECIALISED void widen(const uint8_t *pcm, uint32_t width, uint32_t depth, size_t count,
                       int32_t type, bool is_left, uint8_t *to)
{
    uint32_t size = type_size(type), shift = is_left ? 8 * size - depth : 0;
    double unit = 1 / full_scale(depth);
    for (size_t i = 0; i < count; i++, to += size) {
        int32_t sample = (int32_t)load_top(pcm + i * width, width) >> (32 - 8 * width);
        float single = (float)sample * (float)unit;
        double value = sample * unit;
        if (type == CUFLAC_F32)
            memcpy(to, &single, sizeof single);
        else if (type == CUFLAC_F64)
            memcpy(to, &value, sizeof value);
        else
            store_bottom(to, (uint32_t)sample << shift, size);
    }
}

/* The usual types each get a loop of their own. */
SPECIALISED void widen_from(const uint8_t *pcm, uint32_t width, uint32_t depth, size_t count,
                            int32_t type, uint8_t *to)
{
    bool is_left = type & CUFLAC_LEFT_JUSTIFIED;
    if (type == CUFLAC_F32)
        widen(pcm, width, depth, count, CUFLAC_F32, false, to);
    else if (type_size(type) == 4)
        widen(pcm, width, depth, count, CUFLAC_S32, is_left, to);
    else
        widen(pcm, width, depth, count, type, is_left, to);
}

void cf_widen_values(const uint8_t *pcm, const struct pcm_format *format, size_t count,
                     int32_t type, uint8_t *to)
{
    uint32_t width = pcm_width(format);
    if (width == 2)
        widen_from(pcm, 2, format->depth, count, type, to);
    else if (width == 3)
        widen_from(pcm, 3, format->depth, count, type, to);
    else
        widen_from(pcm, width, format->depth, count, type, to);
}
