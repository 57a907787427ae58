/* Reads a frame's header, and holds it against the stream's STREAMINFO. */
#ifndef CUFLAC_CODEC_DECODE_FRAME_HEADER_H
#define CUFLAC_CODEC_DECODE_FRAME_HEADER_H

#include "codec/decode/bit_reader.h"
#include "codec/decode/frames.h"

/* How a frame's two subframes stand for left and right. Each is the header's code for it. */
enum stereo_coding {
    STEREO_NONE = 0,
    STEREO_LEFT_SIDE = 8,
    STEREO_SIDE_RIGHT = 9,
    STEREO_MID_SIDE = 10
};

struct frame_header {
    uint64_t first_sample;
    uint32_t samples;
    uint32_t stereo;
};

/* As UTF-8 codes a character, extended to 36 bits. */
PORTABLE bool read_frame_number(struct bit_reader *reader, uint64_t *number)
{
    uint32_t ones = 32 - bit_length(~peek_bits(reader));
    if (ones == 1 || ones > 7)
        return false;
    reader->position += ones + 1;
    *number = read_bits(reader, 7 - ones);
    for (uint32_t i = 1; i < ones; i++) {
        if (read_bits(reader, 2) != 2)
            return false;
        *number = *number << 6 | read_bits(reader, 6);
    }
    return true;
}

/* Each of these three gives 0 for a code that is reserved. */

PORTABLE uint32_t read_block_size(struct bit_reader *reader, uint32_t code)
{
    if (code <= 1)
        return 192 * code;
    if (code <= 5)
        return 144U << code;
    return code <= 7 ? read_bits(reader, 8 * (code - 5)) + 1 : 1U << code;
}

PORTABLE uint32_t read_sample_rate(struct bit_reader *reader, uint32_t code, uint32_t stream_rate)
{
    const uint32_t rates[16] = {stream_rate, 88200, 176400, 192000, 8000,  16000,
                                22050,       24000, 32000,  44100,  48000, 96000};
    if (code == 12)
        return 1000 * read_bits(reader, 8);
    if (code == 13 || code == 14)
        return (code == 14 ? 10 : 1) * read_bits(reader, 16);
    return rates[code];
}

PORTABLE uint32_t coded_depth(uint32_t code, uint32_t stream_depth)
{
    const uint32_t depths[8] = {stream_depth, 8, 12, 0, 16, 20, 24, 32};
    return depths[code];
}

/* The remainder of the polynomial x^8 + x^2 + x + 1 is zero over a header and its CRC. */
PORTABLE bool has_good_crc8(const uint8_t *data, uint32_t size)
{
    uint32_t remainder = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint32_t top = remainder ^ data[i];
        top ^= top >> 6 ^ top >> 7; /* the quotient of top * x^8 */
        remainder = (top << 2 ^ top << 1 ^ top) & 0xFF;
    }
    return remainder == 0;
}

/* From the reader's start. False unless it is the sound header of a frame of this stream. */
PORTABLE bool read_frame_header(struct bit_reader *reader, const struct stream_layout *layout,
                                struct frame_header *header)
{
    const struct pcm_format *format = &layout->format;
    uint32_t fixed = read_bits(reader, 32), channel_code = fixed >> 4 & 15;
    uint64_t number;
    if ((fixed & 0xFFFE0001) != 0xFFF80000 || channel_code > STEREO_MID_SIDE ||
        !read_frame_number(reader, &number))
        return false;

    /* Streams from before the header had a bit for variable blocks say it only in STREAMINFO. */
    bool numbers_samples = (fixed >> 16 & 1) || layout->min_block != layout->max_block;
    header->first_sample = numbers_samples ? number : number * layout->max_block;
    header->samples = read_block_size(reader, fixed >> 12 & 15);
    header->stereo = channel_code >= STEREO_LEFT_SIDE ? channel_code : (uint32_t)STEREO_NONE;
    uint32_t rate = read_sample_rate(reader, fixed >> 8 & 15, format->rate);
    reader->position += 8;

    return !has_overrun(reader) && has_good_crc8(reader->data, reader->position / 8) &&
           (numbers_samples || number >> 31 == 0) && header->samples > 0 &&
           header->samples <= layout->max_block && rate == format->rate &&
           (header->stereo ? 2 : channel_code + 1) == format->channels &&
           coded_depth(fixed >> 1 & 7, format->depth) == format->depth;
}

#endif
