/* Lists each input's folder once, and notes where the links in it lead. */
#include "batch/links.h"

#include "base/hash.h"
#include "os/folder.h"

struct link_search {
    struct file_set *targets, folders;
    struct file_set gone; /* in a dry run, the links that a real one would delete */
    bool out_of_memory;
};

static bool add_link_target(void *user, const char *path, enum file_kind kind)
{
    struct link_search *search = user;
    char name[MAX_PATH_SIZE];
    struct file_info file;
    if (kind == FILE_LINK && cf_link_target(path, name) == 0 && cf_link_info(path, &file) == 0 &&
        !cf_file_set_has(&search->gone, file.id) && cf_link_info(name, &file) == 0)
        search->out_of_memory |= !cf_file_set_add(search->targets, file.id);
    return true;
}

static void search_folder(struct link_search *search, const char *input)
{
    char folder[MAX_PATH_SIZE];
    struct file_id key =
        id_of_hash(hash_bytes(HASH_START, input, (size_t)(path_name(input) - input)));
    if (cf_file_set_has(&search->folders, key) || cf_path_beside(input, "./", folder) != 0)
        return;
    search->out_of_memory |= !cf_file_set_add(&search->folders, key) ||
                             cf_folder_list(folder, add_link_target, search) == ENOMEM;
}

cuflac_status cf_find_link_targets(cuflac_batch *batch, struct file_set *targets)
{
    struct link_search search = {.targets = targets};
    struct file_info link;
    cf_file_set_clear(targets);
    for (size_t i = 0; i < batch->list.count && batch->settings.dry_run; i++)
        if (cf_link_info(batch->list.entries[i].input, &link) == 0 && link.kind == FILE_LINK)
            search.out_of_memory |= !cf_file_set_add(&search.gone, link.id);
    for (size_t i = 0; i < batch->list.count && !batch->cancelled; i++)
        search_folder(&search, batch->list.entries[i].input);
    for (size_t i = 0; i < batch->reserved.count && !batch->cancelled; i++)
        add_link_target(&search, batch->reserved.entries[i].input, FILE_LINK);
    cf_file_set_clear(&search.folders);
    cf_file_set_clear(&search.gone);
    return search.out_of_memory ? FAIL_MEMORY(&batch->error) : CUFLAC_OK;
}
