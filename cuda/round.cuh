/* A round takes a list of blocks through the search, one kernel for each stage. */
#ifndef CUFLAC_CUDA_ROUND_CUH
#define CUFLAC_CUDA_ROUND_CUH

#include "codec/plan/normal.h"
#include "codec/plan/solve.h"

enum {
    /* The threads in a CUDA block. */
    TEAM_SIZE = 128,
    WARP_SIZE = 32, /* see tile.cuh */
    SOLVER_THREADS = 64,

    LAG_STRIDE = WARP_SIZE + 1 /* odd, so that each lag's sums start on another bank */
};

struct block {
    uint32_t offset; /* of its PCM, in bytes */
    uint32_t samples;
};

/* What the host gets for each block, beside the plans of its subframes. */
struct outcome {
    uint32_t mode;
    uint32_t under_review; /* if set, the review may still change the plans */
};

/* Every kernel's argument. */
struct round {
    struct search_params params;
    struct effort effort;
    uint32_t signals; /* candidates in each block */
    uint32_t count;   /* of blocks */
    uint32_t pass;
    bool reviewing; /* this is the review, which starts from the search's results */

    const uint8_t *pcm;
    const struct block *blocks;
    struct candidate *candidates;
    double *normals;

    struct outcome *outcomes;
    struct subframe_plan *subframes;
    uint32_t *costs;
};

TEAM double *normal_of(const struct round *round, uint32_t candidate)
{
    return round->normals + (size_t)candidate * normal_size(round->effort.max_order);
}

/* How many 64-bit sums lags.cuh keeps in shared memory. */
PORTABLE uint32_t lag_sums_size(const struct effort *effort)
{
    return (divide_up(effort->max_order, 4) * 4 + 1) * LAG_STRIDE;
}

/* The threads for each candidate. Candidates that share a warp save instructions, except in lattice
 * reduction, where each takes its own branches. */
PORTABLE uint32_t solver_width(const struct effort *effort, uint32_t pass)
{
    return effort->max_order <= 16 ? 8 : pass_reduces(effort, pass) ? 32 : 16;
}

/* Odd, so that the groups' memories start on different banks. */
PORTABLE uint32_t solver_stride(const struct effort *effort, uint32_t pass)
{
    return solver_size(effort->max_order, pass_reduces(effort, pass)) | 1;
}

#endif
