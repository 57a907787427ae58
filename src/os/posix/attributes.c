/* Copies times, modes and owners. */
#include "os/attributes.h"

#include "os/posix/linux.h"

#include <sys/stat.h>
#include <unistd.h>

/* FAT and some network shares have one owner and one mode for every file. */
static bool unsupported(int errnum)
{
    return errnum == EPERM || errnum == EOPNOTSUPP || errnum == ENOSYS;
}

static int copy_times(const struct file_info *old, file_handle to)
{
    return futimens(to, (const struct timespec[]){old->read, old->written});
}

cuflac_status cf_copy_time_and_mode(const struct file_info *old, file_handle to,
                                    struct error *error)
{
    if (fchmod(to, old->permissions & 0777) != 0 && !unsupported(errno))
        return FAIL_SYSTEM(error, errno, "cannot set the output's mode");
    if (copy_times(old, to) != 0 && !unsupported(errno))
        return FAIL_SYSTEM(error, errno, "cannot set the output's time");
    return CUFLAC_OK;
}

cuflac_status cf_copy_all_attributes(file_handle from, const struct file_info *old,
                                     const struct staged *staged, struct error *error)
{
    file_handle to = staged->file;
    struct file_info now;
    TRY(cf_check(error, cf_file_info(to, &now), "cannot examine the output"));

    /* In this order: a new owner clears mode bits, and a read-only mode bars attributes. */
    if ((now.user != old->user || now.group != old->group) &&
        fchown(to, old->user, old->group) != 0)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's owner");
    TRY(cf_linux_copy_extended_attributes(from, to, error));
    if (fchmod(to, old->permissions) != 0 && now.permissions != old->permissions)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's mode");
    if (copy_times(old, to) != 0)
        return FAIL_SYSTEM(error, errno, "cannot keep the file's time");
    return CUFLAC_OK;
}
