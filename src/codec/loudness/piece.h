/* Measures one piece on one thread, of the CPU or of a GPU. */
#ifndef CUFLAC_CODEC_LOUDNESS_PIECE_H
#define CUFLAC_CODEC_LOUDNESS_PIECE_H

#include "codec/plan/signal.h"

typedef float weighted;
#include "codec/loudness/filter.h"

/* The samples start at the piece's lead. Each has `width` bytes, and they lie `stride` apart. */
PORTABLE struct piece weigh_piece(const struct weighting *weighting, const uint8_t *samples,
                                  uint32_t width, size_t stride)
{
    struct filter_state state = {0, {0, 0}, {0, 0}};
    struct piece piece = {0, 0};
    uint32_t count = weighting->lead + weighting->step;
    for (uint32_t run = 0; run < count; run += ENERGY_RUN) {
        float sum = 0;
        for (uint32_t i = run; i < min_u32(run + ENERGY_RUN, count); i++) {
            int32_t sample = load_sample(samples + i * stride, width);
            piece.peak = max_u32(piece.peak, sample < 0 ? -(uint32_t)sample : (uint32_t)sample);
            float square = weighted_square(weighting, &state, (float)sample);
            if (i >= weighting->lead)
                sum += square;
        }
        piece.energy += sum;
    }
    return piece;
}

#endif
