/*
 * The checksum by which the host and a GPU find out whether they hold the same bytes. It is a sum
 * over 32-bit words, each times an odd number of its own. So the words can be taken in any order,
 * and no change within one word can go unseen.
 */
#ifndef CUFLAC_CODEC_DECODE_CHECKSUM_H
#define CUFLAC_CODEC_DECODE_CHECKSUM_H

#include "codec/plan/portable.h"

#define CHECKSUM_FACTOR 0x9E3779B1U /* 2^32 over the golden ratio */

PORTABLE uint64_t checksum_term(uint32_t word, uint32_t index)
{
    return (uint64_t)word * ((2 * index + 1) * CHECKSUM_FACTOR);
}

/* The term of the bytes behind the last whole word. */
PORTABLE uint64_t checksum_tail(const uint8_t *data, uint32_t size)
{
    uint32_t word = 0;
    for (uint32_t i = size / 4 * 4; i < size; i++)
        word = word << 8 | data[i];
    return checksum_term(word, size / 4);
}

#endif
