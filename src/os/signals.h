/* Turns SIGINT, SIGTERM and SIGHUP into the cancellation of a batch. */
#ifndef CUFLAC_CLI_SIGNALS_H
#define CUFLAC_CLI_SIGNALS_H

#include "cuflac.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

struct watcher {
    cuflac_batch *batch;
    sigset_t signals;
    pthread_t thread;
    bool started;
    atomic_int caught; /* the signal, or -1 once the watch is over */
};

/* Before any other thread starts, since each must inherit the blocked signals. */
void watcher_start(struct watcher *watcher, cuflac_batch *batch);

/* If a signal came, ends the process by it, so that a shell's loop stops too. */
void watcher_stop(struct watcher *watcher);

#endif
