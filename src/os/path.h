/* Takes paths apart, and resolves them. */
#ifndef CUFLAC_OS_PATH_H
#define CUFLAC_OS_PATH_H

#include "os/file.h"
#include "os/system.h"

#include <string.h>

enum {
    MAX_PATH_SIZE = 4096, /* each with its null */
    MAX_NAME_SIZE = 256   /* that every disk takes. One on Windows can be longer, in UTF-8 */
};

/* Whether a path stands for standard input or standard output. */
static inline bool path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

static inline bool is_separator(char byte)
{
    return byte && strchr(SEPARATORS, byte);
}

/* What follows the last separator, or else the drive. */
static inline const char *path_name(const char *path)
{
    if (HAS_DRIVE_LETTERS && path[0] && path[1] == ':')
        path += 2;
    for (const char *separator = SEPARATORS, *last; *separator; separator++)
        if ((last = strrchr(path, *separator)))
            path = last + 1;
    return path;
}

/* The extension with its dot, or else the end of the path. */
static inline const char *path_extension(const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

/* Where the name of the path's last folder starts: "b/c" in "a/b/c". */
static inline const char *path_folder_name(const char *path)
{
    const char *end = path_name(path), *name = end - (end > path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

/* Makes "a/b/" into "a/", and that into "". */
static inline void cut_last_folder(char *folder)
{
    folder[strlen(folder) - (*folder != '\0')] = '\0';
    folder[path_name(folder) - folder] = '\0';
}

/* The path of `name` in the folder of `path`. */
int cf_path_beside(const char *path, const char *name, char beside[MAX_PATH_SIZE]);

/* What goes between a folder and a name in it: nothing, or a separator in its own style. */
const char *cf_path_separator(const char *folder);

/* Whether Windows takes a name for a device, as it does "CON" and "aux.live". It has no '|'. */
bool cf_name_is_reserved(const char *name);

/* The absolute path, with no links and no dots, of something that exists. */
int cf_path_resolve(const char *path, char resolved[MAX_PATH_SIZE]);

/* The same for the folder of `path`, whose last parts need not exist yet. A separator ends it. */
int cf_path_resolve_folder(const char *path, char folder[MAX_PATH_SIZE]);

/* Where a symbolic link leads: on POSIX one step, which may be to another link. */
int cf_link_target(const char *path, char target[MAX_PATH_SIZE]);

/* Extends a hash of base/hash.h. Texts that differ only in letter case give the same result. */
uint64_t cf_hash_ignoring_case(uint64_t hash, const char *text);

int cf_path_delete(const char *path);

#endif
