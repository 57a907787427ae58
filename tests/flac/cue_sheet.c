/* Cue sheets as people save them, and the line that each kind of bad one is refused at. */
#include "flac/metadata/cue_sheet.h"
#include "flac/write/header.h"
#include "tests/support/capture.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    SECTOR = 588,
    SAMPLES = 600 * 75 * SECTOR
};

static const struct pcm_format cd = {2, 16, 44100}, studio = {2, 24, 32000};
static struct error error;

static const char album[] = "REM GENRE \"Track 9\"\n"
                            "CATALOG 0123456789012\n"
                            "TITLE \"Caf\xE9\"\n"
                            "FILE \"an album.wav\" WAVE\n"
                            "  TRACK 01 AUDIO\n"
                            "    ISRC AB-C12-34-56789\n"
                            "    INDEX 01 00:00:00\n"
                            "  TRACK 02 AUDIO\n"
                            "    FLAGS DCP PRE\n"
                            "    INDEX 00 03:01:74\n"
                            "    INDEX 01 03:04:00\n";

static cuflac_status parse(const void *data, size_t size, const struct pcm_format *format,
                           uint64_t samples, struct blocks *blocks)
{
    char *text;
    TRY(cf_cue_sheet_load(data, size, NULL, &text, &error));
    cuflac_status status = cf_cue_sheet_add(blocks, text, format, samples, &error);
    free(text);
    return status;
}

/* Has libFLAC read the blocks, which it numbers from 1 on, and clears them. */
static struct played read_back(struct blocks *blocks)
{
    struct capture capture = capture_new();
    memcpy(capture.data, "fLaC\0\0\0\x22", 8);
    FLAC__StreamMetadata_StreamInfo info = {16, 16, .sample_rate = 1, .channels = 1,
                                            .bits_per_sample = 8};
    cf_serialise_stream_info(&info, capture.data + 8);
    capture.size =
        (size_t)(cf_blocks_serialise(blocks, true, capture.data + STREAMINFO_END) - capture.data);
    struct played played = play(&capture, NULL, 0);
    ck_assert(FLAC__metadata_object_cuesheet_is_legal(
        played.blocks[1], played.blocks[1]->data.cue_sheet.is_cd, NULL));
    capture_free(&capture);
    cf_blocks_clear(blocks);
    return played;
}

static void assert_is_album(const void *data, size_t size)
{
    struct blocks blocks = {0};
    ck_assert_msg(parse(data, size, &cd, SAMPLES, &blocks) == CUFLAC_OK, "%s", error.message);
    struct played played = read_back(&blocks);
    const FLAC__StreamMetadata_CueSheet *sheet = &played.blocks[1]->data.cue_sheet;
    const FLAC__StreamMetadata_CueSheet_Track *tracks = sheet->tracks;
    ck_assert(sheet->is_cd && sheet->lead_in == 88200 && sheet->num_tracks == 3);
    ck_assert_str_eq(sheet->media_catalog_number, "0123456789012");
    ck_assert_str_eq(tracks[0].isrc, "ABC123456789");
    ck_assert(tracks[0].type == 0 && !tracks[0].pre_emphasis && tracks[1].pre_emphasis);
    ck_assert_uint_eq(tracks[1].offset, (181 * 75 + 74) * SECTOR);
    ck_assert(tracks[1].num_indices == 2 && tracks[1].indices[1].number == 1);
    ck_assert_uint_eq(tracks[1].indices[1].offset, 151 * SECTOR);
    ck_assert(tracks[2].number == 170 && tracks[2].offset == SAMPLES);
    played_free(&played);
}

START_TEST(every_way_of_saving_gives_one_block)
{
    static const struct {
        const char *start, *space, *line_end, *end;
        bool lower_case;
        size_t width, low_byte; /* of a character */
    } ways[] = {
        {"", " ", "\n", "", false, 1, 0},        {"", "\t", "\r\n", "\x1A", true, 1, 0},
        {"", "  ", " \r", "", false, 1, 0},      {"", "\xA0", "\r\r\n", "", false, 1, 0},
        {"", " ", "\n\n", "", false, 1, 0},      {"\xFF\xFE", " ", "\r\n", "", false, 2, 0},
        {"\xFE\xFF", " ", "\n", "", true, 2, 1},
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char saved[4 * sizeof album] = "";
        char *to = stpcpy(saved, ways[i].start);
        for (const char *from = album; *from; from++) {
            char letter[2] = {(char)(ways[i].lower_case ? tolower((uint8_t)*from) : *from)};
            const char *piece = *from == ' '    ? ways[i].space
                                : *from == '\n' ? ways[i].line_end
                                                : letter;
            for (; *piece; to += ways[i].width)
                to[ways[i].low_byte] = *piece++;
        }
        assert_is_album(saved, (size_t)(stpcpy(to, ways[i].end) - saved));
    }
    assert_is_album(album, sizeof album - 2); /* no line end */
    assert_is_album(album, sizeof album);     /* a terminator */
}
END_TEST

