/*
 * Creates a file under its hidden name, and renames it by its handle. While it is open, nobody else
 * may write to it, rename it or delete it. So a hidden file that can be deleted is a leftover.
 */
#include "os/staged.h"

#include "os/folder.h"
#include "os/windows/win32.h"

#include <inttypes.h>
#include <stdio.h>

void cf_staged_sweep(const char *path)
{
    char hidden[MAX_PATH_SIZE];
    file_handle file;
    if (cf_staged_hidden_name(path, hidden) == 0 &&
        cf_win_open(hidden, DELETE, SHARE_ALL, OPEN_EXISTING, 0, &file) == 0) {
        cf_file_close(file);
        cf_path_delete(hidden);
    }
}

/* The successor of an encrypted file is encrypted from its first byte. */
static int create(const char *path, struct staged *staged)
{
    struct file_info old;
    cf_path_info(staged->path, &old);
    return cf_win_open(path, GENERIC_READ | GENERIC_WRITE | DELETE, FILE_SHARE_READ, CREATE_NEW,
                       old.permissions & FILE_ATTRIBUTE_ENCRYPTED, &staged->file);
}

/* Who may read a new file is up to its folder, so none is private. */
cuflac_status cf_staged_create(struct staged *staged, bool is_private, bool make_folders,
                               struct error *error)
{
    (void)is_private;
    char hidden[MAX_PATH_SIZE];
    if (make_folders)
        TRY(cf_make_folders(staged->path, error));
    int failure = cf_staged_hidden_name(staged->path, hidden);
    for (int step = 0; step < NAME_WAIT_STEPS && !failure; step++) {
        failure = create(hidden, staged);
        if (!failure) {
            strcpy(staged->temporary, hidden);
            return CUFLAC_OK;
        }
        if (failure == EEXIST) {
            cf_staged_sweep(staged->path);
            failure = cf_wait_step(staged->cancelled);
        }
    }
    TRY(cf_check(error, failure, "cannot create %s", staged->path));
    return FAIL(error, CUFLAC_ERROR_EXISTS, "another process is writing %s, as %s", staged->path,
                hidden);
}

int cf_staged_create_visible(struct staged *staged)
{
    return create(staged->temporary, staged);
}

static int give_name(struct staged *staged, bool replaces)
{
    union {
        FILE_RENAME_INFO info;
        char bytes[sizeof(FILE_RENAME_INFO) + MAX_PATH_SIZE * sizeof(wchar_t)];
    } request = {.info.ReplaceIfExists = replaces};
    wchar_t *name = (wchar_t *)(request.bytes + offsetof(FILE_RENAME_INFO, FileName));
    int failure = cf_win_path(staged->path, name);
    if (failure)
        return failure;
    request.info.FileNameLength = (DWORD)(wcslen(name) * sizeof *name);

    bool was_read_only = replaces && cf_win_mark_read_only(name, false);
    failure = cf_win_check(SetFileInformationByHandle(handle_of(staged->file), FileRenameInfo,
                                                      &request, sizeof request));
    if (!failure)
        *staged->temporary = '\0';
    else if (was_read_only)
        cf_win_mark_read_only(name, true);
    return failure;
}

cuflac_status cf_staged_publish(struct staged *staged, struct error *error)
{
    int failure = give_name(staged, false);
    if (failure == EEXIST)
        return FAIL(error, CUFLAC_ERROR_EXISTS, "%s already exists", staged->path);
    return cf_check(error, failure, "cannot create %s", staged->path);
}

cuflac_status cf_staged_replace(struct staged *staged, struct error *error)
{
    /* A virus scanner or an indexer has the old file open for a moment only. */
    for (int step = 0; step < NAME_WAIT_STEPS; step++) {
        int failure = give_name(staged, true);
        if ((failure != EACCES && failure != EBUSY) || (failure = cf_wait_step(staged->cancelled)))
            return cf_check(error, failure, "cannot replace %s", staged->path);
    }
    return FAIL_SYSTEM(error, 0,
                       "cannot replace %s: another program has it open, or it is protected",
                       staged->path);
}

void cf_staged_discard(struct staged *staged)
{
    wchar_t wide[MAX_PATH_SIZE];
    FILE_DISPOSITION_INFO on_closing = {TRUE};
    if (cf_win_path(staged->temporary, wide) == 0) {
        cf_win_mark_read_only(wide, false);
        SetFileInformationByHandle(handle_of(staged->file), FileDispositionInfo, &on_closing,
                                   sizeof on_closing);
    }
    *staged->temporary = '\0';
}

int cf_path_rename(const char *from, const char *to)
{
    wchar_t wide_from[MAX_PATH_SIZE], wide_to[MAX_PATH_SIZE];
    int failure = cf_win_path(from, wide_from);
    failure = failure ? failure : cf_win_path(to, wide_to);
    return failure ? failure : cf_win_check(MoveFileExW(wide_from, wide_to, 0));
}

/* An open file could not be replaced, so the lock is an event that is named after the file. */
bool cf_path_try_lock(const char *path, file_handle *lock)
{
    struct file_info info;
    char name[64];
    *lock = NO_FILE;
    if (cf_path_info(path, &info) != 0 || info.kind != FILE_REGULAR)
        return true;
    snprintf(name, sizeof name, "cuflac-%" PRIx64 "-%" PRIx64, info.id.disk, info.id.number);
    HANDLE event = CreateEventA(NULL, FALSE, FALSE, name);
    if (event && GetLastError() == ERROR_ALREADY_EXISTS) {
        CloseHandle(event);
        return false;
    }
    *lock = event ? HandleToLong(event) : NO_FILE;
    return true;
}

int cf_file_open_locked(const char *path, file_handle *file)
{
    int failure;
    while ((failure = cf_win_open(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ, OPEN_ALWAYS,
                                  0, file)) == EBUSY)
        Sleep(1);
    return failure;
}
