/*
 * The streaming encoder in wrong use: each mistake is an error, and the encoder works afterwards.
 */
#include "tests/support/capture.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLES = 10000
};

static cuflac_encoder *encoder;
static struct capture capture;
static int32_t *audio;

static void set_up(void)
{
    encoder = new_encoder();
    capture = capture_new();
    audio = make_audio(2 * SAMPLES, 16, 1);
}

/* Whatever the test did, the encoder must now make a right stream. */
static void tear_down(void)
{
    capture = (struct capture){.data = capture.data};
    set(encoder, CUFLAC_BITS_PER_SAMPLE, 16);
    set(encoder, CUFLAC_TOTAL_SAMPLES, 0);
    assert_ok(cuflac_encoder_set_progress_callback(encoder, NULL, NULL));
    free(audio);
    audio = make_audio(2 * SAMPLES, 16, 2);
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    ck_assert_str_eq(cuflac_encoder_message(encoder), "");
    assert_plays(&capture, audio, SAMPLES);
    cuflac_encoder_free(encoder);
    capture_free(&capture);
    free(audio);
}

static cuflac_status push(size_t samples)
{
    return cuflac_encoder_push(encoder, audio, CUFLAC_S32, samples);
}

START_TEST(calls_out_of_order_change_nothing)
{
    assert_fails(encoder, push(1), CUFLAC_ERROR_STATE, "no stream");
    assert_fails(encoder, cuflac_encoder_flush(encoder), CUFLAC_ERROR_STATE, "no stream");
    assert_fails(encoder, cuflac_encoder_finish(encoder), CUFLAC_ERROR_STATE, "no stream");

    assert_ok(capture_start(encoder, &capture, true));
    const cuflac_status refusals[] = {
        capture_start(encoder, &capture, true),
        cuflac_encoder_set(encoder, CUFLAC_CHANNELS, 1),
        cuflac_encoder_set_progress_callback(encoder, NULL, NULL),
        cuflac_encoder_add_picture(encoder, 3, "image/x", NULL, 1, 1, 1, 0, "x", 1),
        cuflac_encoder_set_cue_sheet(encoder, "", 0),
        cuflac_encoder_add_seek_points(encoder, "X"),
        cuflac_encoder_add_application(encoder, (const uint8_t *)"test", NULL, 0),
        cuflac_encoder_clear_metadata(encoder),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        assert_fails(encoder, refusals[i], CUFLAC_ERROR_STATE, "a stream is running");
    assert_ok(push(SAMPLES));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_fails(encoder, cuflac_encoder_finish(encoder), CUFLAC_ERROR_STATE, "no stream");
    assert_plays(&capture, audio, SAMPLES);
}
END_TEST

static int32_t write_and_meddle(void *user, const uint8_t *data, size_t size, int32_t kind,
                                uint32_t samples)
{
    ck_assert_int_eq(push(1), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_encoder_flush(encoder), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_encoder_finish(encoder), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_encoder_clear_metadata(encoder), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(cuflac_encoder_add_tag(encoder, "A", "b"), CUFLAC_ERROR_STATE);
    ck_assert_int_eq(get(encoder, CUFLAC_CHANNELS), 2);
    ck_assert_int_gt(get(encoder, CUFLAC_LATENCY), 0);
    return capture_write(user, data, size, kind, samples);
}

START_TEST(a_callback_cannot_reenter_the_stream)
{
    assert_ok(cuflac_encoder_start(encoder, write_and_meddle, NULL, NULL, &capture));
    assert_ok(push(SAMPLES));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, audio, SAMPLES);
}
END_TEST

START_TEST(null_pointers_are_refused)
{
    int64_t value;
    const cuflac_status refusals[] = {
        cuflac_context_new(NULL),
        cuflac_context_set(NULL, CUFLAC_CONTEXT_THREADS, 1),
        cuflac_context_get(NULL, CUFLAC_CONTEXT_THREADS, &value),
        cuflac_context_start(NULL),
        cuflac_device_count(NULL, NULL),
        cuflac_encoder_new(NULL, NULL),
        cuflac_encoder_set(NULL, CUFLAC_LEVEL, 1),
        cuflac_encoder_get(NULL, CUFLAC_LEVEL, &value),
        cuflac_encoder_get(encoder, CUFLAC_LEVEL, NULL),
        cuflac_encoder_add_tag(NULL, "A", "b"),
        cuflac_encoder_add_tag(encoder, NULL, "b"),
        cuflac_encoder_add_tag(encoder, "A", NULL),
        cuflac_encoder_add_tag_from_text(encoder, "A", NULL, 1),
        cuflac_encoder_add_picture(encoder, 3, NULL, NULL, 0, 0, 0, 0, NULL, 1),
        cuflac_encoder_set_cue_sheet(encoder, NULL, 1),
        cuflac_encoder_add_seek_points(encoder, NULL),
        cuflac_encoder_add_application(encoder, NULL, NULL, 0),
        cuflac_encoder_start(encoder, NULL, NULL, NULL, NULL),
        capture_start(NULL, &capture, true),
        cuflac_encoder_push(NULL, audio, CUFLAC_S32, 1),
        cuflac_encoder_flush(NULL),
        cuflac_encoder_finish(NULL),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        ck_assert_msg(refusals[i] == CUFLAC_ERROR_ARGUMENT, "call %zu gave %d", i, refusals[i]);
    cuflac_encoder_cancel(NULL);
    cuflac_encoder_free(NULL);
    cuflac_context_free(NULL);
    ck_assert_str_ne(cuflac_encoder_message(NULL), "");
    ck_assert_str_eq(cuflac_status_text(-1), cuflac_status_text(1000));
}
END_TEST

START_TEST(a_push_with_bad_arguments_leaves_the_stream_whole)
{
    const void *planes[] = {audio, NULL};
    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(cuflac_encoder_push(encoder, NULL, CUFLAC_S16, 0));
    assert_fails(encoder, cuflac_encoder_push(encoder, NULL, CUFLAC_S16, 1), CUFLAC_ERROR_ARGUMENT,
                 "null");
    assert_fails(encoder, cuflac_encoder_push_planar(encoder, planes, CUFLAC_S16, 1),
                 CUFLAC_ERROR_ARGUMENT, "null");
    assert_fails(encoder, cuflac_encoder_push(encoder, audio, 16, 1), CUFLAC_ERROR_ARGUMENT,
                 "type");
    assert_ok(push(SAMPLES));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, audio, SAMPLES);
}
END_TEST

START_TEST(bad_settings_are_refused)
{
    static const struct {
        int32_t setting;
        int64_t value;
        const char *words;
    } cases[] = {
        {CUFLAC_CHANNELS, 9, "CUFLAC_CHANNELS takes 1 to 8, not 9"},
        {CUFLAC_CHANNELS, CUFLAC_AUTO, "not -1"},
        {CUFLAC_BITS_PER_SAMPLE, 3, "4 to 32"},
        {CUFLAC_SAMPLE_RATE, 1 << 20, "1 to 1048575"},
        {CUFLAC_LEVEL, (INT64_C(1) << 32) + 5, "0 to 11"},
        {CUFLAC_BLOCK_SIZE, 15, "16 to 65535"},
        {CUFLAC_PADDING, 1 << 24, "0 to 16777215"},
        {CUFLAC_LATENCY, 0, "only be read"},
        {0, 0, "no setting 0"},
        {-7, 0, "no setting -7"},
        {2000, 0, "no setting 2000"},
        {CUFLAC_CONTEXT_THREADS, 4, "an encoder has no setting 1001"},
        {CUFLAC_BATCH_REPLACE, 1, "an encoder has no setting 3020"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(encoder, cuflac_encoder_set(encoder, cases[i].setting, cases[i].value),
                     CUFLAC_ERROR_ARGUMENT, cases[i].words);

    set(encoder, CUFLAC_LEVEL, 11);
    assert_fails(encoder, capture_start(encoder, &capture, true), CUFLAC_ERROR_ARGUMENT, "subset");
    ck_assert_int_eq(cuflac_encoder_cause(encoder), CUFLAC_CAUSE_OUTSIDE_SUBSET);
    ck_assert_uint_eq(capture.size, 0);
    set(encoder, CUFLAC_LEVEL, 8);
}
END_TEST

START_TEST(each_handle_takes_only_its_own_range)
{
    cuflac_context *context;
    cuflac_batch *batch;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_batch_new(encoder, &batch));
    for (int32_t number = 0; number < 5000; number++) {
        int64_t value;
        int32_t kind = number / 1000;
        ck_assert(kind == 1 || cuflac_context_get(context, number, &value) != CUFLAC_OK);
        ck_assert(kind == 2 || cuflac_encoder_get(encoder, number, &value) != CUFLAC_OK);
        ck_assert(kind == 3 || cuflac_batch_get(batch, number, &value) != CUFLAC_OK);
    }
    ck_assert_int_eq(cuflac_batch_set(batch, CUFLAC_MAX_LPC_ORDER, 1), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_context_set(context, CUFLAC_CHANNELS, 1), CUFLAC_ERROR_ARGUMENT);
    ck_assert_int_eq(cuflac_encoder_set(encoder, CUFLAC_STEREO_SEARCH, 1), CUFLAC_ERROR_ARGUMENT);
    cuflac_batch_free(batch);
    cuflac_context_free(context);
}
END_TEST

START_TEST(a_started_context_is_fixed)
{
    cuflac_context *context;
    int64_t threads;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_get(context, CUFLAC_CONTEXT_THREADS, &threads));
    ck_assert_int_eq(threads, cuflac_cpu_cores());
    ck_assert_int_eq(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 0), CUFLAC_ERROR_ARGUMENT);

    /* No machine has this GPU, and the failure leaves the way open to the CPU. */
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_CUDA));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_DEVICE, 999));
    ck_assert_int_eq(cuflac_context_start(context), CUFLAC_ERROR_DEVICE);
    ck_assert_str_ne(cuflac_context_message(context), "");
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_CPU));
    assert_ok(cuflac_context_start(context));
    ck_assert_int_eq(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 1), CUFLAC_ERROR_STATE);
    cuflac_context_free(context);
}
END_TEST

