/* Turns libFLAC's settings into cuflac's, and passes audio and frames between the two. */
#include "stream.h"

#include <stdlib.h>
#include <string.h>

/* Records the first failure as the state. Returns false once the stream has failed. */
static bool check(struct stream *stream, bool ok, FLAC__StreamEncoderState failure)
{
    if (!ok && stream->state == FLAC__STREAM_ENCODER_OK)
        stream->state = failure;
    return stream->state == FLAC__STREAM_ENCODER_OK;
}

static bool check_cuflac(struct stream *stream, cuflac_status status)
{
    return check(stream, status != CUFLAC_ERROR_VERIFY,
                 FLAC__STREAM_ENCODER_VERIFY_MISMATCH_IN_AUDIO_DATA) &&
           check(stream, status != CUFLAC_ERROR_MEMORY && status != CUFLAC_ERROR_SYSTEM,
                 FLAC__STREAM_ENCODER_MEMORY_ALLOCATION_ERROR) &&
           check(stream, status == CUFLAC_OK, FLAC__STREAM_ENCODER_CLIENT_ERROR);
}

/* ---- Starting ---- */

/* The program gets libFLAC's header. Of cuflac's, only the final STREAMINFO is used. */
static int32_t on_write(void *user, const uint8_t *data, size_t size, int32_t kind,
                        uint32_t samples)
{
    struct stream *stream = user;
    if (kind == CUFLAC_DATA_METADATA && *data == FLAC__METADATA_TYPE_STREAMINFO)
        memcpy(stream->output.start + INFO_AT, data + BLOCK_HEADER_SIZE, START_SIZE - INFO_AT);
    if (kind != CUFLAC_DATA_FRAME)
        return 0;
    bool is_last = stream->is_ending && stream->output.samples + samples == stream->samples;
    if (!output_frame(&stream->output, data, size, samples, is_last))
        return 1;
    /* This is not tried sooner, since some programs keep the header back until the first frame. */
    if (stream->holds_frames && stream->output.frames == 1)
        stream->can_seek = output_can_seek(&stream->output);
    return 0;
}

/* cuflac completes STREAMINFO only if it has this callback. */
static int32_t on_seek(void *user, uint64_t offset)
{
    (void)user;
    (void)offset;
    return 0;
}

/* The block size that libFLAC will choose when it starts. */
static uint32_t block_size(const FLAC__StreamEncoder *encoder)
{
    uint32_t asked = REAL(get_blocksize)(encoder);
    if (asked > 0)
        return asked;
    return REAL(get_max_lpc_order)(encoder) > 0 ? 4096 : 1152;
}

/* libFLAC's settings are limits on the frames. Within them, cuflac's level only sets the effort. */
static int choose_level(const FLAC__StreamEncoder *encoder)
{
    if (REAL(get_max_lpc_order)(encoder) == 0)
        return 1;
    if (REAL(get_do_exhaustive_model_search)(encoder) ||
        REAL(get_do_qlp_coeff_prec_search)(encoder))
        return 10;
    /* In under ten seconds libFLAC can beat level 8 by luck, and level 9 costs little time. */
    uint64_t length = REAL(get_total_samples_estimate)(encoder);
    return length > 0 && length / 10 < REAL(get_sample_rate)(encoder) ? 9 : 8;
}

