/*
 * Wine has no FAT, NTFS or ReFS. So this program compiles cuflac's code for them against stand-ins
 * for a few system calls, which answer as Microsoft's documentation says that those disks do.
 */
#include "os/windows/win32.h"

#include <aclapi.h>
#include <assert.h>
#include <winioctl.h>

static struct {
    bool is_fat, encrypts, refuses_lists;
    uint64_t id[2];    /* low and high */
    HANDLE old;        /* the file that is replaced */
    DWORD marks[2];    /* of the new file, and of the old one */
    DWORD list_change; /* what SetSecurityInfo was asked to set */
} disk;

static BOOL fail(DWORD code)
{
    SetLastError(code);
    return FALSE;
}

static BOOL get_info(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *info, DWORD size)
{
    if (kind == FileIdInfo) {
        ((FILE_ID_INFO *)info)->VolumeSerialNumber = 1;
        memcpy(&((FILE_ID_INFO *)info)->FileId, disk.id, sizeof disk.id);
        return !disk.is_fat || fail(ERROR_INVALID_PARAMETER);
    }
    BOOL is_read = GetFileInformationByHandleEx(file, kind, info, size);
    if (kind == FileBasicInfo) /* only the new file is ever open for writing */
        ((FILE_BASIC_INFO *)info)->FileAttributes |=
            disk.marks[cf_file_appends(HandleToLong(file))];
    return is_read;
}

static BOOL get_old_info(HANDLE file, BY_HANDLE_FILE_INFORMATION *info)
{
    BOOL is_read = GetFileInformationByHandle(file, info);
    info->nFileIndexLow = (DWORD)disk.id[0];
    info->nFileIndexHigh = (DWORD)(disk.id[0] >> 32);
    return is_read;
}

static BOOL set_info(HANDLE file, FILE_INFO_BY_HANDLE_CLASS kind, void *info, DWORD size)
{
    const int64_t year_1980 = cf_win_time((struct timespec){315532800, 0}).QuadPart;
    if (disk.is_fat && kind == FileBasicInfo &&
        ((FILE_BASIC_INFO *)info)->LastWriteTime.QuadPart < year_1980)
        return fail(ERROR_INVALID_PARAMETER);
    return SetFileInformationByHandle(file, kind, info, size);
}

static BOOL get_features(HANDLE file, DWORD *features)
{
    assert(file == disk.old);
    *features = disk.is_fat ? 0 : FILE_PERSISTENT_ACLS;
    return TRUE;
}

/* The old file's list is empty and does not inherit. The new file has none. */
static DWORD get_list(HANDLE file, ACL **entries, PSECURITY_DESCRIPTOR *descriptor)
{
    static ACL empty = {.AclRevision = ACL_REVISION, .AclSize = sizeof empty};
    if (disk.is_fat || disk.refuses_lists)
        return disk.is_fat ? ERROR_NOT_SUPPORTED : ERROR_ACCESS_DENIED;
    SECURITY_DESCRIPTOR *made = *descriptor = LocalAlloc(LPTR, sizeof *made);
    made->Revision = SECURITY_DESCRIPTOR_REVISION;
    made->Control = file == disk.old ? SE_DACL_PROTECTED : 0;
    *entries = file == disk.old ? &empty : NULL;
    return ERROR_SUCCESS;
}

static BOOL control(HANDLE file, DWORD code, const USHORT *format)
{
    assert(file != disk.old && code == FSCTL_SET_COMPRESSION);
    disk.marks[0] = *format == COMPRESSION_FORMAT_NONE ? 0 : FILE_ATTRIBUTE_COMPRESSED;
    return TRUE;
}

static int open_file(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags,
                     file_handle *file)
{
    if (disposition == CREATE_NEW && disk.encrypts)
        disk.marks[0] = flags & FILE_ATTRIBUTE_ENCRYPTED;
    return cf_win_open(path, access, sharing, disposition, flags, file);
}

#define GetFileInformationByHandleEx get_info
#define GetFileInformationByHandle get_old_info
#define SetFileInformationByHandle set_info
#define GetVolumeInformationByHandleW(file, a, b, c, d, features, ...) get_features(file, features)
#define GetSecurityInfo(file, a, b, c, d, entries, e, descriptor)                                  \
    get_list(file, entries, descriptor)
