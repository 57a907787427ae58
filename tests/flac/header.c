/* The header as libFLAC reads it back: STREAMINFO, seek table, padding and merged metadata. */
#include "flac/write/header.h"
#include "api/encoder.h"
#include "tests/support/capture.h"

#include <stdlib.h>

/* At this rate, minutes are cheap. */
enum {
    RATE = 1000,
    BLOCK = 256,
    MAX_SAMPLES = 100 * RATE
};

#define PLACEHOLDER FLAC__STREAM_METADATA_SEEKPOINT_PLACEHOLDER

static cuflac_encoder *encoder;
static struct capture capture;
static struct played played;
static int32_t *audio;
static struct error error;
static const struct metadata no_metadata;

static void set_up(void)
{
    encoder = new_encoder();
    set(encoder, CUFLAC_CHANNELS, 1);
    set(encoder, CUFLAC_SAMPLE_RATE, RATE);
    set(encoder, CUFLAC_BLOCK_SIZE, BLOCK);
    set(encoder, CUFLAC_LEVEL, 0);
    capture = capture_new();
    played = (struct played){0};
    audio = make_audio(MAX_SAMPLES, 16, 1);
}

static void tear_down(void)
{
    cuflac_encoder_free(encoder);
    capture_free(&capture);
    played_free(&played);
    free(audio);
}

static void encode(size_t samples, bool seekable)
{
    capture = (struct capture){.data = capture.data};
    assert_ok(capture_encode(encoder, &capture, seekable, audio, samples));
    played_free(&played);
    played = play(&capture, audio, samples);
}

/* The length of the first block of a type, or -1. */
static long length_of(FLAC__MetadataType type)
{
    const FLAC__StreamMetadata *block = played_block(&played, type);
    return block ? (long)block->length : -1;
}

/* Asserts that the table points at the frames that hold these samples, and at no others. */
static void assert_points(const uint64_t *samples, uint32_t count, uint32_t placeholders)
{
    const FLAC__StreamMetadata *block = played_block(&played, FLAC__METADATA_TYPE_SEEKTABLE);
    ck_assert_ptr_nonnull(block);
    const FLAC__StreamMetadata_SeekPoint *points = block->data.seek_table.points;
    ck_assert_uint_eq(block->data.seek_table.num_points, count + placeholders);
    const struct played_frame *frame = played.frames;
    for (uint32_t i = 0; i < count; i++) {
        while (frame->sample + frame->samples <= samples[i])
            frame++;
        ck_assert_uint_eq(points[i].sample_number, frame->sample);
        ck_assert_uint_eq(points[i].stream_offset, frame->offset);
        ck_assert_uint_eq(points[i].frame_samples, frame->samples);
    }
    for (uint32_t i = count; i < count + placeholders; i++)
        ck_assert_uint_eq(points[i].sample_number, PLACEHOLDER);
}

static void assert_spaced_points(uint64_t interval, uint32_t count, uint32_t placeholders)
{
    uint64_t samples[256];
    for (uint32_t i = 0; i < count; i++)
        samples[i] = i * interval;
    assert_points(samples, count, placeholders);
}

static cuflac_status start_with(const struct blocks *blocks, cuflac_seek_callback seek)
{
    struct stream_description stream = cf_encoder_description(encoder);
    stream.blocks = blocks;
    struct sink sink = {.write = capture_write, .seek = seek, .user = &capture, .takes_many = true};
    return cf_encoder_start_stream(encoder, &stream, &sink);
}

