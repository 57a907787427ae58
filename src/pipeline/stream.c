/* A stream as its caller sees it: spans are filled, submitted, and delivered in order. */
#include "os/pipe.h"
#include "pipeline/state.h"

#include "codec/frame/pack.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Cancelling must be safe in a signal handler, so it signals no one and is polled for. */
    POLL_MS = 50,

    LONG_STREAM_SAMPLES = 1 << 22
};

cuflac_status cf_stream_new(struct pipeline *pipeline, struct stream **made, struct error *error)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return FAIL_MEMORY(error);
    stream->pipeline = pipeline;
    stream->coder.dsp = pipeline->dsp;

    cf_condition_init(&stream->changed);
    *made = stream;
    return CUFLAC_OK;
}

void cf_stream_free(struct stream *stream)
{
    if (!stream)
        return;
    cf_stream_stop(stream);
    cf_coder_release(&stream->coder);
    cf_condition_destroy(&stream->changed);
    free(stream);
}

void cf_stream_cancel(struct stream *stream)
{
    atomic_store(&stream->abandon, true);
}

/* ---- Spans. The pipeline is locked. ---- */

/*
 * The spans that a stream may hold, with the one it fills: an equal share, and enough to overlap.
 */
static uint32_t span_limit(const struct stream *stream, bool with_gpu, uint32_t streams)
{
    const struct pipeline *pipeline = stream->pipeline;
    size_t spans =
        pcm_budget(pipeline, with_gpu) / arena_size_of(cf_span_bytes(&stream->options.params));
    return max_u32(max_u32((uint32_t)spans, pipeline->options.threads + 2) / streams, 2);
}

static bool has_room(const struct stream *stream)
{
    const struct pipeline *pipeline = stream->pipeline;
    bool with_gpu = pipeline->gpu_state == GPU_STARTING || pipeline->gpu_state == GPU_READY;
    return stream->span_count < span_limit(stream, with_gpu, pipeline->streams);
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

static struct span *take_span(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    const struct search_params *params = &stream->options.params;
    uint8_t *pcm = cf_arena_take(&pipeline->pcm_arena, cf_span_pcm_bytes(params));
    void *memory = pcm ? cf_arena_take(&pipeline->span_arena, cf_span_bytes(params)) : NULL;
    if (!memory) {
        cf_arena_give(&pipeline->pcm_arena, pcm, cf_span_pcm_bytes(params));
        return NULL;
    }
    struct span *span = cf_span_place(memory, pcm, params);
    span->stream = stream;
    stream->span_count++;
    return span;
}

static void give_span(struct stream *stream, struct span *span)
{
    const struct search_params *params = &stream->options.params;
    cf_arena_give(&stream->pipeline->pcm_arena, span->pcm, cf_span_pcm_bytes(params));
    cf_arena_give(&stream->pipeline->span_arena, span, cf_span_bytes(params));
    stream->span_count--;
}

static void give_oldest(struct stream *stream)
{
    struct span *span = stream->oldest;
    stream->oldest = span->next;
    give_span(stream, span);
}

static cuflac_status submit(struct stream *stream, struct span *span, struct error *error)
{
    struct pipeline *pipeline = stream->pipeline;
    *(stream->oldest ? &stream->newest->next : &stream->oldest) = span;
    stream->newest = span;
    if (!stream->undelivered)
        stream->undelivered = span;
    cuflac_status status = cf_work_submit(pipeline, span, error);
    if (stream->submitted_samples > stream->options.expected_samples)
        cf_gpu_consider(pipeline, &pipeline->seen_work, &stream->options.params, span->job.samples);
    return status;
}

/* Waits for one of the stream's spans to move on, or moves one if there are no threads for that. */
static void await_change(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    if (callers_work(pipeline) && cf_work_one(pipeline, &stream->coder))
        return;
    cf_condition_wait_for(&stream->changed, &pipeline->mutex, POLL_MS);
}

/* ---- Delivery ---- */

/* Not locked. */
static cuflac_status deliver(struct stream *stream, const struct span *span, struct error *error)
{
    TRY(check_cancelled(&stream->abandon, error));
    if (span->status == CUFLAC_ERROR_MEMORY)
        return FAIL_MEMORY(error);
    if (span->status == CUFLAC_ERROR_VERIFY)
        return FAIL(error, span->status, "verification failed in frame %" PRIu64 ", %s",
                    stream->delivered_frames + span->mismatch.frame, span->mismatch.detail);
    if (span->status == CUFLAC_ERROR_DEVICE &&
        stream->pipeline->options.backend == CUFLAC_BACKEND_CUDA)
        return FAIL(error, span->status, "%s", stream->pipeline->gpu_error.message);
    if (span->status != CUFLAC_OK)
        return FAIL(error, CUFLAC_ERROR_VERIFY,
                    "the search made an unsound plan for frame %" PRIu64 " or a later one",
                    stream->delivered_frames);

    struct frame_run run = {span->data, span->size, span->sizes, span->job.frame_count,
                            span->from_gpu};
    stream->delivered_frames += run.count;
    return stream->options.deliver(stream->options.user, &run, error);
}

/* Locked. Delivers and frees all that it can, and waits for more until the condition holds. */
static cuflac_status advance_until(struct stream *stream, bool (*condition)(const struct stream *),
                                   struct error *error)
{
    for (;;) {
        TRY(check_cancelled(&stream->abandon, error));
        while (stream->oldest != stream->undelivered && stream->oldest->hashed)
            give_oldest(stream);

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
            await_change(stream);
        }
    }
}

/* ---- Sending what was filled ---- */

