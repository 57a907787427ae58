/* Puts paths together. */
#include "os/path.h"

#include <stdio.h>

int cf_path_beside(const char *path, const char *name, char beside[MAX_PATH_SIZE])
{
    int folder = (int)(path_name(path) - path);
    int length = snprintf(beside, MAX_PATH_SIZE, "%.*s%s", folder, path, name);
    return length < MAX_PATH_SIZE ? 0 : ENAMETOOLONG;
}

const char *cf_path_separator(const char *folder)
{
    if (!*path_name(folder))
        return "";
    return strchr(folder, '/') || SEPARATORS[0] == '/' ? "/" : "\\";
}
