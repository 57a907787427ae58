/* Takes paths apart, and resolves them. */
#ifndef CUFLAC_OS_PATH_H
#define CUFLAC_OS_PATH_H

#include "os/file.h"

#include <string.h>

enum {
    MAX_PATH_SIZE = 4096, /* each with its null */
    MAX_NAME_SIZE = 256
};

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

/* The extension with its dot, or else the end of the path. */
static inline const char *path_extension(const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

/* The path of `name` in the folder of `path`. */
int cf_path_beside(const char *path, const char *name, char beside[MAX_PATH_SIZE]);

/* The absolute path, with no links and no dots, of something that exists. */
int cf_path_resolve(const char *path, char resolved[MAX_PATH_SIZE]);

/* The same for the folder of `path`, whose last parts need not exist yet. It ends with a slash. */
int cf_path_resolve_folder(const char *path, char folder[MAX_PATH_SIZE]);

/* The path that a symbolic link names, which may be another link. */
int cf_link_target(const char *path, char target[MAX_PATH_SIZE]);

/* Goes on with a hash of base/hash.h, so that texts which differ only in letter case agree. */
uint64_t cf_hash_ignoring_case(uint64_t hash, const char *text);

int cf_path_delete(const char *path);

#endif
