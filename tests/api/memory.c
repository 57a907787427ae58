/* Allocations: each may fail, none leaks, and a running live stream makes none. */
#include "api/encoder.h"
#include "tests/support/allocator.h"
#include "tests/support/capture.h"

#include <stdlib.h>

enum {
    SAMPLES = 20000
};

static const char cue_sheet[] = "TRACK 1 AUDIO\nINDEX 1 0:0:0\nTRACK 2 AUDIO\nINDEX 0 0:0:3\n"
                                "INDEX 1 0:0:5\n";

static cuflac_status describe(cuflac_encoder *encoder, int variant)
{
    TRY(cuflac_encoder_set(encoder, CUFLAC_OGG, variant == 1));
    TRY(cuflac_encoder_set(encoder, CUFLAC_LIVE, variant == 2));
    TRY(cuflac_encoder_set(encoder, CUFLAC_LEVEL, variant == 3 ? 9 : 5));
    TRY(cuflac_encoder_add_tag(encoder, "TITLE", "one"));
    TRY(cuflac_encoder_add_tag_from_text(encoder, "LYRICS", "\xFF\xFE\xE9\0", 4));
    TRY(cuflac_encoder_add_picture(encoder, 3, "image/webp", "front", 1, 1, 24, 0, "data", 4));
    TRY(cuflac_encoder_add_application(encoder, (const uint8_t *)"test", "data", 4));
    TRY(cuflac_encoder_add_seek_points(encoder, "3x"));
    return cuflac_encoder_set_cue_sheet(encoder, cue_sheet, sizeof cue_sheet - 1);
}

static cuflac_status encode(cuflac_encoder *encoder, int variant, struct capture *capture,
                            const int32_t *audio)
{
    TRY(capture_start(encoder, capture, true));
    TRY(cuflac_encoder_push(encoder, audio, CUFLAC_S32, SAMPLES));
    if (variant == 0)
        TRY(cuflac_encoder_add_tag(encoder, "TITLE", "late"));
    return cuflac_encoder_finish(encoder);
}

/* From nothing to nothing. It makes no assertion, since those allocate. */
static cuflac_status whole_life(int variant, struct capture *capture, const int32_t *audio)
{
    cuflac_context *context;
    cuflac_encoder *model = NULL, *encoder = NULL;
    struct error error;
    TRY(cuflac_context_new(&context));
    cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 2);
    cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_CPU);
    cuflac_status status = cuflac_encoder_new(context, &model);
    if (status == CUFLAC_OK)
        status = describe(model, variant);
    if (status == CUFLAC_OK)
        status = cf_encoder_copy(model, &encoder, &error);
    if (status == CUFLAC_OK)
        status = encode(encoder, variant, capture, audio);
    cuflac_encoder_free(encoder);
    cuflac_encoder_free(model);
    cuflac_context_free(context);
    return status;
}

/* A failure may also be survived, such as that of a second thread, but never with other bytes. */
START_TEST(each_allocation_may_fail)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    struct capture right = capture_new(), capture = capture_new();
    assert_ok(whole_life(_i, &right, audio));
    assert_plays(&right, audio, SAMPLES);

    long failures = 0;
    for (long failing = 1, calls = 0; failing <= calls + 1; failing++) {
        capture = (struct capture){.data = capture.data};
        allocator_watch(failing);
        cuflac_status status = whole_life(_i, &capture, audio);
        long leaked = allocator_balance();
        calls = allocator_calls();
        allocator_watch(0);

        ck_assert_msg(leaked == 0, "failing allocation %ld leaks %ld", failing, leaked);
        if (status == CUFLAC_OK)
            ck_assert_msg(captures_equal(&right, &capture), "allocation %ld went unseen", failing);
        else
            ck_assert_msg(status == CUFLAC_ERROR_MEMORY || status == CUFLAC_ERROR_SYSTEM,
                          "failing allocation %ld gives status %d", failing, status);
        failures += status != CUFLAC_OK;
    }
    ck_assert_int_gt(failures, 50);
    capture_free(&right);
    capture_free(&capture);
    free(audio);
}
END_TEST

