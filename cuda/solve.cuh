/*
 * Solves and rounds predictors, with one thread for each candidate. The work is serial and in
 * double precision, which most GPUs have little of: a whole warp on one matrix would waste it.
 */
#ifndef CUFLAC_CUDA_SOLVE_CUH
#define CUFLAC_CUDA_SOLVE_CUH

#include "codec/plan/solve.h"
#include "cuda/round.cuh"

enum {
    SOLVER_SHARED_BYTES = 48 << 10, /* what every GPU gives a block without being asked */
    WARP_SIZE = 32
};

/* Odd, so that the threads' memories start on different banks. */
PORTABLE uint32_t solver_stride(const struct effort *effort, uint32_t pass)
{
    return solver_size(effort->max_order, pass_reduces(effort, pass)) | 1;
}

/* The candidates that one CUDA block has memory for. It has a whole warp, to copy them in. */
PORTABLE uint32_t solvers_per_block(const struct effort *effort, uint32_t pass)
{
    return min_u32(WARP_SIZE,
                   SOLVER_SHARED_BYTES / (uint32_t)sizeof(double) / solver_stride(effort, pass));
}

static __global__ void __launch_bounds__(WARP_SIZE) solve_kernel(const struct round round)
{
    uint32_t stride = solver_stride(&round.effort, round.pass);
    uint32_t solvers = solvers_per_block(&round.effort, round.pass);
    uint32_t first = blockIdx.x * solvers;
    uint32_t count = min_u32(solvers, round.count * round.signals - first);
    double *memory = dynamic_shared_memory();
    for (uint32_t i = 0; i < count; i++) {
        const struct candidate *candidate = &round.candidates[first + i];
        uint32_t unset = round.pass == 0 ? triangle(candidate->max_order) : 0;
        const double *normal = normal_of(&round, first + i) + unset;
        if (candidate->active && candidate->max_order > 0) {
            FOR_EACH_THREAD (entry, normal_size(candidate->max_order) - unset)
                memory[i * stride + unset + entry] = normal[entry];
        }
    }
    TEAM_SYNC();

    if (threadIdx.x >= count)
        return;
    struct candidate *candidate = &round.candidates[first + threadIdx.x];
    if (candidate->active && candidate->max_order > 0)
        solve_predictors(candidate, round.params.format.depth, &round.effort, round.pass,
                         memory + threadIdx.x * stride);
}

#endif
