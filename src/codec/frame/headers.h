/* The headers of a frame and of a subframe, as the CPU and the GPU both write them. */
#ifndef CUFLAC_CODEC_FRAME_HEADERS_H
#define CUFLAC_CODEC_FRAME_HEADERS_H

#include "codec/plan/candidate.h"

enum {
    MAX_HEADER_BYTES = 16,
    FOOTER_BYTES = 2,

    /* Sample rate codes whose value follows the header's fixed part. */
    RATE_IN_KHZ = 12,
    RATE_IN_HZ = 13,
    RATE_IN_TENS = 14
};

/* The code of a block size in a frame header. With 6 and 7, the size follows in 1 or 2 bytes. */
PORTABLE uint32_t block_size_code(uint32_t samples)
{
    if (samples == 192)
        return 1;
    for (uint32_t code = 2; code <= 5; code++)
        if (samples == 576U << (code - 2))
            return code;
    if (samples >= 256 && (samples & (samples - 1)) == 0)
        return trailing_zeros(samples);
    return samples <= 256 ? 6 : 7;
}

/* In both tables the code is the place, and code 0 refers to STREAMINFO. */
PORTABLE uint32_t code_in(const uint32_t *table, uint32_t size, uint32_t value)
{
    for (uint32_t code = 1; code < size; code++)
        if (table[code] == value)
            return code;
    return 0;
}

PORTABLE uint32_t rate_code(uint32_t rate)
{
    const uint32_t rates[] = {0,     88200, 176400, 192000, 8000,  16000,
                              22050, 24000, 32000,  44100,  48000, 96000};
    uint32_t code = code_in(rates, sizeof rates / sizeof *rates, rate);
    if (code != 0)
        return code;
    if (rate % 1000 == 0 && rate / 1000 <= UINT8_MAX)
        return RATE_IN_KHZ;
    if (rate <= UINT16_MAX)
        return RATE_IN_HZ;
    return rate % 10 == 0 && rate / 10 <= UINT16_MAX ? RATE_IN_TENS : 0;
}

PORTABLE uint32_t depth_code(uint32_t depth)
{
    const uint32_t depths[] = {0, 8, 12, 0, 16, 20, 24, 32};
    return code_in(depths, sizeof depths / sizeof *depths, depth);
}

/* These two return the next byte's place. */
PORTABLE uint8_t *put_bytes(uint8_t *to, uint32_t value, uint32_t count)
{
    while (count-- > 0)
        *to++ = (uint8_t)(value >> 8 * count);
    return to;
}

/* As UTF-8 codes a character, extended to 36 bits. */
PORTABLE uint8_t *put_number(uint8_t *to, uint64_t number)
{
    if (number < 0x80)
        return put_bytes(to, (uint32_t)number, 1);
    uint32_t following = (bit_length(number) - 2) / 5;
    *to++ = (uint8_t)(0xFF80U >> following | number >> 6 * following);
    while (following-- > 0)
        *to++ = (uint8_t)(0x80 | (number >> 6 * following & 0x3F));
    return to;
}

PORTABLE uint8_t crc8(const uint8_t *data, const uint8_t *end)
{
    uint32_t crc = 0;
    while (data < end) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc << 1 ^ (crc >> 7) * 0x107;
    }
    return (uint8_t)crc;
}

/* The number is that of the first sample if blocks vary, or else the frame's. Returns the size. */
PORTABLE uint32_t put_frame_header(uint8_t *start, const struct pcm_format *format,
                                   struct frame_plan frame, bool variable, uint64_t number)
{
    uint32_t size = block_size_code(frame.samples), rate = rate_code(format->rate);
    uint32_t channels = frame.mode == CHANNELS_INDEPENDENT ? format->channels - 1 : 7 + frame.mode;
    uint8_t *to = put_bytes(start, 0xFFF8U | variable, 2);
    *to++ = (uint8_t)(size << 4 | rate);
    *to++ = (uint8_t)(channels << 4 | depth_code(format->depth) << 1);
    to = put_number(to, number);

    if (size == 6 || size == 7)
        to = put_bytes(to, frame.samples - 1, size - 5);
    if (rate == RATE_IN_KHZ)
        to = put_bytes(to, format->rate / 1000, 1);
    else if (rate >= RATE_IN_HZ)
        to = put_bytes(to, format->rate / (rate == RATE_IN_TENS ? 10 : 1), 2);
    *to = crc8(start, to);
    return (uint32_t)(to + 1 - start);
}

/* A subframe's first byte. A count of wasted bits follows it in unary, if there are any. */
PORTABLE uint32_t subframe_header(uint32_t type, uint32_t order, uint32_t wasted)
{
    uint32_t code = type == SUBFRAME_LPC ? 31 + order : type == SUBFRAME_FIXED ? 8 + order : type;
    return code << 1 | (wasted != 0);
}

#endif
