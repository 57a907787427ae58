/*
 * libebur128 filters the audio and measures each block. Its own gating needs the state of every
 * track of an album at once, so the blocks are counted by loudness here, and the counts gated.
 */
#include "batch/gain/loudness.h"

#include "base/bytes.h"

/* Its enum has the same tag as our struct. */
#define error ebur128_error
#include <ebur128.h>
#undef error

#include <math.h>
#include <stdlib.h>

enum {
    MIN_RATE = 8000, /* the filter is not made for less */
    REFERENCE_LUFS = -18,

    /* ITU-R BS.1770: blocks of 400 ms, one every 100 ms, and two gates. */
    STEPS_PER_SECOND = 10,
    STEPS_PER_BLOCK = 4,
    ABSOLUTE_GATE_LUFS = -70,
    RELATIVE_GATE_LU = -10,

    BINS_PER_LU = 100,
    BINS = 90 * BINS_PER_LU,
    CHUNK = 512 /* samples converted at a time */
};

struct loudness {
    ebur128_state *meter;
    struct pcm_format format;
    uint64_t samples;
    double peak;
    uint32_t blocks[BINS];
};

cuflac_status cf_loudness_new(const struct pcm_format *format, struct loudness **loudness,
                              struct error *error)
{
    if (format->rate < MIN_RATE)
        return FAIL(error, CUFLAC_ERROR_INPUT, "ReplayGain needs a rate of %d Hz or more",
                    MIN_RATE);
    struct loudness *made = calloc(1, sizeof *made);
    if (made)
        made->meter = ebur128_init(format->channels, format->rate, EBUR128_MODE_SAMPLE_PEAK);
    if (!made || !made->meter) {
        free(made);
        return FAIL_MEMORY(error);
    }
    made->format = *format;

    /* The library knows FLAC's layouts up to 5.1. Beyond, the side pair is last, after the back. */
    for (uint32_t channel = 4; format->channels > 6 && channel < format->channels; channel++)
        ebur128_set_channel(made->meter, channel,
                            channel + 2 >= format->channels ? EBUR128_Mp090 : EBUR128_Mp180);
    *loudness = made;
    return CUFLAC_OK;
}

void cf_loudness_free(struct loudness *loudness)
{
    if (loudness)
        ebur128_destroy(&loudness->meter);
    free(loudness);
}

static void count_block(struct loudness *loudness)
{
    double lufs;
    if (ebur128_loudness_momentary(loudness->meter, &lufs) == EBUR128_SUCCESS &&
        lufs >= ABSOLUTE_GATE_LUFS)
        loudness->blocks[(size_t)fmin((lufs - ABSOLUTE_GATE_LUFS) * BINS_PER_LU, BINS - 1)]++;
}

static void to_full_scale(const struct pcm_format *format, const uint8_t *pcm, size_t samples,
                          int *wide)
{
    uint32_t width = pcm_width(format);
    for (size_t i = 0; i < samples * format->channels; i++)
        wide[i] = (int)(load_top(pcm + i * width, width) << (8 * width - format->depth));
}

cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error)
{
    const struct pcm_format *format = &loudness->format;
    uint64_t step = (format->rate + STEPS_PER_SECOND / 2) / STEPS_PER_SECOND;
    while (samples > 0) {
        size_t count = (size_t)(step - loudness->samples % step);
        count = count < samples ? count : samples;
        count = count < CHUNK ? count : CHUNK;

        int wide[CHUNK * MAX_CHANNELS];
        to_full_scale(format, pcm, count, wide);
        if (ebur128_add_frames_int(loudness->meter, wide, count) != EBUR128_SUCCESS)
            return FAIL_MEMORY(error);
        pcm += count * pcm_stride(format);
        samples -= count;
        loudness->samples += count;
        if (loudness->samples % step == 0 && loudness->samples >= STEPS_PER_BLOCK * step)
            count_block(loudness);
    }

    double peak;
    for (uint32_t channel = 0; channel < format->channels; channel++)
        if (ebur128_sample_peak(loudness->meter, channel, &peak) == EBUR128_SUCCESS)
            loudness->peak = fmax(loudness->peak, peak);
    return CUFLAC_OK;
}

void cf_loudness_merge(struct loudness *album, const struct loudness *track)
{
    for (size_t bin = 0; bin < BINS; bin++)
        album->blocks[bin] += track->blocks[bin];
    album->peak = fmax(album->peak, track->peak);
}

/* The loudness of the mean energy of the blocks above a gate. */
static double mean_above(const struct loudness *loudness, double gate)
{
    double energy = 0, blocks = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        double lufs = ABSOLUTE_GATE_LUFS + ((double)bin + 0.5) / BINS_PER_LU;
        if (loudness->blocks[bin] > 0 && lufs >= gate) {
            energy += loudness->blocks[bin] * pow(10, lufs / 10);
            blocks += loudness->blocks[bin];
        }
    }
    return blocks > 0 ? 10 * log10(energy / blocks) : REFERENCE_LUFS;
}

struct gain cf_loudness_gain(const struct loudness *loudness)
{
    double gate = mean_above(loudness, ABSOLUTE_GATE_LUFS) + RELATIVE_GATE_LU;
    return (struct gain){REFERENCE_LUFS - mean_above(loudness, gate), loudness->peak};
}
