/* Files by handle, in plain POSIX. */
#include "os/file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PREFETCH_STEP = 128 << 10 /* the kernel cuts a larger request to its read-ahead size */
};

const char *cf_failure_text(int failure, char room[MAX_FAILURE_TEXT])
{
    snprintf(room, MAX_FAILURE_TEXT, "%s", strerror(failure));
    return room;
}

static enum file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return FILE_REGULAR;
    if (S_ISDIR(mode))
        return FILE_FOLDER;
    if (S_ISLNK(mode))
        return FILE_LINK;
    return S_ISFIFO(mode) || S_ISSOCK(mode) ? FILE_PIPE : FILE_DEVICE;
}

/* `result` is that of the call which filled in `found`. */
static int describe(int result, const struct stat *found, struct file_info *info)
{
    *info = (struct file_info){0};
    if (result != 0)
        return errno;
    *info = (struct file_info){
        .kind = kind_of(found->st_mode),
        .id = {found->st_dev, found->st_ino},
        .size = (uint64_t)found->st_size,
        .names = found->st_nlink,
        .read = found->st_atim,
        .written = found->st_mtim,
        .changed = found->st_ctim,
        .permissions = found->st_mode & 07777,
        .user = found->st_uid,
        .group = found->st_gid,
    };
    return 0;
}

int cf_file_info(file_handle file, struct file_info *info)
{
    struct stat found;
    return describe(fstat(file, &found), &found, info);
}

int cf_path_info(const char *path, struct file_info *info)
{
    struct stat found;
    return describe(stat(path, &found), &found, info);
}

int cf_link_info(const char *path, struct file_info *info)
{
    struct stat found;
    return describe(lstat(path, &found), &found, info);
}

int cf_file_open(const char *path, file_handle *file)
{
    /* Without O_NONBLOCK, opening a named pipe would wait where nothing can cancel it. */
    *file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return *file < 0 ? errno : 0;
}

int cf_file_open_scratch(file_handle *file)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cuflac-XXXXXX", folder && *folder ? folder : "/tmp");
    *file = mkostemp(path, O_CLOEXEC);
    if (*file == NO_FILE)
        return errno;
    unlink(path);
    return 0;
}

int cf_file_close(file_handle file)
{
    return file != NO_FILE && close(file) != 0 ? errno : 0;
}

int cf_file_read_at(file_handle file, uint64_t offset, void *to, size_t size, size_t *count)
{
    for (*count = 0; *count < size;) {
        ssize_t got = pread(file, (char *)to + *count, size - *count, (off_t)(offset + *count));
        if (got == 0)
            break;
        if (got > 0)
            *count += (size_t)got;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int cf_file_write_at(file_handle file, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(file, (const char *)data + done, size - done, (off_t)(offset + done));
        if (put == 0)
            return ENOSPC;
        if (put > 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int cf_file_position(file_handle file, uint64_t *position)
{
    off_t found = lseek(file, 0, SEEK_CUR);
    *position = found < 0 ? 0 : (uint64_t)found;
    return found < 0 ? errno : 0;
}

int cf_file_seek(file_handle file, uint64_t position)
{
    return lseek(file, (off_t)position, SEEK_SET) < 0 ? errno : 0;
}

int cf_file_truncate(file_handle file, uint64_t size)
{
    return ftruncate(file, (off_t)size) != 0 ? errno : 0;
}

bool cf_file_appends(file_handle file)
{
    return fcntl(file, F_GETFL) & O_APPEND;
}

bool cf_file_is_terminal(file_handle file)
{
    return isatty(file);
}

int cf_file_check_writes(file_handle file)
{
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return copy < 0 || close(copy) != 0 ? errno : 0;
}

int cf_file_sync(file_handle file)
{
    return fsync(file) != 0 ? errno : 0;
}

void cf_file_prefetch(file_handle file, uint64_t start, uint64_t end)
{
    for (; start < end; start += PREFETCH_STEP)
        posix_fadvise(file, (off_t)start, PREFETCH_STEP, POSIX_FADV_WILLNEED);
    /* Waits for the last byte. The real read will report any error. */
    char last;
    size_t count;
    cf_file_read_at(file, end - 1, &last, 1, &count);
}

uint64_t cf_open_file_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}
