/* Whole streams from memory to memory. */
#include "tests/support/capture.h"
#include "tests/support/signals.h"

#include <stdlib.h>

enum {
    LENGTH = 20011
};

static int32_t decoded[2 * LENGTH];

/* Noise, in tiny blocks too, is what comes nearest to the bound. */
START_TEST(the_bound_is_enough_and_close)
{
    static const int32_t settings[][2] = {
        {CUFLAC_LEVEL, 9}, {CUFLAC_BLOCK_SIZE, 16}, {CUFLAC_LIVE, 1}, {CUFLAC_PADDING, 0}};
    static const size_t lengths[] = {0, 1, LENGTH};
    uint8_t *noise = make_signal(NOISE, &(struct pcm_format){2, 16, 44100}, LENGTH, 1);
    cuflac_encoder *encoder = new_encoder();
    cuflac_decoder *decoder;
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    set(encoder, CUFLAC_OGG, _i % 2);
    set(encoder, settings[_i / 2][0], settings[_i / 2][1]);
    assert_ok(
        cuflac_encoder_add_picture(encoder, 3, "image/x", NULL, 1, 1, 24, 0, noise, 4 * LENGTH));
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        size_t bound, size, samples;
        assert_ok(cuflac_encoder_bound(encoder, lengths[i], &bound));
        uint8_t *flac = malloc(bound);
        assert_ok(cuflac_encode_memory(encoder, noise, CUFLAC_S16, lengths[i], flac, bound, &size));
        ck_assert(size <= bound && bound < size + size / 3);
        assert_ok(cuflac_decode_memory(decoder, flac, size, decoded, CUFLAC_S16, 4 * lengths[i],
                                       &samples));
        ck_assert(samples == lengths[i] && memcmp(decoded, noise, 4 * samples) == 0);
        free(flac);
    }
    cuflac_decoder_free(decoder);
    cuflac_encoder_free(encoder);
    free(noise);
}
END_TEST

START_TEST(encoding_gives_a_stream_s_bytes_or_no_room)
{
    int32_t *audio = make_audio(2 * LENGTH, 16, 1);
    cuflac_encoder *encoder = new_encoder();
    struct capture pushed = capture_new(), whole = capture_new();
    set(encoder, CUFLAC_TOTAL_SAMPLES, LENGTH);
    assert_ok(capture_encode(encoder, &pushed, true, audio, LENGTH));
    set(encoder, CUFLAC_TOTAL_SAMPLES, 5);
    const size_t too_little[] = {0, 100, pushed.size - 1};
    for (size_t i = 0; i < sizeof too_little / sizeof *too_little; i++) {
        assert_fails(encoder,
                     cuflac_encode_memory(encoder, audio, CUFLAC_S32, LENGTH, whole.data,
                                          too_little[i], &whole.size),
                     CUFLAC_ERROR_NO_ROOM, "needs more");
        ck_assert(whole.size == 0 && whole.data[too_little[i]] == 0);
    }
    assert_ok(cuflac_encode_memory(encoder, audio, CUFLAC_S32, LENGTH, whole.data, pushed.size,
                                   &whole.size));
    ck_assert(captures_equal(&pushed, &whole));
    assert_plays(&whole, audio, LENGTH);

    size_t size;
    audio[7] = 1 << 20;
    assert_fails(
        encoder,
        cuflac_encode_memory(encoder, audio, CUFLAC_S32, LENGTH, whole.data, whole.size, &size),
        CUFLAC_ERROR_ARGUMENT, "sample 3 of channel 1");
    assert_fails(encoder, cuflac_encode_memory(encoder, audio, 0, 1, whole.data, whole.size, &size),
                 CUFLAC_ERROR_ARGUMENT, "type");
    assert_fails(encoder,
                 cuflac_encode_memory(encoder, NULL, CUFLAC_S32, 1, whole.data, whole.size, &size),
                 CUFLAC_ERROR_ARGUMENT, "null");
    assert_fails(encoder, cuflac_encoder_bound(encoder, SIZE_MAX, &size), CUFLAC_ERROR_ARGUMENT,
                 "cannot hold");
    assert_ok(capture_start(encoder, &pushed, true));
    assert_fails(encoder, cuflac_encoder_bound(encoder, 1, &size), CUFLAC_ERROR_STATE, "running");
    capture_free(&pushed);
    capture_free(&whole);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* With a stated length, and without. */
START_TEST(decoding_keeps_to_its_room_and_checks_the_end)
{
    int32_t *audio = make_audio(2 * LENGTH, 16, 1);
    cuflac_encoder *encoder = new_encoder();
    cuflac_decoder *decoder;
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    struct capture flac = capture_new();
    assert_ok(capture_encode(encoder, &flac, _i, audio, LENGTH));
    size_t samples;
    int64_t total;
    ck_assert_int_eq(
        cuflac_decode_memory(decoder, flac.data, flac.size, NULL, CUFLAC_S32, 0, &samples),
        CUFLAC_ERROR_NO_ROOM);
    assert_ok(cuflac_decoder_get(decoder, CUFLAC_DECODER_TOTAL_SAMPLES, &total));
    ck_assert_int_eq(total, _i ? LENGTH : 0);
    ck_assert_int_eq(cuflac_decode_memory(decoder, flac.data, flac.size, decoded, CUFLAC_S32,
                                          sizeof decoded - 1, &samples),
                     CUFLAC_ERROR_NO_ROOM);
    ck_assert_uint_eq(samples, _i ? 0 : LENGTH - 1);
    assert_ok(cuflac_decode_memory(decoder, flac.data, flac.size, decoded, CUFLAC_S32,
                                   sizeof decoded, &samples));
    ck_assert(samples == LENGTH && memcmp(decoded, audio, sizeof decoded) == 0);
    ck_assert_int_eq(cuflac_decoder_seek(decoder, 0), CUFLAC_ERROR_STATE);
    flac.data[30] ^= 1; /* in the MD5 */
    ck_assert_int_eq(cuflac_decode_memory(decoder, flac.data, flac.size, decoded, CUFLAC_S32,
                                          sizeof decoded, &samples),
                     CUFLAC_ERROR_INPUT);
    capture_free(&flac);
    cuflac_decoder_free(decoder);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_bound_is_enough_and_close, 0, 8);
    tcase_add_test(tests, encoding_gives_a_stream_s_bytes_or_no_room);
    tcase_add_loop_test(tests, decoding_keeps_to_its_room_and_checks_the_end, 0, 2);
}
