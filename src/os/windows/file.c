/* Files by handle. Each is opened so that others may still write, rename and delete it. */
#include "os/windows/win32.h"

#include "base/hash.h"

#include <wchar.h>
#include <winternl.h>

enum {
    MAX_TRANSFER = 16 << 20,
    TICKS_A_SECOND = 10000000
};

static const int64_t seconds_before_1970 = 11644473600;

static struct timespec time_of(LARGE_INTEGER ticks)
{
    return (struct timespec){ticks.QuadPart / TICKS_A_SECOND - seconds_before_1970,
                             (long)(ticks.QuadPart % TICKS_A_SECOND * 100)};
}

LARGE_INTEGER cf_win_time(struct timespec time)
{
    return (LARGE_INTEGER){.QuadPart = (time.tv_sec + seconds_before_1970) * TICKS_A_SECOND +
                                       time.tv_nsec / 100};
}

/* A symbolic link or a junction, but not a file that lies in the cloud or is compressed. */
static bool is_link(HANDLE handle, DWORD marks)
{
    FILE_ATTRIBUTE_TAG_INFO tag;
    return marks & FILE_ATTRIBUTE_REPARSE_POINT &&
           GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

/* A disk that has no number for a file gives all zeros or all ones. */
static bool is_number(uint64_t low, uint64_t high)
{
    return (low | high) != 0 && (low & high) != UINT64_MAX;
}

/*
 * ReFS needs 128 bits to tell its files apart, and FAT has only the older call, for 64. Some
 * network and cloud drives do not number their files, so there the path has to serve.
 */
static struct file_id id_of(HANDLE handle)
{
    FILE_ID_INFO wide;
    uint64_t halves[2] = {0};
    if (GetFileInformationByHandleEx(handle, FileIdInfo, &wide, sizeof wide))
        memcpy(halves, &wide.FileId, sizeof halves);
    if (is_number(halves[0], halves[1]))
        return (struct file_id){wide.VolumeSerialNumber,
                                hash_bytes(HASH_START, halves, sizeof halves)};
    BY_HANDLE_FILE_INFORMATION found;
    if (GetFileInformationByHandle(handle, &found)) {
        uint64_t number = (uint64_t)found.nFileIndexHigh << 32 | found.nFileIndexLow;
        if (is_number(number, number))
            return (struct file_id){found.dwVolumeSerialNumber, number};
    }
    wchar_t path[MAX_PATH_SIZE] = L"";
    GetFinalPathNameByHandleW(handle, path, MAX_PATH_SIZE, FILE_NAME_OPENED | VOLUME_NAME_NT);
    return (struct file_id){0, hash_bytes(HASH_START, path, wcslen(path) * sizeof *path)};
}

static int describe(HANDLE handle, bool may_be_link, struct file_info *info)
{
    DWORD type = GetFileType(handle);
    *info = (struct file_info){0};
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) {
        info->kind = type == FILE_TYPE_PIPE ? FILE_PIPE : FILE_DEVICE;
        info->id = (struct file_id){UINT64_MAX, (uintptr_t)handle};
        return 0;
    }
    FILE_BASIC_INFO basic;
    FILE_STANDARD_INFO extent;
    if (!GetFileInformationByHandleEx(handle, FileBasicInfo, &basic, sizeof basic) ||
        !GetFileInformationByHandleEx(handle, FileStandardInfo, &extent, sizeof extent))
        return cf_win_check(FALSE);
    *info = (struct file_info){
        .kind = may_be_link && is_link(handle, basic.FileAttributes) ? FILE_LINK
                : basic.FileAttributes & FILE_ATTRIBUTE_DIRECTORY    ? FILE_FOLDER
                                                                     : FILE_REGULAR,
        .id = id_of(handle),
        .size = (uint64_t)extent.EndOfFile.QuadPart,
        .names = extent.NumberOfLinks,
        .read = time_of(basic.LastAccessTime),
        .written = time_of(basic.LastWriteTime),
        .changed = time_of(basic.ChangeTime),
        .permissions = basic.FileAttributes,
    };
    return 0;
}

int cf_file_info(file_handle file, struct file_info *info)
{
    return describe(handle_of(file), false, info);
}

static int describe_path(const char *path, bool follows, struct file_info *info)
{
    /* A named pipe is not opened, since its server would take that for a client. */
    wchar_t wide[MAX_PATH_SIZE];
    *info = (struct file_info){0};
    if (cf_win_path(path, wide) == 0 && wide[2] == '.') {
        info->kind = _wcsnicmp(wide + 4, L"pipe\\", 5) == 0 ? FILE_PIPE : FILE_DEVICE;
        return 0;
    }
    file_handle file;
    int failure = open_to_ask(path, follows ? 0 : FILE_FLAG_OPEN_REPARSE_POINT, &file);
    failure = failure ? failure : describe(handle_of(file), !follows, info);
    cf_file_close(file);
    return failure;
}

