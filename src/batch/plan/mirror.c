/* Tells from times and headers alone which outputs of a mirror are current. */
#include "batch/plan/planner.h"

#include "base/hash.h"
#include "batch/gain/retag.h"
#include "batch/job/steps.h"
#include "batch/place.h"
#include "os/folder.h"

#include <math.h>

enum {
    MICROSECOND = 1000, /* these two in nanoseconds */
    EXFAT_STEP = 10000000
};

/*
 * An output of one source has that source's time. One of several has the second of the newest, and
 * a hash of them all as the fraction, so that a change to an older time shows too.
 */
void cf_mirror_date(const struct planner *planner, struct entry *entry, const char *sheet)
{
    struct file_info others[3] = {entry->cover ? planner->cover_file : (struct file_info){0}};
    if (sheet && sheet != entry->input)
        cf_path_info(sheet, &others[1]);
    if (entry->part && entry->part->sequel)
        cf_path_info(entry->part->sequel, &others[2]);

    uint64_t hash = cf_stamp(&planner->input_file);
    entry->time = planner->input_file.written;
    entry->size = planner->input_file.size;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (others[i].kind == FILE_MISSING)
            continue;
        hash = hash_number(hash, cf_stamp(&others[i]));
        if (is_later(others[i].written, entry->time))
            entry->time = others[i].written;
        entry->time.tv_nsec = (long)(hash % 1000000) * MICROSECOND;
    }
}

/* A disk's precision shows in the time that it kept. FAT has two seconds, and exFAT 10 ms. */
static bool is_kept_time(struct timespec kept, struct timespec time)
{
    double step = kept.tv_nsec == 0 ? 2e9 : kept.tv_nsec % EXFAT_STEP ? MICROSECOND : EXFAT_STEP;
    return fabs(difftime(kept.tv_sec, time.tv_sec) * 1e9 + (double)(kept.tv_nsec - time.tv_nsec)) <
           step;
}

static bool is_usable_cover(const char *path)
{
    struct blocks trial = {0};
    bool is_usable = path && cf_add_cover(&trial, path, &(struct error){0}) == CUFLAC_OK;
    cf_blocks_clear(&trial);
    return is_usable;
}

bool cf_mirror_examine(const struct file_settings *settings, struct entry *entry)
{
    struct file_info output;
    entry->freshness = STALE;
    if (settings->redo_all || cf_path_info(entry->output, &output) != 0 ||
        output.kind != FILE_REGULAR || !is_kept_time(output.written, entry->time) ||
        (entry->is_copy ? output.size != entry->size : output.size == 0))
        return false;

    /* The run that made it may have had other options, or was killed before it added the gain. */
    struct flac_summary summary = {0};
    if (!entry->is_copy && (settings->replay_gain || settings->split || entry->cover))
        summary = cf_summarise_flac(entry->output);
    if (summary.has_picture || settings->ogg || !is_usable_cover(entry->cover))
        entry->freshness = CURRENT;
    entry->album_gain =
        *summary.gain.album.gain ? hash_text(HASH_START, summary.gain.album.gain) : 0;
    return summary.has_cue_sheet;
}

/* An album is measured again unless all its outputs are current, and agree on its gain. */
static void check_album(struct entry *entries, size_t count)
{
    uint64_t gain = 0;
    bool is_current = true;
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (entry->is_copy || entry->verdict)
            continue;
        gain = gain ? gain : entry->album_gain;
        is_current &= entry->freshness == CURRENT && gain != 0 && entry->album_gain == gain;
    }
    for (size_t i = 0; i < count && !is_current; i++)
        if (!entries[i].is_copy && entries[i].freshness == CURRENT)
            entries[i].freshness = UNMEASURED;
}

struct census {
    struct planner *planner;
    struct file_set known;
    struct list folders; /* to be read: only their `input` is used */
    int64_t orphans;
};

static void note_output(struct planner *planner, struct entry *entry, void *user)
{
    struct census *census = user;
    if (entry->output)
        note_hash(planner, &census->known, cf_hash_ignoring_case(HASH_START, entry->output));
}

static bool count_file(void *user, const char *path, enum file_kind kind)
{
    struct census *census = user;
    char folder[MAX_PATH_SIZE];
    if (kind != FILE_FOLDER)
        census->orphans +=
            !cf_file_set_has(&census->known, id_of_hash(cf_hash_ignoring_case(HASH_START, path)));
    else if (snprintf(folder, sizeof folder, "%s%s", path, cf_path_separator(path)) <
                 MAX_PATH_SIZE &&
             cf_list_add(&census->folders, folder, NULL, &(struct error){0}) != CUFLAC_OK)
        census->planner->out_of_memory = true;
    return !census->planner->batch->cancelled;
}

static int64_t count_orphans(struct planner *planner)
{
    struct census census = {.planner = planner};
    for_each_entry(planner, note_output, &census);
    count_file(&census, planner->settings->mirror, FILE_FOLDER);
    for (size_t i = 0; i < census.folders.count; i++)
        cf_folder_list(census.folders.entries[i].input, count_file, &census);
    cf_file_set_clear(&census.known);
    cf_list_clear(&census.folders);
    return census.orphans;
}

void cf_mirror_finish(struct planner *planner)
{
    struct list *list = &planner->batch->list;
    for (size_t i = 0, first = 0; i < list->count; i++) {
        if (list->entries[i].part)
            cf_mirror_examine(planner->settings, &list->entries[i]);
        if (i + 1 < list->count && !list->entries[i + 1].starts_album)
            continue;
        if (planner->settings->replay_gain)
            check_album(&list->entries[first], i + 1 - first);
        first = i + 1;
    }
    planner->batch->settings.orphans = count_orphans(planner);
}
