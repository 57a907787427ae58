/* Compares the times that the back ends would take. */
#include "pipeline/balance.h"

#include "os/clock.h"

#include <math.h>

/* A batch cannot be cancelled once it runs. */
static const double longest_batch = 0.1;

/* A wait that is too short to matter, and within the error of the estimates. */
static const double brief_wait = 0.02;

/* Once it has started, a device would soon be waiting for a span that takes the CPU this long. */
static const double long_span = 0.15;

/* A slow device is tried again after this many times its last run, in case that was bad luck. */
static const double retry_factor = 50;

static bool is_known(const struct pace *pace)
{
    return seconds_now() < pace->expiry;
}

void cf_note_pace(struct processor *processor, enum direction direction, double work,
                  double seconds, bool was_full)
{
    struct pace *pace = &processor->paces[direction];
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

static double time_for_first(const struct pipeline *pipeline, const struct processor *processor,
                             enum direction direction)
{
    const struct pace *pace = &processor->paces[direction];
    return fmax(pace->latency, pipeline->waiting[direction].first->work / pace->speed);
}

static double time_for_queue(const struct pipeline *pipeline, const struct processor *processor,
                             enum direction direction)
{
    return pipeline->waiting[direction].work /
           (processor->paces[direction].speed * processor->threads);
}

/* Whether the first waiting span is for a device however slow that is. */
static bool is_reserved(const struct pipeline *pipeline, enum direction direction)
{
    return pipeline->options.backend == CUFLAC_BACKEND_CUDA ||
           is_on_gpu(pipeline->waiting[direction].first->shape);
}

/* A device's work is worth having only if it is done about when the CPU would have done it all. */
static double deadline(const struct pipeline *pipeline, enum direction direction)
{
    const struct processor *cpu = &pipeline->processors[CPU];
    if (is_reserved(pipeline, direction))
        return INFINITY;
    return time_for_first(pipeline, cpu, direction) + time_for_queue(pipeline, cpu, direction) +
           brief_wait;
}

static bool device_should_take(const struct pipeline *pipeline, const struct processor *device,
                               enum direction direction)
{
    uint32_t stage = direction == DECODING ? STAGE_DECODE : STAGE_SEARCH;
    if (device->state != READY || !(device->backend->stages & stage))
        return false;
    if (!is_known(&device->paces[direction]))
        return (device->running[direction] == 0 && device->busy_threads < device->threads) ||
               deadline(pipeline, direction) == INFINITY;
    return time_for_first(pipeline, device, direction) <= deadline(pipeline, direction);
}

/* A stream's caller that is not waiting needs a core, to read or to write. */
static bool has_spare_core(const struct pipeline *pipeline)
{
    const struct processor *cpu = &pipeline->processors[CPU];
    return pipeline->streams - pipeline->waiting_callers + cpu->busy_threads < cpu->threads;
}

static bool cpu_should_help(const struct pipeline *pipeline, const struct processor *device,
                            enum direction direction)
{
    if (!is_known(&device->paces[direction]))
        return false;
    double backlog = time_for_queue(pipeline, device, direction);
    if (direction == DECODING && device->paces[ENCODING].speed > 0)
        backlog += time_for_queue(pipeline, device, ENCODING); /* which the CPU is worse at */

    /* Only half of the backlog counts, lest the span's stream wait for the CPU. */
    double lead = time_for_first(pipeline, device, direction) + backlog / 2 -
                  time_for_first(pipeline, &pipeline->processors[CPU], direction);
    return lead >= (has_spare_core(pipeline) ? 0 : brief_wait);
}

/* A device's start ends with its first trial, unless that is slow. */
static bool is_starting(const struct processor *device, enum direction direction)
{
    return device->state == STARTING ||
           (device->state == READY && device->running[direction] > 0 &&
            device->paces[direction].speed == 0 && seconds_now() < device->ready_time + long_span);
}

/*
 * A start is a chain of short steps, each of which would wait for a core. And streams are delivered
 * in order, so of long spans, a core takes only one: that ends about when the start does.
 */
static bool should_await_start(const struct pipeline *pipeline, enum direction direction)
{
    const struct processor *cpu = &pipeline->processors[CPU];
    return cpu->busy_threads + (cpu->threads + 4) / 8 >= cpu->threads ||
           (is_known(&cpu->paces[direction]) &&
            time_for_first(pipeline, cpu, direction) > long_span);
}

static bool cpu_should_take(const struct pipeline *pipeline, enum direction direction)
{
    if (is_reserved(pipeline, direction))
        return !has_device(pipeline, STARTING, READY);
    for (uint32_t i = FIRST_DEVICE; i < pipeline->processor_count; i++) {
        const struct processor *device = &pipeline->processors[i];
        if (is_starting(device, direction) && should_await_start(pipeline, direction))
            return false;
        if (device_should_take(pipeline, device, direction) &&
            !cpu_should_help(pipeline, device, direction))
            return false;
    }
    return true;
}

bool cf_should_take(const struct pipeline *pipeline, const struct processor *processor,
                    enum direction direction)
{
    if (!pipeline->waiting[direction].first)
        return false;
    return processor == &pipeline->processors[CPU]
               ? cpu_should_take(pipeline, direction)
               : device_should_take(pipeline, processor, direction);
}

double cf_batch_work(const struct pipeline *pipeline, const struct processor *device,
                     enum direction direction)
{
    const struct pace *pace = &device->paces[direction];
    double seconds = fmin(deadline(pipeline, direction), fmax(longest_batch, 2 * pace->latency));
    return is_known(pace) ? pace->speed * seconds : 0;
}