/* At both ends of the range, in the vectorised part of a push and in its tail. */
START_TEST(a_sample_beyond_its_depth_fails_the_stream)
{
    static const size_t places[] = {0, 777, SAMPLES - 1};
    uint32_t depth = 4 + (uint32_t)_i;
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);
    for (size_t i = 0; i < 6; i++) {
        int32_t stray = i % 2 ? 1 << (depth - 1) : -(1 << (depth - 1)) - 1;
        char words[80];
        snprintf(words, sizeof words, "sample %zu of channel 1 is %d,", 5 + places[i / 2], stray);
        memset(audio, 0, 2 * SAMPLES * sizeof *audio);
        assert_ok(capture_start(encoder, &capture, false));
        assert_ok(push(5));
        audio[2 * places[i / 2] + 1] = stray;
        assert_fails(encoder, push(SAMPLES), CUFLAC_ERROR_ARGUMENT, words);
        ck_assert_int_eq(cuflac_encoder_set(encoder, CUFLAC_LEVEL, 1), CUFLAC_ERROR_STATE);
        assert_fails(encoder, push(0), CUFLAC_ERROR_ARGUMENT, words);
        assert_fails(encoder, cuflac_encoder_finish(encoder), CUFLAC_ERROR_ARGUMENT, words);
    }
}
END_TEST

