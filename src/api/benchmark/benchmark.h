/* The parts of cuflac_benchmark, which times this machine on built-in audio. */
#ifndef CUFLAC_API_BENCHMARK_BENCHMARK_H
#define CUFLAC_API_BENCHMARK_BENCHMARK_H

#include "os/clock.h"
#include "pipeline/encoding.h"
#include "pipeline/pipeline.h"

struct benchmark {
    struct pipeline_options pipeline;
    struct encoding_options stream;
    uint8_t *pcm; /* one span of 16-bit stereo */
    size_t pcm_bytes;
    cuflac_benchmark_callback report;
    void *user;
    struct error *error;

    /* Spans a second, as far as they were measured. */
    double cpu_rate, gpu_rate; /* of all the stages that a stream needs, on one thread */
};

static inline void report_spans(const struct benchmark *benchmark, const char *what,
                                double spans_a_second)
{
    benchmark->report(benchmark->user, what, spans_a_second * (double)benchmark->pcm_bytes / 1e6,
                      "MB/s");
}

/* Each stage alone, on one core. */
cuflac_status cf_time_cpu_stages(struct benchmark *benchmark);

/* Start-up, transfers and each stage. CUFLAC_ERROR_DEVICE if the GPU cannot be used. */
cuflac_status cf_time_gpu_stages(struct benchmark *benchmark);

/* The whole pipeline, with many streams at once as in a batch of files. */
cuflac_status cf_time_backend(struct benchmark *benchmark, int32_t backend);

#endif
