/* Writes a stream of bits, most significant first. */
#ifndef CUFLAC_CODEC_DSP_BITS_H
#define CUFLAC_CODEC_DSP_BITS_H

#include <stdint.h>
#include <string.h>

enum {
    MAX_PUT_BITS = 56,
    WRITER_SLACK = 8 /* each write stores this many bytes, so a buffer needs them past its end */
};

struct bit_writer {
    uint8_t *next;  /* the first byte that is not complete */
    uint64_t bits;  /* the last `count` of these belong to it */
    uint32_t count; /* under 8 */
};

/* `value` has at most `count` bits, and `count` is at most MAX_PUT_BITS. */
static inline void put_bits(struct bit_writer *writer, uint64_t value, uint32_t count)
{
    writer->bits = writer->bits << count | value;
    writer->count += count;
    uint64_t word = __builtin_bswap64(writer->bits << (-writer->count & 63));
    memcpy(writer->next, &word, sizeof word);
    writer->next += writer->count / 8;
    writer->count %= 8;
}

static inline void put_signed(struct bit_writer *writer, int64_t value, uint32_t count)
{
    put_bits(writer, (uint64_t)value & (((uint64_t)1 << count) - 1), count);
}

/* The quotient in unary, as zeros and a one, and then the remainder. */
static inline void put_rice(struct bit_writer *writer, uint32_t folded, uint32_t parameter)
{
    uint32_t zeros = folded >> parameter;
    while (zeros > MAX_PUT_BITS - 1 - parameter) {
        uint32_t run = zeros < MAX_PUT_BITS ? zeros : MAX_PUT_BITS;
        put_bits(writer, 0, run);
        zeros -= run;
    }
    uint32_t stop = 1U << parameter;
    put_bits(writer, stop | (folded & (stop - 1)), zeros + 1 + parameter);
}

static inline void pad_to_byte(struct bit_writer *writer)
{
    if (writer->count != 0)
        put_bits(writer, 0, 8 - writer->count);
}

#endif
