/* Lists, makes and syncs folders. */
#ifndef CUFLAC_OS_FOLDER_H
#define CUFLAC_OS_FOLDER_H

#include "os/path.h"

/*
 * Visits each entry, in the order of the names' bytes, until a visit returns false. `folder` ends
 * with a separator. The kind is the entry's own, or FILE_MISSING if it could not be examined.
 */
int cf_folder_list(const char *folder,
                   bool (*visit)(void *user, const char *path, enum file_kind kind), void *user);

/*
 * Visits the paths that a program's argument stands for. That is the argument itself, except on
 * Windows, where the program has to expand wildcards. Each path lasts as long as the process.
 * Returns false if a visit does.
 */
bool cf_expand_argument(const char *argument, bool (*visit)(void *user, const char *path),
                        void *user);

/*
 * Makes a hidden file beside `path` for a moment, and returns whether it shows beside `other` too.
 * With `in_other_case`, it is looked for under its name in another letter case.
 */
bool cf_shows_beside(const char *path, const char *other, bool in_other_case);

/* EEXIST if the name is taken. */
int cf_folder_make(const char *folder);

/* Makes the missing folders above `path`. */
cuflac_status cf_make_folders(const char *path, struct error *error);

/* Removes a folder, if it is empty. */
int cf_folder_remove(const char *folder);

/* Makes the name of `path` survive a power cut, and if asked to, those of the folders above it. */
cuflac_status cf_sync_name(const char *path, bool with_folders, struct error *error);

#endif
