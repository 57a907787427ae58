/* The functions on paths that all systems share. */
#include "os/path.h"

#include "base/text.h"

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

bool cf_name_is_reserved(const char *name)
{
    char stem[16];
    int length = (int)strcspn(name, ".");
    while (length > 0 && name[length - 1] == ' ')
        length--;
    snprintf(stem, sizeof stem, " %.*s ", length, name);
    for (char *letter = stem; *letter; letter++)
        *letter = upper_case(*letter);
    if (length == 4 && stem[4] >= '0' && stem[4] <= '9')
        stem[4] = '0';
    return strstr(" CON | PRN | AUX | NUL | COM0 | LPT0 | CONIN$ | CONOUT$ ", stem) != NULL;
}
