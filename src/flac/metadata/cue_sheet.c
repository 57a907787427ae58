/* Checks a cue sheet by flac's rules, and fills in the block. That has no place for titles. */
#include "flac/metadata/cue_sheet.h"

#include "base/digits.h"
#include "base/text.h"
#include "flac/metadata/cue_parser.h"

#include <inttypes.h>
#include <stdlib.h>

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

typedef FLAC__StreamMetadata_CueSheet_Track block_track;

struct builder {
    FLAC__StreamMetadata *block;
    FLAC__StreamMetadata_CueSheet *sheet; /* within the block */
    uint32_t rate;                        /* 0 while the audio is unknown */
    uint64_t samples;                     /* 0 if unknown */
    struct error *error;

    uint32_t indices; /* in all tracks so far */
    uint64_t last_offset;
    uint8_t lead_out_track;
};

/* `part` is any part of the tree, since each knows its line. */
#define REFUSE(part, ...) CUE_REFUSE((part)->line, builder->error, __VA_ARGS__)

static block_track *last_track(const struct builder *builder)
{
    uint32_t count = builder->sheet->num_tracks;
    return count > 0 ? &builder->sheet->tracks[count - 1] : NULL;
}

static unsigned max_number(const struct builder *builder)
{
    return builder->sheet->is_cd ? CD_MAX_NUMBER : MAX_NUMBER;
}

/* ---- Fields ---- */

/* The number is free text outside a CD. */
static cuflac_status set_catalog(struct builder *builder, const struct cue_field *field)
{
    char *catalog = builder->sheet->media_catalog_number;
    size_t length = strlen(field->value);
    if (*catalog)
        return REFUSE(field, "a second CATALOG");
    if (length == 0 || length >= sizeof builder->sheet->media_catalog_number)
        return REFUSE(field, "CATALOG needs a number of 1 to 128 characters");
    memcpy(catalog, field->value, length);
    if (builder->sheet->is_cd &&
        (length != CD_CATALOG_DIGITS || strspn(catalog, "0123456789") != length))
        return REFUSE(field, "a CD's CATALOG number has 13 digits");
    return CUFLAC_OK;
}

static cuflac_status set_isrc(struct builder *builder, const struct cue_field *field)
{
    if (!last_track(builder))
        return REFUSE(field, "ISRC comes before any TRACK");
    char *isrc = last_track(builder)->isrc;
    if (*isrc)
        return REFUSE(field, "a second ISRC in one track");
    size_t length = 0;
    const char *at = field->value;
    for (; *at && length < ISRC_LENGTH; at++) {
        char letter = upper_case(*at);
        if (is_digit(letter) || (length < ISRC_LETTERS && letter >= 'A' && letter <= 'Z'))
            isrc[length++] = letter;
        else if (letter != '-')
            break;
    }
    if ((*at && *at != ' ') || length < ISRC_LENGTH)
        return REFUSE(field, "an ISRC is 5 letters or digits and then 7 digits");
    return CUFLAC_OK;
}

static bool read_count(const char **text, uint64_t max, uint64_t *count)
{
    *text += strspn(*text, " \t");
    return read_integer(text, max, count) && strchr(" \t", **text);
}

/* metaflac exports the lead-in and the lead-out as remarks. */
static cuflac_status read_remark(struct builder *builder, const struct cue_field *remark)
{
    const char *text = remark->value;
    uint64_t number, offset;
    if (cf_text_equal_ignoring_case(remark->name, "FLAC__lead-in")) {
        if (!read_count(&text, INT64_MAX, &offset))
            return REFUSE(remark, "FLAC__lead-in needs a count of samples");
        builder->sheet->lead_in = offset;
        if (offset < CD_LEAD_IN &&
            !last_track(builder)) { /* so no CD's rules hold for the tracks */
            builder->sheet->is_cd = false;
            builder->lead_out_track = LEAD_OUT_TRACK;
        }
    } else if (cf_text_equal_ignoring_case(remark->name, "FLAC__lead-out")) {
        if (!read_count(&text, LEAD_OUT_TRACK, &number) || number == 0 ||
            !read_count(&text, INT64_MAX, &offset))
            return REFUSE(remark, "FLAC__lead-out needs a track's number and a sample's");
        if (builder->samples && offset != builder->samples)
            return REFUSE(remark,
                          "the lead-out is at sample %" PRIu64 ", and the audio has %" PRIu64,
                          offset, builder->samples);
        builder->lead_out_track = (uint8_t)number;
    }
    return CUFLAC_OK;
}

static cuflac_status read_fields(struct builder *builder, const struct cue_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct cue_field *field = &fields->items[i];
        if (field->is_remark)
            TRY(read_remark(builder, field));
        else if (strcmp(field->name, "CATALOG") == 0)
            TRY(set_catalog(builder, field));
        else if (strcmp(field->name, "ISRC") == 0)
            TRY(set_isrc(builder, field));
    }
    return CUFLAC_OK;
}

/* ---- Tracks and indices ---- */

