/* Parses a cue sheet for splitting. It asks less of one than the CUESHEET block does. */
#include "batch/plan/sheet.h"

#include "base/array.h"
#include "base/digits.h"
#include "flac/metadata/cue_text.h"
#include "flac/metadata/metadata.h"
#include "os/pipe.h"
#include "os/terminal.h"

#include <stdio.h>

enum {
    MAX_SHEET_SIZE = 1 << 20,
    MAX_TRACKS = 999,
    MAX_FIELDS = 100,              /* of the album, or of one track */
    MAX_ALBUM_TAGS_SIZE = 64 << 10 /* since each track gets a copy */
};

#define NOT_STARTED SIZE_MAX
#define REFUSE(text, ...) CUE_REFUSE(text, error, __VA_ARGS__)

static const struct {
    const char *command, *of_album, *of_track;
} fields[] = {
    {"TITLE", "ALBUM", "TITLE"},       {"PERFORMER", "ALBUMARTIST", "ARTIST"},
    {"PERFORMER", "ARTIST", NULL},     {"SONGWRITER", "COMPOSER", "COMPOSER"},
    {"CATALOG", "BARCODE", "BARCODE"}, {"ISRC", NULL, "ISRC"},
};

static struct sheet_track *last_track(const struct sheet *sheet)
{
    return sheet->track_count > 0 ? &sheet->tracks[sheet->track_count - 1] : NULL;
}

static cuflac_status add_track(struct sheet *sheet, struct sheet_track track, struct error *error)
{
    return APPEND(sheet->tracks, sheet->track_count, track) ? CUFLAC_OK : FAIL_MEMORY(error);
}

static cuflac_status add_file(struct sheet *sheet, struct view name, struct error *error)
{
    struct sheet_file file = {.name = cf_text_copy(name.data, name.size)};
    if (file.name && APPEND(sheet->files, sheet->file_count, file))
        return CUFLAC_OK;
    free(file.name);
    return FAIL_MEMORY(error);
}

/* The rest of the line, or what is between its outermost quotes: titles have quotes within. */
static struct view read_value(const struct cue_text *text, bool drops_last_word)
{
    const char *start = text->at + strspn(text->at, " \t"), *end = start + strcspn(start, "\r\n");
    while (end > start && strchr(" \t", end[-1]))
        end--;
    bool is_quoted = *start == '"';
    start += is_quoted;
    const char *stops = is_quoted ? "\"" : drops_last_word ? " \t" : "", *stop = end;
    while (stop > start && !strchr(stops, stop[-1]))
        stop--;
    end = stop > start ? stop - 1 : end;
    while (end > start && strchr(" \t", end[-1]))
        end--;
    return (struct view){(const uint8_t *)start, (size_t)(end - start)};
}

static cuflac_status parse_field(struct sheet *sheet, const struct cue_text *text, const char *name,
                                 struct error *error)
{
    struct blocks *tags = last_track(sheet) ? &last_track(sheet)->tags : &sheet->tags;
    struct view value = read_value(text, false);
    if (!name || value.size == 0 || !FLAC__format_vorbiscomment_entry_name_is_legal(name))
        return CUFLAC_OK;
    if (tags->tags && tags->tags->data.vorbis_comment.num_comments == MAX_FIELDS)
        return REFUSE(text, "over %d fields for the album, or for one track", MAX_FIELDS);
    if (tags == &sheet->tags && cf_blocks_length(tags) + value.size > MAX_ALBUM_TAGS_SIZE)
        return REFUSE(text, "the album's fields are over %d KiB", MAX_ALBUM_TAGS_SIZE >> 10);
    char *copy = cf_text_copy(value.data, value.size);
    cuflac_status status = copy ? cf_blocks_add_tag(tags, name, copy, error) : FAIL_MEMORY(error);
    free(copy);
    return status;
}

