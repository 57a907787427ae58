/* The monotonic clock, which nobody can set, and condition variables that time out by it. */
#ifndef CUFLAC_OS_CLOCK_H
#define CUFLAC_OS_CLOCK_H

#include <pthread.h>
#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void timed_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Like pthread_cond_wait, but for no longer than this. */
static inline void timed_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        long milliseconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += milliseconds * 1000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_cond_timedwait(condition, mutex, &deadline);
}

#endif
