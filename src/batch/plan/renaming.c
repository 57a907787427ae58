/*
 * Gives new names to outputs that would have one, where the caller did not choose it: the tracks of
 * two cue sheets, and in a mirror, files that differ only in their extensions.
 */
#include "batch/plan/planner.h"

#include "base/hash.h"
#include "base/text.h"

#include <stdio.h>

/* Sets of hashes. */
struct claims {
    struct file_set names, owned_names;
    struct file_set contested;
};

/* What tells an entry from others of the same output, or null if its output is never renamed. */
static const char *owner_of(const struct planner *planner, const struct entry *entry)
{
    if (entry->part)
        return entry->part->album;
    bool is_encoded = entry->output && !entry->is_copy && !entry->verdict.message;
    return planner->settings->mirror && is_encoded ? path_extension(entry->input) : NULL;
}

static uint64_t hash_name(const char *output, bool is_track)
{
    return cf_hash_ignoring_case(hash_number(HASH_START, is_track), output);
}

/* The tracks in a folder move together. */
static uint64_t hash_contest(const struct entry *entry)
{
    const char *path = entry->output;
    return entry->part ? hash_bytes(HASH_START, path, (size_t)(path_name(path) - path))
                       : cf_hash_ignoring_case(HASH_START, path);
}

/* In a mirror, an image may lie beside tracks that were split from it before. */
static void note_track_beside_file(struct planner *planner, struct entry *entry, void *user)
{
    struct claims *claims = user;
    if (entry->part && cf_file_set_has(&claims->names, id_of_hash(hash_name(entry->output, false))))
        note_hash(planner, &claims->contested, hash_contest(entry));
}

static void note_name(struct planner *planner, struct entry *entry, void *user)
{
    struct claims *claims = user;
    const char *owner = owner_of(planner, entry);
    if (!owner)
        return;
    uint64_t name = hash_name(entry->output, entry->part);
    if (!note_hash(planner, &claims->owned_names, hash_text(name, owner)) &&
        note_hash(planner, &claims->names, name))
        note_hash(planner, &claims->contested, hash_contest(entry));
}

/* A track goes to ALBUM/NAME.flac, and NAME.wav becomes NAME.wav.flac. NAME.flac stays. */
static void rename_if_contested(struct planner *planner, struct entry *entry, void *user)
{
    const struct claims *claims = user;
    const char *owner = owner_of(planner, entry);
    if (!owner || !cf_file_set_has(&claims->contested, id_of_hash(hash_contest(entry))))
        return;
    const char *rest = entry->part ? path_name(entry->output) : path_extension(entry->output);
    if (!entry->part && cf_text_equal_ignoring_case(owner, rest))
        return;
    char path[2 * MAX_PATH_SIZE];
    snprintf(path, sizeof path, "%.*s%s%s%s", (int)(rest - entry->output), entry->output, owner,
             entry->part ? "/" : "", rest);
    entry->output = keep_text(planner, path);
}

void cf_rename_clashing_outputs(struct planner *planner)
{
    struct claims claims = {0};
    for_each_entry(planner, note_name, &claims);
    for_each_entry(planner, note_track_beside_file, &claims);
    for_each_entry(planner, rename_if_contested, &claims);
    cf_file_set_clear(&claims.names);
    cf_file_set_clear(&claims.owned_names);
    cf_file_set_clear(&claims.contested);
}
