/*
 * Entries that end together: an album with ReplayGain, and otherwise one job. All its outputs are
 * written, then all are tagged, and only then are its inputs deleted, so that a run which is killed
 * can be repeated.
 */
#ifndef CUFLAC_BATCH_GROUP_H
#define CUFLAC_BATCH_GROUP_H

#include "batch/batch.h"
#include "batch/job/steps.h"
#include "os/file_set.h"

struct group {
    const struct list *list;
    size_t first, count;
    atomic_size_t pending; /* entries whose jobs have not ended */
    file_handle lock;
    struct group *next;
    struct record records[];
};

/* The group that starts at an entry, or null. Waits while another run works on the same album. */
struct group *cf_group_new(cuflac_batch *batch, size_t first);
void cf_group_free(struct group *group);

/* Once, when no job of the group runs any more. */
void cf_group_tag(struct group *group, struct runner *runner);

/* Deletes the inputs that are to go, but for `link_targets`. Returns how many of those are left. */
size_t cf_group_delete_inputs(struct group *group, struct runner *runner,
                              const struct file_set *link_targets);

#endif
