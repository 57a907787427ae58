/* Many streams of mixed formats in one call. */
#include "tests/support/allocator.h"
#include "tests/support/capture.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    CLIPS = 40
};

static cuflac_encoder *encoder;
static cuflac_decoder *decoder;
static cuflac_clip clips[CLIPS], back[CLIPS];

static size_t pcm_size(const cuflac_clip *clip)
{
    return clip->samples * (size_t)clip->channels * sizeof(int32_t);
}

/* Sizes each direction's room by a call with none. Leaves the clips encoded. */
static void set_up(void)
{
    encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, 3);
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    for (int32_t i = 0; i < CLIPS; i++) {
        cuflac_clip *clip = &clips[i];
        *clip = (cuflac_clip){.samples = (size_t)(1 + 313 * i),
                              .type = CUFLAC_S32,
                              .channels = 1 + i % 3,
                              .bits_per_sample = 8 + 4 * (i % 7),
                              .sample_rate = 8000 + 1000 * i};
        clip->pcm = make_audio(pcm_size(clip) / sizeof(int32_t), (uint32_t)clip->bits_per_sample,
                               (uint32_t)i);
    }
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips),
                 CUFLAC_ERROR_NO_ROOM, "clip 0");
    for (size_t i = 0; i < CLIPS; i++)
        clips[i].flac = malloc(clips[i].capacity = clips[i].flac_size);
    assert_ok(cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips));

    for (size_t i = 0; i < CLIPS; i++)
        back[i] = (cuflac_clip){
            .flac = clips[i].flac, .flac_size = clips[i].flac_size, .type = CUFLAC_S32};
    ck_assert_int_eq(cuflac_decode_clips(decoder, back, CLIPS, sizeof *back), CUFLAC_ERROR_NO_ROOM);
    for (size_t i = 0; i < CLIPS; i++)
        back[i].pcm = calloc(1, back[i].capacity = pcm_size(&back[i]));
}

static void tear_down(void)
{
    for (size_t i = 0; i < CLIPS; i++) {
        free(clips[i].pcm);
        free(clips[i].flac);
        free(back[i].pcm);
    }
    cuflac_encoder_free(encoder);
    cuflac_decoder_free(decoder);
}

static bool came_back(size_t i)
{
    return back[i].status == CUFLAC_OK && back[i].samples == clips[i].samples &&
           back[i].sample_rate == clips[i].sample_rate &&
           back[i].bits_per_sample == clips[i].bits_per_sample &&
           memcmp(back[i].pcm, clips[i].pcm, pcm_size(&clips[i])) == 0;
}

START_TEST(each_clip_is_as_it_would_be_alone)
{
    assert_ok(cuflac_decode_clips(decoder, back, CLIPS, sizeof *back));
    for (size_t i = 0; i < CLIPS; i++) {
        const cuflac_clip *clip = &clips[i];
        struct capture alone = capture_new();
        set(encoder, CUFLAC_CHANNELS, clip->channels);
        set(encoder, CUFLAC_BITS_PER_SAMPLE, clip->bits_per_sample);
        set(encoder, CUFLAC_SAMPLE_RATE, clip->sample_rate);
        set(encoder, CUFLAC_TOTAL_SAMPLES, (int64_t)clip->samples);
        assert_ok(capture_encode(encoder, &alone, true, clip->pcm, clip->samples));
        assert_plays(&alone, clip->pcm, clip->samples);
        ck_assert(
            captures_equal(&alone, &(struct capture){.data = clip->flac, .size = clip->flac_size}));
        ck_assert(came_back(i));
        capture_free(&alone);
    }
}
END_TEST

