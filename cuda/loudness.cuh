/* Measures the loudness of a batch's PCM. Each span has a team, and each piece a thread. */
#ifndef CUFLAC_CUDA_LOUDNESS_CUH
#define CUFLAC_CUDA_LOUDNESS_CUH

#include "codec/loudness/piece.h"
#include "cuda/team.cuh"

KERNEL void __launch_bounds__(TEAM_SIZE) loudness_kernel(const struct frames batch)
{
    struct device_span *span = &batch.spans[blockIdx.x];
    const struct weighting weighting = span->weighting;
    uint32_t channels = span->layout.format.channels;
    uint32_t width = divide_up(span->layout.format.depth, 8), stride = channels * width;
    uint64_t checksum = 0;
    FOR_EACH_THREAD (i, span->steps.count * channels) {
        uint32_t start = span->steps.offset + i / channels * weighting.step;
        const uint8_t *samples =
            batch.pcm + span->pcm_offset + start * stride + i % channels * width;
        struct piece piece = weigh_piece(&weighting, samples, width, stride);
        batch.pieces[first_piece(span) + i] = piece;
        checksum += piece_checksum(piece, i);
    }
    add_from_all(&span->loudness_checksum, checksum);
}

#endif
