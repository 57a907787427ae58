/* A batch, as its public calls and its run share it. */
#ifndef CUFLAC_BATCH_BATCH_H
#define CUFLAC_BATCH_BATCH_H

#include "batch/file_settings.h"
#include "batch/list.h"
#include "os/thread.h"

#include <stdatomic.h>

enum {
    MAX_ENCODERS = 256
};

struct cuflac_batch {
    cuflac_encoder *model;
    struct file_settings settings;
    struct list list;
    struct list reserved;     /* the files of other processes, which ours must not clash with */
    struct request *requests; /* one for each added file; `encoders_lock` guards its size */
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

    /* A cancellation must also reach these encoders, in which a job may be waiting. */
    atomic_bool cancelled;
    struct mutex encoders_lock;
    cuflac_encoder *encoders[MAX_ENCODERS];
};

/* Counts through the batch's own entries, and then the reserved ones. Null behind the last. */
static inline struct entry *entry_of_any_shard(const cuflac_batch *batch, size_t number)
{
    if (number < batch->list.count)
        return &batch->list.entries[number];
    number -= batch->list.count;
    return number < batch->reserved.count ? &batch->reserved.entries[number] : NULL;
}

/* Tells the pipeline of more bytes of input to come, so that a GPU can start early. */
void cf_announce(const cuflac_batch *batch, uint64_t bytes);

/* Works through a surveyed list. Returns as cuflac_batch_run does. */
cuflac_status cf_run(cuflac_batch *batch);

#endif
