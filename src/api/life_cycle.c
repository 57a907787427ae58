/* A stream from start to finish: samples go to the pipeline, and its frames to the muxer. */
#include "api/encoder.h"

#include "api/context.h"
#include "api/sample_type.h"
#include "codec/pcm/convert.h"
#include "pipeline/encoding.h"

#include <inttypes.h>

/* ---- Cancellation ---- */

void cuflac_encoder_cancel(cuflac_encoder *encoder)
{
    if (!encoder)
        return;
    encoder->cancelled = true;
    struct stream *stream = encoder->stream;
    if (stream && !encoder->is_recording)
        cf_stream_cancel(stream);
}

static bool must_stop(const cuflac_encoder *encoder)
{
    return encoder->cancelled && !encoder->is_recording;
}

/* ---- Each call on a running stream begins with `enter`, and ends with `leave` ---- */

/* A live stream shares nothing with other threads while it runs, so it goes on after a fork. */
static bool is_lost_to_fork(const cuflac_encoder *encoder)
{
    return cf_context_is_forked(encoder->context) &&
           (encoder->phase == PHASE_IDLE || !encoder->settings.live);
}

/* Returns `status`. If that is an error, the stream has failed until it is finished. */
static cuflac_status leave(cuflac_encoder *encoder, cuflac_status status)
{
    encoder->phase = status == CUFLAC_OK ? PHASE_RUNNING : PHASE_FAILED;
    if (status != CUFLAC_OK)
        encoder->failure = encoder->error;
    return status;
}

static cuflac_status enter(cuflac_encoder *encoder)
{
    if (!encoder)
        return CUFLAC_ERROR_ARGUMENT;
    struct error *error = &encoder->error;
    if (is_lost_to_fork(encoder))
        return cf_context_check_fork(encoder->context, error);
    if (encoder->phase == PHASE_IDLE)
        return FAIL(error, CUFLAC_ERROR_STATE, "no stream is running: start one first");
    if (encoder->phase == PHASE_IN_CALL)
        return FAIL(error, CUFLAC_ERROR_STATE, "a callback cannot push, flush or finish");
    if (encoder->phase == PHASE_FAILED) {
        *error = encoder->failure;
        return error->status;
    }
    if (must_stop(encoder))
        return leave(encoder, FAIL_CANCELLED(error));
    encoder->phase = PHASE_IN_CALL;
    return CUFLAC_OK;
}

/* ---- Starting ---- */

static cuflac_status deliver(void *user, const struct frame_run *run, bool from_device,
                             struct error *error)
{
    cuflac_encoder *encoder = user;
    struct muxer *muxer = &encoder->muxer;
    struct stream_figures *figures = &encoder->settings.figures;
    TRY(cf_muxer_write(muxer, run, error));
    *(from_device ? &figures->gpu_frames : &figures->cpu_frames) += run->count;
    if (!cf_encoder_report(encoder, muxer->header.samples, encoder->total_samples, muxer->size))
        encoder->cancelled = true;
    return must_stop(encoder) ? FAIL_CANCELLED(error) : CUFLAC_OK;
}

static cuflac_status start_pipeline(cuflac_encoder *encoder, const struct encoding_options *options)
{
    if (!encoder->stream) {
        struct pipeline *pipeline;
        struct stream *stream;
        TRY(cf_context_pipeline(encoder->context, &pipeline, &encoder->error));
        TRY(cf_stream_new(pipeline, &stream, &encoder->error));
        encoder->stream = stream;
    }
    TRY(cf_encoding_start(encoder->stream, options, &encoder->error));
    encoder->settings.figures.latency = (int64_t)cf_encoding_latency(encoder->stream);

    /* Starting clears the pipeline's own flag, so a cancellation must be checked after it. */
    if (!must_stop(encoder))
        return CUFLAC_OK;
    encoder->cancelled = false;
    return FAIL_CANCELLED(&encoder->error);
}

/* Makes the encoder idle, and returns `status`. */
static cuflac_status stop(cuflac_encoder *encoder, cuflac_status status)
{
    if (encoder->stream && !cf_context_is_forked(encoder->context))
        cf_stream_stop(encoder->stream);
    if (encoder->phase != PHASE_IDLE)
        cf_encoder_update_figures(encoder);
    cf_muxer_clear(&encoder->muxer);
    encoder->phase = PHASE_IDLE;
    return status;
}

cuflac_status cf_encoder_start_stream(cuflac_encoder *encoder,
                                      const struct stream_description *stream,
                                      const struct sink *sink)
{
    TRY(cf_encoder_check_idle(encoder));
    if (!sink->write)
        return FAIL(&encoder->error, CUFLAC_ERROR_ARGUMENT, "the write callback is null");
    struct encoding_options options;
    TRY(cf_encoder_stream_options(encoder, stream, &options, &encoder->error));
    encoder->params = options.shape.params;
    encoder->total_samples = stream->samples;
    encoder->is_recording = stream->is_recording;
    options.cancelled = encoder->series_cancelled;
    options.deliver = deliver;
    options.user = encoder;
    struct muxer_options muxer =
        cf_encoder_muxer_options(encoder, &options.shape.params, stream, sink);
    clear_error(&encoder->error);
    encoder->settings.figures = (struct stream_figures){0};

    encoder->phase = PHASE_IN_CALL;
    cuflac_status status = start_pipeline(encoder, &options);
    if (status == CUFLAC_OK)
        status = cf_muxer_start(&encoder->muxer, &muxer, &encoder->error);
    return status == CUFLAC_OK ? leave(encoder, status) : stop(encoder, status);
}

