/* The values in use, the bound on the latency, and tags that come after the start. */
#include "tests/support/capture.h"

#include <stdio.h>
#include <stdlib.h>

START_TEST(the_version_macros_are_the_library_s)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", CUFLAC_VERSION_MAJOR, CUFLAC_VERSION_MINOR,
             CUFLAC_VERSION_PATCH);
    ck_assert_str_eq(text, cuflac_version());
}
END_TEST

START_TEST(a_stream_too_long_for_ffmpeg_gets_fixed_blocks)
{
    cuflac_encoder *encoder = new_encoder();
    int32_t length = _i ? CUFLAC_EXPECTED_SAMPLES : CUFLAC_TOTAL_SAMPLES;
    set(encoder, CUFLAC_LEVEL, 10);
    set(encoder, length, INT64_C(1) << 31);
    ck_assert_int_eq(get(encoder, CUFLAC_BLOCKING + CUFLAC_IN_USE), CUFLAC_BLOCKING_VARIABLE);
    set(encoder, length, (INT64_C(1) << 31) + 1);
    ck_assert_int_eq(get(encoder, CUFLAC_BLOCKING + CUFLAC_IN_USE), CUFLAC_BLOCKING_FIXED);
    set(encoder, CUFLAC_BLOCKING, CUFLAC_BLOCKING_VARIABLE);
    ck_assert_int_eq(get(encoder, CUFLAC_BLOCKING + CUFLAC_IN_USE), CUFLAC_BLOCKING_VARIABLE);
    cuflac_encoder_free(encoder);
}
END_TEST

START_TEST(values_in_use_are_given_only_on_request)
{
    int32_t *audio = make_audio(200, 16, 1);
    cuflac_encoder *encoder = new_encoder();
    ck_assert_int_eq(get(encoder, CUFLAC_MAX_LPC_ORDER + CUFLAC_IN_USE), 12);
    set(encoder, CUFLAC_LEVEL, 0);
    set(encoder, CUFLAC_OGG, 1);
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, true));
    ck_assert_int_eq(get(encoder, CUFLAC_BLOCK_SIZE), CUFLAC_AUTO);
    ck_assert_int_eq(get(encoder, CUFLAC_STEREO + CUFLAC_IN_USE), CUFLAC_STEREO_INDEPENDENT);
    ck_assert_int_eq(get(encoder, CUFLAC_PADDING + CUFLAC_IN_USE), 8192);
    int64_t serial_number = get(encoder, CUFLAC_OGG_SERIAL_NUMBER + CUFLAC_IN_USE);
    ck_assert_mem_eq(&serial_number, capture.data + 14, 4);
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, 100));
    assert_ok(cuflac_encoder_finish(encoder));
    struct played played = play(&capture, audio, 100);
    ck_assert_int_eq(get(encoder, CUFLAC_BLOCK_SIZE + CUFLAC_IN_USE), played.info.max_blocksize);

    int64_t value;
    assert_fails(encoder, cuflac_encoder_set(encoder, CUFLAC_LEVEL + CUFLAC_IN_USE, 1),
                 CUFLAC_ERROR_ARGUMENT, "no setting");
    set(encoder, CUFLAC_LEVEL, 11);
    assert_fails(encoder, cuflac_encoder_get(encoder, CUFLAC_BLOCK_SIZE + CUFLAC_IN_USE, &value),
                 CUFLAC_ERROR_ARGUMENT, "subset");
    played_free(&played);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* Returns the most that the write callback was behind when a push returned. */
static uint64_t most_held(cuflac_encoder *encoder, struct capture *capture, const int32_t *audio,
                          size_t samples, size_t piece)
{
    uint64_t most = 0;
    assert_ok(capture_start(encoder, capture, true));
    for (size_t pushed = piece; pushed <= samples; pushed += piece) {
        assert_ok(cuflac_encoder_push(encoder, audio + 2 * (pushed - piece), CUFLAC_S32, piece));
        most = pushed - capture->samples > most ? pushed - capture->samples : most;
    }
    ck_assert_uint_le(most, (uint64_t)get(encoder, CUFLAC_LATENCY));
    assert_ok(cuflac_encoder_finish(encoder));
    return most;
}

