/* The streaming encoder in right use: sample types, push sizes, live mode, flushing and reuse. */
#include "base/bytes.h"
#include "tests/support/capture.h"

#include <stdlib.h>

enum {
    SAMPLES = 30011,
    BLOCK = 1024
};

/* Packs every `step`th value into `size` bytes. The result starts at an odd address. */
static const uint8_t *pack(uint8_t *to, const int32_t *values, size_t count, size_t step,
                           size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + 1 + i * size, &values[i * step], size);
    return to + 1;
}

START_TEST(every_type_and_layout_gives_the_same_stream)
{
    enum {
        MOST = 3,
        LENGTH = 1000
    };
    static const uint32_t depths[] = {4, 8, 12, 16, 20, 24, 31, 32};
    static uint8_t room[MOST][4 * MOST * LENGTH + 1];
    uint32_t depth = depths[_i / MOST], channels = 1 + (uint32_t)_i % MOST;
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_CHANNELS, channels);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);

    for (int32_t type = CUFLAC_S8; type <= CUFLAC_S32; type++) {
        size_t size = (size_t)type;
        int32_t *audio =
            make_audio(channels * LENGTH, depth < 8 * size ? depth : 8 * (uint32_t)size, 1);
        struct capture woven = capture_new(), planar = capture_new();
        assert_ok(capture_start(encoder, &woven, true));
        assert_ok(cuflac_encoder_push(encoder, pack(room[0], audio, channels * LENGTH, 1, size),
                                      type, LENGTH));
        assert_ok(cuflac_encoder_finish(encoder));
        assert_plays(&woven, audio, LENGTH);

        const void *planes[MOST];
        for (size_t channel = 0; channel < channels; channel++)
            planes[channel] = pack(room[channel], audio + channel, LENGTH, channels, size);
        assert_ok(capture_start(encoder, &planar, true));
        assert_ok(cuflac_encoder_push_planar(encoder, planes, type, LENGTH));
        assert_ok(cuflac_encoder_finish(encoder));
        ck_assert(captures_equal(&woven, &planar));
        capture_free(&woven);
        capture_free(&planar);
        free(audio);
    }
    cuflac_encoder_free(encoder);
}
END_TEST

static void push_in_pieces(cuflac_encoder *encoder, const int32_t *audio, size_t samples,
                           size_t piece)
{
    cuflac_status status = CUFLAC_OK;
    for (size_t at = 0; at < samples && status == CUFLAC_OK; at += piece)
        status = cuflac_encoder_push(encoder, audio + 2 * at, CUFLAC_S32,
                                     piece < samples - at ? piece : samples - at);
    assert_ok(status);
}

/* One encoder does them all, so this also shows that a stream leaves nothing to the next. */
START_TEST(any_push_size_gives_the_same_bytes)
{
    static const struct {
        int32_t level, live, ogg;
    } cases[] = {{0, 0, 0}, {8, 0, 0}, {9, 0, 0}, {8, 1, 0}, {5, 0, 1}, {5, 1, 1}};
    static const size_t pieces[] = {1, 63, 4096, 4097, 65536};
    enum {
        LENGTH = 100003
    };
    int32_t *audio = make_audio(2 * LENGTH, 16, 2);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, cases[_i].level);
    set(encoder, CUFLAC_LIVE, cases[_i].live);
    set(encoder, CUFLAC_OGG, cases[_i].ogg);
    struct capture whole = capture_new();
    assert_ok(capture_encode(encoder, &whole, true, audio, LENGTH));
    assert_plays(&whole, audio, LENGTH);

    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        struct capture pieced = capture_new();
        assert_ok(capture_start(encoder, &pieced, true));
        push_in_pieces(encoder, audio, LENGTH, pieces[i]);
        assert_ok(cuflac_encoder_finish(encoder));
        ck_assert_msg(captures_equal(&whole, &pieced), "pushes of %zu differ", pieces[i]);
        capture_free(&pieced);
    }
    capture_free(&whole);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* Appends a letter for each write, and checks that it is exactly one of its kind. */
static int32_t spell_writes(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    char *end = strchr(user, '\0');
    if (kind == CUFLAC_DATA_MARKER) {
        ck_assert(size == 4 && memcmp(data, "fLaC", 4) == 0 && samples == 0);
        *end = 'M';
    } else if (kind == CUFLAC_DATA_METADATA) {
        ck_assert(size == 4 + load_be24(data + 1) && samples == 0);
        *end = (char)('0' + (data[0] & 0x7F));
    } else {
        ck_assert(data[0] == 0xFF && data[1] == 0xF8);
        *end = samples == BLOCK ? 'F' : 'f';
    }
    return 0;
}

START_TEST(each_block_and_each_frame_is_one_write)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 3);
    char writes[16] = "";
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    assert_ok(cuflac_encoder_add_application(encoder, (const uint8_t *)"test", NULL, 0));
    assert_ok(cuflac_encoder_start(encoder, spell_writes, NULL, NULL, writes));
    ck_assert_str_eq(writes, "M0421");
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, 3 * BLOCK + 5));
    assert_ok(cuflac_encoder_finish(encoder));
    ck_assert_str_eq(writes, "M0421FFFf");
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

