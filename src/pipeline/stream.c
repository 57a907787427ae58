/* A stream's spans, from the arena and back to it. */
#include "pipeline/stream.h"

#include "pipeline/devices.h"
#include "pipeline/tasks.h"
#include "pipeline/workers.h"

#include <stdlib.h>

enum {
    /* Cancelling must be safe in a signal handler, so it signals no one and is polled for. */
    POLL_MS = 50
};

cuflac_status cf_stream_new(struct pipeline *pipeline, struct stream **made, struct error *error)
{
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return FAIL_MEMORY(error);
    stream->pipeline = pipeline;
    stream->coder = (struct coder){.dsp = pipeline->dsp};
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

void cf_stream_begin(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    struct span_shape *shape = &stream->shape;
    shape->stays_on_gpu = is_on_gpu(shape) && !stream->hashes && !(shape->stages & STAGE_LIBFLAC);
    stream->running = true;
    stream->submitted_samples = 0;
    atomic_store(&stream->abandon, false);
    stream->coder.abandon = &stream->abandon; /* it may last have worked for another stream */
    cf_md5_start(&stream->md5);

    cf_mutex_lock(&pipeline->mutex);
    if (!stream->is_inline) {
        pipeline->streams++;
        cf_device_consider(pipeline, &pipeline->seen_work, shape, stream->expected_samples);
    }
    cf_mutex_unlock(&pipeline->mutex);
}

/* Each stream gets an equal share of the memory, and at least two spans. */
uint32_t cf_stream_span_limit(const struct stream *stream, bool with_device, uint32_t streams)
{
    const struct pipeline *pipeline = stream->pipeline;
    size_t spans =
        span_budget(pipeline, with_device) / arena_size_of(cf_span_bytes(&stream->shape));
    return max_u32(max_u32((uint32_t)spans, pipeline->options.threads + 2) / streams, 2);
}

bool cf_stream_has_room(const struct stream *stream)
{
    const struct pipeline *pipeline = stream->pipeline;
    return stream->span_count <
           cf_stream_span_limit(stream, has_device(pipeline), pipeline->streams);
}

struct span *cf_stream_take_span(struct stream *stream)
{
    void *memory = cf_arena_take(&stream->pipeline->arena, cf_span_bytes(&stream->shape));
    if (!memory)
        return NULL;
    struct span *span = cf_span_place(memory, &stream->shape);
    span->stream = stream;
    stream->span_count++;
    return span;
}

static void free_span(struct stream *stream, struct span *span)
{
    cf_arena_give(&stream->pipeline->arena, span, cf_span_bytes(&stream->shape));
    stream->span_count--;
}

static void free_oldest(struct stream *stream)
{
    struct span *span = stream->oldest;
    stream->oldest = span->next;
    free_span(stream, span);
}

void cf_stream_free_finished(struct stream *stream)
{
    while (stream->oldest != stream->undelivered && stream->oldest->hashed)
        free_oldest(stream);
}

cuflac_status cf_stream_submit(struct stream *stream, struct span *span, struct error *error)
{
    struct pipeline *pipeline = stream->pipeline;
    span->position = stream->submitted_samples - span->job.samples;
    if (pipeline->device.state != GONE &&
        (is_decoded(span->shape) || !(span->shape->stages & (STAGE_LIBFLAC | STAGE_IMPORTED)))) {
        cf_mutex_unlock(&pipeline->mutex);
        cf_sum_input(pipeline->dsp, span);
        cf_mutex_lock(&pipeline->mutex);
    }
    *(stream->oldest ? &stream->newest->next : &stream->oldest) = span;
    stream->newest = span;
    if (!stream->undelivered)
        stream->undelivered = span;
    cf_tasks_add(pipeline, span);
    cf_tasks_wake(pipeline);

    if (stream->submitted_samples > stream->expected_samples)
        cf_device_consider(pipeline, &pipeline->seen_work, &stream->shape, span->job.samples);
    if (stream->hashes && stream->unhashed == span)
        TRY(cf_workers_add(pipeline, error));
    return cf_workers_add(pipeline, error);
}

void cf_stream_await(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    pipeline->waiting_callers++;
    if (!callers_work(pipeline) || !cf_work_once(pipeline, &stream->coder)) {
        cf_tasks_wake(pipeline); /* since there is now a core to spare */
        cf_condition_wait_for(&stream->changed, &pipeline->mutex, POLL_MS);
    }
    pipeline->waiting_callers--;
}

void cf_stream_stop(struct stream *stream)
{
    struct pipeline *pipeline = stream->pipeline;
    if (!stream->running)
        return;
    atomic_store(&stream->abandon, true);
    cf_mutex_lock(&pipeline->mutex);
    while (stream->tasks > 0) {
        cf_tasks_drop(pipeline, stream);
        if (stream->tasks > 0)
            cf_stream_await(stream);
    }
    while (stream->oldest)
        free_oldest(stream);
    if (stream->filling)
        free_span(stream, stream->filling);
    stream->filling = stream->undelivered = stream->unhashed = NULL;
    pipeline->streams -= !stream->is_inline;
    cf_tasks_wake(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
    stream->running = false;
}
