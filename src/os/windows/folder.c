/* Lists, makes and syncs folders. */
#include "os/folder.h"

#include "base/array.h"
#include "os/windows/win32.h"

#include <stdio.h>
#include <stdlib.h>

struct entry {
    char *path;
    enum file_kind kind;
};

struct listing {
    struct entry *entries;
    size_t count;
};

static int add_entry(struct listing *listing, const char *folder, const WIN32_FIND_DATAW *found)
{
    char name[MAX_PATH_SIZE];
    int failure = cf_win_to_utf8(found->cFileName, name);
    if (failure || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return failure;

    DWORD marks = found->dwFileAttributes;
    struct entry entry = {malloc(strlen(folder) + strlen(name) + 1),
                          marks & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR};
    if (marks & FILE_ATTRIBUTE_REPARSE_POINT && IsReparseTagNameSurrogate(found->dwReserved0))
        entry.kind = FILE_LINK;
    if (!entry.path || !APPEND(listing->entries, listing->count, entry)) {
        free(entry.path);
        return ENOMEM;
    }
    strcat(strcpy(entry.path, folder), name);
    return 0;
}

static int read_folder(struct listing *listing, const char *folder)
{
    char pattern[MAX_PATH_SIZE];
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_path_beside(folder, "*", pattern);
    if (failure || (failure = cf_win_path(pattern, wide)))
        return failure;
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileExW(wide, FindExInfoBasic, &found, FindExSearchNameMatch, NULL, 0);
    if (search == INVALID_HANDLE_VALUE) /* an empty disk does not even have "." */
        return cf_win_check(GetLastError() == ERROR_FILE_NOT_FOUND);
    do
        failure = add_entry(listing, folder, &found);
    while (!failure && FindNextFileW(search, &found));
    failure = failure ? failure : cf_win_check(GetLastError() == ERROR_NO_MORE_FILES);
    FindClose(search);
    return failure;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->path, ((const struct entry *)b)->path);
}

int cf_folder_list(const char *folder,
                   bool (*visit)(void *user, const char *path, enum file_kind kind), void *user)
{
    struct listing listing = {0};
    int failure = read_folder(&listing, folder);
    if (listing.count > 0)
        qsort(listing.entries, listing.count, sizeof *listing.entries, compare_paths);
    bool goes_on = !failure;
    for (size_t i = 0; i < listing.count; i++) {
        goes_on = goes_on && visit(user, listing.entries[i].path, listing.entries[i].kind);
        free(listing.entries[i].path);
    }
    free(listing.entries);
    return failure;
}

bool cf_shows_beside(const char *path, const char *other, bool in_other_case)
{
    char name[32], made[MAX_PATH_SIZE], sought[MAX_PATH_SIZE];
    snprintf(name, sizeof name, ".cuflac-%lx-%lx", GetCurrentProcessId(), GetCurrentThreadId());
    file_handle file;
    if (cf_path_beside(path, name, made) != 0 ||
        cf_win_open(made, GENERIC_WRITE, 0, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, &file) != 0)
        return false;
    if (in_other_case)
        name[1] = 'C';
    struct file_info found;
    bool shows = cf_path_beside(other, name, sought) == 0 && cf_path_info(sought, &found) == 0;
    cf_file_close(file);
    return shows;
}

int cf_folder_make(const char *folder)
{
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_win_path(folder, wide);
    return failure ? failure : cf_win_check(CreateDirectoryW(wide, NULL));
}

/* Windows would also remove a link to a folder that is not empty. */
int cf_folder_remove(const char *folder)
{
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_win_path(folder, wide);
    if (!failure && GetFileAttributesW(wide) & FILE_ATTRIBUTE_REPARSE_POINT)
        return ENOTDIR;
    return failure ? failure : cf_win_check(RemoveDirectoryW(wide));
}

static int sync_folder(const char *folder)
{
    /* Flushing takes any right to write, and whoever made a name in the folder has this one. */
    file_handle file;
    int failure = cf_win_open(folder, FILE_ADD_FILE, SHARE_ALL, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, &file);
    /* Some network disks have nothing to sync in a folder. */
    if (!failure && !FlushFileBuffers(handle_of(file)))
        failure = cf_win_check(GetLastError() == ERROR_INVALID_FUNCTION ||
                               GetLastError() == ERROR_NOT_SUPPORTED);
    cf_file_close(file);
    return failure;
}

cuflac_status cf_sync_name(const char *path, bool with_folders, struct error *error)
{
    char folder[MAX_PATH_SIZE];
    int failure = cf_path_resolve_folder(path, folder);
    TRY(cf_check(error, failure ? failure : sync_folder(folder),
                 "cannot sync the output's folder"));
    struct file_info above;
    for (cut_last_folder(folder);
         with_folders && path_name(folder) > folder + 2 && cf_path_info(folder, &above) == 0;
         cut_last_folder(folder)) {
        failure = sync_folder(folder);
        /* A folder that we may not write to is not one that we made. */
        if (failure != EACCES && failure != EBUSY)
            TRY(cf_check(error, failure, "cannot sync the folder %s", folder));
    }
    return CUFLAC_OK;
}