/* Reads the second half and then the first, and then all again with one call. */
static cuflac_status decode(cuflac_decoder *decoder, const struct capture *flac, int32_t *to)
{
    size_t count;
    TRY(cuflac_decoder_open_memory(decoder, flac->data, flac->size));
    TRY(cuflac_decoder_seek(decoder, SAMPLES / 2));
    TRY(cuflac_decoder_read(decoder, to + SAMPLES, CUFLAC_S32, SAMPLES / 2, &count));
    TRY(cuflac_decoder_seek(decoder, 0));
    TRY(cuflac_decoder_read(decoder, to, CUFLAC_S32, SAMPLES / 2, &count));
    TRY(cuflac_decode_memory(decoder, flac->data, flac->size, to + 2 * SAMPLES, CUFLAC_S32,
                             2 * SAMPLES * sizeof *to, &count));
    bool is_whole = cuflac_decoder_tag(decoder, 1) &&
                    cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL);
    return is_whole ? CUFLAC_OK : CUFLAC_ERROR_VERIFY;
}

START_TEST(each_allocation_of_a_decoder_may_fail)
{
    static int32_t decoded[4 * SAMPLES];
    int32_t *audio = make_audio(2 * SAMPLES, 16, 1);
    struct capture flac = capture_new();
    assert_ok(whole_life(_i, &flac, audio));
    long failures = 0;
    for (long failing = 1, calls = 0; failing <= calls + 1; failing++) {
        cuflac_decoder *decoder;
        memset(decoded, 0, sizeof decoded);
        allocator_watch(failing);
        cuflac_status status = cuflac_decoder_new(NULL, &decoder);
        if (status == CUFLAC_OK)
            status = decode(decoder, &flac, decoded);
        cuflac_decoder_free(decoder);
        long leaked = allocator_balance();
        calls = allocator_calls();
        allocator_watch(0);

        ck_assert_msg(leaked == 0, "failing allocation %ld leaks %ld", failing, leaked);
        ck_assert_msg(status == CUFLAC_OK || status == CUFLAC_ERROR_MEMORY,
                      "failing allocation %ld gives status %d", failing, status);
        for (size_t copy = 0; status == CUFLAC_OK && copy < 2; copy++)
            ck_assert(memcmp(decoded + copy * 2 * SAMPLES, audio, sizeof decoded / 2) == 0);
        failures += status != CUFLAC_OK;
    }
    ck_assert_int_gt(failures, 20);
    capture_free(&flac);
    free(audio);
}
END_TEST

START_TEST(a_running_live_stream_allocates_nothing)
{
    enum {
        LENGTH = 120000,
        PUSH = 1500
    };
    uint32_t depth = _i & 4 ? 32 : 16;
    int32_t *audio = make_audio(2 * LENGTH, depth, 2);
    /* Silence first, so that the largest frames and predictors come late. */
    memset(audio, 0, 2 * SAMPLES * sizeof *audio);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LIVE, 1);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);
    set(encoder, CUFLAC_OGG, _i & 1);
    set(encoder, CUFLAC_BLOCKING, _i & 2 ? CUFLAC_BLOCKING_VARIABLE : CUFLAC_BLOCKING_FIXED);
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, true));

    allocator_watch(0);
    cuflac_status status = CUFLAC_OK;
    for (size_t at = 0; at < LENGTH && status == CUFLAC_OK; at += PUSH) {
        status = cuflac_encoder_push(encoder, audio + 2 * at, CUFLAC_S32, PUSH);
        if (status == CUFLAC_OK && at % (7 * PUSH) == 0)
            status = cuflac_encoder_flush(encoder);
    }
    if (status == CUFLAC_OK)
        status = cuflac_encoder_finish(encoder);
    long calls = allocator_calls();

    assert_ok(status);
    ck_assert_int_eq(calls, 0);
    assert_plays(&capture, audio, LENGTH);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_allocation_may_fail, 0, 4);
    tcase_add_loop_test(tests, each_allocation_of_a_decoder_may_fail, 0, 2);
    tcase_add_loop_test(tests, a_running_live_stream_allocates_nothing, 0, 8);
}