#define SetSecurityInfo(file, type, what, ...) (disk.list_change = (what), ERROR_SUCCESS)
#define DeviceIoControl(file, code, format, ...) control(file, code, format)
#define cf_win_open open_file
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "os/windows/attributes.c"
#include "os/windows/file.c"
#include "os/windows/staged.c"
/* NOLINTEND(bugprone-suspicious-include) */

static struct error error;
static struct file_info made;

/* Gives a new file the attributes of "old", or only the times, and describes the result in `made`.
 */
static cuflac_status succeed_old(const struct file_info *times)
{
    struct staged staged = {.path = "old"};
    struct file_info old = {0};
    file_handle from;
    assert(cf_file_open("old", &from) == 0 && cf_file_info(from, &old) == 0);
    disk.old = handle_of(from);
    assert(cf_staged_create(&staged, true, false, &error) == CUFLAC_OK);
    cuflac_status status = times ? cf_copy_time_and_mode(times, staged.file, &error)
                                 : cf_copy_all_attributes(from, &old, &staged, &error);
    assert(cf_file_info(staged.file, &made) == 0);
    cf_staged_discard(&staged);
    cf_file_close(staged.file);
    cf_file_close(from);
    return status;
}

static void test_times(void)
{
    const struct file_info in_1975 = {.read = {157766400, 0}, .written = {157766400, 0}};
    assert(succeed_old(&in_1975) == CUFLAC_OK && same_time(made.written, in_1975.written));
    disk.is_fat = true;
    assert(succeed_old(&in_1975) == CUFLAC_OK);
    assert(gmtime(&made.written.tv_sec)->tm_year == 80);
}

static void test_access_lists(void)
{
    assert(succeed_old(NULL) == CUFLAC_OK);
    assert(disk.list_change == (DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION));
    disk.refuses_lists = true;
    assert(succeed_old(NULL) != CUFLAC_OK && strstr(error.message, "access list"));
    disk.is_fat = true;
    assert(succeed_old(NULL) == CUFLAC_OK);
}

static void test_encryption(void)
{
    disk.marks[1] = FILE_ATTRIBUTE_ENCRYPTED;
    assert(succeed_old(NULL) != CUFLAC_OK && strstr(error.message, "encryption"));
    disk.encrypts = true;
    assert(succeed_old(NULL) == CUFLAC_OK && made.permissions & FILE_ATTRIBUTE_ENCRYPTED);
}

static void test_compression(void)
{
    disk.marks[1] = FILE_ATTRIBUTE_COMPRESSED;
    assert(succeed_old(NULL) == CUFLAC_OK && made.permissions & FILE_ATTRIBUTE_COMPRESSED);
    disk.marks[1] = 0;
    assert(succeed_old(NULL) == CUFLAC_OK && !(made.permissions & FILE_ATTRIBUTE_COMPRESSED));
}

static struct file_id id_with(const char *path, uint64_t low, uint64_t high)
{
    struct file_info info;
    disk.id[0] = low;
    disk.id[1] = high;
    assert(cf_path_info(path, &info) == 0);
    return info.id;
}

static void test_ids(void)
{
    assert(same_id(id_with("old", 1, 2), id_with("other", 1, 2)));
    assert(!same_id(id_with("old", 1, 2), id_with("other", 1, 3)));
    for (int is_fat = 0; is_fat < 2; is_fat++) {
        disk.is_fat = is_fat;
        assert(same_id(id_with("old", 1, 0), id_with("other", 1, 0)));
        assert(!same_id(id_with("old", 0, 0), id_with("other", 0, 0)));
        assert(!same_id(id_with("old", -1, -1), id_with("other", -1, -1)));
        assert(same_id(id_with("old", -1, -1), id_with("old", -1, -1)));
    }
}

int main(void)
{
    void (*const tests[])(void) = {test_times, test_access_lists, test_encryption, test_compression,
                                   test_ids};
    fclose(fopen("old", "w"));
    fclose(fopen("other", "w"));
    for (size_t i = 0; i < ARRAYSIZE(tests); i++) {
        memset(&disk, 0, sizeof disk);
        tests[i]();
    }
    return 0;
}
