/*
 * The kernels' own source, under the emulator, gives the CPU's results. Built with PLANTED_BUG,
 * from kernels that the Makefile has damaged, it must not.
 */
#include "pipeline/cpu_backend.h"
#include "tests/cuda/emulator/emulator.h"
#include "tests/support/spans.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    ALL = (1 << SIGNAL_KINDS) - 1,
    MUSIC = 1 << NOTES,
    EXTREMES = 1 << SQUARE | 1 << ALTERNATING | 1 << LOWEST | 1 << COARSE | 1 << TONE
};

static const struct trial {
    int32_t level;
    struct pcm_format format;
    uint32_t kinds, samples;
    int32_t block_size;
} trials[] = {
    {8, {2, 16, 44100}, MUSIC, 4096 + 300, CUFLAC_AUTO},
    {8, {2, 16, 44100}, ALL, 1500, CUFLAC_AUTO},
    {8, {2, 24, 96000}, MUSIC | 1 << CLICKS, 4096, CUFLAC_AUTO},
    {8, {2, 32, 48000}, EXTREMES | 1 << NOISE, 600, CUFLAC_AUTO},
    {8, {2, 32, 48000}, 1 << OPPOSED, 2048 + 77, CUFLAC_AUTO},
    {3, {2, 32, 48000}, 1 << CLICKS | 1 << OPPOSED, 300, CUFLAC_AUTO},
    {1, {2, 32, 48000}, 1 << SQUARE | 1 << OPPOSED, 300, CUFLAC_AUTO},
    {5, {1, 24, 48000}, 1 << TONE, 1000, CUFLAC_AUTO},
    {8, {1, 8, 8000}, MUSIC | 1 << BURSTS, 2051, CUFLAC_AUTO},
    {8, {3, 20, 48000}, MUSIC, 40, 16},
    {8, {1, 16, 16000}, MUSIC, 1024 + 23, CUFLAC_AUTO},
    {0, {2, 16, 44100}, MUSIC | 1 << BURSTS, 1152 + 3, CUFLAC_AUTO},
    {3, {2, 12, 44100}, MUSIC | 1 << SQUARE, 2048, CUFLAC_AUTO},
    {5, {8, 4, 44100}, MUSIC, 100, CUFLAC_AUTO},
    {9, {2, 16, 44100}, MUSIC, 2 * 1152 + 5, CUFLAC_AUTO},
    {10, {1, 16, 44100}, MUSIC | 1 << BURSTS, 1500, CUFLAC_AUTO},
    {11, {1, 24, 96000}, MUSIC | 1 << TONE, 800, CUFLAC_AUTO},
    {11, {2, 16, 8000}, MUSIC, 530, CUFLAC_AUTO},
    {11, {1, 16, 44100}, MUSIC | 1 << BURSTS, 8192, 8192},
    {1, {1, 16, 44100}, MUSIC | 1 << CLICKS, 510 + 3, 510}, /* blocks that end near a tile's end */
    {8, {2, 16, 44100}, MUSIC, 513 + 511, 513},
};

static bool results_match(const struct trial *trial, bool backwards, int32_t min_partition_order)
{
    emulator = (struct emulator_settings){.backwards = backwards, .free_memory = SMALL_GPU};
    struct search_request request = level_request(trial->level);
    request.block_size = trial->block_size;
    request.min_partition_order = min_partition_order;
    struct search_params params = params_for(&request, &trial->format);

    struct error error;
    void *gpu;
    const struct backend *backend = cf_gpu_backend(&error);
    ck_assert_int_eq(backend->open(0, NULL, 0, &gpu, &error), CUFLAC_OK);
    bool match = device_matches_cpu(backend, gpu, &params, trial->kinds, trial->samples);
    backend->close(gpu);
    return match;
}

#ifdef PLANTED_BUG

