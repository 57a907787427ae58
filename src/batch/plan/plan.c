/* Decides for each file that was added whether it is encoded whole, split or copied. */
#include "batch/plan/plan.h"

#include "base/hash.h"
#include "batch/job/input_file.h"
#include "batch/plan/planner.h"

#include <stdio.h>
#include <stdlib.h>

/* An output that is a folder asks for tracks, and for nothing else. */
static bool wants_tracks(const struct entry *entry)
{
    return entry->output && *entry->output && !*path_name(entry->output);
}

static bool is_named_sheet(const struct entry *entry)
{
    return wants_tracks(entry) && cf_name_kind(entry->input) == NAME_CUE_SHEET;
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
    if (planner->cover)
        cf_path_info(cover, &planner->cover_file);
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
    cf_mirror_date(planner, &entry, NULL);
    cf_mirror_examine(planner->settings, &entry);
    return entry;
}

static void note_output(struct planner *planner, struct entry *entry, void *outputs)
{
    if (!entry->output || cf_name_kind(entry->input) < NAME_PCM)
        return;
    uint64_t hash = cf_hash_ignoring_case(HASH_START, entry->output);
    if (note_hash(planner, outputs, hash))
        note_hash(planner, &planner->shared_outputs, hash);
}

/* A current output tells what its source is, which then need not be opened. */
static bool add_if_current(struct planner *planner, struct entry *entry, enum name_kind kind)
{
    uint64_t hash = cf_hash_ignoring_case(HASH_START, entry->output);
    cf_mirror_date(planner, entry, NULL);
    bool may_split = cf_mirror_examine(planner->settings, entry) && planner->settings->split;
    struct entry known = *entry;
    if (may_split || cf_file_set_has(&planner->shared_outputs, id_of_hash(hash)))
        known.freshness = STALE;
    if (known.freshness == STALE && kind == NAME_UNSURE)
        known = as_copy(planner, *entry);
    if (known.freshness == CURRENT)
        add_entry(planner, known);
    return known.freshness == CURRENT;
}

/* Audio that is refused goes on to its job, which fails with the reason. */
static void plan_by_content(struct planner *planner, struct entry entry, enum name_kind kind)
{
    const struct file_settings *settings = planner->settings;
    struct input_file input = cf_input_file(entry.input, settings, &planner->batch->cancelled);
    struct error error = {0};
    bool is_open = cf_input_file_open(&input, &error) == CUFLAC_OK;
    bool is_other =
        error.cause == CUFLAC_CAUSE_LOSSY || error.cause == CUFLAC_CAUSE_NOT_AUDIO ||
        ((error.cause == CUFLAC_CAUSE_UNKNOWN_FORMAT || error.cause == CUFLAC_CAUSE_OTHER_FORMAT) &&
         kind == NAME_UNSURE);
    bool is_split = settings->split && !is_other &&
                    (cf_split_by_sheet_beside(planner, entry) ||
                     (is_open && cf_split_by_sheet_inside(planner, entry, input.info)));
    cf_input_file_close(&input);
    if (is_split)
        return;
    if (!wants_tracks(&entry)) {
        add_entry(planner, is_other && settings->mirror ? as_copy(planner, entry) : entry);
    } else if (is_open || is_other) {
        add_verdict(planner, entry, &(struct error){.message = "it has no cue sheet"});
    } else {
        /* It may have none, so what is wrong with its content is only a warning. */
        cf_error_set(&error, error.status == CUFLAC_ERROR_INPUT ? CUFLAC_OK : error.status, 0,
                     "not searched for a cue sheet: %s", error.message);
        add_verdict(planner, (struct entry){.index = entry.index, .input = entry.input}, &error);
    }
}

static void plan_file(struct planner *planner, struct entry entry, enum name_kind kind)
{
    const struct file_settings *settings = planner->settings;
    if (settings->mirror && kind < NAME_PCM) {
        add_entry(planner, as_copy(planner, entry));
        return;
    }
    if (settings->split && kind != NAME_UNSURE && cf_split_by_sheet_beside(planner, entry))
        return;
    if (!settings->mirror || !add_if_current(planner, &entry, kind))
        plan_by_content(planner, entry, kind);
}

static void plan_entry(struct planner *planner, struct entry entry)
{
    const struct file_settings *settings = planner->settings;
    enum name_kind kind = cf_name_kind(entry.input);
    bool is_sheet = is_named_sheet(&entry);
    bool examines = (settings->mirror || settings->split) && entry.output;
    int failure = 0;
    if (needs_folder(settings, &entry)) {
        enter_folder(planner, &entry);
        entry.cover = planner->cover;
        failure = planner->listing.failure;
    }

    struct file_info *file = &planner->input_file;
    struct error error;
    if (cf_check(&error, failure, "cannot read its folder") && cf_path_info(entry.input, file) == 0)
        add_verdict(planner, entry, &error);
    else if (is_sheet && (cf_why_partial(settings) || settings->raw_input))
        add_verdict(planner, entry,
                    &(struct error){CUFLAC_ERROR_ARGUMENT, 0,
                                    "splitting cannot take a part, salvage, or raw input"});
    else if (is_sheet)
        cf_split_sheet(planner, entry);
    else if (examines && !path_is_standard(entry.input) && cf_path_info(entry.input, file) == 0 &&
             file->kind == FILE_REGULAR)
        plan_file(planner, entry, kind);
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
    if (!cf_writes_flac(&batch->settings))
        return CUFLAC_OK;
    struct file_set outputs = {0};
    if (batch->settings.mirror)
        for_each_entry(&planner, note_output, &outputs);
    cf_file_set_clear(&outputs);

    plan_list(&planner, &batch->reserved);
    plan_list(&planner, &batch->list);
    cf_separate_rivals(&planner);
    if (batch->settings.mirror)
        cf_mirror_finish(&planner);

    cf_forget_sheets(&planner);
    cf_listing_clear(&planner.listing);
    cf_file_set_clear(&planner.shared_outputs);
    if (planner.out_of_memory || planner.listing.out_of_memory)
        return FAIL_MEMORY(&batch->error);
    return check_cancelled(&batch->cancelled, &batch->error);
}
