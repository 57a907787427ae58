/* Tells where frames begin and end without decoding them, by their headers and checksums. */
#ifndef CUFLAC_CODEC_DECODE_FRAMING_H
#define CUFLAC_CODEC_DECODE_FRAMING_H

#include "codec/dsp/dsp.h"

enum {
    LONGEST_HEADER = 16
};

/* A frame may be any size, but no encoder makes one much larger than its PCM. */
static inline size_t longest_frame(const struct stream_layout *layout, uint32_t samples)
{
    return 2 * (size_t)samples * pcm_stride(&layout->format) + 4 * LONGEST_HEADER;
}

/* False unless a frame's header starts here. The data has READER_SLACK behind it, as always. */
bool cf_peek_header(const struct stream_layout *layout, const uint8_t *data, size_t size,
                    struct frame_header *header);

/*
 * The size of the frame that starts the data with this header, or 0 if its end is not to be found.
 * A frame ends where its CRC-16 is good and the next frame's header follows. If the data `is_last`,
 * it may also end with that.
 */
uint32_t cf_measure_frame(const struct dsp *dsp, const struct stream_layout *layout,
                          const struct frame_header *header, const uint8_t *data, size_t size,
                          bool is_last);

/* Whether each frame has the header of its place and a good CRC-16, and they make `samples`. */
bool cf_frames_are_intact(const struct dsp *dsp, const struct stream_layout *layout,
                          const struct frame_run *run, uint32_t samples);

#endif
