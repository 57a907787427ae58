/* What a player costs its input: the bytes and jumps of opening, seeking and playing. */
#include "tests/support/capture.h"

#include <stdlib.h>

enum {
    RATE = 44100,
    LENGTH = 40 * RATE,
    BLOCK = 4096,
    PERIOD = 1024,
    COVER_BYTES = 731000,
    LINK_BYTES_A_SECOND = 2000000 / 8
};

enum kind {
    PLAIN,
    COVER,
    NO_LENGTH,
    THROUGH_ERRORS,
    VARIABLE_BLOCKS,
    TAG_AT_THE_END,
    WRONG_SEEK_TABLE,
    CUT_FROM_A_LONGER_ONE,
    OGG,
    OGG_CHAIN,
    OGG_WITH_COVER,
    KINDS
};

static cuflac_decoder *decoder;
static struct capture flac;
static int32_t *audio, *cover, decoded[2 * LENGTH];
static size_t first, bytes_read, jumps,
    count; /* `first` is the sample that the stream starts with */

static int32_t read_flac(void *user, uint8_t *data, size_t size, size_t *given)
{
    (void)user;
    *given = flac.size - flac.position < size ? flac.size - flac.position : size;
    memcpy(data, flac.data + flac.position, *given);
    flac.position += *given;
    bytes_read += *given;
    return flac.failing_call > 0;
}

static int32_t seek_flac(void *user, uint64_t offset)
{
    (void)user;
    flac.position = offset;
    jumps++;
    return 0;
}

/* Near silence in two places makes the bit rate uneven, as a seek must expect. */
static void set_up(void)
{
    audio = make_audio(2 * LENGTH, 16, 1);
    for (size_t i = 0; i < 2 * 6 * RATE; i++) {
        audio[2 * RATE + i] >>= 13;
        audio[2 * 25 * RATE + i] = 0;
    }
    cover = make_audio(COVER_BYTES / 4, 32, 2);
    flac = capture_new();
    assert_ok(cuflac_decoder_new(NULL, &decoder));
}

static void tear_down(void)
{
    cuflac_decoder_free(decoder);
    capture_free(&flac);
    free(audio);
    free(cover);
}

/* The offset of the header of a frame of a native stream. */
static size_t frame_offset(size_t frame)
{
    struct played played = play(&flac, audio, LENGTH);
    const struct played_frame *last = &played.frames[played.frame_count - 1];
    size_t offset = flac.size - last->offset - last->bytes + played.frames[frame].offset;
    played_free(&played);
    return offset;
}

static void cut_out(size_t start, size_t end)
{
    memmove(flac.data + start, flac.data + end, flac.size - end);
    flac.size -= end - start;
}

static void encode(enum kind kind)
{
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, 0);
    set(encoder, CUFLAC_VERIFY, 0);
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    set(encoder, CUFLAC_BLOCKING, kind == VARIABLE_BLOCKS);
    set(encoder, CUFLAC_OGG, kind >= OGG);
    assert_ok(cuflac_encoder_add_tag(encoder, "TITLE", "Forty seconds"));
    if (kind == COVER || kind == OGG_WITH_COVER)
        assert_ok(cuflac_encoder_add_picture(encoder, 3, "image/x", NULL, 1, 1, 24, 0, cover,
                                             COVER_BYTES));
    /* The chain's streams have one serial number, since their headers are equal. */
    size_t links = kind == OGG_CHAIN ? 3 : 1;
    bool seekable = kind != NO_LENGTH && kind != CUT_FROM_A_LONGER_ONE && kind != OGG_CHAIN;
    for (size_t i = 0; i < links; i++)
        assert_ok(capture_encode(encoder, &flac, seekable, audio + 2 * i * (LENGTH / links),
                                 LENGTH / links));
    cuflac_encoder_free(encoder);

    if (kind == TAG_AT_THE_END) {
        memcpy(memset(flac.data + flac.size, 0, 128), "TAGtitle", 8);
        flac.size += 128;
    }
    for (size_t point = 1; kind == WRONG_SEEK_TABLE && point < 4; point++)
        flac.data[46 + 18 * point + 13] ^= 0x10; /* a MiB in its offset */
    first = kind == CUT_FROM_A_LONGER_ONE ? 30 * BLOCK : 0;
    if (first > 0)
        cut_out(frame_offset(0), frame_offset(30));
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_THROUGH_ERRORS, kind == THROUGH_ERRORS));
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_CHAINED_STREAMS, kind == OGG_CHAIN));
}

