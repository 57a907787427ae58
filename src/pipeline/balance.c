/* Compares the times that the back ends would take. */
#include "pipeline/balance.h"

#include "os/clock.h"

#include <math.h>

/* These times are in seconds. A batch cannot be cancelled once it runs, so it is kept short. */
static const double longest_batch = 0.1;

/* A wait that is too short to matter, and within the error of the estimates. */
static const double brief_wait = 0.02;

/*
 * If the CPU began a span that takes this long, a device that is starting would finish it sooner.
 */
static const double long_span = 0.15;

/* After this long the driver is probably compiling PTX, and the CPU no longer holds back for it. */
static const double usual_start = 1;

/* A slow device is tried again after this many times its last run, in case that was bad luck. */
static const double retry_factor = 50;

static bool is_known(const struct pace *pace)
{
    return seconds_now() < pace->expiry;
}

void cf_note_pace(struct processor *processor, enum activity activity, double work, double seconds,
                  bool was_full)
{
    struct pace *pace = &processor->paces[activity];
    seconds = fmax(seconds, 1e-6);
    bool known = is_known(pace);
    double speed = work / seconds;
    /* A device is slow on a small batch, which says nothing of what it can do. */
    if (!known || (speed > pace->speed && processor->opened))
        pace->speed = speed;
    else if (was_full)
        pace->speed += (speed - pace->speed) / 8;
    pace->latency = known ? fmin(pace->latency, seconds) : seconds;
    pace->expiry = seconds_now() + fmax(1, retry_factor * seconds);
}

/*
 * The threads that may be at one activity together. A few batches keep a device's kernels busy, and
 * more would only be smaller. The batches of libFLAC and of a search for block sizes take far
 * longer, so they may have most threads.
 */
static uint32_t threads_for(const struct pipeline *pipeline, const struct processor *processor,
                            enum activity activity)
{
    if (!processor->backend)
        return processor->threads;
    const struct span *first = pipeline->waiting[activity].first;
    bool is_long = activity == VERIFYING ||
                   (activity == ENCODING && first && sizes_vary(&first->shape->params));
    return is_long ? max_u32(processor->threads - 1, 1) : min_u32(processor->threads, 4);
}

static double time_for_first(const struct pipeline *pipeline, const struct processor *processor,
                             enum activity activity)
{
    const struct pace *pace = &processor->paces[activity];
    return fmax(pace->latency, pipeline->waiting[activity].first->work / pace->speed);
}

static double time_for_queue(const struct pipeline *pipeline, const struct processor *processor,
                             enum activity activity)
{
    return pipeline->waiting[activity].work /
           (processor->paces[activity].speed * threads_for(pipeline, processor, activity));
}

static uint32_t first_stage(enum activity activity)
{
    return activity == ENCODING   ? STAGE_SEARCH
           : activity == DECODING ? STAGE_DECODE
                                  : STAGE_LIBFLAC;
}

/* Whether the first waiting span is for the device however slow that is. */
static bool is_reserved(const struct pipeline *pipeline, enum activity activity)
{
    if (!has_device(pipeline) || !(pipeline->device.backend->stages & first_stage(activity)))
        return false;
    return pipeline->options.backend == CUFLAC_BACKEND_CUDA ||
           (activity != VERIFYING && is_on_gpu(pipeline->waiting[activity].first->shape));
}

/* A device's work is worth having only if it is done about when the CPU would have done it all. */
static double deadline(const struct pipeline *pipeline, enum activity activity)
{
    const struct processor *cpu = &pipeline->cpu;
    if (is_reserved(pipeline, activity))
        return INFINITY;
    return time_for_first(pipeline, cpu, activity) + time_for_queue(pipeline, cpu, activity) +
           brief_wait;
}

/*
 * The time that the device needs for the encoding that it has or that waits. It gains most at
 * encoding, so its other work counts as coming after that.
 */
