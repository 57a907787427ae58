/* Times the stages one by one, outside the pipeline. */
#include "api/benchmark/benchmark.h"

#include "codec/frame/md5.h"
#include "pipeline/coder.h"
#include "pipeline/device.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

/* A stage is repeated for at least this long. */
static const double stage_seconds = 0.2;

/* Spans with the benchmark's audio, and what works on them. */
struct rig {
    struct benchmark *benchmark;
    const struct search_params *params;
    struct coder coder;
    const struct gpu_backend *backend;
    struct gpu *gpu;
    uint32_t count;
    uint8_t *pcm, *memory;
    struct span *first;
    struct search_job *jobs[GPU_BATCH_JOBS];
};

static cuflac_status open_rig(struct rig *rig, struct benchmark *benchmark, size_t count)
{
    const struct search_params *params = &benchmark->stream.params;
    size_t each = (cf_span_bytes(params) + 63) / 64 * 64;
    *rig = (struct rig){.benchmark = benchmark,
                        .params = params,
                        .coder.dsp = cf_dsp(cf_cpu_instruction_set()),
                        .count = (uint32_t)(count < GPU_BATCH_JOBS ? count : GPU_BATCH_JOBS)};
    rig->pcm = malloc(rig->count * benchmark->pcm_bytes);
    rig->memory = malloc(rig->count * each);
    if (!rig->pcm || !rig->memory)
        return FAIL_MEMORY(benchmark->error);
    for (size_t i = rig->count; i-- > 0;) {
        uint8_t *pcm =
            memcpy(rig->pcm + i * benchmark->pcm_bytes, benchmark->pcm, benchmark->pcm_bytes);
        rig->first = cf_span_place(rig->memory + i * each, pcm, params);
        rig->first->job.samples = params->span;
        rig->jobs[i] = &rig->first->job;
    }
    return CUFLAC_OK;
}

static void close_rig(struct rig *rig)
{
    if (rig->gpu)
        rig->backend->close(rig->gpu);
    cf_coder_release(&rig->coder);
    free(rig->pcm);
    free(rig->memory);
}

/* Reports the spans a second of a stage that takes `spans` at a time, and gives that rate. */
static cuflac_status time_stage(struct rig *rig, const char *what,
                                cuflac_status (*stage)(struct rig *), uint32_t spans, double *rate)
{
    double start = seconds_now(), seconds = 0, done = 0;
    while (seconds < stage_seconds) {
        TRY(stage(rig));
        done += spans;
        seconds = seconds_now() - start;
    }
    *rate = done / seconds;
    report_spans(rig->benchmark, what, *rate);
    return CUFLAC_OK;
}

static cuflac_status hash(struct rig *rig, uint32_t streams)
{
    struct md5 sums[MAX_MD5_LANES];
    struct md5_input inputs[MAX_MD5_LANES];
    for (uint32_t i = 0; i < streams; i++) {
        cf_md5_start(&sums[i]);
        inputs[i] = (struct md5_input){&sums[i], rig->pcm, rig->benchmark->pcm_bytes};
    }
    cf_md5_add_many(rig->coder.dsp, inputs, streams);
    return CUFLAC_OK;
}

static cuflac_status hash_one(struct rig *rig)
{
    return hash(rig, 1);
}

static cuflac_status hash_many(struct rig *rig)
{
    return hash(rig, rig->coder.dsp->md5_lanes);
}

static cuflac_status search(struct rig *rig)
{
    atomic_bool abandon = false;
    return cf_coder_search(&rig->coder, rig->params, rig->first, &abandon);
}

static cuflac_status pack(struct rig *rig)
{
    return cf_coder_pack(&rig->coder, rig->params, rig->first);
}

static cuflac_status verify(struct rig *rig)
{
    return cf_coder_verify(&rig->coder, rig->params, rig->first);
}

static cuflac_status time_cpu(struct rig *rig)
{
    struct benchmark *benchmark = rig->benchmark;
    double hashing, packing, verifying;
    TRY(time_stage(rig, "one core: MD5 of one stream", hash_one, 1, &hashing));
    TRY(time_stage(rig, "one core: MD5 of many streams", hash_many, rig->coder.dsp->md5_lanes,
                   &hashing));
    TRY(time_stage(rig, "one core: search", search, 1, &benchmark->cpu_search_rate));
    TRY(time_stage(rig, "one core: residual and packing", pack, 1, &packing));
    TRY(time_stage(rig, "one core: verification", verify, 1, &verifying));
    benchmark->coding_rate = 1 / (1 / hashing + 1 / packing + benchmark->stream.verify / verifying);
    return CUFLAC_OK;
}

cuflac_status cf_time_cpu_stages(struct benchmark *benchmark)
{
    struct rig rig;
    cuflac_status status = open_rig(&rig, benchmark, 1);
    if (status == CUFLAC_OK)
        status = time_cpu(&rig);
    close_rig(&rig);
    return status == CUFLAC_OK ? status
                               : FAIL(benchmark->error, status, "%s", cuflac_status_text(status));
}

static cuflac_status search_on_gpu(struct rig *rig)
{
    return rig->backend->search(rig->gpu, 0, rig->params, rig->jobs, rig->count,
                                rig->benchmark->error);
}

static cuflac_status time_gpu(struct rig *rig)
{
    struct benchmark *benchmark = rig->benchmark;
    int32_t device = benchmark->pipeline.device;
    rig->backend = cf_gpu_backend(benchmark->error);
    if (!rig->backend)
        return CUFLAC_ERROR_DEVICE;

    double start = seconds_now(), up, down;
    TRY(rig->backend->open(device, rig->pcm, rig->count * benchmark->pcm_bytes, &rig->gpu,
                           benchmark->error));
    benchmark->report(benchmark->user, "GPU: start-up", 1000 * (seconds_now() - start), "ms");
    TRY(cf_device_time_transfers(device, &up, &down, benchmark->error));
    benchmark->report(benchmark->user, "GPU: transfer to it", up / 1e6, "MB/s");
    benchmark->report(benchmark->user, "GPU: transfer back", down / 1e6, "MB/s");
    return time_stage(rig, "GPU: search, one batch at a time", search_on_gpu, rig->count,
                      &benchmark->gpu_search_rate);
}

cuflac_status cf_time_gpu_stages(struct benchmark *benchmark)
{
    struct rig rig;
    cuflac_status status = open_rig(&rig, benchmark, GPU_BATCH_BYTES / benchmark->pcm_bytes);
    if (status == CUFLAC_OK)
        status = time_gpu(&rig);
    close_rig(&rig);
    return status;
}
