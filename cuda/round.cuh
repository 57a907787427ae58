/*
 * A round takes a list of blocks through the search, one kernel for each stage. Kernels are written
 * in the C subset of CUDA, so that the tests can run them without a GPU.
 */
#ifndef CUFLAC_CUDA_ROUND_CUH
#define CUFLAC_CUDA_ROUND_CUH

#include "codec/plan/normal.h"
#include "cuda/hardware.cuh"

enum {
    TEAM_SIZE = 128 /* threads in a CUDA block */
};

struct block {
    uint32_t offset; /* of its PCM, in bytes */
    uint32_t samples;
    uint32_t cost_index; /* where the cost of a block on the grid goes */
};

/* A span whose block sizes are searched. */
struct path {
    uint32_t samples;
    uint32_t first_point; /* in the arrays of all spans, which give each one more than it has */
};

/* What comes back with a block's subframes. */
struct outcome {
    uint32_t mode;
    uint32_t under_review; /* if set, the plans are not yet the last word */
};

/* Every kernel's argument. */
struct round {
    struct search_params params;
    struct effort effort;
    uint32_t signals; /* candidates in each block */
    uint32_t count;   /* of blocks, or of paths */
    uint32_t pass;
    bool reviewing; /* the candidates have been searched once, and go on from there */

    const uint8_t *pcm;
    const struct block *blocks;
    struct candidate *candidates;
    double *normals;

    struct outcome *outcomes;
    struct subframe_plan *subframes;

    const struct path *paths;
    uint32_t *costs, *totals;
    uint8_t *steps;
};

TEAM uint32_t thread_number(void)
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

TEAM double *normal_of(const struct round *round, uint32_t candidate)
{
    return round->normals + (size_t)candidate * normal_size(round->effort.max_order);
}

#endif
