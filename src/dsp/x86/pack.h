/* Vector routines for a frame's bytes: Rice codes and the checksum. */
#ifndef CUFLAC_DSP_X86_PACK_H
#define CUFLAC_DSP_X86_PACK_H

#include "dsp/x86/vector.h"

INLINE u64s swap_neighbours(u64s a)
{
    return (u64s)NATIVE(unpackhi_epi64)((native)a, (native)a);
}

INLINE bool all_fit(u64s lengths)
{
    return !any_bits((i32s)(lengths + (63 - MAX_PUT_BITS)), splat(~63));
}

/* Writes every `step`th code. They go through memory, which is cheaper than picking lanes. */
INLINE void put_lanes(struct bit_writer *writer, u64s codes, u64s lengths, int step)
{
    uint64_t stored[2][LANES / 2];
    store(stored[0], (i32s)codes);
    store(stored[1], (i32s)lengths);
    __asm__("" : "+m"(stored));
#pragma GCC unroll 8
    for (int i = 0; i < LANES / 2; i += step)
        put_bits(writer, stored[0][i], (uint32_t)stored[1][i]);
}

/* Joins the codes in fours, or else in pairs, so that the serial part has fewer to write. */
static void put_residual(struct bit_writer *writer, const int32_t *residual, uint32_t count,
                         uint32_t parameter)
{
    struct bit_writer local = *writer;
    u32s stop = (u32s)splat(1 << parameter), shift = (u32s)splat((int32_t)parameter);
    for (uint32_t i = 0; i < count; i += LANES) {
        /* Lanes past the end get codes of no length. */
        uint32_t used = min_u32(count - i, LANES);
        u32s mask = (u32s)first_bytes(4 * used);
        u32s folded = fold_lanes(load(residual + i));
        u32s zeros = (u32s)NATIVE(min_epu32)((native)(folded >> shift), (native)splat(64));
        u64s lengths = (u64s)((zeros + shift + 1) & mask);
        u64s codes = (u64s)(((folded & (stop - 1)) | stop) & mask);

        u64s pair_lengths = widen_pairs((u32s)lengths);
        u64s pairs =
            (u64s)NATIVE(sllv_epi64)((native)(codes & UINT32_MAX), (native)(lengths >> 32)) |
            codes >> 32;
        u64s next_lengths = swap_neighbours(pair_lengths);
        u64s four_lengths =
            next_lengths + (u64s)NATIVE(unpacklo_epi64)((native)pair_lengths, (native)pair_lengths);
        if (all_fit(four_lengths)) {
            u64s first = (u64s)NATIVE(sllv_epi64)((native)pairs, (native)next_lengths);
            put_lanes(&local, first | swap_neighbours(pairs), four_lengths, 2);
        } else if (all_fit(pair_lengths)) {
            put_lanes(&local, pairs, pair_lengths, 1);
        } else {
            for (uint32_t j = 0; j < used; j++)
                put_rice(&local, fold(residual[i + j]), parameter);
        }
    }
    *writer = local;
}

INLINE __m128i reverse_bytes(__m128i a)
{
    return _mm_shuffle_epi8(a, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

INLINE __m128i load_polynomial(const uint8_t *data)
{
    return reverse_bytes(_mm_loadu_si128((const void *)data));
}

/* A polynomial with the remainder of a * x^n + next. `powers` has those of x^(n + 64) and x^n. */
INLINE __m128i fold_onto(__m128i a, __m128i powers, __m128i next)
{
    return _mm_clmulepi64_si128(a, powers, 0x00) ^ _mm_clmulepi64_si128(a, powers, 0x11) ^ next;
}

/* Folds the data to 16 bytes with the same remainder, and leaves those and the tail to plain C. */
static uint16_t crc16(const uint8_t *data, size_t size)
{
    if (size < 64)
        return cf_dsp_c.crc16(data, size);
    const __m128i by_512 = _mm_set_epi64x(0x1446, 0x8107), by_128 = _mm_set_epi64x(0x1666, 0x0106);
    __m128i parts[4];
    for (size_t j = 0; j < 4; j++)
        parts[j] = load_polynomial(data + 16 * j);
    size_t done = 64;
    for (; done + 64 <= size; done += 64)
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++)
            parts[j] = fold_onto(parts[j], by_512, load_polynomial(data + done + 16 * j));

    __m128i all = parts[0];
    for (size_t j = 1; j < 4; j++)
        all = fold_onto(all, by_128, parts[j]);
    for (; done + 16 <= size; done += 16)
        all = fold_onto(all, by_128, load_polynomial(data + done));

    uint8_t rest[32];
    _mm_storeu_si128((void *)rest, reverse_bytes(all));
    memcpy(rest + 16, data + done, size - done);
    return cf_dsp_c.crc16(rest, 16 + size - done);
}

#endif