START_TEST(stream_info_is_complete)
{
    static const size_t lengths[] = {0, 1, 15, BLOCK, BLOCK + 1, 10 * BLOCK + 7};
    static const uint8_t no_md5[16];
    set(encoder, CUFLAC_BLOCKING, _i);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        encode(lengths[i], true);
        uint32_t min = played.frames[0].bytes, max = 0;
        for (size_t f = 0; f < played.frame_count; f++) {
            min = played.frames[f].bytes < min ? played.frames[f].bytes : min;
            max = played.frames[f].bytes > max ? played.frames[f].bytes : max;
        }
        ck_assert_uint_eq(played.info.total_samples, lengths[i]);
        ck_assert_uint_eq(played.info.min_framesize, min);
        ck_assert_uint_eq(played.info.max_framesize, max);
        ck_assert_uint_eq(played.info.min_blocksize, _i == CUFLAC_BLOCKING_FIXED ? BLOCK : 16);
        ck_assert_uint_eq(played.info.max_blocksize, BLOCK);
        ck_assert_mem_ne(played.info.md5sum, no_md5, sizeof no_md5);
    }
    set(encoder, CUFLAC_MD5, 0);
    encode(100, true);
    ck_assert_mem_eq(played.info.md5sum, no_md5, sizeof no_md5);
}
END_TEST

START_TEST(variable_bounds_leave_out_the_last_block)
{
    static const size_t blocks[] = {100, 40, 200, 20};
    size_t samples = 0;
    set(encoder, CUFLAC_BLOCKING, CUFLAC_BLOCKING_VARIABLE);
    assert_ok(capture_start(encoder, &capture, true));
    for (size_t i = 0; i < 4; samples += blocks[i++]) {
        assert_ok(cuflac_encoder_push(encoder, audio + samples, CUFLAC_S32, blocks[i]));
        assert_ok(cuflac_encoder_flush(encoder));
    }
    assert_ok(cuflac_encoder_finish(encoder));
    played = play(&capture, audio, samples);
    ck_assert_uint_eq(played.info.min_blocksize, 40);
    ck_assert_uint_eq(played.info.max_blocksize, 200);
}
END_TEST

START_TEST(a_pipe_gets_only_what_is_certain)
{
    set(encoder, CUFLAC_EXPECTED_SAMPLES, 5000);
    encode(30 * RATE, false);
    ck_assert_uint_eq(played.info.total_samples + played.info.max_framesize, 0);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_SEEKTABLE), -1);
    set(encoder, CUFLAC_TOTAL_SAMPLES, 30 * RATE);
    encode(30 * RATE, false);
    ck_assert_uint_eq(played.info.total_samples, 30 * RATE);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_SEEKTABLE), -1);
}
END_TEST

/* From 30 seconds on they are flac's, which has a point for each ten seconds begun. */
START_TEST(the_defaults_fit_the_length)
{
    static const struct {
        int64_t seconds;
        long points, padding;
    } cases[] = {{1, 0, 256},   {10, 0, 256},      {11, 2, 256},       {29, 3, 256},
                 {30, 3, 8192}, {1199, 120, 8192}, {1200, 120, 65536}, {1000000, 32768, 65536}};
    set(encoder, CUFLAC_TOTAL_SAMPLES, cases[_i].seconds * RATE);
    assert_ok(capture_start(encoder, &capture, true));
    played = play(&capture, audio, 0);
    bool has_table = cases[_i].points > 0;
    ck_assert_uint_eq(played.block_count, 3U + has_table);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_SEEKTABLE),
                     has_table ? 18 * cases[_i].points : -1);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PADDING), cases[_i].padding);
    ck_assert_str_eq((char *)played.blocks[1 + has_table]->data.vorbis_comment.vendor_string.entry,
                     "cuflac " PACKAGE_VERSION);
    if (has_table)
        assert_points(NULL, 0,
                      (uint32_t)cases[_i].points); /* none is false while the stream runs */
}
END_TEST

