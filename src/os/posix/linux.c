/* Linux's extras for files. The second half stands in for them on any other POSIX system. */
#include "os/posix/linux.h"

#if defined(__linux__) && !defined(CUFLAC_PLAIN_POSIX)

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* These are parts of the kernel's interface that musl, or headers from before 2022, do not name. */
#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE 1
#define renameat2(...) syscall(SYS_renameat2, __VA_ARGS__)
#endif
enum {
    MAX_ATTRIBUTE_SIZE = 64 << 10 /* XATTR_SIZE_MAX and XATTR_LIST_MAX */
};
static const uint32_t nfs_type = 0x6969, cifs_type = 0xFF534D42, smb2_type = 0xFE534D42;

void cf_linux_enlarge_pipe(file_handle file, int capacity)
{
    (void)fcntl(file, F_SETPIPE_SZ, capacity);
}

file_handle cf_linux_open_unnamed(const char *folder, unsigned mode)
{
    /* Without /proc, there may be no way to name it. */
    static atomic_bool has_proc;
    if (!atomic_load(&has_proc) && access("/proc/self", F_OK) != 0)
        return NO_FILE;
    atomic_store(&has_proc, true);
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

int cf_linux_name(file_handle file, const char *path)
{
    /* Before Linux 6.10, the direct way needs a privilege. */
    if (linkat(file, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0)
        return 0;
    if (errno != ENOENT && errno != EPERM && errno != EINVAL)
        return errno;
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

int cf_linux_rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    return errno == EINVAL || errno == EOPNOTSUPP ? ENOSYS : errno;
}

struct attribute_buffers {
    char names[MAX_ATTRIBUTE_SIZE];
    char value[MAX_ATTRIBUTE_SIZE], present[MAX_ATTRIBUTE_SIZE];
};

static bool copy_attribute(int from, int to, const char *name, struct attribute_buffers *buffers)
{
    ssize_t size = fgetxattr(from, name, buffers->value, sizeof buffers->value);
    if (size < 0)
        return false;
    /* A security label is often there already, and setting it may need a privilege. */
    if (fgetxattr(to, name, buffers->present, sizeof buffers->present) == size &&
        memcmp(buffers->value, buffers->present, (size_t)size) == 0)
        return true;
    return fsetxattr(to, name, buffers->value, (size_t)size, 0) == 0;
}

cuflac_status cf_linux_copy_extended_attributes(file_handle from, file_handle to,
                                                struct error *error)
{
    /* The new file may have inherited an access list that the old one does not have. */
    fremovexattr(to, "system.posix_acl_access");

    struct attribute_buffers *buffers = malloc(sizeof *buffers);
    if (!buffers)
        return FAIL_MEMORY(error);
    cuflac_status status = CUFLAC_OK;
    ssize_t size = flistxattr(from, buffers->names, sizeof buffers->names);
    if (size < 0 && errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS)
        status = FAIL_SYSTEM(error, errno, "cannot list the extended attributes");
    for (ssize_t at = 0; at < size && status == CUFLAC_OK;) {
        const char *name = buffers->names + at;
        if (!copy_attribute(from, to, name, buffers))
            status = FAIL_SYSTEM(error, errno, "cannot keep the extended attribute %.255s", name);
        at += (ssize_t)strlen(name) + 1;
    }
    free(buffers);
    return status;
}

bool cf_linux_is_remote(file_handle file)
{
    struct statfs disk;
    uint32_t type = fstatfs(file, &disk) == 0 ? (uint32_t)disk.f_type : 0;
    return type == nfs_type || type == cifs_type || type == smb2_type;
}

/*
 * The kernel refuses a read lease while a writer has the file. A writer that comes while we hold
 * the lease causes a signal, so we choose one that is ignored by default. NFS and SMB also refuse a
 * lease whenever their server has granted none.
 */
bool cf_file_has_writer(file_handle file)
{
    if (fcntl(file, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(file, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN && !cf_linux_is_remote(file);
    fcntl(file, F_SETLEASE, F_UNLCK);
    return false;
}

bool cf_disk_spins(uint64_t disk)
{
    /* Network, RAM and pooled disks have no one device. A partition's queue is its disk's. */
    static const char *const queues[] = {"queue", "../queue"};
    for (size_t i = 0; major(disk) != 0 && i < sizeof queues / sizeof *queues; i++) {
        char path[80], flag;
        snprintf(path, sizeof path, "/sys/dev/block/%u:%u/%s/rotational", major(disk), minor(disk),
                 queues[i]);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file >= 0) {
            bool rotational = read(file, &flag, 1) == 1 && flag == '1';
            close(file);
            return rotational;
        }
    }
    return false;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
void cf_linux_enlarge_pipe(file_handle file, int capacity) {}
file_handle cf_linux_open_unnamed(const char *folder, unsigned mode) { return NO_FILE; }
int cf_linux_name(file_handle file, const char *path) { return ENOSYS; }
int cf_linux_rename_unless_taken(const char *from, const char *to) { return ENOSYS; }
cuflac_status cf_linux_copy_extended_attributes(file_handle from, file_handle to,
                                                struct error *error) { return CUFLAC_OK; }
bool cf_linux_is_remote(file_handle file) { return false; }
bool cf_file_has_writer(file_handle file) { return false; }
bool cf_disk_spins(uint64_t disk) { return false; }
/* clang-format on */

#endif
