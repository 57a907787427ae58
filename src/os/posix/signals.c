/* A thread waits for the signals, so that no handler needs global state. */
#include "os/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

bool cf_prepare_process(int *argc, char ***argv)
{
    (void)argc, (void)argv;
#ifdef __GLIBC__
    /* With adaptive thresholds, each thread's heap would stay as large as its largest picture. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /*
     * If a standard file were closed, an output could get its number, and our messages would go
     * into that output. /dev/null takes its place, opened the wrong way so that using it still
     * fails.
     */
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0 &&
            open("/dev/null", file == STDIN_FILENO ? O_WRONLY : O_RDONLY) != file)
            return false;

    /* An album's outputs stay open until it is measured. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    /* Linux's table of open files is grown now, since doing so later would stall other threads. */
    close(fcntl(STDIN_FILENO, F_DUPFD, 1000));
    return true;
}

void cf_default_environment(const char *name, const char *value)
{
    setenv(name, value, 0);
}

/* Under nohup, a closed terminal is no reason to stop. */
static sigset_t watched_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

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
    sigset_t signals = watched_signals();
    int number, none = 0;
    if (sigwait(&signals, &number) != 0 ||
        !atomic_compare_exchange_strong(&watcher->caught, &none, number))
        return NULL;
    watcher->interrupt(watcher->user);
    poll(NULL, 0, watcher->grace_ms);
    die_by(number);
}

void cf_watcher_start(struct watcher *watcher)
{
    /* With no thread to spare, a signal ends the process at once, which is as safe as SIGKILL. */
    struct error ignored;
    sigset_t signals = watched_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    watcher->started = cf_thread_start(&watcher->thread, watch, watcher, &ignored) == CUFLAC_OK;
    if (!watcher->started)
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void cf_watcher_stop(struct watcher *watcher)
{
    int number = atomic_exchange(&watcher->caught, -1);
    if (number != 0)
        die_by(number);
    if (!watcher->started)
        return;
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): the thread is waiting for it. */
    pthread_kill(watcher->thread.handle, SIGTERM);
    cf_thread_join(&watcher->thread);
    sigset_t signals = watched_signals();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}
