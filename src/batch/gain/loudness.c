/*
 * Integrated loudness, as ITU-R BS.1770 defines it: the weighted energy of each tenth of a second,
 * which is called a step here, and then two gates over blocks of four steps.
 *
 * The weighting forgets within half a step. So each step of each channel is filtered by itself,
 * starting that much earlier, and many of them fill the lanes of a vector. The result does not
 * depend on the number of lanes, or on how the audio was cut into calls.
 */
#include "batch/gain/loudness.h"

#include "base/array.h"
#include "base/numbers.h"
#include "codec/dsp/dsp.h"

#include <math.h>
#include <stdlib.h>

enum {
    MIN_RATE = 8000, /* the filter is not made for less */
    STEPS_IN_BLOCK = 4,
    REFERENCE_LUFS = -18,
    ABSOLUTE_GATE_LUFS = -70,
    RELATIVE_GATE_LU = -10,

    /* Bits of a channel mask. */
    LOW_FREQUENCY = 0x8,
    BACK_PAIR = 0x30,
    SIDE_PAIR = 0x600
};

static const double LUFS_OF_UNIT_POWER = -0.691;

struct loudness {
    const struct dsp *dsp;
    struct pcm_format format;
    struct k_weighting filter;
    double weights[MAX_CHANNELS]; /* turn a step's energy into its power, where 1 is full scale */

    /* Each channel has a row: the `lead` samples that came before, and room for whole steps. */
    int32_t *rows;
    uint32_t lead, step, room, filled;

    double *powers; /* of each step so far */
    size_t steps;
    uint32_t peak;
};

/* ---- The filter ---- */

/* By the bilinear transform. `scale` is the leading coefficient of the denominator. */
struct section {
    double k, q, scale;
};

static struct section section_at(double hertz, double q, uint32_t rate)
{
    double k = tan(M_PI * hertz / rate);
    return (struct section){k, q, 1 + k / q + k * k};
}

static struct poles poles_of(struct section s)
{
    return (struct poles){.stiffness = (float)(4 * s.k * s.k / s.scale),
                          .damping = (float)((4 * s.k * s.k + 2 * s.k / s.q) / s.scale)};
}

/*
 * The standard gives coefficients for 48 kHz. These are the analogue filters that yield them.
 * Returns the gain that is left out of the filter.
 */
static double design_filter(struct k_weighting *filter, uint32_t rate)
{
    struct section s = section_at(1681.974450955533, 0.7071752369554196, rate);
    double high = pow(10, 3.999843853973347 / 20), middle = pow(high, 0.4996667741545416);
    double numerator = high + middle * s.k / s.q + s.k * s.k;
    *filter = (struct k_weighting){
        .shelf = poles_of(s),
        .level_gain = (float)(4 * s.k * s.k / numerator),
        .slope_gain = (float)((4 * s.k * s.k + 2 * middle * s.k / s.q) / numerator),
        .high_pass = poles_of(section_at(38.13547087602444, 0.5003270373238773, rate)),
    };
    return numerator / s.scale;
}

/* The surround pair counts more than the other speakers, and the subwoofer not at all. */
static double speaker_weight(uint32_t mask, uint32_t channel)
{
    uint32_t surround = mask & SIDE_PAIR ? SIDE_PAIR : BACK_PAIR;
    for (; channel > 0; channel--)
        mask &= mask - 1;
    uint32_t speaker = mask & -mask;
    if (speaker == LOW_FREQUENCY)
        return 0;
    return speaker & surround ? 1.41 : 1;
}

static double full_scale(const struct pcm_format *format)
{
    return ldexp(1, (int)format->depth - 1);
}

/* ---- A track ---- */

static int32_t *row_of(const struct loudness *loudness, uint32_t channel)
{
    return loudness->rows + (size_t)channel * (loudness->lead + loudness->room + DSP_MARGIN);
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
    made->dsp = cf_dsp(cf_cpu_instruction_set());
    made->format = *format;
    made->step = (format->rate + 5) / 10;
    made->lead = (made->step * 3 / 2 + 3) / 4 * 4 - made->step;
    made->room = made->step * max_u32(made->dsp->lanes / format->channels, 1);

    /* Mono is played on two speakers. */
    double gain = design_filter(&made->filter, format->rate) / full_scale(format);
    for (uint32_t channel = 0; channel < format->channels; channel++)
        made->weights[channel] =
            (format->channels == 1 ? 2 : speaker_weight(mask, channel)) * gain * gain / made->step;

    made->rows = calloc((size_t)format->channels * (made->lead + made->room + DSP_MARGIN),
                        sizeof *made->rows);
    return made->rows ? CUFLAC_OK : FAIL_MEMORY(error);
}

