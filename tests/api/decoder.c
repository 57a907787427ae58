/* The decoder: each origin and type, metadata, seeking, damage and wrong use. */
#include "formats/input.h"
#include "tests/support/capture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LENGTH = 400000
};

#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_msg(strstr(cuflac_decoder_message(decoder), words), "the message is: %s",        \
                      cuflac_decoder_message(decoder));                                            \
    } while (0)

static cuflac_encoder *encoder;
static cuflac_decoder *decoder;
static struct capture flac;
static int32_t *audio, decoded[2 * LENGTH + 2];
static size_t count;

static void set_up(void)
{
    encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, 1);
    assert_ok(cuflac_decoder_new(NULL, &decoder));
    flac = capture_new();
    audio = make_audio(2 * LENGTH, 16, 1);
}

static void tear_down(void)
{
    cuflac_encoder_free(encoder);
    cuflac_decoder_free(decoder);
    capture_free(&flac);
    free(audio);
}

static void encode(bool seekable)
{
    assert_ok(capture_encode(encoder, &flac, seekable, audio, LENGTH));
    flac.position = flac.calls = 0;
}

static int64_t figure(int32_t number)
{
    int64_t value;
    assert_ok(cuflac_decoder_get(decoder, number, &value));
    return value;
}

/* In pieces of an awkward size. */
static int32_t read_back(void *user, uint8_t *data, size_t size, size_t *given)
{
    (void)user;
    *given = flac.size - flac.position < size ? flac.size - flac.position : size;
    *given = *given > 5001 ? 5001 : *given;
    memcpy(data, flac.data + flac.position, *given);
    flac.position += *given;
    return ++flac.calls == flac.failing_call ||
           cuflac_decoder_seek(decoder, 0) != CUFLAC_ERROR_STATE;
}

static cuflac_status read_some(size_t capacity)
{
    return cuflac_decoder_read(decoder, decoded, CUFLAC_S32, capacity, &count);
}

static void assert_reads(size_t from, size_t capacity)
{
    ck_assert_uint_eq((size_t)figure(CUFLAC_DECODER_POSITION), from);
    assert_ok(read_some(capacity));
    ck_assert_uint_eq(count, capacity < LENGTH - from ? capacity : LENGTH - from);
    ck_assert(memcmp(decoded, audio + 2 * from, 2 * count * sizeof *audio) == 0);
}

static void open_file(void)
{
    char path[] = "decoder-XXXXXX";
    int file = mkstemp(path);
    ck_assert_int_eq(write(file, flac.data, flac.size), (ssize_t)flac.size);
    close(file);
    cuflac_status status = cuflac_decoder_open_file(decoder, path);
    unlink(path);
    assert_ok(status);
}

/* Three origins, by: native, Ogg, no stated length, variable blocks, no threads, and salvaging. */
START_TEST(seeks_land_on_their_sample)
{
    static const size_t stops[] = {1,      300001,     0,  1152,   5000,
                                   LENGTH, LENGTH - 1, 77, 250000, 249999};
    int variant = _i / 3;
    set(encoder, CUFLAC_OGG, variant == 1);
    set(encoder, CUFLAC_BLOCKING, variant == 3);
    encode(variant != 2);
    assert_ok(
        cuflac_decoder_set(decoder, CUFLAC_DECODER_READ_AHEAD, variant == 4 ? 0 : CUFLAC_AUTO));
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_THROUGH_ERRORS, variant == 5));
    if (_i % 3 == 0)
        open_file();
    else
        assert_ok(_i % 3 == 1
                      ? cuflac_decoder_open_memory(decoder, flac.data, flac.size)
                      : cuflac_decoder_open(decoder, read_back, capture_seek, flac.size, &flac));
    ck_assert_int_eq(figure(CUFLAC_DECODER_TOTAL_SAMPLES), variant == 2 ? 0 : LENGTH);
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        assert_ok(cuflac_decoder_seek(decoder, stops[i]));
        assert_reads(stops[i], 3000);
    }
    assert_refused(cuflac_decoder_seek(decoder, LENGTH + 1),
                   variant == 2 ? CUFLAC_ERROR_INPUT : CUFLAC_ERROR_ARGUMENT, "cannot");
    assert_ok(cuflac_decoder_seek(decoder, 10));
    assert_reads(10, LENGTH);
    assert_reads(LENGTH, 1);
}
END_TEST

START_TEST(a_pipe_only_goes_forward)
{
    set(encoder, CUFLAC_OGG, _i);
    encode(true);
    assert_ok(cuflac_decoder_open(decoder, read_back, NULL, 0, NULL));
    assert_ok(cuflac_decoder_seek(decoder, 200000));
    assert_refused(cuflac_decoder_seek(decoder, 5), CUFLAC_ERROR_ARGUMENT, "forward");
    assert_reads(200000, LENGTH);
}
END_TEST

