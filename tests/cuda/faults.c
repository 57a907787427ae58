/*
 * Faults around the kernels are caught, and the job ends with the right bytes. The real back end
 * runs in the emulator. Built with PLANTED_BUG, its packer has been damaged by the Makefile.
 */
#include "cuda/frames.cuh"
#include "pipeline/cpu_backend.h"
#include "tests/cuda/emulator/emulator.h"
#include "tests/support/any_frame.h"
#include "tests/support/spans.h"
#include "tests/support/streams.h"
#include "tests/support/suite.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    BLOCK = 1024,
    SAMPLES = 3 * BLOCK + 100,
    PCM_BYTES = 4 * SAMPLES
};

static struct backend backend;
static struct span_shape shape;
static struct encoded expected;
static atomic_uint warnings;

/* The transfer to damage is known by its size. */
static size_t doomed_size, doomed_bit;

static void flip_bit(uint8_t *to, size_t size)
{
    if (size == doomed_size)
        to[doomed_bit / 8 % size] ^= (uint8_t)(1 << doomed_bit % 8);
}

static void count_warning(void *user, const struct error *warning)
{
    (void)user;
    warnings += strstr(warning->message, "make no sense") ? 1 : 100;
}

static struct pipeline *open_pipeline(int32_t choice)
{
    struct pipeline_options options = {2, choice, 0, {count_warning, NULL}, &backend};
    struct pipeline *pipeline;
    ck_assert_int_eq(cf_pipeline_new(&options, &pipeline, &(struct error){0}), CUFLAC_OK);
    return pipeline;
}

static struct encoded encode_on(int32_t choice, uint32_t samples)
{
    struct pipeline *pipeline = open_pipeline(choice);
    struct encoded found = encode_notes(pipeline, &shape, samples);
    cf_pipeline_free(pipeline);
    return found;
}

static void set_up(void)
{
    struct search_request request = level_request(3);
    request.block_size = BLOCK;
    struct search_params params = params_for(&request, &(struct pcm_format){2, 16, 44100});
    shape = cf_encoding_shape(&params, STAGE_VERIFY);
    emulator = (struct emulator_settings){.free_memory = SMALL_GPU, .after_transfer = flip_bit};
    backend = *cf_gpu_backend(NULL);
    warnings = 0;
    doomed_size = 0;
    expected = encode_on(CUFLAC_BACKEND_CPU, SAMPLES);
}

static void tear_down(void)
{
    free(expected.data);
}

static void expect_right_bytes(bool from_device)
{
    struct encoded found = encode_on(CUFLAC_BACKEND_CUDA, SAMPLES);
    free(found.data);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(found.device_frames, from_device ? 4 : 0);
    ck_assert_uint_eq(warnings, !from_device);
}

#ifdef PLANTED_BUG

START_TEST(a_bug_in_the_packer_is_caught)
{
    shape.stages &= _i ? ~0U : ~(uint32_t)STAGE_VERIFY;
    expect_right_bytes(false);
}
END_TEST

#else

START_TEST(without_a_fault_the_device_does_it_all)
{
    expect_right_bytes(true);
}
END_TEST

/* In the PCM on its way there or the frames on their way back, and with or without verifying. */
START_TEST(a_flipped_bit_in_encoding_is_caught)
{
    doomed_size = _i % 2 ? PCM_BYTES : expected.size;
    doomed_bit = 9 + 30011 * (size_t)(_i / 2);
    shape.stages &= _i % 4 < 2 ? ~0U : ~(uint32_t)STAGE_VERIFY;
    expect_right_bytes(false);
}
END_TEST

/* In the frames on their way there or the PCM on its way back. The first round has no fault. */
START_TEST(a_flipped_bit_in_decoding_is_caught)
{
    doomed_size = _i == 0 ? 0 : _i % 2 ? PCM_BYTES : expected.size;
    doomed_bit = 20011 * (size_t)_i;
    struct pipeline *pipeline = open_pipeline(CUFLAC_BACKEND_CUDA);
    ck_assert(decodes_whole(pipeline, &shape.layout, &expected, false));
    cf_pipeline_free(pipeline);
    ck_assert_uint_eq(warnings, _i > 0);
}
END_TEST

