/* Copies times, marks such as read-only, compression, access lists and alternate data streams. */
#include "os/attributes.h"

#include "os/windows/win32.h"

#include <aclapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <winioctl.h>

enum {
    KEPT_MARKS = FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM |
                 FILE_ATTRIBUTE_NOT_CONTENT_INDEXED,
    MAX_STREAM = 64 << 20
};

/* FAT has the years 1980 to 2107, in local time. These limits leave a day for the time zone. */
static LARGE_INTEGER nearest_fat_time(struct timespec time)
{
    const struct timespec first = {315619200, 0}, last = {4354732800, 0};
    return cf_win_time(is_later(first, time) ? first : is_later(time, last) ? last : time);
}

static int set_basic_info(file_handle file, FILE_BASIC_INFO basic)
{
    return cf_win_check(
        SetFileInformationByHandle(handle_of(file), FileBasicInfo, &basic, sizeof basic));
}

/* A new file has the permissions of its folder. What is 0 in `basic` stays as it is. */
cuflac_status cf_copy_time_and_mode(const struct file_info *old, file_handle to,
                                    struct error *error)
{
    int failure = set_basic_info(to, (FILE_BASIC_INFO){.LastAccessTime = cf_win_time(old->read),
                                                       .LastWriteTime = cf_win_time(old->written)});
    if (failure == -ERROR_INVALID_PARAMETER)
        failure =
            set_basic_info(to, (FILE_BASIC_INFO){.LastAccessTime = nearest_fat_time(old->read),
                                                 .LastWriteTime = nearest_fat_time(old->written)});
    return cf_check(error, failure, "cannot set the output's time");
}

/* Whether the file's disk has a feature such as FILE_PERSISTENT_ACLS. True if it will not say. */
static bool disk_may_have(file_handle file, DWORD feature)
{
    DWORD features;
    return !GetVolumeInformationByHandleW(handle_of(file), NULL, 0, NULL, NULL, &features, NULL,
                                          0) ||
           features & feature;
}

struct access_list {
    PSECURITY_DESCRIPTOR descriptor; /* holds the entries, and is freed with LocalFree */
    ACL *entries;                    /* null if everybody may do everything */
    bool inherits;                   /* from the folder */
};

/* The security functions return their error code, and do not set it as the last error. */
static int check_code(DWORD code)
{
    SetLastError(code);
    return cf_win_check(code == ERROR_SUCCESS);
}

static int read_access_list(file_handle file, struct access_list *list)
{
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision;
    int failure =
        check_code(GetSecurityInfo(handle_of(file), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                   NULL, &list->entries, NULL, &list->descriptor));
    if (!failure)
        failure = cf_win_check(GetSecurityDescriptorControl(list->descriptor, &control, &revision));
    list->inherits = !(control & SE_DACL_PROTECTED);
    return failure;
}

static int write_access_list(file_handle file, const struct access_list *list)
{
    DWORD what = DACL_SECURITY_INFORMATION | (list->inherits ? UNPROTECTED_DACL_SECURITY_INFORMATION
                                                             : PROTECTED_DACL_SECURITY_INFORMATION);
    file_handle owner;
    int failure = cf_win_reopen(file, READ_CONTROL | WRITE_DAC, SHARE_ALL, &owner);
    if (!failure)
        failure = check_code(SetSecurityInfo(handle_of(owner), SE_FILE_OBJECT, what, NULL, NULL,
                                             list->entries, NULL));
    cf_file_close(owner);
    return failure;
}

static bool same_access_list(const struct access_list *a, const struct access_list *b)
{
    if (a->inherits != b->inherits)
        return false;
    if (!a->entries || !b->entries)
        return a->entries == b->entries;
    return a->entries->AclSize == b->entries->AclSize &&
           memcmp(a->entries, b->entries, a->entries->AclSize) == 0;
}

/* Usually both files have their folder's list, and then no right to change it is needed. */
static int copy_access_list(file_handle from, file_handle to)
{
    struct access_list old = {0}, now = {0};
    int failure = read_access_list(from, &old);
    failure = failure ? failure : read_access_list(to, &now);
    if (!failure && !same_access_list(&old, &now))
        failure = write_access_list(to, &old);
    LocalFree(old.descriptor);
    LocalFree(now.descriptor);
    return failure;
}

static int set_compression(file_handle file, bool compresses)
{
    USHORT format = compresses ? COMPRESSION_FORMAT_DEFAULT : COMPRESSION_FORMAT_NONE;
    DWORD unused;
    return cf_win_check(DeviceIoControl(handle_of(file), FSCTL_SET_COMPRESSION, &format,
                                        sizeof format, NULL, 0, &unused, NULL));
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
    if (search == INVALID_HANDLE_VALUE)
        return failure ? failure : cf_win_check(GetLastError() == ERROR_HANDLE_EOF);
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
    file_handle to = staged->file;
    struct file_info now;
    TRY(cf_check(error, cf_file_info(to, &now), "cannot examine the output"));
    /* cf_staged_create asks for encryption, which cannot be added to an open file. */
    if (old->permissions & ~now.permissions & FILE_ATTRIBUTE_ENCRYPTED)
        return FAIL_SYSTEM(error, 0, "cannot keep the file's encryption");
    if ((old->permissions ^ now.permissions) & FILE_ATTRIBUTE_COMPRESSED)
        TRY(cf_check(error, set_compression(to, old->permissions & FILE_ATTRIBUTE_COMPRESSED),
                     "cannot keep the file's compression"));

    /* In this order: a read-only file takes no streams, and a stream moves the time. */
    if (disk_may_have(from, FILE_NAMED_STREAMS))
        TRY(cf_check(error, copy_streams(staged), "cannot keep the file's alternate data streams"));
    if (disk_may_have(from, FILE_PERSISTENT_ACLS))
        TRY(cf_check(error, copy_access_list(from, to), "cannot keep the file's access list"));

    FILE_BASIC_INFO basic;
    int failure = cf_win_check(
        GetFileInformationByHandleEx(handle_of(from), FileBasicInfo, &basic, sizeof basic));
    basic.ChangeTime.QuadPart = 0;
    basic.LastAccessTime = cf_win_time(old->read);
    basic.FileAttributes = (old->permissions & KEPT_MARKS) | FILE_ATTRIBUTE_ARCHIVE;
    return cf_check(error, failure ? failure : set_basic_info(to, basic),
                    "cannot keep the file's times and attributes");
}
