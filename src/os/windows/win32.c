/* Converts failures and paths, and opens files. */
#include "os/windows/win32.h"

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

/*
 * GetFullPathNameW drops the dots and spaces that end a name, and before Windows 11 it takes
 * "Nul.flac" for a device. A character that no name can contain shields them from it.
 */
#define SHIELD "\1"

static int shield_names(const char *path, wchar_t wide[MAX_PATH_SIZE])
{
    char shielded[2 * MAX_PATH_SIZE + 2], *end = shielded;
    const char *name = path_name(path);
    if (strlen(path) >= MAX_PATH_SIZE)
        return ENAMETOOLONG;
    if (strstr(path, SHIELD))
        return -ERROR_INVALID_NAME;
    bool has_letters = false; /* which "." and ".." have not */
    for (const char *at = path; *at; at++) {
        if (at == name && cf_name_is_reserved(name) && *path_extension(path))
            *end++ = *SHIELD;
        *end++ = *at;
        if (!strchr(". ", *at))
            has_letters = !is_separator(*at) && *at != ':';
        else if (has_letters && (!at[1] || is_separator(at[1])))
            *end++ = *SHIELD;
    }
    *end = '\0';
    return cf_win_check(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, shielded, -1, wide, MAX_PATH_SIZE));
}

/*
 * A name such as "R.E.M." keeps its last dot if it exists so, as it can on a share that Linux has
 * written. Otherwise it means "R.E.M", as it does to other Windows programs.
 */
static void remove_shields(wchar_t *path)
{
    wchar_t *end = path;
    for (const wchar_t *at = path; *at; at++) {
        if (*at != *SHIELD) {
            *end++ = *at;
            continue;
        }
        *end = '\0';
        if (GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES)
            while (end[-1] == '.' || end[-1] == ' ')
                end--;
    }
    *end = '\0';
}

int cf_win_path(const char *path, wchar_t wide[MAX_PATH_SIZE])
{
    wchar_t full[MAX_PATH_SIZE - sizeof "\\\\?\\UNC"];
    int failure = *path ? shield_names(path, wide) : ENOENT;
    if (failure)
        return failure;
    DWORD length = GetFullPathNameW(wide, ARRAYSIZE(full), full, NULL);
    if (length == 0 || length >= ARRAYSIZE(full))
        return length == 0 ? cf_win_check(FALSE) : ENAMETOOLONG;

    if (full[1] == ':')
        wcscat(wcscpy(wide, L"\\\\?\\"), full);
    else if (wcsncmp(full, L"\\\\?\\", 4) != 0 && wcsncmp(full, L"\\\\.\\", 4) != 0)
        wcscat(wcscpy(wide, L"\\\\?\\UNC"), full + 1);
    else if (full[4] && full[5] == ':' && full[6])
        wcscpy(wide, full)[2] = '?'; /* \\.\C:\ starts the path of a file */
    else
        wcscpy(wide, full);
    remove_shields(wide);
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
