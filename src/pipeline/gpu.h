/* What a GPU back end gives to the pipeline. Tests put faulty ones in its place. */
#ifndef CUFLAC_PIPELINE_GPU_H
#define CUFLAC_PIPELINE_GPU_H

#include "base/error.h"
#include "codec/plan/params.h"
#include "codec/plan/plan.h"

enum {
    /* Searches that can run at once, so that one's transfers overlap the others' kernels. */
    GPU_LANES = 3,

    /* The most that one search is given, though always at least one job. */
    GPU_BATCH_JOBS = 512,
    GPU_BATCH_BYTES = 32 << 20
};

struct gpu;

struct gpu_backend {
    /* Most jobs will have their PCM within `memory`, which is worth pinning. It may be null. */
    cuflac_status (*open)(int32_t device, void *memory, size_t size, struct gpu **gpu,
                          struct error *error);
    void (*close)(struct gpu *gpu);

    /* Fills in the jobs' plans, and returns when they are there. One thread for each lane. */
    cuflac_status (*search)(struct gpu *gpu, uint32_t lane, const struct search_params *params,
                            struct search_job *const jobs[], uint32_t count, struct error *error);
};

/* Null, with the reason, in a build without CUDA. */
const struct gpu_backend *cf_gpu_backend(struct error *error);

#endif
