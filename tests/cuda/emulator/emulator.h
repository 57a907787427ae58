/* The CUDA back end, run on the CPU. One thread at a time may use it. */
#ifndef CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H
#define CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H

#include "pipeline/gpu.h"

struct emulator_settings {
    bool backwards;     /* between barriers, run a block's threads from the last to the first */
    size_t free_memory; /* bytes, or 0 for no limit */
};

extern struct emulator_settings emulator;

const struct gpu_backend *emulated_backend(struct error *error);

/* Calls a kernel with the first of cudaLaunchKernel's arguments. */
void call_kernel(const void *kernel, void *argument);

#endif
