/*
 * Chooses a residual's Rice partitions and parameters, and keeps the best subframe.
 *
 * The partitions of all orders form a binary tree: partition i of order p is node 2^p + i. Its
 * leaves are called cells. A back end sums the folded residuals of each cell, with zeros for the
 * warm-up samples, and the rest is done here.
 */
#ifndef CUFLAC_CODEC_PLAN_RICE_H
#define CUFLAC_CODEC_PLAN_RICE_H

#include "codec/plan/candidate.h"

enum {
    RICE_NODES = 2 * MAX_PARTITIONS,
    MAX_NODE_BITS = 1 << 23 /* more than any verbatim subframe, yet a whole order's sum fits */
};

struct rice_shape {
    uint32_t samples, warm_up;
    uint32_t min_order, max_order;
    uint32_t max_parameter;
};

struct rice_tree {
    uint64_t sums[RICE_NODES];
    uint32_t bits[RICE_NODES]; /* only where they are counted */
    uint8_t parameters[RICE_NODES];
    uint32_t order_bits[MAX_PARTITION_ORDER + 1];
    uint32_t order_parameters[MAX_PARTITION_ORDER + 1]; /* a bit for each parameter in use */
};

/* Some decoders lack the 5-bit parameters, so audio of up to 16 bits does without. */
PORTABLE uint32_t rice_limit(uint32_t stream_depth)
{
    return stream_depth > 16 ? MAX_RICE : MAX_SHORT_RICE;
}

PORTABLE struct rice_shape make_rice_shape(uint32_t samples, uint32_t warm_up,
                                           uint32_t stream_depth, const struct effort *effort)
{
    /* Partitions are equal, and the first holds more than the warm-up. */
    uint32_t order = min_u32(effort->max_partition_order, trailing_zeros(samples));
    while (order > 0 && samples >> order <= warm_up)
        order--;
    uint32_t min_order = min_u32(order, effort->min_partition_order);
    while (order > min_order && samples >> order < effort->min_partition)
        order--;
    struct rice_shape shape = {samples, warm_up, min_order, order, rice_limit(stream_depth)};
    return shape;
}

PORTABLE uint64_t *rice_cells(struct rice_tree *tree, struct rice_shape shape)
{
    return tree->sums + (1U << shape.max_order);
}

PORTABLE uint32_t partition_samples(struct rice_shape shape, uint32_t order, uint32_t index)
{
    return (shape.samples >> order) - (index == 0 ? shape.warm_up : 0);
}

PORTABLE uint32_t capped_bits(uint64_t bits)
{
    return bits < MAX_NODE_BITS ? (uint32_t)bits : (uint32_t)MAX_NODE_BITS;
}

/* With the low bits of the residuals taken as even, the best parameter is log2(mean + 1/2). */
PORTABLE uint32_t likely_parameter(uint64_t sum, uint32_t count, uint32_t max_parameter)
{
    /* A float's exponent is the logarithm, and has no branch or slow instruction on the way. */
    float mean = (float)(int64_t)sum / (float)(int32_t)count + 0.5F;
    uint32_t bits;
    memcpy(&bits, &mean, sizeof bits);
    return min_u32(max_u32(bits >> 23, 127) - 127, max_parameter);
}

/* Within half a bit for each sample. */
PORTABLE uint32_t estimated_bits(uint64_t sum, uint32_t count, uint32_t parameter)
{
    uint64_t low_bits = (((uint64_t)count << parameter) - count) / 2;
    return capped_bits(count * (parameter + 1) + ((sum - low_bits) >> parameter));
}

/* A partition's sum, given those of the order above. */
PORTABLE uint64_t sum_partition(struct rice_tree *tree, struct rice_shape shape, uint32_t order,
                                size_t node)
{
    if (order < shape.max_order)
        tree->sums[node] = tree->sums[2 * node] + tree->sums[2 * node + 1];
    return tree->sums[node];
}

