/* In the child of a fork, what had started is refused, and what is new works. */
#include "os/thread.h"
#include "tests/support/capture.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SAMPLES = 300000
};

static void assert_refused(cuflac_context *context, cuflac_encoder *encoder, const int32_t *audio)
{
    struct capture capture = capture_new();
    cuflac_encoder *another;
    cuflac_batch *batch;
    assert_ok(cuflac_batch_new(encoder, &batch));
    assert_ok(cuflac_batch_add(batch, "in.wav", "out.flac"));
    const cuflac_status statuses[] = {
        cuflac_context_start(context),
        cuflac_encoder_new(context, &another),
        cuflac_encoder_push(encoder, audio, CUFLAC_S32, SAMPLES),
        cuflac_encoder_flush(encoder),
        cuflac_encoder_finish(encoder),
        capture_start(encoder, &capture, true),
        cuflac_encode_file(encoder, "in.wav", "out.flac"),
        cuflac_benchmark(encoder, NULL, NULL),
        cuflac_batch_run(batch),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        ck_assert_msg(statuses[i] == CUFLAC_ERROR_STATE, "call %zu gave %d", i, statuses[i]);
    ck_assert_ptr_nonnull(strstr(cuflac_context_message(context), "fork"));
    ck_assert_ptr_nonnull(strstr(cuflac_batch_message(batch), "fork"));
    cuflac_batch_free(batch);
    cuflac_encoder_free(encoder);
    cuflac_context_free(context);
}

static void assert_works(cuflac_encoder *encoder, const int32_t *audio)
{
    struct capture capture = capture_new();
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    assert_plays(&capture, audio, SAMPLES);
    capture_free(&capture);
}

/* Between streams, and within one. */
START_TEST(a_started_context_is_refused_in_the_child_alone)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    struct capture capture = capture_new();
    cuflac_context *context;
    cuflac_encoder *encoder, *unstarted = new_encoder();
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 3));
    assert_ok(cuflac_encoder_new(context, &encoder));
    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, SAMPLES));
    if (_i == 0)
        assert_ok(cuflac_encoder_finish(encoder));

    cf_process_lock(); /* as a thread that is opening a file would hold it */
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        cf_process_lock();
        assert_refused(context, encoder, audio);
        assert_works(unstarted, audio);
        assert_works(new_encoder(), audio);
        _exit(EXIT_SUCCESS);
    }
    cf_process_unlock();
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);

    if (_i == 1)
        assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, audio, SAMPLES);
    capture_free(&capture);
    cuflac_encoder_free(unstarted);
    cuflac_encoder_free(encoder);
    cuflac_context_free(context);
    free(audio);
}
END_TEST

START_TEST(a_live_stream_can_be_finished_in_either_process)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    struct capture capture = capture_new();
    cuflac_encoder *encoder = new_encoder();
    assert_ok(cuflac_encoder_set(encoder, CUFLAC_LIVE, 1));
    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, SAMPLES / 2));

    pid_t child = fork();
    assert_ok(cuflac_encoder_push(encoder, audio + SAMPLES, CUFLAC_S32, SAMPLES / 2));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, audio, SAMPLES);
    if (child == 0)
        _exit(capture_start(encoder, &capture, true) != CUFLAC_ERROR_STATE);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

START_TEST(a_decoder_that_reads_ahead_is_refused_in_the_child_alone)
{
    static int32_t decoded[2 * SAMPLES];
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    struct capture capture = capture_new();
    cuflac_encoder *encoder = new_encoder();
    cuflac_decoder *decoder;
    size_t count;
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    assert_ok(cuflac_decoder_open_memory(decoder, capture.data, capture.size));
    assert_ok(cuflac_decoder_read(decoder, decoded, CUFLAC_S32, 1, &count));

    pid_t child = fork();
    cuflac_status read = cuflac_decoder_read(decoder, decoded + 2, CUFLAC_S32, SAMPLES - 1, &count);
    cuflac_decoder_free(decoder);
    if (child == 0)
        _exit(read != CUFLAC_ERROR_STATE);
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    ck_assert(read == CUFLAC_OK && memcmp(decoded, audio, sizeof decoded) == 0);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    if (UNDER_THREAD_SANITIZER || UNDER_ADDRESS_SANITIZER)
        skip_suite("a sanitizer's own locks may be held by a thread that the child does not have");
    tcase_add_loop_test(tests, a_started_context_is_refused_in_the_child_alone, 0, 2);
    tcase_add_test(tests, a_live_stream_can_be_finished_in_either_process);
    tcase_add_test(tests, a_decoder_that_reads_ahead_is_refused_in_the_child_alone);
}