START_TEST(reading_ahead_is_bounded)
{
    static const int64_t bounds[] = {0, 1000, 140000};
    encode(true);
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_READ_AHEAD, bounds[_i]));
    assert_ok(cuflac_decoder_open(decoder, read_back, NULL, 0, NULL));
    assert_reads(0, 1);
    struct played played = play(&flac, audio, LENGTH);
    size_t buffers = _i == 2 ? 80 << 10 : 32 << 10;
    ck_assert_uint_lt(flac.position, played.frames[bounds[_i] / 1152].offset + buffers);
    assert_reads(1, LENGTH);
    played_free(&played);
}
END_TEST

START_TEST(every_type_that_holds_the_depth_is_exact)
{
    static const uint32_t depths[] = {4, 8, 12, 16, 20, 24, 32};
    static const int32_t types[] = {1, 2, 3, 4, 17, 18, 19, 20, CUFLAC_F32, CUFLAC_F64};
    enum {
        VALUES = 3 * 7000
    };
    uint32_t depth = depths[_i];
    free(audio);
    audio = make_audio(VALUES, depth, 2);
    set(encoder, CUFLAC_CHANNELS, 3);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, depth);
    assert_ok(capture_encode(encoder, &flac, true, audio, VALUES / 3));
    for (const int32_t *type = types; type < types + sizeof types / sizeof *types; type++) {
        uint32_t size = (uint32_t)*type % 16;
        uint8_t *at = (uint8_t *)decoded + 1;
        assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
        ck_assert_int_eq(cuflac_decoder_read(decoder, at, *type, VALUES, &count),
                         8 * size < depth ? CUFLAC_ERROR_ARGUMENT : CUFLAC_OK);
        ck_assert_uint_eq(count, 8 * size < depth ? 0 : VALUES / 3);
        size_t wrong = 0;
        for (size_t i = 0; i < 3 * count; i++, at += size) {
            double value = ldexp(audio[i], 1 - (int)depth);
            float single = (float)value;
            uint32_t integer = (uint32_t)audio[i]
                               << (*type & CUFLAC_LEFT_JUSTIFIED ? 8 * size - depth : 0);
            wrong += memcmp(at,
                            *type == CUFLAC_F64   ? (void *)&value
                            : *type == CUFLAC_F32 ? (void *)&single
                                                  : &integer,
                            size) != 0;
        }
        ck_assert_msg(wrong == 0, "type %d", *type);
    }
}
END_TEST

START_TEST(metadata_outlasts_seeks)
{
    set(encoder, CUFLAC_SAMPLE_RATE, 96000);
    assert_ok(cuflac_encoder_add_tag(encoder, "ARTIST", "one"));
    assert_ok(cuflac_encoder_add_tag(encoder, "ARTIST", "caf\xC3\xA9"));
    assert_ok(cuflac_encoder_add_picture(encoder, 3, "image/x", "front", 1, 1, 24, 0, "data", 4));
    assert_ok(cuflac_encoder_add_picture(encoder, 3, "image/y", NULL, 1, 1, 24, 0, "more", 4));
    encode(true);
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    ck_assert(figure(CUFLAC_DECODER_CHANNELS) == 2 && figure(CUFLAC_DECODER_CHANNEL_MASK) == 3);
    ck_assert(figure(CUFLAC_DECODER_BITS_PER_SAMPLE) == 16 &&
              figure(CUFLAC_DECODER_SAMPLE_RATE) == 96000);
    uint32_t type;
    size_t size;
    const char *mime_type, *description, *tag = cuflac_decoder_tag(decoder, 1);
    const void *picture =
        cuflac_decoder_picture(decoder, 0, &size, &type, &mime_type, &description);
    assert_reads(0, 10);
    assert_ok(cuflac_decoder_seek(decoder, 0));
    ck_assert_str_eq(tag, "ARTIST=caf\xC3\xA9");
    ck_assert(size == 4 && type == 3 && memcmp(picture, "data", 4) == 0);
    ck_assert_str_eq(mime_type, "image/x");
    ck_assert_str_eq(description, "front");
    ck_assert_mem_eq(cuflac_decoder_picture(decoder, 1, NULL, NULL, NULL, NULL), "more", 4);
    ck_assert(!cuflac_decoder_tag(decoder, 2) &&
              !cuflac_decoder_picture(decoder, 2, NULL, NULL, NULL, NULL));
}
END_TEST

