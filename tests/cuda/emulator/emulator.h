/* The CUDA back end, run on the CPU. One thread at a time may use it. */
#ifndef CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H
#define CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H

#include "cuda/libflac/kernel.h"
#include "pipeline/gpu.h"

enum {
    SMALL_GPU = 52 << 20, /* bytes that hold only the smallest slot */
    POISON = 0xA5         /* memory starts as this, never as zeros */
};

struct emulator_settings {
    bool backwards;     /* between barriers, run a block's threads from the last to the first */
    bool fails;         /* each launch does */
    size_t free_memory; /* bytes, or 0 for no limit */

    /* Called after each transfer, with its destination. It may be null. */
    void (*after_transfer)(uint8_t *to, size_t size);

    /* Called for each frame that libFLAC's kernel has been given. It may be null. */
    void (*after_task)(struct frame_task *task);

    /* Called at each wait for a stream, to do what the test has queued there. It may be null. */
    void (*run_stream)(void *stream);
};

extern struct emulator_settings emulator;

/* The thread's current context, which cudaSetDevice changes. */
extern _Thread_local void *emulated_context;

/* Calls a kernel with the first of cudaLaunchKernel's arguments. */
void call_kernel(const void *kernel, const void *given);

/* The driver's call of this name, among those that load and launch libFLAC's kernel. */
const void *emulated_module_call(const char *symbol);

#endif