static cuflac_status find_offset(struct builder *builder, const struct cue_index *index,
                                 uint64_t *offset)
{
    bool is_cd = builder->sheet->is_cd;
    uint32_t rate = builder->rate;
    if (is_cd && (index->samples > 0 || index->seconds > 0))
        return REFUSE(index, "INDEX needs a time as MM:SS:FF, since the audio is a CD's");
    if (index->sectors * rate % SECTORS_PER_SECOND != 0)
        return REFUSE(
            index, "this INDEX falls between two samples at %u Hz: give a sample's number", rate);
    *offset = index->samples + index->sectors * rate / SECTORS_PER_SECOND +
              (uint64_t)(index->seconds * rate);

    if (is_cd && builder->indices == 0 && *offset != 0)
        return REFUSE(index, "a CD's first INDEX is at 00:00:00");
    if (rate && builder->indices > 0 && *offset < builder->last_offset + is_cd)
        return REFUSE(index, "this INDEX does not come after the one before it");
    if (builder->samples && *offset >= builder->samples)
        return REFUSE(index, "this INDEX is at sample %" PRIu64 ", and the audio has %" PRIu64,
                      *offset, builder->samples);
    return CUFLAC_OK;
}

static cuflac_status add_index(struct builder *builder, const struct cue_index *index)
{
    block_track *track = last_track(builder);
    uint32_t count = track->num_indices;
    uint64_t offset = 0;
    if (index->number > max_number(builder))
        return REFUSE(index, "INDEX needs a number from 0 to %u", max_number(builder));
    if (count == 0 && index->number > 1)
        return REFUSE(index, "a track starts with INDEX 00 or INDEX 01");
    if (count > 0 && index->number != index[-1].number + 1)
        return REFUSE(index, "expected INDEX %02u or a TRACK", index[-1].number + 1);
    TRY(find_offset(builder, index, &offset));

    if (count == 0)
        track->offset = offset;
    FLAC__StreamMetadata_CueSheet_Index made = {offset - track->offset, (uint8_t)index->number};
    if (!FLAC__metadata_object_cuesheet_track_insert_index(
            builder->block, builder->sheet->num_tracks - 1, count, made))
        return FAIL_MEMORY(builder->error);
    builder->indices++;
    builder->last_offset = offset;
    return CUFLAC_OK;
}

static cuflac_status append_track(struct builder *builder, unsigned number)
{
    if (!FLAC__metadata_object_cuesheet_insert_blank_track(builder->block,
                                                           builder->sheet->num_tracks))
        return FAIL_MEMORY(builder->error);
    last_track(builder)->number = (uint8_t)number;
    return CUFLAC_OK;
}

static cuflac_status add_track(struct builder *builder, const struct cue_track *track)
{
    bool is_cd = builder->sheet->is_cd;
    if (track->number == 0 || track->number > max_number(builder))
        return REFUSE(track, "TRACK needs a number from 1 to %u", max_number(builder));
    if (last_track(builder) && is_cd && track->number != track[-1].number + 1)
        return REFUSE(track, "expected TRACK %02u", track[-1].number + 1);
    for (const struct cue_track *other = track - builder->sheet->num_tracks; other < track; other++)
        if (other->number == track->number)
            return REFUSE(track, "a second TRACK %02u", track->number);

    TRY(append_track(builder, track->number));
    last_track(builder)->type = strcmp(track->type, "AUDIO") != 0;
    last_track(builder)->pre_emphasis = track->has_pre_emphasis;
    for (size_t i = 0; i < track->index_count; i++)
        TRY(add_index(builder, &track->indices[i]));
    if (track->index_count == 0 || (is_cd && track->indices[track->index_count - 1].number == 0))
        return REFUSE(track, "TRACK %02u has no INDEX 01", track->number);
    return read_fields(builder, &track->fields);
}

static cuflac_status build(struct builder *builder, const struct cue *cue)
{
    if (cue->file_count > 1)
        return REFUSE(&cue->files[1],
                      "a second FILE: only a sheet for a single file can be embedded");
    TRY(read_fields(builder, &cue->fields));
    for (size_t i = 0; i < cue->track_count; i++)
        TRY(add_track(builder, &cue->tracks[i]));
    return append_track(builder, builder->lead_out_track);
}

bool cf_cue_sheet_set_length(FLAC__StreamMetadata *block, uint64_t samples)
{
    FLAC__StreamMetadata_CueSheet *sheet = &block->data.cue_sheet;
    sheet->tracks[sheet->num_tracks - 1].offset = samples;
    sheet->is_cd = sheet->is_cd && FLAC__metadata_object_cuesheet_is_legal(block, true, NULL);
    const block_track *last = &sheet->tracks[sheet->num_tracks - 2];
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

    struct builder builder = {.block = block,
                              .sheet = &block->data.cue_sheet,
                              .rate = format->rate,
                              .samples = samples,
                              .error = error,
                              .lead_out_track = is_cd ? CD_LEAD_OUT_TRACK : LEAD_OUT_TRACK};
    struct cue cue;
    cuflac_status status = cf_cue_parse(text, &cue, error);
    if (status == CUFLAC_OK)
        status = build(&builder, &cue);
    cf_cue_clear(&cue);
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
    TRY(cf_text_load(data, size, charset ? charset : "LATIN1", text, error));

    struct blocks trial = {0};
    cuflac_status status = cf_cue_sheet_add(&trial, *text, &(struct pcm_format){0}, 0, error);
    cf_blocks_clear(&trial);
    if (status != CUFLAC_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
