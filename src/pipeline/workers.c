/* Does the CPU's tasks. */
#include "pipeline/workers.h"

#include "os/clock.h"
#include "pipeline/balance.h"
#include "pipeline/devices.h"
#include "pipeline/tasks.h"

/* Lets go of the lock for a task, and first wakes another thread if there is a task for that too.
 */
static void begin_work(struct pipeline *pipeline)
{
    pipeline->cpu.busy_threads++;
    cf_tasks_wake(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
}

static void end_work(struct pipeline *pipeline)
{
    cf_mutex_lock(&pipeline->mutex);
    pipeline->cpu.busy_threads--;
}

/* Hashes the next span of several streams at once. */
static void hash(struct pipeline *pipeline)
{
    struct stream *streams[MAX_LANES];
    struct md5_input inputs[MAX_LANES];
    uint32_t count = min_u32(pipeline->to_hash, cf_tasks_hash_lanes(pipeline));
    for (uint32_t i = 0; i < count; i++) {
        struct stream *stream = streams[i] = cf_tasks_take_to_hash(pipeline);
        const struct span *span = stream->unhashed;
        inputs[i] = (struct md5_input){&stream->md5, span->pcm, span_pcm_size(span)};
    }

    pipeline->hashers++;
    begin_work(pipeline);
    cf_md5_add_many(pipeline->dsp, inputs, count);
    end_work(pipeline);
    pipeline->hashers--;
    for (uint32_t i = 0; i < count; i++)
        cf_tasks_end_hashing(streams[i]);
}

/*
 * Does what is left of a span, or all of it again if the device got it wrong. If the device runs
 * libFLAC too, the span is queued again for that stage and the one behind it.
 */
static void code(struct pipeline *pipeline, struct coder *coder, struct span_queue *queue)
{
    struct span *span = queue_take(queue, NULL);
    uint32_t stages = span->stages_left;
    uint32_t last = stages & STAGE_LIBFLAC ? stages & (STAGE_LIBFLAC | STAGE_LOUDNESS) : 0;
    uint32_t later = last != stages && device_offers(pipeline, STAGE_LIBFLAC) ? last : 0;
    coder->abandon = &span->stream->abandon;

    begin_work(pipeline);
    double start = seconds_now();
    cuflac_status status = cf_coder_run(coder, stages & ~later, span);
    bool is_redone = span->from_device && status == CUFLAC_ERROR_DEVICE && !is_on_gpu(span->shape);
    if (is_redone) {
        later = last;
        status = cf_coder_run(coder, span->shape->stages & ~later, span);
    }
    if (status == CUFLAC_OK && later)
        cf_sum_span(coder->dsp, span);
    double seconds = seconds_now() - start;
    end_work(pipeline);

    span->from_device &= !is_redone;
    if (status == CUFLAC_OK && queue != &pipeline->to_finish)
        cf_note_pace(&pipeline->cpu, activity_of(stages), span->work, seconds, true);
    if (status == CUFLAC_OK && (is_redone || span->is_disputed))
        cf_device_distrust(pipeline);
    if (status == CUFLAC_OK && later) {
        span->stages_left = later;
        cf_tasks_offer(pipeline, span);
        cf_tasks_wake(pipeline);
    } else {
        cf_tasks_end_coding(span, status);
    }
}

bool cf_work_once(struct pipeline *pipeline, struct coder *coder)
{
    enum cpu_task task = cf_tasks_next(pipeline);
    if (task == TASK_HASH)
        hash(pipeline);
    else if (task != TASK_NONE)
        code(pipeline, coder, cf_tasks_queue(pipeline, task));
    return task != TASK_NONE;
}

/* Returns false if no errand is waiting. */
static bool run_errand(struct pipeline *pipeline)
{
    struct errand *errand = pipeline->errands;
    if (!errand)
        return false;
    pipeline->errands = errand->next;
    begin_work(pipeline);
    errand->run(errand);
    end_work(pipeline);
    errand->is_done = true;
    cf_condition_signal(&errand->done);
    return true;
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    struct coder coder = {.dsp = pipeline->dsp};
    cf_mutex_lock(&pipeline->mutex);
    while (!pipeline->closing) {
        if (!cf_work_once(pipeline, &coder) && !run_errand(pipeline))
            cf_condition_wait(&pipeline->cpu.has_work, &pipeline->mutex);
    }
    cf_mutex_unlock(&pipeline->mutex);
    cf_coder_release(&coder);
    return NULL;
}

cuflac_status cf_workers_add(struct pipeline *pipeline, struct error *error)
{
    if (pipeline->options.threads == 1 || pipeline->worker_count == pipeline->options.threads)
        return CUFLAC_OK;
    TRY(cf_thread_start(&pipeline->workers[pipeline->worker_count], work, pipeline, error));
    pipeline->worker_count++;
    return CUFLAC_OK;
}
