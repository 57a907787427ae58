/* All the code that runs on the GPU. */
#include "cuda/analyse.cuh"
#include "cuda/choose.cuh"
#include "cuda/convert.cuh"
#include "cuda/cost.cuh"
#include "cuda/decode.cuh"
#include "cuda/frame_ends.cuh"
#include "cuda/kernels.cuh"
#include "cuda/loudness.cuh"
#include "cuda/pack.cuh"
#include "cuda/review.cuh"
#include "cuda/reweight.cuh"
#include "cuda/solve.cuh"

#define ADDRESS(name, argument) (const void *)(name),
const void *const cf_kernels[] = {EACH_KERNEL(ADDRESS)};
