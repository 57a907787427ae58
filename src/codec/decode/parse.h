/* The decoder's first stage: reads a frame's bits into its subframes. */
#ifndef CUFLAC_CODEC_DECODE_PARSE_H
#define CUFLAC_CODEC_DECODE_PARSE_H

#include "codec/decode/subframe.h"

/*
 * Each back end defines this in its fastest way. It does as read_rice would for the residuals from
 * `first` on: at least one, and at most up to `end`. Returns where it stopped. A GPU has no `dsp`.
 */
struct dsp;
TEAM uint32_t read_rice_run(const struct dsp *dsp, struct bit_reader *reader, uint32_t parameter,
                            int32_t *values, uint32_t first, uint32_t end);

/* One loop for all partitions, so that a warp's threads stay in step however theirs are cut. */
TEAM bool parse_residual(const struct dsp *dsp, struct bit_reader *reader,
                         const struct subframe *subframe)
{
    uint32_t method = read_bits(reader, 2), partition_order = read_bits(reader, 4);
    uint32_t samples = subframe->samples, length = samples >> partition_order;
    if (method > 1 || length << partition_order != samples || length < subframe->order)
        return false;

    int32_t *values = subframe->values;
    uint32_t escape = method ? 31 : 15, parameter = 0, raw_bits = 0;
    for (uint32_t i = subframe->order, end = 0; i < samples && !has_overrun(reader);) {
        /* The warm-up may fill the first partition. */
        while (i >= end) {
            end += length;
            parameter = read_bits(reader, 4 + method);
            raw_bits = parameter == escape ? read_bits(reader, 5) : 0;
        }
        if (parameter == escape)
            values[i++] = (int32_t)read_signed(reader, raw_bits);
        else
            i = read_rice_run(dsp, reader, parameter, values, i, end);
    }
    return true;
}

/* Those of a fixed predictor make the differences of its order. */
TEAM void set_fixed_coefficients(struct subframe *subframe)
{
    const int16_t rows[5][4] = {{0}, {1}, {2, -1}, {3, -3, 1}, {4, -6, 4, -1}};
    for (uint32_t i = 0; i < 4; i++)
        subframe->coefficients[i] = rows[subframe->order][i];
}

TEAM bool parse_coefficients(struct bit_reader *reader, struct subframe *subframe)
{
    uint32_t precision = read_bits(reader, 4) + 1, shift = read_bits(reader, 5);
    for (uint32_t i = 0; i < subframe->order; i++)
        subframe->coefficients[i] = (int16_t)read_signed(reader, precision);
    subframe->shift = (uint8_t)shift;
    return precision < 16 && shift < 16;
}

TEAM void parse_samples(struct bit_reader *reader, const struct subframe *subframe, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        set_sample(subframe, i, read_signed(reader, subframe->depth));
}

TEAM bool parse_subframe(const struct dsp *dsp, struct bit_reader *reader, uint32_t depth,
                         struct subframe *subframe)
{
    uint32_t type = read_bits(reader, 7);
    uint32_t wasted = read_bits(reader, 1) ? read_unary(reader) + 1 : 0;
    if (wasted >= depth)
        return false;
    subframe->depth = (uint8_t)(depth - wasted);
    subframe->wasted = (uint8_t)wasted;
    subframe->order = subframe->shift = 0;
    memset(subframe->coefficients, 0, sizeof subframe->coefficients);

    if (type == 0) {
        int64_t constant = read_signed(reader, subframe->depth);
        for (uint32_t i = 0; i < subframe->samples; i++)
            set_sample(subframe, i, constant);
        return true;
    }
    if (type == 1) {
        parse_samples(reader, subframe, subframe->samples);
        return true;
    }

    bool is_fixed = type >= 8 && type <= 12, is_lpc = type >= 32 && type < 64;
    subframe->order = (uint8_t)(is_lpc ? type - 31 : type - 8);
    if ((!is_fixed && !is_lpc) || subframe->order >= subframe->samples)
        return false;
    if (subframe->order == 0 && subframe->depth == WIDEST_SIDE)
        subframe->depth--; /* its samples are its residuals, which have 32 bits at most */
    parse_samples(reader, subframe, subframe->order);
    if (is_fixed)
        set_fixed_coefficients(subframe);
    else if (!parse_coefficients(reader, subframe))
        return false;
    return parse_residual(dsp, reader, subframe);
}

/*
 * False unless the bytes are one whole frame, of this length and at this place in the stream. Its
 * CRC-16 is left to the host. Each subframe comes with its arrays set.
 */
TEAM bool parse_frame(const struct dsp *dsp, const struct stream_layout *layout,
                      const uint8_t *data, struct frame_size size, uint64_t first_sample,
                      struct subframe *subframes, uint32_t *stereo)
{
    struct bit_reader reader = make_bit_reader(data, size.bytes);
    struct frame_header header;
    if (!read_frame_header(&reader, layout, &header) || header.samples != size.samples ||
        header.first_sample != first_sample)
        return false;

    *stereo = header.stereo;
    for (uint32_t channel = 0; channel < layout->format.channels; channel++) {
        bool is_side = header.stereo && channel == (header.stereo != STEREO_SIDE_RIGHT);
        subframes[channel].samples = header.samples;
        if (!parse_subframe(dsp, &reader, layout->format.depth + is_side, &subframes[channel]) ||
            has_overrun(&reader))
            return false;
    }
    return read_bits(&reader, (0 - reader.position) % 8) == 0 && reader.position + 16 == reader.end;
}

#endif
