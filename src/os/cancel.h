/* Work and waits that another thread can end by setting a flag. */
#ifndef CUFLAC_OS_CANCEL_H
#define CUFLAC_OS_CANCEL_H

#include "base/error.h"

#include <stdatomic.h>

enum {
    WAIT_STEP_MS = 20 /* a wait checks the flag this often */
};

static inline cuflac_status check_cancelled(const atomic_bool *cancelled, struct error *error)
{
    return atomic_load(cancelled) ? FAIL_CANCELLED(error) : CUFLAC_OK;
}

/* Sleeps for one step. Returns ECANCELED if the flag is set by then, and otherwise 0. */
int cf_wait_step(const atomic_bool *cancelled);

#endif
