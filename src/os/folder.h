/* Lists, makes and syncs folders. */
#ifndef CUFLAC_OS_FOLDER_H
#define CUFLAC_OS_FOLDER_H

#include "os/path.h"

/*
 * Visits each entry, in the order of the names' bytes, until a visit returns false. `folder` ends
 * with a slash. The kind is the entry's own, or FILE_MISSING if it could not be examined.
 */
int cf_folder_list(const char *folder,
                   bool (*visit)(void *user, const char *path, enum file_kind kind), void *user);

/* Finds out by making a file there for a moment. `folder` ends with a slash. */
bool cf_folder_ignores_case(const char *folder);

/* Makes the missing folders above `path`. */
cuflac_status cf_make_folders(const char *path, struct error *error);

/* Makes the name of `path` survive a power cut, and if asked to, those of the folders above it. */
cuflac_status cf_sync_name(const char *path, bool with_folders, struct error *error);

#endif
