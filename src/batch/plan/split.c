/* Makes an entry of each track of a cue sheet. */
#include "batch/plan/planner.h"

#include "base/array.h"
#include "base/hash.h"
#include "batch/place.h"

#include <stdio.h>

enum {
    MAX_TITLE = 200 /* bytes, in a file's name */
};

/* ---- Names ---- */

/* Replaces the characters that FAT, NTFS and SMB refuse in a name, slashes among them. */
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

static int stem_length(const char *name)
{
    return (int)(path_extension(name) - name);
}

/* A file that is a track already keeps its name. */
static void name_track(const struct sheet *sheet, const struct sheet_track *track,
                       const char *extension, char name[MAX_PATH_SIZE])
{
    const char *title = track->number == 0 ? "Pregap" : cf_blocks_tag(&track->tags, "TITLE");
    char safe[MAX_TITLE + 1];
    make_safe(title, title ? strlen(title) : 0, safe);
    if (sheet->is_of_tracks) {
        const char *own = path_name(sheet->files[track->file].path);
        snprintf(name, MAX_PATH_SIZE, "%.*s%s", stem_length(own), own, extension);
    } else {
        snprintf(name, MAX_PATH_SIZE, "%02u%s%s%s", track->number, *safe ? " " : "", safe,
                 extension);
    }
}

static bool names_file(const struct sheet *sheet, const char *path, size_t *file)
{
    for (*file = 0; *file < sheet->file_count; ++*file)
        if (sheet->files[*file].path && strcmp(sheet->files[*file].path, path) == 0)
            return true;
    return false;
}

/* Whether the sheet of another image in the folder, which may be gone, gives a track this name. */
static bool is_contested(const struct planner *planner, const char *image, uint64_t name_hash)
{
    for (size_t i = 0, file; i < planner->sheet_count; i++) {
        const struct sheet *other = &planner->sheets[i];
        for (size_t k = 0; k < other->track_count; k++)
            if (other->tracks[k].name_hash == name_hash && !names_file(other, image, &file))
                return true;
    }
    return false;
}

/* ---- Entries ---- */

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

static cuflac_status describe_track(const struct sheet *sheet, const struct sheet_track *track,
                                    struct track *details, struct error *error)
{
    const struct sheet_track *next = next_track(sheet, track);
    size_t last = last_file(sheet, track);
    struct range end = {0};
    if (next && next->file == last)
        end = (struct range){
            .until = next->start, .has_until = true, .may_end_sooner = next->is_data};
    *(last == track->file ? &details->range : &details->continuation_range) = end;
    details->range.skip = track->start;
    details->continuation = last == track->file ? NULL : sheet->files[last].path;
    if (last > track->file + 1 || (last > track->file && !details->continuation))
        return FAIL(error, CUFLAC_ERROR_INPUT, "track %u %s", track->number,
                    details->continuation ? "runs over more than two files"
                                          : "ends in a missing file");
    details->number = track->stated_number;
    return cf_sheet_tags(sheet, track, &details->blocks, &details->own_tags, error);
}

static uint64_t hash_name(const struct sheet *sheet, const struct sheet_track *track)
{
    char name[MAX_PATH_SIZE];
    name_track(sheet, track, "", name);
    return cf_hash_ignoring_case(HASH_START, name);
}

static void add_track(struct planner *planner, struct entry entry, const struct sheet *sheet,
                      const struct sheet_track *track)
{
    char name[MAX_PATH_SIZE], path[MAX_PATH_SIZE];
    struct error error;
    name_track(sheet, track, planner->settings->ogg ? ".oga" : ".flac", name);
    int failure = cf_path_beside(entry.output, name, path);
    entry.output = keep_text(planner, path);
    entry.track->is_contested = is_contested(planner, entry.input, hash_name(sheet, track));
    if (cf_check(&error, failure, "cannot name a track") != CUFLAC_OK ||
        describe_track(sheet, track, entry.track, &error) != CUFLAC_OK)
        add_notice(planner, entry, &error);
    else if (cf_range_is_whole(&entry.track->range) && !entry.track->continuation &&
             cf_is_one_path(entry.input, entry.output))
        add_notice(planner, entry, &(struct error){.message = "it is a track already"});
    else
        add_entry(planner, entry);
}

