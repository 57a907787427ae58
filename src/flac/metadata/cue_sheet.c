/* Checks a cue sheet by flac's rules, and fills in the block, which has no place for titles. */
#include "flac/metadata/cue_sheet.h"

#include "base/digits.h"
#include "base/text.h"
#include "flac/metadata/cue_parser.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CD_RATE = 44100,
    CD_SECTOR = CD_RATE / SECTORS_PER_SECOND,
    CD_LEAD_IN = 2 * CD_RATE,
    CD_LEAD_OUT_TRACK = 170,
    CD_MAX_NUMBER = 99, /* of a track or an index */
    CD_CATALOG_DIGITS = 13,
    LEAD_OUT_TRACK = 255,
    MAX_NUMBER = 254,
    ISRC_LENGTH = 12,
    ISRC_LETTERS = 5 /* how many at its start may be letters */
};

/* The block is a head and then the tracks, each followed by its indexes. Offsets are in bytes. */
enum {
    CATALOG_SIZE = 128,
    HEAD_LEAD_IN = 128,
    HEAD_FLAGS = 136,
    HEAD_SIZE = 396, /* its last byte counts the tracks */
    IS_CD = 0x80,

    NUMBER = 8, /* of a track or an index, behind its sample */
    TRACK_ISRC = 9,
    TRACK_FLAGS = 21,
    TRACK_SIZE = 36, /* its last byte counts the indexes */
    IS_DATA = 0x80,
    HAS_PRE_EMPHASIS = 0x40,

    INDEX_SIZE = 12
};

/* ---- Reading a block ---- */

static size_t size_with_indexes(const uint8_t *track)
{
    return TRACK_SIZE + (size_t)track[TRACK_SIZE - 1] * INDEX_SIZE;
}

size_t cf_cue_sheet_length(const struct block *block)
{
    size_t length = HEAD_SIZE;
    for (size_t i = 0; length <= block->length && i < block->data[HEAD_SIZE - 1]; i++)
        length += length + TRACK_SIZE <= block->length ? size_with_indexes(block->data + length)
                                                       : TRACK_SIZE;
    return length;
}

bool cf_cue_point(const struct block *block, size_t place, struct cue_point *point)
{
    size_t at = HEAD_SIZE;
    for (; block && at < block->length && place >= block->data[at + TRACK_SIZE - 1];
         at += size_with_indexes(block->data + at))
        place -= block->data[at + TRACK_SIZE - 1];
    if (!block || at == block->length)
        return false;
    const uint8_t *track = block->data + at, *index = track + TRACK_SIZE + place * INDEX_SIZE;
    *point = (struct cue_point){.track = track[NUMBER],
                                .number = index[NUMBER],
                                .sample = load_be64(track) + load_be64(index),
                                .starts_track = place == 0,
                                .is_audio = !(track[TRACK_FLAGS] & IS_DATA),
                                .has_pre_emphasis = track[TRACK_FLAGS] & HAS_PRE_EMPHASIS};
    memcpy(point->isrc, track + TRACK_ISRC, ISRC_LENGTH);
    return true;
}

/* ---- Making one ---- */

struct builder {
    uint8_t *head, *track, *end; /* the last track is null until there is one */
    uint32_t rate;               /* 0 while the audio is unknown */
    uint64_t samples;            /* 0 if unknown */
    bool is_cd;
    struct error *error;

    uint32_t indices; /* in all tracks so far */
    uint64_t last_offset, lead_in;
    uint8_t lead_out_track;
};

/* `part` is a field, a file, a track or an index. Each has its line's number. */
#define REFUSE(part, ...) CUE_REFUSE((part)->line, builder->error, __VA_ARGS__)

static unsigned max_number(const struct builder *builder)
{
    return builder->is_cd ? CD_MAX_NUMBER : MAX_NUMBER;
}

/* Except on a CD, the catalogue number may be any text. */
static cuflac_status set_catalog(struct builder *builder, const struct cue_field *field)
{
    char *catalog = (char *)builder->head;
    size_t length = strlen(field->value);
    if (*catalog)
        return REFUSE(field, "a second CATALOG");
    if (length == 0 || length > CATALOG_SIZE)
        return REFUSE(field, "CATALOG needs a number of 1 to 128 characters");
    memcpy(catalog, field->value, length);
    if (builder->is_cd &&
        (length != CD_CATALOG_DIGITS || strspn(field->value, "0123456789") != length))
        return REFUSE(field, "a CD's CATALOG number has 13 digits");
    return CUFLAC_OK;
}

