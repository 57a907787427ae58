/*
 * Entries that end together: an album with ReplayGain, and otherwise one job. An album's inputs are
 * deleted only once all its outputs have their gain, so that a run which is killed can be repeated.
 */
#ifndef CUFLAC_BATCH_GROUP_H
#define CUFLAC_BATCH_GROUP_H

#include "base/hash_set.h"
#include "batch/batch.h"
#include "batch/job/job.h"

struct group {
    const struct list *list;
    size_t first, count;
    size_t taken;          /* entries that runners have taken */
    atomic_size_t pending; /* entries whose jobs have not ended */

    /*
     * The outputs stay open and unnamed until the album is measured, and get their tags in place.
     * Otherwise each is published at once, and is copied later to add them.
     */
    bool holds_outputs;

    file_handle lock;
    struct group *next;
    struct target targets[];
};

/* A mirror's dry run has albums too, since its record tells which gains would change. */
static inline bool has_albums(const struct file_settings *settings)
{
    return cf_adds_gain(settings) ||
           (settings->replay_gain && settings->mirror && !settings->compare);
}

/* The group that starts at an entry, or null if memory runs out. */
struct group *cf_group_new(const cuflac_batch *batch, size_t first);
void cf_group_free(struct group *group);

/* False while another run works on the same album. It does not wait. */
bool cf_group_try_lock(struct group *group);

/* Runs the job that has these targets, as far as it can go without the others. */
void cf_group_run_job(struct group *group, struct runner *runner, struct target *targets,
                      size_t count);

/* Once, when no job of the group runs any more. */
void cf_group_add_gain(struct group *group, struct runner *runner);

/*
 * Deletes the inputs that are to go. Those among `link_targets` are put off, and their number is
 * returned, or in the last round they stay.
 */
size_t cf_group_delete_inputs(struct group *group, struct runner *runner,
                              const struct hash_set *link_targets, bool is_last_round);

#endif
