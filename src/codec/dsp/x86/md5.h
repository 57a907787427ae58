/* MD5 of several messages at once, one in each lane. */
#ifndef CUFLAC_CODEC_DSP_X86_MD5_H
#define CUFLAC_CODEC_DSP_X86_MD5_H

#include "codec/dsp/md5_rounds.h"
#include "codec/dsp/x86/vector.h"

/* Four words of every message, by transposing within each 128 bits. */
INLINE void load_words(const uint8_t *const data[], size_t offset, u32s words[4])
{
    native rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        rows[i] = (native)load_quarters(data + i, 4, offset);
    native low01 = NATIVE(unpacklo_epi32)(rows[0], rows[1]);
    native low23 = NATIVE(unpacklo_epi32)(rows[2], rows[3]);
    native high01 = NATIVE(unpackhi_epi32)(rows[0], rows[1]);
    native high23 = NATIVE(unpackhi_epi32)(rows[2], rows[3]);
    words[0] = (u32s)NATIVE(unpacklo_epi64)(low01, low23);
    words[1] = (u32s)NATIVE(unpackhi_epi64)(low01, low23);
    words[2] = (u32s)NATIVE(unpacklo_epi64)(high01, high23);
    words[3] = (u32s)NATIVE(unpackhi_epi64)(high01, high23);
}

#define SETTLE(value) __asm__("" : "+v"(value))

static void md5_blocks(uint32_t *const states[], const uint8_t *const data[], size_t blocks)
{
    u32s state[4] = {{0}}, words[16];
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            state[i][lane] = states[lane][i];

    for (size_t offset = 0; offset < blocks * MD5_BLOCK; offset += MD5_BLOCK) {
        for (int lane = 0; lane < LANES; lane++)
            _mm_prefetch((const char *)data[lane] + offset + 4 * MD5_BLOCK, _MM_HINT_T1);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            load_words(data, offset + 16 * i, words + 4 * i);
        MD5_BLOCK_ROUNDS(u32s, state, words, SETTLE);
    }

    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            states[lane][i] = state[i][lane];
}

#endif
