/* The table of vector routines. This file is compiled once for each instruction set. */
#include "codec/dsp/vector/correlate.h"
#include "codec/dsp/vector/decode.h"
#include "codec/dsp/vector/load.h"
#include "codec/dsp/vector/md5.h"
#include "codec/dsp/vector/pack.h"
#include "codec/dsp/vector/residual.h"
#include "codec/dsp/vector/restore.h"
#include "codec/dsp/vector/weigh.h"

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
    .md5_alone = md5_alone,
    .checksum = checksum,
    .read_residual = read_residual,
    .restore = restore,
    .write_pcm = write_pcm,
    .weigh = weigh,
    .lanes = LANES,
};
