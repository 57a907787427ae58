/*
 * Each vector routine against its plain C twin, at the extremes of its range. Built for each set.
 */
#include "codec/dsp/samples.h"
#include "pipeline/cpu_backend.h"
#include "tests/support/any_frame.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    LONGEST = 65535
};

static const uint32_t lengths[] = {1, 4, 5, 15, 16, 17, 31, 33, 64, 255, 257, 1152, 4096, LONGEST};

enum {
    LENGTHS = sizeof lengths / sizeof *lengths,
    CASES = LENGTHS * SIGNAL_KINDS,
    SHORT_CASES = CASES - SIGNAL_KINDS /* the longest only test that sums do not overflow */
};

static const struct dsp *const plain = &cf_dsp_c, *fast;
static struct samples input;
static int32_t *expected, *found;
static void *memory;

static void lay_out(struct area *area)
{
    input = cf_take_samples(area, LONGEST);
    expected = cf_take_array(area, LONGEST, sizeof(int32_t));
    found = cf_take_array(area, LONGEST, sizeof(int32_t));
}

static void allocate(void)
{
    struct area area = {0};
    lay_out(&area);
    memory = cf_area_allocate(&area);
    lay_out(&area);
}

static void release(void)
{
    free(memory);
}

/* Loads a case's signal, with rubbish behind it that no routine may count. */
static uint32_t load_case(int index, uint32_t depth)
{
    struct pcm_format format = {1, depth, 44100};
    uint32_t count = lengths[index / SIGNAL_KINDS];
    uint8_t *pcm = make_signal((enum signal_kind)(index % SIGNAL_KINDS), &format, count, depth);
    plain->load_signal(pcm, &format, 0, 0, count, input.wide);
    cf_samples_set(plain, &input, count, depth - 1);
    memset(input.wide + count, 0x7B, DSP_MARGIN * sizeof *input.wide);
    memset(input.narrow + count, 0x7B, DSP_MARGIN * sizeof *input.narrow);
    free(pcm);
    return count;
}

#define assert_same(a, b, count) ck_assert(memcmp(a, b, (count) * sizeof *(a)) == 0)

START_TEST(load_signal_and_narrow)
{
    uint32_t count = lengths[_i / SIGNAL_KINDS];
    for (uint32_t variant = 0; variant < 12; variant++) {
        struct pcm_format format = {1 + variant % 3, 8 + variant / 3 * 8, 44100};
        uint8_t *pcm = make_signal((enum signal_kind)(_i % SIGNAL_KINDS), &format, count, variant);
        for (uint32_t signal = 0; signal < (format.channels == 2 ? 4 : format.channels); signal++) {
            uint32_t shift = (uint32_t)_i % 3;
            struct survey a = plain->load_signal(pcm, &format, signal, shift, count, expected);
            struct survey b = fast->load_signal(pcm, &format, signal, shift, count, found);
            assert_same(&a, &b, 1);
            assert_same(expected, found, count);
        }
        free(pcm);
    }
    load_case(_i, 16);
    fast->narrow(input.wide, count, (int16_t *)found);
    assert_same(input.narrow, found, count);
}
END_TEST

START_TEST(fixed_sums_and_window)
{
    for (uint32_t depth = 4; depth <= 32; depth += 7) {
        uint32_t count = load_case(_i, depth);
        struct candidate candidate = {.samples = count, .magnitude = (uint8_t)(depth - 1)};
        struct window window =
            make_window(&candidate, &(struct effort){.taper = (uint8_t)(3 * depth)});
        plain->window(input.wide, &window, expected);
        fast->window(input.wide, &window, found);
        assert_same(expected, found, count);

        uint64_t a[MAX_FIXED_ORDER + 1], b[MAX_FIXED_ORDER + 1];
        if (depth - 1 <= ANALYSIS_BITS) {
            plain->fixed_sums(input.wide, count, depth - 1, a);
            fast->fixed_sums(input.wide, count, depth - 1, b);
            assert_same(a, b, MAX_FIXED_ORDER + 1);
        }
    }
}
END_TEST

START_TEST(lags)
{
    int64_t a[MAX_ORDER + 1], b[MAX_ORDER + 1];
    uint32_t count = load_case(_i, 16);
    for (uint32_t order = 2; order <= MAX_ORDER; order += 5) {
        plain->lags_narrow(input.narrow, count, order, a);
        fast->lags_narrow(input.narrow, count, order, b);
        assert_same(a, b, order + 1);
    }

    load_case(_i, count < LONGEST ? ANALYSIS_BITS + 1 : WIDE_BITS + 1);
    for (uint32_t order = 2; order <= MAX_ORDER; order += 5) {
        plain->lags_wide(input.wide, count, order, a);
        fast->lags_wide(input.wide, count, order, b);
        assert_same(a, b, order + 1);
    }
}
END_TEST

