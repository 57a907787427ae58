/* A round takes a list of blocks through the search, one kernel for each stage. */
#ifndef CUFLAC_CUDA_ROUND_CUH
#define CUFLAC_CUDA_ROUND_CUH

#include "codec/plan/normal.h"
#include "codec/plan/solve.h"

enum {
    TEAM_SIZE = 128, /* threads in a CUDA block */
    SOLVER_THREADS = 64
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

TEAM double *normal_of(const struct round *round, uint32_t candidate)
{
    return round->normals + (size_t)candidate * normal_size(round->effort.max_order);
}

PORTABLE uint32_t solver_width(const struct effort *effort)
{
    return effort->max_order <= 16 ? 8 : 32;
}

/* Odd, so that the groups' memories start on different banks. */
PORTABLE uint32_t solver_stride(const struct effort *effort, uint32_t pass)
{
    return solver_size(effort->max_order, pass_reduces(effort, pass)) | 1;
}

#endif
