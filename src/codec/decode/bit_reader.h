/*
 * Reads a stream of bits, most significant first. Reading past the end is safe: it gives rubbish,
 * and the caller asks afterwards whether it happened.
 */
#ifndef CUFLAC_CODEC_DECODE_BIT_READER_H
#define CUFLAC_CODEC_DECODE_BIT_READER_H

#include "codec/plan/portable.h"

struct bit_reader {
    const uint8_t *data;    /* with READER_SLACK behind it */
    uint32_t position, end; /* in bits */
};

PORTABLE struct bit_reader make_bit_reader(const uint8_t *data, uint32_t bytes)
{
    struct bit_reader reader = {data, 0, 8 * bytes};
    return reader;
}

PORTABLE bool has_overrun(const struct bit_reader *reader)
{
    return reader->position > reader->end;
}

/* The next 32 bits. */
PORTABLE uint32_t peek_bits(const struct bit_reader *reader)
{
    uint32_t position = min_u32(reader->position, reader->end);
    const uint8_t *at = reader->data + position / 8;
    uint64_t bits = (uint64_t)at[0] << 32 | (uint32_t)at[1] << 24 | (uint32_t)at[2] << 16 |
                    (uint32_t)at[3] << 8 | at[4];
    return (uint32_t)(bits << position % 8 >> 8);
}

/* Up to 32 bits. */
PORTABLE uint32_t read_bits(struct bit_reader *reader, uint32_t count)
{
    uint32_t value = count > 0 ? peek_bits(reader) >> (32 - count) : 0;
    reader->position += count;
    return value;
}

/* Up to 33 bits, in two's complement. */
PORTABLE int64_t read_signed(struct bit_reader *reader, uint32_t count)
{
    if (count == 0)
        return 0;
    int64_t sign = (int64_t)read_bits(reader, 1) << (count - 1);
    return read_bits(reader, count - 1) - sign;
}

/* Counts zeros, and passes the one behind them. */
PORTABLE uint32_t read_unary(struct bit_reader *reader)
{
    uint32_t start = reader->position, bits;
    while ((bits = peek_bits(reader)) == 0 && !has_overrun(reader))
        reader->position += 32;
    reader->position += 33 - bit_length(bits);
    return reader->position - start - 1;
}

/* Rice codes stand for 0, -1, 1, -2 and so on. */
PORTABLE int32_t unfold(uint32_t folded)
{
    return (int32_t)(folded >> 1 ^ (0 - (folded & 1)));
}

/* A residual that the format does not allow counts as an overrun. */
PORTABLE int32_t read_rice(struct bit_reader *reader, uint32_t parameter)
{
    uint64_t folded = (uint64_t)read_unary(reader) << parameter;
    folded |= read_bits(reader, parameter);
    if (folded >= UINT32_MAX)
        reader->position = reader->end + 1;
    return unfold((uint32_t)folded);
}

#endif
