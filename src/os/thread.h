/* Threads, and the locks and conditions by which they take turns. */
#ifndef CUFLAC_OS_THREAD_H
#define CUFLAC_OS_THREAD_H

#include "base/error.h"
#include "os/system.h"

struct thread {
    system_thread handle;
};

/* The thread takes no signals, which belong to the program that hosts the library. */
cuflac_status cf_thread_start(struct thread *thread, void *(*run)(void *), void *argument,
                              struct error *error);
void cf_thread_join(struct thread *thread);

/* The cores that this process may use, by its affinity and its control group's quota. */
uint32_t cf_usable_cores(void);

/* Never 0, and higher in the child of a fork, where the parent's other threads do not exist. */
unsigned cf_process_generation(void);

/* A lock for another library's global state. The child of a fork finds it free. */
void cf_process_lock(void);
void cf_process_unlock(void);

struct mutex {
    system_mutex handle;
};

struct condition {
    system_condition handle;
};

/* What is made with these needs no _destroy. cf_condition_wait_for needs cf_condition_init. */
/* clang-format off */
#define MUTEX_INITIALIZER {SYSTEM_MUTEX_INITIALIZER}
#define CONDITION_INITIALIZER {SYSTEM_CONDITION_INITIALIZER}
/* clang-format on */

void cf_mutex_init(struct mutex *mutex);
void cf_mutex_destroy(struct mutex *mutex);
void cf_mutex_lock(struct mutex *mutex);
void cf_mutex_unlock(struct mutex *mutex);

void cf_condition_init(struct condition *condition);
void cf_condition_destroy(struct condition *condition);
void cf_condition_signal(struct condition *condition);
void cf_condition_broadcast(struct condition *condition);

/* Each lets go of the lock while it waits, and may return for no reason. */
void cf_condition_wait(struct condition *condition, struct mutex *mutex);
void cf_condition_wait_for(struct condition *condition, struct mutex *mutex, long milliseconds);

#endif
