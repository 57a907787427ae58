/* The pipeline with a stand-in device, which works on the CPU and fails in every way there is. */
#include "codec/plan/portable.h"
#include "os/clock.h"
#include "pipeline/balance.h"
#include "tests/support/spans.h"
#include "tests/support/streams.h"
#include "tests/support/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SAMPLES = 300000,
    HOURS_OF_BYTES = 2000000000
};

enum fault {
    NO_FAULT,
    NO_DRIVER,
    OLD_DRIVER,
    UNSUPPORTED_CARD,
    NO_MEMORY,
    ERROR_IN_MID_JOB,
    RANDOM_PLANS,
    WRONG_COEFFICIENT,
    WRONG_LENGTH,
    FAULTS
};

static const char *const causes[FAULTS] = {
    [NO_DRIVER] = "no driver",
    [OLD_DRIVER] = "old driver",
    [UNSUPPORTED_CARD] = "unsupported card",
    [NO_MEMORY] = "out of memory",
    [ERROR_IN_MID_JOB] = "launch failed",
    [RANDOM_PLANS] = "make no sense",
    [WRONG_COEFFICIENT] = "make no sense",
    [WRONG_LENGTH] = "make no sense",
};

static enum fault fault;
static double seconds_a_span; /* that the stand-in sleeps */
static atomic_uint opens, closes, device_spans, warnings;
static pthread_t caller;

static cuflac_status open_device(int32_t number, void *memory, size_t size, void **state,
                                 struct error *error)
{
    (void)number;
    (void)memory;
    (void)size;
    opens++;
    if (fault >= NO_DRIVER && fault <= NO_MEMORY)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", causes[fault]);
    *state = &fault;
    return CUFLAC_OK;
}

static void close_device(void *state)
{
    (void)state;
    closes += pthread_equal(pthread_self(), caller) ? 100 : 1; /* its device is not ours to set */
}

static void spoil(struct search_job *job)
{
    uint64_t random = 1;
    for (size_t i = 0; fault == RANDOM_PLANS && i < 2 * sizeof *job->subframes; i++)
        ((uint8_t *)job->subframes)[i] = (uint8_t)next_random(&random);
    for (size_t i = 0; fault == WRONG_COEFFICIENT && i < job->frame_count; i++)
        job->subframes[2 * i].predictor.coefficients[0] = 0;
    if (fault == WRONG_LENGTH)
        job->frames[0].samples = UINT32_MAX;
}

static double cpu_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static cuflac_status run(void *state, uint32_t thread, const struct span_batch *batch,
                         struct error *error)
{
    (void)state;
    (void)thread;
    if (fault == ERROR_IN_MID_JOB)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", causes[fault]);
    for (uint32_t i = 0; i < batch->count; i++) {
        ck_assert_int_eq(run_on_cpu(batch->stages, batch->spans[i]), CUFLAC_OK);
        spoil(&batch->spans[i]->job);
        batch->spans[i]->device_sums = batch->spans[i]->host_sums;
        batch->spans[i]->device_verdict = VERDICT_SOUND;
        device_spans++;
        double end = cpu_seconds(CLOCK_THREAD_CPUTIME_ID) + seconds_a_span;
        while (cpu_seconds(CLOCK_THREAD_CPUTIME_ID) < end)
            continue;
    }
    return CUFLAC_OK;
}

static struct backend stand_in = {.threads = 3,
                                  .batch_bytes = 32 << 20,
                                  .verified_samples = 8 << 20,
                                  .open = open_device,
                                  .close = close_device,
                                  .run = run};

static void note_warning(void *user, const struct error *warning)
{
    (void)user;
    warnings += causes[fault] && strstr(warning->message, causes[fault]) ? 1 : 100;
}