/* A live stream's one span never leaves its caller's thread. */
static cuflac_status send_live(struct stream *stream, struct error *error)
{
    struct span *span = stream->filling;
    if (stream->options.md5)
        cf_md5_add(&stream->md5, span->pcm,
                   span->job.samples * pcm_stride(&stream->options.params.format));
    span->status = cf_coder_run(&stream->coder, &stream->options, span, &stream->abandon);
    span->job.samples = 0;
    return deliver(stream, span, error);
}

/* Locked. The last `kept` samples move to a new span. */
static cuflac_status send_queued(struct stream *stream, uint32_t kept, struct error *error)
{
    struct span *span = stream->filling, *next = NULL;
    if (kept > 0) {
        size_t stride = pcm_stride(&stream->options.params.format);
        next = take_span(stream);
        if (!next)
            return FAIL_MEMORY(error);
        memcpy(next->pcm, span->pcm + span->job.samples * stride, kept * stride);
        next->job.samples = kept;
    }
    stream->filling = next;
    return submit(stream, span, error);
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
        if (stream->submitted_samples > cf_pack_max_samples(&stream->options.params))
            return FAIL(error, CUFLAC_ERROR_INPUT,
                        "the stream is too long for its frames to be numbered: "
                        "use --fixed-blocks, or larger blocks");
    }
    if (stream->options.live)
        return has_samples ? send_live(stream, error) : check_cancelled(&stream->abandon, error);

    cf_mutex_lock(&stream->pipeline->mutex);
    cuflac_status status = has_samples ? send_queued(stream, kept, error) : CUFLAC_OK;
    if (status == CUFLAC_OK)
        status = advance_until(stream, condition, error);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return status;
}

/* ---- The calls ---- */

cuflac_status cf_stream_start(struct stream *stream, const struct stream_options *options,
                              struct error *error)
{
    /* Where the GPU is required, a long stream is read and hashed while that starts. */
    struct pipeline *pipeline = stream->pipeline;
    if (pipeline->options.backend == CUFLAC_BACKEND_CUDA &&
        options->expected_samples < LONG_STREAM_SAMPLES)
        TRY(cf_pipeline_await_gpu(pipeline, error));

    memcpy(&stream->options, options, sizeof *options);
    stream->running = true;
    stream->submitted_samples = stream->delivered_frames = 0;
    atomic_store(&stream->abandon, false);
    cf_md5_start(&stream->md5);

    cf_mutex_lock(&pipeline->mutex);
    if (options->live) {
        stream->filling = take_span(stream);
    } else {
        pipeline->streams++;
        cf_gpu_consider(pipeline, &pipeline->seen_work, &options->params,
                        options->expected_samples);
    }
    cf_mutex_unlock(&pipeline->mutex);

    if (options->live && (!stream->filling ||
                          cf_coder_warm_up(&stream->coder, options, stream->filling) != CUFLAC_OK))
        return FAIL_MEMORY(error);
    return CUFLAC_OK;
}

cuflac_status cf_stream_buffer(struct stream *stream, uint8_t **pcm, size_t *samples,
                               struct error *error)
{
    TRY(check_cancelled(&stream->abandon, error));
    if (!stream->filling) {
        cf_mutex_lock(&stream->pipeline->mutex);
        cuflac_status status = advance_until(stream, has_room, error);
        if (status == CUFLAC_OK)
            stream->filling = take_span(stream);
        cf_mutex_unlock(&stream->pipeline->mutex);
        TRY(status);
        if (!stream->filling)
            return FAIL_MEMORY(error);
    }
    const struct search_params *params = &stream->options.params;
    *pcm = stream->filling->pcm + stream->filling->job.samples * pcm_stride(&params->format);
    *samples = params->span - stream->filling->job.samples;
    return CUFLAC_OK;
}

cuflac_status cf_stream_commit(struct stream *stream, size_t samples, struct error *error)
{
    stream->filling->job.samples += (uint32_t)samples;
    if (stream->filling->job.samples < stream->options.params.span)
        return CUFLAC_OK;
    return send(stream, 0, always, error);
}

cuflac_status cf_stream_flush(struct stream *stream, struct error *error)
{
    const struct search_params *params = &stream->options.params;
    uint32_t rest = stream->filling ? stream->filling->job.samples % params->grid : 0;
    return send(stream, params->variable_blocks && rest >= MIN_BLOCK ? 0 : rest, is_drained, error);
}

cuflac_status cf_stream_finish(struct stream *stream, uint8_t md5[16], struct error *error)
{
    TRY(send(stream, 0, is_drained, error));
    memset(md5, 0, 16);
    if (stream->options.md5)
        cf_md5_finish(&stream->md5, md5);
    cf_stream_stop(stream);
    return CUFLAC_OK;
}

void cf_stream_stop(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    if (!stream->running)
        return;
    atomic_store(&stream->abandon, true);
    cf_mutex_lock(&pipeline->mutex);
    while (stream->tasks > 0) {
        cf_work_drop(pipeline, stream);
        if (stream->tasks > 0)
            await_change(stream);
    }
    while (stream->oldest)
        give_oldest(stream);
    if (stream->filling)
        give_span(stream, stream->filling);
    stream->filling = stream->undelivered = stream->unhashed = NULL;
    pipeline->streams -= !stream->options.live;
    cf_mutex_unlock(&pipeline->mutex);
    stream->running = false;
}

uint64_t cf_stream_latency(const struct stream *stream)
{
    const struct pipeline *pipeline = stream->pipeline;
    uint64_t spans = stream->options.live ? 1 : span_limit(stream, may_use_gpu(pipeline), 1);
    return spans * stream->options.params.span - stream->options.live;
}
