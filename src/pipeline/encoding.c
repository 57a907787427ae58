/* Encoding as its caller sees it: spans are filled, submitted, and delivered in order. */
#include "pipeline/encoding.h"

#include "codec/frame/bounds.h"
#include "os/cancel.h"
#include "pipeline/pipeline.h"
#include "pipeline/state.h"
#include "pipeline/workload.h"

#include <inttypes.h>

enum {
    LONG_STREAM_SAMPLES = 1 << 22
};

/* ---- Delivery ---- */

static cuflac_status refuse_stray(const struct span *span, struct error *error)
{
    const struct pcm_format *format = &span->shape->layout.format;
    return FAIL(error, span->status,
                "sample %" PRIu64 " of channel %" PRIu32 " is not a number that fits in %" PRIu32
                " bits",
                span->position + span->first_stray / format->channels,
                span->first_stray % format->channels, format->depth);
}

/* Not locked. */
static cuflac_status deliver(struct stream *stream, const struct span *span, struct error *error)
{
    const struct pipeline *pipeline = stream->pipeline;
    TRY(check_cancelled(&stream->abandon, error));
    if (span->status == CUFLAC_ERROR_MEMORY)
        return FAIL_MEMORY(error);
    if (span->status == CUFLAC_ERROR_VERIFY)
        return FAIL(error, span->status, "verification failed in frame %" PRIu64 ", %s",
                    stream->delivered_frames + span->mismatch.frame, span->mismatch.detail);
    if (span->status == CUFLAC_ERROR_ARGUMENT)
        return refuse_stray(span, error);
    if (span->status == CUFLAC_ERROR_DEVICE && demands_device(pipeline, span->shape))
        return FAIL(error, span->status, "%s",
                    span->from_device ? SENSELESS_RESULTS : pipeline->device_error.message);
    if (span->status != CUFLAC_OK)
        return FAIL(error, CUFLAC_ERROR_VERIFY,
                    "the search made an unsound plan for frame %" PRIu64 " or a later one",
                    stream->delivered_frames);

    if (stream->encoding.loudness)
        TRY(cf_loudness_add_measured(stream->encoding.loudness, span->pcm, span->job.samples,
                                     span->pieces, error));
    struct frame_run run = span_frames(span);
    stream->delivered_frames += run.count;
    return stream->encoding.deliver(stream->encoding.user, &run, span->from_device, error);
}

static bool is_cancelled(const struct stream *stream)
{
    const atomic_bool *cancelled = stream->encoding.cancelled;
    return atomic_load(&stream->abandon) || (cancelled && atomic_load(cancelled));
}

static bool is_drained(const struct stream *stream)
{
    return !stream->oldest;
}

static bool always(const struct stream *stream)
{
    (void)stream;
    return true;
}

/* Whether the stream can fill another span and still hold no more than `most_spans`. */
static bool is_within_bound(const struct stream *stream)
{
    return stream->encoding.most_spans == 0 || stream->span_count < stream->encoding.most_spans;
}

/* Locked. Delivers and frees all that it can, and waits for more until the condition holds. */
static cuflac_status advance_until(struct stream *stream, bool (*condition)(const struct stream *),
                                   struct error *error)
{
    for (;;) {
        if (is_cancelled(stream))
            return FAIL_CANCELLED(error);
        cf_stream_free_finished(stream);

        struct span *span = stream->undelivered;
        if (span && span->coded) {
            cf_mutex_unlock(&stream->pipeline->mutex);
            cuflac_status status = deliver(stream, span, error);
            cf_mutex_lock(&stream->pipeline->mutex);
            TRY(status);
            stream->undelivered = span->next;
        } else if (condition(stream)) {
            return CUFLAC_OK;
        } else {
            cf_stream_await(stream);
        }
    }
}

/* ---- Sending what was filled ---- */

/* An inline stream's one span never leaves its caller's thread. */
static cuflac_status send_inline(struct stream *stream, struct error *error)
{
    struct span *span = stream->filling;
    if (stream->hashes)
        cf_md5_add(&stream->md5, span->pcm, span_pcm_size(span));
    span->status = cf_coder_run(&stream->coder, stream->shape.stages, span);
    cuflac_status status = deliver(stream, span, error);
    span->job.samples = 0;
    return status;
}

/* Locked. The last `kept` samples move to a new span. */
static cuflac_status send_queued(struct stream *stream, uint32_t kept, struct error *error)
{
    struct span *span = stream->filling, *next = NULL;
    if (kept > 0) {
        next = cf_stream_take_span(stream);
        if (!next)
            return FAIL_MEMORY(error);
        next->job.samples = kept;
        memcpy(next->pcm, span->pcm + span_pcm_size(span), span_pcm_size(next));
    }
    stream->filling = next;
    return cf_stream_submit(stream, span, error);
}

/* Sends the samples that were filled but for the last `kept`, and then advances. */
static cuflac_status send(struct stream *stream, uint32_t kept,
                          bool (*condition)(const struct stream *), struct error *error)
{
    struct span *span = stream->filling;
    bool has_samples = span && span->job.samples > kept;
    if (has_samples) {
        span->job.samples -= kept;
        span->first_sample = stream->submitted_samples;
        stream->submitted_samples += span->job.samples;
        if (stream->submitted_samples > max_stream_samples(&stream->shape.params))
            return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_TOO_MANY_FRAMES,
                                "the stream is too long for its frames to be numbered");
    }
    if (stream->is_inline)
        return has_samples ? send_inline(stream, error) : check_cancelled(&stream->abandon, error);

    cf_mutex_lock(&stream->pipeline->mutex);
    cuflac_status status = has_samples ? send_queued(stream, kept, error) : CUFLAC_OK;
    if (status == CUFLAC_OK)
        status = advance_until(stream, condition, error);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return status;
}