START_TEST(a_bound_holds_and_changes_bytes_only_as_stated)
{
    static const struct {
        int32_t level, bound, ogg;
    } cases[] = {{8, 4095, 0},   {8, 10000, 0},  {5, 100000, 0}, {0, 1151, 0},
                 {9, 262144, 0}, {9, 262143, 0}, {5, 20000, 1}};
    enum {
        LENGTH = 333000
    };
    int32_t *audio = make_audio(2 * LENGTH, 16, 2);
    memset(audio, 0, LENGTH * sizeof *audio); /* an Ogg page holds much silence */
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, cases[_i].level);
    set(encoder, CUFLAC_OGG, cases[_i].ogg);
    set(encoder, CUFLAC_MAX_LATENCY, cases[_i].bound);
    struct capture bounded = capture_new(), plain = capture_new();
    most_held(encoder, &bounded, audio, LENGTH, 1000);
    ck_assert_int_le(get(encoder, CUFLAC_LATENCY), cases[_i].bound);
    assert_plays(&bounded, audio, LENGTH);

    set(encoder, CUFLAC_MAX_LATENCY, CUFLAC_AUTO);
    if (cases[_i].bound < 262144)
        set(encoder, CUFLAC_BLOCKING, CUFLAC_BLOCKING_FIXED);
    assert_ok(capture_encode(encoder, &plain, true, audio, LENGTH));
    ck_assert(captures_equal(&bounded, &plain) == !cases[_i].ogg);

    set(encoder, CUFLAC_MAX_LATENCY, 1150);
    assert_fails(encoder, capture_start(encoder, &plain, true), CUFLAC_ERROR_ARGUMENT,
                 "blocks of at most 1151");
    capture_free(&bounded);
    capture_free(&plain);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* With one thread nothing is encoded until the caller has to wait. A GPU would not be started. */
START_TEST(the_stated_latency_is_reached)
{
    enum {
        LENGTH = 1500 * 1024
    };
    int32_t *audio = calloc(2 * LENGTH, sizeof *audio);
    cuflac_context *context;
    cuflac_encoder *encoder;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 1));
    assert_ok(cuflac_encoder_new(context, &encoder));
    set(encoder, CUFLAC_LEVEL, 3);
    struct capture capture = capture_new();
    uint64_t most = most_held(encoder, &capture, audio, LENGTH, 1024);
    ck_assert_uint_eq(most, (uint64_t)get(encoder, CUFLAC_LATENCY));
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    cuflac_context_free(context);
    free(audio);
}
END_TEST

START_TEST(late_tags_fill_the_padding_of_their_own_stream)
{
    int32_t *audio = make_audio(200, 16, 3);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_PADDING, 30);
    assert_ok(cuflac_encoder_add_tag(encoder, "A", "first"));
    struct capture late = capture_new(), next = capture_new();
    assert_ok(capture_start(encoder, &late, true));
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, 100));
    assert_ok(cuflac_encoder_add_tag(encoder, "A", "second"));
    assert_fails(encoder, cuflac_encoder_add_tag(encoder, "B", "thirteen long"),
                 CUFLAC_ERROR_ARGUMENT, "19 bytes of padding");
    assert_fails(encoder, cuflac_encoder_add_tag(encoder, "=", ""), CUFLAC_ERROR_ARGUMENT, "name");
    assert_fails(encoder, cuflac_encoder_add_tag(encoder, "B", NULL), CUFLAC_ERROR_ARGUMENT,
                 "null");
    assert_ok(cuflac_encoder_add_tag_from_text(encoder, "B", "to the last byte", 16));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_ok(capture_encode(encoder, &next, true, audio, 100));
    ck_assert_uint_eq(late.size, next.size);

    struct played with = play(&late, audio, 100), without = play(&next, audio, 100);
    const FLAC__StreamMetadata *tags = played_block(&with, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    ck_assert_uint_eq(tags->data.vorbis_comment.num_comments, 3);
    ck_assert_str_eq((char *)tags->data.vorbis_comment.comments[1].entry, "A=second");
    ck_assert_str_eq((char *)tags->data.vorbis_comment.comments[2].entry, "B=to the last byte");
    tags = played_block(&without, FLAC__METADATA_TYPE_VORBIS_COMMENT);
    ck_assert_int_eq(FLAC__metadata_object_vorbiscomment_find_entry_from(tags, 0, "B"), -1);

    for (int ogg = 0; ogg < 2; ogg++) {
        set(encoder, CUFLAC_OGG, ogg);
        assert_ok(capture_start(encoder, &next, ogg));
        assert_fails(encoder, cuflac_encoder_add_tag(encoder, "B", ""), CUFLAC_ERROR_STATE,
                     "can seek");
        assert_ok(cuflac_encoder_finish(encoder));
    }
    played_free(&with);
    played_free(&without);
    capture_free(&late);
    capture_free(&next);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_version_macros_are_the_library_s);
    tcase_add_loop_test(tests, a_stream_too_long_for_ffmpeg_gets_fixed_blocks, 0, 2);
    tcase_add_test(tests, values_in_use_are_given_only_on_request);
    tcase_add_loop_test(tests, a_bound_holds_and_changes_bytes_only_as_stated, 0, 7);
    tcase_add_test(tests, the_stated_latency_is_reached);
    tcase_add_test(tests, late_tags_fill_the_padding_of_their_own_stream);
}
