/* The pipeline with a stand-in GPU, which searches on the CPU and fails in every way there is. */
#include "codec/frame/md5.h"
#include "codec/plan/portable.h"
#include "pipeline/pipeline.h"
#include "tests/support/plans.h"
#include "tests/support/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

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
static atomic_uint opens, closes, searched_jobs, warnings;
static pthread_t caller;

static cuflac_status open_gpu(int32_t device, void *memory, size_t size, struct gpu **gpu,
                              struct error *error)
{
    (void)device;
    (void)memory;
    (void)size;
    opens++;
    if (fault >= NO_DRIVER && fault <= NO_MEMORY)
        return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", causes[fault]);
    *gpu = (struct gpu *)&fault;
    return CUFLAC_OK;
}

static void close_gpu(struct gpu *gpu)
{
    (void)gpu;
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

/* The first three jobs always go well. */
static cuflac_status search(struct gpu *gpu, uint32_t lane, const struct search_params *params,
                            struct search_job *const jobs[], uint32_t count, struct error *error)
{
    (void)gpu;
    (void)lane;
    for (uint32_t i = 0; i < count; i++) {
        search_on_cpu(params, jobs[i]);
        if (++searched_jobs <= 3)
            continue;
        if (fault == ERROR_IN_MID_JOB)
            return FAIL(error, CUFLAC_ERROR_DEVICE, "%s", causes[fault]);
        spoil(jobs[i]);
    }
    return CUFLAC_OK;
}

static const struct gpu_backend stand_in = {open_gpu, close_gpu, search};

static void note_warning(void *user, const struct error *warning)
{
    (void)user;
    warnings += causes[fault] && strstr(warning->message, causes[fault]) ? 1 : 100;
}

struct outcome {
    struct error error;
    struct md5 frames;
    uint8_t digests[2][16]; /* of the frames and of the audio */
    uint32_t gpu_frames;
};

static cuflac_status deliver(void *user, const struct frame_run *run, struct error *error)
{
    (void)error;
    struct outcome *outcome = user;
    cf_md5_add(&outcome->frames, run->data, run->size);
    outcome->gpu_frames += run->from_gpu ? run->count : 0;
    return CUFLAC_OK;
}

static cuflac_status feed(struct stream *stream, const struct stream_options *options,
                          struct outcome *outcome)
{
    TRY(cf_stream_start(stream, options, &outcome->error));
    uint8_t *pcm = make_signal(NOTES, &options->params.format, SAMPLES, 1), *room;
    cuflac_status status = CUFLAC_OK;
    for (size_t done = 0, count; done < SAMPLES && status == CUFLAC_OK; done += count) {
        status = cf_stream_buffer(stream, &room, &count, &outcome->error);
        if (status != CUFLAC_OK)
            break;
        count = count < SAMPLES - done ? count : SAMPLES - done;
        memcpy(room, pcm + 4 * done, 4 * count);
        status = cf_stream_commit(stream, count, &outcome->error);
    }
    free(pcm);
    TRY(status);
    return cf_stream_finish(stream, outcome->digests[1], &outcome->error);
}

static struct outcome encode(int32_t backend, uint32_t threads, uint64_t announced_bytes)
{
    struct outcome outcome = {0};
    struct search_request request = level_request(8);
    request.block_size = 256; /* for many spans */
    struct stream_options options = {.params = params_for(&request, &(struct pcm_format){2, 16, 1}),
                                     .verify = true,
                                     .md5 = true,
                                     .deliver = deliver,
                                     .user = &outcome};
    struct pipeline_options setup = {threads, backend, 0, {note_warning, NULL}, &stand_in};
    struct pipeline *pipeline;
    struct stream *stream;
    if (cf_pipeline_new(&setup, &pipeline, &outcome.error) != CUFLAC_OK)
        return outcome;
    cf_pipeline_expect(pipeline, &options.params, announced_bytes);
    cf_pipeline_await_gpu(pipeline, &(struct error){0});

    ck_assert_int_eq(cf_stream_new(pipeline, &stream, &outcome.error), CUFLAC_OK);
    cf_md5_start(&outcome.frames);
    feed(stream, &options, &outcome);
    cf_md5_finish(&outcome.frames, outcome.digests[0]);
    cf_stream_free(stream);
    cf_pipeline_free(pipeline);
    return outcome;
}

static void reset(void)
{
    opens = closes = searched_jobs = warnings = 0;
    caller = pthread_self();
}

START_TEST(auto_finishes_on_the_cpu_with_one_warning_and_the_same_bytes)
{
    fault = (enum fault)(_i / 2);
    struct outcome expected = encode(CUFLAC_BACKEND_CPU, 2, HOURS_OF_BYTES);
    ck_assert_uint_eq(opens, 0);

    struct outcome found = encode(CUFLAC_BACKEND_AUTO, _i % 2 ? 3 : 1, HOURS_OF_BYTES);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(warnings, fault != NO_FAULT);
    ck_assert_uint_eq(closes, fault == NO_FAULT || fault > NO_MEMORY);
    if (fault == NO_FAULT)
        ck_assert_uint_eq(found.gpu_frames, divide_up(SAMPLES, 256));
}
END_TEST

START_TEST(cuda_fails_with_the_cause)
{
    fault = (enum fault)(_i / 2);
    struct outcome found = encode(CUFLAC_BACKEND_CUDA, _i % 2 ? 3 : 1, 0);
    ck_assert_int_eq(found.error.status, CUFLAC_ERROR_DEVICE);
    ck_assert_ptr_nonnull(strstr(found.error.message, causes[fault]));
    ck_assert_uint_eq(warnings, 0);
}
END_TEST

START_TEST(a_short_job_never_starts_the_gpu)
{
    fault = NO_FAULT;
    ck_assert_int_eq(encode(CUFLAC_BACKEND_AUTO, 2, 40 << 20).error.status, CUFLAC_OK);
    ck_assert_uint_eq(opens, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, reset, NULL);
    tcase_add_loop_test(tests, auto_finishes_on_the_cpu_with_one_warning_and_the_same_bytes, 0,
                        2 * FAULTS);
    tcase_add_loop_test(tests, cuda_fails_with_the_cause, 2 * NO_DRIVER, 2 * FAULTS);
    tcase_add_test(tests, a_short_job_never_starts_the_gpu);
}
