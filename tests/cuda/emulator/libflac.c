/* The driver's calls on the module with libFLAC. The kernel's own source runs over the host's
 * libFLAC. */
#include "cuda/libflac/kernel.c" /* NOLINT(bugprone-suspicious-include) */
#include "tests/cuda/emulator/emulator.h"

#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

const char cf_libflac_image[] = "";

static uint32_t thread_number;

uint32_t cf_thread_number(void)
{
    return thread_number;
}

/* The host's libFLAC has the host's heap. Overwriting the arena shows if it overlaps anything. */
void cf_use_arena(uint8_t *start, uint8_t *end)
{
    memset(start, POISON, (size_t)(end - start));
}

static int launch(void *kernel, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                  void **arguments, void **extra)
{
    struct frame_tasks batch = *(struct frame_tasks *)arguments[0];
    for (thread_number = 0; thread_number < blocks * threads; thread_number++)
        libflac_kernel(batch);
    for (uint32_t i = 0; emulator.after_task && i < batch.count; i++)
        emulator.after_task(&batch.tasks[i]);
    return emulator.fails || blocks == 0;
}

/* Stands for the calls that load and prepare the kernel, whatever their arguments. */
static int succeed(void)
{
    return 0;
}

const void *emulated_module_call(const char *symbol)
{
    return strcmp(symbol, "cuLaunchKernel") == 0 ? (const void *)launch : succeed;
}

/* NOLINTEND(misc-unused-parameters) */