/* A field's name is in capitals, or well known. Other remarks are prose, or metaflac's own. */
static cuflac_status parse_remark(struct sheet *sheet, struct cue_text *text, struct error *error)
{
    static const char known[] = " GENRE DATE COMMENT DISCID DISCNUMBER TOTALDISCS COMPOSER ";
    const char *name = cf_cue_word(text), *found = strstr(known, name);
    size_t length = strlen(name);
    bool is_field = *name >= 'A' && *name <= 'Z' &&
                    (memcmp(text->at - length, name, length) == 0 ||
                     (found && found[-1] == ' ' && found[length] == ' '));
    bool is_command = !strcmp(name, "FILE") || !strcmp(name, "TRACK") || !strcmp(name, "INDEX");
    return parse_field(sheet, text, is_field && !is_command ? name : NULL, error);
}

static cuflac_status parse_file(struct sheet *sheet, struct cue_text *text, struct error *error)
{
    struct view name = read_value(text, true);
    const char *last = sheet->file_count > 0 ? sheet->files[sheet->file_count - 1].name : NULL;
    if (last && strlen(last) == name.size && memcmp(last, name.data, name.size) == 0)
        return CUFLAC_OK;
    if (sheet->file_count > MAX_TRACKS)
        return REFUSE(text, "over %d files", MAX_TRACKS);
    return add_file(sheet, name, error);
}

static cuflac_status check_started(const struct sheet *sheet, const struct cue_text *text,
                                   struct error *error)
{
    const struct sheet_track *track = last_track(sheet);
    if (track && track->file == NOT_STARTED)
        return REFUSE(text, "TRACK %02u ends without an INDEX 01", track->number);
    return CUFLAC_OK;
}

static cuflac_status parse_track(struct sheet *sheet, struct cue_text *text, struct error *error)
{
    TRY(check_started(sheet, text, error));
    unsigned least = last_track(sheet) ? last_track(sheet)->number + 1 : 1;
    uint64_t number;
    if (!cf_cue_integer(text, MAX_TRACKS, &number) || number < least)
        return REFUSE(text, "TRACK needs a number from %u to %d", least, MAX_TRACKS);
    const char *type = cf_cue_word(text);
    bool is_data = strncmp(type, "MODE", 4) == 0 || strncmp(type, "CDI", 3) == 0;
    if (!is_data && strcmp(type, "AUDIO") != 0 && strcmp(type, "CDG") != 0)
        return REFUSE(text, "TRACK needs a type, such as AUDIO, after its number");
    return add_track(sheet, (struct sheet_track){(unsigned)number, is_data, NOT_STARTED, {0}, {0}},
                     error);
}

static cuflac_status parse_index(struct sheet *sheet, struct cue_text *text, struct error *error)
{
    struct sheet_track *track = last_track(sheet);
    struct position start = {0};
    uint64_t number;
    if (!track || !cf_cue_integer(text, UINT8_MAX, &number))
        return REFUSE(text, "INDEX needs a TRACK before it, and a number");

    /* metaflac gives a sample's number for audio that is not a CD. */
    const char *word = cf_cue_word(text);
    if (!cf_cue_sectors(word, &start.sectors) &&
        (!read_integer(&word, UINT64_C(1) << 60, &start.samples) || *word))
        return REFUSE(text, "INDEX needs a time as MM:SS:FF, with SS under 60 and FF under 75");
    if (number != 1)
        return CUFLAC_OK;
    if (track->file != NOT_STARTED)
        return REFUSE(text, "a second INDEX 01 in TRACK %02u", track->number);
    track->file = sheet->file_count > 0 ? sheet->file_count - 1 : 0;
    track->start = start;
    if (track > sheet->tracks && track[-1].file == track->file &&
        start.sectors <= track[-1].start.sectors && start.samples <= track[-1].start.samples)
        return REFUSE(text, "TRACK %02u does not start after the one before it", track->number);
    return CUFLAC_OK;
}

