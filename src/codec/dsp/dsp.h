/*
 * The loops over samples, as a table of routines for each instruction set. All give the results of
 * their plain C twins exactly.
 */
#ifndef CUFLAC_CODEC_DSP_DSP_H
#define CUFLAC_CODEC_DSP_DSP_H

#include "codec/dsp/bits.h"
#include "codec/dsp/cpu.h"
#include "codec/plan/window.h"

enum {
    /*
     * A routine may read this many samples before and after its arrays of samples, and write as
     * many after them. PCM is never read beyond its end.
     */
    DSP_MARGIN = 64,
    MAX_MD5_LANES = 16,
    MD5_BLOCK = 64
};

struct dsp {
    /* Takes a signal out of PCM, shifted right and cut to 32 bits, and surveys it unshifted. */
    struct survey (*load_signal)(const uint8_t *pcm, const struct pcm_format *format,
                                 uint32_t signal, uint32_t shift, uint32_t count, int32_t *samples);

    /* For samples that fit. */
    void (*narrow)(const int32_t *samples, uint32_t count, int16_t *narrowed);

    /* See choose_fixed_order. The magnitude is at most ANALYSIS_BITS. */
    void (*fixed_sums)(const int32_t *samples, uint32_t count, uint32_t magnitude,
                       uint64_t sums[MAX_FIXED_ORDER + 1]);

    void (*window)(const int32_t *samples, const struct window *window, int32_t *windowed);

    /* sums[j] is the sum of x[i] * x[i - j] over i < count, for j <= order. It must fit. */
    void (*lags_narrow)(const int16_t *x, uint32_t count, uint32_t order, int64_t *sums);
    void (*lags_wide)(const int32_t *x, uint32_t count, uint32_t order, int64_t *sums);

    /*
     * The residual from the predictor's order on. The narrow routine needs fits_32_bits. The wide
     * one returns false, and no use of a residual, if the format cannot hold it.
     */
    void (*residual_narrow)(const int16_t *x, uint32_t count, const struct predictor *predictor,
                            int32_t *residual);
    bool (*residual_wide)(const int32_t *x, uint32_t count, const struct predictor *predictor,
                          int32_t *residual);

    /* For each of `cells` runs of `length` residuals, the sum of fold(residual) >> shift. */
    void (*sum_cells)(const int32_t *residual, uint32_t length, uint32_t cells, uint32_t shift,
                      uint64_t *sums);

    /*
     * The largest fold(residual) in each run of `length`, a multiple of 16. The last may be short.
     */
    void (*peaks)(const int32_t *residual, uint32_t count, uint32_t length, uint32_t *peaks);

    void (*put_residual)(struct bit_writer *writer, const int32_t *residual, uint32_t count,
                         uint32_t parameter);

    /* A frame's checksum: polynomial 0x8005, starting from zero. */
    uint16_t (*crc16)(const uint8_t *data, size_t size);

    /* Runs MD5 over `blocks` blocks of each of `md5_lanes` messages. */
    void (*md5_blocks)(uint32_t *const states[], const uint8_t *const data[], size_t blocks);
    uint32_t md5_lanes;
};

/* The processor must run the set. */
const struct dsp *cf_dsp(enum instruction_set set);

extern const struct dsp cf_dsp_c, cf_dsp_avx2, cf_dsp_avx512;

#endif
