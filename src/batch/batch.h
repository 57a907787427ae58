/* A batch, and the stages of its run. */
#ifndef CUFLAC_BATCH_BATCH_H
#define CUFLAC_BATCH_BATCH_H

#include "base/hash_set.h"
#include "batch/job/job.h"

struct cuflac_batch {
    cuflac_encoder *model;
    struct file_settings settings;
    struct list list;
    struct list reserved;     /* the files of other processes, which ours must not clash with */
    struct request *requests; /* one for each added file; `lock` guards its size */
    size_t request_count;
    struct error error;
    bool running;
    struct mirror *mirror; /* during the run of one */
    int64_t orphans;       /* that the last run left */

    cuflac_batch_result_callback on_result;
    cuflac_batch_warning_callback on_warning;
    cuflac_batch_progress_callback on_progress;
    void *user;
    cuflac_batch_file_callback on_file;
    void *file_user;
    cuflac_batch_result_callback on_orphan;
    void *orphan_user;

    /* A cancellation must also reach the runners' encoders, in which a job may be waiting. */
    atomic_bool cancelled;
    struct mutex lock;
    struct runner *runners;
    size_t runner_count;
};

/* Counts through the batch's own entries, and then the reserved ones. Null behind the last. */
static inline struct entry *entry_of_any_shard(const cuflac_batch *batch, size_t number)
{
    if (number < batch->list.count)
        return &batch->list.entries[number];
    number -= batch->list.count;
    return number < batch->reserved.count ? &batch->reserved.entries[number] : NULL;
}

/* ---- Before the jobs. These change no file ---- */

/*
 * Turns cue sheets and their images into tracks, and finds the folders' covers. For a mirror, finds
 * what is to be copied, and rewrites the playlists.
 */
cuflac_status cf_plan(cuflac_batch *batch);

/* Finds each entry's size, and the entries that would get in each other's way. */
cuflac_status cf_survey(cuflac_batch *batch);

/* What a surveyed entry counts for in the progress. */
uint64_t cf_bytes_to_read(const struct entry *entry, const struct file_settings *settings);

/* Tells the pipeline of more bytes of input to come, so that a GPU can start early. */
void cf_expect_input(const cuflac_batch *batch, uint64_t bytes);

/* Finds the files that symbolic links lead to, for the links among the inputs and beside them. */
cuflac_status cf_find_link_targets(cuflac_batch *batch, struct hash_set *targets);

/* ---- The jobs ---- */

/* Works through a surveyed list. Returns as cuflac_batch_run does. */
cuflac_status cf_run(cuflac_batch *batch);

/* Once all of an album's jobs have ended: measures it, and gives each track its ReplayGain. */
void cf_finish_album(struct runner *runner, struct target *targets, size_t count);

/*
 * Deletes the inputs of these targets that are to go. An input among `link_targets` is put off, and
 * the number of those is returned. With null, the inputs that were put off stay for good.
 */
size_t cf_delete_inputs(struct runner *runner, struct target *targets, size_t count,
                        const struct hash_set *link_targets);

#endif
