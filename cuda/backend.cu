/* The CUDA back end: opens a GPU, and gives each slot its share of the memory. */
#include "cuda/linkage.cuh"

#include "cuda/coding.cuh"
#include "cuda/search.cuh"
#include "cuda/verify.cuh"

#include <stdlib.h>

/* libFLAC's batches hold their slots for long, so it needs more slots. The emulator has only one.
 */
#ifndef SLOTS
#define SLOTS (HAS_LIBFLAC ? 7 : 4)
#endif

#define HAS_LIBFLAC (sizeof GPU_LIBFLAC_VERSION > 1)

struct gpu {
    int32_t device;
    void *device_memory, *host_memory;
    void *spans; /* the host's memory that most spans lie in, or null */
    size_t span_bytes;
    bool is_pinned;
    struct libflac_module libflac;
    struct slot slots[SLOTS];
};

static void close_gpu(void *state)
{
    struct gpu *gpu = (struct gpu *)state;
    cudaSetDevice(gpu->device);
    for (uint32_t i = 0; i < SLOTS; i++) {
        if (gpu->slots[i].mark)
            cudaEventDestroy(gpu->slots[i].mark);
        if (gpu->slots[i].stream)
            cudaStreamDestroy(gpu->slots[i].stream);
    }
    unload_libflac(&gpu->libflac);
    if (gpu->is_pinned)
        cudaHostUnregister(gpu->spans);
    if (gpu->host_memory)
        cudaFreeHost(gpu->host_memory);
    if (gpu->device_memory)
        cudaFree(gpu->device_memory);
    free(gpu);
}

static void lay_out_slots(struct gpu *gpu, uint32_t candidates, size_t *device_bytes,
                          size_t *host_bytes)
{
    struct allocation device = {(uint8_t *)gpu->device_memory, 0};
    struct allocation host = {(uint8_t *)gpu->host_memory, 0};
    for (uint32_t i = 0; i < SLOTS; i++)
        lay_out_slot(&gpu->slots[i], candidates, &device, &host);
    *device_bytes = device.used;
    *host_bytes = host.used;
}

/* A GPU with little free memory gets smaller batches. */
static cudaError_t allocate(struct gpu *gpu)
{
    for (uint32_t candidates = MOST_CANDIDATES;; candidates /= 2) {
        size_t device_bytes, host_bytes;
        lay_out_slots(gpu, candidates, &device_bytes, &host_bytes);
        cudaError_t result = cudaMalloc(&gpu->device_memory, device_bytes);
        if (result == cudaErrorMemoryAllocation && candidates > LEAST_CANDIDATES)
            continue;
        if (result == cudaSuccess)
            result = cudaHostAlloc(&gpu->host_memory, host_bytes, cudaHostAllocDefault);
        if (result == cudaSuccess)
            lay_out_slots(gpu, candidates, &device_bytes, &host_bytes);
        return result;
    }
}

/* Loading the kernels now shows an unsupported card at once, and takes their memory first. */
static cudaError_t load_kernels(void)
{
    struct cudaFuncAttributes unused;
    cudaError_t result = cudaSuccess;
    for (size_t i = 0; i < KERNEL_COUNT && result == cudaSuccess; i++)
        result = cudaFuncGetAttributes(&unused, cf_kernels[i]);
    return result;
}

static void *populate(void *state)
{
    const struct gpu *gpu = (const struct gpu *)state;
    cf_pages_populate(gpu->spans, gpu->span_bytes);
    return NULL;
}

/* Clearing the pages that are to be pinned takes as long as making the context, so they overlap. */
static cudaError_t make_context(struct gpu *gpu)
{
    struct thread helper;
    struct error unused;
    bool has_helper = cf_thread_start(&helper, populate, gpu, &unused) == CUFLAC_OK;
    cudaError_t result = cudaSetDevice(gpu->device);
    if (has_helper)
        cf_thread_join(&helper);
    return result;
}

