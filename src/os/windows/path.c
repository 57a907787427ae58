/* Resolves, compares and deletes paths. */
#include "os/windows/win32.h"

#include "base/hash.h"

#include <stdio.h>

/* \\?\C:\a becomes C:\a, and \\?\UNC\host\a becomes \\host\a. */
static int to_plain_path(wchar_t *wide, char plain[MAX_PATH_SIZE])
{
    if (wide[5] == ':')
        wide += 4;
    else if (wcsncmp(wide + 4, L"UNC\\", 4) == 0)
        *(wide += 6) = '\\';
    return cf_win_to_utf8(wide, plain);
}

int cf_path_resolve(const char *path, char resolved[MAX_PATH_SIZE])
{
    file_handle file;
    int failure = open_to_ask(path, 0, &file);
    if (failure)
        return failure;
    wchar_t wide[MAX_PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleW(handle_of(file), wide, MAX_PATH_SIZE, 0);
    cf_file_close(file);

    /* Some RAM disks and encrypted volumes cannot tell, and Wine drops the dot that ends a name. */
    struct file_info asked, told;
    if (length > 0 && length < MAX_PATH_SIZE && to_plain_path(wide, resolved) == 0 &&
        cf_path_info(path, &asked) == 0 && cf_path_info(resolved, &told) == 0 &&
        same_id(asked.id, told.id))
        return 0;
    failure = cf_win_path(path, wide);
    return failure ? failure : to_plain_path(wide, resolved);
}

int cf_path_resolve_folder(const char *path, char folder[MAX_PATH_SIZE])
{
    char full[MAX_PATH_SIZE], existing[MAX_PATH_SIZE], found[MAX_PATH_SIZE];
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_path_beside(path, ".\\", existing);
    failure = failure ? failure : cf_win_path(existing, wide);
    failure = failure ? failure : cf_win_to_utf8(wide, full);
    if (failure)
        return failure;
    strcpy(existing, full);
    while ((failure = cf_path_resolve(existing, found)) == ENOENT && *existing)
        cut_last_folder(existing);
    if (failure)
        return failure;
    int length = snprintf(folder, MAX_PATH_SIZE, "%s%s%s", found, cf_path_separator(found),
                          full + strlen(existing));
    return length < MAX_PATH_SIZE ? 0 : ENAMETOOLONG;
}

int cf_link_target(const char *path, char target[MAX_PATH_SIZE])
{
    struct file_info link;
    cf_link_info(path, &link);
    return link.kind == FILE_LINK ? cf_path_resolve(path, target) : EINVAL;
}

uint64_t cf_hash_ignoring_case(uint64_t hash, const char *text)
{
    wchar_t wide[MAX_PATH_SIZE];
    int count = cf_win_upper_case(text, strlen(text), wide, MAX_PATH_SIZE);
    return hash_bytes(hash, wide, (size_t)count * sizeof *wide);
}

int cf_path_delete(const char *path)
{
    wchar_t wide[MAX_PATH_SIZE];
    int failure = cf_win_path(path, wide);
    if (failure)
        return failure;
    bool was_read_only = cf_win_mark_read_only(wide, false);
    failure = cf_win_check(DeleteFileW(wide));
    if (failure && was_read_only)
        cf_win_mark_read_only(wide, true);
    return failure;
}