START_TEST(a_bad_clip_fails_alone)
{
    clips[3].channels = 9;
    ((int32_t *)clips[7].pcm)[0] = 1 << 20;
    clips[9].capacity = 100;
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips),
                 CUFLAC_ERROR_ARGUMENT, "clip 3: CUFLAC_CHANNELS");
    ck_assert(clips[7].status == CUFLAC_ERROR_ARGUMENT && strstr(clips[7].message, "does not fit"));
    ck_assert(clips[9].status == CUFLAC_ERROR_NO_ROOM && clips[9].flac_size > back[9].flac_size);
    back[20].flac_size--;
    ck_assert_int_eq(cuflac_decode_clips(decoder, back + 10, CLIPS - 10, sizeof *back),
                     CUFLAC_ERROR_INPUT);
    ck_assert(strstr(cuflac_decoder_message(decoder), "clip 10: ") &&
              back[20].cause == CUFLAC_CAUSE_DAMAGED_FLAC);
    for (size_t i = 10; i < CLIPS; i++)
        ck_assert(clips[i].status == CUFLAC_OK && !*clips[i].message && came_back(i) == (i != 20));

    assert_ok(cuflac_encode_clips(encoder, NULL, 0, sizeof *clips));
    assert_fails(encoder, cuflac_encode_clips(encoder, NULL, 1, sizeof *clips),
                 CUFLAC_ERROR_ARGUMENT, "null");
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, 1, sizeof *clips + 8),
                 CUFLAC_ERROR_ARGUMENT, "version");
    ck_assert_int_eq(cuflac_decode_clips(NULL, back, 1, sizeof *back), CUFLAC_ERROR_ARGUMENT);
}
END_TEST

static int32_t count_down(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    (void)bytes;
    uint64_t *left = user;
    *left = total - samples;
    return 0;
}

static int32_t give_up(void *user, uint64_t samples, uint64_t total, uint64_t bytes)
{
    return !count_down(user, samples, total, bytes);
}

START_TEST(a_cancellation_ends_one_call)
{
    uint64_t left = 1;
    cuflac_encoder_cancel(encoder);
    ck_assert_int_eq(cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips),
                     CUFLAC_ERROR_CANCELLED);
    ck_assert_int_eq(clips[CLIPS - 1].status, CUFLAC_ERROR_CANCELLED);
    assert_ok(cuflac_encoder_set_progress_callback(encoder, give_up, &left));
    ck_assert_int_eq(cuflac_encode_clips(encoder, clips, 1, sizeof *clips), CUFLAC_ERROR_CANCELLED);
    assert_ok(cuflac_encoder_set_progress_callback(encoder, count_down, &left));
    assert_ok(cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips));
    ck_assert_uint_eq(left, 0);
}
END_TEST

START_TEST(each_allocation_may_fail)
{
    long failures = 0;
    for (long failing = 1, calls = 0; failing <= calls + 1; failing++) {
        for (size_t i = 0; i < 2; i++)
            memset(clips[i].flac, 0, clips[i].capacity);
        allocator_watch(failing);
        cuflac_status status = cuflac_encode_clips(encoder, clips, 2, sizeof *clips);
        if (status == CUFLAC_OK)
            status = cuflac_decode_clips(decoder, back, 2, sizeof *back);
        calls = allocator_calls();
        allocator_watch(0);
        ck_assert_msg(status == CUFLAC_OK ? came_back(0) && came_back(1)
                                          : status == CUFLAC_ERROR_MEMORY,
                      "failing allocation %ld gives status %d", failing, status);
        failures += status != CUFLAC_OK;
    }
    ck_assert_int_gt(failures, 10);
}
END_TEST

START_TEST(a_cancellation_fails_the_next_decoding_alone)
{
    cuflac_decoder_cancel(decoder);
    ck_assert_int_eq(cuflac_decode_clips(decoder, back, CLIPS, sizeof *back),
                     CUFLAC_ERROR_CANCELLED);
    for (size_t i = 0; i < CLIPS; i++)
        ck_assert_int_eq(back[i].status, CUFLAC_ERROR_CANCELLED);

    cuflac_decoder_cancel(decoder);
    cuflac_clip *clip = &back[1];
    ck_assert_int_eq(cuflac_decode_memory(decoder, clip->flac, clip->flac_size, clip->pcm,
                                          clip->type, clip->capacity, &clip->samples),
                     CUFLAC_ERROR_CANCELLED);
    assert_ok(cuflac_decode_clips(decoder, back, CLIPS, sizeof *back));
    ck_assert(came_back(1));
}
END_TEST