START_TEST(the_planted_bug_is_found)
{
    bool found = false;
    for (size_t i = 0; !found && i < 2 * (sizeof trials / sizeof *trials); i++)
        found = !results_match(&trials[i / 2], i % 2, CUFLAC_AUTO);
    ck_assert(found);
}
END_TEST

#else

START_TEST(kernels_give_the_cpus_results)
{
    ck_assert(results_match(&trials[_i / 2], _i % 2, CUFLAC_AUTO));
}
END_TEST

START_TEST(a_run_may_lie_in_several_partitions)
{
    struct trial trial = {_i, {1, 24, 44100}, MUSIC | 1 << BURSTS, 3 * 256, 3 * 256};
    ck_assert(results_match(&trial, _i % 2, 7));
}
END_TEST

START_TEST(libflac_gives_the_cpus_verdicts)
{
    emulator = (struct emulator_settings){.free_memory = SMALL_GPU};
    struct error error;
    void *gpu;
    const struct backend *backend = cf_gpu_backend(&error);
    ck_assert_int_eq(backend->open(0, NULL, 0, &gpu, &error), CUFLAC_OK);
    for (uint64_t seed = 0; seed < 10; seed++)
        ck_assert_msg(libflac_verdicts_match(backend, gpu, seed, 12), "seed %d", (int)seed);
    backend->close(gpu);
}
END_TEST

/* The smallest slot has arenas for about 900 decoders, so these take more than one launch. */
START_TEST(a_small_gpu_runs_fewer_decoders_at_once)
{
    emulator = (struct emulator_settings){.free_memory = SMALL_GPU};
    struct search_request request = level_request(0);
    request.block_size = 16;
    struct search_params params = params_for(&request, &(struct pcm_format){2, 16, 44100});
    struct span_shape shape = cf_encoding_shape(&params, STAGE_LIBFLAC);
    struct span_batch batch = {.stages = STAGE_LIBFLAC, .count = 20};
    for (uint32_t i = 0; i < batch.count; i++) {
        batch.spans[i] = make_span(&shape, NOTES, shape.samples);
        ck_assert_int_eq(run_on_cpu(STAGE_SEARCH | STAGE_PACK, batch.spans[i]), CUFLAC_OK);
        batch.spans[i]->pcm[0] ^= i == 18;
        cf_sum_span(&cf_dsp_c, batch.spans[i]);
    }

    struct error error;
    void *gpu;
    const struct backend *backend = cf_gpu_backend(&error);
    ck_assert_int_eq(backend->open(0, NULL, 0, &gpu, &error), CUFLAC_OK);
    ck_assert_int_eq(backend->run(gpu, 0, &batch, &error), CUFLAC_OK);
    backend->close(gpu);
    for (uint32_t i = 0; i < batch.count; i++) {
        ck_assert_int_eq(cf_device_confirms(batch.spans[i]), i != 18);
        free(batch.spans[i]);
    }
}
END_TEST

START_TEST(a_full_gpu_is_refused)
{
    emulator = (struct emulator_settings){.free_memory = 1 << 20};
    struct error error;
    void *gpu;
    ck_assert_int_eq(cf_gpu_backend(&error)->open(0, NULL, 0, &gpu, &error), CUFLAC_ERROR_DEVICE);
    ck_assert_str_eq(error.message, "cannot use GPU 0: out of memory");
}
END_TEST

#endif

void add_tests(TCase *tests)
{
    skip_under_thread_sanitizer("ThreadSanitizer cannot follow the emulator's changes of context");
#ifdef PLANTED_BUG
    tcase_add_test(tests, the_planted_bug_is_found);
#else
    tcase_add_loop_test(tests, kernels_give_the_cpus_results, 0,
                        2 * sizeof trials / sizeof *trials);
    tcase_add_loop_test(tests, a_run_may_lie_in_several_partitions, 0, 4);
    tcase_add_test(tests, libflac_gives_the_cpus_verdicts);
    tcase_add_test(tests, a_small_gpu_runs_fewer_decoders_at_once);
    tcase_add_test(tests, a_full_gpu_is_refused);
#endif
}
