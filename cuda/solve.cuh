/*
 * Solves and rounds predictors, with a group of threads for each candidate. The work is a long
 * chain of short steps in double precision, which most GPUs have little of. So a group has only as
 * many threads as a row of the matrix can keep busy, and several groups share a warp.
 */
#ifndef CUFLAC_CUDA_SOLVE_CUH
#define CUFLAC_CUDA_SOLVE_CUH

#include "cuda/team.cuh"

KERNEL void __launch_bounds__(SOLVER_THREADS) solve_kernel(const struct round round)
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