static void open_flac(bool seeks)
{
    flac.position = bytes_read = jumps = 0;
    assert_ok(cuflac_decoder_open(decoder, read_flac, seeks ? seek_flac : NULL, flac.size, NULL));
}

static size_t figure(int32_t number)
{
    int64_t value;
    assert_ok(cuflac_decoder_get(decoder, number, &value));
    return (size_t)value;
}

/* Whatever it gives must be right. Check's own assertions are too slow for so many reads. */
static cuflac_status read_some(size_t capacity)
{
    int64_t position;
    cuflac_decoder_get(decoder, CUFLAC_DECODER_POSITION, &position);
    cuflac_status status = cuflac_decoder_read(decoder, decoded, CUFLAC_S32, capacity, &count);
    if (memcmp(decoded, audio + 2 * (first + (size_t)position), 2 * count * sizeof *audio) != 0)
        ck_abort_msg("wrong samples from %lld on", (long long)position);
    return status;
}

START_TEST(a_seek_reads_little)
{
    encode(_i);
    open_flac(true);
    if (_i == OGG_CHAIN) /* the first time, it has to find where each stream ends */
        assert_ok(cuflac_decoder_seek(decoder, LENGTH));
    ck_assert_uint_lt(bytes_read, _i == OGG_CHAIN ? 1200 << 10 : _i >= OGG ? 128 << 10 : 16 << 10);
    uint32_t random = 1;
    for (size_t i = 0; i < 100; i++) {
        size_t last = LENGTH - first - PERIOD;
        random = random * 1664525 + 1013904223;
        bytes_read = 0;
        assert_ok(cuflac_decoder_seek(decoder, i == 1 ? 0 : i == 2 ? last : (random >> 8) % last));
        assert_ok(read_some(PERIOD));
        ck_assert_uint_eq(count, PERIOD);
        ck_assert_uint_lt(bytes_read, _i >= OGG || _i == WRONG_SEEK_TABLE ? 400 << 10 : 128 << 10);
    }
}
END_TEST

/* Five minutes of silence and of noise that does not compress, with no seek table or length. */
START_TEST(a_seek_reads_little_of_a_very_uneven_file)
{
    static const uint8_t seconds[] = {7, 23, 2, 40, 31, 9, 3, 55, 18, 12, 35, 4, 21, 40};
    uint32_t random = 1;
    for (size_t i = 0; i < 2 * RATE; i++) {
        audio[i] = (int16_t)((random = random * 1664525 + 1013904223) >> 16);
        audio[2 * RATE + i] = 0;
    }
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, 0);
    set(encoder, CUFLAC_VERIFY, 0);
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    assert_ok(capture_start(encoder, &flac, false));
    for (size_t part = 0; part < sizeof seconds; part++)
        for (size_t i = 0; i < seconds[part]; i++)
            assert_ok(cuflac_encoder_push(encoder, audio + part % 2 * 2 * RATE, CUFLAC_S32, RATE));
    assert_ok(cuflac_encoder_finish(encoder));
    cuflac_encoder_free(encoder);

    open_flac(true);
    for (size_t i = 0; i < 300; i++) {
        random = random * 1664525 + 1013904223;
        bytes_read = 0;
        assert_ok(cuflac_decoder_seek(decoder, (random >> 8) % (299 * RATE)));
        assert_ok(cuflac_decoder_read(decoder, decoded, CUFLAC_S32, PERIOD, &count));
        /* The first ones may need a full bisection, with half a frame of 16 kB for each probe. */
        ck_assert_uint_lt(bytes_read, i < 5 ? 160 << 10 : 128 << 10);
    }
}
END_TEST

