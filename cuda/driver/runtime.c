/*
 * The run time's calls over the driver API, for Windows, where NVIDIA's own needs Microsoft's
 * compiler. The kernels are a fat binary within this file, and a kernel's address is its name.
 */
#include "cuda/driver/cuda_runtime.h"

#include "cuda/driver/calls.h"
#include "cuda/kernels.cuh"
#include "os/thread.h"

#include <assert.h>
#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

static_assert(CUDA_VERSION >= 12000, "kernels that belong to no context came with CUDA 12");

#define SAME(ours, theirs) static_assert((int)(ours) == (int)(theirs), #ours)
SAME(cudaErrorMemoryAllocation, CUDA_ERROR_OUT_OF_MEMORY);
SAME(cudaErrorNoKernelImageForDevice, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(cudaErrorUnknown, CUDA_ERROR_UNKNOWN);
SAME(cudaDevAttrMaxThreadsPerBlock, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
SAME(cudaDevAttrMaxSharedMemoryPerBlock, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
SAME(cudaDevAttrWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
SAME(cudaDevAttrMaxRegistersPerBlock, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
SAME(cudaDevAttrClockRate, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME(cudaDevAttrMultiProcessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(cudaDevAttrComputeCapabilityMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(cudaDevAttrComputeCapabilityMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(cudaStreamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME(cudaEventBlockingSync, CU_EVENT_BLOCKING_SYNC);
SAME(cudaEventDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME(cudaMemoryTypeDevice, CU_MEMORYTYPE_DEVICE);

/* ---- The kernels ---- */

__asm__(".section .rodata\n"
        ".balign 16\n"
        "cf_fat_binary: .incbin \"cuda/kernels.fatbin\"\n"
        ".text");
extern const char cf_fat_binary[] __attribute__((visibility("hidden")));

#define NAME(name, argument) #name,
const void *const cf_kernels[] = {EACH_KERNEL(NAME)};

/* ---- The driver ---- */

/* cuda.h turns some of these into the names of their present versions, such as cuMemAlloc_v2. */
/* clang-format off */
#define EACH_CALL(X) \
    X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) \
    X(cuDeviceGetName) X(cuDeviceTotalMem) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) \
    X(cuCtxSetCurrent) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
    X(cuMemHostRegister) X(cuMemHostUnregister) X(cuPointerGetAttributes) X(cuMemcpyAsync) \
    X(cuMemsetD8Async) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventSynchronize) \
    X(cuLibraryLoadData) X(cuLibraryGetKernel) X(cuKernelGetFunction) X(cuLaunchKernel)
/* clang-format on */
#define MEMBER(call) __typeof__(&(call)) call; /* NOLINT(bugprone-macro-parentheses) */
#define QUOTE(text) #text
#define FIND(call) is_whole &= find_driver_call(QUOTE(call), &driver.call);

enum {
    MAX_GPUS = 64
};

/*
 * It lasts as long as the process. The first part is set once, under the process's lock. Opening an
 * input needs that lock too, so the driver's slow calls are made outside it.
 */
static struct {
    EACH_CALL(MEMBER)
    bool is_tried, is_usable;
    int version;

    _Atomic(CUlibrary) kernels; /* each of these is set when it is first used */
    _Atomic(CUcontext) contexts[MAX_GPUS];
} driver;

#define CALL(call, ...) ((cudaError_t)driver.call(__VA_ARGS__))

static bool load_driver(void)
{
    bool is_whole = true;
    EACH_CALL(FIND)
    if (driver.cuDriverGetVersion)
        driver.cuDriverGetVersion(&driver.version);
    return is_whole && driver.version >= CUDA_VERSION / 1000 * 1000;
}

int cf_cuda_needed_version(void)
{
    return CUDA_VERSION;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    cf_process_lock();
    if (!driver.is_tried)
        driver.is_usable = load_driver();
    driver.is_tried = true;
    cf_process_unlock();
    *version = driver.version;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t result)
{
    const char *text;
    return CALL(cuGetErrorString, (CUresult)result, &text) ? "unknown error" : text;
}

/* ---- Devices ---- */

cudaError_t cudaGetDeviceCount(int *count)
{
    cudaError_t result = driver.is_usable ? CALL(cuInit, 0) : cudaErrorInsufficientDriver;
    if (!result)
        result = CALL(cuDeviceGetCount, count);
    if (!result && *count > MAX_GPUS)
        *count = MAX_GPUS;
    return result;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    CUdevice handle;
    cudaError_t result = CALL(cuDeviceGet, &handle, device);
    if (!result)
        result = CALL(cuDeviceGetName, properties->name, (int)sizeof properties->name, handle);
    return result ? result : CALL(cuDeviceTotalMem, &properties->totalGlobalMem, handle);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    CUdevice handle;
    cudaError_t result = CALL(cuDeviceGet, &handle, device);
    return result ? result
                  : CALL(cuDeviceGetAttribute, value, (CUdevice_attribute)attribute, handle);
}

/* The primary context is the one that NVIDIA's run time uses, so memory can be shared with it. */
cudaError_t cudaSetDevice(int device)
{
    CUdevice handle;
    cudaError_t result = CALL(cuDeviceGet, &handle, device);
    CUcontext context = result ? NULL : driver.contexts[device];
    if (!result && !context && !(result = CALL(cuDevicePrimaryCtxRetain, &context, handle)))
        driver.contexts[device] = context;
    return result ? result : CALL(cuCtxSetCurrent, context);
}

/* ---- Memory. The host and the GPUs have one space of addresses. ---- */

cudaError_t cudaMalloc(void **memory, size_t size)
{
    CUdeviceptr address = 0;
    cudaError_t result = CALL(cuMemAlloc, &address, size);
    memcpy(memory, &address, sizeof *memory);
    return result;
}

cudaError_t cudaFree(void *memory)
{
    return memory ? CALL(cuMemFree, (uintptr_t)memory) : cudaSuccess;
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags)
{
    return CALL(cuMemHostAlloc, memory, size, flags);
}

cudaError_t cudaFreeHost(void *memory)
{
    return memory ? CALL(cuMemFreeHost, memory) : cudaSuccess;
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags)
{
    return CALL(cuMemHostRegister, memory, size, flags);
}

cudaError_t cudaHostUnregister(void *memory)
{
    return CALL(cuMemHostUnregister, memory);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory)
{
    CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned is_managed = 0;
    void *answers[] = {&attributes->type, &attributes->device, &is_managed};
    cudaError_t result = CALL(cuPointerGetAttributes, 3, wanted, answers, (uintptr_t)memory);
    if (is_managed)
        attributes->type = cudaMemoryTypeManaged;
    return result;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream)
{
    (void)kind;
    return size ? CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, size, stream) : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream)
{
    return CALL(cuMemsetD8Async, (uintptr_t)memory, (unsigned char)value, size, stream);
}

/* ---- Streams, events and launches ---- */

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return CALL(cuStreamCreate, stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return CALL(cuStreamDestroy, stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return CALL(cuStreamSynchronize, stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return CALL(cuEventCreate, event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return CALL(cuEventDestroy, event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return CALL(cuEventRecord, event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return CALL(cuEventSynchronize, event);
}

/* Loads the kernel into the current context, if it is not there yet. */
static cudaError_t find_kernel(const char *name, CUfunction *function)
{
    CUkernel kernel;
    CUlibrary kernels = driver.kernels;
    cudaError_t result = cudaSuccess;
    if (!kernels &&
        !(result = CALL(cuLibraryLoadData, &kernels, cf_fat_binary, NULL, NULL, 0, NULL, NULL, 0)))
        driver.kernels = kernels;
    if (!result)
        result = CALL(cuLibraryGetKernel, &kernel, kernels, name);
    return result ? result : CALL(cuKernelGetFunction, function, kernel);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    (void)attributes;
    CUfunction unused;
    return find_kernel(kernel, &unused);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    CUfunction function;
    cudaError_t result = find_kernel(kernel, &function);
    return result ? result
                  : CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y,
                         block.z, (unsigned)shared_bytes, stream, arguments, NULL);
}