START_TEST(the_md5_and_the_cue_sheet_last_until_a_close)
{
    static const char sheet[] =
        "FILE a WAVE\nTRACK 1 AUDIO\nINDEX 1 00:00:00\nTRACK 2 AUDIO\n"
        "FLAGS PRE\nISRC USABC2700001\nINDEX 0 00:02:00\nINDEX 1 00:03:01\n";
    static const uint32_t points[][4] = {{1, 1, 0, 0},
                                         {2, 0, 88200, CUFLAC_TRACK_PRE_EMPHASIS},
                                         {2, 1, 132888, CUFLAC_TRACK_PRE_EMPHASIS}};
    assert_ok(cuflac_encoder_set_cue_sheet(encoder, sheet, sizeof sheet - 1));
    encode(true);
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    char md5[33];
    for (size_t i = 0; i < 16; i++)
        snprintf(md5 + 2 * i, 3, "%02x", flac.data[26 + i]);
    ck_assert_str_eq(cuflac_decoder_md5(decoder), md5);
    for (size_t i = 0; i < 3; i++) {
        uint32_t track, number, flags;
        uint64_t sample;
        ck_assert_str_eq(cuflac_decoder_cue_index(decoder, i, &track, &number, &sample, &flags),
                         i > 0 ? "USABC2700001" : "");
        ck_assert(track == points[i][0] && number == points[i][1] && sample == points[i][2] &&
                  flags == points[i][3]);
    }
    ck_assert_ptr_null(cuflac_decoder_cue_index(decoder, 3, NULL, NULL, NULL, NULL));

    assert_reads(0, 10);
    assert_ok(cuflac_decoder_close(decoder));
    assert_ok(cuflac_decoder_close(decoder));
    assert_refused(read_some(1), CUFLAC_ERROR_STATE, "no stream");
    ck_assert(!cuflac_decoder_md5(decoder) && figure(CUFLAC_DECODER_CHANNELS) == 0 &&
              !cuflac_decoder_cue_index(decoder, 0, NULL, NULL, NULL, NULL));
    memset(flac.data + 26, 0, 16);
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    ck_assert_ptr_null(cuflac_decoder_md5(decoder));
}
END_TEST

START_TEST(damage_stops_reading_until_a_seek)
{
    encode(true);
    flac.data[flac.size / 2] ^= 0x10;
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    assert_refused(read_some(LENGTH), CUFLAC_ERROR_INPUT, "damaged");
    size_t good = count;
    ck_assert(good > LENGTH / 4 && memcmp(decoded, audio, 2 * good * sizeof *audio) == 0);
    assert_refused(read_some(1), CUFLAC_ERROR_INPUT, "damaged");
    ck_assert_int_eq(cuflac_decoder_cause(decoder), CUFLAC_CAUSE_DAMAGED_FLAC);
    assert_ok(cuflac_decoder_seek(decoder, good + 20000));
    assert_reads(good + 20000, LENGTH);

    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_THROUGH_ERRORS, 1));
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    memset(audio + 2 * good, 0, 2 * 1152 * sizeof *audio);
    assert_reads(0, LENGTH + 1);
}
END_TEST

START_TEST(the_end_is_checked)
{
    encode(true);
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size - 1));
    assert_refused(read_some(LENGTH + 1), CUFLAC_ERROR_INPUT, "at sample 399744");
    flac.data[30] ^= 1;
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    assert_refused(read_some(LENGTH + 1), CUFLAC_ERROR_INPUT, "MD5");
    assert_ok(cuflac_decoder_seek(decoder, 200000));
    assert_reads(200000, LENGTH);
    assert_ok(cuflac_decoder_seek(decoder, 0));
    assert_refused(read_some(LENGTH + 1), CUFLAC_ERROR_INPUT, "MD5");
}
END_TEST

/* libFLAC cannot read such a file, so it must never take the place of an input. */
START_TEST(wrong_block_sizes_are_damage_only_in_what_we_have_just_encoded)
{
    encode(true);
    flac.data[8] = 0;
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    assert_reads(0, LENGTH + 1);

    struct view bytes = {flac.data, flac.size};
    struct source_io io = cf_memory_io(&bytes);
    struct input *input;
    struct error error;
    assert_ok(cf_input_open(&io, &(struct input_options){.is_read_back = true}, &input, &error));
    assert_ok(cf_input_read(input, NULL, LENGTH, &count, &error));
    ck_assert_int_eq(cf_input_read(input, NULL, LENGTH, &count, &error), CUFLAC_ERROR_INPUT);
    cf_input_close(input);
}
END_TEST

START_TEST(a_chain_is_read_on_request)
{
    set(encoder, CUFLAC_OGG, 1);
    for (size_t half = 0; half < 2; half++) {
        set(encoder, CUFLAC_OGG_SERIAL_NUMBER, (int64_t)half);
        assert_ok(capture_encode(encoder, &flac, true, audio + half * LENGTH, LENGTH / 2));
    }
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    ck_assert_int_eq(read_some(LENGTH), CUFLAC_ERROR_INPUT);
    ck_assert_int_eq(cuflac_decoder_cause(decoder), CUFLAC_CAUSE_CHAINED_STREAM);
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_CHAINED_STREAMS, 1));
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    assert_reads(0, LENGTH + 1);
}
END_TEST

