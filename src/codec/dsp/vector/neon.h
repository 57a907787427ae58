/* What operations.h asks for, in the NEON that every 64-bit Arm processor has. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_NEON_H
#define CUFLAC_CODEC_DSP_VECTOR_NEON_H

#include "codec/dsp/vector/operations.h"

#include <arm_neon.h>

#define TABLE cf_dsp_neon
#define SETTLE(vector) __asm__("" : "+w"(vector))

/* ---- Arithmetic ---- */

INLINE i32s splat(int32_t value)
{
    return vdupq_n_s32(value);
}

INLINE i32s absolute(i32s a)
{
    return vabsq_s32(a);
}

INLINE i32s least(i32s a, i32s b)
{
    return vminq_s32(a, b);
}

INLINE i32s most(i32s a, i32s b)
{
    return vmaxq_s32(a, b);
}

INLINE u32s least_unsigned(u32s a, u32s b)
{
    return vminq_u32(a, b);
}

INLINE u32s most_unsigned(u32s a, u32s b)
{
    return vmaxq_u32(a, b);
}

INLINE floats least_floats(floats a, floats b)
{
    return vminq_f32(a, b);
}

INLINE i32s round_to_nearest(floats a)
{
    return vcvtnq_s32_f32(a);
}

INLINE u64s multiply_even(i32s a, i32s b)
{
    return (u64s)vmull_s32(vmovn_s64((int64x2_t)a), vmovn_s64((int64x2_t)b));
}

INLINE u64s multiply_even_unsigned(u32s a, u32s b)
{
    return vmull_u32(vmovn_u64((u64s)a), vmovn_u64((u64s)b));
}

INLINE i32s add_products(i32s sum, i32s a, i32s b)
{
    i32s low = vmull_s16(vget_low_s16((i16s)a), vget_low_s16((i16s)b));
    return (i32s)((u32s)sum + (u32s)vpaddq_s32(low, vmull_high_s16((i16s)a, (i16s)b)));
}

INLINE u64s shift_words(u64s a, u64s counts)
{
    return vshlq_u64(a, (int64x2_t)counts);
}

INLINE uint64_t count_zeros(uint64_t bits)
{
    return bits ? (uint64_t)__builtin_clzll(bits) : 64;
}

/* A byte of each factor times each byte of its half. Neighbouring products overlap by a byte. */
INLINE uint8x16_t multiply_by_bytes(polynomial a, uint8_t low, uint8_t high)
{
    uint8x16_t zero = vdupq_n_u8(0);
    uint8x16_t products = (uint8x16_t)vmull_p8(vget_low_p8((poly8x16_t)a), vdup_n_p8(low)) ^
                          (uint8x16_t)vmull_high_p8((poly8x16_t)a, vdupq_n_p8(high));
    return vuzp1q_u8(products, zero) ^ vextq_u8(zero, vuzp2q_u8(products, zero), 15);
}

/* In bytes, since the multiplication of whole words is an option that a Raspberry Pi 4 lacks. */
INLINE polynomial multiply_halves(polynomial a, uint16_t low, uint16_t high)
{
    uint8x16_t bottom = multiply_by_bytes(a, (uint8_t)low, (uint8_t)high);
    uint8x16_t top = multiply_by_bytes(a, (uint8_t)(low >> 8), (uint8_t)(high >> 8));
    return (polynomial)(bottom ^ vextq_u8(vdupq_n_u8(0), top, 15));
}

/* ---- Across a vector ---- */

INLINE bool any_bits(i32s a, i32s mask)
{
    return vmaxvq_u32((u32s)(a & mask)) != 0;
}

INLINE uint32_t largest(u32s a)
{
    return vmaxvq_u32(a);
}

INLINE uint64_t total(u64s a)
{
    return vaddvq_u64(a);
}

INLINE u64s running_totals(u64s a)
{
    return a + words_before(a, 0);
}

INLINE void four_totals(const i32s a[4], four_words *totals)
{
    i32s all = vpaddq_s32(vpaddq_s32(a[0], a[1]), vpaddq_s32(a[2], a[3]));
    int64x2_t halves[2] = {vmovl_s32(vget_low_s32(all)), vmovl_high_s32(all)};
    memcpy(totals, halves, sizeof halves);
}

/* ---- Changing places ---- */

INLINE i32s pack(i32s a, i32s b)
{
    return (i32s)vuzp1q_s16((i16s)a, (i16s)b);
}

INLINE u64s even_words(u64s a, u64s b)
{
    return vuzp1q_u64(a, b);
}

INLINE u64s odd_words(u64s a, u64s b)
{
    return vuzp2q_u64(a, b);
}

INLINE u64s words_before(u64s a, uint64_t first)
{
    return vextq_u64(vdupq_n_u64(first), a, 1);
}

INLINE i32s zip_low_lanes(i32s a, i32s b)
{
    return vzip1q_s32(a, b);
}

INLINE i32s zip_high_lanes(i32s a, i32s b)
{
    return vzip2q_s32(a, b);
}

INLINE i32s zip_low_words(i32s a, i32s b)
{
    return (i32s)vzip1q_u64((u64s)a, (u64s)b);
}

INLINE i32s zip_high_words(i32s a, i32s b)
{
    return (i32s)vzip2q_u64((u64s)a, (u64s)b);
}

INLINE i32s shuffle_bytes(i32s a, i32s order)
{
    return (i32s)vqtbl1q_u8((uint8x16_t)a, (uint8x16_t)order);
}

INLINE polynomial reverse_bytes(polynomial a)
{
    uint8x16_t words = vrev64q_u8((uint8x16_t)a);
    return (polynomial)vextq_u8(words, words, 8);
}

/* ---- Memory ---- */

INLINE i32s load_widened(const void *from)
{
    return vmovl_s16((int16x4_t)vld1_u8(from));
}

INLINE void store_interleaved(int32_t *to, i32s even, i32s odd)
{
    store(to, vzip1q_s32(even, odd));
    store(to + LANES, vzip2q_s32(even, odd));
}

INLINE i32s load_quarters(const uint8_t *const from[], size_t step, size_t offset)
{
    (void)step;
    return load(from[0] + offset);
}

INLINE void store_quarters(uint8_t *const to[], size_t step, size_t offset, i32s vector)
{
    (void)step;
    store(to[0] + offset, vector);
}

INLINE void scatter_big_endian(uint8_t *base, u64s offsets, u64s words)
{
    uint8x16_t swapped = vrev64q_u8((uint8x16_t)words);
    vst1_u8(base + offsets[0], vget_low_u8(swapped));
    vst1_u8(base + offsets[1], vget_high_u8(swapped));
}

#endif
