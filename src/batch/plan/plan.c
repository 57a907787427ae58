/* Decides for each file that was added whether it is encoded whole, split or copied. */
#include "batch/plan/planner.h"

#include "batch/job/input_file.h"
#include "batch/mirror/mirror.h"

#include <stdio.h>
#include <stdlib.h>

/* An output that is a folder asks for tracks, and for nothing else. */
static bool wants_tracks(const struct entry *entry)
{
    return entry->output && *entry->output && !*path_name(entry->output);
}

static bool is_named_sheet(const struct entry *entry)
{
    return wants_tracks(entry) && cf_name_kind(path_name(entry->input)) == NAME_CUE_SHEET;
}

static bool needs_folder(const struct file_settings *settings, const struct entry *entry)
{
    return (settings->split || settings->folder_cover || is_named_sheet(entry)) &&
           !path_is_standard(entry->input);
}

static void enter_folder(struct planner *planner, const struct entry *entry)
{
    struct listing *listing = &planner->listing;
    size_t length = (size_t)(path_name(entry->input) - entry->input);
    if (planner->has_listing && strlen(listing->folder) == length &&
        memcmp(listing->folder, entry->input, length) == 0)
        return;
    char cover[MAX_PATH_SIZE];
    cf_forget_sheets(planner);
    cf_listing_read(listing, entry->input);
    planner->has_listing = true;
    planner->cover = planner->settings->folder_cover && cf_listing_find_cover(listing, cover)
                         ? keep_text(planner, cover)
                         : NULL;
}

/* A copy keeps its input's extension. */
static struct entry as_copy(struct planner *planner, struct entry entry)
{
    char path[2 * MAX_PATH_SIZE];
    snprintf(path, sizeof path, "%.*s%s", (int)(path_extension(entry.output) - entry.output),
             entry.output, path_extension(entry.input));
    entry.output = keep_text(planner, path);
    entry.is_copy = true;
    entry.cover = NULL;
    return entry;
}

/* ---- An image ---- */

/* Fails if the tracks cannot all be cut from their image. One that cannot be read fails later. */
static cuflac_status check_tracks(const struct planner *planner, const struct entry *tracks,
                                  const struct entry *end, struct error *error)
{
    struct input_file image = cf_entry_input(tracks, planner->settings, &planner->batch->cancelled);
    bool is_open = cf_input_file_open(&image, error) == CUFLAC_OK;
    cuflac_status status = CUFLAC_OK;
    for (const struct entry *track = tracks; track < end && status == CUFLAC_OK; track++) {
        if (track->notice.status != CUFLAC_OK)
            status = FAIL(error, track->notice.status, "%s", track->notice.message);
        else if (is_open)
            status = cf_input_file_resolve(&image, &track->track->range, error);
    }
    cf_input_file_close(&image);
    return status;
}

/* Adds the tracks of an image, if it has a sheet that can split it. `info` may be null. */
static bool split(struct planner *planner, struct entry *entry, const struct input_info *info)
{
    struct list *list = planner->list;
    size_t first = list->count;
    if (!cf_split_by_sheet_beside(planner, *entry)) {
        first = list->count;
        if (!info || !cf_split_by_sheet_inside(planner, *entry, info)) {
            entry->has_bad_sheet = list->count > first;
            return false;
        }
    }

    /* Messages about the folder's other sheets come before the tracks. */
    while (first < list->count && !list->entries[first].track)
        first++;
    struct error error;
    if (first == list->count || check_tracks(planner, &list->entries[first],
                                             &list->entries[list->count], &error) == CUFLAC_OK)
        return true;
    struct entry sheet = {.index = entry->index, .input = list->entries[first].track->sheet};
    planner->starts_album = list->entries[first].starts_album;
    cf_list_shorten(list, first);
    cf_error_set(&error, error.status, 0, "it cannot split %s: %s", entry->input, error.message);
    add_notice(planner, sheet, &error);
    entry->has_bad_sheet = true;
    return false;
}

/* ---- Any file ---- */

/* Whether FLAC holds a file of floats shows only at its end, and a mirror has to know now. */
static cuflac_status probe(const struct file_settings *settings, struct input_file *input,
                           struct error *error)
{
    input->options.foreign = FOREIGN_DROP;
    input->options.exact_float = false;
    cuflac_status status = cf_input_file_open(input, error);
    if (status == CUFLAC_OK || error->cause != CUFLAC_CAUSE_FLOAT || !settings->exact_float)
        return status;
    input->options.exact_float = true;
    TRY(cf_input_file_open(input, error));
    return settings->mirror ? cf_input_file_finish(input, error) : CUFLAC_OK;
}

/* Opens the file to see what it is. Damaged audio goes on to its job, which reports the damage. */
static void plan_by_content(struct planner *planner, struct entry entry)
{
    const struct file_settings *settings = planner->settings;
    struct input_file input = cf_entry_input(&entry, settings, &planner->batch->cancelled);
    struct error error;
    bool is_open = probe(settings, &input, &error) == CUFLAC_OK;
    bool is_other = !is_open && cf_is_other_kind_of_file(&error, entry.input);
    bool is_split = settings->split && !is_other && split(planner, &entry, input.info);
    cf_input_file_close(&input);
    if (is_split)
        return;
    if (is_other && entry.is_optional) {
        error.status = CUFLAC_OK;
        add_notice(planner, entry, &error);
    } else if (!wants_tracks(&entry)) {
        add_entry(planner, is_other && settings->mirror ? as_copy(planner, entry) : entry);
    } else if (is_open || is_other) {
        add_notice(planner, entry, &(struct error){.message = "it has no cue sheet"});
    } else {
        /* The file may have no sheet and so not be wanted, so its damage is only a warning. */
        cf_error_set(&error, error.status == CUFLAC_ERROR_INPUT ? CUFLAC_OK : error.status, 0,
                     "not searched for a cue sheet: %s", error.message);
        add_notice(planner, (struct entry){.index = entry.index, .input = entry.input}, &error);
    }
}