static cuflac_status start_filling(struct stream *stream, struct error *error)
{
    cf_mutex_lock(&stream->pipeline->mutex);
    cuflac_status status =
        advance_until(stream, stream->is_inline ? always : cf_stream_has_room, error);
    if (status == CUFLAC_OK)
        stream->filling = cf_stream_take_span(stream);
    cf_mutex_unlock(&stream->pipeline->mutex);
    TRY(status);
    return stream->filling ? CUFLAC_OK : FAIL_MEMORY(error);
}

/* Whether it would take longer to hand the stream to other threads than to encode it. */
static bool is_brief(const struct stream *stream)
{
    const struct span_shape *shape = &stream->shape;
    uint64_t samples = stream->encoding.samples;
    return stream->encoding.is_awaited && samples > 0 && !demands_device(stream->pipeline, shape) &&
           workload(shape, shape->stages, samples) < 1e-4;
}

/* ---- The calls ---- */

cuflac_status cf_encoding_start(struct stream *stream, const struct encoding_options *options,
                                struct error *error)
{
    /* Where the GPU is required, a long stream is read and hashed while that starts. */
    if (stream->pipeline->options.backend == CUFLAC_BACKEND_CUDA &&
        options->expected_samples < LONG_STREAM_SAMPLES)
        TRY(cf_pipeline_await_devices(stream->pipeline, error));

    stream->encoding = *options;
    memcpy(&stream->shape, &options->shape, sizeof stream->shape);
    stream->expected_samples = options->expected_samples;
    stream->hashes = options->md5;
    stream->shape.gpu_pcm = options->gpu_pcm;
    stream->shape.stages |= is_on_gpu(&stream->shape) ? STAGE_IMPORTED : 0;
    if (options->loudness) {
        stream->shape.stages |= STAGE_LOUDNESS;
        stream->shape.weighting = cf_loudness_weighting(options->loudness);
    }
    bool is_live = options->live && !is_on_gpu(&stream->shape);
    stream->is_inline = is_live || is_brief(stream);
    stream->delivered_frames = 0;
    if (!is_live)
        cf_shape_fit(&stream->shape, options->samples);
    cf_stream_begin(stream);
    if (!is_live)
        return CUFLAC_OK;

    TRY(start_filling(stream, error));
    return cf_coder_warm_up(&stream->coder, stream->filling) == CUFLAC_OK ? CUFLAC_OK
                                                                          : FAIL_MEMORY(error);
}

cuflac_status cf_encoding_buffer(struct stream *stream, uint8_t **pcm, size_t *samples,
                                 struct error *error)
{
    TRY(check_cancelled(&stream->abandon, error));
    if (!stream->filling)
        TRY(start_filling(stream, error));
    *pcm = stream->filling->pcm + span_pcm_size(stream->filling);
    *samples = stream->shape.samples - stream->filling->job.samples;
    return CUFLAC_OK;
}

cuflac_status cf_encoding_commit(struct stream *stream, size_t samples, struct error *error)
{
    uint32_t filled = stream->filling->job.samples += (uint32_t)samples;
    bool is_last = stream->submitted_samples + filled == stream->encoding.samples;
    return filled == stream->shape.samples || is_last ? send(stream, 0, is_within_bound, error)
                                                      : CUFLAC_OK;
}

cuflac_status cf_encoding_flush(struct stream *stream, struct error *error)
{
    const struct search_params *params = &stream->shape.params;
    uint32_t rest = stream->filling ? stream->filling->job.samples % params->grid : 0;
    return send(stream, params->variable_blocks && rest >= MIN_BLOCK ? 0 : rest, is_drained, error);
}

cuflac_status cf_encoding_hurry(struct stream *stream, struct error *error)
{
    const struct search_params *params = &stream->shape.params;
    uint32_t filled = stream->filling ? stream->filling->job.samples : 0;
    return send(stream, sizes_vary(params) ? filled : filled % params->grid,
                callers_work(stream->pipeline) ? is_drained : cf_stream_has_room, error);
}

size_t cf_encoding_await_last(struct stream *stream)
{
    const struct span *span = stream->undelivered;
    if (!span || span->next || stream->filling)
        return 0;
    cf_mutex_lock(&stream->pipeline->mutex);
    while (!span->coded && !is_cancelled(stream))
        cf_stream_await(stream);
    size_t size = span->coded && span->status == CUFLAC_OK ? span->size : 0;
    cf_mutex_unlock(&stream->pipeline->mutex);
    return size;
}

cuflac_status cf_encoding_finish(struct stream *stream, uint8_t md5[16], struct error *error)
{
    TRY(send(stream, 0, is_drained, error));
    memset(md5, 0, 16);
    if (stream->hashes)
        cf_md5_finish(&stream->md5, md5);
    struct loudness *loudness = stream->encoding.loudness;
    return loudness ? cf_loudness_add(loudness, NULL, 0, error) : CUFLAC_OK;
}

uint64_t cf_encoding_latency(const struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    uint64_t span = stream->shape.samples;
    if (stream->is_inline)
        return span - 1;
    cf_mutex_lock(&pipeline->mutex);
    uint32_t spans = cf_stream_span_limit(stream, has_device(pipeline), 1);
    spans = max_u32(spans, stream->span_count); /* which is more just after a device has failed */
    cf_mutex_unlock(&pipeline->mutex);
    uint32_t most = stream->encoding.most_spans;
    return most > 0 && most <= spans ? most * span - 1 : spans * span;
}