/* Adds the tracks that start in one file, whose path is the entry's input. */
static void add_tracks(struct planner *planner, struct entry entry, const struct sheet *sheet,
                       size_t file)
{
    char album[MAX_TITLE + 2] = "_", *safe = album + 1;
    const char *name = path_name(sheet->path);
    make_safe(name, (size_t)stem_length(name), safe);
    struct track details = {
        .sheet = sheet->path,
        .album = keep_text(planner, *safe && !cf_name_is_reserved(safe) ? safe : album),
        .reason_to_keep = reason_to_keep(sheet, file),
        .is_whole_file = sheet->is_of_tracks,
        /* A sheet may still call its image BINARY when that has long been compressed. */
        .is_raw_cd =
            sheet->files[file].is_binary && cf_name_kind(path_name(entry.input)) <= NAME_DISC_IMAGE,
        .big_endian = sheet->files[file].big_endian,
    };
    for (size_t i = 0; i < sheet->track_count; i++)
        details.has_data |= sheet->tracks[i].is_data;

    for (size_t i = 0; i < sheet->track_count; i++) {
        if (sheet->tracks[i].file != file || sheet->tracks[i].is_data)
            continue;
        entry.track = malloc(sizeof details);
        planner->out_of_memory |= !entry.track;
        if (!entry.track)
            return;
        *entry.track = details;
        add_track(planner, entry, sheet, &sheet->tracks[i]);
        entry.continues_job = true;
    }
    if (!entry.continues_job)
        add_notice(planner, entry, &(struct error){.message = "no track of audio starts in it"});
}

/* ---- Finding sheets and their files ---- */

/* An image is often renamed along with its sheet, to "Album.flac" for "Album.cue". */
static bool find_namesake(struct planner *planner, const struct sheet *sheet, size_t file,
                          char path[MAX_PATH_SIZE])
{
    /* A FILE that exists outside the sheet's folder has not been renamed. */
    const char *stated = sheet->files[file].name, *own = path_name(sheet->path);
    struct file_info found;
    if (*stated && cf_path_beside(*stated == '/' ? "" : sheet->path, stated, path) == 0 &&
        cf_path_info(path, &found) == 0)
        return false;
    for (size_t i = 0; i < sheet->file_count; i++)
        if (i != file && has_audio(sheet, i))
            return false;

    char name[MAX_PATH_SIZE];
    snprintf(name, sizeof name, "%.*s", stem_length(own), own);
    if (cf_name_kind(name) < NAME_PCM) /* as it is in "Album.flac.cue" */
        snprintf(name, sizeof name, "%.*s.%s", stem_length(own), own,
                 sheet->files[file].is_binary ? "bin" : "wav");
    return cf_listing_find_audio(&planner->listing, name, path, &(struct error){0}) == CUFLAC_OK;
}

static cuflac_status find_file(struct planner *planner, struct sheet *sheet, size_t file,
                               struct error *error)
{
    char path[MAX_PATH_SIZE];
    size_t other;
    cuflac_status status =
        cf_listing_find_audio(&planner->listing, sheet->files[file].name, path, error);
    if (status != CUFLAC_ERROR_SYSTEM || !find_namesake(planner, sheet, file, path))
        TRY(status);
    if (names_file(sheet, path, &other))
        return FAIL(error, CUFLAC_ERROR_INPUT, "two of its FILEs are %s", path);
    sheet->files[file].path = keep_text(planner, path);
    return CUFLAC_OK;
}

static void report_problem(struct planner *planner, struct entry entry, struct sheet *sheet)
{
    entry.notice = sheet->problem;
    if (entry.notice.message)
        add_entry(planner, entry);
    sheet->problem.message = NULL;
}

/*
 * A sheet that nobody named may have outlived its audio, so a missing file is only a warning. It is
 * not even that if the files are tracks, which taggers rename and which need no splitting.
 */
