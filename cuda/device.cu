/* Asks the CUDA run time about the GPUs, and says why there is none. */
#include "cuda/linkage.cuh"

#include "os/clock.h"

#include <stdio.h>

enum {
    TIMED_BYTES = 32 << 20 /* of each transfer that is timed */
};

cuflac_status cf_device_count(int32_t *count, struct error *error)
{
    *count = 0;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "no NVIDIA driver is installed");

    int found = 0;
    cudaError_t result = cudaGetDeviceCount(&found);
    if (result == cudaErrorInsufficientDriver)
        return FAIL(error, CUFLAC_ERROR_DEVICE,
                    "the NVIDIA driver is too old: it has CUDA %d.%d, and this build needs %d.0",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (result != cudaSuccess)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", cudaGetErrorString(result));
    *count = found;
    return CUFLAC_OK;
}

cuflac_status cf_device_check(int32_t device, struct error *error)
{
    int32_t count;
    if (cf_device_count(&count, error) != CUFLAC_OK)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "cannot use GPU %d: %s", device, error->message);
    if (device < 0 || device >= count)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "there is no GPU %d: %d found, numbered from 0",
                    device, count);
    return CUFLAC_OK;
}

static cuflac_status answered(cudaError_t result, int32_t device, struct error *error)
{
    if (result != cudaSuccess)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "cannot query GPU %d: %s", device,
                    cudaGetErrorString(result));
    return CUFLAC_OK;
}

cuflac_status cf_device_name(int32_t device, char *name, size_t size, struct error *error)
{
    struct cudaDeviceProp properties;
    TRY(cf_device_check(device, error));
    TRY(answered(cudaGetDeviceProperties(&properties, device), device, error));
    snprintf(name, size, "%s", properties.name);
    return CUFLAC_OK;
}

static const struct {
    int32_t property;
    enum cudaDeviceAttr attribute;
} attributes[] = {
    {CUFLAC_DEVICE_CAPABILITY_MAJOR, cudaDevAttrComputeCapabilityMajor},
    {CUFLAC_DEVICE_CAPABILITY_MINOR, cudaDevAttrComputeCapabilityMinor},
    {CUFLAC_DEVICE_CLOCK, cudaDevAttrClockRate},
    {CUFLAC_DEVICE_MULTIPROCESSORS, cudaDevAttrMultiProcessorCount},
    {CUFLAC_DEVICE_THREADS_PER_BLOCK, cudaDevAttrMaxThreadsPerBlock},
    {CUFLAC_DEVICE_REGISTERS_PER_BLOCK, cudaDevAttrMaxRegistersPerBlock},
    {CUFLAC_DEVICE_SHARED_MEMORY_PER_BLOCK, cudaDevAttrMaxSharedMemoryPerBlock},
    {CUFLAC_DEVICE_WARP_SIZE, cudaDevAttrWarpSize},
};

cuflac_status cf_device_get(int32_t device, int32_t property, int64_t *value, struct error *error)
{
    TRY(cf_device_check(device, error));
    if (property == CUFLAC_DEVICE_MEMORY) {
        struct cudaDeviceProp properties;
        TRY(answered(cudaGetDeviceProperties(&properties, device), device, error));
        *value = (int64_t)properties.totalGlobalMem;
        return CUFLAC_OK;
    }
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        if (attributes[i].property == property) {
            int answer;
            TRY(answered(cudaDeviceGetAttribute(&answer, attributes[i].attribute, device), device,
                         error));
            *value = answer;
            return CUFLAC_OK;
        }
    }
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "there is no GPU property %d", property);
}

static cudaError_t copy_now(void *to, const void *from)
{
    cudaError_t result = cudaMemcpyAsync(to, from, TIMED_BYTES, cudaMemcpyDefault, NULL);
    return result == cudaSuccess ? cudaStreamSynchronize(NULL) : result;
}

/* The first is not counted. */
static cudaError_t time_copies(void *to, const void *from, double *rate)
{
    const int copies = 8;
    cudaError_t result = copy_now(to, from);
    double start = seconds_now();
    for (int i = 0; i < copies && result == cudaSuccess; i++)
        result = copy_now(to, from);
    *rate = (double)copies * TIMED_BYTES / (seconds_now() - start);
    return result;
}

cuflac_status cf_device_time_transfers(int32_t device, double *up, double *down,
                                       struct error *error)
{
    void *on_host = NULL, *on_device = NULL;
    cudaError_t result = cudaSetDevice(device);
    if (result == cudaSuccess)
        result = cudaHostAlloc(&on_host, TIMED_BYTES, cudaHostAllocDefault);
    if (result == cudaSuccess)
        result = cudaMalloc(&on_device, TIMED_BYTES);
    if (result == cudaSuccess)
        result = time_copies(on_device, on_host, up);
    if (result == cudaSuccess)
        result = time_copies(on_host, on_device, down);
    cudaFree(on_device);
    cudaFreeHost(on_host);
    return answered(result, device, error);
}
