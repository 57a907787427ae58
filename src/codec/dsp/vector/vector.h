/*
 * What the routines of this folder are written on, once for every instruction set. Besides the
 * operations, a set names its TABLE and gives SETTLE, which keeps the compiler from reordering the
 * arithmetic that led to a vector.
 */
#ifndef CUFLAC_CODEC_DSP_VECTOR_VECTOR_H
#define CUFLAC_CODEC_DSP_VECTOR_VECTOR_H

#ifdef __aarch64__
#include "codec/dsp/vector/neon.h"
#else
#include "codec/dsp/vector/x86.h"
#endif

/* Into the second cache. */
INLINE void fetch(const uint8_t *at)
{
    __builtin_prefetch(at, 0, 2);
}

/* For a pass over memory that is in no cache. A processor's own prefetching stops at each page. */
INLINE void fetch_ahead(const uint8_t *at)
{
    fetch(at + 4096);
}

/* Two 16-bit values in every lane. */
INLINE i32s splat_pair(int32_t low, int32_t high)
{
    return splat((int32_t)((uint32_t)high << 16 | ((uint32_t)low & 0xFFFF)));
}

/* All ones in the first `bytes` bytes, at most a vector's. */
INLINE i32s first_bytes(uint32_t bytes)
{
    static const int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return load((const uint8_t *)edge + 64 - bytes);
}

INLINE u32s fold_lanes(i32s residual)
{
    return (u32s)residual << 1 ^ (u32s)(residual >> 31);
}

/* Adds neighbouring lanes, without overflow. */
INLINE u64s widen_pairs(u32s a)
{
    return ((u64s)a & UINT32_MAX) + ((u64s)a >> 32);
}

/* Transposes four vectors within each quarter. */
INLINE void transpose_quarters(const i32s from[4], i32s to[4])
{
    i32s low01 = zip_low_lanes(from[0], from[1]), low23 = zip_low_lanes(from[2], from[3]);
    i32s high01 = zip_high_lanes(from[0], from[1]), high23 = zip_high_lanes(from[2], from[3]);
    to[0] = zip_low_words(low01, low23);
    to[1] = zip_high_words(low01, low23);
    to[2] = zip_low_words(high01, high23);
    to[3] = zip_high_words(high01, high23);
}

/* Each lane has an array of its own. These two move four 32-bit values of each, from `offset`. */
INLINE void load_columns(const uint8_t *const arrays[], size_t offset, u32s columns[4])
{
    i32s rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        rows[i] = load_quarters(arrays + i, 4, offset);
    transpose_quarters(rows, (i32s *)columns);
}

INLINE void store_columns(uint8_t *const arrays[], size_t offset, const u32s columns[4])
{
    i32s rows[4];
    transpose_quarters((const i32s *)columns, rows);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        store_quarters(arrays + i, 4, offset, rows[i]);
}

INLINE uint32_t or_lanes(i32s a)
{
    int32_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= a[lane];
    return (uint32_t)bits;
}

#endif