static struct encoded encode(int32_t backend, uint32_t threads, uint64_t announced_bytes)
{
    struct search_request request = level_request(seconds_a_span > 0 ? 10 : 8);
    request.block_size = 256; /* for many spans */
    struct search_params params = params_for(&request, &(struct pcm_format){2, 16, 1});
    struct span_shape shape = cf_encoding_shape(&params, STAGE_LIBFLAC);
    struct pipeline_options options = {threads, backend, 0, {note_warning, NULL}, &stand_in};
    struct pipeline *pipeline;
    struct error error;
    ck_assert_int_eq(cf_pipeline_new(&options, &pipeline, &error), CUFLAC_OK);
    cf_pipeline_expect(pipeline, &shape, announced_bytes);
    cf_pipeline_await_devices(pipeline, &error);
    struct encoded encoded =
        encode_notes(pipeline, &shape, seconds_a_span > 0 ? 4 * SAMPLES : SAMPLES);
    cf_pipeline_free(pipeline);
    free(encoded.data);
    return encoded;
}

static void reset(void)
{
    opens = closes = device_spans = warnings = 0;
    stand_in.stages = STAGE_SEARCH;
    fault = NO_FAULT;
    seconds_a_span = 0;
    caller = pthread_self();
}

START_TEST(auto_finishes_on_the_cpu_with_one_warning_and_the_same_bytes)
{
    fault = (enum fault)(_i / 2);
    struct encoded expected = encode(CUFLAC_BACKEND_CPU, 2, HOURS_OF_BYTES);
    ck_assert_uint_eq(opens, 0);

    struct encoded found = encode(CUFLAC_BACKEND_AUTO, _i % 2 ? 3 : 1, HOURS_OF_BYTES);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(warnings, fault != NO_FAULT);
    ck_assert_uint_eq(closes, fault == NO_FAULT || fault > NO_MEMORY);
    ck_assert_int_eq(found.device_frames > 0, fault == NO_FAULT);
}
END_TEST

START_TEST(cuda_fails_with_the_cause)
{
    fault = (enum fault)(_i / 2);
    struct encoded found = encode(CUFLAC_BACKEND_CUDA, _i % 2 ? 3 : 1, 0);
    ck_assert_int_eq(found.error.status, CUFLAC_ERROR_DEVICE);
    ck_assert_ptr_nonnull(strstr(found.error.message, causes[fault]));
    ck_assert_uint_eq(warnings, 0);
}
END_TEST

START_TEST(with_cuda_wrong_plans_are_made_again_by_the_cpu)
{
    struct encoded expected = encode(CUFLAC_BACKEND_CUDA, 2, 0);
    ck_assert_uint_eq(expected.device_frames, divide_up(SAMPLES, 256));
    fault = (enum fault)_i;
    struct encoded found = encode(CUFLAC_BACKEND_CUDA, 2, 0);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(warnings, 1);
}
END_TEST

START_TEST(a_device_that_runs_libflac_gets_each_span_a_second_time)
{
    struct encoded expected = encode(CUFLAC_BACKEND_CUDA, 2, 0);
    uint32_t spans = atomic_exchange(&device_spans, 0);
    stand_in.stages |= STAGE_LIBFLAC;
    struct encoded found = encode(CUFLAC_BACKEND_CUDA, _i ? 3 : 1, 0);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(device_spans, (uintmax_t)2 * spans);
    ck_assert_uint_eq(warnings, 0);
}
END_TEST

START_TEST(a_short_job_never_starts_the_device)
{
    ck_assert_int_eq(encode(CUFLAC_BACKEND_AUTO, 2, 40 << 20).error.status, CUFLAC_OK);
    ck_assert_uint_eq(opens, 0);
}
END_TEST

/*
 * The device takes half as long for one of the 37 spans as the CPU does for all. Other tests share
 * the cores, so that is CPU time, and the result is counted in spans.
 */
START_TEST(a_slow_device_is_given_next_to_nothing)
{
    uint32_t threads = 1 + (uint32_t)_i % 2;
    stand_in.stages = _i < 2 ? STAGE_SEARCH : STAGE_LIBFLAC;
    seconds_a_span = 1;
    double start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    struct encoded expected = encode(CUFLAC_BACKEND_CPU, threads, HOURS_OF_BYTES);
    seconds_a_span = (cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - start) / 2;
    struct encoded found = encode(CUFLAC_BACKEND_AUTO, threads, HOURS_OF_BYTES);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_le(device_spans, 4);
    ck_assert_uint_ge(device_spans, 1);
}
END_TEST

