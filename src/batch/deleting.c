/* Deletes inputs in an order that leaves no symbolic link dangling. */
#include "batch/batch.h"

#include "batch/job/steps.h"
#include "batch/place.h"
#include "os/folder.h"

struct link_search {
    struct hash_set *targets;
    struct hash_set gone; /* in a dry run, the links that a real run would delete */
};

static bool add_link_target(void *user, const char *path, enum file_kind kind)
{
    struct link_search *search = user;
    char name[MAX_PATH_SIZE];
    struct file_info file;
    if (kind == FILE_LINK && cf_link_target(path, name) == 0 && cf_link_info(path, &file) == 0 &&
        !cf_hash_set_has(&search->gone, hash_id(HASH_START, file.id)) &&
        cf_link_info(name, &file) == 0)
        cf_hash_set_add(search->targets, hash_id(HASH_START, file.id));
    return true;
}

cuflac_status cf_find_link_targets(cuflac_batch *batch, struct hash_set *targets)
{
    struct link_search search = {.targets = targets};
    struct hash_set folders = {0};
    struct file_info link;
    bool has_memory = true;
    cf_hash_set_clear(targets);
    for (size_t i = 0; i < batch->list.count && batch->settings.dry_run; i++)
        if (cf_link_info(batch->list.entries[i].input, &link) == 0 && link.kind == FILE_LINK)
            cf_hash_set_add(&search.gone, hash_id(HASH_START, link.id));
    for (size_t i = 0; i < batch->list.count && !batch->cancelled; i++) {
        char folder[MAX_PATH_SIZE];
        if (cf_path_beside(batch->list.entries[i].input, "./", folder) == 0 &&
            !cf_hash_set_add(&folders, hash_text(HASH_START, folder)))
            has_memory &= cf_folder_list(folder, add_link_target, &search) != ENOMEM;
    }
    for (size_t i = 0; i < batch->reserved.count && !batch->cancelled; i++)
        add_link_target(&search, batch->reserved.entries[i].input, FILE_LINK);
    has_memory &= cf_hash_set_clear(&folders);
    has_memory &= cf_hash_set_clear(&search.gone);
    return has_memory && !targets->out_of_memory ? CUFLAC_OK : FAIL_MEMORY(&batch->error);
}

size_t cf_delete_inputs(struct runner *runner, struct target *targets, size_t count,
                        const struct hash_set *link_targets)
{
    size_t put_off = 0;
    for (struct target *first = targets; first < targets + count; first += first->job_size) {
        struct file_info name;
        if (first->is_finished)
            continue;
        if (link_targets)
            first->facts.is_link_target =
                link_targets->count > 0 && cf_job_deletes(first) &&
                cf_link_info(first->entry->input, &name) == 0 &&
                cf_hash_set_has(link_targets, hash_id(HASH_START, name.id));
        first->is_finished = !link_targets || !first->facts.is_link_target;
        if (first->is_finished)
            cf_job_do(runner, first, cf_delete_input);
        else
            put_off++;
    }
    return put_off;
}
