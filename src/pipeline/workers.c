/* Does the CPU's tasks. */
#include "pipeline/workers.h"

#include "os/clock.h"
#include "pipeline/balance.h"
#include "pipeline/devices.h"
#include "pipeline/tasks.h"

/* Around the work itself. There may be a task for another thread too. */
static void begin_work(struct pipeline *pipeline)
{
    pipeline->processors[CPU].busy_threads++;
    cf_tasks_wake(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
}

static void end_work(struct pipeline *pipeline)
{
    cf_mutex_lock(&pipeline->mutex);
    pipeline->processors[CPU].busy_threads--;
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

static cuflac_status run(struct processor *cpu, struct coder *coder, uint32_t stages,
                         struct span *span)
{
    struct span_batch batch;
    batch.stages = stages;
    batch.count = 1;
    batch.spans[0] = span;
    coder->abandon = &span->stream->abandon;
    return cpu->backend->run(coder, 0, &batch, NULL);
}

/* Does what is left of a span, or all of it again if a device got it wrong. */
static void code(struct pipeline *pipeline, struct coder *coder, struct span_queue *queue)
{
    struct processor *cpu = &pipeline->processors[CPU];
    struct span *span = queue_take(queue, NULL);
    struct processor *device = span->device;
    begin_work(pipeline);
    double start = seconds_now();
    cuflac_status status = run(cpu, coder, span->stages_left, span);
    bool redone = device && status == CUFLAC_ERROR_DEVICE && !is_on_gpu(span->shape);
    if (redone)
        status = run(cpu, coder, span->shape->stages, span);
    double seconds = seconds_now() - start;
    end_work(pipeline);

    if (!device && status == CUFLAC_OK)
        cf_note_pace(cpu, direction_of(span->shape), span->work, seconds, true);
    if (redone)
        span->device = NULL;
    if (redone && status == CUFLAC_OK)
        cf_device_distrust(pipeline, device);
    cf_tasks_end_coding(span, status);
}

bool cf_work_once(struct pipeline *pipeline, struct coder *coder)
{
    enum cpu_task task = cf_tasks_next(pipeline);
    if (task == TASK_HASH)
        hash(pipeline);
    else if (task == TASK_FINISH)
        code(pipeline, coder, &pipeline->to_finish);
    else if (task != TASK_NONE)
        code(pipeline, coder, &pipeline->waiting[task == TASK_DECODE ? DECODING : ENCODING]);
    return task != TASK_NONE;
}

/* False if there is none. */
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
            cf_condition_wait(&pipeline->processors[CPU].has_work, &pipeline->mutex);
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
