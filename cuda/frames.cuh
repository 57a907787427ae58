/* The frames of a batch, as the kernels that pack and decode them see them. */
#ifndef CUFLAC_CUDA_FRAMES_CUH
#define CUFLAC_CUDA_FRAMES_CUH

#include "codec/decode/checksum.h"
#include "codec/decode/subframe.h"
#include "codec/loudness/steps.h"
#include "cuda/round.cuh"

enum {
    VALUE_STEP = 32, /* a subframe's values have room for a multiple of this */
    RUN_SLACK = 256, /* bytes that the parser may read behind the last frame */

    /* A warp waits for whichever of its threads takes a slow path, so it is left part empty. */
    PARSER_THREADS = 16,
    RESTORER_THREADS = 32,
    SPAN_TEAMS = 16 /* that share the work on a span's bytes */
};

/* An offset counts from the start of the batch's PCM, its data, or its values. */
struct device_span {
    struct stream_layout layout;
    uint32_t pcm_offset, pcm_size;
    uint32_t data_offset, data_size; /* packing sets the size */
    uint32_t first_frame, frame_count;

    /* The caller's array on the GPU, if there is one, and what importing it has found. */
    struct gpu_pcm caller;
    uint64_t position; /* the samples before it in its stream */
    uint32_t caller_values, first_stray;

    /* From decoding. */
    uint32_t sound_frames;
    uint64_t pcm_checksum, data_checksum;

    /* For measuring its loudness, and from that. */
    struct weighting weighting;
    struct steps steps;
    uint64_t loudness_checksum;
};

struct device_frame {
    uint64_t first_sample;
    uint32_t span;
    uint32_t pcm_offset, values_offset;
    uint32_t data_offset, header_size; /* packing sets these two, and the size's bytes */
    struct frame_size size;

    /* From parsing. */
    uint32_t stereo;
    bool parsed;
};

/* The argument of those kernels. */
struct frames {
    uint32_t channels, count;
    bool variable_blocks, no_verbatim;

    struct device_span *spans;
    struct device_frame *frames;
    uint8_t *pcm, *data;

    /* For packing. */
    const struct outcome *outcomes;
    struct subframe_plan *plans;

    /* For decoding. */
    struct subframe *subframes;
    int32_t *values;

    struct piece *pieces; /* in the host's memory */
};

PORTABLE uint32_t values_for(uint32_t samples)
{
    return divide_up(samples, VALUE_STEP) * VALUE_STEP;
}

/* A piece has MIN_STEP bytes of PCM or more, so this leaves room for all those of earlier spans. */
PORTABLE uint32_t first_piece(const struct device_span *span)
{
    return span->pcm_offset / MIN_STEP;
}

/* It is not zero for silence, so that a kernel that never ran does not match it. */
PORTABLE uint64_t piece_checksum(struct piece piece, uint32_t index)
{
    uint32_t energy[2];
    memcpy(energy, &piece.energy, sizeof energy);
    return checksum_term(energy[0], 3 * index) + checksum_term(energy[1], 3 * index + 1) +
           checksum_term(~piece.peak, 3 * index + 2);
}

#endif
