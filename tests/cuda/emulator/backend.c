/*
 * Compiles the host's own code against the emulator. A test that links this before the library
 * finds an emulated GPU in the real one's place.
 */
#define SLOTS 1
#undef GPU_LIBFLAC_VERSION
#define GPU_LIBFLAC_VERSION "the host's"
#define cf_cuda_driver_symbol emulated_driver_symbol

#include "cuda/driver/host.c" /* NOLINT(bugprone-suspicious-include) */
#include "tests/cuda/emulator/emulator.h"

/* It stands here, so that the linker takes this file for any test that sets it. */
struct emulator_settings emulator;
