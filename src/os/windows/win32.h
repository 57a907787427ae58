/* Between our paths, handles and failures and those of Windows, for the files of this folder. */
#ifndef CUFLAC_OS_WINDOWS_WIN32_H
#define CUFLAC_OS_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/path.h"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

/* Windows promises that a handle fits in 32 bits. It is a multiple of 4, and so never 0, 1 or 2. */
static inline HANDLE handle_of(file_handle file)
{
    bool is_standard = file >= STANDARD_INPUT && file <= STANDARD_ERROR;
    return is_standard ? GetStdHandle(STD_INPUT_HANDLE - (DWORD)file) : LongToHandle(file);
}

/* 0 if the call before this one succeeded, and otherwise its failure. */
int cf_win_check(BOOL succeeded);

/* The absolute path in its \\?\ form, which has no limit of 260 characters. A device's is \\.\ */
int cf_win_path(const char *path, wchar_t wide[MAX_PATH_SIZE]);

int cf_win_to_utf8(const wchar_t *wide, char text[MAX_PATH_SIZE]);

/* Writes UTF-16 in upper case, with no null, and returns its length. 0 if it does not fit. */
int cf_win_upper_case(const char *text, size_t length, wchar_t *wide, int room);

/* CreateFile. NO_FILE after a failure. */
int cf_win_open(const char *path, DWORD access, DWORD sharing, DWORD disposition, DWORD flags,
                file_handle *file);

/* Opens a file or a folder only to ask about it, which no other program can bar or notice. */
static inline int open_to_ask(const char *path, DWORD flags, file_handle *file)
{
    return cf_win_open(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS | flags, file);
}

/* A second handle for an open file, with other rights. NO_FILE after a failure. */
int cf_win_reopen(file_handle file, DWORD access, DWORD sharing, file_handle *again);

/* Windows neither deletes nor replaces a file with this mark. True if the mark changed. */
bool cf_win_mark_read_only(const wchar_t *path, bool read_only);

/* A time in tenths of a microsecond since 1601. */
LARGE_INTEGER cf_win_time(struct timespec time);

#endif