START_TEST(what_is_only_for_a_gpu_is_refused_without_one)
{
    clips[3].strides = (int64_t[]){4, 4};
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips),
                 CUFLAC_ERROR_ARGUMENT, "clip 3: strides");
    clips[3].on_gpu = 1;
    ck_assert_int_ne(cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips), CUFLAC_OK);
    ck_assert_int_ne(clips[3].status, CUFLAC_OK);
}
END_TEST

START_TEST(a_clip_of_the_last_version_has_no_later_fields)
{
    size_t size = offsetof(cuflac_clip, user);
    uint8_t *packed = malloc(CLIPS * size);
    for (size_t i = 0; i < CLIPS; i++)
        memcpy(packed + i * size, &back[i], size);
    assert_ok(cuflac_decode_clips(decoder, (cuflac_clip *)packed, CLIPS, size));
    for (size_t i = 0; i < CLIPS; i++) {
        memcpy(&back[i], packed + i * size, size);
        ck_assert(came_back(i));
    }
    free(packed);
}
END_TEST

START_TEST(a_part_comes_in_planes_or_mixed)
{
    enum {
        LENGTH = 5000,
        PLANE = LENGTH + 7
    };
    const cuflac_clip *whole = &clips[CLIPS - 1 - _i];
    size_t channels = (size_t)whole->channels, starts[] = {0, 4100, whole->samples - 10};
    static double found[3 * PLANE];
    for (size_t i = 0; i < 6; i++) {
        size_t start = starts[i / 2];
        cuflac_clip part = {found,
                            whole->flac,
                            sizeof found,
                            whole->flac_size,
                            .type = CUFLAC_F64,
                            .start = i < 4 ? (int64_t)start : -10,
                            .length = LENGTH,
                            .plane_size = PLANE * sizeof *found,
                            .mono = i % 2 == 1};
        assert_ok(cuflac_decode_clips(decoder, &part, 1, sizeof part));
        ck_assert_uint_eq(part.samples, i < 4 ? LENGTH : 10);
        double scale = (double)(1U << (whole->bits_per_sample - 1));
        const int32_t *expected = (const int32_t *)whole->pcm + start * channels;
        size_t wrong = 0;
        for (size_t at = 0; at < part.samples; at++) {
            double sum = 0;
            for (size_t channel = 0; channel < channels; channel++, sum += *expected++)
                wrong += !part.mono && found[channel * PLANE + at] * scale != *expected;
            wrong += part.mono && found[at] != sum * (1 / (scale * (double)channels));
        }
        ck_assert_uint_eq(wrong, 0);
    }
}
END_TEST

/* A series of all the clips, of which the second gets no room. */
struct supply {
    bool encodes;
    size_t taken, done;
};

static void check_served(const struct supply *supply, const cuflac_clip *clip)
{
    const cuflac_clip *known = clip->user;
    ck_assert_int_eq(clip->status, known == &clips[1] ? CUFLAC_ERROR_NO_ROOM : CUFLAC_OK);
    ck_assert(clip->flac_size == known->flac_size && clip->samples == known->samples);
    if (clip->status == CUFLAC_OK)
        ck_assert(memcmp(clip->flac, known->flac, known->flac_size) == 0 &&
                  memcmp(clip->pcm, known->pcm, pcm_size(known)) == 0);
    free(supply->encodes ? clip->flac : clip->pcm);
}

static int32_t serve(void *user, int32_t event, cuflac_clip *clip)
{
    struct supply *supply = user;
    void **written = !clip ? NULL : supply->encodes ? &clip->flac : &clip->pcm;
    if (event == CUFLAC_CLIP_NEXT && written && supply->taken < CLIPS) {
        *clip = clips[supply->taken];
        clip->user = &clips[supply->taken++];
        clip->capacity = 0;
        *written = NULL;
        return 0;
    }
    if (event == CUFLAC_CLIP_ROOM && written && clip->user != &clips[1])
        *written = malloc(clip->capacity = supply->encodes ? clip->flac_size : pcm_size(clip));
    if (event == CUFLAC_CLIP_DONE && written) {
        check_served(supply, clip);
        supply->done++;
    }
    return event == CUFLAC_CLIP_NEXT;
}

