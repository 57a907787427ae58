/* One signal of a block, in the arrays that the routines work on. */
#ifndef CUFLAC_CODEC_DSP_SAMPLES_H
#define CUFLAC_CODEC_DSP_SAMPLES_H

#include "codec/dsp/dsp.h"

/* Each array has zeros in the margin before it. */
struct samples {
    uint32_t count;
    uint32_t magnitude;
    int32_t *wide;
    int16_t *narrow; /* the same samples, if the magnitude is at most NARROW_BITS */
    int64_t *full;   /* the samples, if the magnitude is FULL_SIDE_BITS: `wide` has their halves */
};

/*
 * One allocation for many arrays. Take them all from an area of zeros to measure it, allocate it,
 * and take them again.
 */
struct area {
    uint8_t *base;
    size_t used;
};

/* An array with its margins, aligned for any vector. */
void *cf_take_array(struct area *area, uint32_t capacity, size_t size);
struct samples cf_take_samples(struct area *area, uint32_t capacity);

/* Returns what is to be freed, or null. */
void *cf_area_allocate(struct area *area);

/* Loads a signal without its wasted bits. */
struct survey cf_samples_load(const struct dsp *dsp, struct samples *samples, const uint8_t *pcm,
                              const struct pcm_format *format, uint32_t signal, uint32_t count);

static inline int64_t sample_at(const struct samples *samples, uint32_t index)
{
    return samples->magnitude == FULL_SIDE_BITS ? samples->full[index] : samples->wide[index];
}

/* After `wide` was filled. */
void cf_samples_set(const struct dsp *dsp, struct samples *samples, uint32_t count,
                    uint32_t magnitude);

/* The sums of products at lags 0 to `order`, over `count` samples from `start` on. */
void cf_samples_lags(const struct dsp *dsp, const struct samples *samples, uint32_t start,
                     uint32_t count, uint32_t order, int64_t *sums);

/* The residual, with zeros for the warm-up samples. False if the format cannot hold it. */
bool cf_samples_residual(const struct dsp *dsp, const struct samples *samples,
                         const struct predictor *predictor, int32_t *residual);

#endif
