/* Finds and checks the bounds of frames. */
#include "codec/decode/framing.h"

enum {
    /* Each costs a CRC over the frame so far. One by chance is rare, and more are made to be. */
    MAX_FALSE_HEADERS = 8
};

bool cf_peek_header(const struct stream_layout *layout, const uint8_t *data, size_t size,
                    struct frame_header *header)
{
    struct bit_reader reader =
        make_bit_reader(data, size < LONGEST_HEADER ? (uint32_t)size : LONGEST_HEADER);
    return read_frame_header(&reader, layout, header);
}

uint32_t cf_measure_frame(const struct dsp *dsp, const struct stream_layout *layout,
                          const struct frame_header *header, const uint8_t *data, size_t size,
                          bool is_last)
{
    const uint8_t *end = data + size;
    uint32_t false_headers = 0;
    for (const uint8_t *at = data + 1; (at = memchr(at, 0xFF, (size_t)(end - at))); at++) {
        struct frame_header next;
        if (at[1] != data[1] || !cf_peek_header(layout, at, (size_t)(end - at), &next) ||
            next.first_sample != header->first_sample + header->samples)
            continue;
        if (dsp->crc16(data, (size_t)(at - data)) == 0)
            return (uint32_t)(at - data);
        if (++false_headers == MAX_FALSE_HEADERS)
            return 0;
    }
    return is_last && dsp->crc16(data, size) == 0 ? (uint32_t)size : 0;
}

bool cf_frames_are_intact(const struct dsp *dsp, const struct stream_layout *layout,
                          const struct frame_run *run, uint32_t samples)
{
    size_t offset = 0;
    uint64_t next = run->first_sample;
    for (const struct frame_size *frame = run->frames; frame < run->frames + run->count; frame++) {
        struct frame_header header;
        if (frame->bytes > run->size - offset ||
            !cf_peek_header(layout, run->data + offset, frame->bytes, &header) ||
            header.first_sample != next || header.samples != frame->samples ||
            dsp->crc16(run->data + offset, frame->bytes) != 0)
            return false;
        offset += frame->bytes;
        next += frame->samples;
    }
    return offset == run->size && next == run->first_sample + samples;
}
