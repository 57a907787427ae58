/* The arguments, the standard streams, and the console's events. */
#include "os/signals.h"

#include "os/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>

/* The C run time's own parser, for which it has no header. */
int __wgetmainargs(int *count, wchar_t ***arguments, wchar_t ***environment, int expands_wildcards,
                   int *new_mode);

static char *to_utf8(const wchar_t *wide)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc((size_t)size);
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

bool cf_prepare_process(int *argc, char ***argv)
{
    /* A drive with no disc in it is an error like any other, and no dialogue. */
    SetErrorMode(SEM_FAILCRITICALERRORS);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);

    wchar_t **wide, **environment;
    if (__wgetmainargs(argc, &wide, &environment, 0, &(int){0}) != 0 ||
        !(*argv = calloc((size_t)*argc + 1, sizeof **argv)))
        return false;
    for (int i = 0; i < *argc; i++)
        if (!((*argv)[i] = to_utf8(wide[i])))
            return false;
    if (*argc > 0)
        *(char *)path_extension(_strlwr(**argv)) = '\0';
    return true;
}

void cf_default_environment(const char *name, const char *value)
{
    if (!getenv(name))
        _putenv_s(name, value);
}

/* A handler gets no pointer. It and cf_watcher_stop both try to take this one, and only one can. */
static struct watcher *_Atomic watching;

static void die_interrupted(void)
{
    TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
}

/* Windows starts a thread for each event. */
static BOOL WINAPI handle_event(DWORD event)
{
    (void)event;
    struct watcher *watcher = atomic_exchange(&watching, NULL);
    if (watcher) {
        watcher->interrupt(watcher->user);
        Sleep((DWORD)watcher->grace_ms);
        die_interrupted();
    }
    return TRUE;
}

void cf_watcher_start(struct watcher *watcher)
{
    watching = watcher;
    SetConsoleCtrlHandler(handle_event, TRUE);
}

void cf_watcher_stop(struct watcher *watcher)
{
    if (atomic_exchange(&watching, NULL) != watcher)
        die_interrupted();
}
