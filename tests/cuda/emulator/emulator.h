/* The CUDA back end, run on the CPU. One thread at a time may use it. */
#ifndef CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H
#define CUFLAC_TESTS_CUDA_EMULATOR_EMULATOR_H

#include "pipeline/backend.h"

enum {
    SMALL_GPU = 52 << 20 /* bytes that hold only the smallest slot */
};

/* ThreadSanitizer cannot follow the emulator's changes of context. */
#ifdef __has_feature
#define UNDER_THREAD_SANITIZER __has_feature(thread_sanitizer)
#elif defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER 1
#else
#define UNDER_THREAD_SANITIZER 0
#endif

struct emulator_settings {
    bool backwards;     /* between barriers, run a block's threads from the last to the first */
    size_t free_memory; /* bytes, or 0 for no limit */

    /* Called after each transfer, with its destination. It may be null. */
    void (*after_transfer)(uint8_t *to, size_t size);
};

extern struct emulator_settings emulator;

const struct backend *emulated_backend(struct error *error);

/* Calls a kernel with the first of cudaLaunchKernel's arguments. */
void call_kernel(const void *kernel, void *argument);

#endif
