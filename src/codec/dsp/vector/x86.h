/* What operations.h asks for, in AVX2 and AVX-512. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_X86_H
#define CUFLAC_CODEC_DSP_VECTOR_X86_H

#include "codec/dsp/vector/operations.h"

#include <immintrin.h>

#define SETTLE(vector) __asm__("" : "+v"(vector))

#if VECTOR_BYTES == 64

#define TABLE cf_dsp_avx512
#define NATIVE(operation) _mm512_##operation
typedef __m512i native;
typedef __m512 native_float;

INLINE i32s add_products(i32s sum, i32s a, i32s b)
{
    return (i32s)_mm512_dpwssd_epi32((native)sum, (native)a, (native)b);
}

INLINE bool any_bits(i32s a, i32s mask)
{
    return _mm512_test_epi32_mask((native)a, (native)mask) != 0;
}

/* The 256-bit halves of a vector, added. */
INLINE __m256i add_halves_32(i32s a)
{
    return _mm256_add_epi32(_mm512_castsi512_si256((native)a),
                            _mm512_extracti64x4_epi64((native)a, 1));
}

INLINE __m256i add_halves_64(u64s a)
{
    return _mm256_add_epi64(_mm512_castsi512_si256((native)a),
                            _mm512_extracti64x4_epi64((native)a, 1));
}

INLINE i32s load_widened(const void *from)
{
    return (i32s)_mm512_cvtepi16_epi32(_mm256_loadu_si256(from));
}

INLINE i32s pack(i32s a, i32s b)
{
    return (i32s)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                          _mm512_packs_epi32((native)a, (native)b));
}

INLINE void store_interleaved(int32_t *to, i32s even, i32s odd)
{
    i32s order = lane_numbers() >> 1 | (lane_numbers() & 1) << 4;
    store(to, (i32s)_mm512_permutex2var_epi32((native)even, (native)order, (native)odd));
    store(to + LANES,
          (i32s)_mm512_permutex2var_epi32((native)even, (native)(order + 8), (native)odd));
}

INLINE u64s even_words(u64s a, u64s b)
{
    return (u64s)_mm512_permutex2var_epi64((native)a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14),
                                           (native)b);
}

INLINE u64s odd_words(u64s a, u64s b)
{
    return (u64s)_mm512_permutex2var_epi64((native)a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15),
                                           (native)b);
}

INLINE u64s words_before(u64s a, uint64_t first)
{
    return (u64s)_mm512_alignr_epi64((native)a, _mm512_set1_epi64((long long)first), 7);
}

INLINE u64s running_totals(u64s a)
{
    a += words_before(a, 0);
    a += (u64s)_mm512_alignr_epi64((native)a, _mm512_setzero_si512(), 6);
    return a + (u64s)_mm512_alignr_epi64((native)a, _mm512_setzero_si512(), 4);
}

INLINE void scatter_big_endian(uint8_t *base, u64s offsets, u64s words)
{
    native swap = _mm512_broadcast_i32x4(_mm_set_epi64x(0x08090A0B0C0D0E0F, 0x0001020304050607));
    _mm512_mask_i64scatter_epi64(base, 0xFF, (native)offsets,
                                 _mm512_shuffle_epi8((native)words, swap), 1);
}

INLINE i32s load_quarters(const uint8_t *const from[], size_t step, size_t offset)
{
    native all = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(from[0] + offset)));
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from[step] + offset)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from[2 * step] + offset)), 2);
    return (i32s)_mm512_inserti32x4(all, _mm_loadu_si128((const void *)(from[3 * step] + offset)),
                                    3);
}

INLINE void store_quarters(uint8_t *const to[], size_t step, size_t offset, i32s vector)
{
    native all = (native)vector;
    _mm_storeu_si128((void *)(to[0] + offset), _mm512_castsi512_si128(all));
    _mm_storeu_si128((void *)(to[step] + offset), _mm512_extracti32x4_epi32(all, 1));
    _mm_storeu_si128((void *)(to[2 * step] + offset), _mm512_extracti32x4_epi32(all, 2));
    _mm_storeu_si128((void *)(to[3 * step] + offset), _mm512_extracti32x4_epi32(all, 3));
}

#else

#define TABLE cf_dsp_avx2
#define NATIVE(operation) _mm256_##operation
typedef __m256i native;
typedef __m256 native_float;

INLINE i32s add_products(i32s sum, i32s a, i32s b)
{
    return sum + (i32s)_mm256_madd_epi16((native)a, (native)b);
}

INLINE bool any_bits(i32s a, i32s mask)
{
    return !_mm256_testz_si256((native)a, (native)mask);
}

INLINE __m256i add_halves_32(i32s a)
{
    return (native)a;
}

INLINE __m256i add_halves_64(u64s a)
{
    return (native)a;
}

INLINE i32s load_widened(const void *from)
{
    return (i32s)_mm256_cvtepi16_epi32(_mm_loadu_si128(from));
}

INLINE i32s pack(i32s a, i32s b)
{
    return (i32s)_mm256_permute4x64_epi64(_mm256_packs_epi32((native)a, (native)b), 0xD8);
}

INLINE void store_interleaved(int32_t *to, i32s even, i32s odd)
{
    native low = _mm256_unpacklo_epi32((native)even, (native)odd);
    native high = _mm256_unpackhi_epi32((native)even, (native)odd);
    store(to, (i32s)_mm256_permute2x128_si256(low, high, 0x20));
    store(to + LANES, (i32s)_mm256_permute2x128_si256(low, high, 0x31));
}

