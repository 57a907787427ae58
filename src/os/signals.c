/* A thread waits for the signals, so that no handler needs global state. */
#include "os/signals.h"

#include <poll.h>
#include <unistd.h>

enum {
    GRACE_MS = 700 /* for the batch to clean up, before the process ends anyway */
};

static _Noreturn void die_by(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container is not ended by its own signals */
}

static void *watch(void *user)
{
    struct watcher *watcher = user;
    int number, none = 0;
    if (sigwait(&watcher->signals, &number) != 0 ||
        !atomic_compare_exchange_strong(&watcher->caught, &none, number))
        return NULL;
    cuflac_batch_cancel(watcher->batch);
    poll(NULL, 0, GRACE_MS);
    die_by(number);
}

void watcher_start(struct watcher *watcher, cuflac_batch *batch)
{
    *watcher = (struct watcher){.batch = batch};
    sigemptyset(&watcher->signals);
    sigaddset(&watcher->signals, SIGINT);
    sigaddset(&watcher->signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&watcher->signals, SIGHUP);

    /* With no thread to spare, a signal ends the process at once, which is as safe as SIGKILL. */
    pthread_sigmask(SIG_BLOCK, &watcher->signals, NULL);
    watcher->started = pthread_create(&watcher->thread, NULL, watch, watcher) == 0;
    if (!watcher->started)
        pthread_sigmask(SIG_UNBLOCK, &watcher->signals, NULL);
}

void watcher_stop(struct watcher *watcher)
{
    int number = atomic_exchange(&watcher->caught, -1);
    if (number != 0)
        die_by(number);
    if (!watcher->started)
        return;
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): the thread is waiting for it. */
    pthread_kill(watcher->thread, SIGTERM);
    pthread_join(watcher->thread, NULL);
    pthread_sigmask(SIG_UNBLOCK, &watcher->signals, NULL);
}
