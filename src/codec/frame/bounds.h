/* How large frames and streams can become. */
#ifndef CUFLAC_CODEC_FRAME_BOUNDS_H
#define CUFLAC_CODEC_FRAME_BOUNDS_H

#include "codec/dsp/bits.h"
#include "codec/frame/headers.h"

/* Room enough for the frames of `samples`, given that no subframe exceeds verbatim_price. */
static inline size_t max_packed_bytes(const struct search_params *params, uint32_t samples)
{
    /* A subframe's header is a byte, and its count of wasted bits is paid for by its samples. */
    const struct pcm_format *format = &params->format;
    size_t overhead = MAX_HEADER_BYTES + format->channels + 1 + FOOTER_BYTES;
    size_t verbatim = max_frames(params, samples) * overhead +
                      (size_t)samples * (format->channels * format->depth + 1) / 8;
    return (verbatim << params->no_verbatim) + WRITER_SLACK;
}

/* The most samples that a stream's frame headers can number. */
static inline uint64_t max_stream_samples(const struct search_params *params)
{
    return params->variable_blocks ? (uint64_t)1 << 36 : (uint64_t)params->max_block << 31;
}

#endif