int cf_path_info(const char *path, struct file_info *info)
{
    return describe_path(path, true, info);
}

int cf_link_info(const char *path, struct file_info *info)
{
    return describe_path(path, false, info);
}

int cf_file_open(const char *path, file_handle *file)
{
    return cf_win_open(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS,
                       file);
}

int cf_file_open_scratch(file_handle *file)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    *file = NO_FILE;
    if (GetTempPathW(ARRAYSIZE(folder), folder) && GetTempFileNameW(folder, L"cuf", 0, path))
        *file = HandleToLong(CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                                         FILE_FLAG_DELETE_ON_CLOSE, NULL));
    return cf_win_check(*file != NO_FILE);
}

int cf_file_close(file_handle file)
{
    return cf_win_check(file == NO_FILE || CloseHandle(handle_of(file)));
}

static OVERLAPPED place_at(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

int cf_file_read_at(file_handle file, uint64_t offset, void *to, size_t size, size_t *count)
{
    *count = 0;
    for (DWORD got = 1; *count < size && got > 0; *count += got) {
        OVERLAPPED place = place_at(offset + *count);
        if (!ReadFile(handle_of(file), (char *)to + *count, (DWORD)min(size - *count, MAX_TRANSFER),
                      &got, &place))
            return cf_win_check(GetLastError() == ERROR_HANDLE_EOF);
    }
    return 0;
}

int cf_file_write_at(file_handle file, uint64_t offset, const void *data, size_t size)
{
    DWORD put;
    for (size_t done = 0; done < size; done += put) {
        OVERLAPPED place = place_at(offset + done);
        if (!WriteFile(handle_of(file), (const char *)data + done,
                       (DWORD)min(size - done, MAX_TRANSFER), &put, &place))
            return cf_win_check(FALSE);
        if (put == 0)
            return ENOSPC;
    }
    return 0;
}

int cf_file_position(file_handle file, uint64_t *position)
{
    LARGE_INTEGER found = {0};
    int failure =
        cf_win_check(SetFilePointerEx(handle_of(file), (LARGE_INTEGER){0}, &found, FILE_CURRENT));
    *position = (uint64_t)found.QuadPart;
    return failure;
}

int cf_file_seek(file_handle file, uint64_t position)
{
    LARGE_INTEGER to = {.QuadPart = (int64_t)position};
    return cf_win_check(SetFilePointerEx(handle_of(file), to, NULL, FILE_BEGIN));
}

int cf_file_truncate(file_handle file, uint64_t size)
{
    int failure = cf_file_seek(file, size);
    return failure ? failure : cf_win_check(SetEndOfFile(handle_of(file)));
}

/* Such a handle has the right to append, but not the right to write. */
bool cf_file_appends(file_handle file)
{
    PUBLIC_OBJECT_BASIC_INFORMATION rights;
    return NtQueryObject(handle_of(file), ObjectBasicInformation, &rights, sizeof rights, NULL) <
               0 ||
           !(rights.GrantedAccess & FILE_WRITE_DATA);
}

bool cf_file_is_terminal(file_handle file)
{
    DWORD mode;
    return GetConsoleMode(handle_of(file), &mode);
}

/* Windows reports nothing on closing, so what a network disk holds back is written now. */
int cf_file_check_writes(file_handle file)
{
    FILE_REMOTE_PROTOCOL_INFO remote;
    bool is_remote = GetFileInformationByHandleEx(handle_of(file), FileRemoteProtocolInfo, &remote,
                                                  sizeof remote);
    return is_remote ? cf_file_sync(file) : 0;
}

int cf_file_sync(file_handle file)
{
    int failure = cf_win_check(FlushFileBuffers(handle_of(file)));
    if (failure != EACCES)
        return failure;
    /* Only a handle that may write can flush. */
    file_handle writer;
    failure = cf_win_reopen(file, GENERIC_WRITE, SHARE_ALL, &writer);
    failure = failure ? failure : cf_win_check(FlushFileBuffers(handle_of(writer)));
    cf_file_close(writer);
    return failure;
}

uint64_t cf_open_file_limit(void)
{
    return UINT64_MAX;
}

/* A reader who will not share the file with writers is refused while there is one. */
bool cf_file_has_writer(file_handle file)
{
    file_handle reader;
    int failure = cf_win_reopen(file, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, &reader);
    cf_file_close(reader);
    return failure == EBUSY;
}

/* A volume's serial number does not lead to its disk, so reading ahead is left to Windows. */
bool cf_disk_spins(uint64_t disk)
{
    (void)disk;
    return false;
}

void cf_file_prefetch(file_handle file, uint64_t start, uint64_t end)
{
    (void)file, (void)start, (void)end;
}
