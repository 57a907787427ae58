/* The CPU's threads, and which task each takes next. */
#include "pipeline/state.h"

static void queue_to_hash(struct pipeline *pipeline, struct stream *stream)
{
    stream->next_to_hash = NULL;
    *(pipeline->last_to_hash ? &pipeline->last_to_hash->next_to_hash : &pipeline->first_to_hash) =
        stream;
    pipeline->last_to_hash = stream;
    pipeline->to_hash++;
    stream->tasks++;
}

static struct stream *take_to_hash(struct pipeline *pipeline)
{
    struct stream *stream = pipeline->first_to_hash;
    pipeline->first_to_hash = stream->next_to_hash;
    if (--pipeline->to_hash == 0)
        pipeline->last_to_hash = NULL;
    return stream;
}

/* Ends one of a stream's tasks. Waking is costly, so its caller sleeps on unless it can go on. */
static void end_task(struct stream *stream, bool lets_caller_go_on)
{
    if (--stream->tasks == 0 || lets_caller_go_on || callers_work(stream->pipeline))
        cf_condition_signal(&stream->changed);
}

/* Hashes the next span of `count` streams at once. */
static void hash(struct pipeline *pipeline, uint32_t count)
{
    struct stream *streams[MAX_MD5_LANES];
    struct md5_input inputs[MAX_MD5_LANES];
    for (uint32_t i = 0; i < count; i++) {
        struct stream *stream = streams[i] = take_to_hash(pipeline);
        const struct span *span = stream->unhashed;
        size_t size = span->job.samples * pcm_stride(&stream->options.params.format);
        inputs[i] = (struct md5_input){&stream->md5, span->pcm, size};
    }

    pipeline->hashers++;
    cf_mutex_unlock(&pipeline->mutex);
    cf_md5_add_many(pipeline->dsp, inputs, count);
    cf_mutex_lock(&pipeline->mutex);
    pipeline->hashers--;

    for (uint32_t i = 0; i < count; i++) {
        struct stream *stream = streams[i];
        struct span *span = stream->unhashed;
        span->hashed = true;
        stream->unhashed = span->next;
        if (stream->unhashed && !atomic_load(&stream->abandon))
            queue_to_hash(pipeline, stream);
        end_task(stream, span == stream->oldest && span->coded);
    }
    if (pipeline->to_hash > 1)
        cf_condition_signal(&pipeline->work_ready);
}

void cf_work_done(struct span *span, cuflac_status status)
{
    span->status = status;
    span->coded = true;
    end_task(span->stream, span == span->stream->undelivered);
}

static void code(struct pipeline *pipeline, struct coder *coder, struct span_queue *queue)
{
    struct span *span = cf_queue_take(queue, NULL);
    struct stream *stream = span->stream;
    cf_mutex_unlock(&pipeline->mutex);
    cuflac_status status = cf_coder_run(coder, &stream->options, span, &stream->abandon);
    cf_mutex_lock(&pipeline->mutex);

    if (status == CUFLAC_ERROR_DEVICE && span->from_gpu) {
        struct error reason;
        cf_error_set(&reason, status, 0, "the GPU gave back plans that make no sense");
        cf_gpu_give_up(pipeline, &reason);
        cf_gpu_return_span(pipeline, span);
    } else {
        cf_work_done(span, status);
    }
}

static uint32_t hash_lanes(const struct pipeline *pipeline)
{
    return pipeline->streams * 2 <= pipeline->options.threads ? 1 : pipeline->dsp->md5_lanes;
}

static bool has_full_hash_load(const struct pipeline *pipeline)
{
    return pipeline->to_hash >= min_u32(hash_lanes(pipeline), max_u32(pipeline->streams, 1));
}

static bool has_part_hash_load(const struct pipeline *pipeline)
{
    return pipeline->to_hash > 0 && (pipeline->hashers == 0 || callers_work(pipeline));
}

static bool has_search(const struct pipeline *pipeline)
{
    return pipeline->to_search.count > 0 && cf_cpu_should_search(pipeline);
}

/*
 * A stream's MD5 is serial. While streams are few it bounds the speed, so each is hashed alone and
 * before all else. Among many it is only a cost, which is least when every lane is filled, so
 * only one idle thread takes a part load.
 */
bool cf_work_one(struct pipeline *pipeline, struct coder *coder)
{
    if (has_full_hash_load(pipeline))
        hash(pipeline, min_u32(pipeline->to_hash, hash_lanes(pipeline)));
    else if (pipeline->to_pack.count > 0)
        code(pipeline, coder, &pipeline->to_pack);
    else if (has_search(pipeline))
        code(pipeline, coder, &pipeline->to_search);
    else if (has_part_hash_load(pipeline))
        hash(pipeline, pipeline->to_hash);
    else
        return false;
    return true;
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    struct coder coder = {.dsp = pipeline->dsp};
    cf_mutex_lock(&pipeline->mutex);
    while (!pipeline->closing) {
        if (!cf_work_one(pipeline, &coder))
            cf_condition_wait(&pipeline->work_ready, &pipeline->mutex);
    }
    cf_mutex_unlock(&pipeline->mutex);
    cf_coder_release(&coder);
    return NULL;
}

/* Threads are started as tasks come, so that a short job starts few. */
static cuflac_status add_task(struct pipeline *pipeline, bool is_ready, struct error *error)
{
    if (is_ready)
        cf_condition_signal(&pipeline->work_ready);
    if (callers_work(pipeline) || pipeline->worker_count == pipeline->options.threads)
        return CUFLAC_OK;
    TRY(cf_thread_start(&pipeline->workers[pipeline->worker_count], work, pipeline, error));
    pipeline->worker_count++;
    return CUFLAC_OK;
}

cuflac_status cf_work_submit(struct pipeline *pipeline, struct span *span, struct error *error)
{
    struct stream *stream = span->stream;
    stream->tasks++;
    if (pipeline->gpu_state == GPU_GONE)
        cf_gpu_return_span(pipeline, span);
    else
        cf_queue_push(&pipeline->to_search, span);
    cf_condition_signal(&pipeline->gpu_work_ready);

    span->hashed = !stream->options.md5;
    if (!span->hashed && !stream->unhashed) {
        stream->unhashed = span;
        queue_to_hash(pipeline, stream);
        TRY(add_task(pipeline, has_full_hash_load(pipeline) || has_part_hash_load(pipeline),
                     error));
    }
    return add_task(pipeline, has_search(pipeline), error);
}

void cf_work_drop(struct pipeline *pipeline, struct stream *stream)
{
    stream->tasks -= cf_queue_drop(&pipeline->to_search, stream);
    stream->tasks -= cf_queue_drop(&pipeline->to_pack, stream);
    struct stream *other = pipeline->first_to_hash;
    pipeline->first_to_hash = pipeline->last_to_hash = NULL;
    pipeline->to_hash = 0;
    for (struct stream *next; other; other = next) {
        next = other->next_to_hash;
        other->tasks--;
        if (other != stream)
            queue_to_hash(pipeline, other);
    }
}
