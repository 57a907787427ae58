/* The functions on folders that all systems share. */
#include "os/folder.h"

#include <stdio.h>

cuflac_status cf_make_folders(const char *path, struct error *error)
{
    char folder[MAX_PATH_SIZE];
    struct file_info found;
    TRY(cf_check(error, cf_path_beside(path, "", folder), "cannot make the output's folder"));

    /* The search starts at the back, since the front of \\host\share\ is not a folder. */
    while (*folder && cf_path_info(folder, &found) != 0)
        cut_last_folder(folder);
    for (const char *end = path + strlen(folder); (end = strpbrk(end, SEPARATORS)); end++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        int failure = cf_folder_make(folder);
        if (failure != EEXIST)
            TRY(cf_check(error, failure, "cannot make the folder %s", folder));
    }
    return CUFLAC_OK;
}
