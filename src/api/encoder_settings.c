/* The range and the default of each of an encoder's settings. */
#include "api/encoder_settings.h"

#include "base/pcm.h"
#include "flac/metadata/blocks.h"

#define SETTINGS_STRUCT struct encoder_settings

static const struct setting rows[] = {
    SETTING(CUFLAC_CHANNELS, channels, 1, MAX_CHANNELS, 2),
    SETTING(CUFLAC_BITS_PER_SAMPLE, bits_per_sample, MIN_DEPTH, MAX_DEPTH, 16),
    SETTING(CUFLAC_SAMPLE_RATE, sample_rate, 1, MAX_RATE, 44100),
    SETTING(CUFLAC_TOTAL_SAMPLES, total_samples, 0, INT64_MAX, 0),
    SETTING(CUFLAC_EXPECTED_SAMPLES, expected_samples, 0, INT64_MAX, 0),

    SETTING(CUFLAC_LEVEL, level, 0, 11, 8),
    SETTING(CUFLAC_LAX, lax, 0, 1, 0),
    SETTING(CUFLAC_BLOCKING, blocking, CUFLAC_BLOCKING_FIXED, CUFLAC_BLOCKING_VARIABLE,
            CUFLAC_AUTO),
    SETTING(CUFLAC_BLOCK_SIZE, block_size, FLAC__MIN_BLOCK_SIZE, FLAC__MAX_BLOCK_SIZE, CUFLAC_AUTO),
    SETTING(CUFLAC_MAX_LPC_ORDER, max_lpc_order, 0, FLAC__MAX_LPC_ORDER, CUFLAC_AUTO),
    SETTING(CUFLAC_MIN_PARTITION_ORDER, min_partition_order, 0, FLAC__MAX_RICE_PARTITION_ORDER,
            CUFLAC_AUTO),
    SETTING(CUFLAC_MAX_PARTITION_ORDER, max_partition_order, 0, FLAC__MAX_RICE_PARTITION_ORDER,
            CUFLAC_AUTO),
    SETTING(CUFLAC_MAX_PRECISION, max_precision, FLAC__MIN_QLP_COEFF_PRECISION,
            FLAC__MAX_QLP_COEFF_PRECISION, CUFLAC_AUTO),
    SETTING(CUFLAC_STEREO, stereo, CUFLAC_STEREO_INDEPENDENT, CUFLAC_STEREO_SEARCH, CUFLAC_AUTO),
    SETTING(CUFLAC_LIMIT_MIN_BITRATE, limit_min_bitrate, 0, 1, 0),
    SETTING(CUFLAC_NO_CONSTANT_SUBFRAMES, no_constant_subframes, 0, 1, 0),
    SETTING(CUFLAC_NO_FIXED_SUBFRAMES, no_fixed_subframes, 0, 1, 0),
    SETTING(CUFLAC_NO_VERBATIM_SUBFRAMES, no_verbatim_subframes, 0, 1, 0),

    SETTING(CUFLAC_VERIFY, verify, 0, 1, 1),
    SETTING(CUFLAC_VERIFIER, verifier, CUFLAC_VERIFIER_LIBFLAC, CUFLAC_VERIFIER_FAST,
            CUFLAC_VERIFIER_LIBFLAC),
    SETTING(CUFLAC_MD5, md5, 0, 1, 1),
    SETTING(CUFLAC_LIVE, live, 0, 1, 0),
    SETTING(CUFLAC_PADDING, padding, 0, MAX_BLOCK_LENGTH, CUFLAC_AUTO),
    SETTING(CUFLAC_SEEK_TABLE, seek_table, 0, 1, 1),
    SETTING(CUFLAC_CUED_SEEK_POINTS, cued_seek_points, 0, 1, 1),
    SETTING(CUFLAC_OGG, ogg, 0, 1, 0),
    SETTING(CUFLAC_OGG_SERIAL_NUMBER, ogg_serial_number, 0, UINT32_MAX, CUFLAC_AUTO),
    SETTING(CUFLAC_MAX_LATENCY, max_latency, FLAC__MIN_BLOCK_SIZE - 1, INT32_MAX, CUFLAC_AUTO),

    FIGURE(CUFLAC_SAMPLES_PUSHED, figures.samples_pushed),
    FIGURE(CUFLAC_SAMPLES_HELD, figures.samples_held),
    FIGURE(CUFLAC_LATENCY, figures.latency),
    FIGURE(CUFLAC_BYTES_WRITTEN, figures.bytes_written),
    FIGURE(CUFLAC_GPU_FRAMES, figures.gpu_frames),
    FIGURE(CUFLAC_CPU_FRAMES, figures.cpu_frames),
    {0},
};

const struct setting_table cf_encoder_settings = {"an encoder", rows};
