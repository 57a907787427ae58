/* Keeps a signal in 16 bits too where it fits, and picks the routines of the right width. */
#include "codec/dsp/samples.h"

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
    samples.full = cf_take_array(area, capacity, sizeof(int64_t));
    return samples;
}

void *cf_area_allocate(struct area *area)
{
    uint8_t *memory = calloc(1, area->used + ALIGNMENT);
    if (memory)
        *area = (struct area){memory + (-(uintptr_t)memory & (ALIGNMENT - 1)), 0};
    return memory;
}

static void load_full_side(struct samples *samples, const uint8_t *pcm, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, pcm += 2 * sizeof(int32_t)) {
        samples->full[i] = signal_sample(pcm, sizeof(int32_t), 2, SIGNAL_SIDE);
        samples->wide[i] = (int32_t)(samples->full[i] >> 1);
    }
}

struct survey cf_samples_load(const struct dsp *dsp, struct samples *samples, const uint8_t *pcm,
                              const struct pcm_format *format, uint32_t signal, uint32_t count)
{
    struct survey survey = dsp->load_signal(pcm, format, signal, 0, count, samples->wide);
    if (magnitude_bits(&survey) == FULL_SIDE_BITS)
        load_full_side(samples, pcm, count);
    else if (wasted_bits(&survey) != 0)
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

static bool residual_full(const int64_t *x, uint32_t count, const struct predictor *predictor,
                          int32_t *residual)
{
    for (uint32_t i = predictor->order; i < count; i++) {
        int64_t sum = 0;
        for (uint32_t j = 0; j < predictor->order; j++)
            sum += predictor->coefficients[j] * x[i - 1 - j];
        int64_t value = x[i] - (sum >> predictor->shift);
        if (!is_legal_residual(value))
            return false;
        residual[i] = (int32_t)value;
    }
    return true;
}

bool cf_samples_residual(const struct dsp *dsp, const struct samples *samples,
                         const struct predictor *predictor, int32_t *residual)
{
    bool legal = true;
    if (samples->magnitude == FULL_SIDE_BITS)
        legal = residual_full(samples->full, samples->count, predictor, residual);
    else if (samples->magnitude <= NARROW_BITS && fits_32_bits(predictor, samples->magnitude))
        dsp->residual_narrow(samples->narrow, samples->count, predictor, residual);
    else
        legal = dsp->residual_wide(samples->wide, samples->count, predictor, residual);
    memset(residual, 0, predictor->order * sizeof *residual);
    return legal;
}
