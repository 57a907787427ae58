/*
 * A file that gets its name only when it is complete. Until then it has no name at all or, where
 * the disk cannot do that, a hidden one that follows from the final name. The writer holds a lock
 * on it, so a later run can tell a leftover from work in progress.
 */
#ifndef CUFLAC_OS_STAGED_H
#define CUFLAC_OS_STAGED_H

#include "os/path.h"
#include "os/pipe.h"

enum {
    NAME_WAIT_STEPS = 2000 / WAIT_STEP_MS /* for another writer to give up the hidden name */
};

struct staged {
    const char *path; /* these two are set by the caller */
    const atomic_bool *cancelled;

    file_handle file;              /* open to read and write; the caller closes it */
    char temporary[MAX_PATH_SIZE]; /* the name that it has for now, or empty */
};

/* For the systems' own files. */
int cf_staged_hidden_name(const char *path, char hidden[MAX_PATH_SIZE]);

/* A private file can be read by its owner alone. */
cuflac_status cf_staged_create(struct staged *staged, bool is_private, bool make_folders,
                               struct error *error);

/* Creates it in plain sight, under the name that is in `temporary`. EEXIST if that is taken. */
int cf_staged_create_visible(struct staged *staged);

/* Gives it its name, or fails with CUFLAC_ERROR_EXISTS. */
cuflac_status cf_staged_publish(struct staged *staged, struct error *error);

/* Gives it its name, in place of the file that has it. On Windows, nobody may have that open. */
cuflac_status cf_staged_replace(struct staged *staged, struct error *error);

/* Removes the temporary name, if it has one. Before the file is closed. */
void cf_staged_discard(struct staged *staged);

/* Removes what a killed run left of the file at `path`. */
void cf_staged_sweep(const char *path);

/* Gives a file another name. EEXIST if that is taken. */
int cf_path_rename(const char *from, const char *to);

/*
 * Takes a lock on a regular file, which only other callers of this function notice, and returns
 * false if one of them has it. It lasts until `lock` is closed. Some disks have no such locks.
 */
bool cf_path_try_lock(const char *path, file_handle *lock);

/* Opens or creates a file to read and write, and waits until no other caller has it open. */
int cf_file_open_locked(const char *path, file_handle *file);

#endif
