/*
 * Solves and rounds predictors, with a group of threads for each candidate. The work is a long
 * chain of short steps in double precision, which most GPUs have little of. So a group is only as
 * wide as a row of the matrix can keep busy, and several share a warp.
 */
#ifndef CUFLAC_CUDA_SOLVE_CUH
#define CUFLAC_CUDA_SOLVE_CUH

#include "codec/plan/solve.h"
#include "cuda/round.cuh"

enum {
    SOLVER_THREADS = 64
};

PORTABLE uint32_t solver_width(const struct effort *effort)
{
    return effort->max_order <= 16 ? 8 : 32;
}

/* Odd, so that the groups' memories start on different banks. */
PORTABLE uint32_t solver_stride(const struct effort *effort, uint32_t pass)
{
    return solver_size(effort->max_order, pass_reduces(effort, pass)) | 1;
}

static __global__ void __launch_bounds__(SOLVER_THREADS) solve_kernel(const struct round round)
{
    uint32_t number = blockIdx.x * blockDim.y + threadIdx.y;
    if (number >= round.count * round.signals)
        return;
    struct candidate *candidate = &round.candidates[number];
    if (!candidate->active || candidate->max_order == 0)
        return;

    double *work = dynamic_shared_memory() + threadIdx.y * solver_stride(&round.effort, round.pass);
    const double *normal = normal_of(&round, number);
    uint32_t unset = round.pass == 0 ? triangle(candidate->max_order) : 0;
    FOR_EACH_THREAD (i, normal_size(candidate->max_order) - unset)
        work[unset + i] = normal[unset + i];
    GROUP_SYNC();
    solve_predictors(candidate, round.params.format.depth, &round.effort, round.pass, work);
}

#endif
