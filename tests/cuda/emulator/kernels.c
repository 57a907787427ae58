/* Compiles the kernels' own source against the emulator. */
#define EMULATED_CUDA
#include <cuda_runtime.h>

#include "cuda/kernels.cu" /* NOLINT(bugprone-suspicious-include) */
#include "tests/cuda/emulator/emulator.h"

#define CALL(name, argument)                                                                       \
    if (kernel == (const void *)(name))                                                            \
        ((void (*)(struct argument))kernel)(*(const struct argument *)given);

void call_kernel(const void *kernel, const void *given)
{
    EACH_KERNEL(CALL)
}
