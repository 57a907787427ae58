/*
 * The real libFLAC and libcuflac, as tables of functions. Neither is linked: a preloaded library
 * enters every child process, and what it links would displace the copies that those bring along.
 */
#ifndef CUFLAC_LIBFLAC_LIBRARIES_H
#define CUFLAC_LIBFLAC_LIBRARIES_H

/* libFLAC's headers declare what this library exports. */
#pragma GCC visibility push(default)
#include <FLAC/stream_encoder.h>
FLAC__bool FLAC__stream_encoder_set_do_md5(FLAC__StreamEncoder *encoder, FLAC__bool value);
FLAC__bool FLAC__stream_encoder_get_do_md5(const FLAC__StreamEncoder *encoder);
FLAC__bool FLAC__stream_encoder_disable_constant_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_fixed_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_verbatim_subframes(FLAC__StreamEncoder *, FLAC__bool);
FLAC__bool FLAC__stream_encoder_disable_instruction_set(FLAC__StreamEncoder *, FLAC__bool);
#ifndef FLAC__STREAM_ENCODER_SET_NUM_THREADS_OK /* before 1.5 */
#define FLAC__STREAM_ENCODER_SET_NUM_THREADS_NOT_COMPILED_WITH_MULTITHREADING_ENABLED 1
uint32_t FLAC__stream_encoder_set_num_threads(FLAC__StreamEncoder *encoder, uint32_t value);
uint32_t FLAC__stream_encoder_get_num_threads(const FLAC__StreamEncoder *encoder);
#endif
#pragma GCC visibility pop

#include <cuflac.h>
#include <stdbool.h>

/* clang-format off */
/* The settings that have both a set_ and a get_ function, with their types. */
#define PLAIN_SETTINGS(X) \
    X(verify, FLAC__bool) X(streamable_subset, FLAC__bool) X(do_md5, FLAC__bool) \
    X(channels, uint32_t) X(bits_per_sample, uint32_t) X(sample_rate, uint32_t) \
    X(total_samples_estimate, FLAC__uint64) X(blocksize, uint32_t) \
    X(do_mid_side_stereo, FLAC__bool) X(loose_mid_side_stereo, FLAC__bool) \
    X(max_lpc_order, uint32_t) X(qlp_coeff_precision, uint32_t) \
    X(do_qlp_coeff_prec_search, FLAC__bool) X(do_exhaustive_model_search, FLAC__bool) \
    X(min_residual_partition_order, uint32_t) X(max_residual_partition_order, uint32_t) \
    X(do_escape_coding, FLAC__bool) X(rice_parameter_search_dist, uint32_t) \
    X(limit_min_bitrate, FLAC__bool)

#define OTHER_FUNCTIONS(X) \
    X(new) X(delete) X(set_compression_level) X(set_apodization) X(set_metadata) \
    X(set_ogg_serial_number) X(set_num_threads) X(get_num_threads) X(disable_instruction_set) \
    X(disable_constant_subframes) X(disable_fixed_subframes) X(disable_verbatim_subframes) \
    X(init_stream) X(init_ogg_stream) X(init_FILE) X(init_ogg_FILE) X(init_file) X(init_ogg_file) \
    X(process) X(process_interleaved) X(finish) X(get_state) X(get_resolved_state_string) \
    X(get_verify_decoder_state) X(get_verify_decoder_error_stats)

#define CUFLAC_FUNCTIONS(X) \
    X(version) X(context_new) X(context_set) X(context_free) X(encoder_new) X(encoder_free) \
    X(encoder_set) X(encoder_start) X(encoder_push) X(encoder_push_planar) X(encoder_flush) \
    X(encoder_finish)
/* clang-format on */

#define FLAC_FIELD(name) __typeof__(FLAC__stream_encoder_##name) *(name);
#define FLAC_FIELDS(name, type) FLAC_FIELD(set_##name) FLAC_FIELD(get_##name)
#define CUFLAC_FIELD(name) __typeof__(cuflac_##name) *(name);

/* A function is null if it is newer than the libFLAC that was found. */
struct real_functions {
    PLAIN_SETTINGS(FLAC_FIELDS)
    OTHER_FUNCTIONS(FLAC_FIELD)
    __typeof__(FLAC__format_seektable_sort) *sort_seek_table;
    const char *const *state_strings;
};

struct cuflac_functions {
    CUFLAC_FUNCTIONS(CUFLAC_FIELD)
};

/* The first libFLAC that the program loaded. It makes and serves all of the process's encoders. */
const struct real_functions *real(void);

/* Null, after a message, if libcuflac cannot be loaded. */
const struct cuflac_functions *cuflac(void);

#endif
