/* An encoder's settings and figures. */
#ifndef CUFLAC_API_ENCODER_SETTINGS_H
#define CUFLAC_API_ENCODER_SETTINGS_H

#include "base/settings.h"

/* Each is the public setting of the same name. */
struct encoder_settings {
    int64_t channels, bits_per_sample, sample_rate, total_samples, expected_samples;
    int64_t level, lax, blocking, block_size, max_lpc_order;
    int64_t min_partition_order, max_partition_order, max_precision, stereo, limit_min_bitrate;
    int64_t no_constant_subframes, no_fixed_subframes, no_verbatim_subframes;
    int64_t verify, verifier, md5, live, padding, seek_table, cued_seek_points;
    int64_t ogg, ogg_serial_number, max_latency;
    struct stream_figures {
        int64_t samples_pushed, samples_held, latency, bytes_written, gpu_frames, cpu_frames;
    } figures;
};

extern const struct setting_table cf_encoder_settings;

#endif