static bool has_left_data(const struct list *list)
{
    const struct track *track = list->count > 0 ? list->entries[list->count - 1].track : NULL;
    return !track || (track->has_data && track->reason_to_keep);
}

static void plan_file(struct planner *planner, struct entry entry, const struct file_info *file)
{
    const struct file_settings *settings = planner->settings;
    struct mirror *mirror = planner->batch->mirror;
    enum name_kind kind = cf_name_kind(path_name(entry.input));

    /* The record tells what an unchanged file is, which then need not be opened. */
    const struct line *line =
        mirror && kind >= NAME_PCM ? cf_mirror_find_unchanged(mirror, file) : NULL;
    bool is_known = line && !(line->stamps.flags & LINE_HAS_SHEET);
    bool is_copy = is_known ? line->stamps.flags & LINE_COPY : mirror && kind < NAME_PCM;
    if (!is_known && !is_copy && kind != NAME_DISC_IMAGE) {
        plan_by_content(planner, entry);
        return;
    }
    /* A mirror copies a disc image as well, if some of it is data that no track takes. */
    if (settings->split && (!is_copy || kind == NAME_DISC_IMAGE) && split(planner, &entry, NULL) &&
        !(is_copy && has_left_data(planner->list)))
        return;
    if (wants_tracks(&entry))
        add_notice(planner, entry, &(struct error){.message = "it has no cue sheet"});
    else
        add_entry(planner, is_copy ? as_copy(planner, entry) : entry);
}

static void plan_entry(struct planner *planner, struct entry entry)
{
    const struct file_settings *settings = planner->settings;
    bool is_sheet = is_named_sheet(&entry) && cf_writes_flac(settings);
    bool examines = ((settings->mirror || settings->split) && entry.output) || entry.is_optional;
    int failure = 0;
    if (needs_folder(settings, &entry)) {
        enter_folder(planner, &entry);
        entry.cover = planner->cover;
        failure = planner->listing.failure;
    }

    struct file_info file;
    struct error error;
    if (cf_check(&error, failure, "cannot read its folder") &&
        cf_path_info(entry.input, &file) == 0)
        add_notice(planner, entry, &error);
    else if (is_sheet && (cf_why_partial(settings) || settings->raw_input))
        add_notice(planner, entry,
                   &(struct error){CUFLAC_ERROR_ARGUMENT, 0,
                                   "splitting cannot take a part, salvage, or raw input"});
    else if (is_sheet)
        cf_split_sheet(planner, entry);
    else if (examines && !path_is_standard(entry.input) && cf_path_info(entry.input, &file) == 0 &&
             file.kind == FILE_REGULAR)
        plan_file(planner, entry, &file);
    else
        add_entry(planner, entry);
}

static int compare_places(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int compare_folders(const void *left, const void *right)
{
    const char *a = ((const struct entry *)left)->input, *b = ((const struct entry *)right)->input;
    size_t a_length = (size_t)(path_name(a) - a), b_length = (size_t)(path_name(b) - b);
    int order = a_length == b_length ? memcmp(a, b, a_length) : a_length < b_length ? -1 : 1;
    return order ? order : compare_places(left, right);
}

/* Goes folder by folder, so that each is read once in whatever order its files were added. */
static void plan_list(struct planner *planner, struct list *list)
{
    struct entry *added = list->entries;
    size_t count = list->count;
    list->entries = NULL;
    list->count = 0;
    planner->list = list;
    planner->has_listing = false;
    bool sorts = false;
    for (size_t i = 0; i < count && !sorts; i++)
        sorts = needs_folder(planner->settings, &added[i]);
    if (sorts)
        qsort(added, count, sizeof *added, compare_folders);
    for (size_t i = 0; i < count; i++) {
        planner->starts_album = added[i].starts_album;
        if (planner->batch->cancelled)
            add_entry(planner, added[i]);
        else
            plan_entry(planner, added[i]);
    }
    free(added);
    if (sorts && list->count > 0)
        qsort(list->entries, list->count, sizeof *list->entries, compare_places);
}

cuflac_status cf_plan(cuflac_batch *batch)
{
    struct planner planner = {.batch = batch, .settings = &batch->settings};
    plan_list(&planner, &batch->reserved);
    plan_list(&planner, &batch->list);
    cf_rename_clashing_outputs(&planner);
    if (batch->settings.mirror)
        cf_rewrite_playlists(&planner);

    cf_forget_sheets(&planner);
    cf_listing_clear(&planner.listing);
    if (planner.out_of_memory || planner.listing.out_of_memory)
        return FAIL_MEMORY(&batch->error);
    return check_cancelled(&batch->cancelled, &batch->error);
}
