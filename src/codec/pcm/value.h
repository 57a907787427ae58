/* What the loops of both conversions are made of. */
#ifndef CUFLAC_CODEC_PCM_VALUE_H
#define CUFLAC_CODEC_PCM_VALUE_H

#include "base/bytes.h"

#include <string.h>

/* Inlined with constant sizes, a loop loses its branches, and the compiler can vectorise it. */
#define SPECIALISED static inline __attribute__((always_inline))

/* A signed value of 1 to 4 bytes. The machine is little-endian: configure sees to that. */
SPECIALISED int32_t load_value(const uint8_t *from, uint32_t size)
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
        return (int8_t)from[2] * 65536 + load_le16(from);
    default:
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
}

SPECIALISED void store_value(uint8_t *to, uint64_t bits, uint32_t size)
{
    uint16_t half = (uint16_t)bits;
    uint32_t whole = (uint32_t)bits;
    if (size == sizeof half)
        memcpy(to, &half, sizeof half);
    else if (size == sizeof whole)
        memcpy(to, &whole, sizeof whole);
    else
        memcpy(to, &bits, size);
}

#endif
