/* Creates a file out of sight, and names it in one step. */
#include "os/staged.h"

#include "os/path.h"
#include "os/wait.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
    NAME_WAIT_STEPS = 2000 / WAIT_STEP_MS, /* for another writer to give up the hidden name */
    STALE_SECONDS = 600                    /* marks a leftover where there are no locks */
};

/* A hash of the name (FNV-1a), since the name itself may leave no room for a suffix. */
static bool hidden_name(const char *path, char hidden[PATH_MAX])
{
    uint64_t hash = 0xCBF29CE484222325;
    for (const char *c = path_name(path); *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001B3;
    char name[32];
    snprintf(name, sizeof name, ".cuflac-%016" PRIx64 ".tmp", hash);
    return cf_path_beside(path, name, hidden);
}

static bool names(const char *path, int fd, struct stat *file)
{
    struct stat named;
    return fstat(fd, file) == 0 && lstat(path, &named) == 0 && same_file(file, &named);
}

/* Returns whether a leftover was removed. */
static bool sweep(const char *hidden)
{
    /* NFS locks only what is open for writing, but the leftover may be read-only already. */
    int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(hidden, O_RDWR | flags);
    if (fd < 0 && errno == EACCES)
        fd = open(hidden, O_RDONLY | flags);
    if (fd < 0)
        return false;

    struct stat file;
    int failure = flock(fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    bool removed = failure != EWOULDBLOCK && names(hidden, fd, &file) &&
                   (!failure || time(NULL) - file.st_ctime > STALE_SECONDS) && unlink(hidden) == 0;
    close(fd);
    return removed;
}

void cf_staged_sweep(const char *path)
{
    char hidden[PATH_MAX];
    if (hidden_name(path, hidden))
        sweep(hidden);
}

/* These three return an errno, or 0. */

static int link_unnamed(int fd, const char *path)
{
    /* Before Linux 6.10, the direct way needs a privilege. */
    if (linkat(fd, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0)
        return 0;
    if (errno != ENOENT && errno != EPERM && errno != EINVAL)
        return errno;
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int create_hidden(struct staged *staged, const char *hidden, mode_t mode)
{
    int fd = open(hidden, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return errno;
    /* Another run may have taken it for a leftover before the lock was ours. */
    struct stat file;
    flock(fd, LOCK_EX);
    if (!names(hidden, fd, &file)) {
        close(fd);
        return EEXIST;
    }
    staged->fd = fd;
    return 0;
}

static int rename_unless_taken(const char *hidden, const char *path)
{
    if (renameat2(AT_FDCWD, hidden, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    if (link(hidden, path) == 0) {
        unlink(hidden);
        return 0;
    }
    if (errno != EPERM && errno != ENOSYS && errno != EOPNOTSUPP)
        return errno;
    /* With no hard links either, the hidden name still keeps other runs of ours out. */
    struct stat taken;
    if (lstat(path, &taken) == 0)
        return EEXIST;
    return rename(hidden, path) == 0 ? 0 : errno;
}

/* Creates the file under the hidden name, or links it there if it is open already. */
static cuflac_status take_hidden_name(struct staged *staged, mode_t mode, struct error *error)
{
    char hidden[PATH_MAX];
    if (!hidden_name(staged->path, hidden))
        return FAIL_SYSTEM(error, errno, "cannot create the output");
    if (staged->fd >= 0)
        flock(staged->fd, LOCK_EX);

    for (int step = 0; step < NAME_WAIT_STEPS; step++) {
        int failure = staged->fd >= 0 ? link_unnamed(staged->fd, hidden)
                                      : create_hidden(staged, hidden, mode);
        staged->hidden = failure == 0;
        if (failure == 0)
            return CUFLAC_OK;
        if (failure != EEXIST)
            return FAIL_SYSTEM(error, failure, "cannot create %.300s", staged->path);
        if (!sweep(hidden))
            TRY(wait_step(staged->cancelled, error));
    }
    return FAIL(error, CUFLAC_ERROR_EXISTS, "another process is writing %.200s, as %.200s",
                staged->path, hidden);
}

static int open_unnamed(const char *path, mode_t mode)
{
    char folder[PATH_MAX];
    return cf_path_beside(path, ".", folder) ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode)
                                             : -1;
}

cuflac_status cf_staged_create(struct staged *staged, mode_t mode, bool make_folders,
                               struct error *error)
{
    staged->hidden = false;
    staged->fd = open_unnamed(staged->path, mode);
    if (staged->fd < 0 && make_folders) {
        TRY(cf_path_make_folders(staged->path, error));
        staged->fd = open_unnamed(staged->path, mode);
    }
    if (staged->fd >= 0) {
        /* Without /proc, there may be no way to link it. */
        if (access("/proc/self", F_OK) == 0)
            return CUFLAC_OK;
        close(staged->fd);
        staged->fd = -1;
    }
    /* Systems differ in how they refuse O_TMPFILE. A real obstacle will show again. */
    return take_hidden_name(staged, mode, error);
}

/* Gives the hidden name, after making sure that it is still this file's. */
static cuflac_status own_hidden_name(const struct staged *staged, char hidden[PATH_MAX],
                                     struct error *error)
{
    struct stat file;
    if (hidden_name(staged->path, hidden) && names(hidden, staged->fd, &file))
        return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_SYSTEM, "the unfinished output was removed by someone else");
}

cuflac_status cf_staged_link(struct staged *staged, struct error *error)
{
    char hidden[PATH_MAX];
    if (staged->hidden)
        TRY(own_hidden_name(staged, hidden, error));
    int failure = staged->hidden ? rename_unless_taken(hidden, staged->path)
                                 : link_unnamed(staged->fd, staged->path);
    if (failure == EEXIST)
        return FAIL(error, CUFLAC_ERROR_EXISTS, "%.300s already exists", staged->path);
    if (failure)
        return FAIL_SYSTEM(error, failure, "cannot create %.300s", staged->path);
    staged->hidden = false;
    return CUFLAC_OK;
}

cuflac_status cf_staged_replace(struct staged *staged, struct error *error)
{
    char hidden[PATH_MAX];
    if (!staged->hidden)
        TRY(take_hidden_name(staged, 0, error));
    TRY(own_hidden_name(staged, hidden, error));
    if (rename(hidden, staged->path) != 0)
        return FAIL_SYSTEM(error, errno, "cannot replace %.300s", staged->path);
    staged->hidden = false;
    return CUFLAC_OK;
}

void cf_staged_discard(struct staged *staged)
{
    char hidden[PATH_MAX];
    struct error ignored;
    if (staged->hidden && own_hidden_name(staged, hidden, &ignored) == CUFLAC_OK)
        unlink(hidden);
    staged->hidden = false;
}
