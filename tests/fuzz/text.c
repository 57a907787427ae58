/*
 * Fuzzes the parsers of what users write or attach: cue sheets, pictures, seek points, tag files
 * and names. A case is a byte that picks the parser, and then its input.
 */
#include "tests/fuzz/fuzz.h"

#include "base/text.h"
#include "batch/plan/sheet.h"
#include "batch/range.h"
#include "cli/inputs/name_list.h"
#include "cli/options/picture.h"
#include "cli/report/text.h"
#include "flac/metadata/cue_sheet.h"
#include "flac/metadata/image.h"

static int32_t discard(void *user, const uint8_t *data, size_t size, int32_t kind, uint32_t samples)
{
    (void)user;
    (void)kind;
    (void)samples;
    REQUIRE(data && size > 0);
    return 0;
}

static int32_t seek_anywhere(void *user, uint64_t offset)
{
    (void)user;
    (void)offset;
    return 0;
}

static bool accepted(const cuflac_encoder *encoder, cuflac_status status)
{
    REQUIRE(status == CUFLAC_OK ||
            (status == CUFLAC_ERROR_ARGUMENT && *cuflac_encoder_message(encoder)));
    return status == CUFLAC_OK;
}

/* Writes the header of a ten-second stream, which is when metadata meets the audio's format. */
static bool starts(cuflac_encoder *encoder)
{
    REQUIRE(cuflac_encoder_set(encoder, CUFLAC_TOTAL_SAMPLES, 441000) == CUFLAC_OK);
    REQUIRE(cuflac_encoder_set(encoder, CUFLAC_LIVE, 1) == CUFLAC_OK);
    return accepted(encoder, cuflac_encoder_start(encoder, discard, seek_anywhere, NULL, NULL));
}

/* These are the rules of libFLAC's check for a sheet that is not a CD's. */
static void check_cue_block(const struct block *block)
{
    REQUIRE(cf_cue_sheet_length(block) == block->length);
    struct cue_point point;
    for (uint32_t i = 0, last = 0; cf_cue_point(block, i, &point); i++, last = point.number)
        REQUIRE(point.track > 0 &&
                (point.starts_track ? point.number <= 1 : point.number == last + 1));
}

static void parse_cue_sheet(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    static const struct pcm_format formats[] = {{2, 16, 44100}, {1, 24, 1}, {8, 32, MAX_RATE}};
    if (accepted(encoder, cuflac_encoder_set_cue_sheet(encoder, bytes.data, bytes.size)))
        starts(encoder);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        struct blocks blocks = {0};
        struct error error;
        if (cf_text_is_utf8(string, strlen(string)) &&
            cf_cue_sheet_add(&blocks, string, &formats[i], (uint64_t)588 << 26, &error) ==
                CUFLAC_OK)
            check_cue_block(blocks.items[0]);
        cf_blocks_clear(&blocks);
    }
}

/* Splitting relies on the tracks being in order, and on the first one starting with the audio. */
static void check_track(const struct sheet *sheet, const struct sheet_track *track)
{
    REQUIRE(track->file < sheet->file_count);
    if (track == sheet->tracks)
        REQUIRE(track->is_data || (track->file == 0 && is_start(&track->start)));
    else
        REQUIRE(track[-1].number < track->number && track[-1].file <= track->file);
    struct blocks tags = {0};
    REQUIRE(cf_sheet_tags(sheet, track, &tags, &(uint32_t){0}, &(struct error){0}) == CUFLAC_OK);
    for (size_t i = 0; i < tags.comment_count; i++)
        REQUIRE(FLAC__format_vorbiscomment_entry_is_legal(tags.comments[i].data,
                                                          (uint32_t)tags.comments[i].size));
    cf_blocks_clear(&tags);
}

static void parse_sheet_to_split(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)encoder;
    (void)string;
    struct sheet sheet = {0};
    struct error error;
    cuflac_status status =
        cf_sheet_parse(&sheet, (struct view){bytes.data, bytes.size}, NULL, &error);
    REQUIRE(status == CUFLAC_OK ? sheet.track_count > 0 : status == CUFLAC_ERROR_INPUT);
    for (size_t i = 0; status == CUFLAC_OK && i < sheet.track_count; i++)
        check_track(&sheet, &sheet.tracks[i]);
    cf_sheet_clear(&sheet);
}