cuflac_status cuflac_encoder_start(cuflac_encoder *encoder, cuflac_write_callback write,
                                   cuflac_seek_callback seek, cuflac_tell_callback tell, void *user)
{
    TRY(cf_encoder_check_idle(encoder));
    struct stream_description stream = cf_encoder_description(encoder);
    struct sink sink = {.write = write, .seek = seek, .tell = tell, .user = user};
    return cf_encoder_start_stream(encoder, &stream, &sink);
}

/* ---- Pushing ---- */

static cuflac_status fail_length(cuflac_encoder *encoder, int64_t samples)
{
    return FAIL(&encoder->error, CUFLAC_ERROR_ARGUMENT,
                "the stream was to have %" PRId64 " samples, and got %" PRId64,
                (int64_t)encoder->total_samples, samples);
}

static cuflac_status commit(cuflac_encoder *encoder, size_t samples)
{
    int64_t *pushed = &encoder->settings.figures.samples_pushed;
    int64_t total = (int64_t)encoder->total_samples;
    if (total && (int64_t)samples > total - *pushed)
        return fail_length(encoder, *pushed + (int64_t)samples);
    *pushed += (int64_t)samples;
    return cf_encoding_commit(encoder->stream, samples, &encoder->error);
}

cuflac_status cf_encoder_buffer(cuflac_encoder *encoder, uint8_t **pcm, size_t *samples)
{
    TRY(enter(encoder));
    return leave(encoder, cf_encoding_buffer(encoder->stream, pcm, samples, &encoder->error));
}

cuflac_status cf_encoder_commit(cuflac_encoder *encoder, size_t samples)
{
    TRY(enter(encoder));
    return leave(encoder, commit(encoder, samples));
}

static cuflac_status take_samples(cuflac_encoder *encoder, const struct pushed *pushed,
                                  size_t samples)
{
    for (size_t first = 0, count; first < samples; first += count) {
        uint8_t *pcm;
        TRY(cf_encoding_buffer(encoder->stream, &pcm, &count, &encoder->error));
        if (count > samples - first)
            count = samples - first;
        if (!cf_convert(pushed, first, count, &encoder->params.format, pcm))
            return cf_refuse_stray_sample(pushed, first,
                                          (uint64_t)encoder->settings.figures.samples_pushed,
                                          &encoder->params.format, &encoder->error);
        TRY(commit(encoder, count));
    }
    return CUFLAC_OK;
}

static cuflac_status push(cuflac_encoder *encoder, const void *const *planes, bool planar,
                          int32_t type, size_t samples)
{
    TRY(enter(encoder));
    const char *fault = type_is_known(type) ? NULL : "unknown type of sample";
    for (uint32_t i = 0; samples > 0 && i < (planar ? encoder->params.format.channels : 1); i++)
        if (!planes || !planes[i])
            fault = "the samples are null";
    if (fault) {
        leave(encoder, CUFLAC_OK); /* nothing was taken, so the stream is whole */
        return FAIL(&encoder->error, CUFLAC_ERROR_ARGUMENT, "%s", fault);
    }
    struct pushed pushed = {.planes = planes, .planar = planar, .type = type};
    return leave(encoder, take_samples(encoder, &pushed, samples));
}

cuflac_status cuflac_encoder_push(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                                  size_t samples)
{
    return push(encoder, &interleaved, false, type, samples);
}

cuflac_status cuflac_encoder_push_planar(cuflac_encoder *encoder, const void *const *channels,
                                         int32_t type, size_t samples)
{
    return push(encoder, channels, true, type, samples);
}

cuflac_status cuflac_encoder_flush(cuflac_encoder *encoder)
{
    TRY(enter(encoder));
    cuflac_status status = cf_encoding_flush(encoder->stream, &encoder->error);
    if (status == CUFLAC_OK)
        status = cf_muxer_flush(&encoder->muxer, &encoder->error);
    return leave(encoder, status);
}

cuflac_status cf_encoder_hurry(cuflac_encoder *encoder)
{
    TRY(enter(encoder));
    return leave(encoder, cf_encoding_hurry(encoder->stream, &encoder->error));
}

/* ---- Finishing ---- */

cuflac_status cf_encoder_add_late(cuflac_encoder *encoder, const struct blocks *late)
{
    TRY(enter(encoder));
    leave(encoder, CUFLAC_OK);
    return cf_header_add_blocks(&encoder->muxer.header, late, &encoder->error);
}

static cuflac_status complete(cuflac_encoder *encoder)
{
    TRY(enter(encoder));
    const struct encoder_settings *settings = &encoder->settings;
    if (settings->figures.samples_pushed < (int64_t)encoder->total_samples &&
        !encoder->is_recording)
        return fail_length(encoder, settings->figures.samples_pushed);
    TRY(cf_encoding_finish(encoder->stream, encoder->md5, &encoder->error));
    return cf_muxer_finish(&encoder->muxer, encoder->md5, &encoder->error);
}

cuflac_status cuflac_encoder_finish(cuflac_encoder *encoder)
{
    if (!encoder || encoder->phase == PHASE_IN_CALL || is_lost_to_fork(encoder))
        return enter(encoder);
    cuflac_status status = stop(encoder, complete(encoder));
    encoder->cancelled = false;
    return status;
}