START_TEST(requested_points_are_sorted_and_unique)
{
    static const char *const requests[] = {"X", "4x", "30.5s", "300", "301", "0", "999999"};
    static const uint64_t samples[] = {0, 300, 25000, 30500, 50000, 61000, 75000, 91500};
    set(encoder, CUFLAC_TOTAL_SAMPLES, MAX_SAMPLES);
    encode(MAX_SAMPLES, true);
    assert_spaced_points(10 * RATE, 10, 0);

    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        assert_ok(cuflac_encoder_add_seek_points(encoder, requests[i]));
    encode(MAX_SAMPLES, true);
    assert_points(samples, 8, 2); /* X, and the point for 301, whose frame has one */
    encode(MAX_SAMPLES, false);
    assert_points(NULL, 0, 1);
    set(encoder, CUFLAC_SEEK_TABLE, 0);
    encode(MAX_SAMPLES, true);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_SEEKTABLE), -1);
}
END_TEST

START_TEST(an_unknown_length_takes_its_table_from_the_padding)
{
    set(encoder, CUFLAC_EXPECTED_SAMPLES, 3600 * RATE);
    encode(45 * RATE, true);
    assert_spaced_points(10 * RATE, 5, 0);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PADDING), 8192 - 4 - 5 * 18);

    /* Half of the padding holds 227 points, so 1000 intervals thin out to every eighth. */
    set(encoder, CUFLAC_SAMPLE_RATE, 10);
    set(encoder, CUFLAC_BLOCK_SIZE, 16);
    encode(MAX_SAMPLES, true);
    assert_spaced_points(800, 125, 0);

    encode(0, true);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_SEEKTABLE), -1);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PADDING), 8192);
}
END_TEST

START_TEST(stated_padding_is_exact)
{
    set(encoder, CUFLAC_PADDING, 0);
    encode(45 * RATE, true);
    ck_assert_uint_eq(played.block_count, 2);

    /* A guess that is too short costs only density. */
    set(encoder, CUFLAC_PADDING, 1000);
    set(encoder, CUFLAC_EXPECTED_SAMPLES, 40 * RATE);
    encode(MAX_SAMPLES, true);
    assert_spaced_points(40 * RATE, 3, 1);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PADDING), 1000);
}
END_TEST

START_TEST(a_cue_sheet_may_wait_for_the_length)
{
    static const char sheet[] = "TRACK 1 AUDIO\nINDEX 1 0\nTRACK 2 AUDIO\nINDEX 1 12345\n";
    static const uint64_t samples[] = {0, 10000, 12345, 20000};
    assert_ok(cuflac_encoder_set_cue_sheet(encoder, sheet, sizeof sheet - 1));
    assert_fails(encoder, capture_start(encoder, &capture, false), CUFLAC_ERROR_ARGUMENT, "length");
    encode(25000, true);
    const FLAC__StreamMetadata *block = played_block(&played, FLAC__METADATA_TYPE_CUESHEET);
    ck_assert_uint_eq(block->data.cue_sheet.tracks[2].offset, 25000);
    assert_points(samples, 4, 126);

    set(encoder, CUFLAC_TOTAL_SAMPLES, 25000);
    encode(25000, true);
    assert_points(samples, 4, 0);
    set(encoder, CUFLAC_CUED_SEEK_POINTS, 0);
    encode(25000, true);
    assert_spaced_points(10 * RATE, 3, 0);
}
END_TEST

static void count_ffmpeg_warnings(void *user, const struct error *warning)
{
    *(int *)user += strstr(warning->message, "ffmpeg") != NULL;
}

START_TEST(variable_blocks_warn_once_where_ffmpeg_stops)
{
    int warnings = 0;
    struct stream_description stream = {.format = {1, 8, RATE},
                                        .blocks = &no_metadata.blocks,
                                        .warner = {count_ffmpeg_warnings, &warnings}};
    struct search_params params = {.format = stream.format, .variable_blocks = _i};
    struct muxer_options options = {.stream = &stream, .params = &params, .own = &no_metadata};
    struct header header = {0};
    struct frame_run run = {.frames = &(struct frame_size){10, 32768}, .count = 1};
    assert_ok(cf_header_build(&header, &options, &error));
    for (int frames = 1; frames <= 65536 + 10; frames++) {
        cf_header_add_frames(&header, &run);
        if (frames >= 65536)
            ck_assert_int_eq(warnings, _i && frames > 65536);
    }
    cf_header_clear(&header);
}
END_TEST

