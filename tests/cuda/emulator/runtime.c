/* One emulated GPU with its memory. Each call is done when it returns. */
#include "cuda/driver/cuda_runtime.h"
#include "tests/cuda/emulator/emulator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum {
    ALIGNMENT = 256,
    MAX_ALLOCATIONS = 64
};

_Thread_local void *emulated_context;

/* Of the GPU's memory. */
static struct {
    _Atomic uintptr_t start;
    _Atomic size_t size;
} allocations[MAX_ALLOCATIONS];

static int get_context(void **context)
{
    *context = emulated_context;
    return 0;
}

static int set_context(void *context)
{
    emulated_context = context;
    return 0;
}

const void *emulated_driver_symbol(const char *symbol, const char **reason)
{
    if (strncmp(symbol, "cuCtx", 5) != 0)
        return emulated_module_call(symbol);
    return strcmp(symbol, "cuCtxGetCurrent") == 0 ? (const void *)get_context : set_context;
}

cudaError_t cudaSetDevice(int device)
{
    emulated_context = &emulator;
    return cudaSuccess;
}

int cf_cuda_needed_version(void)
{
    return 1;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags)
{
    if (posix_memalign(memory, ALIGNMENT, size) != 0)
        return cudaErrorMemoryAllocation;
    memset(*memory, POISON, size);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    if ((emulator.free_memory != 0 && size > emulator.free_memory) ||
        cudaHostAlloc(memory, size, 0))
        return cudaErrorMemoryAllocation;
    size_t i = 0;
    while (
        !atomic_compare_exchange_strong(&allocations[i].start, &(uintptr_t){0}, (uintptr_t)*memory))
        if (++i == MAX_ALLOCATIONS)
            abort();
    allocations[i].size = size;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    for (size_t i = 0; i < MAX_ALLOCATIONS; i++) {
        if (allocations[i].start == (uintptr_t)memory) {
            allocations[i].size = 0;
            allocations[i].start = 0;
        }
    }
    return cudaFreeHost(memory);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory)
{
    *attributes = (struct cudaPointerAttributes){0};
    for (size_t i = 0; i < MAX_ALLOCATIONS; i++)
        if ((uintptr_t)memory - allocations[i].start < allocations[i].size)
            attributes->type = cudaMemoryTypeDevice;
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream)
{
    memcpy(to, from, size);
    if (emulator.after_transfer)
        emulator.after_transfer(to, size);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream)
{
    memset(memory, value, size);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    if (emulator.run_stream)
        emulator.run_stream(stream);
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t result)
{
    return result == cudaErrorMemoryAllocation ? "out of memory" : "a launch failed";
}

/* clang-format off */
#define GIVES(result, call) cudaError_t call { return result; }
GIVES(cudaErrorUnknown, cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device))
GIVES(cudaErrorUnknown, cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device))
GIVES(cudaSuccess, cudaHostRegister(void *memory, size_t size, unsigned flags))
GIVES(cudaSuccess, cudaHostUnregister(void *memory))
GIVES(cudaSuccess, cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags))
GIVES(cudaSuccess, cudaStreamDestroy(cudaStream_t stream))
GIVES(cudaSuccess, cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags))
GIVES(cudaSuccess, cudaEventDestroy(cudaEvent_t event))
GIVES(cudaSuccess, cudaEventRecord(cudaEvent_t event, cudaStream_t stream))
GIVES(cudaSuccess, cudaEventSynchronize(cudaEvent_t event))
GIVES(cudaSuccess, cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel))
/* clang-format on */

/* NOLINTEND(misc-unused-parameters) */
