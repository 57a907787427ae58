/* Builds the weighted covariances of a candidate on the CPU. plan/normal.h has the method. */
#include "search/subframe.h"

/* Adds the term for a change of weight at the sample `x`. */
static void add_edge(double *normal, uint32_t order, const int32_t *x, double change)
{
    double history[MAX_ORDER];
    for (uint32_t i = 0; i < order; i++)
        history[i] = *(x - 1 - i);
    for (uint32_t row = 0; row < order; row++) {
        double scaled = change * history[row];
        for (uint32_t column = 0; column <= row; column++)
            *normal++ += scaled * history[column];
    }
}

/* Takes off the part of their weight that the outliers of one chunk give up. */
static void discount_outliers(double *normal, uint32_t order, const int32_t *x,
                              const int32_t *residual, uint32_t count, double level)
{
    int64_t sums[(MAX_ORDER + 1) * (MAX_ORDER + 2) / 2];
    uint32_t entries = triangle(order + 1);
    memset(sums, 0, entries * sizeof *sums);

    float threshold = outlier_threshold(level);
    for (uint32_t i = 0; i < count; i++) {
        int32_t discount = outlier_discount(fold(residual[i]), threshold);
        if (discount == 0)
            continue;
        int32_t lagged[MAX_ORDER + 1];
        for (uint32_t row = 0; row <= order; row++)
            lagged[row] = *(x + i - lag_of_row(row, order));
        int64_t *sum = sums;
        for (uint32_t row = 0; row <= order; row++) {
            int64_t scaled = discount * lagged[row];
            for (uint32_t column = 0; column <= row; column++)
                *sum++ += scaled * lagged[column];
        }
    }

    double weight = chunk_weight(level) / DISCOUNT_UNIT;
    for (uint32_t i = 0; i < entries; i++)
        normal[i] += weight * (double)sums[i];
}

void cf_weighted_normal(struct subframe_search *search, const struct candidate *candidate,
                        struct signal_memory *memory, uint32_t pass)
{
    const struct samples *samples = analysed_samples(candidate, memory);
    uint32_t order = candidate->max_order, length = search->effort->chunk;
    uint32_t whole = samples->count / length, chunks = divide_up(samples->count, length);
    search->dsp->sum_cells(memory->residual, length, whole, 0, search->chunk_sums);
    search->dsp->sum_cells(memory->residual + whole * length, samples->count % length,
                           chunks - whole, 0, search->chunk_sums + whole);

    double *normal = search->solver, first[MAX_ORDER + 1] = {0};
    double discounts[(MAX_ORDER + 1) * (MAX_ORDER + 2) / 2];
    uint32_t entries = triangle(order + 1);
    memset(normal, 0, entries * sizeof *normal);
    memset(discounts, 0, entries * sizeof *discounts);

    double weight = 0, total_weight = 0;
    for (uint32_t i = 0; i < chunks; i++) {
        struct chunk chunk = make_chunk(candidate, length, i, search->chunk_sums[i]);
        int64_t *lags = memory->chunk_lags + i * (order + 1);
        if (pass == 1)
            cf_samples_lags(search->dsp, samples, chunk.start, chunk.count, order, lags);

        const int32_t *x = samples->wide + chunk.start;
        double next = chunk_weight(chunk.level);
        add_edge(normal, order, x, next - weight);
        weight = next;
        total_weight += weight * chunk.count;
        for (uint32_t lag = 0; lag <= order; lag++)
            first[lag] += weight * (double)lags[lag];
        if (pass_is_robust(search->effort, pass))
            discount_outliers(discounts, order, x, memory->residual + chunk.start, chunk.count,
                              chunk.level);
    }
    add_edge(normal, order, samples->wide + samples->count, -weight);

    normal_from_edges(normal, candidate, first, total_weight);
    for (uint32_t i = 0; i < entries; i++)
        normal[i] -= discounts[i];
}
