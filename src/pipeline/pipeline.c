/* Makes and ends a pipeline. */
#include "pipeline/state.h"

#include <stdlib.h>

cuflac_status cf_pipeline_await_gpu(struct pipeline *pipeline, struct error *error)
{
    cf_mutex_lock(&pipeline->mutex);
    while (pipeline->gpu_state == GPU_STARTING)
        cf_condition_wait(&pipeline->gpu_work_ready, &pipeline->mutex);
    bool missing =
        pipeline->gpu_state == GPU_GONE && pipeline->options.backend == CUFLAC_BACKEND_CUDA;
    cf_mutex_unlock(&pipeline->mutex);
    return missing ? FAIL(error, CUFLAC_ERROR_DEVICE, "%s", pipeline->gpu_error.message)
                   : CUFLAC_OK;
}

cuflac_status cf_pipeline_new(const struct pipeline_options *options, struct pipeline **made,
                              struct error *error)
{
    struct error absence;
    const struct gpu_backend *gpu = options->gpu ? options->gpu : cf_gpu_backend(&absence);
    if (!gpu && options->backend == CUFLAC_BACKEND_CUDA)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", absence.message);

    struct pipeline *pipeline =
        calloc(1, sizeof *pipeline + options->threads * sizeof(struct thread));
    if (!pipeline)
        return FAIL_MEMORY(error);
    pipeline->options = *options;
    pipeline->options.gpu = gpu;
    pipeline->dsp = cf_dsp(cf_cpu_instruction_set());
    cf_mutex_init(&pipeline->mutex);
    cf_condition_init(&pipeline->work_ready);
    cf_condition_init(&pipeline->gpu_work_ready);

    pipeline->gpu_state = may_use_gpu(pipeline) ? GPU_UNTRIED : GPU_GONE;
    size_t size = pcm_budget(pipeline, may_use_gpu(pipeline));
    cf_arena_open(&pipeline->pcm_arena, size);
    cf_arena_open(&pipeline->span_arena, size);

    if (options->backend == CUFLAC_BACKEND_CUDA) {
        cf_mutex_lock(&pipeline->mutex);
        cf_gpu_start(pipeline);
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
    cf_condition_broadcast(&pipeline->work_ready);
    cf_condition_broadcast(&pipeline->gpu_work_ready);
    cf_mutex_unlock(&pipeline->mutex);

    for (uint32_t i = 0; i < pipeline->worker_count; i++)
        cf_thread_join(&pipeline->workers[i]);
    if (pipeline->lane_count > 0)
        cf_thread_join(&pipeline->lanes[0].thread); /* which ends the others */

    cf_arena_close(&pipeline->pcm_arena);
    cf_arena_close(&pipeline->span_arena);
    cf_condition_destroy(&pipeline->gpu_work_ready);
    cf_condition_destroy(&pipeline->work_ready);
    cf_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

void cf_pipeline_expect(struct pipeline *pipeline, const struct search_params *params,
                        uint64_t bytes)
{
    cf_mutex_lock(&pipeline->mutex);
    cf_gpu_consider(pipeline, &pipeline->announced_work, params,
                    bytes / pcm_stride(&params->format));
    cf_mutex_unlock(&pipeline->mutex);
}