/* In decoding, in encoding, and in encoding to Ogg, whose size is known only at its end. */
START_TEST(a_series_asks_for_the_exact_room)
{
    if (_i == 2) {
        assert_ok(cuflac_encoder_set(encoder, CUFLAC_OGG, 1));
        assert_ok(cuflac_encoder_set(encoder, CUFLAC_OGG_SERIAL_NUMBER, 7));
        for (size_t i = 0; i < CLIPS; i++)
            clips[i].flac = realloc(clips[i].flac, clips[i].capacity += 10000);
        assert_ok(cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips));
    }
    struct supply supply = {.encodes = _i};
    assert_ok(_i ? cuflac_encode_series(encoder, serve, &supply, sizeof *clips)
                 : cuflac_decode_series(decoder, serve, &supply, sizeof *clips));
    ck_assert_uint_eq(supply.done, CLIPS);
}
END_TEST

/* Four groups of slow clips, which are cancelled once their runners have begun them. */
struct slow_supply {
    cuflac_clip clip;
    size_t left, coded;
};

static int32_t serve_slow_clips(void *user, int32_t event, cuflac_clip *clip)
{
    struct slow_supply *supply = user;
    supply->coded += event == CUFLAC_CLIP_ROOM;
    if (event != CUFLAC_CLIP_NEXT)
        return 0;
    *clip = supply->clip;
    if (supply->left-- > 0)
        return 0;
    usleep(20000);
    cuflac_encoder_cancel(encoder);
    return 1;
}

START_TEST(a_cancellation_drops_the_clips_that_were_begun)
{
    set(encoder, CUFLAC_LEVEL, 11);
    set(encoder, CUFLAC_LAX, 1);
    struct slow_supply supply = {{make_audio(1 << 16, 16, 1), .samples = 1 << 15, .channels = 2,
                                  .bits_per_sample = 16, .sample_rate = 44100, .type = CUFLAC_S32},
                                 .left = 64};
    ck_assert_int_eq(cuflac_encode_series(encoder, serve_slow_clips, &supply, sizeof *clips),
                     CUFLAC_ERROR_CANCELLED);
    ck_assert_uint_lt(supply.coded, 40);
    free(supply.clip.pcm);
}
END_TEST

START_TEST(a_clips_tags_are_its_own)
{
    clips[0].tags = (const char *[]){"TITLE", "First", NULL};
    clips[2].tags = (const char *[]){"A=", "b", NULL};
    clips[0].flac = realloc(clips[0].flac, clips[0].capacity += 100);
    assert_fails(encoder, cuflac_encode_clips(encoder, clips, CLIPS, sizeof *clips),
                 CUFLAC_ERROR_ARGUMENT, "clip 2: ");
    for (size_t i = 3; i < CLIPS; i++)
        ck_assert_uint_eq(clips[i].flac_size, back[i].flac_size);
    assert_ok(cuflac_decoder_open_memory(decoder, clips[0].flac, clips[0].flac_size));
    ck_assert_str_eq(cuflac_decoder_tag(decoder, 0), "TITLE=First");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, each_clip_is_as_it_would_be_alone);
    tcase_add_test(tests, a_bad_clip_fails_alone);
    tcase_add_test(tests, a_cancellation_ends_one_call);
    tcase_add_test(tests, each_allocation_may_fail);
    tcase_add_test(tests, a_cancellation_fails_the_next_decoding_alone);
    tcase_add_test(tests, what_is_only_for_a_gpu_is_refused_without_one);
    tcase_add_test(tests, a_clip_of_the_last_version_has_no_later_fields);
    tcase_add_loop_test(tests, a_part_comes_in_planes_or_mixed, 0, 7);
    tcase_add_loop_test(tests, a_series_asks_for_the_exact_room, 0, 3);
    tcase_add_test(tests, a_cancellation_drops_the_clips_that_were_begun);
    tcase_add_test(tests, a_clips_tags_are_its_own);
}
