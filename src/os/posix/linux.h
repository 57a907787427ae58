/*
 * What Linux adds to POSIX's files, for the rest of src/os. Each caller also has a way without it,
 * which it takes on other systems and on the disks that refuse.
 */
#ifndef CUFLAC_OS_POSIX_LINUX_H
#define CUFLAC_OS_POSIX_LINUX_H

#include "os/file.h"

/* A larger pipe only saves context switches, so a refusal does not matter. */
void cf_linux_enlarge_pipe(file_handle file, int capacity);

/* A file in `folder` that has no name until it is given one, or NO_FILE. */
file_handle cf_linux_open_unnamed(const char *folder, unsigned mode);
int cf_linux_name(file_handle file, const char *path);

/* Renames in one step, unless the name is taken. ENOSYS where that cannot be done. */
int cf_linux_rename_unless_taken(const char *from, const char *to);

bool cf_linux_is_remote(file_handle file);

cuflac_status cf_linux_copy_extended_attributes(file_handle from, file_handle to,
                                                struct error *error);

#endif
