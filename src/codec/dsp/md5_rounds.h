/* MD5's 64 steps (RFC 1321), for a word type that is one integer or a vector of them. */
#ifndef CUFLAC_CODEC_DSP_MD5_ROUNDS_H
#define CUFLAC_CODEC_DSP_MD5_ROUNDS_H

#include <stdint.h>

/* The integer part of 2^32 * |sin(step + 1)|. */
static const uint32_t md5_sines[64] = {
    0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
    0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
    0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
    0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
    0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
    0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
    0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
    0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391,
};

static const uint8_t md5_rotations[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

/* Each round takes the block's words in its own order. */
static inline uint32_t md5_word_index(uint32_t step)
{
    static const uint8_t first[4] = {0, 1, 5, 0}, stride[4] = {1, 5, 3, 7};
    return (first[step / 16] + stride[step / 16] * step) % 16U;
}

/*
 * Every step waits for `b` from the one before, so the speed is set by the chain from `b` to the
 * next `b`. All else is summed first, and SETTLE keeps the compiler from reordering that sum.
 */
#define MD5_BLOCK_ROUNDS(word, state, words, SETTLE)                                               \
    do {                                                                                           \
        word a = (state)[0], b = (state)[1], c = (state)[2], d = (state)[3];                       \
        _Pragma("GCC unroll 64") for (uint32_t step = 0; step < 64; step++)                        \
        {                                                                                          \
            uint32_t round = step / 16, rotation = md5_rotations[round][step % 4];                 \
            word early = a + (words)[md5_word_index(step)] + md5_sines[step];                      \
            word both = c ^ d;                                                                     \
            if (round == 1)                                                                        \
                early += c & ~d;                                                                   \
            SETTLE(early);                                                                         \
            SETTLE(both);                                                                          \
            word sum = early + (round == 0   ? d ^ (b & both)                                      \
                                : round == 1 ? b & d                                               \
                                : round == 2 ? b ^ both                                            \
                                             : c ^ (b | ~d));                                      \
            a = d;                                                                                 \
            d = c;                                                                                 \
            c = b;                                                                                 \
            b += sum << rotation | sum >> (32 - rotation);                                         \
        }                                                                                          \
        (state)[0] += a;                                                                           \
        (state)[1] += b;                                                                           \
        (state)[2] += c;                                                                           \
        (state)[3] += d;                                                                           \
    } while (0)

#endif
