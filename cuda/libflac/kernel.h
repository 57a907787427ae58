/* What the host and the kernel that runs libFLAC tell each other. */
#ifndef CUFLAC_CUDA_LIBFLAC_KERNEL_H
#define CUFLAC_CUDA_LIBFLAC_KERNEL_H

#include "codec/frame/verify.h"

enum {
    MAX_DECODERS_IN_WARP = 4 /* which is a whole block */
};

enum frame_verdict {
    FRAME_UNTRIED,
    FRAME_REJECTED,
    FRAME_TOO_LARGE, /* for its arena */
    FRAME_CONFIRMED
};

/* One frame for one thread to verify. It lies in the host's memory, and points to the GPU's. */
struct frame_task {
    struct verify_job job;
    uint8_t *arena, *arena_end; /* the decoder's heap */
    uint32_t verdict;
};

/* The kernel's argument. */
struct frame_tasks {
    struct frame_task *tasks;
    uint32_t count;
};

/* The module, as a fat binary. It is empty if libFLAC could not be compiled for the GPU. */
extern const char cf_libflac_image[] __attribute__((visibility("hidden")));

/* ---- On the GPU ---- */

void libflac_kernel(struct frame_tasks batch);

/* These two are in libc.c. The second makes the calling thread's allocations come from an arena. */
uint32_t cf_thread_number(void);
void cf_use_arena(uint8_t *start, uint8_t *end);

#endif
