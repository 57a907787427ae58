/* The search's arithmetic, against slow and obvious ways to the same answers. */
#include "codec/frame/frame.h"
#include "codec/plan/rice.h"
#include "codec/plan/solve.h"
#include "codec/search/boundaries.h"
#include "codec/search/subframe.h"
#include "tests/support/spans.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

START_TEST(the_logarithm_is_close)
{
    for (int i = -3000; i < 3000; i++) {
        double value = pow(1.0137, i);
        ck_assert_double_eq_tol(log_two(value), log2(value), 1e-7);
    }
}
END_TEST

START_TEST(fixed_predictors_are_the_formats)
{
    static const int16_t expected[][4] = {{0}, {1}, {2, -1}, {3, -3, 1}, {4, -6, 4, -1}};
    struct predictor predictor;
    make_fixed_predictor(&predictor, (uint32_t)_i);
    ck_assert_mem_eq(predictor.coefficients, expected[_i], sizeof expected[_i]);
}
END_TEST

/* A signal as the CPU's search holds it, with the steps' memory. */
struct bench {
    struct search_params params;
    struct subframe_search search;
    struct signal_memory memory;
    struct candidate candidate;
    void *area;
};

static void lay_out(struct bench *bench, struct area *area, uint32_t samples)
{
    cf_take_subframe_search(&bench->search, area, samples);
    bench->memory = cf_take_signal_memory(area, samples);
}

static struct bench *start_bench(int32_t level, enum signal_kind kind, uint32_t samples)
{
    struct bench *bench = calloc(1, sizeof *bench);
    struct area area = {0};
    lay_out(bench, &area, samples);
    bench->area = cf_area_allocate(&area);
    lay_out(bench, &area, samples);

    struct search_request request = level_request(level);
    bench->params = params_for(&request, &(struct pcm_format){1, 16, 44100});
    bench->search.dsp = &cf_dsp_c;
    bench->search.params = &bench->params;
    bench->search.effort = &bench->params.final;
    uint8_t *pcm = make_signal(kind, &bench->params.format, samples, 3);
    cf_subframe_start(&bench->search, &bench->candidate, &bench->memory, pcm, 0, samples);
    cf_subframe_pass(&bench->search, &bench->candidate, &bench->memory, 0);
    free(pcm);
    return bench;
}

static void end_bench(struct bench *bench)
{
    free(bench->area);
    free(bench);
}

static double weight_at(const struct bench *bench, uint32_t sample)
{
    uint32_t length = bench->params.final.segment, index = sample / length;
    return make_segment(&bench->candidate, length, index, bench->search.segment_sums[index],
                        bench->search.segment_peaks[index])
        .weight;
}

START_TEST(edge_terms_give_the_weighted_covariances)
{
    struct bench *bench = start_bench(8, _i ? BURSTS : NOTES, 3000);
    cf_weighted_normal(&bench->search, &bench->candidate, &bench->memory, 1);
    uint32_t order = bench->candidate.max_order;
    const int32_t *x = bench->memory.samples.wide;
    const double *normal = bench->search.solver;
    for (uint32_t row = 0; row <= order; row++) {
        for (uint32_t column = 0; column <= row; column++) {
            double sum = 0;
            for (uint32_t i = order; i < 3000; i++)
                sum += weight_at(bench, i) * x[i - lag_of_row(row, order)] *
                       x[i - lag_of_row(column, order)];
            ck_assert_double_eq_tol(normal[triangle(row) + column], sum, 1e-11 * normal[0]);
        }
    }
    end_bench(bench);
}
END_TEST

/* The weighted squared error of coefficients, straight from the normal equations. */
static double error_of(const double *normal, uint32_t order, const double *coefficients,
                       double scale)
{
    double error = 0;
    for (uint32_t i = 0; i <= order; i++)
        for (uint32_t j = 0; j <= order; j++)
            error += normal[triangle(max_u32(i, j)) + min_u32(i, j)] *
                     (i < order ? coefficients[i] / scale : -1) *
                     (j < order ? coefficients[j] / scale : -1);
    return error;
}

