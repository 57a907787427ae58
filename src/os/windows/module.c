/* Modules, which are never sought in the current folder, where a download could plant one. */
#include "os/module.h"

#include "os/windows/win32.h"

#include <stdio.h>

static const void *find(const char *path, DWORD places, const char *symbol, const char **reason)
{
    static _Thread_local char text[2 * MAX_FAILURE_TEXT];
    wchar_t wide[MAX_PATH_SIZE];
    HMODULE module = MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, MAX_PATH_SIZE)
                         ? LoadLibraryExW(wide, NULL, places)
                         : NULL;
    const void *found = module ? (const void *)GetProcAddress(module, symbol) : NULL;
    if (!found) {
        char room[MAX_FAILURE_TEXT];
        const char *cause = cf_failure_text(cf_win_check(FALSE), room);
        snprintf(text, sizeof text, "%.200s: %s", module ? symbol : path_name(path), cause);
        *reason = text;
    }
    return found;
}

const void *cf_module_symbol(const char *name, const char *symbol, const char **reason)
{
    static const wchar_t here;
    HMODULE self;
    wchar_t wide[MAX_PATH_SIZE];
    char own[MAX_PATH_SIZE], path[2 * MAX_PATH_SIZE];
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &here, &self) ||
        !GetModuleFileNameW(self, wide, MAX_PATH_SIZE) || cf_win_to_utf8(wide, own) != 0)
        *own = '\0';
    snprintf(path, sizeof path, "%.*s%s.dll", (int)(path_name(own) - own), own, name);

    struct file_info beside;
    return find(cf_path_info(path, &beside) == 0 ? path : path_name(path),
                LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, symbol, reason);
}

const void *cf_cuda_driver_symbol(const char *symbol, const char **reason)
{
    return find("nvcuda.dll", LOAD_LIBRARY_SEARCH_SYSTEM32, symbol, reason);
}

/* A card that has no driver of its own is listed too, with Windows' basic one. */
bool cf_has_nvidia_card(void)
{
    DISPLAY_DEVICEA card = {.cb = sizeof card};
    for (DWORD number = 0; EnumDisplayDevicesA(NULL, number, &card, 0); number++)
        if (strstr(card.DeviceID, "VEN_10DE"))
            return true;
    return false;
}
