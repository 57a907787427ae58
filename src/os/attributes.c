/* Copies times, modes, owners and extended attributes. */
#include "os/attributes.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* FAT and some network shares have one owner and one mode for every file. */
static bool unsupported(int errnum)
{
    return errnum == EPERM || errnum == EOPNOTSUPP || errnum == ENOSYS;
}

static int copy_times(const struct stat *old, int fd)
{
    return futimens(fd, (const struct timespec[]){old->st_atim, old->st_mtim});
}

cuflac_status cf_copy_time_and_mode(const struct stat *old, int fd, struct error *error)
{
    if (fchmod(fd, old->st_mode & ACCESSPERMS) != 0 && !unsupported(errno))
        return FAIL_SYSTEM(error, errno, "cannot set the output's mode");
    if (copy_times(old, fd) != 0 && !unsupported(errno))
        return FAIL_SYSTEM(error, errno, "cannot set the output's time");
    return CUFLAC_OK;
}

struct extended {
    char names[XATTR_LIST_MAX];
    char value[XATTR_SIZE_MAX], present[XATTR_SIZE_MAX];
};

static bool copy_one(int old_fd, int fd, const char *name, struct extended *buffers)
{
    ssize_t size = fgetxattr(old_fd, name, buffers->value, sizeof buffers->value);
    if (size < 0)
        return false;
    /* A security label is often there already, and setting it may need a privilege. */
    if (fgetxattr(fd, name, buffers->present, sizeof buffers->present) == size &&
        memcmp(buffers->value, buffers->present, (size_t)size) == 0)
        return true;
    return fsetxattr(fd, name, buffers->value, (size_t)size, 0) == 0;
}

static cuflac_status copy_extended(int old_fd, int fd, struct error *error)
{
    /* The new file may have inherited an access list that the old one does not have. */
    fremovexattr(fd, "system.posix_acl_access");

    struct extended *buffers = malloc(sizeof *buffers);
    if (!buffers)
        return FAIL_MEMORY(error);
    cuflac_status status = CUFLAC_OK;
    ssize_t size = flistxattr(old_fd, buffers->names, sizeof buffers->names);
    if (size < 0 && !unsupported(errno))
        status = FAIL_SYSTEM(error, errno, "cannot list the extended attributes");
    for (ssize_t at = 0; at < size && status == CUFLAC_OK;) {
        const char *name = buffers->names + at;
        if (!copy_one(old_fd, fd, name, buffers))
            status = FAIL_SYSTEM(error, errno, "cannot keep the extended attribute %.255s", name);
        at += (ssize_t)strlen(name) + 1;
    }
    free(buffers);
    return status;
}

cuflac_status cf_copy_all_attributes(int old_fd, const struct stat *old, int fd,
                                     struct error *error)
{
    struct stat now;
    if (fstat(fd, &now) != 0)
        return FAIL_SYSTEM(error, errno, "cannot examine the output");

    /* In this order: a new owner clears mode bits, and a read-only mode bars attributes. */
    if ((now.st_uid != old->st_uid || now.st_gid != old->st_gid) &&
        fchown(fd, old->st_uid, old->st_gid) != 0)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's owner");
    TRY(copy_extended(old_fd, fd, error));
    if (fchmod(fd, old->st_mode & ALLPERMS) != 0 && now.st_mode != old->st_mode)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's mode");
    if (copy_times(old, fd) != 0)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's time");
    return CUFLAC_OK;
}
