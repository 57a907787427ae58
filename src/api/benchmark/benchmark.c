/* cuflac_benchmark: makes the audio, and runs each measurement in turn. */
#include "api/benchmark/benchmark.h"

#include "api/context.h"
#include "api/encoder.h"

#include <stdlib.h>
#include <string.h>

/* Noise through two resonances, with a beat. Like music, it compresses to about half. */
static void make_audio(uint8_t *pcm, uint32_t samples)
{
    uint32_t random = 1;
    double low[2] = {0}, high[2] = {0}, loudness = 0;
    for (uint32_t i = 0; i < samples; i++) {
        random = random * 1664525 + 1013904223;
        loudness = i % 11025 == 0 ? 200 : loudness * 0.9999;
        double noise = loudness * ((int32_t)random / 2147483648.0);
        double next_low = noise + 1.96 * low[0] - 0.975 * low[1];
        double next_high = noise + 1.2 * high[0] - 0.9 * high[1];
        low[1] = low[0];
        low[0] = next_low;
        high[1] = high[0];
        high[0] = next_high;
        int16_t instant[2] = {(int16_t)(low[0] + high[0]),
                              (int16_t)(low[1] - 2 * high[0] + random % 61)};
        memcpy(pcm + i * sizeof instant, instant, sizeof instant);
    }
}

static cuflac_status measure(struct benchmark *benchmark)
{
    int32_t backend = benchmark->pipeline.backend;
    TRY(cf_time_cpu_stages(benchmark));
    TRY(cf_time_backend(benchmark, CUFLAC_BACKEND_CPU));
    if (backend == CUFLAC_BACKEND_CPU)
        return CUFLAC_OK;

    cuflac_status status = cf_time_gpu_stages(benchmark);
    if (status == CUFLAC_ERROR_DEVICE && backend == CUFLAC_BACKEND_AUTO) {
        cf_warn(&benchmark->pipeline.warner, "%s", benchmark->error->message);
        return CUFLAC_OK;
    }
    return status == CUFLAC_OK ? cf_time_backend(benchmark, CUFLAC_BACKEND_CUDA) : status;
}

cuflac_status cuflac_benchmark(cuflac_encoder *encoder, cuflac_benchmark_callback report,
                               void *user)
{
    TRY(cf_encoder_check_idle(encoder));
    struct benchmark benchmark = {.report = report, .user = user, .error = &encoder->error};
    if (!report)
        return FAIL(benchmark.error, CUFLAC_ERROR_ARGUMENT, "a benchmark needs a callback");
    benchmark.pipeline = cf_context_options(encoder->context);
    struct stream_description cd = {.format = {2, 16, 44100}};
    TRY(cf_encoder_stream_options(encoder, &cd, &benchmark.stream, benchmark.error));

    const struct span_shape *shape = &benchmark.stream.shape;
    benchmark.pcm_bytes = shape->samples * pcm_stride(&shape->layout.format);
    benchmark.pcm = malloc(benchmark.pcm_bytes);
    if (!benchmark.pcm)
        return FAIL_MEMORY(benchmark.error);
    make_audio(benchmark.pcm, shape->samples);
    cuflac_status status = measure(&benchmark);
    free(benchmark.pcm);
    return status;
}