START_TEST(rounding_reports_its_true_error_and_reduction_lowers_it)
{
    enum {
        ORDER = 12
    };
    struct bench *bench = start_bench(8, NOTES, 4096);
    cf_weighted_normal(&bench->search, &bench->candidate, &bench->memory, 1);
    const double *normal = bench->search.solver;
    double rows[(ORDER + 1) * (ORDER + 2) / 2], spare[2 * ORDER], coefficients[ORDER];
    float basis[ORDER * ORDER];
    memcpy(rows, normal, sizeof rows);
    ck_assert_uint_eq(factor_normal(rows, ORDER, spare), ORDER);

    struct lattice lattice = {ORDER, rows, rows + triangle(ORDER), NULL, spare};
    round_to_lattice(&lattice, 1e12, coefficients);
    double least = error_of(normal, ORDER, coefficients, 1e12), totals[2] = {0};
    for (int reduced = 0; reduced < 2; reduced++) {
        for (int32_t shift = 4; shift < 10; shift++) {
            double scale = power_of_two(shift);
            double added = round_to_lattice(&lattice, scale, coefficients);
            ck_assert_double_eq_tol(error_of(normal, ORDER, coefficients, scale), least + added,
                                    1e-5 * least);
            totals[reduced] += added * scale * scale;
        }
        reduce_lattice(&lattice, basis, 0.75);
    }
    ck_assert_double_lt(totals[1], totals[0] / 2);
    end_bench(bench);
}
END_TEST

START_TEST(an_autocorrelation_factors_as_its_whole_matrix_does)
{
    enum {
        ORDER = 9,
        ENTRIES = (ORDER + 1) * (ORDER + 2) / 2
    };
    double whole[ENTRIES], last_row[ENTRIES] = {0}, spare[2 * ORDER];
    for (uint32_t row = 0; row <= ORDER; row++) {
        for (uint32_t column = 0; column <= row; column++) {
            double lag = fabs((double)lag_of_row(row, ORDER) - lag_of_row(column, ORDER));
            whole[triangle(row) + column] = pow(0.9, lag) * cos(0.7 * lag);
        }
    }
    memcpy(last_row + triangle(ORDER), whole + triangle(ORDER), (ORDER + 1) * sizeof *whole);
    ck_assert_uint_eq(factor_normal(whole, ORDER, spare), ORDER);
    ck_assert_uint_eq(factor_autocorrelation(last_row, ORDER, spare), ORDER);
    for (uint32_t i = 0; i < ENTRIES; i++)
        ck_assert_double_eq_tol(last_row[i], whole[i], 1e-12);
}
END_TEST

static uint64_t fewest_rice_bits(const int32_t *residual, uint32_t count)
{
    uint64_t fewest = UINT64_MAX;
    for (uint32_t parameter = 0; parameter <= MAX_SHORT_RICE; parameter++) {
        uint64_t bits = 4;
        for (uint32_t i = 0; i < count; i++)
            bits += (fold(residual[i]) >> parameter) + 1 + parameter;
        fewest = bits < fewest ? bits : fewest;
    }
    return fewest;
}

START_TEST(exact_counting_finds_the_best_partitions)
{
    struct bench *bench = start_bench(9, (enum signal_kind[]){NOTES, BURSTS, CLICKS}[_i], 4096);
    const struct subframe_plan *best = &bench->candidate.best;
    uint32_t warm_up = best->predictor.order;
    int32_t *residual = bench->memory.residual;
    ck_assert(cf_samples_residual(&cf_dsp_c, &bench->memory.samples, &best->predictor, residual));

    uint64_t fewest = UINT64_MAX;
    for (uint32_t length = 4096; length >= 16; length /= 2) {
        uint64_t bits = 6 + fewest_rice_bits(residual + warm_up, length - warm_up);
        for (uint32_t start = length; start < 4096; start += length)
            bits += fewest_rice_bits(residual + start, length);
        fewest = bits < fewest ? bits : fewest;
    }
    ck_assert_uint_eq(best->bits, fewest + predictor_bits(&best->predictor, bench->candidate.depth,
                                                          best->wasted));
    end_bench(bench);
}
END_TEST

/* Chooses boundaries by made-up costs, within the memory that is promised. Free the frames. */
static struct search_job choose(const struct search_params *params, uint32_t samples,
                                uint32_t (*cost)(const struct proposal *, uint64_t *),
                                uint64_t state)
{
    uint32_t most = max_frames(params, samples);
    struct search_job job = {.samples = samples, .frames = malloc(most * sizeof *job.frames)};
    void *memory = malloc(cf_boundaries_bytes(params, samples));
    struct boundaries boundaries = cf_boundaries_start(params, &job, memory);
    uint32_t rounds = 0;
    for (; cf_boundaries_propose(&boundaries); rounds++) {
        ck_assert_uint_le(boundaries.count - boundaries.first, PROPOSALS_PER_FRAME * most);
        for (uint32_t i = boundaries.first; i < boundaries.count; i++)
            boundaries.proposals[i].bits = cost(&boundaries.proposals[i], &state);
    }
    ck_assert_uint_eq(rounds, 1 + nudge_count(params));
    free(memory);
    return job;
}

