/*
 * The loops over samples, as a table of routines for each instruction set. All give the results of
 * their plain C twins exactly.
 */
#ifndef CUFLAC_CODEC_DSP_DSP_H
#define CUFLAC_CODEC_DSP_DSP_H

#include "codec/decode/checksum.h"
#include "codec/decode/restore.h"
#include "codec/dsp/bits.h"
#include "codec/loudness/steps.h"
#include "codec/plan/window.h"

enum {
    /*
     * A routine may read this many samples before and after its arrays of samples, and write as
     * many after them. PCM is never read beyond its end.
     */
    DSP_MARGIN = 64,
    MAX_LANES = 16,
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

    /* Runs MD5 over `blocks` blocks of each of `lanes` messages. */
    void (*md5_blocks)(uint32_t *const states[], const uint8_t *const data[], size_t blocks);

    /* The same for one message. */
    void (*md5_alone)(uint32_t *const states[], const uint8_t *const data[], size_t blocks);

    /* The sum of all terms of decode/checksum.h. */
    uint64_t (*checksum)(const uint8_t *data, uint32_t size);

    /* The decoder's: read_rice for each of `count`, though after an overrun it may stop. */
    void (*read_residual)(struct bit_reader *reader, uint32_t parameter, int32_t *residual,
                          uint32_t count);

    /* restore_samples for subframes whose arrays all have room for the longest. */
    void (*restore)(const struct subframe *subframes, uint32_t count);

    /* write_instant for all of a frame. May change the subframes' values. */
    bool (*write_pcm)(const struct pcm_format *format, const struct subframe *subframes,
                      uint32_t stereo, uint8_t *pcm);

    /* Measures the loudness of `lanes` pieces, whose samples start with their leads. */
    void (*weigh)(const struct weighting *weighting, const int32_t *const samples[],
                  struct piece pieces[]);

    uint32_t lanes; /* 32-bit values in a vector */
};

/* A processor that runs one of these also runs those before it. */
enum instruction_set {
    ISA_C,
#if defined(__x86_64__)
    ISA_AVX2,
    ISA_AVX512,
#elif defined(__aarch64__)
    ISA_NEON,
#endif
    ISA_COUNT
};

/* The best that this processor runs. CUFLAC_ISA in the environment, "c" or "avx2", lowers it. */
enum instruction_set cf_cpu_instruction_set(void);

/* "plain C", "AVX2", "AVX-512" or "NEON". */
const char *cf_instruction_set_name(enum instruction_set set);

/* The processor must run the set. */
const struct dsp *cf_dsp(enum instruction_set set);

extern const struct dsp cf_dsp_c, cf_dsp_avx2, cf_dsp_avx512, cf_dsp_neon;

#endif
