/* A lane is one CUDA stream with the memory for a batch, on the GPU and pinned on the host. */
#ifndef CUFLAC_CUDA_LANE_CUH
#define CUFLAC_CUDA_LANE_CUH

#include "cuda/round.cuh"
#include "pipeline/gpu.h"

enum {
    /* No span is larger, so a lane of the least size still takes any one. */
    MAX_SPAN_BYTES = 8 << 20,
    MAX_SPAN_BLOCKS = 512 * MAX_BLOCK_SIZES,

    MOST_CANDIDATES = 16384,
    LEAST_CANDIDATES = 1024,
    PCM_ALIGNMENT = 256
};

/* The arrays that exist on both sides. */
struct transfers {
    struct block *blocks;
    struct path *paths;
    uint8_t *steps;
    struct outcome *outcomes;
    struct subframe_plan *subframes;
};

struct lane {
    cudaStream_t stream;
    cudaEvent_t done;
    cudaError_t failure; /* the first since the search began */

    /* A batch's limits, and a round's. */
    size_t max_pcm_bytes;
    uint32_t max_blocks;
    uint32_t max_candidates, max_normal_values;

    struct transfers host, device;
    uint8_t *pcm;
    struct candidate *candidates;
    double *normals;
    uint32_t *costs, *totals;
};

/* Cuts arrays from one allocation. With a null base, it only measures. */
struct carver {
    uint8_t *base;
    size_t used;
};

static void *carve(struct carver *carver, size_t count, size_t size)
{
    size_t start = carver->used;
    carver->used += (count * size + PCM_ALIGNMENT - 1) / PCM_ALIGNMENT * PCM_ALIGNMENT;
    return carver->base ? carver->base + start : NULL;
}

static void carve_transfers(struct transfers *arrays, const struct lane *lane, struct carver *from)
{
    arrays->blocks = (struct block *)carve(from, lane->max_blocks, sizeof(struct block));
    arrays->paths = (struct path *)carve(from, GPU_BATCH_JOBS, sizeof(struct path));
    arrays->steps = (uint8_t *)carve(from, lane->max_blocks, sizeof(uint8_t));
    arrays->outcomes = (struct outcome *)carve(from, lane->max_candidates, sizeof(struct outcome));
    arrays->subframes =
        (struct subframe_plan *)carve(from, lane->max_candidates, sizeof(struct subframe_plan));
}

/* Every limit scales with the candidates in a round. */
static void carve_lane(struct lane *lane, uint32_t candidates, struct carver *device,
                       struct carver *host)
{
    size_t pcm_bytes = (size_t)GPU_BATCH_BYTES / MOST_CANDIDATES * candidates;
    lane->max_pcm_bytes = pcm_bytes > MAX_SPAN_BYTES ? pcm_bytes : (size_t)MAX_SPAN_BYTES;
    lane->max_blocks = max_u32(8 * candidates, MAX_SPAN_BLOCKS + MAX_BLOCK_SIZES);
    lane->max_candidates = candidates;
    lane->max_normal_values = candidates * normal_size(MAX_ORDER) / 2;

    carve_transfers(&lane->host, lane, host);
    carve_transfers(&lane->device, lane, device);
    lane->pcm = (uint8_t *)carve(device, lane->max_pcm_bytes, 1);
    lane->candidates = (struct candidate *)carve(device, candidates, sizeof(struct candidate));
    lane->normals = (double *)carve(device, lane->max_normal_values, sizeof(double));
    lane->costs = (uint32_t *)carve(device, lane->max_blocks, sizeof(uint32_t));
    lane->totals = (uint32_t *)carve(device, lane->max_blocks, sizeof(uint32_t));
}

/* Work is queued without a check at each call. The first failure is kept, and seen at the wait. */
static void note(struct lane *lane, cudaError_t result)
{
    if (lane->failure == cudaSuccess)
        lane->failure = result;
}

static void upload(struct lane *lane, void *to, const void *from, size_t size)
{
    note(lane, cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, lane->stream));
}

static void download(struct lane *lane, void *to, const void *from, size_t size)
{
    note(lane, cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, lane->stream));
}

/* Not through <<< >>>, whose stubs need C++'s run time to be safe among threads. */
static void launch(struct lane *lane, void (*kernel)(struct round), uint32_t blocks,
                   uint32_t threads, size_t shared_bytes, struct round *round)
{
    dim3 grid = {blocks, 1, 1}, block = {threads, 1, 1};
    void *arguments[] = {round};
    if (lane->failure == cudaSuccess)
        lane->failure = cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared_bytes,
                                         lane->stream);
}

/* Sleeps, and leaves the core to the workers. False if anything has failed. */
static bool wait_for_lane(struct lane *lane)
{
    note(lane, cudaEventRecord(lane->done, lane->stream));
    note(lane, cudaEventSynchronize(lane->done));
    return lane->failure == cudaSuccess;
}

#endif