/* Level 9 too, since a live stream has fixed blocks unless it asks otherwise. */
START_TEST(a_live_frame_arrives_in_the_push_that_completes_it)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 4);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LIVE, 1);
    set(encoder, CUFLAC_OGG, _i % 2);
    set(encoder, CUFLAC_LEVEL, 8 + _i / 2);
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, false));
    ck_assert_uint_lt(capture.size, 200); /* no padding */
    size_t block = (size_t)get(encoder, CUFLAC_LATENCY) + 1;

    for (size_t pushed = 0; pushed < SAMPLES - 512;) {
        assert_ok(cuflac_encoder_push(encoder, audio + 2 * pushed, CUFLAC_S32, 512));
        pushed += 512;
        ck_assert_uint_eq(capture.samples, pushed - pushed % block);
        ck_assert_uint_eq((size_t)get(encoder, CUFLAC_SAMPLES_HELD), pushed % block);
    }
    assert_plays(&capture, audio, capture.samples);
    assert_ok(cuflac_encoder_finish(encoder));

    struct played played = play(&capture, audio, SAMPLES / 512 * 512);
    ck_assert_uint_eq(played.info.min_blocksize, block);
    ck_assert_uint_eq(played.info.max_blocksize, block);
    played_free(&played);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

START_TEST(a_flush_keeps_the_stream_valid)
{
    static const size_t stops[] = {0, 10, 16, 700, 701, 5000, 5000, 5017, 20480, SAMPLES};
    bool variable = _i & 1, is_stated = _i >> 3;
    int32_t *audio = make_audio(2 * SAMPLES, 16, 5);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    set(encoder, CUFLAC_BLOCKING, variable ? CUFLAC_BLOCKING_VARIABLE : CUFLAC_BLOCKING_FIXED);
    set(encoder, CUFLAC_LIVE, _i >> 1 & 1);
    set(encoder, CUFLAC_OGG, _i >> 2 & 1);
    set(encoder, CUFLAC_TOTAL_SAMPLES, is_stated ? SAMPLES : 0);
    struct capture capture = capture_new();
    assert_ok(capture_start(encoder, &capture, true));

    for (size_t i = 0, pushed = 0; i < sizeof stops / sizeof *stops; pushed = stops[i++]) {
        assert_ok(cuflac_encoder_push(encoder, audio + 2 * pushed, CUFLAC_S32, stops[i] - pushed));
        assert_ok(cuflac_encoder_flush(encoder));
        ck_assert_uint_lt(stops[i] - capture.samples, variable ? 16 : BLOCK);
        ck_assert_uint_eq((size_t)get(encoder, CUFLAC_SAMPLES_HELD), stops[i] - capture.samples);
        if (!is_stated)
            assert_plays(&capture, audio, capture.samples);
    }
    ck_assert_int_eq(capture.samples == SAMPLES, variable || is_stated);
    assert_ok(cuflac_encoder_finish(encoder));
    assert_plays(&capture, audio, SAMPLES);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

static int32_t note_progress(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    uint64_t *last = user;
    ck_assert(samples > last[0] && total == SAMPLES && bytes > last[1]);
    last[0] = samples;
    last[1] = bytes;
    return 0;
}

START_TEST(progress_and_figures_match_the_output)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 6);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_TOTAL_SAMPLES, SAMPLES);
    for (int stream = 0; stream < 2; stream++) {
        uint64_t last[2] = {0, 0};
        struct capture capture = capture_new();
        assert_ok(cuflac_encoder_set_progress_callback(encoder, note_progress, last));
        assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
        ck_assert(last[0] == SAMPLES && last[1] == capture.size);
        ck_assert_int_eq(get(encoder, CUFLAC_SAMPLES_PUSHED), SAMPLES);
        ck_assert_uint_eq((size_t)get(encoder, CUFLAC_SAMPLES_HELD), 0);
        ck_assert_uint_eq((size_t)get(encoder, CUFLAC_BYTES_WRITTEN), capture.size);
        ck_assert_uint_eq((size_t)get(encoder, CUFLAC_CPU_FRAMES), capture.frames);
        ck_assert_int_eq(get(encoder, CUFLAC_GPU_FRAMES), 0);
        capture_free(&capture);
    }
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

START_TEST(a_stream_may_start_within_its_output)
{
    int32_t *audio = make_audio(2 * SAMPLES, 16, 7);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_OGG, _i);
    struct capture capture = capture_new();
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    size_t size = capture.size;
    ck_assert_uint_eq(capture.position, size);
    assert_ok(capture_encode(encoder, &capture, true, audio, SAMPLES));
    ck_assert_uint_eq(capture.size, 2 * size);
    ck_assert_mem_eq(capture.data, capture.data + size, size);
    capture_free(&capture);
    cuflac_encoder_free(encoder);
    free(audio);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_type_and_layout_gives_the_same_stream, 0, 8 * 3);
    tcase_add_loop_test(tests, any_push_size_gives_the_same_bytes, 0, 6);
    tcase_add_test(tests, each_block_and_each_frame_is_one_write);
    tcase_add_loop_test(tests, a_live_frame_arrives_in_the_push_that_completes_it, 0, 4);
    tcase_add_loop_test(tests, a_flush_keeps_the_stream_valid, 0, 16);
    tcase_add_test(tests, progress_and_figures_match_the_output);
    tcase_add_loop_test(tests, a_stream_may_start_within_its_output, 0, 2);
}
