/* Feeds libebur128, which filters the audio and gates its blocks as ITU-R BS.1770 says. */
#include "batch/gain/loudness.h"

#include "base/bytes.h"
#include "base/numbers.h"

/* Its enum has the same tag as our struct. */
#define error ebur128_error
#include <ebur128.h>
#undef error

#include <math.h>
#include <stdlib.h>

enum {
    MIN_RATE = 8000, /* the filter is not made for less */
    IDLE_RATE = 100,
    HIGH_RATE = 192000, /* at which a meter has no resampler for true peaks */
    REFERENCE_LUFS = -18,
    STEP = 512, /* samples converted at a time */

    /* Bits of a channel mask. */
    LOW_FREQUENCY = 0x8,
    BACK_PAIR = 0x30,
    SIDE_PAIR = 0x600
};

struct loudness {
    ebur128_state *meter;
    struct pcm_format format;
    double peak;
};

/* The surround pair counts more than the other speakers, and the subwoofer not at all. */
static void name_speakers(ebur128_state *meter, uint32_t mask)
{
    uint32_t surround = mask & SIDE_PAIR ? SIDE_PAIR : BACK_PAIR;
    for (uint32_t channel = 0; channel < meter->channels; channel++, mask &= mask - 1) {
        uint32_t speaker = mask & -mask;
        ebur128_set_channel(meter, channel,
                            meter->channels == 1       ? EBUR128_DUAL_MONO
                            : speaker == LOW_FREQUENCY ? EBUR128_UNUSED
                            : speaker & surround       ? EBUR128_LEFT_SURROUND
                                                       : EBUR128_CENTER);
    }
}

cuflac_status cf_loudness_new(const struct pcm_format *format, uint32_t mask,
                              struct loudness **loudness, struct error *error)
{
    if (format->rate < MIN_RATE)
        return FAIL(error, CUFLAC_ERROR_INPUT, "ReplayGain needs a rate of %d Hz or more",
                    MIN_RATE);
    struct loudness *made = *loudness = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->format = *format;

    /* libebur128 1.2.6 leaks its resampler if memory runs out in the first call, but not later. */
    made->meter = ebur128_init(1, HIGH_RATE, EBUR128_MODE_I | EBUR128_MODE_SAMPLE_PEAK);
    if (!made->meter || ebur128_change_parameters(made->meter, format->channels, format->rate) ==
                            EBUR128_ERROR_NOMEM)
        return FAIL_MEMORY(error);
    name_speakers(made->meter, mask);
    return CUFLAC_OK;
}

void cf_loudness_free(struct loudness *loudness)
{
    if (loudness && loudness->meter)
        ebur128_destroy(&loudness->meter);
    free(loudness);
}

/* An album needs all its meters at once. At a lower rate, each keeps its blocks but no audio. */
static int end_track(struct loudness *loudness)
{
    double peak;
    for (uint32_t channel = 0; channel < loudness->format.channels; channel++)
        if (ebur128_sample_peak(loudness->meter, channel, &peak) == EBUR128_SUCCESS)
            loudness->peak = fmax(loudness->peak, peak);
    return ebur128_change_parameters(loudness->meter, loudness->format.channels, IDLE_RATE);
}

cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error)
{
    const struct pcm_format *format = &loudness->format;
    uint32_t width = pcm_width(format);
    int failure = samples == 0 ? end_track(loudness) : EBUR128_SUCCESS;
    for (size_t count; samples > 0 && !failure; samples -= count) {
        int full_scale[STEP * MAX_CHANNELS];
        count = (size_t)min_u64(samples, STEP);
        for (size_t i = 0; i < count * format->channels; i++, pcm += width)
            full_scale[i] = (int)(load_top(pcm, width) << (8 * width - format->depth));
        failure = ebur128_add_frames_int(loudness->meter, full_scale, count);
    }
    return failure ? FAIL_MEMORY(error) : CUFLAC_OK;
}

cuflac_status cf_loudness_gain(struct loudness *const *tracks, size_t count, struct gain *gain,
                               struct error *error)
{
    ebur128_state **meters = calloc(count, sizeof(ebur128_state *));
    if (!meters)
        return FAIL_MEMORY(error);
    *gain = (struct gain){0};
    for (size_t i = 0; i < count; i++) {
        meters[i] = tracks[i]->meter;
        gain->peak = fmax(gain->peak, tracks[i]->peak);
    }
    double lufs;
    if (ebur128_loudness_global_multiple(meters, count, &lufs) == EBUR128_SUCCESS && isfinite(lufs))
        gain->decibels = REFERENCE_LUFS - lufs;
    free(meters);
    return CUFLAC_OK;
}
