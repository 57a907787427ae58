/* cuflac's own decoder, on the CPU. */
#ifndef CUFLAC_CODEC_DECODE_DECODER_H
#define CUFLAC_CODEC_DECODE_DECODER_H

#include "codec/dsp/dsp.h"

/* One thread's working memory. */
struct decoder;

/* Null if memory is short. */
struct decoder *cf_decoder_new(const struct dsp *dsp, const struct stream_layout *layout);
void cf_decoder_free(struct decoder *decoder);
bool cf_decoder_suits(const struct decoder *decoder, const struct stream_layout *layout);

/* False if a frame is not sound. The frames' CRC-16 is not looked at: see framing.h. */
bool cf_decode_frames(struct decoder *decoder, const struct stream_layout *layout,
                      const struct frame_run *run, uint8_t *pcm);

/* The same, but false also unless the frames decode to this PCM. */
bool cf_frames_decode_to(struct decoder *decoder, const struct stream_layout *layout,
                         const struct frame_run *run, const uint8_t *pcm);

#endif
