/*
 * Runs kernels with a context for each thread of a block. A thread runs until its next barrier, so
 * with a barrier missing, the result depends on whether the threads are taken forwards or
 * backwards.
 */
#include "tests/cuda/emulator/cuda_runtime.h"
#include "tests/cuda/emulator/emulator.h"

#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum {
    MAX_THREADS = 128,
    MAX_SHARED_BYTES = 48 << 10,
    STACK_BYTES = 64 << 10,
    ALIGNMENT = 256,
    POISON = 0xA5 /* memory starts as this, never as zeros */
};

struct emulator_settings emulator;
dim3 threadIdx, blockIdx, blockDim;

static struct {
    const void *kernel;
    void *argument;
    double *shared;
    ucontext_t scheduler, threads[MAX_THREADS];
    bool ended[MAX_THREADS];
    char stacks[MAX_THREADS][STACK_BYTES];
} launch;

void __syncthreads(void)
{
    swapcontext(&launch.threads[threadIdx.x], &launch.scheduler);
}

double *dynamic_shared_memory(void)
{
    return launch.shared;
}

static void run_thread(void)
{
    call_kernel(launch.kernel, launch.argument);
    launch.ended[threadIdx.x] = true;
}

static void start_thread(uint32_t number)
{
    ucontext_t *context = &launch.threads[number];
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = launch.stacks[number], .ss_size = STACK_BYTES};
    context->uc_link = &launch.scheduler;
    makecontext(context, run_thread, 0);
    launch.ended[number] = false;
}

/* Takes every thread to its next barrier. Returns how many ended instead. */
static uint32_t run_to_barrier(void)
{
    uint32_t ended = 0;
    for (uint32_t i = 0; i < blockDim.x; i++) {
        threadIdx.x = emulator.backwards ? blockDim.x - 1 - i : i;
        swapcontext(&launch.scheduler, &launch.threads[threadIdx.x]);
        ended += launch.ended[threadIdx.x];
    }
    return ended;
}

/* False if some threads ended while others waited at a barrier. */
static bool run_block(void)
{
    for (uint32_t i = 0; i < blockDim.x; i++)
        start_thread(i);
    uint32_t ended = 0;
    while (ended == 0)
        ended = run_to_barrier();
    return ended == blockDim.x;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    (void)stream;
    if (grid.x == 0 || block.x == 0 || block.x > MAX_THREADS || shared_bytes > MAX_SHARED_BYTES)
        return cudaErrorInvalidConfiguration;
    launch.kernel = kernel;
    launch.argument = arguments[0];
    launch.shared = malloc(shared_bytes + 1);
    if (!launch.shared)
        return cudaErrorMemoryAllocation;

    bool sound = true;
    blockDim = block;
    for (blockIdx.x = 0; blockIdx.x < grid.x && sound; blockIdx.x++) {
        memset(launch.shared, POISON, shared_bytes);
        sound = run_block();
    }
    free(launch.shared);
    return sound ? cudaSuccess : cudaErrorUnknown;
}

cudaError_t cudaHostAlloc(void **memory, size_t size, int flags)
{
    (void)flags;
    *memory = aligned_alloc(ALIGNMENT, size);
    if (!*memory)
        return cudaErrorMemoryAllocation;
    memset(*memory, POISON, size);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    if (emulator.free_memory != 0 && size > emulator.free_memory)
        return cudaErrorMemoryAllocation;
    return cudaHostAlloc(memory, size, 0);
}

void cudaFree(void *memory)
{
    free(memory);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream)
{
    (void)kind;
    (void)stream;
    memcpy(to, from, size);
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory" : "a launch failed";
}

cudaError_t emulated_success(int unused, ...)
{
    (void)unused;
    return cudaSuccess;
}
