/* What the parts of the planning share. */
#ifndef CUFLAC_BATCH_PLAN_PLANNER_H
#define CUFLAC_BATCH_PLAN_PLANNER_H

#include "batch/batch.h"
#include "batch/plan/listing.h"
#include "batch/plan/sheet.h"

/*
 * It builds a new list from the entries that were added. A lack of memory is only noted, and fails
 * the whole plan at its end.
 */
struct planner {
    cuflac_batch *batch;
    const struct file_settings *settings;
    struct list *list;
    bool starts_album; /* the next entry that is added starts one */
    bool out_of_memory;

    /* The folder of the last input. */
    struct listing listing;
    bool has_listing, has_sheets;
    const char *cover;
    struct sheet *sheets; /* read when an image first needs them */
    size_t sheet_count;
};

static inline const char *keep_text(struct planner *planner, const char *text)
{
    const char *kept = cf_list_keep(planner->list, text, strlen(text) + 1);
    planner->out_of_memory |= !kept;
    return kept ? kept : "";
}

static inline void add_entry(struct planner *planner, struct entry entry)
{
    entry.rank = planner->list->count;
    entry.starts_album = planner->starts_album;
    planner->starts_album = false;
    planner->out_of_memory |= !cf_list_append(planner->list, entry);
}

static inline struct notice keep_notice(struct planner *planner, const struct error *error)
{
    return (struct notice){error->status, error->cause, keep_text(planner, error->message)};
}

static inline void add_notice(struct planner *planner, struct entry entry,
                              const struct error *error)
{
    entry.notice = keep_notice(planner, error);
    add_entry(planner, entry);
}

/* ---- split.c. `entry` is the one that was added ---- */

void cf_forget_sheets(struct planner *planner);

/* Adds the tracks of an entry that is a cue sheet in the listing. */
void cf_split_sheet(struct planner *planner, struct entry entry);

/* Each adds an image's tracks and returns true, if it has such a sheet. */
bool cf_split_by_sheet_beside(struct planner *planner, struct entry entry);
bool cf_split_by_sheet_inside(struct planner *planner, struct entry entry,
                              const struct input_info *info);

/* ---- renaming.c ---- */

/* Once both lists are complete: renames the outputs that would clash, where that is ours to do. */
void cf_rename_clashing_outputs(struct planner *planner);

/* ---- playlist.c ---- */

/* Once all outputs have their names: gives each playlist of our list its new text. */
void cf_rewrite_playlists(struct planner *planner);

#endif
