/* When the GPU starts, the threads that feed it batches, and what happens when it fails. */
#include "pipeline/state.h"

#include "codec/plan/candidate.h"

enum {
    /* Scouting is a hundred times the work, and a batch cannot be cancelled once it runs. */
    SCOUTING_BATCH_BYTES = 8 << 20,

    /* With this many spans waiting, the GPU is what holds the pipeline back. */
    GPU_BACKLOG = 256
};

/* Starting and ending CUDA takes about this long, so a shorter search is better off without. */
static const double startup_seconds = 0.5;

/* Roughly what an effort takes on one core, for each sample of each channel. */
static double effort_nanoseconds(const struct pcm_format *format, const struct effort *effort)
{
    double signals = (double)signal_count(format, effort) / format->channels;
    double pass = (format->depth > 16 ? 2 : 1) * (0.8 + 0.1 * effort->max_order);
    return signals * pass * (1 + effort->passes * 0.75);
}

static double search_seconds(const struct search_params *params, uint64_t samples)
{
    double nanoseconds = effort_nanoseconds(&params->format, &params->final);
    for (uint32_t i = 0; params->size_count > 1 && i < params->size_count; i++)
        nanoseconds += params->sizes[i] * effort_nanoseconds(&params->format, &params->estimate);
    return 1e-9 * nanoseconds * (double)samples * params->format.channels;
}

void cf_gpu_consider(struct pipeline *pipeline, double *work, const struct search_params *params,
                     uint64_t samples)
{
    if (pipeline->gpu_state != GPU_UNTRIED)
        return;
    *work += search_seconds(params, samples);
    if (*work / pipeline->options.threads > startup_seconds)
        cf_gpu_start(pipeline);
}

bool cf_cpu_should_search(const struct pipeline *pipeline)
{
    if (pipeline->options.backend == CUFLAC_BACKEND_CUDA)
        return false;
    if (pipeline->gpu_state != GPU_READY)
        return true;
    /* A span that is scouted would keep a core so long that its stream would stall behind it. */
    return pipeline->to_search.count > GPU_BACKLOG &&
           pipeline->to_search.first->stream->options.params.size_count == 1;
}

/* Tells the threads that can do a span's next task. */
static void announce(struct pipeline *pipeline, struct span *span)
{
    cf_condition_signal(callers_work(pipeline) ? &span->stream->changed : &pipeline->work_ready);
}

void cf_gpu_return_span(struct pipeline *pipeline, struct span *span)
{
    span->from_gpu = false;
    if (pipeline->options.backend == CUFLAC_BACKEND_CUDA) {
        cf_work_done(span, CUFLAC_ERROR_DEVICE);
        return;
    }
    cf_queue_push(&pipeline->to_search, span);
    announce(pipeline, span);
}

void cf_gpu_give_up(struct pipeline *pipeline, const struct error *reason)
{
    if (pipeline->gpu_state == GPU_GONE)
        return;
    pipeline->gpu_state = GPU_GONE;
    pipeline->gpu_error = *reason;
    pipeline->gpu_error.status = CUFLAC_ERROR_DEVICE;
    cf_condition_broadcast(&pipeline->gpu_work_ready);
    for (uint32_t left = pipeline->to_search.count; left > 0; left--)
        cf_gpu_return_span(pipeline, cf_queue_take(&pipeline->to_search, NULL));

    if (pipeline->options.backend == CUFLAC_BACKEND_AUTO) {
        cf_mutex_unlock(&pipeline->mutex);
        cf_warn(&pipeline->options.warner, "%s; going on with the CPU", reason->message);
        cf_mutex_lock(&pipeline->mutex);
    }
}

/* Streams can share a batch if their rates alone differ, since the search never looks at those. */
static bool same_search(const struct search_params *params, const struct search_params *other)
{
    struct search_params same_rate;
    memcpy(&same_rate, other, sizeof same_rate);
    same_rate.format.rate = params->format.rate;
    return memcmp((const char *)params, (const char *)&same_rate, sizeof same_rate) == 0;
}

