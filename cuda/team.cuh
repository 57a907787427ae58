/*
 * What every kernel builds on. A team is the threads of one CUDA block, since "block" already
 * means a block of audio. Kernels are written in the C subset of CUDA, so that the tests can run
 * them without a GPU.
 */
#ifndef CUFLAC_CUDA_TEAM_CUH
#define CUFLAC_CUDA_TEAM_CUH

#include "cuda/frames.cuh"
#include "cuda/hardware.cuh"

TEAM uint32_t thread_number(void)
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

TEAM uint32_t big_endian(uint32_t word)
{
    return (uint32_t)pick_bytes((int32_t)word, 0, 0x0123);
}

#endif
