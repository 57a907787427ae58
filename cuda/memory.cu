/*
 * Calls on a caller's own memory and streams. Unlike the back end, they run on the caller's thread,
 * so each puts back the context that was current there.
 */
#include "cuda/linkage.cuh"

/* The run time has no way to name a context, so these two calls are the driver's. */
struct visit {
    int (*set_context)(void *context);
    void *context;
    int32_t device;
};

static cudaError_t begin_visit(struct visit *visit, int32_t device)
{
    int (*get_context)(void **context);
    visit->context = NULL;
    visit->device = device;
    if (!find_driver_call("cuCtxSetCurrent", &visit->set_context) ||
        !find_driver_call("cuCtxGetCurrent", &get_context))
        return cudaErrorInsufficientDriver;
    get_context(&visit->context);
    return cudaSetDevice(device);
}

static cuflac_status end_visit(const struct visit *visit, cudaError_t result, struct error *error)
{
    if (visit->set_context)
        visit->set_context(visit->context);
    if (result == cudaSuccess)
        return CUFLAC_OK;
    return FAIL(error,
                result == cudaErrorMemoryAllocation ? CUFLAC_ERROR_MEMORY : CUFLAC_ERROR_DEVICE,
                "GPU %d failed: %s", visit->device, cudaGetErrorString(result));
}

cuflac_status cf_device_alloc(int32_t device, size_t size, void **memory, struct error *error)
{
    TRY(cf_device_check(device, error));
    struct visit visit;
    cudaError_t result = begin_visit(&visit, device);
    return end_visit(&visit, result ? result : cudaMalloc(memory, size ? size : 1), error);
}

cuflac_status cf_device_free(int32_t device, void *memory, struct error *error)
{
    TRY(cf_device_check(device, error));
    struct visit visit;
    cudaError_t result = begin_visit(&visit, device);
    return end_visit(&visit, result ? result : cudaFree(memory), error);
}

static bool holds(int32_t device, const void *memory)
{
    struct cudaPointerAttributes found;
    return cudaPointerGetAttributes(&found, memory) == cudaSuccess &&
           (found.type == cudaMemoryTypeManaged ||
            (found.type == cudaMemoryTypeDevice && found.device == device));
}

cuflac_status cf_device_await_clips(int32_t device, const cuflac_clip *clips, size_t count,
                                    struct error *error)
{
    struct visit visit;
    cudaError_t result = begin_visit(&visit, device);
    const cuflac_clip *last = NULL;
    size_t i = 0;
    for (; i < count && result == cudaSuccess; i++) {
        if (!clips[i].on_gpu || !clips[i].pcm)
            continue;
        if (!holds(device, clips[i].pcm))
            break;
        if (!last || last->cuda_stream != clips[i].cuda_stream)
            result = cudaStreamSynchronize((cudaStream_t)clips[i].cuda_stream);
        last = &clips[i];
    }
    TRY(end_visit(&visit, result, error));
    if (i < count)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "its samples are not on GPU %d", device);
    return CUFLAC_OK;
}

cuflac_status cf_device_upload(int32_t device, void *to, const void *from, size_t size,
                               struct error *error)
{
    TRY(cf_device_check(device, error));
    struct visit visit;
    cudaError_t result = begin_visit(&visit, device);
    if (result == cudaSuccess)
        result = from ? cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, cudaStreamPerThread)
                      : cudaMemsetAsync(to, 0, size, cudaStreamPerThread);
    return end_visit(&visit, result ? result : cudaStreamSynchronize(cudaStreamPerThread), error);
}
