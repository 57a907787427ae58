/* Parses cue sheets. Commands that the block has no field for, such as TITLE, are passed over. */
#include "flac/metadata/cue_sheet.h"

#include "base/digits.h"
#include "flac/metadata/cue_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CD_RATE = 44100,
    CD_LEAD_IN = 2 * CD_RATE,
    CD_LEAD_OUT_TRACK = 170,
    CD_MAX_NUMBER = 99, /* of a track or an index */
    CD_CATALOG_DIGITS = 13,
    LEAD_OUT_TRACK = 255,
    MAX_NUMBER = 254,
    ISRC_LENGTH = 12,
    ISRC_LETTERS = 5 /* how many at its start may be letters */
};

typedef FLAC__StreamMetadata_CueSheet_Track cue_track;

struct parser {
    FLAC__StreamMetadata *block;
    FLAC__StreamMetadata_CueSheet *sheet; /* within the block */
    uint32_t rate;                        /* 0 while the audio is unknown */
    uint64_t samples;                     /* 0 if unknown */
    struct error *error;

    struct cue_text text;
    size_t track_line;
    uint32_t indices; /* in all tracks so far */
    uint64_t last_offset;
    uint8_t lead_out_track;
    bool has_file;
};

#define REFUSE(parser, ...) CUE_REFUSE(&(parser)->text, (parser)->error, __VA_ARGS__)

static bool has_track(const struct parser *parser)
{
    return parser->sheet->num_tracks > 0;
}

static cue_track *current_track(const struct parser *parser)
{
    return &parser->sheet->tracks[parser->sheet->num_tracks - 1];
}

static uint64_t max_number(const struct parser *parser)
{
    return parser->sheet->is_cd ? CD_MAX_NUMBER : MAX_NUMBER;
}

static cuflac_status parse_file(struct parser *parser)
{
    if (parser->has_file)
        return REFUSE(parser, "a second FILE: only a sheet for a single file can be embedded");
    parser->has_file = true;
    return CUFLAC_OK;
}

/* The number is free text outside a CD, so it keeps its case and may be quoted. */
static cuflac_status parse_catalog(struct parser *parser)
{
    char *catalog = parser->sheet->media_catalog_number;
    if (*catalog)
        return REFUSE(parser, "a second CATALOG");
    const char *number = parser->text.at + strspn(parser->text.at, " \t");
    bool quoted = *number == '"';
    number += quoted;
    size_t length = strcspn(number, quoted ? "\"\r\n" : " \t\r\n");
    if (length == 0 || length >= sizeof parser->sheet->media_catalog_number)
        return REFUSE(parser, "CATALOG needs a number of 1 to 128 characters");
    memcpy(catalog, number, length);
    if (parser->sheet->is_cd &&
        (length != CD_CATALOG_DIGITS || strspn(catalog, "0123456789") != length))
        return REFUSE(parser, "a CD's CATALOG number has 13 digits");
    return CUFLAC_OK;
}

static cuflac_status close_track(struct parser *parser)
{
    const cue_track *track = current_track(parser);
    if (track->num_indices > 0 &&
        (!parser->sheet->is_cd || track->indices[track->num_indices - 1].number > 0))
        return CUFLAC_OK;
    parser->text.line = parser->track_line;
    return REFUSE(parser, "TRACK %02u has no INDEX 01", track->number);
}

static cuflac_status append_track(struct parser *parser, uint8_t number)
{
    if (!FLAC__metadata_object_cuesheet_insert_blank_track(parser->block,
                                                           parser->sheet->num_tracks))
        return FAIL_MEMORY(parser->error);
    current_track(parser)->number = number;
    return CUFLAC_OK;
}

static cuflac_status parse_track(struct parser *parser)
{
    if (has_track(parser))
        TRY(close_track(parser));
    uint64_t number;
    if (!cf_cue_integer(&parser->text, max_number(parser), &number) || number == 0)
        return REFUSE(parser, "TRACK needs a number from 1 to %" PRIu64, max_number(parser));
    if (has_track(parser) && parser->sheet->is_cd && number != current_track(parser)->number + 1u)
        return REFUSE(parser, "expected TRACK %02u", current_track(parser)->number + 1u);
    for (uint32_t i = 0; i < parser->sheet->num_tracks; i++)
        if (parser->sheet->tracks[i].number == number)
            return REFUSE(parser, "a second TRACK %02" PRIu64, number);
    if (!*cf_cue_word(&parser->text))
        return REFUSE(parser, "TRACK needs a type, such as AUDIO, after its number");

    TRY(append_track(parser, (uint8_t)number));
    current_track(parser)->type = strcmp(parser->text.word, "AUDIO") != 0;
    parser->track_line = parser->text.line;
    return CUFLAC_OK;
}

