/* The life of a device in a pipeline. */
#include "pipeline/devices.h"

#include "os/clock.h"
#include "pipeline/balance.h"
#include "pipeline/tasks.h"
#include "pipeline/workload.h"

/* Starting and ending CUDA takes about this long, so a shorter job is better off without. */
static const double startup_seconds = 0.5;

static void warn_once(struct pipeline *pipeline, const char *problem, const char *remedy)
{
    if (!pipeline->device.may_warn)
        return;
    pipeline->device.may_warn = false;
    cf_mutex_unlock(&pipeline->mutex);
    cf_warn(&pipeline->options.warner, "%s; %s", problem, remedy);
    cf_mutex_lock(&pipeline->mutex);
}

static void give_up(struct pipeline *pipeline, const struct error *reason)
{
    struct processor *device = &pipeline->device;
    if (device->state == GONE)
        return;
    device->state = GONE;
    pipeline->device_error = *reason;
    cf_condition_broadcast(&device->has_work);

    for (int activity = 0; activity < ACTIVITIES; activity++) {
        struct span_queue waiting = pipeline->waiting[activity];
        pipeline->waiting[activity] = (struct span_queue){0};
        while (waiting.first)
            cf_tasks_offer(pipeline, queue_take(&waiting, NULL));
    }
    cf_tasks_wake(pipeline);
    if (pipeline->options.backend == CUFLAC_BACKEND_AUTO)
        warn_once(pipeline, reason->message, "going on with the CPU");
}

void cf_device_distrust(struct pipeline *pipeline)
{
    struct error reason;
    cf_error_set(&reason, CUFLAC_ERROR_DEVICE, 0, SENSELESS_RESULTS);
    if (pipeline->options.backend == CUFLAC_BACKEND_AUTO)
        give_up(pipeline, &reason);
    else
        warn_once(pipeline, reason.message, "the CPU does such parts again");
}

/* ---- Batches ---- */

/* A search takes one set of parameters, in which only a frame's header has to do with the rate. */
static bool can_share_batch(const struct span_shape *shape, const struct span_shape *other)
{
    const struct pcm_format *format = &shape->layout.format;
    struct search_params same_rate;
    memcpy(&same_rate, &other->params, sizeof same_rate);
    same_rate.format.rate = shape->params.format.rate;
    return shape->stages == other->stages && format->channels == other->layout.format.channels &&
           format->depth == other->layout.format.depth &&
           memcmp((const char *)&shape->params, (const char *)&same_rate, sizeof same_rate) == 0;
}

/* Where libFLAC verifies, the CPU packs the frames between the device's search and libFLAC. */
static uint32_t device_stages(const struct backend *backend, uint32_t wanted)
{
    uint32_t loudness = wanted & backend->stages & STAGE_LOUDNESS;
    if (activity_of(wanted) != ENCODING)
        return wanted & STAGE_DECODE ? STAGE_DECODE : STAGE_LIBFLAC | loudness;
    bool packs = backend->stages & STAGE_PACK && !(wanted & STAGE_LIBFLAC);
    return packs ? STAGE_SEARCH | STAGE_PACK | STAGE_VERIFY | loudness : STAGE_SEARCH;
}

/* Takes the first waiting span, and as many like it as a batch holds. Returns their work. */
static double take_batch(struct span_queue *queue, const struct backend *backend, double most_work,
                         struct span_batch *batch, bool *is_full)
{
    const struct span_shape *shape = queue->first->shape;
    uint32_t wanted = queue->first->stages_left;
    batch->stages = device_stages(backend, wanted);
    batch->count = 0;
    double work = 0;
    bool verifies = batch->stages & STAGE_LIBFLAC;
    size_t size = 0, most_size = verifies ? backend->verified_samples : backend->batch_bytes;
    for (struct span *span = queue->first, *previous = NULL; span; span = span->next_queued) {
        if (verifies ? span->stages_left != wanted : !can_share_batch(shape, span->shape)) {
            previous = span;
            continue;
        }
        size += verifies ? (size_t)span->job.samples * span->shape->layout.format.channels
                         : span_pcm_size(span);
        *is_full = batch->count == MAX_BATCH_SPANS ||
                   (batch->count > 0 && (size > most_size || work + span->work > most_work));
        if (*is_full)
            break;
        work += span->work;
        batch->spans[batch->count++] = queue_take(queue, previous);
    }
    return work;
}

/* Passes a span on after the device has taken it through those stages. */
static void pass_on(struct pipeline *pipeline, struct span *span, uint32_t stages)
{
    if (!(stages & STAGE_LIBFLAC)) {
        span->from_device = true;
        span->stages_left &= ~stages;
        if (stages & (STAGE_PACK | STAGE_DECODE))
            span->stages_left |= STAGE_CHECK;
    } else if (cf_device_confirms(span)) {
        span->stages_left &= ~stages;
    } else {
        span->is_disputed = span->device_verdict != VERDICT_NO_ROOM;
    }
    if (span->stages_left)
        queue_push(&pipeline->to_finish, span);
    else
        cf_tasks_end_coding(span, CUFLAC_OK);
}