static void load(struct planner *planner, const char *path, struct sheet *sheet, bool is_named)
{
    struct error error;
    if (cf_sheet_read(sheet, path, planner->settings->charset, &error) != CUFLAC_OK) {
        cf_sheet_clear(sheet);
        sheet->problem = keep_notice(planner, &error);
    }
    sheet->path = path;
    for (size_t i = 0; i < sheet->track_count && !sheet->is_of_tracks; i++)
        sheet->tracks[i].name_hash = hash_name(sheet, &sheet->tracks[i]);
    for (size_t i = 0; i < sheet->file_count; i++) {
        if (!has_audio(sheet, i) || find_file(planner, sheet, i, &error) == CUFLAC_OK)
            continue;
        if (!is_named && error.status == CUFLAC_ERROR_SYSTEM)
            error.status = CUFLAC_OK;

        /* The first failure is reported, or else the first warning. */
        if (error.status != CUFLAC_OK ? sheet->problem.status == CUFLAC_OK
                                      : !sheet->problem.message && !sheet->is_of_tracks)
            sheet->problem = keep_notice(planner, &error);
    }
}

/* Reads the sheets of the folder, once. */
static void read_sheets(struct planner *planner)
{
    const struct listing *listing = &planner->listing;
    for (size_t i = 0; i < listing->count && !planner->has_sheets; i++) {
        char path[MAX_PATH_SIZE];
        struct file_info file;
        if (listing->items[i].kind != NAME_CUE_SHEET ||
            cf_path_beside(listing->folder, listing->items[i].name, path) != 0 ||
            cf_path_info(path, &file) != 0 || file.kind != FILE_REGULAR)
            continue;
        if (APPEND(planner->sheets, planner->sheet_count, (struct sheet){0}))
            load(planner, keep_text(planner, path), &planner->sheets[planner->sheet_count - 1],
                 false);
        else
            planner->out_of_memory = true;
    }
    planner->has_sheets = true;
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
    struct sheet sheet = {0};
    size_t before = planner->list->count;
    read_sheets(planner);
    load(planner, entry.input, &sheet, true);
    report_problem(planner, entry, &sheet);
    for (size_t i = 0; i < sheet.file_count; i++) {
        struct entry image = entry;
        image.input = sheet.files[i].path;
        if (image.input)
            add_tracks(planner, image, &sheet, i);
    }
    if (planner->list->count == before)
        add_notice(planner, entry,
                   &(struct error){CUFLAC_ERROR_INPUT, 0, "it has no track of audio"});
    cf_sheet_clear(&sheet);
}

/* A compressed track has been tagged, so its sheet can add only the flag for pre-emphasis. */
static bool needs_sheet(const struct sheet *sheet, size_t file)
{
    if (!sheet->is_of_tracks || cf_name_kind(path_name(sheet->files[file].path)) <= NAME_PCM)
        return true;
    return cf_blocks_tag(&sheet->tracks[file].tags, "PRE_EMPHASIS") != NULL;
}

bool cf_split_by_sheet_beside(struct planner *planner, struct entry entry)
{
    read_sheets(planner);
    for (size_t i = 0; i < planner->sheet_count; i++)
        report_problem(planner,
                       (struct entry){.index = entry.index, .input = planner->sheets[i].path},
                       &planner->sheets[i]);
    for (size_t i = 0, file; i < planner->sheet_count; i++) {
        const struct sheet *sheet = &planner->sheets[i];
        if (names_file(sheet, entry.input, &file) && needs_sheet(sheet, file)) {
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
    bool is_sound =
        cf_sheet_from_input(&sheet, info, planner->settings->charset, &error) == CUFLAC_OK;
    bool splits = is_sound && sheet.track_count > 0;
    if (!is_sound)
        add_notice(planner, (struct entry){.index = entry.index, .input = entry.input}, &error);
    if (splits)
        add_tracks(planner, entry, &sheet, 0);
    cf_sheet_clear(&sheet);
    return splits;
}