/* ---- libFLAC on the GPU ---- */

static uint32_t tasks, confirmed;

static void count_task(struct frame_task *task)
{
    tasks++;
    confirmed += task->verdict == FRAME_CONFIRMED;
}

static void count_tasks(void)
{
    tasks = confirmed = 0;
    emulator.after_task = count_task;
}

static void forget_verdict(struct frame_task *task)
{
    task->verdict = FRAME_UNTRIED;
}

static void confirm_anything(struct frame_task *task)
{
    task->verdict = FRAME_CONFIRMED;
}

static void reject_anything(struct frame_task *task)
{
    task->verdict = FRAME_REJECTED;
}

static void run_out_of_room(struct frame_task *task)
{
    task->verdict = FRAME_TOO_LARGE;
}

static void expect_verified_bytes(uint32_t expected_warnings)
{
    shape.stages ^= STAGE_VERIFY | STAGE_LIBFLAC;
    struct encoded found = encode_on(CUFLAC_BACKEND_CUDA, SAMPLES);
    free(found.data);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_mem_eq(found.digests, expected.digests, sizeof found.digests);
    ck_assert_uint_eq(warnings, expected_warnings);
}

START_TEST(libflac_confirms_each_frame_and_rejects_a_decoy)
{
    count_tasks();
    expect_verified_bytes(0);
    ck_assert_uint_eq(confirmed, 4);
    ck_assert_uint_eq(tasks, 5);
}
END_TEST

START_TEST(the_cpu_takes_over_from_a_faulty_libflac_kernel)
{
    void (*const faults[])(struct frame_task *) = {forget_verdict, confirm_anything,
                                                   reject_anything};
    emulator.after_task = faults[_i];
    expect_verified_bytes(1);
}
END_TEST

START_TEST(a_frame_without_room_goes_to_the_cpu_with_no_warning)
{
    emulator.after_task = run_out_of_room;
    expect_verified_bytes(0);
}
END_TEST

static uint32_t transfers_to_spare;

static void flip_bit_later(uint8_t *to, size_t size)
{
    if (size != doomed_size || transfers_to_spare-- == 0)
        flip_bit(to, size);
}

/* In the frames or the PCM, on their way to libFLAC. The PCM has first gone there to be searched.
 */
START_TEST(a_flipped_bit_in_verifying_is_caught)
{
    doomed_size = _i % 2 ? PCM_BYTES : expected.size;
    doomed_bit = 9 + 30011 * (size_t)(_i / 2);
    transfers_to_spare = (uint32_t)_i % 2;
    emulator.after_transfer = flip_bit_later;
    expect_verified_bytes(1);
}
END_TEST

/* Changes a span after the CPU has packed it, and leaves its CRC-16 and its checksums good. */
static cuflac_status run_after_bad_packing(void *state, uint32_t thread,
                                           const struct span_batch *batch, struct error *error)
{
    struct span *span = batch->spans[0];
    if (batch->stages == STAGE_LIBFLAC) {
        span->data[span->sizes[0].bytes - 20] ^= 1;
        close_frame(span->data, span->sizes[0].bytes);
        cf_sum_span(&cf_dsp_c, span);
    }
    return cf_gpu_backend(NULL)->run(state, thread, batch, error);
}

/* The GPU rejects the frame, and the CPU's libFLAC agrees and names it. */
START_TEST(a_bug_in_the_cpus_packer_fails_the_stream)
{
    backend.run = run_after_bad_packing;
    count_tasks();
    shape.stages ^= STAGE_VERIFY | STAGE_LIBFLAC;
    struct encoded found = encode_on(CUFLAC_BACKEND_CUDA, SAMPLES);
    free(found.data);
    ck_assert_int_eq(found.error.status, CUFLAC_ERROR_VERIFY);
    ck_assert_ptr_nonnull(strstr(found.error.message, "failed in frame 0"));
    ck_assert_uint_eq(found.size, 0);
    ck_assert_uint_eq(confirmed, 3);
    ck_assert_uint_eq(warnings, 0);
}
END_TEST

