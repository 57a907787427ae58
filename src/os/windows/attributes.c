/* Copies times, marks such as read-only, access lists and alternate data streams. */
#include "os/attributes.h"

#include "os/windows/win32.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KEPT_MARKS = FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM |
                 FILE_ATTRIBUTE_NOT_CONTENT_INDEXED,
    MAX_DESCRIPTOR = 65 << 10, /* an access list has 64 KiB at most */
    MAX_STREAM = 64 << 20
};

/* A new file has the permissions of its folder. What is 0 in `basic` stays as it is. */
cuflac_status cf_copy_time_and_mode(const struct file_info *old, file_handle to,
                                    struct error *error)
{
    FILE_BASIC_INFO basic = {.LastAccessTime = cf_win_time(old->read),
                             .LastWriteTime = cf_win_time(old->written)};
    BOOL is_set = SetFileInformationByHandle(handle_of(to), FileBasicInfo, &basic, sizeof basic);
    return cf_check(error, cf_win_check(is_set), "cannot set the output's time");
}

/* Mostly both files have their folder's, and then no right to change it is needed. */
static int copy_access_list(file_handle from, file_handle to)
{
    char *old = calloc(2, MAX_DESCRIPTOR);
    if (!old)
        return ENOMEM;
    char *now = old + MAX_DESCRIPTOR;
    DWORD what = DACL_SECURITY_INFORMATION, size;
    file_handle owner = NO_FILE;
    int failure = 0;
    /* FAT has none. */
    if (GetKernelObjectSecurity(handle_of(from), what, old, MAX_DESCRIPTOR, &size) &&
        GetKernelObjectSecurity(handle_of(to), what, now, MAX_DESCRIPTOR, &size) &&
        memcmp(old, now, MAX_DESCRIPTOR) != 0 &&
        !(failure = cf_win_reopen(to, WRITE_DAC, SHARE_ALL, &owner)))
        failure = cf_win_check(SetKernelObjectSecurity(handle_of(owner), what, old));
    cf_file_close(owner);
    free(old);
    return failure;
}

/* `name` is like ":Zone.Identifier:$DATA", in which a browser notes a download. */
static int copy_stream(const struct staged *staged, const char *name)
{
    char path[2 * MAX_PATH_SIZE], *data;
    size_t size;
    file_handle file = NO_FILE;
    snprintf(path, sizeof path, "%s%s", staged->path, name);
    int failure = cf_read_all(path, MAX_STREAM, &data, &size);
    snprintf(path, sizeof path, "%s%s", staged->temporary, name);
    failure =
        failure ? failure : cf_win_open(path, GENERIC_WRITE, SHARE_ALL, CREATE_ALWAYS, 0, &file);
    failure = failure ? failure : cf_file_write_at(file, 0, data, size);
    cf_file_close(file);
    free(data);
    return failure;
}

static int copy_streams(const struct staged *staged)
{
    wchar_t path[MAX_PATH_SIZE];
    char name[MAX_PATH_SIZE];
    WIN32_FIND_STREAM_DATA found;
    int failure = cf_win_path(staged->path, path);
    HANDLE search =
        failure ? INVALID_HANDLE_VALUE : FindFirstStreamW(path, FindStreamInfoStandard, &found, 0);
    if (search == INVALID_HANDLE_VALUE) /* the disk has no such streams */
        return failure;
    do
        if (!(failure = cf_win_to_utf8(found.cStreamName, name)) && strcmp(name, "::$DATA") != 0)
            failure = copy_stream(staged, name);
    while (!failure && FindNextStreamW(search, &found));
    FindClose(search);
    return failure;
}

cuflac_status cf_copy_all_attributes(file_handle from, const struct file_info *old,
                                     const struct staged *staged, struct error *error)
{
    /* In this order: a read-only file takes no streams, and a stream moves the time. */
    TRY(cf_check(error, copy_streams(staged), "cannot keep the file's alternate data streams"));
    TRY(cf_check(error, copy_access_list(from, staged->file),
                 "cannot keep the file's access list"));

    FILE_BASIC_INFO basic;
    BOOL is_read =
        GetFileInformationByHandleEx(handle_of(from), FileBasicInfo, &basic, sizeof basic);
    basic.ChangeTime.QuadPart = 0;
    basic.LastAccessTime = cf_win_time(old->read);
    basic.FileAttributes = (old->permissions & KEPT_MARKS) | FILE_ATTRIBUTE_ARCHIVE;
    return cf_check(
        error,
        cf_win_check(is_read && SetFileInformationByHandle(handle_of(staged->file), FileBasicInfo,
                                                           &basic, sizeof basic)),
        "cannot keep the file's times and attributes");
}