static cuflac_status parse_flags(struct parser *parser)
{
    while (*cf_cue_word(&parser->text))
        if (strcmp(parser->text.word, "PRE") == 0)
            current_track(parser)->pre_emphasis = 1;
    return CUFLAC_OK;
}

static cuflac_status parse_isrc(struct parser *parser)
{
    char *isrc = current_track(parser)->isrc;
    if (*isrc)
        return REFUSE(parser, "a second ISRC in one track");
    size_t length = 0;
    const char *at = cf_cue_word(&parser->text);
    for (; *at && length < ISRC_LENGTH; at++) {
        if (is_digit(*at) || (length < ISRC_LETTERS && *at >= 'A' && *at <= 'Z'))
            isrc[length++] = *at;
        else if (*at != '-')
            break;
    }
    if (*at || length < ISRC_LENGTH)
        return REFUSE(parser, "an ISRC is 5 letters or digits and then 7 digits");
    return CUFLAC_OK;
}

/* The two forms that flac adds for audio that is not a CD: MM:SS.SS, and a sample's number. */
static bool read_free_offset(const char *word, uint32_t rate, uint64_t *offset)
{
    if (!read_integer(&word, INT64_MAX, offset))
        return false;
    if (!*word)
        return true;
    double seconds;
    if (*offset > MAX_MINUTES || *word++ != ':' || !read_decimal(&word, &seconds) || *word ||
        seconds >= 60)
        return false;
    *offset = *offset * 60 * rate + (uint64_t)(seconds * rate);
    return true;
}

static cuflac_status parse_offset(struct parser *parser, uint64_t *offset)
{
    uint64_t sectors;
    if (cf_cue_sectors(cf_cue_word(&parser->text), &sectors)) {
        *offset = sectors * parser->rate / SECTORS_PER_SECOND;
        if (sectors * parser->rate % SECTORS_PER_SECOND != 0)
            return REFUSE(parser, "%s falls between two samples at %u Hz: give a sample's number",
                          parser->text.word, parser->rate);
    } else if (parser->sheet->is_cd || !read_free_offset(parser->text.word, parser->rate, offset)) {
        return REFUSE(parser, "INDEX needs a time as MM:SS:FF, with SS under 60 and FF under 75");
    }
    return CUFLAC_OK;
}

static cuflac_status check_offset(struct parser *parser, uint64_t offset)
{
    bool is_cd = parser->sheet->is_cd;
    if (is_cd && parser->indices == 0 && offset != 0)
        return REFUSE(parser, "a CD's first INDEX is at 00:00:00");
    if (parser->rate && parser->indices > 0 && offset < parser->last_offset + is_cd)
        return REFUSE(parser, "this INDEX does not come after the one before it");
    if (parser->samples && offset >= parser->samples)
        return REFUSE(parser, "this INDEX is at sample %" PRIu64 ", and the audio has %" PRIu64,
                      offset, parser->samples);
    return CUFLAC_OK;
}

static cuflac_status parse_index(struct parser *parser)
{
    cue_track *track = current_track(parser);
    uint32_t count = track->num_indices;
    uint64_t number, offset = 0;
    if (!cf_cue_integer(&parser->text, max_number(parser), &number))
        return REFUSE(parser, "INDEX needs a number from 0 to %" PRIu64, max_number(parser));
    if (count == 0 && number > 1)
        return REFUSE(parser, "a track starts with INDEX 00 or INDEX 01");
    if (count > 0 && number != track->indices[count - 1].number + 1u)
        return REFUSE(parser, "expected INDEX %02u or a TRACK",
                      track->indices[count - 1].number + 1u);
    TRY(parse_offset(parser, &offset));
    TRY(check_offset(parser, offset));

    if (count == 0)
        track->offset = offset;
    FLAC__StreamMetadata_CueSheet_Index index = {offset - track->offset, (uint8_t)number};
    if (!FLAC__metadata_object_cuesheet_track_insert_index(
            parser->block, parser->sheet->num_tracks - 1, count, index))
        return FAIL_MEMORY(parser->error);
    parser->indices++;
    parser->last_offset = offset;
    return CUFLAC_OK;
}

