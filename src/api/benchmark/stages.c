/* Times the stages one by one, outside the pipeline. */
#include "api/benchmark/benchmark.h"

#include "codec/frame/md5.h"
#include "pipeline/cpu_backend.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

/* A stage is repeated for at least this long. */
static const double stage_seconds = 0.2;

/* Spans with the benchmark's audio, and the back end that works on them. */
struct rig {
    struct benchmark *benchmark;
    const struct backend *backend;
    void *state;
    struct span_shape shape;
    struct span_batch batch;
    uint8_t *memory;
    size_t size;
};

struct timed_stage {
    const char *name;
    uint32_t stages;
};

static cuflac_status fill_rig(struct rig *rig, uint64_t spans)
{
    const struct benchmark *benchmark = rig->benchmark;
    rig->shape = benchmark->stream.shape;
    rig->batch.count = min_u32((uint32_t)spans, MAX_BATCH_SPANS);
    size_t each = cf_span_bytes(&rig->shape);
    rig->size = rig->batch.count * each;
    rig->memory = calloc(rig->batch.count, each);
    if (!rig->memory)
        return FAIL_MEMORY(benchmark->error);
    for (size_t i = 0; i < rig->batch.count; i++) {
        struct span *span = rig->batch.spans[i] =
            cf_span_place(rig->memory + i * each, &rig->shape);
        span->job.samples = rig->shape.samples;
        memcpy(span->pcm, benchmark->pcm, benchmark->pcm_bytes);
    }
    return CUFLAC_OK;
}

/* Gives the spans a second, and reports that if the stage has a name. */
static cuflac_status time_stage(struct rig *rig, struct timed_stage stage, double *rate)
{
    double start = seconds_now(), seconds = 0, done = 0;
    rig->batch.stages = rig->shape.stages = stage.stages;
    while (seconds < stage_seconds) {
        TRY(rig->backend->run(rig->state, 0, &rig->batch, rig->benchmark->error));
        done += rig->batch.count;
        seconds = seconds_now() - start;
    }
    *rate = done / seconds;
    if (stage.name)
        report_spans(rig->benchmark, stage.name, *rate);
    return CUFLAC_OK;
}

/* Each works on what those before it have left in the spans. Gives the last one's rate. */
static cuflac_status time_stages(struct rig *rig, const struct timed_stage *stages, double *rate)
{
    for (; stages->stages != 0; stages++)
        TRY(time_stage(rig, *stages, rate));
    return CUFLAC_OK;
}

static void time_md5(const struct benchmark *benchmark, const struct dsp *dsp, const char *name,
                     uint32_t streams)
{
    double start = seconds_now(), seconds = 0, done = 0;
    while (seconds < stage_seconds) {
        struct md5 sums[MAX_LANES];
        struct md5_input inputs[MAX_LANES];
        for (uint32_t i = 0; i < streams; i++) {
            cf_md5_start(&sums[i]);
            inputs[i] = (struct md5_input){&sums[i], benchmark->pcm, benchmark->pcm_bytes};
        }
        cf_md5_add_many(dsp, inputs, streams);
        done += streams;
        seconds = seconds_now() - start;
    }
    report_spans(benchmark, name, done / seconds);
}

cuflac_status cf_time_cpu_stages(struct benchmark *benchmark)
{
    const struct timed_stage stages[] = {
        {"one core: search", STAGE_SEARCH},
        {"one core: residual and packing", STAGE_PACK},
        {"one core: verification by libFLAC", STAGE_LIBFLAC},
        {"one core: fast verification", STAGE_VERIFY},
        {"one core: decoding", STAGE_DECODE},
        {NULL, benchmark->stream.shape.stages},
        {NULL, 0},
    };
    atomic_bool never = false;
    struct coder coder = {.dsp = cf_dsp(cf_cpu_instruction_set()), .abandon = &never};
    time_md5(benchmark, coder.dsp, "one core: MD5 of one stream", 1);
    time_md5(benchmark, coder.dsp, "one core: MD5 of many streams", coder.dsp->lanes);

    struct rig rig = {.benchmark = benchmark, .backend = &cf_cpu_backend, .state = &coder};
    cuflac_status status = fill_rig(&rig, 1);
    if (status == CUFLAC_OK)
        status = time_stages(&rig, stages, &benchmark->cpu_rate);
    cf_coder_release(&coder);
    free(rig.memory);
    return status == CUFLAC_OK ? status
                               : FAIL(benchmark->error, status, "%s", cuflac_status_text(status));
}

static cuflac_status time_gpu(struct rig *rig)
{
    static const struct timed_stage stages[] = {
        {"GPU, one batch: search", STAGE_SEARCH},
        {"GPU, one batch: search, pack, verify", STAGE_SEARCH | STAGE_PACK | STAGE_VERIFY},
        {NULL, 0},
    };
    struct benchmark *benchmark = rig->benchmark;
    int32_t device = benchmark->pipeline.device;
    TRY(fill_rig(rig, rig->backend->batch_bytes / benchmark->pcm_bytes));

    double start = seconds_now(), up, down, unused;
    TRY(rig->backend->open(device, rig->memory, rig->size, &rig->state, benchmark->error));
    benchmark->report(benchmark->user, "GPU: start-up", 1000 * (seconds_now() - start), "ms");
    TRY(cf_device_time_transfers(device, &up, &down, benchmark->error));
    benchmark->report(benchmark->user, "GPU: transfer to it", up / 1e6, "MB/s");
    benchmark->report(benchmark->user, "GPU: transfer back", down / 1e6, "MB/s");
    TRY(time_stages(rig, stages, &benchmark->gpu_rate));
    TRY(time_stage(rig, (struct timed_stage){"GPU, one batch: decoding", STAGE_DECODE}, &unused));
    if (!(rig->backend->stages & STAGE_LIBFLAC))
        return CUFLAC_OK;

    uint32_t span_samples = rig->shape.samples * rig->shape.layout.format.channels;
    rig->batch.count =
        min_u32(rig->batch.count, (uint32_t)rig->backend->verified_samples / span_samples);
    return time_stage(
        rig, (struct timed_stage){"GPU, one batch: libFLAC " GPU_LIBFLAC_VERSION, STAGE_LIBFLAC},
        &unused);
}

cuflac_status cf_time_gpu_stages(struct benchmark *benchmark)
{
    struct rig rig = {.benchmark = benchmark, .backend = cf_gpu_backend(benchmark->error)};
    cuflac_status status = rig.backend ? time_gpu(&rig) : CUFLAC_ERROR_DEVICE;
    if (rig.state)
        rig.backend->close(rig.state);
    free(rig.memory);
    return status;
}
