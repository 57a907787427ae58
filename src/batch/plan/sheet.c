/* Makes tracks of a parsed cue sheet. It accepts sheets that a CUESHEET block cannot hold. */
#include "batch/plan/sheet.h"

#include "base/array.h"
#include "base/text.h"
#include "flac/metadata/cue_parser.h"
#include "flac/metadata/cue_sheet.h"
#include "os/pipe.h"
#include "os/terminal.h"

#include <stdio.h>

enum {
    MAX_SHEET_SIZE = 1 << 20,
    MAX_FIELDS = 100,               /* of the album, or of one track */
    MAX_ALBUM_TAGS_SIZE = 64 << 10, /* since each track gets a copy */
    SECTOR_SIZE = 2352,             /* of audio */
    CD_SAMPLE_SIZE = 4
};

#define REFUSE(part, ...) CUE_REFUSE((part)->line, error, __VA_ARGS__)

static struct sheet_track *last_track(const struct sheet *sheet)
{
    return sheet->track_count > 0 ? &sheet->tracks[sheet->track_count - 1] : NULL;
}

static cuflac_status add_track(struct sheet *sheet, struct sheet_track track, struct error *error)
{
    return APPEND(sheet->tracks, sheet->track_count, track) ? CUFLAC_OK : FAIL_MEMORY(error);
}

static cuflac_status add_file(struct sheet *sheet, const char *name, const char *type,
                              struct error *error)
{
    bool big_endian = strcmp(type, "MOTOROLA") == 0;
    struct sheet_file file = {cf_text_copy(name, strlen(name)),
                              big_endian || strcmp(type, "BINARY") == 0, big_endian, NULL};
    if (file.name && APPEND(sheet->files, sheet->file_count, file))
        return CUFLAC_OK;
    free(file.name);
    return FAIL_MEMORY(error);
}

/* ---- Tags ---- */

