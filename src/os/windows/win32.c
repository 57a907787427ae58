/* Converts failures and paths, and opens files. */
#include "os/windows/win32.h"

#include "os/names.h"

#include <stdio.h>
#include <wchar.h>

/* The failures that callers tell apart, or that errno has better words for. */
static const struct {
    DWORD code;
    int failure;
} failures[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT},
    {ERROR_PATH_NOT_FOUND, ENOENT},
    {ERROR_FILE_EXISTS, EEXIST},
    {ERROR_ALREADY_EXISTS, EEXIST},
    {ERROR_ACCESS_DENIED, EACCES},
    {ERROR_SHARING_VIOLATION, EBUSY},
    {ERROR_DISK_FULL, ENOSPC},
    {ERROR_HANDLE_DISK_FULL, ENOSPC},
    {ERROR_BROKEN_PIPE, EPIPE},
    {ERROR_NO_DATA, EPIPE},
    {ERROR_OPERATION_ABORTED, ECANCELED},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
};

int cf_win_check(BOOL succeeded)
{
    if (succeeded)
        return 0;
    DWORD code = GetLastError();
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++)
        if (failures[i].code == code)
            return failures[i].failure;
    return code > 0 && code <= 0xFFFF ? -(int)code : EIO;
}

const char *cf_failure_text(int failure, char room[MAX_FAILURE_TEXT])
{
    wchar_t wide[MAX_FAILURE_TEXT];
    char text[MAX_PATH_SIZE];
    if (failure >= 0)
        strcpy(text, failure == EBUSY ? "Another program has it open" : strerror(failure));
    else if (!FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL,
                             (DWORD)-failure, 0, wide, MAX_FAILURE_TEXT, NULL) ||
             cf_win_to_utf8(wide, text) != 0)
        snprintf(text, sizeof text, "Windows error %d", -failure);
    snprintf(room, MAX_FAILURE_TEXT, "%.*s", (int)strcspn(text, ".\r\n"), text);
    return room;
}

int cf_win_to_utf8(const wchar_t *wide, char text[MAX_PATH_SIZE])
{
    return cf_win_check(WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, MAX_PATH_SIZE, NULL, NULL));
}

int cf_win_upper_case(const char *text, size_t length, wchar_t *wide, int room)
{
    int count = MultiByteToWideChar(CP_UTF8, 0, text, (int)length, wide, room);
    return LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, wide, count, wide, count);
}

int cf_win_path(const char *path, wchar_t wide[MAX_PATH_SIZE])
{
    wchar_t given[MAX_PATH_SIZE + 1], full[MAX_PATH_SIZE - sizeof "\\\\?\\UNC"];
    if (!*path)
        return ENOENT;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, MAX_PATH_SIZE))
        return cf_win_check(FALSE);
    /* Before Windows 11, "Nul.flac" is a device too, unless a separator follows it. */
    bool is_disguised = cf_name_is_reserved(path_name(path)) && *path_extension(path);
    DWORD length =
        GetFullPathNameW(wcscat(given, is_disguised ? L"\\" : L""), ARRAYSIZE(full), full, NULL);
    if (length == 0 || length >= ARRAYSIZE(full))
        return length == 0 ? cf_win_check(FALSE) : ENAMETOOLONG;
    full[length - is_disguised] = '\0';

    if (full[1] == ':')
        wcscat(wcscpy(wide, L"\\\\?\\"), full);
    else if (wcsncmp(full, L"\\\\?\\", 4) != 0 && wcsncmp(full, L"\\\\.\\", 4) != 0)
        wcscat(wcscpy(wide, L"\\\\?\\UNC"), full + 1);
    else if (full[4] && full[5] == ':' && full[6])
        wcscpy(wide, full)[2] = '?'; /* \\.\C:\ starts the path of a file */
    else
        wcscpy(wide, full);
    return 0;
}

int cf_win_open(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags,
                file_handle *file)
{
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_win_path(path, wide);
    *file = failure
                ? NO_FILE
                : HandleToLong(CreateFileW(wide, access, sharing, NULL, disposition, flags, NULL));
    return failure ? failure : cf_win_check(*file != NO_FILE);
}

int cf_win_reopen(file_handle file, DWORD access, DWORD sharing, file_handle *again)
{
    *again = HandleToLong(ReOpenFile(handle_of(file), access, sharing, 0));
    return cf_win_check(*again != NO_FILE);
}

bool cf_win_mark_read_only(const wchar_t *path, bool read_only)
{
    DWORD marks = GetFileAttributesW(path);
    return marks != INVALID_FILE_ATTRIBUTES &&
           (bool)(marks & FILE_ATTRIBUTE_READONLY) != read_only &&
           SetFileAttributesW(path, marks ^ FILE_ATTRIBUTE_READONLY);
}
