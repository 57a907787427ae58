/* Builds the weighted covariances of a candidate on the CPU. plan/normal.h has the method. */
#include "codec/search/subframe.h"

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

void cf_weighted_normal(struct subframe_search *search, const struct candidate *candidate,
                        struct signal_memory *memory, uint32_t pass)
{
    const struct samples *samples = analysed_samples(candidate, memory);
    uint32_t order = candidate->max_order, length = search->effort->segment;
    uint32_t whole = samples->count / length, segments = divide_up(samples->count, length);
    search->dsp->sum_cells(memory->residual, length, whole, 0, search->segment_sums);
    search->dsp->sum_cells(memory->residual + whole * length, samples->count % length,
                           segments - whole, 0, search->segment_sums + whole);
    search->dsp->peaks(memory->residual, samples->count, length, search->segment_peaks);

    double *normal = search->solver, first[MAX_ORDER + 1] = {0};
    memset(normal, 0, triangle(order) * sizeof *normal);
    double weight = 0, total_weight = 0;
    for (uint32_t i = 0; i < segments; i++) {
        struct segment segment =
            make_segment(candidate, length, i, search->segment_sums[i], search->segment_peaks[i]);
        int64_t *lags = memory->segment_lags + i * (order + 1);
        if (pass == 1)
            cf_samples_lags(search->dsp, samples, segment.start, segment.count, order, lags);

        const int32_t *x = samples->wide + segment.start;
        add_edge(normal, order, x, segment.weight - weight);
        weight = segment.weight;
        total_weight += weight * segment.count;
        for (uint32_t lag = 0; lag <= order; lag++)
            first[lag] += weight * (double)lags[lag];
    }
    add_edge(normal, order, samples->wide + samples->count, -weight);

    normal_from_edges(normal, candidate, first, total_weight);
}
