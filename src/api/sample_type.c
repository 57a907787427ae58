/* Scales floats and left-justified integers. */
#include "api/sample_type.h"

#include "base/bytes.h"

#include <math.h>
#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

/* A double holds each scaled float exactly, so there is just the one rounding. */
SPECIALISED bool round_floats(const uint8_t *from, size_t size, size_t count, uint32_t depth,
                              int32_t *to)
{
    /* A sum this large has no fraction left, and has the integer in its low bits. */
    const double rounder = 0x1.8p52, scale = (double)(1u << (depth - 1));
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
        value *= scale;
        value = value > -scale ? value : -scale;
        value = (value < scale - 1 ? value : scale - 1) + rounder;
        memcpy(&to[i], &value, sizeof *to);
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
