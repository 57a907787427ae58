/* Finds how many bits each predictor's residual takes in its best Rice partitions. Each candidate
 * has a team. codec/plan/rice.h describes the tree of partitions and its cells. */
#ifndef CUFLAC_CUDA_COST_CUH
#define CUFLAC_CUDA_COST_CUH

#include "codec/plan/rice.h"
#include "cuda/residual.cuh"

struct costing {
    struct tile tile;
    struct prediction prediction;
    struct rice_tree tree;
    struct predictor fixed;
};

/* Adds the thread's run to the cell that it lies in, or shares it out if it lies in several. */
TEAM void add_to_cells(const uint32_t folded[RUN], uint32_t position, struct rice_shape shape,
                       uint32_t shift, uint64_t *cells)
{
    uint32_t length = shape.samples >> shape.max_order, cell = position / length;
    uint64_t rest = sum_of_run(folded, 0, shift);
    for (uint32_t end = (cell + 1) * length; end < min_u32(position + RUN, shape.samples);
         end += length) {
        uint64_t beyond = sum_of_run(folded, end - position, shift);
        add_in_shared_memory(&cells[cell++], rest - beyond);
        rest = beyond;
    }
    add_in_shared_memory(&cells[cell], rest);
}

/*
 * Sums each cell's residuals, shifted right by `shift` and by each of the next `shifts` - 1. Each
 * shift has a row of `sums`. False if the format cannot hold the residual.
 */
TEAM bool sum_cells(struct costing *work, const struct signal *signal, uint32_t unloaded,
                    struct rice_shape shape, uint32_t shift, uint32_t shifts, uint64_t *sums)
{
    uint32_t peak = 0;
    FOR_EACH_THREAD (i, shifts << shape.max_order)
        sums[i] = 0;
    for (uint32_t start = 0; start < signal->samples; start += TILE) {
        uint32_t folded[RUN], position = run_position(start);
        load_tile(&work->tile, signal, start, unloaded);
        predict_run(&work->prediction, &work->tile, signal, start, folded);
        if (!work->prediction.fits_32_bits)
            peak = max_u32(peak, peak_of_run(folded));
        for (uint32_t row = 0; row < shifts && position < signal->samples; row++)
            add_to_cells(folded, position, shape, shift + row, sums + (row << shape.max_order));
    }
    return !team_or(peak == UINT32_MAX);
}

/*
 * Counts the exact bits of every partition for each Rice parameter in the mask `parameters`. `sums`
 * has a row for each parameter from the lowest on. Each partition's sum overwrites its first
 * cell's.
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

/*
 * The residual is not stored, and so must be computed again. Each pass over it serves as many Rice
 * parameters as have room for their rows in the tree's array of sums.
 */
TEAM void count_exactly(struct costing *work, const struct signal *signal, uint32_t unloaded,
                        struct rice_shape shape)
{
    uint32_t wanted = parameters_to_count(&work->tree, shape);
    for (uint32_t left = wanted, taken; left != 0; left -= taken) {
        uint32_t first = trailing_zeros(left);
        uint32_t end = min_u32(first + (RICE_NODES >> shape.max_order), bit_length(wanted));
        taken = left & ((1U << end) - 1);
        sum_cells(work, signal, unloaded, shape, first, end - first, work->tree.sums);
        count_rows(&work->tree, shape, taken, work->tree.sums, left == wanted);
    }
    total_orders(&work->tree, shape);
}

/* False if the format cannot hold the predictor's residual. */
TEAM bool try_predictor(struct costing *work, const struct round *round,
                        struct candidate *candidate, const struct predictor *predictor)
{
    const struct signal signal = team_signal(round);
    uint32_t unloaded = unloaded_bits(candidate);
    struct rice_shape shape = make_rice_shape(signal.samples, predictor->order,
                                              round->params.format.depth, &round->effort);
    start_prediction(&work->prediction, predictor, candidate->magnitude, candidate->halved);
    if (!sum_cells(work, &signal, unloaded, shape, 0, 1, rice_cells(&work->tree, shape)))
        return false;
    estimate_partitions(&work->tree, shape);
    if (round->effort.exact_rice)
        count_exactly(work, &signal, unloaded, shape);
    keep_if_better(candidate, predictor, &work->tree, shape);
    return true;
}

KERNEL void ONE_WARP cost_kernel(const struct round round)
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