static void parse_image(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)string;
    bool is_whole = cf_image_inspect(bytes.data, bytes.size).width > 0;
    cuflac_status status =
        cuflac_encoder_add_picture(encoder, 3, NULL, NULL, 0, 0, 0, 0, bytes.data, bytes.size);
    REQUIRE(accepted(encoder, status) == is_whole);
}

static void parse_seek_points(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)bytes;
    if (accepted(encoder, cuflac_encoder_add_seek_points(encoder, string)))
        starts(encoder);
}

static void parse_tag_file(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    accepted(encoder, cuflac_encoder_add_tag(encoder, string, string));
    accepted(encoder, cuflac_encoder_add_tag_from_text(encoder, "TEXT", bytes.data, bytes.size));
    static const char *const charsets[] = {"WINDOWS-1252", "UTF-8", "UTF-16BE", "CP1255",
                                           "SHIFT_JIS"};
    for (size_t i = 0; i < sizeof charsets / sizeof *charsets; i++) {
        struct text text;
        struct error error;
        REQUIRE(cf_text_convert((struct view){bytes.data, bytes.size}, NULL, charsets[i], &text,
                                &error) == CUFLAC_OK);
        REQUIRE(FLAC__format_vorbiscomment_entry_value_is_legal((uint8_t *)text.string,
                                                                (uint32_t)text.length));
        free(text.string);
    }
}

static void parse_name_list(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)encoder;
    struct name_list list;
    if (name_list_start(&list, string, bytes.size, bytes.size % 2))
        return;
    for (const char *name; (name = name_list_next(&list)) != NULL;)
        REQUIRE(*name && strcmp(name, "-") != 0 && (list.null_separated || !strchr(name, '\n')));
}

static void parse_range(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)encoder;
    char *until = string, *skip = strsep(&until, " ");
    const struct input_info info = {.format.rate = MAX_RATE};
    struct range range;
    struct error error;
    uint64_t first, end, total = bytes.size % 2 ? (uint64_t)1 << 35 : 0;
    if (cf_range_parse(skip, until, &range, &error) == CUFLAC_OK &&
        cf_range_resolve(&range, &info, total, &first, &end, &error) == CUFLAC_OK)
        REQUIRE(first <= end && (total == 0 || end <= total || end == RANGE_END));
}

static void print_name(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)encoder;
    (void)bytes;
    char *printed;
    size_t size;
    FILE *file = open_memstream(&printed, &size);
    REQUIRE(file);
    text_print(file, string);
    text_print_json(file, string);
    REQUIRE(fclose(file) == 0);
    /* Not cf_text_is_utf8, which is for tags: a name may have U+FFFF. */
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t code;
        length = cf_text_decode(printed + at, size - at, &code);
        REQUIRE(length > 0 && code >= ' ');
    }
    free(printed);
}

static void parse_specification(cuflac_encoder *encoder, struct supply bytes, char *string)
{
    (void)encoder;
    (void)bytes;
    struct picture_option picture = {0};
    if (!parse_picture(string, &picture))
        REQUIRE(picture.path && picture.type <= 20 && picture.width <= UINT32_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Each gets the input as bytes, and as a copy with a null behind it. */
    static void (*const parsers[])(cuflac_encoder *, struct supply, char *) = {
        parse_cue_sheet, parse_image, parse_seek_points,   parse_tag_file,      parse_name_list,
        parse_range,     print_name,  parse_specification, parse_sheet_to_split};
    struct supply supply = {data, size};
    size_t choice = take_byte(&supply) % (sizeof parsers / sizeof *parsers);
    char *string = calloc(1, supply.size + 1);
    cuflac_encoder *encoder;
    REQUIRE(string && cuflac_encoder_new(NULL, &encoder) == CUFLAC_OK);
    memcpy(string, supply.data, supply.size);
    parsers[choice](encoder, supply, string);
    cuflac_encoder_free(encoder);
    free(string);
    return 0;
}