static struct predictor random_predictor(uint64_t *random, uint32_t order, uint32_t precision)
{
    struct predictor predictor = {.order = (uint8_t)order, .precision = (uint8_t)precision};
    predictor.shift = (uint8_t)(next_random(random) % (MAX_SHIFT + 1));
    bool lowest = next_random(random) % 2;
    for (uint32_t i = 0; i < order; i++)
        predictor.coefficients[i] =
            (int16_t)((lowest ? INT32_MIN : (int32_t)next_random(random)) >> (32 - precision));
    return predictor;
}

START_TEST(residuals)
{
    uint64_t random = (uint64_t)_i;
    uint32_t count = load_case(_i, 16);
    for (uint32_t order = 0; order <= MAX_ORDER && order < count; order++) {
        struct predictor predictor = random_predictor(&random, order, MAX_PRECISION);
        for (uint32_t precision = MAX_PRECISION; !fits_32_bits(&predictor, 15); precision--)
            predictor = random_predictor(&random, order, precision);
        plain->residual_narrow(input.narrow, count, &predictor, expected);
        fast->residual_narrow(input.narrow, count, &predictor, found);
        assert_same(expected + order, found + order, count - order);
    }

    load_case(_i, 32 - (uint32_t)_i % 3 * 4);
    for (uint32_t order = 0; order <= MAX_ORDER && order < count; order++) {
        struct predictor predictor = random_predictor(&random, order, 2 + order * 5 % 14);
        bool legal = plain->residual_wide(input.wide, count, &predictor, expected);
        ck_assert_int_eq(fast->residual_wide(input.wide, count, &predictor, found), legal);
        assert_same(expected + order, found + order, legal ? count - order : 0);
    }
}
END_TEST

START_TEST(the_limits_of_a_legal_residual)
{
    static const struct {
        int32_t before, sample;
        bool legal;
    } pairs[] = {{0, INT32_MAX, true},
                 {-1, INT32_MAX, false},
                 {0, -INT32_MAX, true},
                 {1, -INT32_MAX, false},
                 {2, -INT32_MAX, false}};
    struct predictor previous = {{8}, 1, 3, 5};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        input.wide[_i] = pairs[i].before;
        input.wide[_i + 1] = pairs[i].sample;
        ck_assert_int_eq(fast->residual_wide(input.wide, (uint32_t)_i + 2, &previous, found),
                         pairs[i].legal);
    }
}
END_TEST

START_TEST(sum_cells)
{
    uint64_t a[MAX_PARTITIONS], b[MAX_PARTITIONS];
    for (uint32_t depth = 8; depth <= 32; depth += 4) {
        uint32_t count = load_case(_i, depth);
        for (uint32_t cells = 1; cells <= MAX_PARTITIONS && cells <= count; cells = 3 * cells + 1) {
            uint32_t shift = cells % 2 ? 0 : depth / 4;
            plain->sum_cells(input.wide, count / cells, cells, shift, a);
            fast->sum_cells(input.wide, count / cells, cells, shift, b);
            assert_same(a, b, cells);
        }
    }
}
END_TEST

START_TEST(peaks)
{
    for (uint32_t depth = 8; depth <= 32; depth += 24) {
        uint32_t count = load_case(_i, depth), length = depth == 8 ? 64 : 128;
        plain->peaks(input.wide, count, length, (uint32_t *)expected);
        fast->peaks(input.wide, count, length, (uint32_t *)found);
        assert_same(expected, found, divide_up(count, length));
    }
}
END_TEST

START_TEST(put_residual)
{
    for (uint32_t depth = 4; depth <= 32; depth += 4) {
        uint32_t count = load_case(_i, depth);
        for (uint32_t under = 0; under <= 8 && under <= depth; under += 2) {
            uint32_t parameter = min_u32(depth - under, MAX_RICE);
            struct bit_writer a = {(uint8_t *)expected, 5, 3}, b = {(uint8_t *)found, 5, 3};
            plain->put_residual(&a, input.wide, count, parameter);
            fast->put_residual(&b, input.wide, count, parameter);
            ck_assert_uint_eq(a.count, b.count);
            ck_assert_int_eq(a.next - (uint8_t *)expected, b.next - (uint8_t *)found);
            assert_same((uint8_t *)expected, found, (size_t)(a.next - (uint8_t *)expected));
        }
    }
}
END_TEST

START_TEST(crc16_and_md5)
{
    uint8_t *data = make_signal(NOISE, &(struct pcm_format){1, 8, 1}, 4096, 1);
    for (size_t size = 0; size <= 300; size++)
        ck_assert_uint_eq(fast->crc16(data + 4096 - size, size),
                          plain->crc16(data + 4096 - size, size));

    uint32_t a[MAX_LANES][4], b[MAX_LANES][4], *states[MAX_LANES];
    const uint8_t *starts[MAX_LANES];
    memcpy(a, data, sizeof a);
    memcpy(b, data, sizeof b);
    for (uint32_t lane = 0; lane < fast->lanes; lane++) {
        starts[lane] = data + 101 * lane;
        plain->md5_blocks((uint32_t *[]){a[lane]}, &starts[lane], 9);
        states[lane] = b[lane];
    }
    fast->md5_blocks(states, starts, 9);
    plain->md5_blocks((uint32_t *[]){a[1]}, &starts[1], 9);
    fast->md5_alone(&states[1], &starts[1], 9);
    assert_same(a, b, MAX_LANES);
    free(data);
}
END_TEST

