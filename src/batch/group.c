/* Runs the steps of a group's jobs in their order. */
#include "batch/group.h"

#include "batch/gain/album.h"
#include "batch/job/steps.h"
#include "batch/place.h"

#include <stdlib.h>

struct group *cf_group_new(const cuflac_batch *batch, size_t first)
{
    const struct list *list = &batch->list;
    size_t count = has_albums(&batch->settings) ? cf_list_album_size(list, first)
                                                : cf_list_job_size(list, first);
    struct group *group = malloc(sizeof *group + count * sizeof *group->targets);
    if (!group)
        return NULL;
    *group = (struct group){
        .list = list, .first = first, .count = count, .pending = count, .lock = NO_FILE};
    for (size_t i = 0; i < count; i++)
        group->targets[i] = cf_target(&list->entries[first + i]);
    return group;
}

void cf_group_free(struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        cf_target_clear(&group->targets[i]);
    cf_file_close(group->lock);
    free(group);
}

static size_t job_size(const struct group *group, size_t first)
{
    return cf_list_job_size(group->list, group->first + first);
}

/*
 * Two runs that shared out an album's tracks could neither of them measure it. The lock is on the
 * last input, which is the last to be deleted.
 */
bool cf_group_try_lock(struct group *group)
{
    bool has_work = false;
    for (size_t i = 0; i < group->count; i++)
        has_work |= !group->targets[i].entry->is_current;
    return !has_work ||
           cf_path_try_lock(group->targets[group->count - 1].entry->input, &group->lock);
}

void cf_group_run_job(struct group *group, struct runner *runner, struct target *targets,
                      size_t count)
{
    struct error error;
    struct job job;
    cf_job_start(&job, runner, targets, count, &error);
    cf_job_make(&job);
    if (!group->holds_outputs || !targets->loudness)
        cf_job_publish(&job);
    cf_job_end(&job);
}

void cf_group_add_gain(struct group *group, struct runner *runner)
{
    struct error failure, error;
    if (runner->mirror)
        cf_mirror_note_album(runner->settings, group->targets, group->count);
    if (runner->settings->dry_run)
        return;
    cuflac_status status = check_cancelled(runner->cancelled, &failure);
    if (status == CUFLAC_OK)
        status = cf_measure_album(runner->settings, group->targets, group->count, &failure);
    for (size_t i = 0; i < group->count; i += job_size(group, i)) {
        struct job job;
        if (!group->targets[i].loudness || has_failed(&group->targets[i]))
            continue;
        cf_job_start(&job, runner, &group->targets[i], job_size(group, i), &error);
        if (status == CUFLAC_OK) {
            cf_job_publish(&job);
        } else {
            error = failure;
            cf_job_fail(&job);
        }
        cf_job_end(&job);
    }
    bool has_failed = cf_album_failed(group->targets, group->count);
    for (size_t i = 0; i < group->count; i++)
        group->targets[i].facts.album_failed = has_failed;
}

size_t cf_group_delete_inputs(struct group *group, struct runner *runner,
                              const struct hash_set *link_targets, bool is_last_round)
{
    size_t left = 0;
    for (size_t i = 0; i < group->count; i += job_size(group, i)) {
        struct target *targets = &group->targets[i];
        struct file_info name;
        if (targets->is_settled)
            continue;
        targets->facts.is_link_target = cf_job_deletes(targets, job_size(group, i)) &&
                                        cf_link_info(targets->entry->input, &name) == 0 &&
                                        cf_hash_set_has(link_targets, hash_id(HASH_START, name.id));
        targets->is_settled = is_last_round || !targets->facts.is_link_target;
        left += !targets->is_settled;
        if (!targets->is_settled)
            continue;
        struct error error;
        struct job job;
        cf_job_start(&job, runner, targets, job_size(group, i), &error);
        cf_job_delete_input(&job);
        cf_job_end(&job);
    }
    return left;
}
