/*
 * Work is counted in the seconds that it would roughly take on one core. That decides whether a
 * device is worth starting, and lets the back ends' speeds be compared over unlike spans.
 */
#ifndef CUFLAC_PIPELINE_WORKLOAD_H
#define CUFLAC_PIPELINE_WORKLOAD_H

#include "codec/plan/candidate.h"
#include "pipeline/span.h"

/* For each sample of each channel. */
static inline double effort_nanoseconds(const struct pcm_format *format,
                                        const struct effort *effort)
{
    double signals = (double)signal_count(format, effort) / format->channels;
    double pass = (format->depth > 16 ? 2 : 1) * (0.8 + 0.1 * effort->max_order);
    return signals * pass * (1 + effort->passes * 0.75);
}

static inline double search_nanoseconds(const struct search_params *params)
{
    double nanoseconds = effort_nanoseconds(&params->format, &params->final);
    if (sizes_vary(params)) { /* how often the proposals cover a sample, as counted on music */
        double covers = 2 * bit_length(params->max_block / params->grid) + 5 * nudge_count(params);
        nanoseconds += covers * effort_nanoseconds(&params->format, &params->estimate);
    }
    return nanoseconds;
}

/* The work of those stages on so many samples. The other stages take little time beside these. */
static inline double workload(const struct span_shape *shape, uint32_t stages, uint64_t samples)
{
    const double decoding_nanoseconds = 3, libflac_nanoseconds = 9;
    double nanoseconds = (stages & STAGE_DECODE ? decoding_nanoseconds : 0) +
                         (stages & STAGE_SEARCH ? search_nanoseconds(&shape->params) : 0) +
                         (stages & STAGE_LIBFLAC ? libflac_nanoseconds : 0);
    return 1e-9 * nanoseconds * (double)samples * shape->layout.format.channels;
}

#endif