START_TEST(narrow_types_are_checked_too)
{
    static const int8_t fits[] = {7, -8}, beyond[] = {0, -9};
    static const int16_t twelve[] = {2047, 2048};
    const void *planes[] = {fits, beyond};
    set(encoder, CUFLAC_BITS_PER_SAMPLE, 4);
    assert_ok(capture_start(encoder, &capture, false));
    assert_fails(encoder, cuflac_encoder_push_planar(encoder, planes, CUFLAC_S8, 2),
                 CUFLAC_ERROR_ARGUMENT, "sample 1 of channel 1 is -9");
    cuflac_encoder_finish(encoder);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, 12);
    assert_ok(capture_start(encoder, &capture, false));
    assert_fails(encoder, cuflac_encoder_push(encoder, twelve, CUFLAC_S16, 1),
                 CUFLAC_ERROR_ARGUMENT, "sample 0 of channel 1 is 2048");
    cuflac_encoder_finish(encoder);
}
END_TEST

START_TEST(a_stated_length_must_be_true)
{
    set(encoder, CUFLAC_TOTAL_SAMPLES, 5000);
    assert_fails(encoder, capture_encode(encoder, &capture, _i, audio, 4999), CUFLAC_ERROR_ARGUMENT,
                 "was to have 5000 samples, and got 4999");
    assert_fails(encoder, capture_encode(encoder, &capture, _i, audio, 5001), CUFLAC_ERROR_ARGUMENT,
                 "was to have 5000 samples, and got 5001");
}
END_TEST

