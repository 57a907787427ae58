/*
 * The vector types, and the operations that C's operators do not give, which each instruction set
 * defines. The build sets VECTOR_BYTES, since the user's own flags may allow more than one width.
 *
 * A lane has 32 bits, a word 64, and a quarter 128, however many of those a vector holds.
 */
#ifndef CUFLAC_CODEC_DSP_VECTOR_OPERATIONS_H
#define CUFLAC_CODEC_DSP_VECTOR_OPERATIONS_H

#include "codec/dsp/dsp.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    LANES = VECTOR_BYTES / 4
};

typedef int16_t i16s __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32s __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64s __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t four_words __attribute__((vector_size(32)));
typedef uint64_t polynomial __attribute__((vector_size(16)));

INLINE i32s load(const void *from)
{
    i32s vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store(void *to, i32s vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE i32s lane_numbers(void)
{
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

/* ---- Arithmetic ---- */

INLINE i32s splat(int32_t value);
INLINE i32s absolute(i32s a);
INLINE i32s least(i32s a, i32s b);
INLINE i32s most(i32s a, i32s b);
INLINE u32s least_unsigned(u32s a, u32s b);
INLINE u32s most_unsigned(u32s a, u32s b);
INLINE floats least_floats(floats a, floats b);
INLINE i32s round_to_nearest(floats a);

/* The 64-bit products of the even lanes. */
INLINE u64s multiply_even(i32s a, i32s b);
INLINE u64s multiply_even_unsigned(u32s a, u32s b);

/* Adds to each lane the products of its two 16-bit halves in `a` and `b`. */
INLINE i32s add_products(i32s sum, i32s a, i32s b);

/* To the left. Unlike C's shift it allows counts over 63, which give a word of no use. */
INLINE u64s shift_words(u64s a, u64s counts);

/* The zeros that lead: 64 for 0. */
INLINE uint64_t count_zeros(uint64_t bits);

/* The carry-less products of the two halves with their factors, added. */
INLINE polynomial multiply_halves(polynomial a, uint16_t low, uint16_t high);

/* ---- Across a vector ---- */

INLINE bool any_bits(i32s a, i32s mask);
INLINE uint32_t largest(u32s a);
INLINE uint64_t total(u64s a);
INLINE u64s running_totals(u64s a);

/* The totals of four vectors, which must fit 32 bits, widened to 64 with their signs. */
INLINE void four_totals(const i32s a[4], four_words *totals);

/* ---- Changing places ---- */

/* The lanes of `a` and then of `b`, as 16-bit values. */
INLINE i32s pack(i32s a, i32s b);

/* Every other word of `a` and then of `b`. */
INLINE u64s even_words(u64s a, u64s b);
INLINE u64s odd_words(u64s a, u64s b);

/* Each word's predecessor, with `first` for the first's. */
INLINE u64s words_before(u64s a, uint64_t first);

/* Within each quarter: the lanes or words of one half, from `a` and `b` by turns. */
INLINE i32s zip_low_lanes(i32s a, i32s b);
INLINE i32s zip_high_lanes(i32s a, i32s b);
INLINE i32s zip_low_words(i32s a, i32s b);
INLINE i32s zip_high_words(i32s a, i32s b);

/* Within each quarter: the bytes that `order` numbers, and 0 for -1. */
INLINE i32s shuffle_bytes(i32s a, i32s order);

INLINE polynomial reverse_bytes(polynomial a);

/* ---- Memory ---- */

/* From 16-bit values. */
INLINE i32s load_widened(const void *from);

INLINE void store_interleaved(int32_t *to, i32s even, i32s odd);

/* Each quarter has a place of its own: every `step`th in the list, plus `offset`. */
INLINE i32s load_quarters(const uint8_t *const from[], size_t step, size_t offset);
INLINE void store_quarters(uint8_t *const to[], size_t step, size_t offset, i32s vector);

/* Stores the words in order, so that a later one may overwrite the end of an earlier one. */
INLINE void scatter_big_endian(uint8_t *base, u64s offsets, u64s words);

#endif
