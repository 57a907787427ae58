/* MD5 of several messages at once, one in each lane. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_MD5_H
#define CUFLAC_CODEC_DSP_VECTOR_MD5_H

#include "codec/dsp/md5_rounds.h"
#include "codec/dsp/vector/vector.h"

static void md5_blocks(uint32_t *const states[], const uint8_t *const data[], size_t blocks)
{
    u32s state[4] = {{0}}, words[16];
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            state[i][lane] = states[lane][i];

    for (size_t offset = 0; offset < blocks * MD5_BLOCK; offset += MD5_BLOCK) {
        for (int lane = 0; lane < LANES; lane++)
            fetch(data[lane] + offset + 4 * MD5_BLOCK);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            load_columns(data, offset + 16 * i, words + 4 * i);
        MD5_BLOCK_ROUNDS(u32s, state, words, SETTLE);
    }

    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 4; i++)
            states[lane][i] = state[i][lane];
}

/*
 * AVX-512 does any logic of three words in one step, which shortens MD5's chain by a ninth. But
 * AMD's Zen 5 takes two cycles for each step in a vector.
 */
static void md5_alone(uint32_t *const states[], const uint8_t *const data[], size_t blocks)
{
#ifdef __AVX512VL__
    if (__builtin_cpu_is("intel")) {
        typedef uint32_t narrowest __attribute__((vector_size(16)));
        narrowest state[4] = {{states[0][0]}, {states[0][1]}, {states[0][2]}, {states[0][3]}};
        for (const uint8_t *block = data[0]; blocks-- > 0; block += MD5_BLOCK) {
            uint32_t words[16];
            __builtin_prefetch(block + 8 * MD5_BLOCK);
            memcpy(words, block, sizeof words);
            MD5_BLOCK_ROUNDS(narrowest, state, words, SETTLE);
        }
        for (int i = 0; i < 4; i++)
            states[0][i] = state[i][0];
        return;
    }
#endif
    cf_dsp_c.md5_blocks(states, data, blocks);
}

#endif
