/* Designs the filter for a sample rate, and measures steps of PCM on the CPU. */
#ifndef CUFLAC_CODEC_LOUDNESS_WEIGH_H
#define CUFLAC_CODEC_LOUDNESS_WEIGH_H

#include "codec/dsp/dsp.h"

/* Returns the gain that the filter leaves out, by which its output must be multiplied. */
double cf_design_weighting(struct weighting *weighting, uint32_t rate);

/*
 * Gives a piece for each channel of each step, in the order of the PCM, which starts with the first
 * step's lead. False if memory is short.
 */
bool cf_weigh_steps(const struct dsp *dsp, const struct weighting *weighting,
                    const struct pcm_format *format, const uint8_t *pcm, uint32_t steps,
                    struct piece *pieces);

/* The steps that cf_weigh_steps measures at once. */
static inline uint32_t steps_in_vector(const struct dsp *dsp, const struct pcm_format *format)
{
    return max_u32(dsp->lanes / format->channels, 1);
}

#endif