/* As when FLAC is encoded again. The CPU goes on while no trial can start, and while one runs. */
START_TEST(a_device_that_is_busy_encoding_gets_its_trial_at_decoding)
{
    static struct pipeline pipeline;
    static const struct span_shape shape = {.stages = STAGE_DECODE};
    static struct span span = {.shape = &shape, .work = 1};
    queue_push(&pipeline.waiting[DECODING], &span);
    struct processor *cpu = &pipeline.cpu, *device = &pipeline.device;
    *cpu = (struct processor){.threads = 1, .paces = {{.speed = 1}, {.speed = 1}}};
    *device = (struct processor){&cf_cpu_backend, READY, .threads = 3, .busy_threads = 2};

    device->running[ENCODING] = 2;
    ck_assert(cf_device_next_activity(&pipeline) == DECODING);
    ck_assert(!cf_cpu_should_take(&pipeline, DECODING));
    device->running[ENCODING] = device->running[DECODING] = 1;
    ck_assert(cf_cpu_should_take(&pipeline, DECODING));
    device->running[DECODING] = 0;
    device->running[ENCODING] = device->busy_threads = 3;
    ck_assert(cf_cpu_should_take(&pipeline, DECODING));
}
END_TEST

START_TEST(the_cpu_begins_no_second_long_span_while_a_device_starts)
{
    static struct pipeline pipeline;
    static const struct span_shape shape = {.stages = STAGE_SEARCH};
    static struct span span = {.shape = &shape, .work = 0.02};
    queue_push(&pipeline.waiting[ENCODING], &span);
    struct processor *cpu = &pipeline.cpu, *device = &pipeline.device;
    *cpu = (struct processor){.threads = 16, .paces = {{.speed = 1}, {.speed = 1}}};
    *device = (struct processor){&cf_cpu_backend, STARTING, .threads = 3,
                                 .start_time = seconds_now() + 60};

    ck_assert(cf_cpu_should_take(&pipeline, ENCODING));
    span.work = 1;
    ck_assert(cf_cpu_should_take(&pipeline, ENCODING));
    cf_note_pace(cpu, ENCODING, 1, 1, true);
    ck_assert(!cf_cpu_should_take(&pipeline, ENCODING));
    device->start_time = seconds_now() - 2; /* as when the driver compiles PTX */
    ck_assert(cf_cpu_should_take(&pipeline, ENCODING));
    device->state = READY;
    device->running[ENCODING] = device->busy_threads = 1; /* its trial */
    device->ready_time = seconds_now() - 1;
    ck_assert(cf_cpu_should_take(&pipeline, ENCODING));
    device->ready_time = seconds_now() + 60; /* so that a stalled test still finds it recent */
    ck_assert(!cf_cpu_should_take(&pipeline, ENCODING));
    device->state = GONE;
    ck_assert(cf_cpu_should_take(&pipeline, ENCODING));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, reset, NULL);
    tcase_add_loop_test(tests, auto_finishes_on_the_cpu_with_one_warning_and_the_same_bytes, 0,
                        2 * FAULTS);
    tcase_add_loop_test(tests, cuda_fails_with_the_cause, 2 * NO_DRIVER, 2 * RANDOM_PLANS);
    tcase_add_loop_test(tests, with_cuda_wrong_plans_are_made_again_by_the_cpu, RANDOM_PLANS,
                        FAULTS);
    tcase_add_loop_test(tests, a_device_that_runs_libflac_gets_each_span_a_second_time, 0, 2);
    tcase_add_test(tests, a_short_job_never_starts_the_device);
    tcase_add_loop_test(tests, a_slow_device_is_given_next_to_nothing, 0, 4);
    tcase_add_test(tests, a_device_that_is_busy_encoding_gets_its_trial_at_decoding);
    tcase_add_test(tests, the_cpu_begins_no_second_long_span_while_a_device_starts);
}
