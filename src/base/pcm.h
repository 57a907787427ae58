/*
 * The one form in which audio moves between the stages: interleaved, signed, little-endian and
 * right-justified, in the fewest whole bytes. FLAC's MD5 is defined over these bytes, and most WAV
 * files hold them as they are.
 *
 * A count of samples is per channel unless it says otherwise.
 */
#ifndef CUFLAC_BASE_PCM_H
#define CUFLAC_BASE_PCM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_CHANNELS = 8,
    MIN_DEPTH = 4,
    MAX_DEPTH = 32,
    MAX_RATE = 1048575
};

struct pcm_format {
    uint32_t channels;
    uint32_t depth; /* bits in a sample */
    uint32_t rate;  /* Hz */
};

static inline bool same_format(const struct pcm_format *a, const struct pcm_format *b)
{
    return a->channels == b->channels && a->depth == b->depth && a->rate == b->rate;
}

/* A caller's audio in a GPU's memory, which only that GPU can read or write. */
struct gpu_pcm {
    uint8_t *address;                      /* or null for none */
    int64_t sample_stride, channel_stride; /* in bytes */
    int32_t type;                          /* a public type of sample */

    /* The array holds `samples` of the stream's samples, from behind the first `skipped`. */
    uint64_t skipped, samples;
    bool is_mixed; /* it has one channel of floats, which gets the mean of the stream's */
};

/* Bytes in one sample of one channel. */
static inline uint32_t pcm_width(const struct pcm_format *format)
{
    return (format->depth + 7) / 8;
}

/* Bytes in one sample of every channel. */
static inline size_t pcm_stride(const struct pcm_format *format)
{
    return (size_t)pcm_width(format) * format->channels;
}

#endif
