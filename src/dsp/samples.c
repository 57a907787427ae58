/* Keeps a signal in 16 bits too where it fits, and picks the routines of the right width. */
#include "dsp/samples.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64
};

void *cf_take_array(struct area *area, uint32_t capacity, size_t size)
{
    size_t start = area->used + DSP_MARGIN * size;
    area->used = start + (size_t)(divide_up(capacity, DSP_MARGIN) + 1) * DSP_MARGIN * size;
    return area->base ? area->base + start : NULL;
}

struct samples cf_take_samples(struct area *area, uint32_t capacity)
{
    struct samples samples = {0};
    samples.wide = cf_take_array(area, capacity, sizeof(int32_t));
    samples.narrow = cf_take_array(area, capacity, sizeof(int16_t));
    return samples;
}

void *cf_area_allocate(struct area *area)
{
    uint8_t *memory = calloc(1, area->used + ALIGNMENT);
    if (memory)
        *area = (struct area){memory + (-(uintptr_t)memory & (ALIGNMENT - 1)), 0};
    return memory;
}

struct survey cf_samples_load(const struct dsp *dsp, struct samples *samples, const uint8_t *pcm,
                              const struct pcm_format *format, uint32_t signal, uint32_t count)
{
    struct survey survey = dsp->load_signal(pcm, format, signal, 0, count, samples->wide);
    if (wasted_bits(&survey) != 0)
        dsp->load_signal(pcm, format, signal, wasted_bits(&survey), count, samples->wide);
    cf_samples_set(dsp, samples, count, magnitude_bits(&survey));
    return survey;
}

void cf_samples_set(const struct dsp *dsp, struct samples *samples, uint32_t count,
                    uint32_t magnitude)
{
    samples->count = count;
    samples->magnitude = magnitude;
    if (magnitude <= NARROW_BITS)
        dsp->narrow(samples->wide, count, samples->narrow);
}

void cf_samples_lags(const struct dsp *dsp, const struct samples *samples, uint32_t start,
                     uint32_t count, uint32_t order, int64_t *sums)
{
    if (samples->magnitude <= NARROW_BITS)
        dsp->lags_narrow(samples->narrow + start, count, order, sums);
    else
        dsp->lags_wide(samples->wide + start, count, order, sums);
}

bool cf_samples_residual(const struct dsp *dsp, const struct samples *samples,
                         const struct predictor *predictor, int32_t *residual)
{
    if (samples->magnitude <= NARROW_BITS && fits_32_bits(predictor, samples->magnitude))
        dsp->residual_narrow(samples->narrow, samples->count, predictor, residual);
    else if (!dsp->residual_wide(samples->wide, samples->count, predictor, residual))
        return false;
    memset(residual, 0, predictor->order * sizeof *residual);
    return true;
}
