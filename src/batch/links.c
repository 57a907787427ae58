/* Finds the files that symbolic links lead to, since deleting one would leave a link dangling. */
#include "batch/links.h"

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