static void run_batch(const struct device_thread *self, enum activity activity)
{
    struct pipeline *pipeline = self->pipeline;
    struct processor *device = &pipeline->device;
    struct span_batch batch;
    bool is_full = false;
    double work = take_batch(&pipeline->waiting[activity], device->backend,
                             cf_batch_work(pipeline, activity), &batch, &is_full);
    device->busy_threads++;
    device->running[activity]++;
    device->running_work[activity] += work;
    device->last_activity = activity;
    cf_tasks_wake(pipeline);

    struct error error;
    cf_mutex_unlock(&pipeline->mutex);
    double start = seconds_now();
    cuflac_status status = device->backend->run(device->opened, self->number, &batch, &error);
    double seconds = seconds_now() - start;
    cf_mutex_lock(&pipeline->mutex);

    device->busy_threads--;
    device->running[activity]--;
    device->running_work[activity] -= work;
    cf_note_pace(device, activity, work, seconds, is_full);
    if (status != CUFLAC_OK)
        give_up(pipeline, &error);
    for (uint32_t i = 0; i < batch.count; i++) {
        if (status == CUFLAC_OK)
            pass_on(pipeline, batch.spans[i], batch.stages);
        else
            cf_tasks_offer(pipeline, batch.spans[i]);
    }
    cf_tasks_wake(pipeline);
}

/* ---- Threads ---- */

static void *feed(void *argument);

static cuflac_status start_feeder(struct pipeline *pipeline, struct error *error)
{
    struct processor *device = &pipeline->device;
    struct device_thread *feeder = &device->feeders[device->feeder_count];
    *feeder = (struct device_thread){.pipeline = pipeline, .number = device->feeder_count};
    TRY(cf_thread_start(&feeder->thread, feed, feeder, error));
    device->feeder_count++;
    return CUFLAC_OK;
}

static void open_device(struct pipeline *pipeline)
{
    struct processor *device = &pipeline->device;
    struct error error;
    void *opened = NULL;
    cf_mutex_unlock(&pipeline->mutex);
    cuflac_status status = device->backend->open(pipeline->options.device, pipeline->arena.base,
                                                 pipeline->arena.size, &opened, &error);
    bool is_absent =
        status != CUFLAC_OK && device->backend->is_absent && device->backend->is_absent();
    cf_mutex_lock(&pipeline->mutex);

    device->may_warn &= !is_absent;
    device->opened = opened;
    while (status == CUFLAC_OK && device->feeder_count < device->threads && !pipeline->closing)
        status = start_feeder(pipeline, &error);
    if (status != CUFLAC_OK) {
        give_up(pipeline, &error);
        return;
    }
    device->state = READY;
    device->ready_time = seconds_now();
    device->may_warn = true;
    cf_condition_broadcast(&device->has_work);
    cf_tasks_wake(pipeline);
}

/*
 * The first feeder also opens and closes the device. On a caller's thread, that would change the
 * caller's current CUDA device.
 */
static void *feed(void *argument)
{
    const struct device_thread *self = argument;
    struct pipeline *pipeline = self->pipeline;
    struct processor *device = &pipeline->device;
    cf_mutex_lock(&pipeline->mutex);
    if (self->number == 0)
        open_device(pipeline);
    while (!pipeline->closing && device->state == READY) {
        enum activity activity = cf_device_next_activity(pipeline);
        if (activity != ACTIVITIES)
            run_batch(self, activity);
        else
            cf_condition_wait(&device->has_work, &pipeline->mutex);
    }
    cf_mutex_unlock(&pipeline->mutex);
    if (self->number > 0)
        return NULL;

    for (uint32_t i = 1; i < device->feeder_count; i++)
        cf_thread_join(&device->feeders[i].thread);
    if (device->opened)
        device->backend->close(device->opened);
    return NULL;
}

void cf_device_start(struct pipeline *pipeline)
{
    struct error error;
    if (pipeline->device.state != UNTRIED)
        return;
    pipeline->device.state = STARTING;
    pipeline->device.start_time = seconds_now();
    if (start_feeder(pipeline, &error) != CUFLAC_OK)
        give_up(pipeline, &error);
}

void cf_device_consider(struct pipeline *pipeline, double *total, const struct span_shape *shape,
                        uint64_t samples)
{
    struct processor *device = &pipeline->device;
    if (device->state != UNTRIED)
        return;
    *total += workload(shape, shape->stages & device->backend->stages, samples);
    if (*total / pipeline->options.threads <= startup_seconds)
        return;
    device->may_warn = !is_decoded(shape);
    cf_device_start(pipeline);
}