static cudaError_t prepare(struct gpu *gpu)
{
    cudaError_t result = make_context(gpu);
    if (result == cudaSuccess)
        result = load_kernels();
    if (result == cudaSuccess && HAS_LIBFLAC)
        result = load_libflac(&gpu->libflac, gpu->device);
    for (uint32_t i = 0; i < SLOTS && result == cudaSuccess; i++) {
        struct slot *slot = &gpu->slots[i];
        result = cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking);
        if (result == cudaSuccess)
            result = cudaEventCreateWithFlags(&slot->mark,
                                              cudaEventBlockingSync | cudaEventDisableTiming);
    }
    /* Where memory cannot be pinned, transfers are only slower. */
    gpu->is_pinned =
        result == cudaSuccess && gpu->spans &&
        cudaHostRegister(gpu->spans, gpu->span_bytes, cudaHostRegisterDefault) == cudaSuccess;
    return result == cudaSuccess ? allocate(gpu) : result;
}

static cuflac_status open_gpu(int32_t device, void *memory, size_t size, void **opened,
                              struct error *error)
{
    TRY(cf_device_check(device, error));
    struct gpu *gpu = (struct gpu *)calloc(1, sizeof *gpu);
    if (!gpu)
        return FAIL_MEMORY(error);
    gpu->device = device;
    gpu->spans = memory;
    gpu->span_bytes = size;

    cudaError_t result = prepare(gpu);
    if (result != cudaSuccess) {
        close_gpu(gpu);
        bool too_old = result == cudaErrorNoKernelImageForDevice;
        return FAIL(error, CUFLAC_ERROR_DEVICE, "cannot use GPU %d: %s", device,
                    too_old ? "its compute capability is under 7.5" : cudaGetErrorString(result));
    }
    *opened = gpu;
    return CUFLAC_OK;
}

static bool run_portion(const struct gpu *gpu, struct portion *portion)
{
    uint32_t stages = portion->stages;
    if (stages & STAGE_LIBFLAC)
        return verify_portion(portion, &gpu->libflac);
    if (stages & STAGE_DECODE)
        return decode_portion(portion);
    if (portion->has_caller_pcm) {
        if (!import_portion(portion))
            return false;
        *portion = make_portion(portion->slot, portion->spans, portion->count, stages);
    }
    return stages & STAGE_PACK ? search_portion(portion, false) && pack_portion(portion)
                               : search_portion(portion, true);
}

static cuflac_status run_on_gpu(void *state, uint32_t thread, const struct span_batch *batch,
                                struct error *error)
{
    struct gpu *gpu = (struct gpu *)state;
    struct slot *slot = &gpu->slots[thread];
    slot->failure = cudaSetDevice(gpu->device);
    for (uint32_t done = 0; done < batch->count;) {
        struct portion portion =
            make_portion(slot, batch->spans + done, batch->count - done, batch->stages);
        if (!run_portion(gpu, &portion))
            return FAIL(error, CUFLAC_ERROR_DEVICE, "GPU %d failed: %s", gpu->device,
                        cudaGetErrorString(slot->failure));
        done += portion.count;
    }
    return CUFLAC_OK;
}

static bool has_no_gpu(void)
{
    int32_t count;
    struct error unused;
    return cf_device_count(&count, &unused) != CUFLAC_OK && !cf_has_nvidia_card();
}

const struct backend *cf_gpu_backend(struct error *error)
{
    static const struct backend backend = {STAGE_DECODE | STAGE_SEARCH | STAGE_PACK | STAGE_VERIFY |
                                               STAGE_LOUDNESS | (HAS_LIBFLAC ? STAGE_LIBFLAC : 0),
                                           SLOTS,
                                           BATCH_BYTES,
                                           VERIFIED_SAMPLES,
                                           open_gpu,
                                           close_gpu,
                                           run_on_gpu,
                                           has_no_gpu};
    (void)error;
    return &backend;
}
