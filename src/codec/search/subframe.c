/* Searches one candidate on the CPU: surveys it, solves predictors and costs them. */
#include "codec/search/subframe.h"

struct signal_memory cf_take_signal_memory(struct area *area, uint32_t block)
{
    struct signal_memory memory;
    memory.samples = cf_take_samples(area, block);
    memory.shifted = cf_take_samples(area, block);
    memory.residual = cf_take_array(area, block, sizeof(int32_t));
    memory.segment_lags =
        cf_take_array(area, divide_up(block, MIN_SEGMENT) * (MAX_ORDER + 1), sizeof(int64_t));
    return memory;
}

void cf_take_subframe_search(struct subframe_search *search, struct area *area, uint32_t block)
{
    search->windowed = cf_take_samples(area, block);
    search->segment_sums = cf_take_array(area, divide_up(block, MIN_SEGMENT), sizeof(uint64_t));
    search->segment_peaks = cf_take_array(area, divide_up(block, MIN_SEGMENT), sizeof(uint32_t));
    search->solver = cf_take_array(area, solver_size(MAX_ORDER, true), sizeof(double));
}

void cf_subframe_start(struct subframe_search *search, struct candidate *candidate,
                       struct signal_memory *memory, const uint8_t *pcm, uint32_t signal,
                       uint32_t count)
{
    const struct dsp *dsp = search->dsp;
    struct survey survey =
        cf_samples_load(dsp, &memory->samples, pcm, &search->params->format, signal, count);
    start_candidate(candidate, search->params, search->effort, signal, count, &survey);
    if (!candidate->active)
        return;

    uint32_t shift = analysis_shift(candidate);
    if (shift != 0) {
        for (uint32_t i = 0; i < count; i++)
            memory->shifted.wide[i] = memory->samples.wide[i] >> shift;
        cf_samples_set(dsp, &memory->shifted, count, ANALYSIS_BITS);
    }
    if (search->effort->fixed) {
        const struct samples *analysed = analysed_samples(candidate, memory);
        uint64_t sums[MAX_FIXED_ORDER + 1];
        dsp->fixed_sums(analysed->wide, count, analysed->magnitude, sums);
        choose_fixed_order(candidate, sums);
    }
}

/* From cells that sum the residuals shifted right by the parameter. */
static void count_partitions(struct rice_tree *tree, struct rice_shape shape, uint32_t parameter,
                             bool is_first)
{
    for (uint32_t order = shape.max_order + 1; order-- > shape.min_order;) {
        for (uint32_t i = 0; i < 1U << order; i++) {
            uint32_t node = (1U << order) + i;
            count_partition(tree, node, partition_samples(shape, order, i), parameter,
                            sum_partition(tree, shape, order, node), is_first);
        }
    }
}

static bool try_predictor(struct subframe_search *search, struct candidate *candidate,
                          const struct samples *samples, const struct predictor *predictor,
                          int32_t *residual)
{
    const struct dsp *dsp = search->dsp;
    if (!cf_samples_residual(dsp, samples, predictor, residual))
        return false;

    struct rice_tree *tree = &search->tree;
    struct rice_shape shape = make_rice_shape(candidate->samples, predictor->order,
                                              search->params->format.depth, search->effort);
    uint32_t length = shape.samples >> shape.max_order, cells = 1U << shape.max_order;
    dsp->sum_cells(residual, length, cells, 0, rice_cells(tree, shape));
    estimate_partitions(tree, shape);

    if (search->effort->exact_rice) {
        uint32_t wanted = parameters_to_count(tree, shape);
        for (uint32_t left = wanted; left != 0; left &= left - 1) {
            uint32_t parameter = trailing_zeros(left);
            dsp->sum_cells(residual, length, cells, parameter, rice_cells(tree, shape));
            count_partitions(tree, shape, parameter, left == wanted);
        }
        total_orders(tree, shape);
    }
    keep_if_better(candidate, predictor, tree, shape);
    return true;
}

bool cf_subframe_try(struct subframe_search *search, struct candidate *candidate,
                     struct signal_memory *memory, const struct predictor *predictor)
{
    return try_predictor(search, candidate, &memory->samples, predictor, memory->residual);
}

static void windowed_normal(struct subframe_search *search, const struct candidate *candidate,
                            const struct signal_memory *memory)
{
    struct window window = make_window(candidate, search->effort);
    search->dsp->window(memory->samples.wide, &window, search->windowed.wide);
    cf_samples_set(search->dsp, &search->windowed, window.samples, window.bits);

    int64_t lags[MAX_ORDER + 1];
    cf_samples_lags(search->dsp, &search->windowed, 0, window.samples, candidate->max_order, lags);
    normal_from_autocorrelation(search->solver, candidate->max_order, lags, &window);
}

void cf_subframe_pass(struct subframe_search *search, struct candidate *candidate,
                      struct signal_memory *memory, uint32_t pass)
{
    if (!candidate->active)
        return;
    if (candidate->max_order > 0) {
        if (pass == 0)
            windowed_normal(search, candidate, memory);
        else
            cf_weighted_normal(search, candidate, memory, pass);
        solve_predictors(candidate, search->params->format.depth, search->effort, pass,
                         search->solver);
    }

    /* The first trial is tried last, since the next pass takes its weights from that residual. */
    uint32_t before = candidate->best.bits;
    bool legal = false;
    for (uint32_t i = candidate->trial_count; i-- > 0;)
        legal = cf_subframe_try(search, candidate, memory, &candidate->trials[i]);
    candidate->active = legal && earns_another_pass(candidate, search->effort, pass, before);

    if (pass == 0 && fixed_may_win(candidate, search->effort)) {
        struct predictor fixed;
        make_fixed_predictor(&fixed, candidate->fixed_order);
        try_predictor(search, candidate, &memory->samples, &fixed, search->windowed.wide);
    }
}
