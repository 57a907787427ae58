/* Makes and ends a pipeline. */
#include "pipeline/pipeline.h"

#include "pipeline/devices.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

static cuflac_status await_devices(struct pipeline *pipeline, bool is_required, struct error *error)
{
    cf_mutex_lock(&pipeline->mutex);
    for (uint32_t i = FIRST_DEVICE; i < pipeline->processor_count; i++)
        while (pipeline->processors[i].state == STARTING)
            cf_condition_wait(&pipeline->processors[i].has_work, &pipeline->mutex);
    bool missing = is_required && !has_device(pipeline, READY, READY);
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
    cf_devices_start(pipeline);
    cf_mutex_unlock(&pipeline->mutex);
    return await_devices(pipeline, true, error);
}

static void add_processor(struct pipeline *pipeline, struct processor processor)
{
    struct processor *added = &pipeline->processors[pipeline->processor_count++];
    *added = processor;
    cf_condition_init(&added->has_work);
}

static void add_processors(struct pipeline *pipeline)
{
    struct pipeline_options *options = &pipeline->options;
    add_processor(pipeline, (struct processor){.backend = &cf_cpu_backend,
                                               .state = READY,
                                               .threads = options->threads,
                                               .paces = {{.speed = 1}, {.speed = 1}}});
    if (options->backend == CUFLAC_BACKEND_CPU)
        return;
    if (!options->devices[0])
        options->devices[0] = cf_gpu_backend(&pipeline->device_error);
    for (uint32_t i = 0; i < MAX_DEVICES && options->devices[i]; i++)
        add_processor(pipeline, (struct processor){.backend = options->devices[i],
                                                   .threads = options->devices[i]->threads});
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
    cf_arena_open(&pipeline->arena,
                  span_budget(pipeline, pipeline->processor_count > FIRST_DEVICE));

    if (options->backend == CUFLAC_BACKEND_CUDA) {
        cf_mutex_lock(&pipeline->mutex);
        cf_devices_start(pipeline);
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
    for (uint32_t i = 0; i < pipeline->processor_count; i++)
        cf_condition_broadcast(&pipeline->processors[i].has_work);
    cf_mutex_unlock(&pipeline->mutex);

    for (uint32_t i = 0; i < pipeline->worker_count; i++)
        cf_thread_join(&pipeline->workers[i]);
    for (uint32_t i = FIRST_DEVICE; i < pipeline->processor_count; i++)
        if (pipeline->processors[i].feeder_count > 0)
            cf_thread_join(&pipeline->processors[i].feeders[0].thread); /* which ends the others */

    for (uint32_t i = 0; i < pipeline->processor_count; i++)
        cf_condition_destroy(&pipeline->processors[i].has_work);
    cf_arena_close(&pipeline->arena);
    cf_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

void cf_pipeline_expect(struct pipeline *pipeline, const struct span_shape *shape, uint64_t bytes)
{
    cf_mutex_lock(&pipeline->mutex);
    cf_devices_consider(pipeline, &pipeline->announced_work, shape,
                        bytes / pcm_stride(&shape->layout.format));
    cf_mutex_unlock(&pipeline->mutex);
}

/*
 * Each stream's MD5 is serial, so encoding at a GPU's speed takes many. Each needs three spans: one
 * to fill, one at work and one to deliver.
 */
uint32_t cf_pipeline_useful_streams(const struct pipeline *pipeline, const struct span_shape *shape)
{
    bool encodes_on_device =
        pipeline->processor_count > FIRST_DEVICE && direction_of(shape) == ENCODING;
    uint32_t for_each_thread = encodes_on_device ? 8 : 4;
    size_t for_memory = ARENA_BYTES / (3 * arena_size_of(cf_span_bytes(shape)));
    return min_u32(for_each_thread * pipeline->options.threads, (uint32_t)for_memory);
}
