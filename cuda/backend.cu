/* The CUDA back end: opens a GPU, and gives each lane its share of the memory. */
#include "cuda/linkage.cuh"

#include "cuda/batch.cuh"

#include <stdlib.h>

struct gpu {
    int32_t device;
    void *device_memory, *host_memory, *pinned;
    struct lane lanes[GPU_LANES];
};

static void close_gpu(struct gpu *gpu)
{
    cudaSetDevice(gpu->device);
    for (uint32_t i = 0; i < GPU_LANES; i++) {
        if (gpu->lanes[i].done)
            cudaEventDestroy(gpu->lanes[i].done);
        if (gpu->lanes[i].stream)
            cudaStreamDestroy(gpu->lanes[i].stream);
    }
    if (gpu->pinned)
        cudaHostUnregister(gpu->pinned);
    if (gpu->host_memory)
        cudaFreeHost(gpu->host_memory);
    if (gpu->device_memory)
        cudaFree(gpu->device_memory);
    free(gpu);
}

static void carve_lanes(struct gpu *gpu, uint32_t candidates, size_t *device_bytes,
                        size_t *host_bytes)
{
    struct carver device = {(uint8_t *)gpu->device_memory, 0};
    struct carver host = {(uint8_t *)gpu->host_memory, 0};
    for (uint32_t i = 0; i < GPU_LANES; i++)
        carve_lane(&gpu->lanes[i], candidates, &device, &host);
    *device_bytes = device.used;
    *host_bytes = host.used;
}

/* A GPU with little free memory gets smaller batches. */
static cudaError_t allocate(struct gpu *gpu)
{
    for (uint32_t candidates = MOST_CANDIDATES;; candidates /= 2) {
        size_t device_bytes, host_bytes;
        carve_lanes(gpu, candidates, &device_bytes, &host_bytes);
        cudaError_t result = cudaMalloc(&gpu->device_memory, device_bytes);
        if (result == cudaErrorMemoryAllocation && candidates > LEAST_CANDIDATES)
            continue;
        if (result == cudaSuccess)
            result = cudaHostAlloc(&gpu->host_memory, host_bytes, cudaHostAllocDefault);
        if (result == cudaSuccess)
            carve_lanes(gpu, candidates, &device_bytes, &host_bytes);
        return result;
    }
}

/* Loading the kernels now shows an unsupported card at once, and takes their memory first. */
static cudaError_t load_kernels(void)
{
    void (*const kernels[])(struct round) = {analyse_kernel,     reweight_kernel,   solve_kernel,
                                             cost_kernel,        drop_kernel,       plan_kernel,
                                             path_kernel,        note_cost_kernel,  mark_kernel,
                                             open_review_kernel, lower_order_kernel};
    cudaError_t result = cudaSuccess;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels && result == cudaSuccess; i++) {
        struct cudaFuncAttributes attributes;
        result = cudaFuncGetAttributes(&attributes, (const void *)kernels[i]);
    }
    return result;
}

static cudaError_t prepare(struct gpu *gpu, void *memory, size_t size)
{
    cudaError_t result = cudaSetDevice(gpu->device);
    if (result == cudaSuccess)
        result = load_kernels();
    for (uint32_t i = 0; i < GPU_LANES && result == cudaSuccess; i++) {
        struct lane *lane = &gpu->lanes[i];
        result = cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking);
        if (result == cudaSuccess)
            result = cudaEventCreateWithFlags(&lane->done,
                                              cudaEventBlockingSync | cudaEventDisableTiming);
    }
    /* Where memory cannot be pinned, transfers are only slower. */
    if (result == cudaSuccess && memory &&
        cudaHostRegister(memory, size, cudaHostRegisterDefault) == cudaSuccess)
        gpu->pinned = memory;
    return result == cudaSuccess ? allocate(gpu) : result;
}

static cuflac_status open_gpu(int32_t device, void *memory, size_t size, struct gpu **opened,
                              struct error *error)
{
    TRY(cf_device_check(device, error));
    struct gpu *gpu = (struct gpu *)calloc(1, sizeof *gpu);
    if (!gpu)
        return FAIL_MEMORY(error);
    gpu->device = device;

    cudaError_t result = prepare(gpu, memory, size);
    if (result != cudaSuccess) {
        close_gpu(gpu);
        bool too_old = result == cudaErrorNoKernelImageForDevice;
        return FAIL(error, CUFLAC_ERROR_DEVICE, "cannot use GPU %d: %s", device,
                    too_old ? "its compute capability is under 7.5" : cudaGetErrorString(result));
    }
    *opened = gpu;
    return CUFLAC_OK;
}

static cuflac_status search_on_gpu(struct gpu *gpu, uint32_t lane_number,
                                   const struct search_params *params,
                                   struct search_job *const jobs[], uint32_t count,
                                   struct error *error)
{
    struct lane *lane = &gpu->lanes[lane_number];
    lane->failure = cudaSetDevice(gpu->device);
    for (uint32_t done = 0; done < count;) {
        uint32_t planned = search_batch(lane, params, jobs + done, count - done);
        if (planned == 0)
            return FAIL(error, CUFLAC_ERROR_DEVICE, "GPU %d failed: %s", gpu->device,
                        cudaGetErrorString(lane->failure));
        done += planned;
    }
    return CUFLAC_OK;
}

const struct gpu_backend *cf_gpu_backend(struct error *error)
{
    static const struct gpu_backend backend = {open_gpu, close_gpu, search_on_gpu};
    (void)error;
    return &backend;
}