/* A seek to the end of the silent stream reads ahead into the next one, whose numbers overlap. */
START_TEST(a_seek_keeps_to_its_stream_of_a_chain)
{
    const size_t silent = 4 * RATE;
    memset(audio, 0, 2 * silent * sizeof *audio);
    memcpy(audio + 2 * silent, audio + 2 * 8 * RATE, 2 * silent * sizeof *audio);
    cuflac_encoder *encoder = new_encoder();
    set(encoder, CUFLAC_LEVEL, 0);
    set(encoder, CUFLAC_OGG, 1);
    for (size_t i = 0; i < 2; i++) {
        set(encoder, CUFLAC_OGG_SERIAL_NUMBER, (int64_t)i);
        assert_ok(capture_encode(encoder, &flac, false, audio + 2 * silent * i, silent));
    }
    cuflac_encoder_free(encoder);

    first = 0;
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_CHAINED_STREAMS, 1));
    open_flac(true);
    assert_ok(cuflac_decoder_seek(decoder, silent - PERIOD));
    assert_ok(cuflac_decoder_seek(decoder, silent - RATE));
    assert_ok(read_some(2 * RATE));
    ck_assert_uint_eq(count, 2 * RATE);
}
END_TEST

START_TEST(a_crop_reads_only_its_frames)
{
    encode(PLAIN);
    size_t needed = frame_offset(190) - frame_offset(146);
    open_flac(true);
    assert_ok(cuflac_decoder_seek(decoder, 600000));
    bytes_read = jumps = 0;
    assert_ok(read_some(4 * RATE));
    ck_assert(count == 4 * RATE && jumps == 0);
    ck_assert_uint_lt(bytes_read, needed + (8 << 10));
}
END_TEST

START_TEST(a_picture_is_read_when_it_is_asked_for)
{
    size_t size;
    encode(_i ? OGG_WITH_COVER : COVER);
    open_flac(true);
    ck_assert_str_eq(cuflac_decoder_tag(decoder, 0), "TITLE=Forty seconds");
    ck_assert_uint_le(bytes_read, _i ? 128 << 10 : 8 << 10); /* Ogg takes a read for each page */
    assert_ok(read_some(PERIOD));

    flac.failing_call = 1;
    ck_assert_ptr_null(cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL));
    ck_assert_str_eq(cuflac_decoder_message(decoder), "the read callback failed");
    flac.failing_call = 0;
    const void *picture = cuflac_decoder_picture(decoder, 0, &size, NULL, NULL, NULL);
    ck_assert(size == COVER_BYTES && memcmp(picture, cover, size) == 0);
    bytes_read = 0;
    ck_assert_ptr_eq(cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL), picture);
    ck_assert_ptr_null(cuflac_decoder_picture(decoder, 1, NULL, NULL, NULL, NULL));
    ck_assert(bytes_read == 0 && !*cuflac_decoder_message(decoder));
    assert_ok(read_some(LENGTH));
    ck_assert_uint_eq(count, LENGTH - PERIOD);

    open_flac(false); /* a pipe has to keep it */
    assert_ok(read_some(PERIOD));
    ck_assert_mem_eq(cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL), cover, size);
}
END_TEST

START_TEST(damage_to_a_picture_in_ogg_costs_only_the_picture)
{
    encode(OGG_WITH_COVER);
    flac.data[COVER_BYTES / 2] ^= 1;
    open_flac(true);
    ck_assert_ptr_null(cuflac_decoder_picture(decoder, 0, NULL, NULL, NULL, NULL));
    ck_assert_str_eq(cuflac_decoder_message(decoder),
                     "the picture is damaged: an Ogg page fails its checksum");
    assert_ok(read_some(LENGTH));
    ck_assert_uint_eq(count, LENGTH);
}
END_TEST

/* Only the link takes time, and the player starts with a tenth of a second in hand. */
static void assert_plays_over_a_link(double most_wait)
{
    double start = 0, last = 0;
    size_t played = 0;
    for (count = PERIOD; count == PERIOD; played += count) {
        cuflac_status status = read_some(PERIOD);
        double now = (double)bytes_read / LINK_BYTES_A_SECOND;
        if (played == 0)
            start = last = now;
        if (status != CUFLAC_OK || now > start + 0.1 + (double)played / RATE ||
            now - last > most_wait)
            ck_abort_msg("status %d at sample %zu, after %.2f s", status, played, now - last);
        last = now;
    }
    ck_assert_uint_eq(played, LENGTH - first);
    ck_assert_double_lt(start, 0.3);
}

