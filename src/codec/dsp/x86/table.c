/* The table of vector routines. This file is compiled once for AVX2 and once for AVX-512. */
#include "codec/dsp/x86/correlate.h"
#include "codec/dsp/x86/decode.h"
#include "codec/dsp/x86/load.h"
#include "codec/dsp/x86/md5.h"
#include "codec/dsp/x86/pack.h"
#include "codec/dsp/x86/residual.h"
#include "codec/dsp/x86/restore.h"

#if VECTOR_BYTES == 64
#define TABLE cf_dsp_avx512
#else
#define TABLE cf_dsp_avx2
#endif

const struct dsp TABLE = {
    .load_signal = load_signal,
    .narrow = narrow,
    .fixed_sums = fixed_sums,
    .window = window,
    .lags_narrow = lags_narrow,
    .lags_wide = lags_wide,
    .residual_narrow = residual_narrow,
    .residual_wide = residual_wide,
    .sum_cells = sum_cells,
    .peaks = peaks,
    .put_residual = put_residual,
    .crc16 = crc16,
    .md5_blocks = md5_blocks,
    .checksum = checksum,
    .read_residual = read_residual,
    .restore = restore,
    .write_pcm = write_pcm,
    .lanes = LANES,
};
