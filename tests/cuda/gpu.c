/* A real GPU gives the CPU's plans, frames and PCM, for every level, depth and kind of signal. */
#include "pipeline/gpu.h"
#include "pipeline/cpu_backend.h"
#include "tests/support/any_frame.h"
#include "tests/support/spans.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static const struct pcm_format formats[] = {{2, 16, 44100},  {2, 24, 96000}, {2, 32, 48000},
                                            {1, 8, 8000},    {1, 16, 44100}, {6, 20, 48000},
                                            {8, 32, 192000}, {2, 4, 1}};

static const struct backend *backend;
static void *gpu;

static void expect_match(const struct search_request *request, const struct pcm_format *format,
                         uint32_t samples)
{
    struct search_params params = params_for(request, format);
    samples = samples < params.span ? samples : params.span;
    ck_assert_msg(device_matches_cpu(backend, gpu, &params, (1 << SIGNAL_KINDS) - 1, samples),
                  "level %d, %u channels of %u bits, block size %d, %u samples", request->level,
                  format->channels, format->depth, request->block_size, samples);
}

START_TEST(every_level_and_format)
{
    struct search_request request = level_request(_i);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        expect_match(&request, &formats[i], 24576 / formats[i].channels);
}
END_TEST

START_TEST(random_settings)
{
    uint64_t random = (uint64_t)_i;
    struct pcm_format format = {_i % 2 ? 2 : 1 + next_random(&random) % MAX_CHANNELS,
                                MIN_DEPTH + next_random(&random) % 29, 44100};
    struct search_request request = level_request((int32_t)(next_random(&random) % 12));
    uint32_t largest = 65520U >> next_random(&random) % 12;
    request.block_size = (int32_t)(MIN_BLOCK + next_random(&random) % largest);
    request.max_lpc_order = (int32_t)(next_random(&random) % 33);
    request.max_partition_order = (int32_t)(next_random(&random) % 9);
    request.min_partition_order = _i % 3 ? CUFLAC_AUTO : request.max_partition_order;
    request.max_precision = (int32_t)(5 + next_random(&random) % 11);
    request.stereo = (int32_t)(next_random(&random) % 3);
    request.blocking = (int32_t)(next_random(&random) % 2);
    request.limit_min_bitrate = next_random(&random) % 4 == 0;
    request.no_constant = next_random(&random) % 4 == 0;
    request.no_fixed = next_random(&random) % 4 == 0;
    request.no_verbatim = next_random(&random) % 4 == 0;
    format.rate = next_random(&random) % 2 ? format.rate : 1 + next_random(&random) % MAX_RATE;
    expect_match(&request, &format, 1 + next_random(&random) % (2 * (uint32_t)request.block_size));
}
END_TEST

/* Frames that no encoder makes, and in every other span a changed bit with a good CRC-16. */
START_TEST(any_frames_decode_as_on_the_cpu)
{
    uint64_t random = (uint64_t)_i;
    struct span_shape shape = any_shape(&random);
    struct span_batch batch = {.stages = STAGE_DECODE, .count = 64};
    bool sound[64];
    for (uint32_t i = 0; i < batch.count; i++) {
        struct span *span = batch.spans[i] = any_frames(&shape, &random);
        span->data[next_random(&random) % span->sizes->bytes] ^= (uint8_t)(i % 2 << i / 2 % 8);
        close_frame(span->data, span->sizes->bytes);
        cf_sum_input(&cf_dsp_c, span);
        sound[i] = run_on_cpu(STAGE_DECODE, span) == CUFLAC_OK;
        ck_assert(sound[i] || i % 2);
        memset(span->pcm, 0x55, span_pcm_size(span));
    }
    ck_assert_int_eq(backend->run(gpu, 0, &batch, &(struct error){0}), CUFLAC_OK);
    for (uint32_t i = 0; i < batch.count; i++) {
        ck_assert_int_eq(run_on_cpu(STAGE_CHECK | STAGE_LIBFLAC, batch.spans[i]),
                         sound[i] ? CUFLAC_OK : CUFLAC_ERROR_DEVICE);
        free(batch.spans[i]);
    }
}
END_TEST

START_TEST(libflac_gives_the_cpus_verdicts)
{
    ck_assert(libflac_verdicts_match(backend, gpu, (uint64_t)_i, 120));
}
END_TEST

static void close_gpu(void)
{
    backend->close(gpu);
}

void add_tests(TCase *tests)
{
    /* A CUDA context does not survive a fork. */
    setenv("CK_FORK", "no", 1);
    struct error error;
    if (cf_device_check(0, &error) != CUFLAC_OK)
        skip_suite(error.message);
    backend = cf_gpu_backend(&error);
    if (backend->open(0, NULL, 0, &gpu, &error) != CUFLAC_OK)
        skip_suite(error.message);

    tcase_add_unchecked_fixture(tests, NULL, close_gpu);
    tcase_add_loop_test(tests, every_level_and_format, 0, 12);
    tcase_add_loop_test(tests, any_frames_decode_as_on_the_cpu, 0, 100);
    tcase_add_loop_test(tests, random_settings, 0, 300);
    if (backend->stages & STAGE_LIBFLAC)
        tcase_add_loop_test(tests, libflac_gives_the_cpus_verdicts, 0, 100);
}
