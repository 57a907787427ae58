/* Makes and ends a pipeline. */
#include "pipeline/pipeline.h"

#include "pipeline/devices.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

static cuflac_status await_devices(struct pipeline *pipeline, bool is_required, struct error *error)
{
    cf_mutex_lock(&pipeline->mutex);
    while (pipeline->device.state == STARTING)
        cf_condition_wait(&pipeline->device.has_work, &pipeline->mutex);
    bool missing = is_required && pipeline->device.state != READY;
    cf_mutex_unlock(&pipeline->mutex);
    return missing ? FAIL(error, CUFLAC_ERROR_DEVICE, "%s", pipeline->device_error.message)
                   : CUFLAC_OK;
}

cuflac_status cf_pipeline_await_devices(struct pipeline *pipeline, struct error *error)
{
    return await_devices(pipeline, pipeline->options.backend == CUFLAC_BACKEND_CUDA, error);
}

cuflac_status cf_pipeline_require_device(struct pipeline *pipeline, struct error *error)
{
    cf_mutex_lock(&pipeline->mutex);
    cf_device_start(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
    return await_devices(pipeline, true, error);
}

bool cf_pipeline_has_device(struct pipeline *pipeline)
{
    cf_mutex_lock(&pipeline->mutex);
    bool is_there = has_device(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
    return is_there;
}

static void add_processors(struct pipeline *pipeline)
{
    const struct pipeline_options *options = &pipeline->options;
    pipeline->cpu = (struct processor){.threads = options->threads};
    for (int activity = 0; activity < ACTIVITIES; activity++)
        pipeline->cpu.paces[activity].speed = 1;

    const struct backend *backend = NULL;
    if (options->backend != CUFLAC_BACKEND_CPU)
        backend = options->device_backend ? options->device_backend
                                          : cf_gpu_backend(&pipeline->device_error);
    if (backend)
        pipeline->device = (struct processor){backend, UNTRIED, .threads = backend->threads};
    cf_condition_init(&pipeline->cpu.has_work);
    cf_condition_init(&pipeline->device.has_work);
}

cuflac_status cf_pipeline_new(const struct pipeline_options *options, struct pipeline **made,
                              struct error *error)
{
    struct pipeline *pipeline =
        calloc(1, sizeof *pipeline + options->threads * sizeof(struct thread));
    if (!pipeline)
        return FAIL_MEMORY(error);
    pipeline->options = *options;
    pipeline->dsp = cf_dsp(cf_cpu_instruction_set());
    cf_mutex_init(&pipeline->mutex);
    add_processors(pipeline);
    cf_arena_open(&pipeline->arena, span_budget(pipeline, pipeline->device.backend));

    if (options->backend == CUFLAC_BACKEND_CUDA) {
        cf_mutex_lock(&pipeline->mutex);
        cf_device_start(pipeline);
        cf_mutex_unlock(&pipeline->mutex);
    }
    *made = pipeline;
    return CUFLAC_OK;
}

void cf_pipeline_free(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    cf_mutex_lock(&pipeline->mutex);
    pipeline->closing = true;
    cf_condition_broadcast(&pipeline->cpu.has_work);
    cf_condition_broadcast(&pipeline->device.has_work);
    cf_mutex_unlock(&pipeline->mutex);

    for (uint32_t i = 0; i < pipeline->worker_count; i++)
        cf_thread_join(&pipeline->workers[i]);
    if (pipeline->device.feeder_count > 0)
        cf_thread_join(&pipeline->device.feeders[0].thread); /* which ends the others */

    cf_condition_destroy(&pipeline->cpu.has_work);
    cf_condition_destroy(&pipeline->device.has_work);
    cf_arena_close(&pipeline->arena);
    cf_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

void cf_pipeline_expect(struct pipeline *pipeline, const struct span_shape *shape, uint64_t bytes)
{
    cf_mutex_lock(&pipeline->mutex);
    cf_device_consider(pipeline, &pipeline->announced_work, shape,
                       bytes / pcm_stride(&shape->layout.format));
    cf_mutex_unlock(&pipeline->mutex);
}

/*
 * Each stream's MD5 is serial, so encoding at a GPU's speed takes many streams. Each needs three
 * spans: one to fill, one at work and one to deliver. A span is away for much longer when the GPU
 * runs libFLAC. Long streams then need more spans each, and clips, which have only one, more
 * streams.
 */
uint32_t cf_pipeline_useful_streams(const struct pipeline *pipeline, const struct span_shape *shape)
{
    const struct backend *device = pipeline->device.backend;
    uint32_t for_each_thread = device && !is_decoded(shape) ? 8 : 4, spans = 3;
    if (device && device->stages & shape->stages & STAGE_LIBFLAC) {
        if (shape->samples < shape->params.span)
            for_each_thread = 32;
        else
            spans = 8;
    }
    size_t for_memory = ARENA_BYTES / (spans * arena_size_of(cf_span_bytes(shape)));
    return min_u32(for_each_thread * pipeline->options.threads, (uint32_t)for_memory);
}
