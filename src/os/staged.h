/*
 * A file that gets its name only when it is complete. Until then it has no name at all or, where
 * the file system lacks O_TMPFILE, a hidden one that follows from the final name. The writer holds
 * a lock on it, so a later run can tell a leftover from work in progress.
 */
#ifndef CUFLAC_OS_STAGED_H
#define CUFLAC_OS_STAGED_H

#include "base/error.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

struct staged {
    const char *path;
    const atomic_bool *cancelled;
    int fd;      /* open to read and write; the caller closes it */
    bool hidden; /* it has the hidden name */
};

/* Opens `fd`, once `path` and `cancelled` are set. */
cuflac_status cf_staged_create(struct staged *staged, mode_t mode, bool make_folders,
                               struct error *error);

/* Gives it its name, or fails with CUFLAC_ERROR_EXISTS. */
cuflac_status cf_staged_link(struct staged *staged, struct error *error);

/* Gives it its name, in place of the file that has it. */
cuflac_status cf_staged_replace(struct staged *staged, struct error *error);

/* Removes the hidden name, if it has that. Before `fd` is closed. */
void cf_staged_discard(struct staged *staged);

/* Removes what a killed run left of the file at `path`. */
void cf_staged_sweep(const char *path);

#endif
