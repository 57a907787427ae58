/* Floats and left-justified integers, on their way into an encoder. */
#include "tests/support/capture.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHANNELS = 3,
    LENGTH = 1500
};

static void store(uint8_t *to, int32_t type, int32_t sample, uint32_t depth)
{
    double value = ldexp(sample, 1 - (int)depth);
    float single = (float)value;
    uint32_t top = (uint32_t)sample << (32 - depth);
    size_t size = (size_t)type % 16;
    memcpy(to,
           type == CUFLAC_F64   ? (void *)&value
           : type == CUFLAC_F32 ? (void *)&single
                                : (uint8_t *)&top + 4 - size,
           size);
}

START_TEST(scaled_types_give_the_integers_back)
{
    static const struct {
        int32_t type;
        uint32_t depth;
    } cases[] = {{CUFLAC_F32, 4},
                 {CUFLAC_F32, 16},
                 {CUFLAC_F32, 24},
                 {CUFLAC_F64, 20},
                 {CUFLAC_F64, 32},
                 {CUFLAC_S8 + CUFLAC_LEFT_JUSTIFIED, 5},
                 {CUFLAC_S16 + CUFLAC_LEFT_JUSTIFIED, 12},
                 {CUFLAC_S24 + CUFLAC_LEFT_JUSTIFIED, 20},
                 {CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, 24},
                 {CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, 32}};
    static uint8_t woven[8 * CHANNELS * LENGTH + 1], rows[CHANNELS][8 * LENGTH + 1];
    int32_t type = cases[_i].type;
    uint32_t depth = cases[_i].depth;
    size_t size = (size_t)type % 16;
    int32_t *audio = make_audio(CHANNELS * LENGTH, depth, 1);
    for (size_t i = 0; i < CHANNELS * LENGTH; i++) {
        store(woven + 1 + i * size, type, audio[i], depth);
        store(rows[i % CHANNELS] + 1 + i / CHANNELS * size, type, audio[i], depth);
    }
    const void *planes[] = {rows[0] + 1, rows[1] + 1, rows[2] + 1};
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_CHANNELS, CHANNELS);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);
    for (int planar = 0; planar < 2; planar++) {
        struct capture capture = capture_new();
        assert_ok(capture_start(encoder, &capture, true));
        assert_ok(planar ? cuflac_encoder_push_planar(encoder, planes, type, LENGTH)
                         : cuflac_encoder_push(encoder, woven + 1, type, LENGTH));
        assert_ok(cuflac_encoder_finish(encoder));
        assert_plays(&capture, audio, LENGTH);
        capture_free(&capture);
    }
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

START_TEST(floats_are_rounded_and_clipped)
{
    uint32_t depth = _i ? 32 : 16;
    float step = ldexpf(1, 1 - (int)depth);
    int32_t most = _i ? INT32_MAX : INT16_MAX, least = -most - 1;
    const float floats[] = {1,         -1,       7,           -7,           INFINITY,
                            -INFINITY, step / 2, 1.5f * step, -2.5f * step, -0.51f * step};
    const int32_t right[] = {most, least, most, least, most, least, 0, 2, -2, -1};
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(cuflac_encoder_push(encoder, floats, CUFLAC_F32, 5));
    assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, right, 5);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
}
END_TEST

START_TEST(what_no_integer_stands_for_is_named)
{
    static double floats[2 * LENGTH] = {[2 * 700 + 1] = NAN};
    static int32_t integers[2 * LENGTH] = {[2 * 900] = 0x18000};
    cuflac_encoder *encoder = new_encoder();
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, true));
    assert_fails(encoder,
                 cuflac_encoder_push(encoder, floats, CUFLAC_F32 + CUFLAC_LEFT_JUSTIFIED, 1),
                 CUFLAC_ERROR_ARGUMENT, "type");
    assert_fails(encoder, cuflac_encoder_push(encoder, floats, CUFLAC_LEFT_JUSTIFIED, 1),
                 CUFLAC_ERROR_ARGUMENT, "type");
    assert_ok(cuflac_encoder_push(encoder, floats, CUFLAC_F64, 10));
    assert_fails(encoder, cuflac_encoder_push(encoder, floats, CUFLAC_F64, LENGTH),
                 CUFLAC_ERROR_ARGUMENT, "sample 710 of channel 1 is not a number");
    ck_assert_int_eq(cuflac_encoder_finish(encoder), CUFLAC_ERROR_ARGUMENT);

    assert_ok(capture_start(encoder, &capture, true));
    assert_fails(encoder,
                 cuflac_encoder_push(encoder, integers, CUFLAC_S32 + CUFLAC_LEFT_JUSTIFIED, LENGTH),
                 CUFLAC_ERROR_ARGUMENT,
                 "sample 900 of channel 0 is 98304, which does not fit in the top 16");
    capture_free(&capture);
    cuflac_encoder_free(encoder);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, scaled_types_give_the_integers_back, 0, 10);
    tcase_add_loop_test(tests, floats_are_rounded_and_clipped, 0, 2);
    tcase_add_test(tests, what_no_integer_stands_for_is_named);
}
