/* The queues of spans and of streams, and the order in which the CPU serves them. */
#include "pipeline/tasks.h"

#include "pipeline/balance.h"
#include "pipeline/workload.h"

static void push_to_hash(struct pipeline *pipeline, struct stream *stream)
{
    stream->next_to_hash = NULL;
    *(pipeline->last_to_hash ? &pipeline->last_to_hash->next_to_hash : &pipeline->first_to_hash) =
        stream;
    pipeline->last_to_hash = stream;
    pipeline->to_hash++;
}

static void hash_when_ready(struct stream *stream)
{
    const struct span *span = stream->unhashed;
    if (stream->is_to_hash || !span || atomic_load(&stream->abandon))
        return;
    bool pcm_comes_later = is_decoded(span->shape) || is_on_gpu(span->shape);
    if (pcm_comes_later && (!span->coded || span->status != CUFLAC_OK))
        return;
    stream->is_to_hash = true;
    stream->tasks++;
    push_to_hash(stream->pipeline, stream);
}

struct stream *cf_tasks_take_to_hash(struct pipeline *pipeline)
{
    struct stream *stream = pipeline->first_to_hash;
    pipeline->first_to_hash = stream->next_to_hash;
    if (--pipeline->to_hash == 0)
        pipeline->last_to_hash = NULL;
    return stream;
}

/* Waking is costly, so the stream's caller sleeps on unless it can go on. */
static void end_task(struct stream *stream, bool lets_caller_go_on)
{
    if (--stream->tasks == 0 || lets_caller_go_on || callers_work(stream->pipeline))
        cf_condition_signal(&stream->changed);
}

void cf_tasks_end_hashing(struct stream *stream)
{
    struct span *span = stream->unhashed;
    span->hashed = true;
    stream->unhashed = span->next;
    stream->is_to_hash = false;
    hash_when_ready(stream);
    end_task(stream, span == stream->oldest && span->coded);
}

void cf_tasks_end_coding(struct span *span, cuflac_status status)
{
    span->status = status;
    span->coded = true;
    hash_when_ready(span->stream);
    end_task(span->stream, span == span->stream->undelivered);
}

void cf_tasks_offer(struct pipeline *pipeline, struct span *span)
{
    enum activity activity = activity_of(span->stages_left);
    uint32_t stages = activity == VERIFYING ? STAGE_LIBFLAC : STAGE_DECODE | STAGE_SEARCH;
    span->work = workload(span->shape, span->stages_left & stages, span->job.samples);
    if (activity != VERIFYING && demands_device(pipeline, span->shape) && !has_device(pipeline))
        cf_tasks_end_coding(span, CUFLAC_ERROR_DEVICE);
    else
        queue_push(&pipeline->waiting[activity], span);
}

void cf_tasks_add(struct pipeline *pipeline, struct span *span)
{
    struct stream *stream = span->stream;
    stream->tasks++;
    span->stages_left = span->shape->stages;
    span->hashed = !stream->hashes;
    if (!span->hashed && !stream->unhashed)
        stream->unhashed = span;
    hash_when_ready(stream);
    cf_tasks_offer(pipeline, span);
}

void cf_tasks_drop(struct pipeline *pipeline, struct stream *stream)
{
    for (int activity = 0; activity < ACTIVITIES; activity++)
        stream->tasks -= queue_drop(&pipeline->waiting[activity], stream);
    stream->tasks -= queue_drop(&pipeline->to_finish, stream);
    struct stream *next = pipeline->first_to_hash;
    pipeline->first_to_hash = pipeline->last_to_hash = NULL;
    pipeline->to_hash = 0;
    while (next) {
        struct stream *other = next;
        next = other->next_to_hash;
        if (other != stream) {
            push_to_hash(pipeline, other);
        } else {
            stream->is_to_hash = false;
            stream->tasks--;
        }
    }
}

uint32_t cf_tasks_hash_lanes(const struct pipeline *pipeline)
{
    return pipeline->streams * 2 <= pipeline->options.threads ? 1 : pipeline->dsp->lanes;
}

/*
 * Hashing fewer streams than a vector has lanes wastes time. So it waits until a span needs nothing
 * else, and a second thread joins in only if it can fill half of the lanes.
 */
static bool should_hash_few(const struct pipeline *pipeline)
{
    return pipeline->to_hash > 0 && pipeline->first_to_hash->unhashed->coded &&
           (pipeline->hashers == 0 || callers_work(pipeline) ||
            2 * pipeline->to_hash >= pipeline->dsp->lanes);
}

/*
 * A stream's MD5 is serial. While streams are few it bounds the speed, so each is hashed alone and
 * before all else. With many streams it is only a cost, which is least when every lane of a vector
 * is filled. So hashing with lanes to spare comes last.
 */
enum cpu_task cf_tasks_next(const struct pipeline *pipeline)
{
    if (pipeline->to_hash >= min_u32(cf_tasks_hash_lanes(pipeline), max_u32(pipeline->streams, 1)))
        return TASK_HASH;
    if (pipeline->to_finish.first)
        return TASK_FINISH;
    if (cf_cpu_should_take(pipeline, VERIFYING))
        return TASK_VERIFY;
    if (cf_cpu_should_take(pipeline, DECODING))
        return TASK_DECODE;
    if (cf_cpu_should_take(pipeline, ENCODING))
        return TASK_ENCODE;
    if (should_hash_few(pipeline))
        return TASK_HASH;
    return TASK_NONE;
}

struct span_queue *cf_tasks_queue(struct pipeline *pipeline, enum cpu_task task)
{
    if (task == TASK_FINISH)
        return &pipeline->to_finish;
    return &pipeline->waiting[task == TASK_VERIFY   ? VERIFYING
                              : task == TASK_DECODE ? DECODING
                                                    : ENCODING];
}

/*
 * With no workers, a caller must do the task. The one that is sure to be waiting for it is woken.
 */
static void wake_caller(struct pipeline *pipeline, enum cpu_task task)
{
    struct stream *stream =
        task == TASK_HASH ? pipeline->first_to_hash : cf_tasks_queue(pipeline, task)->first->stream;
    cf_condition_signal(&stream->changed);
}

void cf_tasks_wake(struct pipeline *pipeline)
{
    enum cpu_task task = cf_tasks_next(pipeline);
    if (task != TASK_NONE && callers_work(pipeline))
        wake_caller(pipeline, task);
    else if (task != TASK_NONE)
        cf_condition_signal(&pipeline->cpu.has_work);

    if (cf_device_next_activity(pipeline) != ACTIVITIES)
        cf_condition_signal(&pipeline->device.has_work);
}