/* A block's one predictor suits its longer part, and the other part's samples cost a bit more. */
static uint32_t cost_across(const struct proposal *block, uint64_t *change)
{
    uint32_t end = block->start + block->samples, at = (uint32_t)*change;
    return 1000 + (block->start < at && at < end ? 100 * min_u32(at - block->start, end - at) : 0);
}

START_TEST(boundaries_find_a_change)
{
    struct search_request request = level_request(11);
    struct search_params params = params_for(&request, &(struct pcm_format){1, 16, 44100});
    uint32_t change = BOUNDARY_STEP * (101 + 17 * (uint32_t)_i);
    struct search_job job = choose(&params, 33000, cost_across, change);
    ck_assert_uint_eq(job.frame_count, 2);
    ck_assert_uint_eq(job.frames[0].samples, change);
    free(job.frames);
}
END_TEST

/* As from a faulty GPU. Half of the time, short blocks are cheap. */
static uint32_t any_cost(const struct proposal *block, uint64_t *random)
{
    uint32_t cost = (uint32_t)next_random(random);
    return cost & 1 ? cost : block->samples * block->samples;
}

START_TEST(any_costs_give_sound_frames)
{
    struct search_request request = level_request(9 + _i % 3);
    struct search_params params =
        params_for(&request, &(struct pcm_format){1, 16, _i % 2 ? 44100 : 96000});
    uint64_t random = (uint64_t)_i;
    uint32_t samples =
        _i < 6 ? params.span : 1 + (uint32_t)next_random(&random) % (params.span >> _i / 12);
    struct search_job job = choose(&params, samples, any_cost, random);
    ck_assert(cf_frames_are_sound(&params, &job));
    ck_assert_uint_ge(job.frames[job.frame_count - 1].samples, min_u32(samples, params.grid));
    free(job.frames);
}
END_TEST

START_TEST(leaving_the_subset_needs_lax)
{
    struct search_request request = level_request(_i == 0 ? 11 : 8);
    request.lax = false;
    request.block_size = _i == 1 ? 4609 : CUFLAC_AUTO;
    request.max_lpc_order = _i == 2 ? 13 : CUFLAC_AUTO;
    request.max_partition_order = _i == 3 ? 9 : CUFLAC_AUTO;
    struct search_params params;
    struct error error;
    ck_assert_int_eq(
        cf_search_params(&request, &(struct pcm_format){2, 16, 48000}, &params, &error),
        CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(error.cause, CUFLAC_CAUSE_OUTSIDE_SUBSET);
}
END_TEST

START_TEST(a_default_block_is_under_an_eighth_of_a_second)
{
    static const uint32_t rates[] = {1, 8000, 16000, 22050, 32000, 40000, 44100, 192000};
    static const uint32_t blocks[] = {1024, 1024, 1024, 2048, 2048, 4096, 4096, 4096};
    for (int32_t level = 0; level <= 8; level++) {
        struct search_request request = level_request(level);
        struct search_params params = params_for(&request, &(struct pcm_format){1, 16, rates[_i]});
        ck_assert_uint_eq(params.max_block, level < 3 ? 1152 : blocks[_i]);
        ck_assert(!params.variable_blocks);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_logarithm_is_close);
    tcase_add_loop_test(tests, fixed_predictors_are_the_formats, 0, MAX_FIXED_ORDER + 1);
    tcase_add_loop_test(tests, edge_terms_give_the_weighted_covariances, 0, 2);
    tcase_add_test(tests, rounding_reports_its_true_error_and_reduction_lowers_it);
    tcase_add_test(tests, an_autocorrelation_factors_as_its_whole_matrix_does);
    tcase_add_loop_test(tests, exact_counting_finds_the_best_partitions, 0, 3);
    tcase_add_loop_test(tests, boundaries_find_a_change, 0, 20);
    tcase_add_loop_test(tests, any_costs_give_sound_frames, 0, 120);
    tcase_add_loop_test(tests, a_default_block_is_under_an_eighth_of_a_second, 0, 8);
    tcase_add_loop_test(tests, leaving_the_subset_needs_lax, 0, 4);
}
