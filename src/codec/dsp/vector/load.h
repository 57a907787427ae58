/* Vector routines that take signals out of PCM. */
#ifndef CUFLAC_CODEC_DSP_VECTOR_LOAD_H
#define CUFLAC_CODEC_DSP_VECTOR_LOAD_H

#include "base/bytes.h"
#include "codec/dsp/vector/vector.h"

enum layout {
    MONO_16,
    STEREO_8,
    STEREO_16,
    STEREO_24,
    ONE_CHANNEL /* of any format */
};

INLINE i32s stereo_signal(i32s left, i32s right, uint32_t signal)
{
    if (signal < 2)
        return signal == 0 ? left : right;
    return signal == SIGNAL_MID ? (left + right) >> 1 : left - right;
}

INLINE i32s stereo_8(const uint8_t *pcm, uint32_t signal)
{
    i32s both = load_widened(pcm);
    return stereo_signal((i32s)((u32s)both << 24) >> 24, both >> 8, signal);
}

/* A signal of 24-bit stereo. Each 16 bytes that are loaded give two instants. */
INLINE i32s stereo_24(const uint8_t *pcm, uint32_t signal)
{
    const uint8_t *quarters[LANES / 4];
    for (size_t i = 0; i < LANES / 4; i++)
        quarters[i] = pcm + 24 * i;
    static const int8_t spread[16] = {-1, 0, 1, 2, -1, 6, 7, 8, -1, 3, 4, 5, -1, 9, 10, 11};
    const uint8_t *const spreads[1] = {(const uint8_t *)spread};
    i32s order = load_quarters(spreads, 0, 0);
    i32s first = shuffle_bytes(load_quarters(quarters, 1, 0), order);
    i32s second = shuffle_bytes(load_quarters(quarters, 1, 12), order);
    i32s left = zip_low_words(first, second) >> 8;
    i32s right = zip_high_words(first, second) >> 8;
    return stereo_signal(left, right, signal);
}

/* Reads four bytes for each sample, and shifts out those that belong to the next. */
INLINE i32s one_channel(const uint8_t *first, size_t stride, uint32_t width)
{
    u32s words = {0};
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++)
        words[lane] = load_le32(first + lane * stride);
    return (i32s)(words << (32 - 8 * width)) >> (32 - 8 * width);
}

INLINE struct survey load_layout(const uint8_t *pcm, const struct pcm_format *format,
                                 enum layout layout, uint32_t signal, uint32_t shift,
                                 uint32_t count, int32_t *samples)
{
    /* In 16-bit stereo, one multiply-add of an instant's two samples makes any of the signals. */
    i32s mix = splat_pair(signal != 1, signal == SIGNAL_SIDE ? -1 : signal != 0);
    i32s halve = splat(signal == SIGNAL_MID), shifts = splat((int32_t)shift);

    i32s set = {0}, common = splat(-1), magnitude = {0};
    uint32_t width = pcm_width(format);
    size_t stride = (size_t)width * format->channels;
    size_t ahead = signal == 0 ? 1024 : count * stride;
    uint32_t overread = layout == ONE_CHANNEL ? 3 : layout == STEREO_24, done = 0;
    for (; done + LANES + overread <= count; done += LANES, pcm += stride * LANES) {
        i32s x = layout == MONO_16     ? load_widened(pcm)
                 : layout == STEREO_8  ? stereo_8(pcm, signal)
                 : layout == STEREO_16 ? add_products(splat(0), load(pcm), mix) >> halve
                 : layout == STEREO_24 ? stereo_24(pcm, signal)
                                       : one_channel(pcm + (size_t)signal * width, stride, width);
        /* A block is loaded once for each signal. The later ones fetch the next block meanwhile. */
        fetch(pcm + ahead);
        set |= x;
        common &= x;
        magnitude |= x ^ x >> 31;
        store(samples + done, x >> shifts);
    }

    struct survey survey =
        cf_dsp_c.load_signal(pcm, format, signal, shift, count - done, samples + done);
    survey.set |= or_lanes(set);
    survey.clear |= or_lanes(~common);
    survey.magnitude |= or_lanes(magnitude);
    return survey;
}

static struct survey load_signal(const uint8_t *pcm, const struct pcm_format *format,
                                 uint32_t signal, uint32_t shift, uint32_t count, int32_t *samples)
{
    if (pcm_width(format) == 2 && format->channels == 2)
        return load_layout(pcm, format, STEREO_16, signal, shift, count, samples);
    if (pcm_width(format) == 2 && format->channels == 1)
        return load_layout(pcm, format, MONO_16, signal, shift, count, samples);
    if (pcm_width(format) == 3 && format->channels == 2)
        return load_layout(pcm, format, STEREO_24, signal, shift, count, samples);
    if (pcm_width(format) == 1 && format->channels == 2)
        return load_layout(pcm, format, STEREO_8, signal, shift, count, samples);
    if (signal < format->channels)
        return load_layout(pcm, format, ONE_CHANNEL, signal, shift, count, samples);
    /* The mid and the side of 32-bit audio need more than a lane's 32 bits. */
    return cf_dsp_c.load_signal(pcm, format, signal, shift, count, samples);
}

static void narrow(const int32_t *samples, uint32_t count, int16_t *narrowed)
{
    for (size_t i = 0; i < count; i += 2 * LANES)
        store(narrowed + i, pack(load(samples + i), load(samples + i + LANES)));
}

#endif
