/* A second thread ends the process if the first is held up in the library. */
#include "cli/ending.h"

#include "os/clock.h"
#include "os/thread.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PATIENCE_MS = 100
};

struct deadline {
    struct mutex lock;
    struct condition changed;
    bool is_met;
    int status;
};

static void *enforce(void *argument)
{
    struct deadline *deadline = argument;
    double end = seconds_now() + PATIENCE_MS / 1e3;
    cf_mutex_lock(&deadline->lock);
    while (!deadline->is_met && seconds_now() < end)
        cf_condition_wait_for(&deadline->changed, &deadline->lock, PATIENCE_MS / 10);
    /* exit() would run the driver's destructors while one of our threads is still inside it. */
    if (!deadline->is_met)
        _Exit(deadline->status);
    cf_mutex_unlock(&deadline->lock);
    return NULL;
}

void free_context_or_exit(cuflac_context *context, int status)
{
    struct deadline deadline = {.lock = MUTEX_INITIALIZER, .status = status};
    struct thread thread;
    struct error ignored;
    cf_condition_init(&deadline.changed);
    fflush(NULL);
    bool is_watched = cf_thread_start(&thread, enforce, &deadline, &ignored) == CUFLAC_OK;

    cuflac_context_free(context);

    cf_mutex_lock(&deadline.lock);
    deadline.is_met = true;
    cf_condition_signal(&deadline.changed);
    cf_mutex_unlock(&deadline.lock);
    if (is_watched)
        cf_thread_join(&thread);
    cf_condition_destroy(&deadline.changed);
}
