/* What a run knows of its mirror. Sizes and times only say when to look again. */
#ifndef CUFLAC_BATCH_MIRROR_MIRROR_H
#define CUFLAC_BATCH_MIRROR_MIRROR_H

#include "base/hash_set.h"
#include "batch/batch.h"
#include "batch/mirror/record.h"
#include "batch/place.h"

struct mirror {
    char folder[MAX_PATH_SIZE]; /* with a separator at its end */
    struct record record;
    uint64_t encoding; /* a hash of the settings that shape the frames and the header */
    uint64_t options;  /* and of all that the command asks for */

    struct hash_set ours, theirs; /* the sources of this run and of the other shards, by key */
    struct list orphans;          /* the files that no input claims. Each is an entry's `input` */
    bool has_bad_source;          /* a file has failed, and not because its output was in the way */
};

/* Where the source that a line names is now. */
enum whereabouts {
    SOURCE_OURS,
    SOURCE_THEIRS,    /* in another shard of this run, perhaps under a new name */
    SOURCE_ELSEWHERE, /* not among the inputs, but it exists, or may */
    SOURCE_GONE
};

/* ---- mirror.c ---- */

/* Loads the record. Free the mirror even if this fails. */
cuflac_status cf_mirror_open(cuflac_batch *batch, struct mirror **opened);
void cf_mirror_free(struct mirror *mirror);

/* A file's "state" is a hash of its version and its change time. It is never 0. */
uint64_t cf_hash_state(const struct file_info *file);

/* A hash of the file's version and its number on its disk, which renaming does not change. */
uint64_t cf_file_key(const struct file_info *file);

/* The name that an output has in the record. */
const char *cf_mirror_name(const struct mirror *mirror, const char *output);
struct line *cf_mirror_line(const struct mirror *mirror, const char *output);

/* A line for this input, if neither it nor the options have changed since. Otherwise null. */
const struct line *cf_mirror_find_unchanged(const struct mirror *mirror,
                                            const struct file_info *file);

/*
 * Notes a source by its cf_path_key. If the entry is ours, sets its `all_states` and `is_current`,
 * which cf_mirror_check_albums then completes.
 */
cuflac_status cf_mirror_check(cuflac_batch *batch, struct entry *entry, bool is_ours,
                              uint64_t source, const struct file_info *input,
                              const struct file_info *output);

/* After the last entry: an album with ReplayGain is current only as a whole. */
void cf_mirror_check_albums(cuflac_batch *batch);

enum whereabouts cf_mirror_whereabouts(const struct mirror *mirror, const struct line *line);

/* ---- orphans.c ---- */

/* Before the jobs: walks the mirror's folder, and finds the files that no input claims. */
cuflac_status cf_find_orphans(cuflac_batch *batch);

/* After them: reports each orphan, and prunes if that is asked for. */
cuflac_status cf_report_orphans(cuflac_batch *batch);

/* Removes the folders that taking this file away has left empty. */
void cf_mirror_remove_empty_folders(const struct mirror *mirror, const char *path);

#endif