/* Returns false if cuflac cannot do what the program asks for. */
static bool configure(cuflac_encoder *ours, const FLAC__StreamEncoder *encoder,
                      const struct hidden_settings *hidden)
{
    uint32_t precision = REAL(get_qlp_coeff_precision)(encoder);
    uint32_t least = REAL(get_min_residual_partition_order)(encoder);
    uint32_t most = REAL(get_max_residual_partition_order)(encoder);
    const struct {
        int32_t setting;
        int64_t value;
    } settings[] = {
        {CUFLAC_CHANNELS, REAL(get_channels)(encoder)},
        {CUFLAC_BITS_PER_SAMPLE, REAL(get_bits_per_sample)(encoder)},
        {CUFLAC_SAMPLE_RATE, REAL(get_sample_rate)(encoder)},
        {CUFLAC_EXPECTED_SAMPLES, (int64_t)REAL(get_total_samples_estimate)(encoder)},
        {CUFLAC_LEVEL, choose_level(encoder)},
        {CUFLAC_LAX, !REAL(get_streamable_subset)(encoder)},
        {CUFLAC_BLOCKING, CUFLAC_BLOCKING_FIXED},
        {CUFLAC_BLOCK_SIZE, block_size(encoder)},
        {CUFLAC_MAX_LPC_ORDER, REAL(get_max_lpc_order)(encoder)},
        {CUFLAC_MAX_PRECISION, precision ? precision : FLAC__MAX_QLP_COEFF_PRECISION},
        {CUFLAC_MIN_PARTITION_ORDER, least < most ? least : most},
        {CUFLAC_MAX_PARTITION_ORDER, most},
        {CUFLAC_STEREO,
         REAL(get_do_mid_side_stereo)(encoder) ? CUFLAC_STEREO_SEARCH : CUFLAC_STEREO_INDEPENDENT},
        {CUFLAC_LIMIT_MIN_BITRATE, !!REAL(get_limit_min_bitrate)(encoder)},
        {CUFLAC_NO_CONSTANT_SUBFRAMES, hidden->no_constant},
        {CUFLAC_NO_FIXED_SUBFRAMES, hidden->no_fixed},
        {CUFLAC_NO_VERBATIM_SUBFRAMES, hidden->no_verbatim},
        {CUFLAC_VERIFY, !!REAL(get_verify)(encoder)},
        {CUFLAC_MD5, !!REAL(get_do_md5)(encoder)},
        {CUFLAC_SEEK_TABLE, 0},
        {CUFLAC_PADDING, 0},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (CUFLAC(encoder_set)(ours, settings[i].setting, settings[i].value))
            return false;
    /* cuflac takes no apodization, and writes neither escape codes nor over 256 partitions. */
    return !hidden->own_windows && !REAL(get_do_escape_coding)(encoder) &&
           most <= FLAC__SUBSET_MAX_RICE_PARTITION_ORDER;
}

/*
 * A program learns of a full disk, and a kill spares its audio, only if each frame is written as
 * soon as libFLAC would write it. So by default the stream is live, and starts no thread. libFLAC's
 * own threads hold two frames each, and ours may hold as many.
 */
static bool limit_latency(struct stream *stream, uint32_t threads)
{
    const struct client *client = &stream->output.client;
    const char *hold = getenv("CUFLAC_HOLD_FRAMES");
    stream->holds_frames = hold && strcmp(hold, "1") == 0 && (client->file || client->seek);
    if (stream->holds_frames)
        return true;
    int64_t block = block_size(stream->output.encoder);
    return threads > 1
               ? !CUFLAC(encoder_set)(stream->encoder, CUFLAC_MAX_LATENCY, 2 * threads * block - 1)
               : !CUFLAC(encoder_set)(stream->encoder, CUFLAC_LIVE, 1);
}

/* Each stream has a context of its own, so that no thread outlives it. */
static bool start_cuflac(struct stream *stream, const FLAC__StreamEncoder *encoder,
                         const struct hidden_settings *hidden)
{
    /* One thread is libFLAC's default, so only a larger number is a request by the program. */
    uint32_t threads = FLAC__stream_encoder_get_num_threads(encoder);
    cuflac_context *context;
    bool ok = !CUFLAC(context_new)(&context) &&
              !(threads > 1 && CUFLAC(context_set)(context, CUFLAC_CONTEXT_THREADS, threads)) &&
              !CUFLAC(encoder_new)(context, &stream->encoder);
    CUFLAC(context_free)(context);
    return ok && configure(stream->encoder, encoder, hidden) && limit_latency(stream, threads) &&
           !CUFLAC(encoder_start)(stream->encoder, on_write, on_seek, NULL, stream);
}

static FLAC__StreamEncoderWriteStatus collect_header(const FLAC__StreamEncoder *encoder,
                                                     const FLAC__byte data[], size_t size,
                                                     uint32_t samples, uint32_t frame, void *header)
{
    (void)encoder;
    (void)samples;
    (void)frame;
    return fwrite(data, 1, size, header) == size ? FLAC__STREAM_ENCODER_WRITE_STATUS_OK
                                                 : FLAC__STREAM_ENCODER_WRITE_STATUS_FATAL_ERROR;
}

static bool start_real(struct stream *stream, FLAC__StreamEncoder *encoder)
{
    FILE *header = open_memstream(&stream->header, &stream->header_size);
    if (!header)
        return false;
    bool ok = REAL(init_stream)(encoder, collect_header, NULL, NULL, NULL, header) ==
              FLAC__STREAM_ENCODER_INIT_STATUS_OK;
    check(stream, fclose(header) == 0, FLAC__STREAM_ENCODER_MEMORY_ALLOCATION_ERROR);
    return ok;
}

struct stream *stream_new(FLAC__StreamEncoder *encoder, const struct hidden_settings *hidden,
                          const struct client *client)
{
    bool is_recent = REAL(get_limit_min_bitrate) != NULL; /* 1.4 or later */
    struct stream *stream = is_recent && libcuflac() ? calloc(1, sizeof *stream) : NULL;
    if (!stream)
        return NULL;
    stream->output = (struct output){.encoder = encoder,
                                     .client = *client,
                                     .serial_number = hidden->serial_number,
                                     .seek_table = hidden->seek_table};
    if (start_cuflac(stream, encoder, hidden) && start_real(stream, encoder))
        return stream;
    stream->output.client.file = NULL; /* it is the real encoder's to close */
    stream_free(stream);
    return NULL;
}

FLAC__StreamEncoderInitStatus stream_start(struct stream *stream, const char *path)
{
    struct output *output = &stream->output;
    if (path) {
        output->client.file = fopen(path, "w+b");
        check(stream, output->client.file, FLAC__STREAM_ENCODER_IO_ERROR);
    }
    bool ok = stream->state == FLAC__STREAM_ENCODER_OK &&
              output_header(output, (uint8_t *)stream->header, stream->header_size);
    free(stream->header); /* its pictures may be large */
    stream->header = NULL;
    return check(stream, ok, FLAC__STREAM_ENCODER_CLIENT_ERROR)
               ? FLAC__STREAM_ENCODER_INIT_STATUS_OK
               : FLAC__STREAM_ENCODER_INIT_STATUS_ENCODER_ERROR;
}

/* ---- Audio ---- */

static bool push_last(struct stream *stream)
{
    return check_cuflac(stream, CUFLAC(encoder_push)(stream->encoder, stream->last, CUFLAC_S32,
                                                     stream->samples > 0));
}

/* libFLAC writes a frame only once another sample follows it, so that it can tell the last frame.
 * Keeping one sample back from cuflac gives the same timing. */
static bool keep_last(struct stream *stream, const FLAC__int32 *const *planes,
                      const FLAC__int32 *interleaved, size_t last)
{
    uint32_t channels = REAL(get_channels)(stream->output.encoder);
    int64_t limit = (int64_t)1 << (REAL(get_bits_per_sample)(stream->output.encoder) - 1);
    bool fits = true;
    for (uint32_t i = 0; i < channels; i++) {
        stream->last[i] = planes ? planes[i][last] : interleaved[last * channels + i];
        fits = fits && stream->last[i] >= -limit && stream->last[i] < limit;
    }
    return check(stream, fits, FLAC__STREAM_ENCODER_CLIENT_ERROR);
}

/* Frames are never held from an output that cannot seek, since someone may be waiting for them. */
static bool flush_unless_seekable(struct stream *stream)
{
    return !stream->holds_frames || stream->can_seek ||
           check_cuflac(stream, CUFLAC(encoder_flush)(stream->encoder));
}

bool stream_process(struct stream *stream, const FLAC__int32 *const *planes,
                    const FLAC__int32 *interleaved, uint32_t samples)
{
    if (stream->state != FLAC__STREAM_ENCODER_OK || samples == 0)
        return stream->state == FLAC__STREAM_ENCODER_OK;
    if (!push_last(stream))
        return false;
    stream->samples += samples;
    size_t last = samples - 1;
    cuflac_status status =
        planes ? CUFLAC(encoder_push_planar)(stream->encoder, (const void *const *)planes,
                                             CUFLAC_S32, last)
               : CUFLAC(encoder_push)(stream->encoder, interleaved, CUFLAC_S32, last);
    return check_cuflac(stream, status) && keep_last(stream, planes, interleaved, last) &&
           flush_unless_seekable(stream);
}

/* ---- Ending ---- */

bool stream_finish(struct stream *stream)
{
    if (stream->state != FLAC__STREAM_ENCODER_OK)
        return true;
    stream->is_ending = true;
    if (push_last(stream) && check_cuflac(stream, CUFLAC(encoder_finish)(stream->encoder)))
        check(stream, output_complete(&stream->output), FLAC__STREAM_ENCODER_CLIENT_ERROR);
    else /* sox and libsndfile ignore the result */
        fputs("with-cuflac: the FLAC output is incomplete: its last audio was not written\n",
              stderr);
    return check(stream, output_close(&stream->output), FLAC__STREAM_ENCODER_IO_ERROR);
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    /* A file that was not finished still gets the frames that libFLAC would have written. */
    stream->output.client.progress = NULL;
    if (stream->output.client.file)
        CUFLAC(encoder_flush)(stream->encoder);
    CUFLAC(encoder_free)(stream->encoder);
    output_close(&stream->output);
    free(stream->header);
    free(stream);
}