START_TEST(each_callback_may_fail)
{
    set(encoder, CUFLAC_OGG, _i & 1);
    set(encoder, CUFLAC_LIVE, _i >> 1);
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    for (size_t call = capture.calls; call > 0; call--) {
        capture = (struct capture){.data = capture.data, .failing_call = call};
        assert_fails(encoder, capture_encode(encoder, &capture, true, audio, SAMPLES),
                     CUFLAC_ERROR_CALLBACK, "callback failed");
        ck_assert_uint_eq(capture.calls, call);
    }
}
END_TEST

static int32_t refuse_progress(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)user, (void)samples, (void)total, (void)bytes;
    return 1;
}

START_TEST(a_cancellation_ends_one_stream)
{
    cuflac_encoder_cancel(encoder);
    assert_fails(encoder, capture_start(encoder, &capture, true), CUFLAC_ERROR_CANCELLED, "cancel");
    ck_assert_uint_eq(capture.size, 0);

    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(push(SAMPLES));
    cuflac_encoder_cancel(encoder);
    size_t calls = capture.calls;
    assert_fails(encoder, push(1), CUFLAC_ERROR_CANCELLED, "cancel");
    assert_fails(encoder, cuflac_encoder_finish(encoder), CUFLAC_ERROR_CANCELLED, "cancel");
    ck_assert_uint_eq(capture.calls, calls);

    assert_ok(cuflac_encoder_set_progress_callback(encoder, refuse_progress, NULL));
    assert_fails(encoder, capture_encode(encoder, &capture, true, audio, SAMPLES),
                 CUFLAC_ERROR_CANCELLED, "cancel");
}
END_TEST

START_TEST(freeing_drops_a_running_stream)
{
    assert_ok(capture_start(encoder, &capture, true));
    for (int i = 0; i < 30; i++)
        assert_ok(push(SAMPLES));
    size_t calls = capture.calls;
    cuflac_encoder_free(encoder);
    ck_assert_uint_eq(capture.calls, calls);
    encoder = new_encoder();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, calls_out_of_order_change_nothing);
    tcase_add_test(tests, a_callback_cannot_reenter_the_stream);
    tcase_add_test(tests, null_pointers_are_refused);
    tcase_add_test(tests, a_push_with_bad_arguments_leaves_the_stream_whole);
    tcase_add_test(tests, bad_settings_are_refused);
    tcase_add_test(tests, each_handle_takes_only_its_own_range);
    tcase_add_test(tests, a_started_context_is_fixed);
    tcase_add_loop_test(tests, a_sample_beyond_its_depth_fails_the_stream, 0, 28);
    tcase_add_test(tests, narrow_types_are_checked_too);
    tcase_add_loop_test(tests, a_stated_length_must_be_true, 0, 2);
    tcase_add_loop_test(tests, each_callback_may_fail, 0, 4);
    tcase_add_test(tests, a_cancellation_ends_one_stream);
    tcase_add_test(tests, freeing_drops_a_running_stream);
}