/* Each kind, with each way of reading ahead, from a file and a pipe. Ogg comes a page at a time. */
START_TEST(playing_never_jumps_or_waits_long)
{
    static const int64_t settings[] = {CUFLAC_AUTO, 0, 20000};
    encode(_i);
    bool has_cover = _i == COVER;
    for (size_t i = 0; i < (has_cover ? 3 : 5); i++) {
        assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_READ_AHEAD, settings[i % 3]));
        open_flac(i < 3);
        assert_plays_over_a_link(_i >= OGG ? 0.3 : 0.12);
        ck_assert_uint_le(jumps, has_cover);
        ck_assert_uint_le(bytes_read, flac.size - (has_cover ? COVER_BYTES * 8 / 10 : 0));
    }
}
END_TEST

START_TEST(reading_ahead_grows)
{
    cuflac_context *context;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 2));
    cuflac_decoder_free(decoder);
    assert_ok(cuflac_decoder_new(context, &decoder));
    cuflac_context_free(context);
    encode(PLAIN);
    size_t ahead = frame_offset(240);
    open_flac(true);
    for (size_t played = 0; played < 200 * BLOCK; played += PERIOD)
        assert_ok(read_some(PERIOD));
    ck_assert_uint_gt(bytes_read, ahead);
}
END_TEST

/* Native and Ogg, from a file and a pipe, with each way of reading ahead. */
START_TEST(a_player_goes_on_after_damage)
{
    encode(_i & 1 ? OGG : PLAIN);
    flac.data[flac.size / 4] ^= 1;
    memset(flac.data + flac.size / 2, 0, 200000);
    flac.size -= 5000;
    assert_ok(cuflac_decoder_set(decoder, CUFLAC_DECODER_READ_AHEAD, _i & 4 ? 0 : CUFLAC_AUTO));
    open_flac(_i & 2);
    size_t holes[3][2], found = 0;
    while (read_some(LENGTH) != CUFLAC_OK) {
        ck_assert(found < 3 && cuflac_decoder_cause(decoder) == CUFLAC_CAUSE_DAMAGED_FLAC);
        holes[found][0] = figure(CUFLAC_DECODER_POSITION);
        holes[found][1] = figure(CUFLAC_DECODER_NEXT_GOOD_SAMPLE);
        assert_ok(cuflac_decoder_seek(decoder, holes[found++][1]));
    }
    ck_assert(found == 3 && count == 0 && holes[2][0] == holes[2][1]);
    size_t lost = holes[0][1] - holes[0][0];
    ck_assert(_i & 1 ? lost >= BLOCK && lost <= 8 * BLOCK : lost == BLOCK);

    for (size_t i = 0; i < 2 && _i & 2; i++) {
        ck_assert_int_eq(cuflac_decoder_seek(decoder, holes[i][1] - 1), CUFLAC_ERROR_INPUT);
        ck_assert_uint_eq(figure(CUFLAC_DECODER_NEXT_GOOD_SAMPLE), holes[i][1]);
        assert_ok(cuflac_decoder_seek(decoder, holes[i][0] - 1));
        ck_assert(read_some(2) == CUFLAC_ERROR_INPUT && count == 1);
        assert_ok(cuflac_decoder_seek(decoder, 0));
        bytes_read = 0;
        assert_ok(cuflac_decoder_seek(decoder, holes[i][1]));
        assert_ok(read_some(PERIOD));
        ck_assert_uint_lt(bytes_read, flac.size / 4);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_seek_reads_little, 0, KINDS);
    tcase_add_test(tests, a_seek_reads_little_of_a_very_uneven_file);
    tcase_add_test(tests, a_seek_keeps_to_its_stream_of_a_chain);
    tcase_add_test(tests, a_crop_reads_only_its_frames);
    tcase_add_loop_test(tests, a_picture_is_read_when_it_is_asked_for, 0, 2);
    tcase_add_test(tests, damage_to_a_picture_in_ogg_costs_only_the_picture);
    tcase_add_loop_test(tests, playing_never_jumps_or_waits_long, 0, OGG_WITH_COVER);
    tcase_add_test(tests, reading_ahead_grows);
    tcase_add_loop_test(tests, a_player_goes_on_after_damage, 0, 8);
}
