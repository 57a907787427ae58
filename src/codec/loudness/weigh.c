/* The K-weighting's coefficients, and the way from PCM to the lanes of a vector. */
#include "codec/loudness/weigh.h"

#include <math.h>
#include <stdlib.h>

/* A filter of second order, by the bilinear transform. `scale` leads its denominator. */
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

/* The standard gives coefficients for 48 kHz. These are the analogue filters that yield them. */
double cf_design_weighting(struct weighting *weighting, uint32_t rate)
{
    struct section s = section_at(1681.974450955533, 0.7071752369554196, rate);
    double high = pow(10, 3.999843853973347 / 20), middle = pow(high, 0.4996667741545416);
    double numerator = high + middle * s.k / s.q + s.k * s.k;
    uint32_t step = (rate + 5) / 10;
    *weighting = (struct weighting){
        .lead = divide_up(step * 3 / 2, 4) * 4 - step, /* vectors take four samples at a time */
        .step = step,
        .shelf = poles_of(s),
        .high_pass = poles_of(section_at(38.13547087602444, 0.5003270373238773, rate)),
        .level_gain = (float)(4 * s.k * s.k / numerator),
        .slope_gain = (float)((4 * s.k * s.k + 2 * middle * s.k / s.q) / numerator),
    };
    return numerator / s.scale;
}

/* Each channel's samples are in a row of `row_size`. A spare lane repeats the last piece. */
static void weigh_rows(const struct dsp *dsp, const struct weighting *weighting,
                       const int32_t *rows, size_t row_size, uint32_t channels, uint32_t steps,
                       struct piece *pieces)
{
    uint32_t count = steps * channels;
    for (uint32_t first = 0; first < count; first += dsp->lanes) {
        const int32_t *starts[MAX_LANES];
        struct piece found[MAX_LANES];
        for (uint32_t lane = 0; lane < dsp->lanes; lane++) {
            uint32_t piece = min_u32(first + lane, count - 1);
            starts[lane] = rows + piece % channels * row_size + piece / channels * weighting->step;
        }
        dsp->weigh(weighting, starts, found);
        memcpy(pieces + first, found, min_u32(count - first, dsp->lanes) * sizeof *pieces);
    }
}

bool cf_weigh_steps(const struct dsp *dsp, const struct weighting *weighting,
                    const struct pcm_format *format, const uint8_t *pcm, uint32_t steps,
                    struct piece *pieces)
{
    uint32_t at_once = steps_in_vector(dsp, format), channels = format->channels;
    size_t row_size = weighting->lead + min_u32(at_once, steps) * weighting->step + DSP_MARGIN;
    int32_t *rows = malloc(channels * row_size * sizeof *rows);
    if (!rows)
        return false;
    for (uint32_t first = 0; first < steps; first += at_once) {
        uint32_t count = min_u32(at_once, steps - first);
        for (uint32_t channel = 0; channel < channels; channel++)
            dsp->load_signal(pcm + first * weighting->step * pcm_stride(format), format, channel, 0,
                             weighting->lead + count * weighting->step, rows + channel * row_size);
        weigh_rows(dsp, weighting, rows, row_size, channels, count, pieces + first * channels);
    }
    free(rows);
    return true;
}
