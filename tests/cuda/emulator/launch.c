/*
 * Runs kernels with a context for each thread of a block. A thread runs until its next barrier, so
 * with a barrier missing, the result depends on whether the threads are taken forwards or
 * backwards.
 */
#undef _FORTIFY_SOURCE /* which forbids a jump to another stack */

#include "tests/cuda/emulator/cuda_runtime.h"
#include "tests/cuda/emulator/emulator.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum {
    MAX_THREADS = 128,
    MAX_SHARED_BYTES = 48 << 10,
    STACK_BYTES = 64 << 10
};

dim3 threadIdx, blockIdx, blockDim;

static struct {
    const void *kernel;
    void *argument;
    double *shared;
    jmp_buf scheduler, threads[MAX_THREADS];
    uint32_t made, running; /* threads; those of the row that have not ended */
    char stacks[MAX_THREADS][STACK_BYTES];
} launch;

/* Not swapcontext, which makes a system call each time. */
static void switch_context(jmp_buf from, jmp_buf to)
{
    if (!_setjmp(from))
        _longjmp(to, 1);
}

void __syncthreads(void)
{
    switch_context(launch.threads[threadIdx.x], launch.scheduler);
}

const uint32_t *values_of_warp(uint32_t value)
{
    static uint32_t values[32];
    if (blockDim.x != 32)
        abort();
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    return values;
}

double *dynamic_shared_memory(void)
{
    return launch.shared;
}

/* Between kernels, a thread waits at a barrier too. */
static void run_thread(void)
{
    for (;; launch.running--) {
        __syncthreads();
        call_kernel(launch.kernel, launch.argument);
    }
}

static void make_thread(void)
{
    ucontext_t context;
    getcontext(&context);
    threadIdx.x = launch.made++;
    context.uc_stack = (stack_t){.ss_sp = launch.stacks[threadIdx.x], .ss_size = STACK_BYTES};
    makecontext(&context, run_thread, 0);
    if (!_setjmp(launch.scheduler))
        setcontext(&context);
}

/* False if some threads ended while others waited at a barrier. */
static bool run_row(void)
{
    while (launch.made < blockDim.x)
        make_thread();
    for (launch.running = blockDim.x; launch.running == blockDim.x;) {
        for (uint32_t i = 0; i < blockDim.x; i++) {
            threadIdx.x = emulator.backwards ? blockDim.x - 1 - i : i;
            switch_context(launch.scheduler, launch.threads[threadIdx.x]);
        }
    }
    if (launch.running > 0)
        launch.made = 0;
    return launch.running == 0;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    (void)stream;
    if (emulator.fails)
        return cudaErrorUnknown;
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
        for (threadIdx.y = 0; threadIdx.y < block.y && sound; threadIdx.y++)
            sound = run_row();
    }
    free(launch.shared);
    return sound ? cudaSuccess : cudaErrorUnknown;
}
