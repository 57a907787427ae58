/* Works on the folders above a file. */
#include "os/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool cf_path_beside(const char *path, const char *name, char beside[PATH_MAX])
{
    size_t folder = (size_t)(path_name(path) - path), size = strlen(name) + 1;
    if (folder + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(beside, path, folder);
    memcpy(beside + folder, name, size);
    return true;
}

/* Goes from a canonical folder into one of its entries, which need not exist. */
static bool descend(char folder[PATH_MAX], const char *name)
{
    char next[PATH_MAX];
    const char *slash = strcmp(folder, "/") == 0 ? "" : "/";
    if (snprintf(next, sizeof next, "%s%s%s", folder, slash, name) >= PATH_MAX)
        return false;
    if (realpath(next, folder))
        return true;
    if (errno == ENOMEM)
        return false;

    int dots = strcmp(name, ".") == 0 ? 1 : strcmp(name, "..") == 0 ? 2 : 0;
    for (char *last; dots > 0 && (last = strrchr(next, '/')); dots--)
        last[last == next] = '\0';
    strcpy(folder, next);
    return true;
}

char *cf_path_canonical_folder(const char *path)
{
    char given[PATH_MAX], folder[PATH_MAX];
    if (!cf_path_beside(path, ".", given))
        return strdup(path);
    if (realpath(given, folder))
        return strdup(folder);

    bool fine = realpath(*given == '/' ? "/" : ".", folder) != NULL;
    char *rest;
    for (char *name = strtok_r(given, "/", &rest); fine && name; name = strtok_r(NULL, "/", &rest))
        fine = descend(folder, name);
    if (!fine && errno == ENOMEM)
        return NULL;

    /* What cannot be resolved cannot be written to either, so any spelling serves. */
    return strdup(fine ? folder : path);
}

cuflac_status cf_path_make_folders(const char *path, struct error *error)
{
    char folder[PATH_MAX];
    if (!cf_path_beside(path, "", folder))
        return FAIL_SYSTEM(error, errno, "cannot make the output's folder");
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(folder, F_OK) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return FAIL_SYSTEM(error, errno, "cannot make the folder %.300s", folder);
    }
    return CUFLAC_OK;
}

/* Returns an errno, or 0. */
static int sync_folder(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    /* EINVAL: some network file systems have nothing to sync in a folder. */
    int failure = fsync(fd) != 0 && errno != EINVAL ? errno : 0;
    close(fd);
    return failure;
}

cuflac_status cf_path_sync_entry(const char *path, struct error *error)
{
    char folder[PATH_MAX];
    int failure = cf_path_beside(path, ".", folder) ? sync_folder(folder) : errno;
    return failure ? FAIL_SYSTEM(error, failure, "cannot sync the output's folder") : CUFLAC_OK;
}

cuflac_status cf_path_sync_ancestors(const char *path, struct error *error)
{
    char above[PATH_MAX], folder[PATH_MAX];
    if (!cf_path_beside(path, "", above))
        return FAIL_SYSTEM(error, errno, "cannot sync the output's folder");
    for (char *slash; (slash = strrchr(above, '/')) && slash != above;) {
        *slash = '\0';
        int failure = cf_path_beside(above, ".", folder) ? sync_folder(folder) : errno;
        /* A folder that we may not read is not one that we made. */
        if (failure && failure != EACCES)
            return FAIL_SYSTEM(error, failure, "cannot sync the folder %.300s", folder);
    }
    return CUFLAC_OK;
}
