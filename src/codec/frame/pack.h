/* Writes a frame's bits (RFC 9639, section 9). */
#ifndef CUFLAC_CODEC_FRAME_PACK_H
#define CUFLAC_CODEC_FRAME_PACK_H

#include "codec/dsp/dsp.h"

#include <FLAC/format.h>

/* Returns the frame's bytes. Its residuals have the margin that the routines need. */
size_t cf_pack_frame(const struct dsp *dsp, const FLAC__Frame *frame, uint8_t *data);

#endif
