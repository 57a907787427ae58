/* A plan says how to code a frame. It is all that a back end gives back. */
#ifndef CUFLAC_CODEC_PLAN_PLAN_H
#define CUFLAC_CODEC_PLAN_PLAN_H

#include <stdint.h>

enum {
    MAX_ORDER = 32,
    MAX_FIXED_ORDER = 4,
    MAX_PRECISION = 15,
    MAX_SHIFT = 15,
    MAX_PARTITION_ORDER = 8,
    MAX_PARTITIONS = 1 << MAX_PARTITION_ORDER,
    MAX_SHORT_RICE = 14, /* the largest parameters of 4 and 5 bits that are not escapes */
    MAX_RICE = 30
};

/* In the order of FLAC__SubframeType and FLAC__ChannelAssignment. */
enum subframe_type {
    SUBFRAME_CONSTANT,
    SUBFRAME_VERBATIM,
    SUBFRAME_FIXED,
    SUBFRAME_LPC
};

enum channel_mode {
    CHANNELS_INDEPENDENT,
    CHANNELS_LEFT_SIDE,
    CHANNELS_SIDE_RIGHT,
    CHANNELS_MID_SIDE,
    CHANNEL_MODES
};

/* Predicts x[n] as (the sum of coefficients[i] * x[n - 1 - i]) >> shift. */
struct predictor {
    int16_t coefficients[MAX_ORDER]; /* zero from `order` on */
    uint8_t order;
    uint8_t shift;
    uint8_t precision; /* 0 marks a fixed predictor */
};

struct subframe_plan {
    uint32_t bits; /* the search's count or estimate, header included */
    uint8_t type;
    uint8_t wasted;
    uint8_t partition_order;
    struct predictor predictor;
    uint8_t rice[MAX_PARTITIONS];
};

struct frame_plan {
    uint32_t samples;
    uint32_t mode;
};

/* A span of one stream, and room for its plans. */
struct search_job {
    const uint8_t *pcm;
    uint32_t samples;
    uint32_t frame_count;
    struct frame_plan *frames;
    struct subframe_plan *subframes; /* one for each channel of each frame */
};

#endif
