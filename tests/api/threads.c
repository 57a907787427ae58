/* Many encoders on one context, and cancellation from another thread. */
#include "tests/support/capture.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ENCODERS = 64,
    SAMPLES = 40000
};

struct job {
    cuflac_context *context;
    pthread_barrier_t *barrier; /* may be null */
    struct capture capture;
    uint32_t number;
    cuflac_status status;
};

static uint32_t depth_of(const struct job *job)
{
    return job->number % 5 ? 16 : 24;
}

/* The streams differ in level, depth, length and mode, so that a mix-up shows. */
static void *encode(void *argument)
{
    struct job *job = argument;
    int32_t *audio = make_audio(2 * SAMPLES, depth_of(job), job->number);
    cuflac_encoder *encoder;
    assert_ok(cuflac_encoder_new(job->context, &encoder));
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth_of(job));
    set(encoder, CUFLAC_LEVEL, job->number % 10);
    set(encoder, CUFLAC_LIVE, job->number % 7 == 0);
    if (job->barrier)
        pthread_barrier_wait(job->barrier);
    job->status = capture_encode(encoder, &job->capture, true, audio, SAMPLES - 99 * job->number);
    cuflac_encoder_free(encoder);
    free(audio);
    return NULL;
}

START_TEST(sixty_four_encoders_give_the_bytes_of_each_alone)
{
    cuflac_context *context;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, _i ? 8 : 1));
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, ENCODERS);
    pthread_t threads[ENCODERS];
    struct job jobs[ENCODERS];
    for (uint32_t i = 0; i < ENCODERS; i++) {
        jobs[i] = (struct job){context, &barrier, capture_new(), i, CUFLAC_OK};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, encode, &jobs[i]), 0);
    }
    for (uint32_t i = 0; i < ENCODERS; i++)
        pthread_join(threads[i], NULL);

    for (uint32_t i = 0; i < ENCODERS; i++) {
        struct job alone = {.context = context, .number = i, .capture = capture_new()};
        encode(&alone);
        assert_ok(alone.status);
        assert_ok(jobs[i].status);
        ck_assert_msg(captures_equal(&alone.capture, &jobs[i].capture), "stream %u differs", i);
        capture_free(&alone.capture);
        capture_free(&jobs[i].capture);
    }
    pthread_barrier_destroy(&barrier);
    cuflac_context_free(context);
}
END_TEST

struct canceller {
    cuflac_encoder *encoder;
    useconds_t delay;
};

static void *cancel_later(void *argument)
{
    const struct canceller *canceller = argument;
    usleep(canceller->delay);
    cuflac_encoder_cancel(canceller->encoder);
    return NULL;
}

static int32_t discard(void *user, const uint8_t *data, size_t size, int32_t kind, uint32_t samples)
{
    (void)user, (void)data, (void)size, (void)kind, (void)samples;
    return 0;
}

/* The stream is endless, so a cancellation that got lost would hang the test. */
START_TEST(another_thread_can_cancel_at_any_moment)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LIVE, _i);
    for (useconds_t round = 0; round < 30; round++) {
        pthread_t thread;
        struct canceller canceller = {encoder, round * round * 10};
        ck_assert_int_eq(pthread_create(&thread, NULL, cancel_later, &canceller), 0);
        cuflac_status status = cuflac_encoder_start(encoder, discard, NULL, NULL, NULL);
        while (status == CUFLAC_OK)
            status = cuflac_encoder_push(encoder, audio, CUFLAC_S32, SAMPLES);
        ck_assert_int_eq(status, CUFLAC_ERROR_CANCELLED);
        pthread_join(thread, NULL);
        ck_assert_int_ne(cuflac_encoder_finish(encoder), CUFLAC_OK);
    }

    struct capture capture = capture_new();
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    assert_plays(&capture, audio, SAMPLES);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* With one thread, a stream that waits does the work of other streams too. */
START_TEST(an_encoder_can_go_live_after_it_has_helped_another)
{
    cuflac_context *context;
    cuflac_encoder *helper, *helped;
    assert_ok(cuflac_context_new(&context) ||
              cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 1) ||
              cuflac_encoder_new(context, &helper) || cuflac_encoder_new(context, &helped));
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    set(helped, CUFLAC_MD5, 0); /* so that the helper's own hashing comes last */
    cuflac_encoder *both[] = {helper, helped};
    for (size_t i = 0; i < 2; i++) {
        set(both[i], CUFLAC_TOTAL_SAMPLES, SAMPLES);
        assert_ok(cuflac_encoder_start(both[i], discard, NULL, NULL, NULL) ||
                  cuflac_encoder_push(both[i], audio, CUFLAC_S32, SAMPLES));
    }
    assert_ok(cuflac_encoder_finish(helper) || cuflac_encoder_finish(helped));

    struct capture capture = capture_new();
    set(helper, CUFLAC_LIVE, 1);
    assert_ok(capture_encode(helper, &capture, true, audio, SAMPLES));
    assert_plays(&capture, audio, SAMPLES);
    capture_free(&capture);
    cuflac_encoder_free(helper);
    cuflac_encoder_free(helped);
    cuflac_context_free(context);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sixty_four_encoders_give_the_bytes_of_each_alone, 0, 2);
    tcase_add_loop_test(tests, another_thread_can_cancel_at_any_moment, 0, 2);
    tcase_add_test(tests, an_encoder_can_go_live_after_it_has_helped_another);
}
