/* The kernel that runs libFLAC: each thread verifies one frame, exactly as the CPU would. */
#include "cuda/libflac/kernel.h"

#include <stdlib.h>

void libflac_kernel(struct frame_tasks batch)
{
    if (cf_thread_number() >= batch.count)
        return;
    struct frame_task *task = &batch.tasks[cf_thread_number()];
    cf_use_arena(task->arena, task->arena_end);

    /* This verdict stands if the thread ends at a fault, within libFLAC's callback. */
    task->verdict = FRAME_REJECTED;
    struct verify_job job = task->job;
    struct mismatch *mismatch = malloc(sizeof *mismatch); /* CUDA's usual stack is only 1 KiB */
    struct verifier *verifier = cf_verifier_new();
    cuflac_status status =
        verifier && mismatch ? cf_verify(verifier, &job, mismatch) : CUFLAC_ERROR_MEMORY;
    cf_verifier_free(verifier);
    free(mismatch);
    if (status != CUFLAC_ERROR_VERIFY)
        task->verdict = status == CUFLAC_OK ? FRAME_CONFIRMED : FRAME_TOO_LARGE;
}
