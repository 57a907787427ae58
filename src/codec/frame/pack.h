/* Writes a frame's bits (RFC 9639, section 9). */
#ifndef CUFLAC_CODEC_FRAME_PACK_H
#define CUFLAC_CODEC_FRAME_PACK_H

#include "codec/dsp/dsp.h"

#include <FLAC/format.h>

/* Room enough for the frames of `samples`, given that no subframe exceeds verbatim_price. */
size_t cf_pack_bound(const struct search_params *params, uint32_t samples);

/* The most samples that a stream's frame headers can number. */
uint64_t cf_pack_max_samples(const struct search_params *params);

/* Returns the frame's bytes. Its residuals have the margin that the routines need. */
size_t cf_pack_frame(const struct dsp *dsp, const FLAC__Frame *frame, uint8_t *data);

#endif
