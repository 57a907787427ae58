/*
 * Renames outputs that would clash, where cuflac and not the caller chose their names: the tracks
 * of two cue sheets, and in a mirror, files that differ only in their extensions. The entries of
 * other shards take part, so that all shards arrive at the same names.
 */
#include "batch/plan/planner.h"

#include "base/hash_set.h"
#include "base/text.h"

#include <stdio.h>

/* The text that renaming puts into an output's path, or null if that is never renamed. */
static const char *distinction(const struct planner *planner, const struct entry *entry)
{
    if (entry->track)
        return entry->track->album;
    bool is_encoded = entry->output && !entry->is_copy && !entry->notice.message;
    return planner->settings->mirror && is_encoded ? path_extension(entry->input) : NULL;
}

static uint64_t hash_name(const char *output, bool is_track)
{
    return cf_hash_ignoring_case(hash_number(HASH_START, is_track), output);
}

/* The same for entries that are renamed together: all tracks in a folder, or files of one name. */
static uint64_t hash_group(const struct entry *entry)
{
    const char *path = entry->output;
    return entry->track ? hash_bytes(HASH_START, path, (size_t)(path_name(path) - path))
                        : cf_hash_ignoring_case(HASH_START, path);
}

static void find_clashes(struct planner *planner, struct hash_set *groups)
{
    struct hash_set names = {0}, distinct = {0};
    const struct entry *entry;
    for (size_t i = 0; (entry = entry_of_any_shard(planner->batch, i)); i++) {
        const char *text = distinction(planner, entry);
        uint64_t name = text ? hash_name(entry->output, entry->track) : 0;
        if (text && !cf_hash_set_add(&distinct, hash_text(name, text)) &&
            cf_hash_set_add(&names, name))
            cf_hash_set_add(groups, hash_group(entry));
    }

    /* In a mirror, an image may lie beside tracks that were split from it before. */
    for (size_t i = 0; (entry = entry_of_any_shard(planner->batch, i)); i++)
        if (entry->track && cf_hash_set_has(&names, hash_name(entry->output, false)))
            cf_hash_set_add(groups, hash_group(entry));
    planner->out_of_memory |= !cf_hash_set_clear(&names);
    planner->out_of_memory |= !cf_hash_set_clear(&distinct);
}

/* A track goes to ALBUM/NAME.flac, and NAME.wav becomes NAME.wav.flac. NAME.flac stays. */
void cf_rename_clashing_outputs(struct planner *planner)
{
    struct hash_set groups = {0};
    struct entry *entry;
    find_clashes(planner, &groups);
    for (size_t i = 0; (entry = entry_of_any_shard(planner->batch, i)); i++) {
        const char *text = distinction(planner, entry);
        if (!text || !cf_hash_set_has(&groups, hash_group(entry)))
            continue;
        const char *rest = entry->track ? path_name(entry->output) : path_extension(entry->output);
        char path[2 * MAX_PATH_SIZE];
        snprintf(path, sizeof path, "%.*s%s%s%s", (int)(rest - entry->output), entry->output, text,
                 entry->track ? "/" : "", rest);
        if (entry->track || !cf_text_equal_ignoring_case(text, rest))
            entry->output = keep_text(planner, path);
    }
    planner->out_of_memory |= !cf_hash_set_clear(&groups);
}