/* Frames are only described here, since 2^36 samples take too long to encode. */
START_TEST(a_length_beyond_36_bits_is_stored_as_unknown)
{
    static struct frame_size frames[1 << 15];
    for (size_t i = 0; i < 1 << 15; i++)
        frames[i] = (struct frame_size){.bytes = 20, .samples = 1 << 15};
    struct header header = {0};
    struct stream_description stream = {
        .format = {1, 8, MAX_RATE}, .samples = (uint64_t)_i << 36, .blocks = &no_metadata.blocks};
    struct search_params params = {
        .format = stream.format, .min_block = 1 << 15, .max_block = 1 << 15};
    struct muxer_options options = {.stream = &stream,
                                    .params = &params,
                                    .own = &no_metadata,
                                    .sink = {.seek = capture_seek},
                                    .padding = CUFLAC_AUTO,
                                    .seek_table = true};
    assert_ok(cf_header_build(&header, &options, &error));
    for (int i = 0; i < 1 << 6; i++)
        cf_header_add_frames(&header, &(struct frame_run){.frames = frames, .count = 1 << 15});
    cf_header_complete(&header, (const uint8_t[16]){0});
    capture_write(&capture, header.bytes, header.size, CUFLAC_DATA_METADATA, 0);
    cf_header_clear(&header);

    played = play(&capture, audio, 0);
    ck_assert_uint_eq(played.info.total_samples, 0);
    ck_assert_uint_eq(played.info.bits_per_sample, 8);
    const FLAC__StreamMetadata_SeekTable *table = &played.blocks[1]->data.seek_table;
    const FLAC__StreamMetadata_SeekPoint *last = &table->points[table->num_points - 1];
    ck_assert_uint_gt(last->sample_number, (UINT64_C(1) << 36) / 100 * 99);
    ck_assert_uint_eq(last->stream_offset, (last->sample_number >> 15) * 20);
}
END_TEST

static void assert_tags(const char *const *tags, uint32_t count)
{
    const FLAC__StreamMetadata_VorbisComment *found =
        &played_block(&played, FLAC__METADATA_TYPE_VORBIS_COMMENT)->data.vorbis_comment;
    ck_assert_uint_eq(found->num_comments, count);
    for (uint32_t i = 0; i < count; i++)
        ck_assert_str_eq((char *)found->comments[i].entry, tags[i]);
}

static void add_picture(struct blocks *blocks, uint32_t type)
{
    struct picture picture = {type, "image/x", "theirs", 1, 1, 1, 0, (const uint8_t *)"x", 1};
    assert_ok(cf_blocks_add_picture(blocks, &picture, &error));
}

START_TEST(a_sources_blocks_give_way_and_do_not_stay)
{
    struct blocks source = {0}, late = {0};
    assert_ok(cf_blocks_add_tag(&source, "title", "theirs", &error));
    assert_ok(cf_blocks_add_tag(&source, "ARTIST", "one", &error));
    assert_ok(cf_blocks_add_tag(&source, "ARTIST", "two", &error));
    add_picture(&source, 3);
    add_picture(&source, 4);
    add_picture(&source, 4);
    assert_ok(cf_blocks_add_tag(&late, "Artist", "late", &error));
    assert_ok(cf_blocks_add_tag(&late, "DATE", "late", &error));
    assert_ok(cuflac_encoder_add_tag(encoder, "TITLE", "ours"));
    assert_ok(cuflac_encoder_add_picture(encoder, 3, "image/x", "ours", 1, 1, 1, 0, "x", 1));

    assert_ok(start_with(&source, capture_seek));
    cf_blocks_clear(&source);
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, 5000));
    assert_ok(cf_encoder_add_late(encoder, &late));
    cf_blocks_clear(&late);
    assert_ok(cuflac_encoder_finish(encoder));
    played = play(&capture, audio, 5000);
    assert_tags((const char *[]){"TITLE=ours", "ARTIST=one", "ARTIST=two", "DATE=late"}, 4);
    ck_assert_uint_eq(played.block_count, 7);
    ck_assert_str_eq((char *)played.blocks[3]->data.picture.description, "ours");
    assert_spaced_points(0, 1, 0);

    encode(5000, true);
    assert_tags((const char *[]){"TITLE=ours"}, 1);
    assert_ok(cuflac_encoder_clear_metadata(encoder));
    encode(5000, true);
    assert_tags(NULL, 0);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PICTURE), -1);
}
END_TEST