START_TEST(a_failed_callback_is_reported)
{
    encode(true);
    flac.failing_call = 1;
    assert_refused(cuflac_decoder_open(decoder, read_back, NULL, 0, NULL), CUFLAC_ERROR_CALLBACK,
                   "read callback");
    flac.position = 0;
    assert_ok(cuflac_decoder_open(decoder, read_back, _i ? capture_seek : NULL, flac.size, &flac));
    flac.failing_call = flac.calls + 50;
    assert_refused(read_some(LENGTH), CUFLAC_ERROR_CALLBACK, "callback failed");
    ck_assert_int_eq(cuflac_decoder_seek(decoder, 300000), _i ? CUFLAC_OK : CUFLAC_ERROR_CALLBACK);
    if (_i)
        assert_reads(300000, LENGTH);
}
END_TEST

START_TEST(wrong_use_is_refused)
{
    int64_t value;
    encode(true);
    assert_refused(read_some(1), CUFLAC_ERROR_STATE, "no stream");
    assert_ok(cuflac_decoder_open_memory(decoder, flac.data, flac.size));
    const cuflac_status refusals[] = {
        cuflac_decoder_new(NULL, NULL),
        cuflac_decoder_set(NULL, CUFLAC_DECODER_READ_AHEAD, 0),
        cuflac_decoder_set(decoder, CUFLAC_LEVEL, 0),
        cuflac_decoder_set(decoder, CUFLAC_DECODER_CHANNELS, 1),
        cuflac_decoder_get(NULL, CUFLAC_DECODER_CHANNELS, &value),
        cuflac_decoder_open_file(NULL, "x"),
        cuflac_decoder_seek(NULL, 0),
        cuflac_decoder_close(NULL),
        cuflac_decoder_read(NULL, decoded, CUFLAC_S32, 1, &count),
        cuflac_decoder_read(decoder, NULL, CUFLAC_S32, 1, &count),
        cuflac_decoder_read(decoder, decoded, CUFLAC_S32, 1, NULL),
        cuflac_decoder_read(decoder, decoded, 5, 1, &count),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        ck_assert_msg(refusals[i] == CUFLAC_ERROR_ARGUMENT, "call %zu", i);
    assert_reads(0, 0);
    assert_reads(0, 10);

    assert_refused(cuflac_decoder_open_file(decoder, NULL), CUFLAC_ERROR_ARGUMENT, "null");
    assert_refused(cuflac_decoder_open(decoder, NULL, NULL, 0, NULL), CUFLAC_ERROR_ARGUMENT,
                   "null");
    assert_refused(cuflac_decoder_open_file(decoder, "missing.flac"), CUFLAC_ERROR_SYSTEM,
                   "cannot open");
    assert_refused(cuflac_decoder_open_file(decoder, "."), CUFLAC_ERROR_SYSTEM, "cannot");
    assert_refused(cuflac_decoder_open_memory(decoder, NULL, 0), CUFLAC_ERROR_INPUT, "empty");
    assert_refused(cuflac_decoder_open_memory(decoder, "RIFF1234WAVEfmt ", 16), CUFLAC_ERROR_INPUT,
                   "not FLAC");
    assert_refused(cuflac_decoder_open_memory(decoder, flac.data, 30), CUFLAC_ERROR_INPUT,
                   "metadata");
    assert_refused(cuflac_decoder_seek(decoder, 0), CUFLAC_ERROR_STATE, "no stream");
    ck_assert_int_eq(figure(CUFLAC_DECODER_CHANNELS), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, seeks_land_on_their_sample, 0, 3 * 6);
    tcase_add_loop_test(tests, a_pipe_only_goes_forward, 0, 2);
    tcase_add_loop_test(tests, reading_ahead_is_bounded, 0, 3);
    tcase_add_loop_test(tests, every_type_that_holds_the_depth_is_exact, 0, 7);
    tcase_add_test(tests, metadata_outlasts_seeks);
    tcase_add_test(tests, the_md5_and_the_cue_sheet_last_until_a_close);
    tcase_add_test(tests, damage_stops_reading_until_a_seek);
    tcase_add_test(tests, the_end_is_checked);
    tcase_add_test(tests, wrong_block_sizes_are_damage_only_in_what_we_have_just_encoded);
    tcase_add_test(tests, a_chain_is_read_on_request);
    tcase_add_loop_test(tests, a_failed_callback_is_reported, 0, 2);
    tcase_add_test(tests, wrong_use_is_refused);
}
