/*
 * The decoder's view of a stream. The headers in this folder hold the format's rules (RFC 9639,
 * section 9) for the CPU and the GPU alike. They share no prediction or Rice code with the encoder,
 * so that one mistake cannot hide in both.
 *
 * The decoder takes only sound frames, and says no more than that a frame is not. It is at least as
 * strict as libFLAC, which then gives the verdict.
 */
#ifndef CUFLAC_CODEC_DECODE_FRAMES_H
#define CUFLAC_CODEC_DECODE_FRAMES_H

#include "base/pcm.h"

enum {
    READER_SLACK = 16 /* bytes behind the frames that may be read, and are ignored */
};

/* What STREAMINFO says that a frame depends on. */
struct stream_layout {
    struct pcm_format format;
    uint32_t min_block, max_block;
};

struct frame_size {
    uint32_t bytes, samples;
};

/* Consecutive frames of a stream, back to back in memory. */
struct frame_run {
    const uint8_t *data;
    size_t size;
    const struct frame_size *frames;
    uint32_t count;
    uint64_t first_sample;
};

#endif
