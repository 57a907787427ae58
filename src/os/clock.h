/* The monotonic clock, which nobody can set. */
#ifndef CUFLAC_OS_CLOCK_H
#define CUFLAC_OS_CLOCK_H

#ifdef _WIN32

double seconds_now(void);

#else

#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif

#endif
