/* Takes paths apart, and makes, resolves and syncs the folders in them. */
#ifndef CUFLAC_OS_PATH_H
#define CUFLAC_OS_PATH_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

/* Whether a path stands for standard input or standard output. */
static inline bool path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* What follows the last slash. */
static inline const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The path of `name` in the folder of `path`. False, with errno set, if that is too long. */
bool cf_path_beside(const char *path, const char *name, char beside[PATH_MAX]);

/*
 * One spelling for the folder of `path`, whatever links and dots lead to it, and even if its last
 * parts do not exist yet. The caller frees it. Null if memory runs out.
 */
char *cf_path_canonical_folder(const char *path);

/* Makes the missing folders above `path`. */
cuflac_status cf_path_make_folders(const char *path, struct error *error);

/* Syncs the entry of `path` in its folder. */
cuflac_status cf_path_sync_entry(const char *path, struct error *error);

/* Syncs the entries of the folders above `path`, any of which may be new. */
cuflac_status cf_path_sync_ancestors(const char *path, struct error *error);

#endif
