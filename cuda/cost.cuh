/* Costs predictors by their residuals and Rice partitions, with a team for each candidate. */
#ifndef CUFLAC_CUDA_COST_CUH
#define CUFLAC_CUDA_COST_CUH

#include "codec/plan/rice.h"
#include "cuda/residual.cuh"

struct costing {
    struct tile tile;
    struct prediction prediction;
    struct rice_tree tree;
    struct predictor fixed;

    /* One thread works these out for all. */
    struct signal signal;
    struct rice_shape shape;
};

/*
 * Sums each cell's residuals, shifted right by `shift` and by each of the next `shifts` - 1. Each
 * shift has a row of `sums`. A thread has one shift of a cell that the tile touches.
 */
TEAM void sum_cells(struct costing *work, uint32_t unloaded, struct rice_shape shape,
                    uint32_t shift, uint32_t shifts, uint64_t *sums)
{
    const struct signal signal = work->signal;
    uint32_t cell_length = shape.samples >> shape.max_order;
    for (uint32_t start = 0; start < signal.samples; start += TILE) {
        uint32_t length = load_tile(&work->tile, &signal, start, unloaded);
        predict_tile(&work->prediction, &work->tile, &signal, start, length);
        uint32_t first = start == 0 ? 0 : start / cell_length;
        FOR_EACH_THREAD (i, UINT32_MAX) {
            uint32_t cell = first + i / shifts, row = i % shifts;
            uint32_t from = max_u32(cell * cell_length, start);
            if (from >= start + length)
                break;
            uint32_t to = min_u32((cell + 1) * cell_length, start + length);
            uint64_t sum = sum_run(&work->prediction, from - start, to - from, shift + row);
            uint64_t *total = &sums[(row << shape.max_order) + cell];
            *total = from == cell * cell_length ? sum : *total + sum;
        }
    }
}

/*
 * Counts all partitions with the `parameters` that have rows in `sums`, from the lowest of them on.
 * A partition's sum takes the place of its first cell's.
 */
TEAM void count_rows(struct rice_tree *tree, struct rice_shape shape, uint32_t parameters,
                     uint64_t *sums, bool is_first)
{
    uint32_t lowest = trailing_zeros(parameters);
    for (uint32_t order = shape.max_order + 1; order-- > shape.min_order;) {
        uint32_t cells = 1U << (shape.max_order - order);
        TEAM_SYNC();
        FOR_EACH_THREAD (i, 1U << order) {
            uint32_t count = partition_samples(shape, order, i), parameter = lowest;
            uint64_t *sum = sums + i * cells;
            for (uint32_t left = parameters >> lowest; left != 0; left >>= 1) {
                if (cells > 1)
                    *sum += sum[cells / 2];
                if (left & 1)
                    count_partition(tree, (1U << order) + i, count, parameter, *sum,
                                    is_first && parameter == lowest);
                sum += 1U << shape.max_order;
                parameter++;
            }
        }
    }
    TEAM_SYNC();
}

/* The residual is not stored, so each time that it is computed serves as many parameters as fit. */
TEAM void count_exactly(struct costing *work, uint32_t unloaded, struct rice_shape shape)
{
    uint64_t *sums = (uint64_t *)dynamic_shared_memory();
    uint32_t wanted = parameters_to_count(&work->tree, shape);
    for (uint32_t left = wanted, taken; left != 0; left -= taken) {
        uint32_t first = trailing_zeros(left);
        uint32_t end = min_u32(first + (COUNTED_SUMS >> shape.max_order), bit_length(wanted));
        taken = left & ((1U << end) - 1);
        sum_cells(work, unloaded, shape, first, end - first, sums);
        count_rows(&work->tree, shape, taken, sums, left == wanted);
    }
    total_orders(&work->tree, shape);
}

/* False if the format cannot hold the predictor's residual. */
TEAM bool try_predictor(struct costing *work, const struct round *round,
                        struct candidate *candidate, const struct predictor *predictor)
{
    start_prediction(&work->prediction, predictor, candidate->magnitude, candidate->halved);
    if (threadIdx.x == TEAM_SIZE - 1) {
        work->signal = team_signal(round);
        work->shape = make_rice_shape(candidate->samples, predictor->order,
                                      round->params.format.depth, &round->effort);
    }
    TEAM_SYNC();
    struct rice_shape shape = work->shape;
    sum_cells(work, unloaded_bits(candidate), shape, 0, 1, rice_cells(&work->tree, shape));
    if (work->prediction.illegal)
        return false;
    estimate_partitions(&work->tree, shape);
    if (round->effort.exact_rice)
        count_exactly(work, unloaded_bits(candidate), shape);
    keep_if_better(candidate, predictor, &work->tree, shape);
    return true;
}

KERNEL void __launch_bounds__(TEAM_SIZE) cost_kernel(const struct round round)
{
    __shared__ struct costing work;
    struct candidate *candidate = &round.candidates[blockIdx.x];
    if (!candidate->active)
        return;

    uint32_t before = candidate->best.bits;
    bool legal = false;
    for (uint32_t i = candidate->trial_count; i-- > 0;)
        legal = try_predictor(&work, &round, candidate, &candidate->trials[i]);

    bool goes_on = legal && earns_another_pass(candidate, &round.effort, round.pass, before);
    bool tries_fixed = round.pass == 0 && fixed_may_win(candidate, &round.effort);
    if (TEAM_LEADER && tries_fixed)
        make_fixed_predictor(&work.fixed, candidate->fixed_order);
    TEAM_SYNC();
    if (tries_fixed)
        try_predictor(&work, &round, candidate, &work.fixed);
    if (TEAM_LEADER)
        candidate->active = goes_on;
}

#endif