START_TEST(other_audio_has_flacs_extensions)
{
    static const char text[] = "CATALOG \"my disc\"\nTRACK 7 MODE1/2352\nINDEX 0 100\n"
                               "INDEX 1 1:01.5\nTRACK 200 AUDIO\nINDEX 1 2:00:03\n"
                               "REM FLAC__lead-in 5\nREM FLAC__lead-out 201 9000000\n";
    struct blocks blocks = {0};
    assert_ok(parse(text, sizeof text - 1, &studio, 9000000, &blocks));
    struct played played = read_back(&blocks);
    const FLAC__StreamMetadata_CueSheet *sheet = &played.blocks[1]->data.cue_sheet;
    ck_assert(!sheet->is_cd && sheet->lead_in == 5 && sheet->tracks[0].type == 1);
    ck_assert_str_eq(sheet->media_catalog_number, "my disc");
    ck_assert_uint_eq(sheet->tracks[0].indices[1].offset, 61500 * 32 - 100);
    ck_assert_uint_eq(sheet->tracks[1].offset, 120 * 32000 + 1280);
    ck_assert_uint_eq(sheet->tracks[2].number, 201);

    /* A length that is not whole sectors cannot be a CD's. */
    assert_ok(parse(album, sizeof album - 1, &cd, SAMPLES + 1, &blocks));
    played_free(&played);
    played = read_back(&blocks);
    ck_assert(!played.blocks[1]->data.cue_sheet.is_cd);
    played_free(&played);
}
END_TEST

#define FIRST "TRACK 01 AUDIO\r\nINDEX 01 00:00:00\r\n"

START_TEST(a_bad_sheet_is_refused_with_its_line)
{
    static const struct {
        const struct pcm_format *format;
        const char *text, *message;
    } cases[] = {
        {&cd, "", "line 1: the sheet ends without a TRACK"},
        {&cd, "\n\nINDEX 01 00:00:00", "line 3: INDEX comes before any TRACK"},
        {&cd, "FILE a WAVE\n" FIRST "FILE b WAVE", "line 4: a second FILE"},
        {&cd, "CATALOG 123\n" FIRST, "line 1: a CD's CATALOG number has 13 digits"},
        {&cd, "TRACK 00 AUDIO", "line 1: TRACK needs a number"},
        {&cd, "TRACK 01", "line 1: TRACK needs a type"},
        {&cd, "TRACK 01 AUDIO\nINDEX 01 00:02:00", "line 2: a CD's first INDEX"},
        {&cd, "TRACK 01 AUDIO\nINDEX 02 00:00:00", "line 2: a track starts with"},
        {&cd, "TRACK 01 AUDIO\nINDEX 00 00:00:00\n", "line 1: TRACK 01 has no INDEX 01"},
        {&cd, FIRST "TRACK 02 AUDIO\nINDX 01 01:00:00", "line 3: TRACK 02 has no INDEX 01"},
        {&cd, FIRST "TRACK 03 AUDIO\nINDEX 01 01:00:00", "line 3: expected TRACK 02"},
        {&cd, FIRST "TRAK 02 AUDIO\nINDEX 01 01:00:00", "line 4: expected INDEX 02 or a TRACK"},
        {&cd, FIRST "INDEX 02 00:00:00", "line 3: this INDEX does not come after"},
        {&cd, FIRST "INDEX 02 00:60:00", "line 3: INDEX needs a time"},
        {&cd, FIRST "INDEX 02 00:01:75", "line 3: INDEX needs a time"},
        {&cd, FIRST "INDEX 02 44100", "line 3: INDEX needs a time"},
        {&cd, FIRST "INDEX 02 99999999999999999999:00:00", "line 3: INDEX needs a time"},
        {&cd, FIRST "INDEX 02 10:00:00", "line 3: this INDEX is at sample 26460000"},
        {&cd, FIRST "ISRC ABC12345678X", "line 3: an ISRC is"},
        {&cd, FIRST "REM FLAC__lead-out 170 588", "line 3: the lead-out is at sample 588"},
        {&studio, FIRST "TRACK 1 AUDIO", "line 3: a second TRACK 01"},
        {&studio, FIRST "INDEX 02 00:00:01", "line 3: this INDEX falls between two samples"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct blocks blocks = {0};
        ck_assert_int_eq(
            parse(cases[i].text, strlen(cases[i].text), cases[i].format, SAMPLES, &blocks),
            CUFLAC_ERROR_ARGUMENT);
        ck_assert_msg(strstr(error.message, cases[i].message), "case %zu: %s", i, error.message);
        ck_assert_uint_eq(blocks.count, 0);
    }
}
END_TEST

/* In quadratic time, this would take minutes. */
START_TEST(a_run_of_carriage_returns_is_read_once)
{
    static char text[(4 << 20) + 6];
    memset(text, '\r', sizeof text);
    memcpy(text + (4 << 20), "INDEX", 6);
    struct blocks blocks = {0};
    ck_assert_int_eq(parse(text, sizeof text - 1, &cd, SAMPLES, &blocks), CUFLAC_ERROR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(error.message, "line 4194305:"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_run_of_carriage_returns_is_read_once);
    tcase_add_test(tests, every_way_of_saving_gives_one_block);
    tcase_add_test(tests, other_audio_has_flacs_extensions);
    tcase_add_test(tests, a_bad_sheet_is_refused_with_its_line);
}