/* Takes the first waiting span, and as many like it as a batch holds. */
static uint32_t take_batch(struct span_queue *queue, struct span *spans[GPU_BATCH_JOBS])
{
    const struct search_params *params = &queue->first->stream->options.params;
    size_t limit = params->size_count > 1 ? SCOUTING_BATCH_BYTES : GPU_BATCH_BYTES, bytes = 0;
    uint32_t count = 0;
    struct span *previous = NULL;
    for (struct span *span = queue->first; span && count < GPU_BATCH_JOBS;
         span = span->next_queued) {
        if (!same_search(params, &span->stream->options.params)) {
            previous = span;
            continue;
        }
        bytes += span->job.samples * pcm_stride(&params->format);
        if (count > 0 && bytes > limit)
            break;
        spans[count++] = cf_queue_take(queue, previous);
    }
    return count;
}

static void search_batch(struct pipeline *pipeline, uint32_t lane)
{
    struct span *spans[GPU_BATCH_JOBS];
    struct search_job *jobs[GPU_BATCH_JOBS];
    const struct search_params *params = &pipeline->to_search.first->stream->options.params;
    uint32_t count = take_batch(&pipeline->to_search, spans);
    for (uint32_t i = 0; i < count; i++)
        jobs[i] = &spans[i]->job;
    if (pipeline->to_search.count > 0)
        cf_condition_signal(&pipeline->gpu_work_ready);

    struct error error;
    cf_mutex_unlock(&pipeline->mutex);
    cuflac_status status =
        pipeline->options.gpu->search(pipeline->gpu, lane, params, jobs, count, &error);
    cf_mutex_lock(&pipeline->mutex);

    if (status != CUFLAC_OK)
        cf_gpu_give_up(pipeline, &error);
    for (uint32_t i = 0; i < count; i++) {
        if (status != CUFLAC_OK) {
            cf_gpu_return_span(pipeline, spans[i]);
            continue;
        }
        spans[i]->from_gpu = true;
        cf_queue_push(&pipeline->to_pack, spans[i]);
        announce(pipeline, spans[i]);
    }
}

static void *run_lane(void *argument);

static cuflac_status start_lane(struct pipeline *pipeline, struct error *error)
{
    struct gpu_lane *lane = &pipeline->lanes[pipeline->lane_count];
    *lane = (struct gpu_lane){.pipeline = pipeline, .number = pipeline->lane_count};
    TRY(cf_thread_start(&lane->thread, run_lane, lane, error));
    pipeline->lane_count++;
    return CUFLAC_OK;
}

static void open_gpu(struct pipeline *pipeline)
{
    struct error error;
    cf_mutex_unlock(&pipeline->mutex);
    cuflac_status status =
        pipeline->options.gpu->open(pipeline->options.device, pipeline->pcm_arena.base,
                                    pipeline->pcm_arena.size, &pipeline->gpu, &error);
    cf_mutex_lock(&pipeline->mutex);

    while (status == CUFLAC_OK && pipeline->lane_count < GPU_LANES && !pipeline->closing)
        status = start_lane(pipeline, &error);
    if (status == CUFLAC_OK)
        pipeline->gpu_state = GPU_READY;
    else
        cf_gpu_give_up(pipeline, &error);
    cf_condition_broadcast(&pipeline->gpu_work_ready);
}

/* Not on a caller's thread, where it would change the current device of a host that uses CUDA. */
static void close_gpu(struct pipeline *pipeline)
{
    for (uint32_t i = 1; i < pipeline->lane_count; i++)
        cf_thread_join(&pipeline->lanes[i].thread);
    if (pipeline->gpu)
        pipeline->options.gpu->close(pipeline->gpu);
}

static void *run_lane(void *argument)
{
    struct gpu_lane *lane = argument;
    struct pipeline *pipeline = lane->pipeline;
    cf_mutex_lock(&pipeline->mutex);
    if (lane->number == 0)
        open_gpu(pipeline);
    while (!pipeline->closing && pipeline->gpu_state == GPU_READY) {
        if (pipeline->to_search.count > 0)
            search_batch(pipeline, lane->number);
        else
            cf_condition_wait(&pipeline->gpu_work_ready, &pipeline->mutex);
    }
    cf_mutex_unlock(&pipeline->mutex);
    if (lane->number == 0)
        close_gpu(pipeline);
    return NULL;
}

void cf_gpu_start(struct pipeline *pipeline)
{
    struct error error;
    pipeline->gpu_state = GPU_STARTING;
    if (start_lane(pipeline, &error) != CUFLAC_OK)
        cf_gpu_give_up(pipeline, &error);
}
