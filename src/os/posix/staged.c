/* Creates a file out of sight, and names it in one step. */
#include "os/staged.h"

#include "os/folder.h"
#include "os/posix/linux.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    STALE_SECONDS = 600, /* marks a leftover where there are no locks */
    CREATE = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
    PRIVATE_MODE = 0600,
    USUAL_MODE = 0666
};

static bool is_name_of(const char *path, file_handle file)
{
    struct file_info opened, named;
    return cf_file_info(file, &opened) == 0 && cf_link_info(path, &named) == 0 &&
           same_id(opened.id, named.id);
}

/* EWOULDBLOCK if another has it, and any other failure if the disk has no such locks. */
static int try_lock(file_handle file)
{
    return flock(file, LOCK_EX | LOCK_NB) != 0 ? errno : 0;
}

bool cf_path_try_lock(const char *path, file_handle *lock)
{
    struct file_info info;
    *lock = NO_FILE;
    /* On SMB a lock would bar our own reading. */
    bool is_taken = cf_path_info(path, &info) == 0 && info.kind == FILE_REGULAR &&
                    cf_file_open(path, lock) == 0 && !cf_linux_is_remote(*lock) &&
                    try_lock(*lock) == EWOULDBLOCK;
    if (is_taken) {
        cf_file_close(*lock);
        *lock = NO_FILE;
    }
    return !is_taken;
}

int cf_file_open_locked(const char *path, file_handle *file)
{
    *file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, USUAL_MODE);
    if (*file < 0)
        return errno;
    while (flock(*file, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return 0;
}

static bool is_leftover(file_handle file)
{
    int failure = try_lock(file);
    if (failure == 0 || failure == EWOULDBLOCK)
        return failure == 0;
    struct file_info info;
    return cf_file_info(file, &info) == 0 && time(NULL) - info.changed.tv_sec > STALE_SECONDS;
}

/* Returns whether a leftover was removed. */
static bool sweep(const char *hidden)
{
    /* NFS locks only what is open for writing, but the leftover may be read-only already. */
    int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    file_handle file = open(hidden, O_RDWR | flags);
    if (file < 0 && errno == EACCES)
        file = open(hidden, O_RDONLY | flags);
    if (file < 0)
        return false;
    bool removed = is_leftover(file) && is_name_of(hidden, file) && unlink(hidden) == 0;
    close(file);
    return removed;
}

void cf_staged_sweep(const char *path)
{
    char hidden[MAX_PATH_SIZE];
    if (cf_staged_hidden_name(path, hidden) == 0)
        sweep(hidden);
}

static int create_hidden(struct staged *staged, const char *hidden, unsigned mode)
{
    file_handle file = open(hidden, CREATE, mode);
    if (file < 0)
        return errno;
    /* Another run may have taken it for a leftover before the lock was ours. */
    flock(file, LOCK_EX);
    if (!is_name_of(hidden, file)) {
        close(file);
        return EEXIST;
    }
    staged->file = file;
    return 0;
}

/* Creates the file under the hidden name, or gives it that name if it is open already. */
static cuflac_status take_hidden_name(struct staged *staged, unsigned mode, struct error *error)
{
    char hidden[MAX_PATH_SIZE];
    int failure = cf_staged_hidden_name(staged->path, hidden);
    if (staged->file != NO_FILE)
        flock(staged->file, LOCK_EX);

    for (int step = 0; step < NAME_WAIT_STEPS && !failure; step++) {
        failure = staged->file != NO_FILE ? cf_linux_name(staged->file, hidden)
                                          : create_hidden(staged, hidden, mode);
        if (!failure) {
            strcpy(staged->temporary, hidden);
            return CUFLAC_OK;
        }
        if (failure == EEXIST)
            failure = sweep(hidden) ? 0 : cf_wait_step(staged->cancelled);
    }
    TRY(cf_check(error, failure, "cannot create %s", staged->path));
    return FAIL(error, CUFLAC_ERROR_EXISTS, "another process is writing %s, as %s", staged->path,
                hidden);
}

cuflac_status cf_staged_create(struct staged *staged, bool is_private, bool make_folders,
                               struct error *error)
{
    char folder[MAX_PATH_SIZE];
    unsigned mode = is_private ? PRIVATE_MODE : USUAL_MODE;
    TRY(cf_check(error, cf_path_beside(staged->path, ".", folder), "cannot create the output"));
    staged->file = cf_linux_open_unnamed(folder, mode);
    if (staged->file == NO_FILE && make_folders) {
        TRY(cf_make_folders(staged->path, error));
        staged->file = cf_linux_open_unnamed(folder, mode);
    }
    /* Disks refuse a file with no name in many ways. Any real error recurs with the hidden name. */
    return staged->file == NO_FILE ? take_hidden_name(staged, mode, error) : CUFLAC_OK;
}

int cf_staged_create_visible(struct staged *staged)
{
    staged->file = open(staged->temporary, CREATE, USUAL_MODE);
    return staged->file < 0 ? errno : 0;
}

int cf_path_rename(const char *from, const char *to)
{
    int failure = cf_linux_rename_unless_taken(from, to);
    if (failure != ENOSYS)
        return failure;
    if (link(from, to) == 0) {
        unlink(from);
        return 0;
    }
    if (errno != EPERM && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    /* With no hard links either, the hidden name still keeps other runs of ours out. */
    struct file_info taken;
    if (cf_link_info(to, &taken) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno;
}

static cuflac_status check_temporary_name(const struct staged *staged, struct error *error)
{
    if (!*staged->temporary || is_name_of(staged->temporary, staged->file))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_SYSTEM, "the unfinished output was removed by someone else");
}

cuflac_status cf_staged_publish(struct staged *staged, struct error *error)
{
    TRY(check_temporary_name(staged, error));
    int failure = *staged->temporary ? cf_path_rename(staged->temporary, staged->path)
                                     : cf_linux_name(staged->file, staged->path);
    if (failure == EEXIST)
        return FAIL(error, CUFLAC_ERROR_EXISTS, "%s already exists", staged->path);
    TRY(cf_check(error, failure, "cannot create %s", staged->path));
    *staged->temporary = '\0';
    return CUFLAC_OK;
}

cuflac_status cf_staged_replace(struct staged *staged, struct error *error)
{
    TRY(*staged->temporary ? check_temporary_name(staged, error)
                           : take_hidden_name(staged, 0, error));
    if (rename(staged->temporary, staged->path) != 0)
        return FAIL_SYSTEM(error, errno, "cannot replace %s", staged->path);
    *staged->temporary = '\0';
    return CUFLAC_OK;
}

void cf_staged_discard(struct staged *staged)
{
    if (*staged->temporary && is_name_of(staged->temporary, staged->file))
        unlink(staged->temporary);
    *staged->temporary = '\0';
}
