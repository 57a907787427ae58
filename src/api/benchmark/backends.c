/* Times a whole pipeline. One thread feeds all its streams in turn, a span at a time. */
#include "api/benchmark/benchmark.h"

#include "codec/plan/portable.h"

#include <math.h>

enum {
    MAX_STREAMS = 64
};

/* The audio is as much as the stages' rates say will take about this long. */
static const double backend_seconds = 0.7;

/* The CPU may be what holds a GPU back, and then the GPU gains about this much. */
static const double most_gain = 4;

static cuflac_status discard(void *user, const struct frame_run *run, bool from_device,
                             struct error *error)
{
    (void)user;
    (void)run;
    (void)from_device;
    (void)error;
    return CUFLAC_OK;
}

static cuflac_status push_span(const struct benchmark *benchmark, struct stream *stream)
{
    uint8_t *pcm;
    size_t samples;
    TRY(cf_encoding_buffer(stream, &pcm, &samples, benchmark->error));
    memcpy(pcm, benchmark->pcm, benchmark->pcm_bytes);
    return cf_encoding_commit(stream, samples, benchmark->error);
}

static cuflac_status run_streams(const struct benchmark *benchmark, struct pipeline *pipeline,
                                 struct stream *streams[MAX_STREAMS], uint32_t spans)
{
    struct encoding_options options = benchmark->stream;
    options.deliver = discard;
    uint32_t count = min_u32(4 * benchmark->pipeline.threads, MAX_STREAMS);
    for (uint32_t i = 0; i < count; i++) {
        TRY(cf_stream_new(pipeline, &streams[i], benchmark->error));
        TRY(cf_encoding_start(streams[i], &options, benchmark->error));
    }
    for (uint32_t pushed = 0; pushed < spans; pushed += count)
        for (uint32_t i = 0; i < min_u32(count, spans - pushed); i++)
            TRY(push_span(benchmark, streams[i]));
    uint8_t md5[16];
    for (uint32_t i = 0; i < count; i++)
        TRY(cf_encoding_finish(streams[i], md5, benchmark->error));
    return CUFLAC_OK;
}

static uint32_t spans_to_push(const struct benchmark *benchmark, bool on_gpu)
{
    uint32_t threads = benchmark->pipeline.threads;
    double rate = threads * benchmark->cpu_rate;
    if (on_gpu)
        rate = fmin(benchmark->gpu_rate, most_gain * rate);
    return max_u32((uint32_t)(rate * backend_seconds), threads);
}

cuflac_status cf_time_backend(struct benchmark *benchmark, int32_t backend)
{
    bool on_gpu = backend == CUFLAC_BACKEND_CUDA;
    struct pipeline_options options = benchmark->pipeline;
    options.backend = backend;
    struct pipeline *pipeline;
    TRY(cf_pipeline_new(&options, &pipeline, benchmark->error));

    struct stream *streams[MAX_STREAMS] = {0};
    uint32_t spans = spans_to_push(benchmark, on_gpu);
    cuflac_status status = cf_pipeline_await_devices(pipeline, benchmark->error);
    double start = seconds_now();
    if (status == CUFLAC_OK)
        status = run_streams(benchmark, pipeline, streams, spans);
    if (status == CUFLAC_OK)
        report_spans(benchmark, on_gpu ? "all threads: back end cuda" : "all threads: back end cpu",
                     spans / (seconds_now() - start));
    for (uint32_t i = 0; i < MAX_STREAMS; i++)
        cf_stream_free(streams[i]);
    cf_pipeline_free(pipeline);
    return status;
}
