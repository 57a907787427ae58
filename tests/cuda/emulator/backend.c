/* Compiles the CUDA back end's own source against the emulator. */
#define EMULATED_CUDA
#define SLOTS 1
#define cf_gpu_backend emulated_backend
#define cf_device_check emulated_device_check

#include "cuda/backend.cu" /* NOLINT(bugprone-suspicious-include) */

#include "tests/cuda/emulator/emulator.h"

cuflac_status emulated_device_check(int32_t device, struct error *error)
{
    return device == 0 ? CUFLAC_OK : FAIL(error, CUFLAC_ERROR_DEVICE, "there is one emulated GPU");
}

void call_kernel(const void *kernel, void *argument)
{
    for (size_t i = 0; i < sizeof frames_kernels / sizeof *frames_kernels; i++) {
        if (kernel == (const void *)frames_kernels[i]) {
            frames_kernels[i](*(struct frames *)argument);
            return;
        }
    }
    ((void (*)(struct round))kernel)(*(struct round *)argument);
}