/* From each thread's share of the order's partitions. */
TEAM void total_order(struct rice_tree *tree, uint32_t order, uint32_t bits, uint32_t parameters)
{
    bits = team_sum(bits);
    parameters = team_or(parameters);
    uint32_t parameter_bits = parameters >> (MAX_SHORT_RICE + 1) ? 5 : 4;
    if (TEAM_LEADER) {
        tree->order_bits[order] = bits + 2 + 4 + (parameter_bits << order);
        tree->order_parameters[order] = parameters;
    }
}

/* Estimates every partition from the cells' sums. */
TEAM void estimate_partitions(struct rice_tree *tree, struct rice_shape shape)
{
    for (uint32_t order = shape.max_order + 1; order-- > shape.min_order;) {
        uint32_t bits = 0, parameters = 0;
        TEAM_SYNC();
        FOR_EACH_THREAD (i, 1U << order) {
            uint32_t node = (1U << order) + i, count = partition_samples(shape, order, i);
            uint64_t sum = sum_partition(tree, shape, order, node);
            uint32_t parameter = likely_parameter(sum, count, shape.max_parameter);
            tree->parameters[node] = (uint8_t)parameter;
            bits += estimated_bits(sum, count, parameter);
            parameters |= 1U << parameter;
        }
        total_order(tree, order, bits, parameters);
    }
    TEAM_SYNC();
}

/* After the estimate: a bit for each parameter that is worth counting exactly. */
PORTABLE uint32_t parameters_to_count(const struct rice_tree *tree, struct rice_shape shape)
{
    uint32_t likely = 0;
    for (uint32_t order = shape.min_order; order <= shape.max_order; order++)
        likely |= tree->order_parameters[order];
    return (likely | likely << 1 | likely >> 1) & ((2U << shape.max_parameter) - 1);
}

/*
 * Counts a partition with one parameter, from the sum of its residuals shifted right by that. The
 * parameters come in rising order. The first replaces the estimate, and total_orders follows the
 * last.
 */
PORTABLE void count_partition(struct rice_tree *tree, uint32_t node, uint32_t count,
                              uint32_t parameter, uint64_t sum, bool is_first)
{
    uint32_t bits = capped_bits(count * (parameter + 1) + sum);
    bool better = is_first || bits < tree->bits[node];
    tree->bits[node] = better ? bits : tree->bits[node];
    tree->parameters[node] = better ? (uint8_t)parameter : tree->parameters[node];
}

TEAM void total_orders(struct rice_tree *tree, struct rice_shape shape)
{
    for (uint32_t order = shape.min_order; order <= shape.max_order; order++) {
        uint32_t bits = 0, parameters = 0;
        FOR_EACH_THREAD (i, 1U << order) {
            bits += tree->bits[(1U << order) + i];
            parameters |= 1U << tree->parameters[(1U << order) + i];
        }
        total_order(tree, order, bits, parameters);
    }
    TEAM_SYNC();
}

/* Takes the predictor, with the cheapest partition order, if that beats the best so far. */
TEAM void keep_if_better(struct candidate *candidate, const struct predictor *predictor,
                         const struct rice_tree *tree, struct rice_shape shape)
{
    struct subframe_plan *best = &candidate->best;
    uint32_t order = shape.min_order;
    for (uint32_t other = order + 1; other <= shape.max_order; other++)
        if (tree->order_bits[other] < tree->order_bits[order])
            order = other;
    uint32_t bits =
        predictor_bits(predictor, candidate->depth, best->wasted) + tree->order_bits[order];
    bool better = bits < best->bits;
    TEAM_SYNC();

    if (better) {
        FOR_EACH_THREAD (i, 1U << order)
            best->rice[i] = tree->parameters[(1U << order) + i];
        copy_predictor(&best->predictor, predictor);
        if (TEAM_LEADER) {
            best->bits = bits;
            candidate->unpartitioned =
                bits - tree->order_bits[order] + tree->order_bits[shape.min_order];
            best->type = predictor->precision ? SUBFRAME_LPC : SUBFRAME_FIXED;
            best->partition_order = (uint8_t)order;
        }
    }
    TEAM_SYNC();
}

#endif