/* metaflac exports the lead-in and the lead-out as remarks. */
static cuflac_status parse_remark(struct parser *parser)
{
    uint64_t number, offset;
    if (strcmp(cf_cue_word(&parser->text), "FLAC__LEAD-IN") == 0) {
        if (!cf_cue_integer(&parser->text, INT64_MAX, &offset))
            return REFUSE(parser, "FLAC__lead-in needs a count of samples");
        parser->sheet->lead_in = offset;
        if (offset < CD_LEAD_IN && !has_track(parser)) { /* so no CD's rules hold for the tracks */
            parser->sheet->is_cd = false;
            parser->lead_out_track = LEAD_OUT_TRACK;
        }
    } else if (strcmp(parser->text.word, "FLAC__LEAD-OUT") == 0) {
        if (!cf_cue_integer(&parser->text, LEAD_OUT_TRACK, &number) || number == 0 ||
            !cf_cue_integer(&parser->text, INT64_MAX, &offset))
            return REFUSE(parser, "FLAC__lead-out needs a track's number and a sample's");
        if (parser->samples && offset != parser->samples)
            return REFUSE(parser,
                          "the lead-out is at sample %" PRIu64 ", and the audio has %" PRIu64,
                          offset, parser->samples);
        parser->lead_out_track = (uint8_t)number;
    }
    return CUFLAC_OK;
}

static const struct {
    const char *name;
    cuflac_status (*parse)(struct parser *parser);
    bool needs_track;
} commands[] = {
    {"CATALOG", parse_catalog, false}, {"FILE", parse_file, false}, {"FLAGS", parse_flags, true},
    {"INDEX", parse_index, true},      {"ISRC", parse_isrc, true},  {"REM", parse_remark, false},
    {"TRACK", parse_track, false},
};

static cuflac_status parse_line(struct parser *parser)
{
    cf_cue_word(&parser->text);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(parser->text.word, commands[i].name) != 0)
            continue;
        if (commands[i].needs_track && !has_track(parser))
            return REFUSE(parser, "%s comes before any TRACK", commands[i].name);
        return commands[i].parse(parser);
    }
    return CUFLAC_OK;
}

static cuflac_status parse_lines(struct parser *parser)
{
    do {
        TRY(parse_line(parser));
    } while (cf_cue_next_line(&parser->text));

    if (!has_track(parser))
        return REFUSE(parser, "the sheet ends without a TRACK");
    TRY(close_track(parser));
    return append_track(parser, parser->lead_out_track);
}

bool cf_cue_sheet_set_length(FLAC__StreamMetadata *block, uint64_t samples)
{
    FLAC__StreamMetadata_CueSheet *sheet = &block->data.cue_sheet;
    sheet->tracks[sheet->num_tracks - 1].offset = samples;
    sheet->is_cd = sheet->is_cd && FLAC__metadata_object_cuesheet_is_legal(block, true, NULL);
    const cue_track *last = &sheet->tracks[sheet->num_tracks - 2];
    return last->offset + last->indices[last->num_indices - 1].offset < samples;
}

cuflac_status cf_cue_sheet_add(struct blocks *blocks, const char *text,
                               const struct pcm_format *format, uint64_t samples,
                               struct error *error)
{
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(FLAC__METADATA_TYPE_CUESHEET);
    if (!block)
        return FAIL_MEMORY(error);
    bool is_cd = format->channels <= 2 && format->depth == 16 && format->rate == CD_RATE;
    block->data.cue_sheet.is_cd = is_cd;
    block->data.cue_sheet.lead_in = is_cd ? CD_LEAD_IN : 0;

    struct parser parser = {.block = block,
                            .sheet = &block->data.cue_sheet,
                            .rate = format->rate,
                            .samples = samples,
                            .error = error,
                            .text = {.at = text, .line = 1},
                            .lead_out_track = is_cd ? CD_LEAD_OUT_TRACK : LEAD_OUT_TRACK};
    cuflac_status status = parse_lines(&parser);
    if (status != CUFLAC_OK) {
        FLAC__metadata_object_delete(block);
        return status;
    }
    cf_cue_sheet_set_length(block, samples);
    return cf_blocks_append(blocks, block, error);
}

cuflac_status cf_cue_sheet_load(const void *data, size_t size, const char *charset, char **text,
                                struct error *error)
{
    /* The block holds no titles, so it does not matter which letters their bytes stand for. */
    TRY(cf_cue_convert((struct view){data, size}, charset ? charset : "LATIN1", text, error));

    struct blocks trial = {0};
    cuflac_status status = cf_cue_sheet_add(&trial, *text, &(struct pcm_format){0}, 0, error);
    cf_blocks_clear(&trial);
    if (status != CUFLAC_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