void cf_loudness_free(struct loudness *loudness)
{
    if (loudness) {
        free(loudness->rows);
        free(loudness->powers);
    }
    free(loudness);
}

/* Measures what is in the rows. A last step that is not whole counts only for the peak. */
static cuflac_status weigh_rows(struct loudness *loudness, struct error *error)
{
    uint32_t channels = loudness->format.channels, lanes = loudness->dsp->lanes;
    uint32_t lead = loudness->lead, step = loudness->step;
    uint32_t steps = (loudness->filled + step - 1) / step, count = steps * channels;
    for (uint32_t channel = 0; channel < channels; channel++)
        memset(row_of(loudness, channel) + lead + loudness->filled, 0,
               (steps * step - loudness->filled) * sizeof *loudness->rows);

    double energies[MAX_LANES] = {0};
    for (uint32_t first = 0; first < count; first += lanes) {
        const int32_t *pieces[MAX_LANES];
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint32_t piece = min_u32(first + lane, count - 1);
            pieces[lane] = row_of(loudness, piece % channels) + piece / channels * step;
        }
        loudness->peak =
            max_u32(loudness->peak, loudness->dsp->weigh(&loudness->filter, pieces, lead,
                                                         lead + step, energies + first));
    }

    for (uint32_t i = 0; i < loudness->filled / step; i++) {
        double power = 0;
        for (uint32_t channel = 0; channel < channels; channel++)
            power += loudness->weights[channel] * energies[i * channels + channel];
        if (!APPEND(loudness->powers, loudness->steps, power))
            return FAIL_MEMORY(error);
    }
    for (uint32_t channel = 0; channel < channels; channel++)
        memmove(row_of(loudness, channel), row_of(loudness, channel) + loudness->filled,
                lead * sizeof *loudness->rows);
    loudness->filled = 0;
    return CUFLAC_OK;
}

/* An album keeps all its tracks' powers until it is complete, but not their audio. */
static cuflac_status end_track(struct loudness *loudness, struct error *error)
{
    cuflac_status status = loudness->rows ? weigh_rows(loudness, error) : CUFLAC_OK;
    free(loudness->rows);
    loudness->rows = NULL;
    return status;
}

cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error)
{
    const struct pcm_format *format = &loudness->format;
    if (samples == 0)
        return end_track(loudness, error);
    while (samples > 0) {
        uint32_t count = (uint32_t)min_u64(samples, loudness->room - loudness->filled);
        for (uint32_t channel = 0; channel < format->channels; channel++)
            loudness->dsp->load_signal(pcm, format, channel, 0, count,
                                       row_of(loudness, channel) + loudness->lead +
                                           loudness->filled);
        pcm += count * pcm_stride(format);
        samples -= count;
        loudness->filled += count;
        if (loudness->filled == loudness->room)
            TRY(weigh_rows(loudness, error));
    }
    return CUFLAC_OK;
}

/* ---- The gates ---- */

/* The mean power of the blocks that have at least `least`, or 0 if none has. */
static double gated_power(struct loudness *const *tracks, size_t count, double least)
{
    double sum = 0, blocks = 0;
    for (size_t track = 0; track < count; track++) {
        const double *steps = tracks[track]->powers;
        for (size_t i = 0; i + STEPS_IN_BLOCK <= tracks[track]->steps; i++) {
            double power = (steps[i] + steps[i + 1] + steps[i + 2] + steps[i + 3]) / STEPS_IN_BLOCK;
            if (power >= least) {
                sum += power;
                blocks++;
            }
        }
    }
    return blocks > 0 ? sum / blocks : 0;
}

struct gain cf_loudness_gain(struct loudness *const *tracks, size_t count)
{
    double audible = pow(10, (ABSOLUTE_GATE_LUFS - LUFS_OF_UNIT_POWER) / 10);
    double foreground = gated_power(tracks, count, audible) * pow(10, RELATIVE_GATE_LU / 10.0);
    double power = gated_power(tracks, count, fmax(audible, foreground));
    struct gain gain = {0};
    if (power > 0)
        gain.decibels = REFERENCE_LUFS - (LUFS_OF_UNIT_POWER + 10 * log10(power));
    for (size_t i = 0; i < count; i++)
        gain.peak = fmax(gain.peak, tracks[i]->peak / full_scale(&tracks[i]->format));
    return gain;
}
