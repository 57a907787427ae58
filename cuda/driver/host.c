/* The host's code, compiled as C against this folder's run time. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "cuda/backend.cu"
#include "cuda/device.cu"
#include "cuda/memory.cu"
/* NOLINTEND(bugprone-suspicious-include) */
