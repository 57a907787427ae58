/* The vector routine that measures loudness, with one piece of audio in each lane. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_WEIGH_H
#define CUFLAC_CODEC_DSP_VECTOR_WEIGH_H

#include "codec/dsp/vector/vector.h"

typedef floats weighted;
#include "codec/loudness/filter.h"

static void weigh(const struct weighting *weighting, const int32_t *const starts[],
                  struct piece pieces[])
{
    const struct weighting filter = *weighting;
    const uint32_t count = filter.lead + filter.step;
    struct filter_state state = {0};
    u32s peaks = {0};
    memset(pieces, 0, LANES * sizeof *pieces);
    for (uint32_t run = 0; run < count; run += ENERGY_RUN) {
        floats sums = {0};
        for (uint32_t i = run; i < min_u32(run + ENERGY_RUN, count); i += 4) {
            u32s samples[4];
            load_columns((const uint8_t *const *)starts, i * sizeof **starts, samples);
#pragma GCC unroll 4
            for (uint32_t j = 0; j < 4; j++) {
                peaks = most_unsigned(peaks, (u32s)absolute((i32s)samples[j]));
                floats squares = weighted_square(&filter, &state,
                                                 __builtin_convertvector((i32s)samples[j], floats));
                if (i + j >= filter.lead)
                    sums += squares;
            }
        }
        for (uint32_t lane = 0; lane < LANES; lane++)
            pieces[lane].energy += sums[lane];
    }
    for (uint32_t lane = 0; lane < LANES; lane++)
        pieces[lane].peak = peaks[lane];
}

#endif
