/* Loads and stores of integers in either byte order, at any alignment. */
#ifndef CUFLAC_BASE_BYTES_H
#define CUFLAC_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint16_t load_le16(const uint8_t *from)
{
    return (uint16_t)(from[0] | from[1] << 8);
}

static inline uint32_t load_le24(const uint8_t *from)
{
    return load_le16(from) | (uint32_t)from[2] << 16;
}

static inline uint32_t load_le32(const uint8_t *from)
{
    return load_le24(from) | (uint32_t)from[3] << 24;
}

static inline uint64_t load_le64(const uint8_t *from)
{
    return load_le32(from) | (uint64_t)load_le32(from + 4) << 32;
}

static inline uint16_t load_be16(const uint8_t *from)
{
    return (uint16_t)(from[0] << 8 | from[1]);
}

static inline uint32_t load_be24(const uint8_t *from)
{
    return (uint32_t)from[0] << 16 | load_be16(from + 1);
}

static inline uint32_t load_be32(const uint8_t *from)
{
    return (uint32_t)from[0] << 24 | load_be24(from + 1);
}

static inline uint64_t load_be64(const uint8_t *from)
{
    return (uint64_t)load_be32(from) << 32 | load_be32(from + 4);
}

/* Of 0 to 8 bytes. */
static inline uint64_t load_number(const uint8_t *from, size_t size, bool big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | from[big_endian ? i : size - 1 - i];
    return number;
}

/* Each store keeps as many low bits as its name says. */

static inline void store_le16(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)value;
    to[1] = (uint8_t)(value >> 8);
}

static inline void store_le24(uint8_t *to, uint32_t value)
{
    store_le16(to, value);
    to[2] = (uint8_t)(value >> 16);
}

static inline void store_le32(uint8_t *to, uint32_t value)
{
    store_le24(to, value);
    to[3] = (uint8_t)(value >> 24);
}

static inline void store_le64(uint8_t *to, uint64_t value)
{
    store_le32(to, (uint32_t)value);
    store_le32(to + 4, (uint32_t)(value >> 32));
}

static inline void store_be16(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)(value >> 8);
    to[1] = (uint8_t)value;
}

static inline void store_be24(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)(value >> 16);
    store_be16(to + 1, value);
}

static inline void store_be32(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)(value >> 24);
    store_be24(to + 1, value);
}

static inline void store_be64(uint8_t *to, uint64_t value)
{
    store_be32(to, (uint32_t)(value >> 32));
    store_be32(to + 4, (uint32_t)value);
}

/*
 * Little-endian values of 1 to 4 bytes: loaded at the top of 32 bits, and stored from the bottom.
 * With a constant width the switches vanish.
 */
static inline __attribute__((always_inline)) uint32_t load_top(const uint8_t *from, uint32_t width)
{
    switch (width) {
    case 1:
        return (uint32_t)from[0] << 24;
    case 2:
        return (uint32_t)load_le16(from) << 16;
    case 3:
        return load_le24(from) << 8;
    default:
        return load_le32(from);
    }
}

static inline __attribute__((always_inline)) void store_bottom(uint8_t *to, uint32_t value,
                                                               uint32_t width)
{
    switch (width) {
    case 1:
        to[0] = (uint8_t)value;
        break;
    case 2:
        store_le16(to, value);
        break;
    case 3:
        store_le24(to, value);
        break;
    default:
        store_le32(to, value);
    }
}

#endif