/* The reference decoder makes the PCM on the CPU, or confirms the PCM that the GPU has made. */
START_TEST(frames_that_are_read_back_go_through_libflac)
{
    int32_t choice = _i % 2 ? CUFLAC_BACKEND_CUDA : CUFLAC_BACKEND_CPU;
    bool is_damaged = _i / 2;
    expected.data[expected.size - 20] ^= is_damaged;
    count_tasks();
    struct pipeline *pipeline = open_pipeline(choice);
    ck_assert_int_eq(decodes_whole(pipeline, &shape.layout, &expected, true), !is_damaged);
    cf_pipeline_free(pipeline);
    ck_assert_uint_eq(warnings, 0);
    if (!is_damaged)
        ck_assert_uint_eq(confirmed, choice == CUFLAC_BACKEND_CUDA ? 4 : 0);
}
END_TEST

/* ---- Loudness ---- */

static void flip_loudness_sum(uint8_t *to, size_t size)
{
    if (size == sizeof(struct device_span))
        to[offsetof(struct device_span, loudness_checksum)] += 1;
}

/* With packing or with libFLAC: no fault, pieces that differ from their sum, and the wrong PCM. */
START_TEST(loudness_is_the_cpus_whatever_the_gpu_does)
{
    const uint32_t samples = 6 * BLOCK, fault = (uint32_t)_i / 2;
    shape.params.format.rate = shape.layout.format.rate = MIN_LOUDNESS_RATE;
    shape.stages ^= STAGE_LOUDNESS | (_i % 2 ? STAGE_VERIFY | STAGE_LIBFLAC : 0);
    struct encoded right = encode_on(CUFLAC_BACKEND_CPU, samples);
    if (fault == 1)
        emulator.after_transfer = flip_loudness_sum;
    doomed_size = fault == 2 ? 4 * samples : 0;
    doomed_bit = 32 * 3000 + 14;
    struct encoded found = encode_on(CUFLAC_BACKEND_CUDA, samples);
    free(right.data);
    free(found.data);
    ck_assert_int_eq(found.error.status, CUFLAC_OK);
    ck_assert_double_ne(right.gain.decibels, 0);
    ck_assert_double_eq(found.gain.decibels, right.gain.decibels);
    ck_assert_double_eq(found.gain.peak, right.gain.peak);
    ck_assert_uint_eq(warnings, fault > 0);
}
END_TEST

#endif

void add_tests(TCase *tests)
{
    skip_under_thread_sanitizer("ThreadSanitizer cannot follow the emulator's changes of context");
    tcase_add_checked_fixture(tests, set_up, tear_down);
#ifdef PLANTED_BUG
    tcase_add_loop_test(tests, a_bug_in_the_packer_is_caught, 0, 2);
#else
    tcase_add_test(tests, without_a_fault_the_device_does_it_all);
    tcase_add_loop_test(tests, a_flipped_bit_in_encoding_is_caught, 0, 8);
    tcase_add_loop_test(tests, a_flipped_bit_in_decoding_is_caught, 0, 5);
    tcase_add_test(tests, libflac_confirms_each_frame_and_rejects_a_decoy);
    tcase_add_loop_test(tests, the_cpu_takes_over_from_a_faulty_libflac_kernel, 0, 3);
    tcase_add_test(tests, a_frame_without_room_goes_to_the_cpu_with_no_warning);
    tcase_add_loop_test(tests, a_flipped_bit_in_verifying_is_caught, 0, 4);
    tcase_add_loop_test(tests, frames_that_are_read_back_go_through_libflac, 0, 4);
    tcase_add_test(tests, a_bug_in_the_cpus_packer_fails_the_stream);
    tcase_add_loop_test(tests, loudness_is_the_cpus_whatever_the_gpu_does, 0, 6);
#endif
}