START_TEST(checksum)
{
    uint32_t size = lengths[_i] + 64 * (uint32_t)_i;
    uint8_t *data = make_signal(NOISE, &(struct pcm_format){1, 8, 1}, size, 1);
    ck_assert_uint_eq(fast->checksum(data, size), plain->checksum(data, size));
    free(data);
}
END_TEST

/* Each parameter, with every length of a run of zeros at every place in a group of codes. */
START_TEST(read_residual)
{
    enum {
        CODES = 61,
        BYTES = 1024
    };
    uint32_t parameter = (uint32_t)_i;
    uint64_t random = parameter;
    for (uint32_t trial = 0; trial < 70 * 10; trial++) {
        uint8_t data[BYTES + READER_SLACK] = {0};
        uint32_t start = trial % 8, position = start;
        struct bit_writer writer = {data, 0, start};
        for (uint32_t i = 0; i < CODES; i++) {
            uint32_t zeros = i == 5 + trial % 10 ? trial / 10 : 0;
            zeros = min_u32(zeros, (UINT32_MAX >> parameter) - 1);
            uint32_t code = (uint32_t)next_random(&random) % (1U << parameter);
            uint32_t folded = zeros << parameter | code;
            expected[i] = unfold(folded);
            put_rice(&writer, folded, parameter);
            position += zeros + 1 + parameter;
        }
        struct bit_reader reader = {data, start, (position + 7) / 8 * 8};
        fast->read_residual(&reader, parameter, found, CODES);
        assert_same(expected, found, CODES);
        ck_assert_uint_eq(reader.position, position);
    }
}
END_TEST

/* On valid frames of every kind. tests/fuzz/decoder.c also has damaged ones. */
START_TEST(the_decoders_routines)
{
    uint64_t random = (uint64_t)_i;
    struct span_shape shape = any_shape(&random);
    struct span *span = any_frames(&shape, &random);
    size_t size = span_pcm_size(span);
    uint8_t *original = memcpy(malloc(size), span->pcm, size);
    const struct dsp *const twins[] = {plain, fast};
    for (size_t i = 0; i < 2; i++) {
        struct coder coder = {.dsp = twins[i]};
        memset(span->pcm, 0x55, size);
        ck_assert_int_eq(cf_coder_run(&coder, STAGE_DECODE, span), CUFLAC_OK);
        assert_same(original, span->pcm, size);
        cf_coder_release(&coder);
    }
    free(original);
    free(span);
}
END_TEST

START_TEST(weigh)
{
    uint32_t length = load_case(_i, _i % 2 ? 32 : 16) / 8 * 4, lead = length / 3;
    struct weighting filter = {lead, length - lead, {0.05F, 0.33F}, {3e-5F, 0.011F}, 0.03F, 0.26F};
    const int32_t *samples[MAX_LANES];
    struct piece alone, together[MAX_LANES];
    for (uint32_t lane = 0; lane < fast->lanes; lane++)
        samples[lane] = input.wide + lane * length / MAX_LANES;
    fast->weigh(&filter, samples, together);
    for (uint32_t lane = 0; lane < fast->lanes; lane++) {
        plain->weigh(&filter, samples + lane, &alone);
        ck_assert_double_eq(together[lane].energy, alone.energy);
        ck_assert_uint_eq(together[lane].peak, alone.peak);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    if (cf_cpu_instruction_set() < TESTED_SET)
        skip_suite("this processor lacks the instruction set");
    skip_under_thread_sanitizer("one thread leaves ThreadSanitizer nothing to find");
    fast = cf_dsp(TESTED_SET);
    tcase_add_checked_fixture(tests, allocate, release);
    tcase_add_loop_test(tests, load_signal_and_narrow, 0, SHORT_CASES);
    tcase_add_loop_test(tests, fixed_sums_and_window, 0, CASES);
    tcase_add_loop_test(tests, lags, 0, CASES);
    tcase_add_loop_test(tests, residuals, 0, SHORT_CASES);
    tcase_add_loop_test(tests, the_limits_of_a_legal_residual, 0, 18);
    tcase_add_loop_test(tests, sum_cells, 0, CASES);
    tcase_add_loop_test(tests, peaks, 0, SHORT_CASES);
    tcase_add_loop_test(tests, put_residual, 0, SHORT_CASES);
    tcase_add_test(tests, crc16_and_md5);
    tcase_add_loop_test(tests, read_residual, 0, 31);
    tcase_add_loop_test(tests, checksum, 0, LENGTHS);
    tcase_add_loop_test(tests, the_decoders_routines, 0, 200);
    tcase_add_loop_test(tests, weigh, 0, SHORT_CASES);
}
