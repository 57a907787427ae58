/* Compiles the kernels' own source against the emulator. */
#define EMULATED_CUDA
#include <cuda_runtime.h>

#include "cuda/kernels.cu" /* NOLINT(bugprone-suspicious-include) */

#define CALLER(name, argument)                                                                     \
    static void call_##name(const void *given)                                                     \
    {                                                                                              \
        name(*(const struct argument *)given);                                                     \
    }
EACH_KERNEL(CALLER)

#define ADDRESS(name, argument) call_##name,
const void *const cf_kernels[] = {EACH_KERNEL(ADDRESS)};
