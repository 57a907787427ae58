/* Keeps a frame at a bit for each sample or more, which some streaming players need. */
#ifndef CUFLAC_CODEC_PLAN_BITRATE_H
#define CUFLAC_CODEC_PLAN_BITRATE_H

#include "codec/plan/candidate.h"

/* If all of a frame's subframes are constant, gives the last a residual of zeros instead. */
PORTABLE void raise_to_min_bitrate(const struct pcm_format *format, const uint8_t *pcm,
                                   struct frame_plan frame, struct subframe_plan *subframes)
{
    uint32_t last = format->channels - 1;
    for (uint32_t i = 0; i <= last; i++)
        if (subframes[i].type != SUBFRAME_CONSTANT || frame.samples == 1)
            return;

    struct survey survey = {0, 0, 0};
    survey_add(&survey, signal_sample(pcm, (format->depth + 7) / 8, format->channels,
                                      coded_signal(frame.mode, last)));
    struct subframe_plan *plan = &subframes[last];
    plan->type = SUBFRAME_FIXED;
    plan->bits = frame.samples;
    plan->wasted = (uint8_t)wasted_bits(&survey);
    plan->partition_order = plan->rice[0] = 0;
    make_fixed_predictor(&plan->predictor, 1);
}

#endif