static cuflac_status parse_line(struct sheet *sheet, struct cue_text *text, struct error *error)
{
    const char *command = cf_cue_word(text);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (strcmp(command, fields[i].command) == 0)
            TRY(parse_field(sheet, text,
                            last_track(sheet) ? fields[i].of_track : fields[i].of_album, error));
    return strcmp(command, "REM") == 0     ? parse_remark(sheet, text, error)
           : strcmp(command, "FILE") == 0  ? parse_file(sheet, text, error)
           : strcmp(command, "TRACK") == 0 ? parse_track(sheet, text, error)
           : strcmp(command, "INDEX") == 0 ? parse_index(sheet, text, error)
                                           : CUFLAC_OK;
}

/* Gives a track to all audio that has none before it. */
static cuflac_status cover_gaps(struct sheet *sheet, struct error *error)
{
    if (sheet->file_count == 0)
        TRY(add_file(sheet, (struct view){(const uint8_t *)"", 0}, error));
    for (struct sheet_track *track = sheet->tracks + 1; track <= last_track(sheet); track++)
        if (track[-1].is_data && track[-1].file != track->file)
            track->start = (struct position){0};
    if (sheet->tracks->is_data || (sheet->tracks->file == 0 && is_start(&sheet->tracks->start)))
        return CUFLAC_OK;
    TRY(add_track(sheet, (struct sheet_track){0}, error));
    memmove(sheet->tracks + 1, sheet->tracks, (sheet->track_count - 1) * sizeof *sheet->tracks);
    *sheet->tracks = (struct sheet_track){0};
    return CUFLAC_OK;
}

static cuflac_status parse_lines(struct sheet *sheet, const char *string, struct error *error)
{
    struct cue_text text = {.at = string, .line = 1};
    do {
        TRY(parse_line(sheet, &text, error));
    } while (cf_cue_next_line(&text));
    if (sheet->track_count == 0)
        return REFUSE(&text, "the sheet ends without a TRACK");
    TRY(check_started(sheet, &text, error));
    return cover_gaps(sheet, error);
}

cuflac_status cf_sheet_parse(struct sheet *sheet, struct view bytes, const char *charset,
                             struct error *error)
{
    char *text;
    cuflac_status status =
        cf_cue_convert(bytes, charset ? charset : cf_locale_charset().name, &text, error);
    if (status == CUFLAC_OK)
        status = parse_lines(sheet, text, error);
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

/* The last track of a block is the lead-out. */
static cuflac_status from_block(struct sheet *sheet, const FLAC__StreamMetadata_CueSheet *block,
                                struct error *error)
{
    for (uint32_t t = 0; t + 1 < block->num_tracks; t++) {
        const FLAC__StreamMetadata_CueSheet_Track *from = &block->tracks[t];
        struct sheet_track track = {
            from->number, from->type != 0, 0, {.samples = from->offset}, {0}};
        for (uint32_t i = 0; i < from->num_indices; i++)
            if (from->indices[i].number == 1)
                track.start.samples += from->indices[i].offset;
        TRY(add_track(sheet, track, error));
        if (*from->isrc && cf_text_is_utf8(from->isrc, strlen(from->isrc)))
            TRY(cf_blocks_add_tag(&last_track(sheet)->tags, "ISRC", from->isrc, error));
    }
    return sheet->track_count > 0 ? cover_gaps(sheet, error) : CUFLAC_OK;
}

cuflac_status cf_sheet_from_input(struct sheet *sheet, const struct input_info *info,
                                  struct error *error)
{
    const char *text = cf_blocks_tag(&info->blocks, "CUESHEET");
    const FLAC__StreamMetadata *block = cf_blocks_find(&info->blocks, FLAC__METADATA_TYPE_CUESHEET);
    if (text && *text)
        TRY(cf_sheet_parse(sheet, (struct view){(const uint8_t *)text, strlen(text)}, NULL, error));
    else if (block)
        TRY(from_block(sheet, &block->data.cue_sheet, error));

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

cuflac_status cf_sheet_tags(const struct sheet *sheet, const struct sheet_track *track,
                            struct blocks *tags, struct error *error)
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
    return cf_blocks_merge(tags, &sheet->tags, error);
}
