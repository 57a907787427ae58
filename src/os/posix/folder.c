/* Folders, in plain POSIX. */
#include "os/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static enum file_kind kind_of(const struct dirent *entry, const char *path)
{
#ifdef DT_REG
    if (entry->d_type == DT_REG)
        return FILE_REGULAR;
#endif
    struct file_info info;
    cf_link_info(path, &info);
    return info.kind;
}

int cf_folder_list(const char *folder,
                   bool (*visit)(void *user, const char *path, enum file_kind kind), void *user)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_not_dots, compare_names);
    if (count < 0)
        return errno;
    bool goes_on = true;
    for (int i = 0; i < count; i++) {
        char path[MAX_PATH_SIZE + MAX_NAME_SIZE];
        snprintf(path, sizeof path, "%s%s", folder, entries[i]->d_name);
        goes_on = goes_on && visit(user, path, kind_of(entries[i], path));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

bool cf_expand_argument(const char *argument, bool (*visit)(void *user, const char *path),
                        void *user)
{
    return visit(user, argument);
}

bool cf_shows_beside(const char *path, const char *other, bool in_other_case)
{
    char made[MAX_PATH_SIZE], sought[MAX_PATH_SIZE];
    int file = cf_path_beside(path, ".cuflac-XXXXXX", made) == 0 ? mkstemp(made) : -1;
    if (file < 0)
        return false;
    close(file);
    bool shows = cf_path_beside(other, path_name(made), sought) == 0;
    if (shows && in_other_case)
        strrchr(sought, '.')[1] = 'C';
    shows = shows && access(sought, F_OK) == 0;
    unlink(made);
    return shows;
}

int cf_folder_make(const char *folder)
{
    return mkdir(folder, 0777) != 0 ? errno : 0;
}

int cf_folder_remove(const char *folder)
{
    return rmdir(folder) != 0 ? errno : 0;
}

static int sync_folder_of(const char *path)
{
    char folder[MAX_PATH_SIZE];
    if (cf_path_beside(path, ".", folder))
        return ENAMETOOLONG;
    int file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file < 0)
        return errno;
    /* EINVAL: some network file systems have nothing to sync in a folder. */
    int failure = fsync(file) != 0 && errno != EINVAL ? errno : 0;
    close(file);
    return failure;
}

cuflac_status cf_sync_name(const char *path, bool with_folders, struct error *error)
{
    TRY(cf_check(error, sync_folder_of(path), "cannot sync the output's folder"));
    char above[MAX_PATH_SIZE];
    cf_path_beside(path, "", above);
    for (char *slash; with_folders && (slash = strrchr(above, '/')) && slash != above;) {
        *slash = '\0';
        int failure = sync_folder_of(above);
        /* A folder that we may not read is not one that we made. */
        if (failure != EACCES)
            TRY(cf_check(error, failure, "cannot sync the folder above %s", above));
    }
    return CUFLAC_OK;
}