INLINE u64s even_words(u64s a, u64s b)
{
    return (u64s)_mm256_permute4x64_epi64(_mm256_unpacklo_epi64((native)a, (native)b), 0xD8);
}

INLINE u64s odd_words(u64s a, u64s b)
{
    return (u64s)_mm256_permute4x64_epi64(_mm256_unpackhi_epi64((native)a, (native)b), 0xD8);
}

INLINE u64s words_before(u64s a, uint64_t first)
{
    return (u64s)_mm256_blend_epi32(_mm256_permute4x64_epi64((native)a, 0x90),
                                    _mm256_set1_epi64x((long long)first), 0x03);
}

INLINE u64s running_totals(u64s a)
{
    a += words_before(a, 0);
    return a + (u64s)_mm256_permute2x128_si256((native)a, (native)a, 0x08);
}

INLINE void scatter_big_endian(uint8_t *base, u64s offsets, u64s words)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        uint64_t word = __builtin_bswap64(words[i]);
        memcpy(base + offsets[i], &word, sizeof word);
    }
}

INLINE i32s load_quarters(const uint8_t *const from[], size_t step, size_t offset)
{
    return (i32s)_mm256_loadu2_m128i((const void *)(from[step] + offset),
                                     (const void *)(from[0] + offset));
}

INLINE void store_quarters(uint8_t *const to[], size_t step, size_t offset, i32s vector)
{
    native all = (native)vector;
    _mm256_storeu2_m128i((void *)(to[step] + offset), (void *)(to[0] + offset), all);
}

#endif

INLINE i32s splat(int32_t value)
{
    return (i32s)NATIVE(set1_epi32)(value);
}

INLINE i32s absolute(i32s a)
{
    return (i32s)NATIVE(abs_epi32)((native)a);
}

INLINE i32s least(i32s a, i32s b)
{
    return (i32s)NATIVE(min_epi32)((native)a, (native)b);
}

INLINE i32s most(i32s a, i32s b)
{
    return (i32s)NATIVE(max_epi32)((native)a, (native)b);
}

INLINE u32s least_unsigned(u32s a, u32s b)
{
    return (u32s)NATIVE(min_epu32)((native)a, (native)b);
}

INLINE u32s most_unsigned(u32s a, u32s b)
{
    return (u32s)NATIVE(max_epu32)((native)a, (native)b);
}

INLINE floats least_floats(floats a, floats b)
{
    return (floats)NATIVE(min_ps)((native_float)a, (native_float)b);
}

INLINE i32s round_to_nearest(floats a)
{
    return (i32s)NATIVE(cvtps_epi32)((native_float)a);
}

INLINE u64s multiply_even(i32s a, i32s b)
{
    return (u64s)NATIVE(mul_epi32)((native)a, (native)b);
}

INLINE u64s multiply_even_unsigned(u32s a, u32s b)
{
    return (u64s)NATIVE(mul_epu32)((native)a, (native)b);
}

INLINE u64s shift_words(u64s a, u64s counts)
{
    return (u64s)NATIVE(sllv_epi64)((native)a, (native)counts);
}

INLINE i32s shuffle_bytes(i32s a, i32s order)
{
    return (i32s)NATIVE(shuffle_epi8)((native)a, (native)order);
}

INLINE i32s zip_low_lanes(i32s a, i32s b)
{
    return (i32s)NATIVE(unpacklo_epi32)((native)a, (native)b);
}

INLINE i32s zip_high_lanes(i32s a, i32s b)
{
    return (i32s)NATIVE(unpackhi_epi32)((native)a, (native)b);
}

INLINE i32s zip_low_words(i32s a, i32s b)
{
    return (i32s)NATIVE(unpacklo_epi64)((native)a, (native)b);
}

INLINE i32s zip_high_words(i32s a, i32s b)
{
    return (i32s)NATIVE(unpackhi_epi64)((native)a, (native)b);
}

INLINE uint64_t total(u64s a)
{
    __m256i four = add_halves_64(a);
    __m128i two = _mm_add_epi64(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
}

INLINE void four_totals(const i32s a[4], four_words *totals)
{
    __m256i first = _mm256_hadd_epi32(add_halves_32(a[0]), add_halves_32(a[1]));
    __m256i second = _mm256_hadd_epi32(add_halves_32(a[2]), add_halves_32(a[3]));
    __m256i both = _mm256_hadd_epi32(first, second);
    *totals = (four_words)_mm256_cvtepi32_epi64(
        _mm_add_epi32(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1)));
}

INLINE uint32_t largest(u32s a)
{
    __m128i quarters[LANES / 4];
    memcpy(quarters, &a, sizeof quarters);
    __m128i four = quarters[0];
#pragma GCC unroll 3
    for (int i = 1; i < LANES / 4; i++)
        four = _mm_max_epu32(four, quarters[i]);
    __m128i two = _mm_max_epu32(four, _mm_unpackhi_epi64(four, four));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(two, _mm_srli_epi64(two, 32)));
}

INLINE uint64_t count_zeros(uint64_t bits)
{
    return _lzcnt_u64(bits);
}

INLINE polynomial reverse_bytes(polynomial a)
{
    return (polynomial)_mm_shuffle_epi8(
        (__m128i)a, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

INLINE polynomial multiply_halves(polynomial a, uint16_t low, uint16_t high)
{
    __m128i factors = _mm_set_epi64x(high, low);
    return (polynomial)(_mm_clmulepi64_si128((__m128i)a, factors, 0x00) ^
                        _mm_clmulepi64_si128((__m128i)a, factors, 0x11));
}

#endif
