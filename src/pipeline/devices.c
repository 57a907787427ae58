/* The life of a device in a pipeline. */
#include "pipeline/devices.h"

#include "os/clock.h"
#include "pipeline/balance.h"
#include "pipeline/tasks.h"
#include "pipeline/workload.h"

/* Starting and ending CUDA takes about this long, so a shorter job is better off without. */
static const double startup_seconds = 0.5;

static void warn_once(struct pipeline *pipeline, struct processor *device, const char *problem,
                      const char *remedy)
{
    if (!device->may_warn)
        return;
    device->may_warn = false;
    cf_mutex_unlock(&pipeline->mutex);
    cf_warn(&pipeline->options.warner, "%s; %s", problem, remedy);
    cf_mutex_lock(&pipeline->mutex);
}

static void give_up(struct pipeline *pipeline, struct processor *device, const struct error *reason)
{
    if (device->state == GONE)
        return;
    device->state = GONE;
    pipeline->device_error = *reason;
    cf_condition_broadcast(&device->has_work);

    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct span_queue waiting = pipeline->waiting[direction];
        pipeline->waiting[direction] = (struct span_queue){0};
        while (waiting.first)
            cf_tasks_offer(pipeline, queue_take(&waiting, NULL));
    }
    cf_tasks_wake(pipeline);
    if (pipeline->options.backend == CUFLAC_BACKEND_AUTO)
        warn_once(pipeline, device, reason->message, "going on with the CPU");
}

void cf_device_distrust(struct pipeline *pipeline, struct processor *device)
{
    struct error reason;
    cf_error_set(&reason, CUFLAC_ERROR_DEVICE, 0, SENSELESS_RESULTS);
    if (pipeline->options.backend == CUFLAC_BACKEND_AUTO)
        give_up(pipeline, device, &reason);
    else
        warn_once(pipeline, device, reason.message, "the CPU does such parts again");
}

/* ---- Batches ---- */

/* Only a frame's header has to do with the rate. */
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

/* Where libFLAC verifies, the CPU also packs, so that a device only chooses. */
static uint32_t device_stages(const struct backend *backend, uint32_t wanted)
{
    if (wanted & STAGE_DECODE)
        return STAGE_DECODE;
    bool packs = backend->stages & STAGE_PACK && !(wanted & STAGE_LIBFLAC);
    return packs ? STAGE_SEARCH | STAGE_PACK | STAGE_VERIFY : STAGE_SEARCH;
}

/* Takes the first waiting span, and as many like it as a batch holds. Returns their work. */
static double take_batch(struct span_queue *queue, const struct backend *backend, double most_work,
                         struct span_batch *batch, bool *is_full)
{
    const struct span_shape *shape = queue->first->shape;
    batch->stages = device_stages(backend, shape->stages);
    batch->count = 0;
    double work = 0;
    size_t bytes = 0;
    for (struct span *span = queue->first, *previous = NULL; span; span = span->next_queued) {
        if (!can_share_batch(shape, span->shape)) {
            previous = span;
            continue;
        }
        bytes += span_pcm_size(span);
        *is_full =
            batch->count == MAX_BATCH_SPANS ||
            (batch->count > 0 && (bytes > backend->batch_bytes || work + span->work > most_work));
        if (*is_full)
            break;
        work += span->work;
        batch->spans[batch->count++] = queue_take(queue, previous);
    }
    return work;
}

