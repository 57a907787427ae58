/*
 * Integrated loudness, as ITU-R BS.1770 defines it: the power of each step, and then two gates over
 * blocks of four steps. The result does not depend on how the audio was cut into calls.
 */
#include "codec/loudness/meter.h"

#include "base/array.h"
#include "base/numbers.h"
#include "codec/loudness/weigh.h"

#include <math.h>
#include <stdlib.h>

enum {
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
    struct weighting weighting;
    double weights[MAX_CHANNELS]; /* turn a piece's energy into its power, where 1 is full scale */

    /* PCM that waits to be measured: the lead of its first step, and then up to `room` samples. */
    uint8_t *waiting;
    uint32_t room, filled;

    double *powers; /* of each step so far */
    size_t steps;
    uint32_t peak;
};

/* ---- A track ---- */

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

cuflac_status cf_loudness_new(const struct pcm_format *format, uint32_t mask,
                              struct loudness **loudness, struct error *error)
{
    if (format->rate < MIN_LOUDNESS_RATE)
        return FAIL(error, CUFLAC_ERROR_INPUT, "ReplayGain needs a rate of %d Hz or more",
                    MIN_LOUDNESS_RATE);
    struct loudness *made = *loudness = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->dsp = cf_dsp(cf_cpu_instruction_set());
    made->format = *format;
    double gain = cf_design_weighting(&made->weighting, format->rate) / full_scale(format);
    uint32_t step = made->weighting.step;
    made->room = step * steps_in_vector(made->dsp, format);

    /* Mono is played on two speakers. */
    for (uint32_t channel = 0; channel < format->channels; channel++)
        made->weights[channel] =
            (format->channels == 1 ? 2 : speaker_weight(mask, channel)) * gain * gain / step;

    made->waiting = calloc(made->weighting.lead + made->room, pcm_stride(format));
    return made->waiting ? CUFLAC_OK : FAIL_MEMORY(error);
}

void cf_loudness_free(struct loudness *loudness)
{
    if (loudness) {
        free(loudness->waiting);
        free(loudness->powers);
    }
    free(loudness);
}

struct weighting cf_loudness_weighting(const struct loudness *loudness)
{
    return loudness->weighting;
}

static cuflac_status add_steps(struct loudness *loudness, const struct piece *pieces,
                               uint32_t steps, struct error *error)
{
    for (uint32_t i = 0; i < steps; i++) {
        double power = 0;
        for (uint32_t channel = 0; channel < loudness->format.channels; channel++, pieces++) {
            power += loudness->weights[channel] * pieces->energy;
            loudness->peak = max_u32(loudness->peak, pieces->peak);
        }
        if (!APPEND(loudness->powers, loudness->steps, power))
            return FAIL_MEMORY(error);
    }
    return CUFLAC_OK;
}

/* Measures the waiting PCM, which is whole steps, and keeps the next step's lead. */
static cuflac_status measure_waiting(struct loudness *loudness, struct error *error)
{
    struct piece pieces[MAX_LANES];
    size_t stride = pcm_stride(&loudness->format);
    uint32_t steps = loudness->filled / loudness->weighting.step;
    if (!cf_weigh_steps(loudness->dsp, &loudness->weighting, &loudness->format, loudness->waiting,
                        steps, pieces))
        return FAIL_MEMORY(error);
    memmove(loudness->waiting, loudness->waiting + loudness->filled * stride,
            loudness->weighting.lead * stride);
    loudness->filled = 0;
    return add_steps(loudness, pieces, steps, error);
}

static uint8_t *end_of_waiting(const struct loudness *loudness)
{
    return loudness->waiting +
           (loudness->weighting.lead + loudness->filled) * pcm_stride(&loudness->format);
}

static cuflac_status add_pcm(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                             struct error *error)
{
    size_t stride = pcm_stride(&loudness->format);
    for (size_t done = 0, count; done < samples; done += count) {
        count = min_u64(samples - done, loudness->room - loudness->filled);
        memcpy(end_of_waiting(loudness), pcm + done * stride, count * stride);
        loudness->filled += (uint32_t)count;
        if (loudness->filled == loudness->room)
            TRY(measure_waiting(loudness, error));
    }
    return CUFLAC_OK;
}

/*
 * A last step that is not whole is filled up with silence, and counts only for the peak. An album
 * keeps all its tracks' powers until it is complete, but not their audio.
 */
static cuflac_status end_track(struct loudness *loudness, struct error *error)
{
    if (!loudness->waiting)
        return CUFLAC_OK;
    uint32_t step = loudness->weighting.step, silence = (step - loudness->filled % step) % step;
    memset(end_of_waiting(loudness), 0, silence * pcm_stride(&loudness->format));
    loudness->filled += silence;
    TRY(measure_waiting(loudness, error));
    loudness->steps -= silence > 0;
    free(loudness->waiting);
    loudness->waiting = NULL;
    return CUFLAC_OK;
}

cuflac_status cf_loudness_add(struct loudness *loudness, const uint8_t *pcm, size_t samples,
                              struct error *error)
{
    return samples > 0 ? add_pcm(loudness, pcm, samples, error) : end_track(loudness, error);
}

/* Only the steps that reach into the PCM before or after this are still to be measured. */
cuflac_status cf_loudness_add_measured(struct loudness *loudness, const uint8_t *pcm,
                                       uint32_t samples, const struct piece *pieces,
                                       struct error *error)
{
    uint32_t lead = loudness->weighting.lead, step = loudness->weighting.step;
    struct steps measured = steps_within(&loudness->weighting, loudness->filled, samples);
    if (measured.count == 0)
        return add_pcm(loudness, pcm, samples, error);
    TRY(add_pcm(loudness, pcm, measured.offset + lead, error));
    TRY(measure_waiting(loudness, error));
    TRY(add_steps(loudness, pieces, measured.count, error));

    size_t stride = pcm_stride(&loudness->format), rest = measured.offset + measured.count * step;
    memcpy(loudness->waiting, pcm + rest * stride, (samples - rest) * stride);
    loudness->filled = samples - (uint32_t)rest - lead;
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
