/* Vector routines for a frame's bytes: Rice codes and the checksum. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_PACK_H
#define CUFLAC_CODEC_DSP_VECTOR_PACK_H

#include "codec/dsp/vector/vector.h"

/* Strings of bits, one in each 64-bit lane. */
struct codes {
    u64s bits, lengths;
};

INLINE struct codes join(struct codes first, struct codes second)
{
    u64s moved = shift_words(first.bits, second.lengths);
    return (struct codes){moved | second.bits, first.lengths + second.lengths};
}

/* A vector of residuals as Rice codes, joined in pairs. Only those that fit are right. */
INLINE struct codes code_pairs(const int32_t *residual, u32s parameter, u32s stop)
{
    u32s folded = fold_lanes(load(residual));
    u32s zeros = least_unsigned(folded >> parameter, (u32s)splat(64));
    u64s bits = (u64s)((folded & (stop - 1)) | stop), lengths = (u64s)(zeros + (parameter + 1));
    return join((struct codes){bits & UINT32_MAX, lengths & UINT32_MAX},
                (struct codes){bits >> 32, lengths >> 32});
}

INLINE struct codes join_neighbours(struct codes a, struct codes b)
{
    return join((struct codes){even_words(a.bits, b.bits), even_words(a.lengths, b.lengths)},
                (struct codes){odd_words(a.bits, b.bits), odd_words(a.lengths, b.lengths)});
}

INLINE bool all_fit(struct codes codes)
{
    return !any_bits((i32s)(codes.lengths + (63 - MAX_PUT_BITS)), splat(~63));
}

/*
 * put_bits for all lanes at once. Each lane stores eight bytes from the one that it starts in, with
 * that byte's earlier bits taken from the lane before. So no string may be shorter than seven bits.
 */
INLINE void put_codes(struct bit_writer *writer, struct codes codes)
{
    u64s ends = running_totals(codes.lengths);
    u64s starts = ends - codes.lengths + writer->count;
    struct codes before = {words_before(codes.bits, writer->bits), starts & 7};
    struct codes words = join(before, codes);
    words.bits = shift_words(words.bits, 64 - words.lengths);
    __builtin_prefetch(writer->next + 1024, 1); /* a span's output is seldom in the cache */
    scatter_big_endian(writer->next, starts >> 3, words.bits);

    uint64_t count = writer->count + ends[LANES / 2 - 1];
    writer->bits = codes.bits[LANES / 2 - 1];
    writer->next += count / 8;
    writer->count = count % 8;
}

/* Joins the codes in fours if they are short, or else in pairs. What is left goes one by one. */
static void put_residual(struct bit_writer *writer, const int32_t *residual, uint32_t count,
                         uint32_t parameter)
{
    struct bit_writer local = *writer;
    u32s stop = (u32s)splat(1 << parameter), shift = (u32s)splat((int32_t)parameter);
    bool in_fours = parameter >= 1 && parameter <= 11, in_pairs = parameter >= 3;
    const int32_t *end = residual + count;
    while (end - residual >= LANES) {
        struct codes pairs = code_pairs(residual, shift, stop);
        if (in_fours && end - residual >= 2 * LANES) {
            struct codes fours = join_neighbours(pairs, code_pairs(residual + LANES, shift, stop));
            if (__builtin_expect(all_fit(fours), true)) {
                put_codes(&local, fours);
                residual += 2 * LANES;
                continue;
            }
        }
        if (!all_fit(pairs))
            for (int i = 0; i < LANES; i++)
                put_rice(&local, fold(residual[i]), parameter);
        else if (in_pairs)
            put_codes(&local, pairs);
        else
            for (int i = 0; i < LANES / 2; i++)
                put_bits(&local, pairs.bits[i], (uint32_t)pairs.lengths[i]);
        residual += LANES;
    }
    while (residual < end)
        put_rice(&local, fold(*residual++), parameter);
    *writer = local;
}

INLINE polynomial load_polynomial(const uint8_t *data)
{
    polynomial bytes;
    memcpy(&bytes, data, sizeof bytes);
    return reverse_bytes(bytes);
}

/*
 * These two give a polynomial with the remainder of a * x^n + next. Their factors are the
 * remainders of x^n and x^(n + 64).
 */
INLINE polynomial fold_512(polynomial a, polynomial next)
{
    return multiply_halves(a, 0x8107, 0x1446) ^ next;
}

INLINE polynomial fold_128(polynomial a, polynomial next)
{
    return multiply_halves(a, 0x0106, 0x1666) ^ next;
}

/* Folds the data to 16 bytes with the same remainder, and leaves those and the tail to plain C. */
static uint16_t crc16(const uint8_t *data, size_t size)
{
    if (size < 64)
        return cf_dsp_c.crc16(data, size);
    polynomial parts[4];
    for (size_t j = 0; j < 4; j++)
        parts[j] = load_polynomial(data + 16 * j);
    size_t done = 64;
    for (; done + 64 <= size; done += 64) {
        fetch_ahead(data + done);
#pragma GCC unroll 4
        for (size_t j = 0; j < 4; j++)
            parts[j] = fold_512(parts[j], load_polynomial(data + done + 16 * j));
    }

    polynomial all = parts[0];
    for (size_t j = 1; j < 4; j++)
        all = fold_128(all, parts[j]);
    for (; done + 16 <= size; done += 16)
        all = fold_128(all, load_polynomial(data + done));

    uint8_t rest[32];
    all = reverse_bytes(all);
    memcpy(rest, &all, sizeof all);
    memcpy(rest + 16, data + done, size - done);
    return cf_dsp_c.crc16(rest, 16 + size - done);
}

#endif
