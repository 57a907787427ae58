/* A signal is what one subframe can code: a channel of a block, or a stereo block's mid or side. */
#ifndef CUFLAC_CODEC_PLAN_SIGNAL_H
#define CUFLAC_CODEC_PLAN_SIGNAL_H

#include "base/pcm.h"
#include "codec/plan/plan.h"
#include "codec/plan/portable.h"

/* A channel's signal has the channel's number. These two follow left and right in stereo only. */
enum {
    SIGNAL_MID = 2,
    SIGNAL_SIDE = 3,
    STEREO_SIGNALS = 4
};

enum {
    FULL_SIDE_BITS = 32 /* the magnitude of a side signal that needs 33 bits */
};

/* The signal that a channel's subframe codes in a channel mode. */
PORTABLE uint32_t coded_signal(uint32_t mode, uint32_t channel)
{
    if (mode == CHANNELS_INDEPENDENT)
        return channel;
    if (mode == CHANNELS_SIDE_RIGHT)
        return channel == 0 ? (uint32_t)SIGNAL_SIDE : 1;
    if (channel == 1)
        return SIGNAL_SIDE;
    return mode == CHANNELS_MID_SIDE ? (uint32_t)SIGNAL_MID : 0;
}

PORTABLE uint32_t signal_depth(const struct pcm_format *format, uint32_t signal)
{
    return format->depth + (format->channels == 2 && signal == SIGNAL_SIDE);
}

PORTABLE int32_t load_sample(const uint8_t *at, uint32_t width)
{
    uint32_t value = 0;
    for (uint32_t i = 0; i < sizeof value; i++)
        value |= i < width ? (uint32_t)at[i] << 8 * i : 0;
    uint32_t unused = (32 - 8 * width) % 32;
    return (int32_t)(value << unused) >> unused;
}

/* A signal's sample, from the PCM of one instant. The side of 32-bit audio has 33 bits. */
PORTABLE int64_t signal_sample(const uint8_t *at, uint32_t width, uint32_t channels,
                               uint32_t signal)
{
    if (signal < channels)
        return load_sample(at + signal * width, width);
    int64_t left = load_sample(at, width);
    int64_t right = load_sample(at + width, width);
    return signal == SIGNAL_MID ? (left + right) >> 1 : left - right;
}

/* Bitwise sums over a signal's samples, so that parts of it can be surveyed in any order. */
struct survey {
    uint32_t set;       /* the OR of the samples' low 32 bits */
    uint32_t clear;     /* the OR of their complements */
    uint32_t magnitude; /* the OR of the samples, each complemented if it is negative */
};

PORTABLE void survey_add(struct survey *survey, int64_t sample)
{
    survey->set |= (uint32_t)sample;
    survey->clear |= ~(uint32_t)sample;
    survey->magnitude |= (uint32_t)(sample ^ sample >> 63);
}

PORTABLE uint32_t wasted_bits(const struct survey *survey)
{
    return survey->set ? trailing_zeros(survey->set) : 0;
}

/* Without its wasted bits, every sample is at least -2^m and under 2^m, for this m. */
PORTABLE uint32_t magnitude_bits(const struct survey *survey)
{
    return bit_length(survey->magnitude >> wasted_bits(survey));
}

/* Samples of 33 bits could differ in the one bit that the survey does not see. */
PORTABLE bool is_constant(const struct survey *survey)
{
    return (survey->set & survey->clear) == 0 && survey->magnitude >> 31 == 0;
}

#endif
