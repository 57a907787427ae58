/* Waits that a cancellation ends. */
#ifndef CUFLAC_OS_WAIT_H
#define CUFLAC_OS_WAIT_H

#include "os/pipe.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>

/* Sleeps for one step. */
static inline cuflac_status wait_step(const atomic_bool *cancelled, struct error *error)
{
    poll(NULL, 0, WAIT_STEP_MS);
    return check_cancelled(cancelled, error);
}

/* Waits until a descriptor is ready for poll's `events`, or has failed. */
static inline cuflac_status wait_ready(int fd, short events, const atomic_bool *cancelled,
                                       struct error *error)
{
    for (;;) {
        TRY(check_cancelled(cancelled, error));
        int ready = poll(&(struct pollfd){.fd = fd, .events = events}, 1, WAIT_STEP_MS);
        if (ready > 0)
            return CUFLAC_OK;
        if (ready < 0 && errno != EINTR)
            return FAIL_SYSTEM(error, errno, "cannot wait for a pipe");
    }
}

#endif
