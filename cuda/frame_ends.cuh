/* Before the subframes are packed, one kernel gives each frame its offset. Afterwards, another
 * writes each frame's header and CRC. */
#ifndef CUFLAC_CUDA_FRAME_ENDS_CUH
#define CUFLAC_CUDA_FRAME_ENDS_CUH

#include "codec/dsp/crc16.h"
#include "codec/frame/headers.h"
#include "cuda/team.cuh"

enum {
    CRC_PIECE = 64 /* bytes for a thread, counted from the frame's end */
};

TEAM uint32_t put_header_of(const struct frames *batch, uint32_t number, uint8_t *to)
{
    const struct device_frame *frame = &batch->frames[number];
    const struct stream_layout *layout = &batch->spans[frame->span].layout;
    struct frame_plan plan = {frame->size.samples, batch->outcomes[number].mode};
    return put_frame_header(to, &layout->format, plan, batch->variable_blocks,
                            frame->first_sample / (batch->variable_blocks ? 1 : layout->max_block));
}

/* Each span has a team. Its subframes must have been measured. */
KERNEL void __launch_bounds__(TEAM_SIZE) place_kernel(const struct frames batch)
{
    struct device_span *span = &batch.spans[blockIdx.x];
    struct device_frame *frames = batch.frames + span->first_frame;
    FOR_EACH_THREAD (i, span->frame_count) {
        uint8_t header[MAX_HEADER_BYTES];
        uint32_t number = span->first_frame + i, bits = 0;
        for (uint32_t channel = 0; channel < batch.channels; channel++)
            bits += batch.plans[number * batch.channels + channel].bits;
        frames[i].header_size = put_header_of(&batch, number, header);
        frames[i].size.bytes = frames[i].header_size + divide_up(bits, 8) + FOOTER_BYTES;
    }
    TEAM_SYNC();
    FOR_EACH_THREAD (i, span->frame_count) {
        uint32_t before = 0;
        for (uint32_t j = 0; j < i; j++)
            before += frames[j].size.bytes;
        frames[i].data_offset = span->data_offset + before;
        if (i == span->frame_count - 1)
            span->data_size = before + frames[i].size.bytes;
    }
}

/* The product of two polynomials, modulo the CRC's polynomial. */
TEAM uint32_t crc16_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int bit = 15; bit >= 0; bit--)
        product = product << 1 ^ (product >> 15) * 0x18005 ^ (b >> bit & 1) * a;
    return product;
}

/* What a CRC becomes after so many pieces of zeros. */
TEAM uint32_t crc16_after_zeros(uint32_t crc, uint32_t pieces)
{
    uint32_t power = 1;
    UNROLL
    for (int i = 0; i < CRC_PIECE; i++)
        power = crc16_add(power, 0);
    for (; pieces != 0; pieces >>= 1, power = crc16_product(power, power))
        if (pieces & 1)
            crc = crc16_product(crc, power);
    return crc;
}

/* A team for each frame writes its header and its CRC, which is the XOR of those of its pieces. */
KERNEL void __launch_bounds__(TEAM_SIZE) close_kernel(const struct frames batch)
{
    __shared__ uint32_t total;
    const struct device_frame *frame = &batch.frames[blockIdx.x];
    uint8_t *data = batch.data + frame->data_offset;
    if (TEAM_LEADER) {
        total = 0;
        put_header_of(&batch, blockIdx.x, data);
    }
    TEAM_SYNC();

    uint32_t size = frame->size.bytes - FOOTER_BYTES;
    FOR_EACH_THREAD (piece, divide_up(size, CRC_PIECE)) {
        uint32_t end = size - piece * CRC_PIECE, crc = 0;
        for (uint32_t i = max_u32(end, CRC_PIECE) - CRC_PIECE; i < end; i++)
            crc = crc16_add(crc, data[i]);
        atomicXor(&total, crc16_after_zeros(crc, piece));
    }
    TEAM_SYNC();
    if (TEAM_LEADER)
        put_bytes(data + size, total, FOOTER_BYTES);
}

#endif
