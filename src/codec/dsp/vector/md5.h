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

#endif
