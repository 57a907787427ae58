/* Turns a plan and the original PCM into libFLAC's description of a frame. */
#ifndef CUFLAC_CODEC_FRAME_FRAME_H
#define CUFLAC_CODEC_FRAME_FRAME_H

#include "codec/dsp/dsp.h"

#include <FLAC/format.h>

/* One thread's memory for a frame's samples and residuals. */
struct framer;

/* Null if memory is short. */
struct framer *cf_framer_new(const struct dsp *dsp, const struct search_params *params);
void cf_framer_free(struct framer *framer);
bool cf_framer_suits(const struct framer *framer, const struct search_params *params);

/* Whether the job's frames cover its samples, in sizes that the parameters allow. */
bool cf_frames_are_sound(const struct search_params *params, const struct search_job *job);

/*
 * Nothing in the plans is trusted: the residual comes from the PCM, and every field is checked.
 * Null if no sound search could have made them. The frame lasts until the next call.
 */
const FLAC__Frame *cf_frame_build(struct framer *framer, const struct search_params *params,
                                  const uint8_t *pcm, uint64_t first_sample,
                                  const struct frame_plan *plan,
                                  const struct subframe_plan *subframes);

#endif
