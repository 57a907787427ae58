/* The steps that follow a group's jobs. */
#include "batch/group.h"

#include "batch/gain/album.h"
#include "os/staged.h"

#include <stdlib.h>

struct group *cf_group_new(cuflac_batch *batch, size_t first)
{
    const struct list *list = &batch->list;
    bool is_album = batch->settings.replay_gain && !batch->settings.dry_run;
    size_t count = cf_list_job_size(list, first);
    while (is_album && first + count < list->count && !list->entries[first + count].starts_album)
        count++;
    struct group *group = malloc(sizeof *group + count * sizeof *group->records);
    if (!group)
        return NULL;
    *group = (struct group){.list = list, .first = first, .count = count, .pending = count};
    for (size_t i = 0; i < count; i++)
        group->records[i] = (struct record){.result.index = list->entries[first + i].index};
    bool has_work = false;
    for (size_t i = first; i < first + count; i++)
        has_work |= list->entries[i].freshness != CURRENT;
    /*
     * Two runs that shared out an album's tracks could neither of them measure it. The lock is on
     * the last input, which is the last to be deleted.
     */
    group->lock = is_album && count > 1 && has_work
                      ? cf_path_lock(list->entries[first + count - 1].input, &batch->cancelled)
                      : NO_FILE;
    return group;
}

void cf_group_free(struct group *group)
{
    cf_file_close(group->lock);
    free(group);
}

void cf_group_tag(struct group *group, struct runner *runner)
{
    if (runner->settings->replay_gain)
        cf_tag_album(runner, group->records, group->count);
    for (size_t i = 0; i < group->count; i++)
        cf_track_free(group->records[i].track);
}

size_t cf_group_delete_inputs(struct group *group, struct runner *runner,
                              const struct file_set *link_targets)
{
    size_t left = 0;
    for (size_t i = 0, count; i < group->count; i += count) {
        count = cf_list_job_size(group->list, group->first + i);
        struct record *last = &group->records[i + count - 1];
        struct file_info name;
        for (struct record *earlier = &group->records[i]; earlier < last; earlier++)
            earlier->to_delete = false; /* so that only the last speaks of the input */
        if (!last->to_delete)
            continue;
        if (cf_link_info(last->result.input, &name) == 0 && cf_file_set_has(link_targets, name.id))
            left++;
        else if (runner->settings->dry_run)
            last->to_delete = false;
        else
            cf_delete_input(runner, &group->list->entries[group->first + i], &group->records[i],
                            count);
    }
    /* Nobody should wait for a group that itself waits for the end of the run. */
    file_let_go(&group->lock);
    return left;
}