static double encoding_backlog(const struct pipeline *pipeline)
{
    const struct processor *device = &pipeline->device;
    double speed = device->paces[ENCODING].speed * threads_for(pipeline, device, ENCODING);
    return speed > 0 ? (pipeline->waiting[ENCODING].work + device->running_work[ENCODING]) / speed
                     : 0;
}

static bool device_should_take(const struct pipeline *pipeline, enum activity activity)
{
    const struct processor *device = &pipeline->device;
    if (!device_offers(pipeline, first_stage(activity)))
        return false;
    if (!is_known(&device->paces[activity]))
        return (device->running[activity] == 0 && device->busy_threads < device->threads) ||
               deadline(pipeline, activity) == INFINITY;
    double delay = activity == VERIFYING ? encoding_backlog(pipeline) : 0;
    return time_for_first(pipeline, device, activity) + delay <= deadline(pipeline, activity);
}

/* A stream's caller that is not waiting needs a core, to read or to write. */
static bool has_spare_core(const struct pipeline *pipeline)
{
    const struct processor *cpu = &pipeline->cpu;
    return pipeline->streams - pipeline->waiting_callers + cpu->busy_threads < cpu->threads;
}

static bool cpu_should_help(const struct pipeline *pipeline, enum activity activity)
{
    const struct processor *device = &pipeline->device;
    if (!is_known(&device->paces[activity]))
        return false;
    double backlog = time_for_queue(pipeline, device, activity);
    if (activity != ENCODING)
        backlog += encoding_backlog(pipeline);

    /*
     * Only half of the backlog counts, so that the span's stream does not end up waiting for the
     * CPU.
     */
    double lead = time_for_first(pipeline, device, activity) + backlog / 2 -
                  time_for_first(pipeline, &pipeline->cpu, activity);
    return lead >= (has_spare_core(pipeline) ? 0 : brief_wait);
}

/* A device's start ends with its first trial, unless that is slow. */
static bool is_starting(const struct processor *device, enum activity activity)
{
    return (device->state == STARTING && seconds_now() < device->start_time + usual_start) ||
           (device->state == READY && device->running[activity] > 0 &&
            device->paces[activity].speed == 0 && seconds_now() < device->ready_time + long_span);
}

/*
 * Starting a device takes many short steps, each of which would have to wait for a core. So the CPU
 * leaves one core in eight free. And because spans are delivered in order, a slow span on the CPU
 * would hold up the device's, so each core takes only one of those while the device starts.
 */
static bool should_await_start(const struct pipeline *pipeline, enum activity activity)
{
    const struct processor *cpu = &pipeline->cpu;
    return cpu->busy_threads + (cpu->threads + 4) / 8 >= cpu->threads ||
           (is_known(&cpu->paces[activity]) && time_for_first(pipeline, cpu, activity) > long_span);
}

bool cf_cpu_should_take(const struct pipeline *pipeline, enum activity activity)
{
    if (!pipeline->waiting[activity].first || is_reserved(pipeline, activity))
        return false;
    if (is_starting(&pipeline->device, activity) && should_await_start(pipeline, activity))
        return false;
    return !device_should_take(pipeline, activity) || cpu_should_help(pipeline, activity);
}

/* The activities take turns, or else one would get many small batches. */
enum activity cf_device_next_activity(const struct pipeline *pipeline)
{
    const struct processor *device = &pipeline->device;
    for (uint32_t i = 1; i <= ACTIVITIES && device->busy_threads < device->threads; i++) {
        enum activity activity = (device->last_activity + i) % ACTIVITIES;
        if (pipeline->waiting[activity].first &&
            device->running[activity] < threads_for(pipeline, device, activity) &&
            device_should_take(pipeline, activity))
            return activity;
    }
    return ACTIVITIES;
}

double cf_batch_work(const struct pipeline *pipeline, enum activity activity)
{
    const struct pace *pace = &pipeline->device.paces[activity];
    double seconds = fmin(deadline(pipeline, activity), fmax(longest_batch, 2 * pace->latency));
    return is_known(pace) ? pace->speed * seconds : 0;
}