/* A field's name is in capitals, or well known. Other remarks are prose, or metaflac's own. */
static const char *tag_of_remark(const char *name)
{
    static const char *const known[] = {"GENRE",      "DATE",       "COMMENT", "DISCID",
                                        "DISCNUMBER", "TOTALDISCS", "COMPOSER"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (cf_text_equal_ignoring_case(name, known[i]))
            return known[i];
    bool is_command = !strcmp(name, "FILE") || !strcmp(name, "TRACK") || !strcmp(name, "INDEX");
    bool is_field = *name >= 'A' && *name <= 'Z' && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    return is_field && !is_command && FLAC__format_vorbiscomment_entry_name_is_legal(name) ? name
                                                                                           : NULL;
}

/* A track's field that only repeats the album's is left out, so that the image's tag can win. */
static cuflac_status add_tag(struct sheet *sheet, struct blocks *tags, const char *name,
                             const struct cue_field *field, struct error *error)
{
    const char *of_album = name && tags != &sheet->tags ? cf_blocks_tag(&sheet->tags, name) : NULL;
    if (!name || !*field->value || (of_album && strcmp(of_album, field->value) == 0))
        return CUFLAC_OK;
    if (cf_blocks_tag_count(tags) == MAX_FIELDS)
        return REFUSE(field, "over %d fields for the album, or for one track", MAX_FIELDS);
    if (tags == &sheet->tags && cf_blocks_length(tags) + strlen(field->value) > MAX_ALBUM_TAGS_SIZE)
        return REFUSE(field, "the album's fields are over %d KiB", MAX_ALBUM_TAGS_SIZE >> 10);
    return cf_blocks_add_tag(tags, name, field->value, error);
}

static cuflac_status add_tags(struct sheet *sheet, struct blocks *tags,
                              const struct cue_fields *fields, struct error *error)
{
    static const struct {
        const char *command, *of_album, *of_track;
    } names[] = {
        {"TITLE", "ALBUM", "TITLE"},       {"PERFORMER", "ALBUMARTIST", "ARTIST"},
        {"PERFORMER", "ARTIST", NULL},     {"SONGWRITER", "COMPOSER", "COMPOSER"},
        {"CATALOG", "BARCODE", "BARCODE"}, {"ISRC", NULL, "ISRC"},
    };
    for (size_t i = 0; i < fields->count; i++) {
        const struct cue_field *field = &fields->items[i];
        if (field->is_remark)
            TRY(add_tag(sheet, tags, tag_of_remark(field->name), field, error));
        for (size_t k = 0; k < sizeof names / sizeof *names; k++)
            if (!field->is_remark && strcmp(field->name, names[k].command) == 0)
                TRY(add_tag(sheet, tags,
                            tags == &sheet->tags ? names[k].of_album : names[k].of_track, field,
                            error));
    }
    return CUFLAC_OK;
}

static cuflac_status flag_pre_emphasis(struct sheet *sheet, bool has_it, struct error *error)
{
    return has_it ? cf_blocks_add_tag(&last_track(sheet)->tags, "PRE_EMPHASIS", "1", error)
                  : CUFLAC_OK;
}

cuflac_status cf_sheet_tags(const struct sheet *sheet, const struct sheet_track *track,
                            struct blocks *tags, uint32_t *own_count, struct error *error)
{
    const struct sheet_track *last = last_track(sheet);
    while (last->is_data && last > track)
        last--;
    char number[16], total[16];
    snprintf(number, sizeof number, "%u", track->number);
    snprintf(total, sizeof total, "%u", last->number);
    TRY(cf_blocks_add_tag(tags, "TRACKNUMBER", number, error));
    TRY(cf_blocks_add_tag(tags, "TRACKTOTAL", total, error));
    TRY(cf_blocks_merge(tags, &track->tags, error));
    *own_count = cf_blocks_tag_count(tags);
    return cf_blocks_merge(tags, &sheet->tags, error);
}

/* ---- Where tracks start ---- */

static cuflac_status find_index_1(const struct cue_track *track, const struct cue_index **found,
                                  struct error *error)
{
    *found = NULL;
    for (size_t i = 0; i < track->index_count; i++) {
        if (track->indices[i].number == 1 && *found)
            return REFUSE(&track->indices[i], "a second INDEX 01 in TRACK %02u", track->number);
        *found = track->indices[i].number == 1 ? &track->indices[i] : *found;
    }
    return CUFLAC_OK;
}

/* A sample's number and a time cannot be compared without the audio, and are checked with it. */
static bool comes_after(const struct position *later, const struct position *earlier)
{
    return later->samples > earlier->samples ||
           (double)later->sectors + later->seconds * SECTORS_PER_SECOND >
               (double)earlier->sectors + earlier->seconds * SECTORS_PER_SECOND;
}

static cuflac_status place_track(const struct sheet *sheet, const struct cue_track *from,
                                 struct sheet_track *track, struct error *error)
{
    const struct sheet_track *before = last_track(sheet);
    const struct cue_index *index;
    TRY(find_index_1(from, &index, error));
    if (!index && !track->is_data)
        return REFUSE(from, "TRACK %02u ends without an INDEX 01", from->number);
    if (from->index_count == 0) { /* it is behind all the audio of its file */
        track->file = before ? before->file : 0;
        track->start.samples = before ? UINT64_C(1) << 60 : 0;
        return CUFLAC_OK;
    }

    /* Among a disc's sectors, the gap before a data track is data too. */
    if (track->is_data && (!index || sheet->files[from->indices->file].is_binary))
        index = from->indices;
    track->file = index->file;
    track->start = (struct position){index->samples, index->sectors, index->seconds, 0};
    if (before && before->file == track->file && !comes_after(&track->start, &before->start))
        return REFUSE(index, "TRACK %02u does not start after the one before it", from->number);
    return CUFLAC_OK;
}

static cuflac_status read_track(struct sheet *sheet, const struct cue_track *from,
                                struct error *error)
{
    const struct sheet_track *before = last_track(sheet);
    struct sheet_track track = {.stated_number = from->number,
                                .is_data = strncmp(from->type, "MODE", 4) == 0 ||
                                           strncmp(from->type, "CDI", 3) == 0};
    if (!track.is_data && strcmp(from->type, "AUDIO") != 0 && strcmp(from->type, "CDG") != 0)
        return REFUSE(from, "TRACK needs a type, such as AUDIO, after its number");
    TRY(place_track(sheet, from, &track, error));

    /* Each side of a record may start at track 1. Number 0 is for audio before all the tracks. */
    unsigned least = before ? before->number + 1 : track.file > 0 || !is_start(&track.start);
    track.number = from->number > least ? from->number : least;
    TRY(add_track(sheet, track, error));
    TRY(add_tags(sheet, &last_track(sheet)->tags, &from->fields, error));
    return flag_pre_emphasis(sheet, from->has_pre_emphasis, error);
}

/* Times count sectors, but a binary file may hold fewer bytes of each one of data: MODE1/2048. */
static cuflac_status count_binary_bytes(struct sheet *sheet, const struct cue *cue,
                                        struct error *error)
{
    uint64_t missing = 0;
    for (size_t i = 0; i < cue->track_count; i++) {
        struct sheet_track *track = &sheet->tracks[i];
        const struct cue_track *from = &cue->tracks[i];
        if (!sheet->files[track->file].is_binary || from->index_count == 0)
            continue;
        if (strcmp(from->type, "CDG") == 0)
            return REFUSE(from, "the sectors of CD+G hold graphics among their audio");
        if (i == 0 || track[-1].file != track->file) {
            missing = 0;
        } else if (track[-1].is_data && strchr(from[-1].type, '/')) {
            unsigned long size = strtoul(strchr(from[-1].type, '/') + 1, NULL, 10);
            if (size == 0 || size > SECTOR_SIZE || size % CD_SAMPLE_SIZE != 0 ||
                from[-1].index_count == 0 || from->indices->sectors < from[-1].indices->sectors)
                return REFUSE(from - 1, "the size of this data track is not known");
            missing += (from->indices->sectors - from[-1].indices->sectors) * (SECTOR_SIZE - size);
        }
        if (missing > 0 && track->start.sectors * SECTOR_SIZE > missing)
            track->start = (struct position){
                .samples = (track->start.sectors * SECTOR_SIZE - missing) / CD_SAMPLE_SIZE};
    }
    return CUFLAC_OK;
}

/* Whether each file has one track. The first may have none, if it is a hidden track. */
static bool has_file_for_each_track(const struct sheet *sheet)
{
    size_t first = sheet->tracks->file;
    for (size_t i = 0; i < sheet->track_count; i++)
        if (sheet->tracks[i].file != first + i)
            return false;
    return first <= 1 && first + sheet->track_count == sheet->file_count;
}

/* Moves the starts of tracks, and adds a track 0, so that all audio belongs to some track. */
static cuflac_status cover_gaps(struct sheet *sheet, struct error *error)
{
    sheet->is_of_tracks = has_file_for_each_track(sheet);
    for (size_t i = 0; i < sheet->track_count; i++) {
        struct sheet_track *track = &sheet->tracks[i];
        if (sheet->is_of_tracks || (i > 0 && track[-1].is_data && track[-1].file != track->file))
            track->start = (struct position){0};
    }
    if (sheet->tracks->is_data || (sheet->tracks->file == 0 && is_start(&sheet->tracks->start)))
        return CUFLAC_OK;
    TRY(add_track(sheet, (struct sheet_track){0}, error));
    memmove(sheet->tracks + 1, sheet->tracks, (sheet->track_count - 1) * sizeof *sheet->tracks);
    *sheet->tracks = (struct sheet_track){0};
    return CUFLAC_OK;
}

/* ---- Whole sheets ---- */

static cuflac_status from_cue(struct sheet *sheet, const struct cue *cue, struct error *error)
{
    for (size_t i = 0; i < cue->file_count; i++)
        TRY(add_file(sheet, cue->files[i].name, cue->files[i].type, error));
    if (cue->file_count == 0)
        TRY(add_file(sheet, "", "", error));
    TRY(add_tags(sheet, &sheet->tags, &cue->fields, error));
    for (size_t i = 0; i < cue->track_count; i++)
        TRY(read_track(sheet, &cue->tracks[i], error));
    TRY(count_binary_bytes(sheet, cue, error));
    return cover_gaps(sheet, error);
}

cuflac_status cf_sheet_parse(struct sheet *sheet, struct view bytes, const char *charset,
                             struct error *error)
{
    char *text;
    struct cue cue = {0};
    cuflac_status status = cf_text_load(bytes.data, bytes.size,
                                        charset ? charset : cf_locale_charset().name, &text, error);
    if (status == CUFLAC_OK)
        status = cf_cue_parse(text, &cue, error);
    if (status == CUFLAC_OK)
        status = from_cue(sheet, &cue, error);
    cf_cue_clear(&cue);
    free(text);

    /* A bad sheet is bad input here, and not a caller's mistake. */
    if (status == CUFLAC_ERROR_ARGUMENT)
        status = error->status = CUFLAC_ERROR_INPUT;
    return status;
}

cuflac_status cf_sheet_read(struct sheet *sheet, const char *path, const char *charset,
                            struct error *error)
{
    char *data;
    size_t size;
    int failure = cf_read_all(path, MAX_SHEET_SIZE, &data, &size);
    if (failure == EFBIG)
        return FAIL(error, CUFLAC_ERROR_INPUT, "the cue sheet is over the limit of 1 MiB");
    TRY(cf_check(error, failure, "cannot read"));
    cuflac_status status =
        cf_sheet_parse(sheet, (struct view){(uint8_t *)data, size}, charset, error);
    free(data);
    return status;
}

/* A track starts at its index 1 or, if it has none, at its first. */
static cuflac_status from_block(struct sheet *sheet, const struct block *block, struct error *error)
{
    TRY(add_file(sheet, "", "", error));
    struct cue_point point, next;
    for (size_t i = 0; cf_cue_point(block, i, &point); i++) {
        if (!point.starts_track)
            continue;
        bool has_gap = point.number == 0 && cf_cue_point(block, i + 1, &next) && !next.starts_track;
        struct sheet_track track = {point.track, point.track, !point.is_audio,
                                    .start.samples = has_gap ? next.sample : point.sample};
        TRY(add_track(sheet, track, error));
        if (*point.isrc && cf_text_is_utf8(point.isrc, strlen(point.isrc)))
            TRY(cf_blocks_add_tag(&last_track(sheet)->tags, "ISRC", point.isrc, error));
        TRY(flag_pre_emphasis(sheet, point.has_pre_emphasis, error));
    }
    return sheet->track_count > 0 ? cover_gaps(sheet, error) : CUFLAC_OK;
}

cuflac_status cf_sheet_from_input(struct sheet *sheet, const struct input_info *info,
                                  const char *charset, struct error *error)
{
    const char *text = cf_blocks_tag(&info->blocks, "CUESHEET");
    const struct block *block = cf_blocks_find(&info->blocks, FLAC__METADATA_TYPE_CUESHEET);
    if (text && *text)
        TRY(cf_sheet_parse(sheet, view_of_string(text), charset, error));
    else if (block)
        TRY(from_block(sheet, block, error));

    /* Some rippers and splitters put the whole album's sheet into each track. */
    uint64_t first, end;
    if (sheet->track_count < 2 || sheet->file_count > 1 ||
        (!last_track(sheet)->is_data &&
         cf_range_resolve(&(struct range){.skip = last_track(sheet)->start}, info, info->samples,
                          &first, &end, &(struct error){0}) != CUFLAC_OK))
        cf_sheet_clear(sheet);
    return CUFLAC_OK;
}

void cf_sheet_clear(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->track_count; i++)
        cf_blocks_clear(&sheet->tracks[i].tags);
    for (size_t i = 0; i < sheet->file_count; i++)
        free(sheet->files[i].name);
    cf_blocks_clear(&sheet->tags);
    free(sheet->tracks);
    free(sheet->files);
    *sheet = (struct sheet){0};
}