static void run_batch(const struct device_thread *self, enum direction direction)
{
    struct pipeline *pipeline = self->pipeline;
    struct processor *device = self->device;
    struct span_batch batch;
    bool is_full = false;
    double work = take_batch(&pipeline->waiting[direction], device->backend,
                             cf_batch_work(pipeline, device, direction), &batch, &is_full);
    device->busy_threads++;
    device->running[direction]++;
    device->last_direction = direction;
    cf_tasks_wake(pipeline);

    struct error error;
    cf_mutex_unlock(&pipeline->mutex);
    double start = seconds_now();
    cuflac_status status = device->backend->run(device->opened, self->number, &batch, &error);
    double seconds = seconds_now() - start;
    cf_mutex_lock(&pipeline->mutex);

    device->busy_threads--;
    device->running[direction]--;
    cf_note_pace(device, direction, work, seconds, is_full);
    if (status != CUFLAC_OK)
        give_up(pipeline, device, &error);
    for (uint32_t i = 0; i < batch.count; i++) {
        struct span *span = batch.spans[i];
        if (status != CUFLAC_OK) {
            cf_tasks_offer(pipeline, span);
            continue;
        }
        span->device = device;
        span->stages_left &= ~batch.stages;
        if (batch.stages & (STAGE_PACK | STAGE_DECODE))
            span->stages_left |= STAGE_CHECK;
        queue_push(&pipeline->to_finish, span);
    }
    cf_tasks_wake(pipeline);
}

/* ---- Threads ---- */

static void *feed(void *argument);

static cuflac_status start_feeder(struct pipeline *pipeline, struct processor *device,
                                  struct error *error)
{
    struct device_thread *feeder = &device->feeders[device->feeder_count];
    *feeder = (struct device_thread){
        .pipeline = pipeline, .device = device, .number = device->feeder_count};
    TRY(cf_thread_start(&feeder->thread, feed, feeder, error));
    device->feeder_count++;
    return CUFLAC_OK;
}

static void open_device(struct pipeline *pipeline, struct processor *device)
{
    struct error error;
    void *opened = NULL;
    cf_mutex_unlock(&pipeline->mutex);
    cuflac_status status = device->backend->open(pipeline->options.device, pipeline->arena.base,
                                                 pipeline->arena.size, &opened, &error);
    cf_mutex_lock(&pipeline->mutex);

    device->opened = opened;
    while (status == CUFLAC_OK && device->feeder_count < device->threads && !pipeline->closing)
        status = start_feeder(pipeline, device, &error);
    if (status != CUFLAC_OK) {
        give_up(pipeline, device, &error);
        return;
    }
    device->state = READY;
    device->ready_time = seconds_now();
    device->may_warn = true;
    cf_condition_broadcast(&device->has_work);
    cf_tasks_wake(pipeline);
}

/* The first thread opens and closes. On a caller's, that would change its current CUDA device. */
static void *feed(void *argument)
{
    const struct device_thread *self = argument;
    struct pipeline *pipeline = self->pipeline;
    struct processor *device = self->device;
    cf_mutex_lock(&pipeline->mutex);
    if (self->number == 0)
        open_device(pipeline, device);
    while (!pipeline->closing && device->state == READY) {
        /* The directions take turns, or else one would get many small batches. */
        enum direction last = device->last_direction, other = opposite(last);
        if (cf_should_take(pipeline, device, other))
            run_batch(self, other);
        else if (cf_should_take(pipeline, device, last))
            run_batch(self, last);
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

void cf_devices_start(struct pipeline *pipeline)
{
    for (uint32_t i = FIRST_DEVICE; i < pipeline->processor_count; i++) {
        struct processor *device = &pipeline->processors[i];
        struct error error;
        if (device->state != UNTRIED)
            continue;
        device->state = STARTING;
        if (start_feeder(pipeline, device, &error) != CUFLAC_OK)
            give_up(pipeline, device, &error);
    }
}

void cf_devices_consider(struct pipeline *pipeline, double *total, const struct span_shape *shape,
                         uint64_t samples)
{
    if (!has_device(pipeline, UNTRIED, UNTRIED))
        return;
    *total += workload(shape, samples);
    if (*total / pipeline->options.threads <= startup_seconds)
        return;
    for (uint32_t i = FIRST_DEVICE; i < pipeline->processor_count; i++)
        pipeline->processors[i].may_warn = direction_of(shape) == ENCODING;
    cf_devices_start(pipeline);
}
