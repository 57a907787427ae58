/* The C interfaces that this folder implements and uses, as nvcc's C++ must see them. */
#ifndef CUFLAC_CUDA_LINKAGE_CUH
#define CUFLAC_CUDA_LINKAGE_CUH

#include <cuda_runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "codec/search/boundaries.h"
#include "cuda/driver/calls.h"
#include "cuda/kernels.cuh"
#include "cuda/libflac/kernel.h"
#include "os/pages.h"
#include "os/thread.h"
#include "pipeline/gpu.h"

#ifdef __cplusplus
}
#endif

#endif