static cuflac_status set_isrc(struct builder *builder, const struct cue_field *field)
{
    if (!builder->track)
        return REFUSE(field, "ISRC comes before any TRACK");
    char *isrc = (char *)builder->track + TRACK_ISRC;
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
        builder->lead_in = offset;
        if (offset < CD_LEAD_IN && !builder->track) { /* then the rules of a CD do not apply */
            builder->is_cd = false;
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

static cuflac_status find_offset(struct builder *builder, const struct cue_index *index,
                                 uint64_t *offset)
{
    bool is_cd = builder->is_cd;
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
    uint32_t count = builder->track[TRACK_SIZE - 1];
    uint64_t offset = 0;
    if (index->number > max_number(builder))
        return REFUSE(index, "INDEX needs a number from 0 to %u", max_number(builder));
    if (count == 0 && index->number > 1)
        return REFUSE(index, "a track starts with INDEX 00 or INDEX 01");
    if (count > 0 && index->number != index[-1].number + 1)
        return REFUSE(index, "expected INDEX %02u or a TRACK", index[-1].number + 1);
    TRY(find_offset(builder, index, &offset));

    if (count == 0)
        store_be64(builder->track, offset);
    store_be64(builder->end, offset - load_be64(builder->track));
    builder->end[NUMBER] = (uint8_t)index->number;
    builder->end += INDEX_SIZE;
    builder->track[TRACK_SIZE - 1]++;
    builder->indices++;
    builder->last_offset = offset;
    return CUFLAC_OK;
}

static void append_track(struct builder *builder, unsigned number)
{
    builder->track = builder->end;
    builder->track[NUMBER] = (uint8_t)number;
    builder->end += TRACK_SIZE;
    builder->head[HEAD_SIZE - 1]++;
}

static cuflac_status add_track(struct builder *builder, const struct cue_track *track)
{
    bool is_cd = builder->is_cd;
    if (track->number == 0 || track->number > max_number(builder))
        return REFUSE(track, "TRACK needs a number from 1 to %u", max_number(builder));
    if (builder->track && is_cd && track->number != track[-1].number + 1)
        return REFUSE(track, "expected TRACK %02u", track[-1].number + 1);
    for (const struct cue_track *other = track - builder->head[HEAD_SIZE - 1]; other < track;
         other++)
        if (other->number == track->number)
            return REFUSE(track, "a second TRACK %02u", track->number);

    append_track(builder, track->number);
    builder->track[TRACK_FLAGS] = (uint8_t)((strcmp(track->type, "AUDIO") != 0 ? IS_DATA : 0) |
                                            (track->has_pre_emphasis ? HAS_PRE_EMPHASIS : 0));
    for (size_t i = 0; i < track->index_count; i++)
        TRY(add_index(builder, &track->indices[i]));
    if (track->index_count == 0 || (is_cd && track->indices[track->index_count - 1].number == 0))
        return REFUSE(track, "TRACK %02u has no INDEX 01", track->number);
    return read_fields(builder, &track->fields);
}

/* The caller frees the block, also after a failure. */
static cuflac_status build(struct builder *builder, const struct cue *cue, struct block **block)
{
    if (cue->file_count > 1)
        return REFUSE(&cue->files[1],
                      "a second FILE: only a sheet for a single file can be embedded");
    size_t length = HEAD_SIZE + TRACK_SIZE;
    for (size_t i = 0; i < cue->track_count; i++)
        length += TRACK_SIZE + cue->tracks[i].index_count * INDEX_SIZE;
    *block = cf_block_new(FLAC__METADATA_TYPE_CUESHEET, length);
    if (!*block)
        return FAIL_MEMORY(builder->error);
    builder->head = memset((*block)->data, 0, length);
    builder->end = builder->head + HEAD_SIZE;

    TRY(read_fields(builder, &cue->fields));
    for (size_t i = 0; i < cue->track_count; i++)
        TRY(add_track(builder, &cue->tracks[i]));
    append_track(builder, builder->lead_out_track);
    store_be64(builder->head + HEAD_LEAD_IN, builder->lead_in);
    if (builder->is_cd && builder->lead_in >= CD_LEAD_IN && builder->lead_in % CD_SECTOR == 0 &&
        builder->lead_out_track == CD_LEAD_OUT_TRACK)
        builder->head[HEAD_FLAGS] = IS_CD;
    cf_cue_sheet_set_length(*block, builder->samples);
    return CUFLAC_OK;
}

bool cf_cue_sheet_set_length(struct block *block, uint64_t samples)
{
    store_be64(block->data + block->length - TRACK_SIZE, samples);
    if (samples % CD_SECTOR != 0)
        block->data[HEAD_FLAGS] = 0;
    size_t tracks = block->data[HEAD_SIZE - 1];
    size_t points = (block->length - HEAD_SIZE - tracks * TRACK_SIZE) / INDEX_SIZE;
    struct cue_point last;
    return cf_cue_point(block, points - 1, &last) && last.sample < samples;
}

cuflac_status cf_cue_sheet_add(struct blocks *blocks, const char *text,
                               const struct pcm_format *format, uint64_t samples,
                               struct error *error)
{
    bool is_cd = format->channels <= 2 && format->depth == 16 && format->rate == CD_RATE;
    struct builder builder = {.rate = format->rate,
                              .samples = samples,
                              .is_cd = is_cd,
                              .error = error,
                              .lead_in = is_cd ? CD_LEAD_IN : 0,
                              .lead_out_track = is_cd ? CD_LEAD_OUT_TRACK : LEAD_OUT_TRACK};
    struct cue cue;
    struct block *block = NULL;
    cuflac_status status = cf_cue_parse(text, &cue, error);
    if (status == CUFLAC_OK)
        status = build(&builder, &cue, &block);
    cf_cue_clear(&cue);
    if (status == CUFLAC_OK)
        return cf_blocks_append(blocks, block, error);
    cf_block_release(block);
    return status;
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
