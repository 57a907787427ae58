/* Spares emulated.py the filling of a whole GPU's memory. */
#include "tests/cuda/emulator/emulator.h"

__attribute__((constructor)) static void shrink_gpu(void)
{
    emulator.free_memory = SMALL_GPU;
}
