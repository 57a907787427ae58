/*
 * The decoder's last two stages: residuals to samples, and subframes to PCM.
 *
 * Only the last stage checks that a sample fits its depth. Until the first sample that does not, no
 * prediction overflows, so that one is computed alike in any width. Later ones do not matter.
 */
#ifndef CUFLAC_CODEC_DECODE_RESTORE_H
#define CUFLAC_CODEC_DECODE_RESTORE_H

#include "codec/decode/subframe.h"

/* Whether every prediction from samples that fit the depth fits 32 bits. */
PORTABLE bool predicts_in_32_bits(const struct subframe *subframe)
{
    uint64_t gain = 0;
    for (uint32_t i = 0; i < subframe->order; i++)
        gain += absolute_i32(subframe->coefficients[i]);
    return gain << subframe->depth < (uint64_t)1 << 32;
}

/* Restores the samples before `end`, for any subframe. The sum is unsigned, so that it may wrap. */
PORTABLE void restore_samples(const struct subframe *subframe, uint32_t end)
{
    for (uint32_t i = subframe->order; i < end && subframe->order > 0; i++) {
        uint64_t sum = 0;
        for (uint32_t j = 0; j < subframe->order; j++)
            sum += (uint64_t)subframe->coefficients[j] * (uint64_t)get_sample(subframe, i - 1 - j);
        uint64_t prediction = (uint64_t)((int64_t)sum >> subframe->shift);
        set_sample(subframe, i, (int64_t)(prediction + (uint64_t)subframe->values[i]));
    }
}

PORTABLE bool fits_depth(int64_t sample, uint32_t depth)
{
    int64_t rest = sample >> (depth - 1);
    return rest == 0 || rest == -1;
}

/* A restored sample with its wasted bits. Clears `fits` if it is too large. */
PORTABLE int64_t full_sample(const struct subframe *subframe, uint32_t index, bool *fits)
{
    int64_t sample = get_sample(subframe, index);
    bool in_range = fits_depth(sample, subframe->depth);
    *fits &= in_range;
    return in_range ? sample * ((int64_t)1 << subframe->wasted) : 0;
}

/* Turns a stereo frame's two samples into left and right. A macro, so that it serves vectors. */
#define UNDO_STEREO(stereo, first, second)                                                         \
    do {                                                                                           \
        if ((stereo) == STEREO_MID_SIDE)                                                           \
            (first) += ((second) + 1) >> 1;                                                        \
        else if ((stereo) == STEREO_SIDE_RIGHT)                                                    \
            (first) += (second);                                                                   \
        if ((stereo) == STEREO_MID_SIDE || (stereo) == STEREO_LEFT_SIDE)                           \
            (second) = (first) - (second);                                                         \
    } while (0)

/* Writes the sample at `index` of each channel to the frame's PCM. False if one does not fit. */
PORTABLE bool write_instant(const struct pcm_format *format, const struct subframe *subframes,
                            uint32_t stereo, uint32_t index, uint8_t *pcm)
{
    bool fits = true;
    int64_t left = 0, right = 0;
    if (stereo) {
        left = full_sample(&subframes[0], index, &fits);
        right = full_sample(&subframes[1], index, &fits);
        UNDO_STEREO(stereo, left, right);
    }
    uint32_t width = (format->depth + 7) / 8;
    pcm += index * width * format->channels;
    for (uint32_t channel = 0; channel < format->channels; channel++) {
        int64_t sample = !stereo   ? full_sample(&subframes[channel], index, &fits)
                         : channel ? right
                                   : left;
        fits &= fits_depth(sample, format->depth);
        for (uint32_t byte = 0; byte < width; byte++)
            *pcm++ = (uint8_t)(sample >> 8 * byte);
    }
    return fits;
}

#endif
