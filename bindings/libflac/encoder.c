/*
 * The libFLAC encoder functions that the program calls. Its handles are made by the real library,
 * which also gets every call that does not concern a stream that cuflac encodes. Even the calls
 * that are only passed on are defined here, so that a process with two copies of libFLAC never
 * gives one copy a handle from the other.
 */
#include "stream.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* ---- What is kept beside each handle ---- */

struct record {
    const FLAC__StreamEncoder *encoder;
    struct hidden_settings hidden;
    struct stream *stream; /* from init to finish, or null if libFLAC encodes */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *records; /* a tree for tsearch */

static void lock_records(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_records(void)
{
    pthread_mutex_unlock(&lock);
}

/* Otherwise the child of a fork could inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void hold_lock_during_forks(void)
{
    pthread_atfork(lock_records, unlock_records, unlock_records);
}

static int compare(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct record *)a)->encoder;
    uintptr_t second = (uintptr_t)((const struct record *)b)->encoder;
    return (first > second) - (first < second);
}

/* libFLAC calls this file's functions too while it makes or deletes a handle, and then there is no
 * record. */
static struct record *record_of(const FLAC__StreamEncoder *encoder)
{
    lock_records();
    struct record **node = tfind(&(struct record){.encoder = encoder}, &records, compare);
    struct record *record = node ? *node : NULL;
    unlock_records();
    return record;
}

static struct stream *stream_of(const FLAC__StreamEncoder *encoder)
{
    struct record *record = record_of(encoder);
    return record ? record->stream : NULL;
}

FLAC__StreamEncoder *FLAC__stream_encoder_new(void)
{
    FLAC__StreamEncoder *encoder = REAL(new)();
    struct record *record = encoder ? calloc(1, sizeof *record) : NULL;
    if (record) {
        record->encoder = encoder;
        lock_records();
        if (!tsearch(record, &records, compare))
            free(record);
        unlock_records();
    }
    return encoder;
}

void FLAC__stream_encoder_delete(FLAC__StreamEncoder *encoder)
{
    struct record *record = record_of(encoder);
    if (record) {
        lock_records();
        tdelete(record, &records, compare);
        unlock_records();
        stream_free(record->stream);
        free(record);
    }
    REAL(delete)(encoder);
}

/* ---- Settings ---- */

/* Defines the set_ and get_ functions of a setting that the real encoder keeps. */
#define PASS_ON(name, type)                                                                        \
    FLAC__bool FLAC__stream_encoder_set_##name(FLAC__StreamEncoder *encoder, type value)           \
    {                                                                                              \
        return REAL(set_##name)(encoder, value);                                                   \
    }                                                                                              \
    type FLAC__stream_encoder_get_##name(const FLAC__StreamEncoder *encoder)                       \
    {                                                                                              \
        return REAL(get_##name)(encoder);                                                          \
    }
PASS_ON(verify, FLAC__bool)
PASS_ON(streamable_subset, FLAC__bool)
PASS_ON(do_md5, FLAC__bool)
PASS_ON(channels, uint32_t)
PASS_ON(bits_per_sample, uint32_t)
PASS_ON(sample_rate, uint32_t)
PASS_ON(total_samples_estimate, FLAC__uint64)
PASS_ON(blocksize, uint32_t)
PASS_ON(do_mid_side_stereo, FLAC__bool)
PASS_ON(loose_mid_side_stereo, FLAC__bool)
PASS_ON(max_lpc_order, uint32_t)
PASS_ON(qlp_coeff_precision, uint32_t)
PASS_ON(do_qlp_coeff_prec_search, FLAC__bool)
PASS_ON(do_exhaustive_model_search, FLAC__bool)
PASS_ON(min_residual_partition_order, uint32_t)
PASS_ON(max_residual_partition_order, uint32_t)
PASS_ON(do_escape_coding, FLAC__bool)
PASS_ON(rice_parameter_search_dist, uint32_t)
PASS_ON(limit_min_bitrate, FLAC__bool)

/* Defines a function that also notes its value, since libFLAC has no get_ function for it. */
#define NOTE(name, parameter, type, field, noted)                                                  \
    FLAC__bool FLAC__stream_encoder_##name(FLAC__StreamEncoder *encoder, type parameter)           \
    {                                                                                              \
        struct record *record = record_of(encoder);                                                \
        FLAC__bool accepted = REAL(name)(encoder, parameter);                                      \
        if (accepted && record)                                                                    \
            record->hidden.field = (noted);                                                        \
        return accepted;                                                                           \
    }
NOTE(set_compression_level, value, uint32_t, own_windows, false)
NOTE(set_apodization, specification, const char *, own_windows, true)
NOTE(set_ogg_serial_number, serial_number, long, serial_number, (int)serial_number)
NOTE(disable_constant_subframes, value, FLAC__bool, no_constant, value)
NOTE(disable_fixed_subframes, value, FLAC__bool, no_fixed, value)
NOTE(disable_verbatim_subframes, value, FLAC__bool, no_verbatim, value)

FLAC__bool FLAC__stream_encoder_set_metadata(FLAC__StreamEncoder *encoder,
                                             FLAC__StreamMetadata **metadata, uint32_t num_blocks)
{
    struct record *record = record_of(encoder);
    FLAC__bool accepted = REAL(set_metadata)(encoder, metadata, num_blocks);
    if (accepted && record) {
        record->hidden.seek_table = NULL;
        for (uint32_t i = 0; metadata && i < num_blocks; i++)
            if (metadata[i] && metadata[i]->type == FLAC__METADATA_TYPE_SEEKTABLE)
                record->hidden.seek_table = &metadata[i]->data.seek_table;
    }
    return accepted;
}

FLAC__bool FLAC__stream_encoder_disable_instruction_set(FLAC__StreamEncoder *encoder,
                                                        FLAC__bool value)
{
    return REAL(disable_instruction_set)(encoder, value);
}

uint32_t FLAC__stream_encoder_set_num_threads(FLAC__StreamEncoder *encoder, uint32_t value)
{
    return REAL(set_num_threads)
               ? REAL(set_num_threads)(encoder, value)
               : FLAC__STREAM_ENCODER_SET_NUM_THREADS_NOT_COMPILED_WITH_MULTITHREADING_ENABLED;
}

uint32_t FLAC__stream_encoder_get_num_threads(const FLAC__StreamEncoder *encoder)
{
    return REAL(get_num_threads) ? REAL(get_num_threads)(encoder) : 1;
}

/* ---- Starting. An invalid call goes to the real encoder, which reports the error. ---- */

static struct stream *take_over(FLAC__StreamEncoder *encoder, struct client client)
{
    struct record *record = record_of(encoder);
    if (!record || record->stream || (client.seek && !client.tell))
        return NULL;
    return record->stream = stream_new(encoder, &record->hidden, &client);
}

FLAC__StreamEncoderInitStatus FLAC__stream_encoder_init_stream(
    FLAC__StreamEncoder *encoder, FLAC__StreamEncoderWriteCallback write_callback,
    FLAC__StreamEncoderSeekCallback seek_callback, FLAC__StreamEncoderTellCallback tell_callback,
    FLAC__StreamEncoderMetadataCallback metadata_callback, void *client_data)
{
    struct client client = {write_callback, seek_callback, tell_callback, metadata_callback,
                            .data = client_data};
    struct stream *stream = write_callback ? take_over(encoder, client) : NULL;
    return stream ? stream_start(stream, NULL)
                  : REAL(init_stream)(encoder, write_callback, seek_callback, tell_callback,
                                      metadata_callback, client_data);
}

FLAC__StreamEncoderInitStatus FLAC__stream_encoder_init_ogg_stream(
    FLAC__StreamEncoder *encoder, FLAC__StreamEncoderReadCallback read_callback,
    FLAC__StreamEncoderWriteCallback write_callback, FLAC__StreamEncoderSeekCallback seek_callback,
    FLAC__StreamEncoderTellCallback tell_callback,
    FLAC__StreamEncoderMetadataCallback metadata_callback, void *client_data)
{
    struct client client = {write_callback,    seek_callback,       tell_callback,
                            metadata_callback, .data = client_data, .ogg = true};
    struct stream *stream = write_callback ? take_over(encoder, client) : NULL;
    return stream ? stream_start(stream, NULL)
                  : REAL(init_ogg_stream)(encoder, read_callback, write_callback, seek_callback,
                                          tell_callback, metadata_callback, client_data);
}

/* Defines an init_ function for a FILE or a name. A null name means standard output. */
#define INIT_WITH_FILE(name, parameter, type, open_file, path, is_ogg)                             \
    FLAC__StreamEncoderInitStatus FLAC__stream_encoder_##name(                                     \
        FLAC__StreamEncoder *encoder, type parameter,                                              \
        FLAC__StreamEncoderProgressCallback progress_callback, void *client_data)                  \
    {                                                                                              \
        struct client client = {.file = (open_file),                                               \
                                .progress = progress_callback,                                     \
                                .data = client_data,                                               \
                                .ogg = (is_ogg)};                                                  \
        struct stream *stream = client.file ? take_over(encoder, client) : NULL;                   \
        return stream ? stream_start(stream, path)                                                 \
                      : REAL(name)(encoder, parameter, progress_callback, client_data);            \
    }
INIT_WITH_FILE(init_FILE, file, FILE *, file, NULL, false)
INIT_WITH_FILE(init_ogg_FILE, file, FILE *, file, NULL, true)
INIT_WITH_FILE(init_file, filename, const char *, stdout, filename, false)
INIT_WITH_FILE(init_ogg_file, filename, const char *, stdout, filename, true)

/* ---- Encoding ---- */

FLAC__bool FLAC__stream_encoder_process(FLAC__StreamEncoder *encoder,
                                        const FLAC__int32 *const buffer[], uint32_t samples)
{
    struct stream *stream = stream_of(encoder);
    return stream ? stream_process(stream, buffer, NULL, samples)
                  : REAL(process)(encoder, buffer, samples);
}

FLAC__bool FLAC__stream_encoder_process_interleaved(FLAC__StreamEncoder *encoder,
                                                    const FLAC__int32 buffer[], uint32_t samples)
{
    struct stream *stream = stream_of(encoder);
    return stream ? stream_process(stream, NULL, buffer, samples)
                  : REAL(process_interleaved)(encoder, buffer, samples);
}

/* If this fails, the stream is kept until the next call, so that get_state can tell the cause. */
FLAC__bool FLAC__stream_encoder_finish(FLAC__StreamEncoder *encoder)
{
    struct record *record = record_of(encoder);
    if (record && REAL(get_state)(encoder) != FLAC__STREAM_ENCODER_UNINITIALIZED) {
        if (record->stream && !stream_finish(record->stream))
            return false;
        stream_free(record->stream);
        record->stream = NULL;
        record->hidden = (struct hidden_settings){0};
    }
    return REAL(finish)(encoder);
}

/* ---- States ---- */

FLAC__StreamEncoderState FLAC__stream_encoder_get_state(const FLAC__StreamEncoder *encoder)
{
    struct stream *stream = stream_of(encoder);
    return stream ? stream->state : REAL(get_state)(encoder);
}

const char *FLAC__stream_encoder_get_resolved_state_string(const FLAC__StreamEncoder *encoder)
{
    struct stream *stream = stream_of(encoder);
    return stream ? (*SYMBOL(libflac, FLAC__StreamEncoderStateString))[stream->state]
                  : REAL(get_resolved_state_string)(encoder);
}

FLAC__StreamDecoderState
FLAC__stream_encoder_get_verify_decoder_state(const FLAC__StreamEncoder *encoder)
{
    return REAL(get_verify_decoder_state)(encoder);
}

void FLAC__stream_encoder_get_verify_decoder_error_stats(const FLAC__StreamEncoder *encoder,
                                                         FLAC__uint64 *absolute_sample,
                                                         uint32_t *frame_number, uint32_t *channel,
                                                         uint32_t *sample, FLAC__int32 *expected,
                                                         FLAC__int32 *got)
{
    REAL(get_verify_decoder_error_stats)
    (encoder, absolute_sample, frame_number, channel, sample, expected, got);
}
