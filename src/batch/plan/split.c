/* Makes an entry of each track of a cue sheet. */
#include "batch/plan/planner.h"

#include "base/array.h"
#include "batch/place.h"

#include <stdio.h>

enum {
    MAX_TITLE = 200 /* bytes, in a file's name */
};

/* Leaves out what FAT, NTFS and SMB refuse in a name, and all that could make a path of it. */
static void make_safe(const char *text, size_t size, char name[MAX_TITLE + 1])
{
    size_t length = size < MAX_TITLE ? size : MAX_TITLE;
    while (length < size && length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    while (length > 0 && strchr(". ", text[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        name[i] =
            (char)((uint8_t)text[i] < ' ' || strchr("<>:\"/\\|?*\x7F", text[i]) ? '_' : text[i]);
    name[length] = '\0';
}

static int name_track(const struct sheet_track *track, const char *beside, const char *extension,
                      char path[MAX_PATH_SIZE])
{
    const char *title = track->number == 0 ? "Pregap" : cf_blocks_tag(&track->tags, "TITLE");
    char safe[MAX_TITLE + 1], name[MAX_NAME_SIZE];
    make_safe(title, title ? strlen(title) : 0, safe);
    snprintf(name, sizeof name, "%02u%s%s%.8s", track->number, *safe ? " " : "", safe, extension);
    return cf_path_beside(beside, name, path);
}

/* The track after this one, or null. */
static const struct sheet_track *next_track(const struct sheet *sheet,
                                            const struct sheet_track *track)
{
    return track + 1 < sheet->tracks + sheet->track_count ? track + 1 : NULL;
}

/* The file that a track ends in. The next one's gap may be at the start of another file. */
static size_t last_file(const struct sheet *sheet, const struct sheet_track *track)
{
    const struct sheet_track *next = next_track(sheet, track);
    if (track->is_data || (next && next->file == track->file))
        return track->file;
    if (!next)
        return sheet->file_count - 1;
    return next->is_data || is_start(&next->start) ? next->file - 1 : next->file;
}

static bool has_audio(const struct sheet *sheet, size_t file)
{
    for (const struct sheet_track *track = sheet->tracks; track; track = next_track(sheet, track))
        if (!track->is_data && track->file <= file && file <= last_file(sheet, track))
            return true;
    return false;
}

static const char *reason_to_keep(const struct sheet *sheet, size_t file)
{
    for (const struct sheet_track *track = sheet->tracks; track; track = next_track(sheet, track)) {
        size_t last = last_file(sheet, track);
        if (track->is_data && track->file == file)
            return "it has a data track";
        if (track->file != last && (track->file == file || last == file))
            return "it shares a track with another file";
    }
    return NULL;
}

static cuflac_status describe_part(const struct sheet *sheet, const struct sheet_track *track,
                                   struct part *part, struct error *error)
{
    const struct sheet_track *next = next_track(sheet, track);
    size_t last = last_file(sheet, track);
    struct range end = {0};
    if (next && next->file == last)
        end = (struct range){
            .until = next->start, .has_until = true, .may_end_sooner = next->is_data};
    *(last == track->file ? &part->range : &part->sequel_range) = end;
    part->range.skip = track->start;
    part->sequel = last == track->file ? NULL : sheet->files[last].path;
    if (last > track->file + 1 || (last > track->file && !part->sequel))
        return FAIL(error, CUFLAC_ERROR_INPUT, "track %u %s", track->number,
                    part->sequel ? "runs over more than two files" : "ends in a missing file");
    return cf_sheet_tags(sheet, track, &part->blocks, error);
}

static void add_track(struct planner *planner, struct entry entry, const struct sheet *sheet,
                      const struct sheet_track *track)
{
    char path[MAX_PATH_SIZE];
    struct error error;
    int failure = name_track(track, entry.output, planner->settings->ogg ? ".oga" : ".flac", path);
    entry.output = keep_text(planner, path);
    if (cf_check(&error, failure, "cannot name a track") != CUFLAC_OK ||
        describe_part(sheet, track, entry.part, &error) != CUFLAC_OK) {
        add_verdict(planner, entry, &error);
    } else if (cf_range_is_whole(&entry.part->range) && !entry.part->sequel &&
               cf_is_one_path(entry.input, entry.output)) {
        add_verdict(planner, entry, &(struct error){.message = "it is a track already"});
    } else {
        add_entry(planner, entry);
    }
}

/* Adds the tracks that start in one file, whose path is the entry's input. */
static void add_tracks(struct planner *planner, struct entry entry, const struct sheet *sheet,
                       size_t file)
{
    char album[MAX_TITLE + 2] = "_", *safe = album + 1;
    const char *name = path_name(sheet->path);
    make_safe(name, (size_t)(path_extension(name) - name), safe);
    struct part part = {.album =
                            keep_text(planner, *safe && !cf_name_is_reserved(safe) ? safe : album),
                        .sheet = sheet->path,
                        .reason_to_keep = reason_to_keep(sheet, file)};
    for (size_t i = 0; i < sheet->track_count; i++)
        part.has_data |= sheet->tracks[i].is_data;

    for (size_t i = 0; i < sheet->track_count; i++) {
        if (sheet->tracks[i].file != file || sheet->tracks[i].is_data)
            continue;
        entry.part = malloc(sizeof part);
        planner->out_of_memory |= !entry.part;
        if (!entry.part)
            return;
        *entry.part = part;
        add_track(planner, entry, sheet, &sheet->tracks[i]);
        entry.same_input = true;
    }
    if (!entry.same_input)
        add_verdict(planner, entry, &(struct error){.message = "no track of audio starts in it"});
}

static cuflac_status find_file(struct planner *planner, struct sheet *sheet, size_t file,
                               struct error *error)
{
    char path[MAX_PATH_SIZE];
    TRY(cf_listing_find_audio(&planner->listing, sheet->files[file].name, path, error));
    for (size_t i = 0; i < file; i++)
        if (sheet->files[i].path && strcmp(sheet->files[i].path, path) == 0)
            return FAIL(error, CUFLAC_ERROR_INPUT, "two of its FILEs are %.300s", path);
    sheet->files[file].path = keep_text(planner, path);
    return CUFLAC_OK;
}

/* A sheet that nobody named may have outlived its audio, so that is only a reason to skip it. */
static void load(struct planner *planner, struct entry entry, struct sheet *sheet, bool is_named)
{
    struct error error;
    *sheet = (struct sheet){.path = entry.input};
    if (cf_sheet_read(sheet, entry.input, planner->settings->charset, &error) != CUFLAC_OK) {
        add_verdict(planner, entry, &error);
        cf_sheet_clear(sheet);
    }
    for (size_t i = 0, reported = 0; i < sheet->file_count; i++) {
        if (!has_audio(sheet, i) || find_file(planner, sheet, i, &error) == CUFLAC_OK)
            continue;
        if (!is_named && error.status == CUFLAC_ERROR_SYSTEM)
            error.status = CUFLAC_OK;
        if (error.status != CUFLAC_OK || reported++ == 0)
            add_verdict(planner, entry, &error);
    }
}

/* Those that are broken, or lack their audio, are reported. */
static void read_sheets(struct planner *planner, struct entry entry)
{
    const struct listing *listing = &planner->listing;
    planner->has_sheets = true;
    for (size_t i = 0; i < listing->count; i++) {
        char path[MAX_PATH_SIZE];
        struct file_info file;
        if (listing->items[i].kind != NAME_CUE_SHEET ||
            cf_path_beside(listing->folder, listing->items[i].name, path) != 0 ||
            cf_path_info(path, &file) != 0 || file.kind != FILE_REGULAR)
            continue;
        if (APPEND(planner->sheets, planner->sheet_count, (struct sheet){0}))
            load(planner, (struct entry){.index = entry.index, .input = keep_text(planner, path)},
                 &planner->sheets[planner->sheet_count - 1], false);
        else
            planner->out_of_memory = true;
    }
}

void cf_forget_sheets(struct planner *planner)
{
    while (planner->sheet_count > 0)
        cf_sheet_clear(&planner->sheets[--planner->sheet_count]);
    free(planner->sheets);
    planner->sheets = NULL;
    planner->has_sheets = false;
}

void cf_split_sheet(struct planner *planner, struct entry entry)
{
    struct sheet sheet;
    size_t before = planner->list->count;
    load(planner, entry, &sheet, true);
    for (size_t i = 0; i < sheet.file_count; i++) {
        struct entry image = entry;
        image.input = sheet.files[i].path;
        if (!image.input)
            continue;
        add_tracks(planner, image, &sheet, i);
    }
    if (planner->list->count == before)
        add_verdict(planner, entry,
                    &(struct error){CUFLAC_ERROR_INPUT, 0, "it has no track of audio"});
    cf_sheet_clear(&sheet);
}

bool cf_split_by_sheet_beside(struct planner *planner, struct entry entry)
{
    if (!planner->has_sheets)
        read_sheets(planner, entry);
    for (size_t i = 0; i < planner->sheet_count; i++) {
        const struct sheet *sheet = &planner->sheets[i];
        for (size_t file = 0; file < sheet->file_count; file++)
            if (sheet->files[file].path && strcmp(sheet->files[file].path, entry.input) == 0) {
                add_tracks(planner, entry, sheet, file);
                return true;
            }
    }
    return false;
}

bool cf_split_by_sheet_inside(struct planner *planner, struct entry entry,
                              const struct input_info *info)
{
    struct sheet sheet = {.path = entry.input};
    struct error error;
    bool is_sound = cf_sheet_from_input(&sheet, info, &error) == CUFLAC_OK;
    bool splits = is_sound && sheet.track_count > 0;
    if (!is_sound)
        add_verdict(planner, (struct entry){.index = entry.index, .input = entry.input}, &error);
    if (splits)
        add_tracks(planner, entry, &sheet, 0);
    cf_sheet_clear(&sheet);
    return splits;
}
