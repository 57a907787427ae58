/* What the program, but never the library, does about signals and its process. */
#ifndef CUFLAC_OS_SIGNALS_H
#define CUFLAC_OS_SIGNALS_H

#include "os/thread.h"

#include <stdatomic.h>
#include <stdbool.h>

/*
 * First in a program. Makes a closed pipe, a limit on file size and a closed standard file into
 * errors to report like any other. Where the system has the arguments in UTF-16, puts them in
 * UTF-8, and the program's name without its extension. False if it cannot.
 */
bool cf_prepare_process(int *argc, char ***argv);

/* Sets a variable of the environment, unless the user has. Before any thread starts. */
void cf_default_environment(const char *name, const char *value);

/* Turns Ctrl+C, a request to terminate and a closed terminal into a call. */
struct watcher {
    /* Set by the caller, with the rest zero. */
    void (*interrupt)(void *user); /* runs on a thread of its own */
    void *user;
    int grace_ms; /* from then on, until the process is ended anyway */

    struct thread thread;
    bool started;
    atomic_int caught; /* the signal, or -1 once the watch is over */
};

/* Before any other thread starts, since each must inherit the blocked signals. */
void cf_watcher_start(struct watcher *watcher);

/* If a signal came, ends the process by it, so that a shell's loop stops too. */
void cf_watcher_stop(struct watcher *watcher);

#endif