START_TEST(a_source_keeps_its_odd_blocks_and_its_small_padding)
{
    char comment[] = "no equals sign, and not UTF-8: \xE9";
    struct blocks source = {0};
    assert_ok(cf_blocks_append(&source, cf_block_new(FLAC__METADATA_TYPE_PADDING, 100), &error));
    assert_ok(cf_blocks_append(&source, cf_block_new(99, 3), &error));
    memcpy(source.items[1]->data, comment, 3);
    assert_ok(cf_blocks_add_comment(&source, view_of_string(comment), &error));
    assert_ok(start_with(&source, NULL));
    cf_blocks_clear(&source);
    assert_ok(cuflac_encoder_finish(encoder));
    played = play(&capture, audio, 0);
    assert_tags((const char *[]){comment}, 1);
    ck_assert_int_eq(length_of(99), 3);
    ck_assert_mem_eq(played.blocks[2]->data.unknown.data, comment, 3);
    ck_assert_int_eq(length_of(FLAC__METADATA_TYPE_PADDING), 100);
}
END_TEST

/* The tag takes 12 bytes. It may use up the padding block, but cannot leave part of its header. */
START_TEST(late_blocks_fit_the_padding_or_change_nothing)
{
    int padding = _i;
    bool fits = padding == 8 || padding >= 12;
    struct blocks late = {0};
    assert_ok(cf_blocks_add_tag(&late, "DATE", "now", &error));
    set(encoder, CUFLAC_PADDING, padding);
    assert_ok(capture_start(encoder, &capture, true));
    assert_ok(cuflac_encoder_push(encoder, audio, CUFLAC_S32, 5000));
    ck_assert_int_eq(cf_encoder_add_late(encoder, &late), fits ? CUFLAC_OK : CUFLAC_ERROR_ARGUMENT);
    cf_blocks_clear(&late);
    assert_ok(cuflac_encoder_finish(encoder));
    played = play(&capture, audio, 5000);
    assert_tags((const char *[]){"DATE=now"}, fits);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, stream_info_is_complete, 0, 2);
    tcase_add_test(tests, variable_bounds_leave_out_the_last_block);
    tcase_add_test(tests, a_pipe_gets_only_what_is_certain);
    tcase_add_loop_test(tests, the_defaults_fit_the_length, 0, 8);
    tcase_add_test(tests, requested_points_are_sorted_and_unique);
    tcase_add_test(tests, an_unknown_length_takes_its_table_from_the_padding);
    tcase_add_test(tests, stated_padding_is_exact);
    tcase_add_test(tests, a_cue_sheet_may_wait_for_the_length);
    tcase_add_loop_test(tests, variable_blocks_warn_once_where_ffmpeg_stops, 0, 2);
    tcase_add_loop_test(tests, a_length_beyond_36_bits_is_stored_as_unknown, 0, 2);
    tcase_add_test(tests, a_sources_blocks_give_way_and_do_not_stay);
    tcase_add_test(tests, a_source_keeps_its_odd_blocks_and_its_small_padding);
    tcase_add_loop_test(tests, late_blocks_fit_the_padding_or_change_nothing, 7, 14);
}
