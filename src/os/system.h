/* The few facts of a system that the other headers here need. */
#ifndef CUFLAC_OS_SYSTEM_H
#define CUFLAC_OS_SYSTEM_H

#ifdef _WIN32

#define SEPARATORS "\\/" /* of a path's parts, with the usual one first */
#define HAS_DRIVE_LETTERS 1

/* Each is one pointer, so that windows.h and its macros can stay out of the other folders. */
typedef void *system_thread, *system_mutex, *system_condition;
#define SYSTEM_MUTEX_INITIALIZER 0
#define SYSTEM_CONDITION_INITIALIZER 0

#else

#include <pthread.h>

#define SEPARATORS "/"
#define HAS_DRIVE_LETTERS 0

typedef pthread_t system_thread;
typedef pthread_mutex_t system_mutex;
typedef pthread_cond_t system_condition;
#define SYSTEM_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define SYSTEM_CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER

#endif

#endif
