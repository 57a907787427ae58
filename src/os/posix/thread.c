/* Threads, locks and conditions on POSIX. */
#include "os/thread.h"

#include <signal.h>
#include <time.h>

enum {
    STACK_BYTES = 1 << 20
};

cuflac_status cf_thread_start(struct thread *thread, void *(*run)(void *), void *argument,
                              struct error *error)
{
    pthread_attr_t attributes;
    int failure = pthread_attr_init(&attributes);
    if (failure == 0) {
        sigset_t all, before;
        sigfillset(&all);
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        failure = pthread_create(&thread->handle, &attributes, run, argument);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        pthread_attr_destroy(&attributes);
    }
    if (failure == 0)
        return CUFLAC_OK;
    cf_error_set(error, CUFLAC_ERROR_SYSTEM, failure, "cannot start a thread");
    error->cause = CUFLAC_CAUSE_NO_THREAD;
    return error->status;
}

void cf_thread_join(struct thread *thread)
{
    pthread_join(thread->handle, NULL);
}

/* Forks are counted, since asking for the process's id costs a system call, and an id may recur. */
static pthread_once_t watching_forks = PTHREAD_ONCE_INIT;
static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation = 1;

static void enter_child(void)
{
    generation++;
    pthread_mutex_init(&process_lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

unsigned cf_process_generation(void)
{
    pthread_once(&watching_forks, watch_forks);
    return generation;
}

void cf_process_lock(void)
{
    pthread_once(&watching_forks, watch_forks);
    pthread_mutex_lock(&process_lock);
}

void cf_process_unlock(void)
{
    pthread_mutex_unlock(&process_lock);
}

/*
 * Locks are held so briefly that spinning for one costs less than sleeping, where that is offered.
 */
void cf_mutex_init(struct mutex *mutex)
{
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
    *mutex = (struct mutex){PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
#else
    *mutex = (struct mutex)MUTEX_INITIALIZER;
#endif
}

void cf_mutex_destroy(struct mutex *mutex)
{
    pthread_mutex_destroy(&mutex->handle);
}

void cf_mutex_lock(struct mutex *mutex)
{
    pthread_mutex_lock(&mutex->handle);
}

void cf_mutex_unlock(struct mutex *mutex)
{
    pthread_mutex_unlock(&mutex->handle);
}

/* Waits time out by the monotonic clock, which nobody can set. */
void cf_condition_init(struct condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&condition->handle, &attributes);
    pthread_condattr_destroy(&attributes);
}

void cf_condition_destroy(struct condition *condition)
{
    pthread_cond_destroy(&condition->handle);
}

void cf_condition_signal(struct condition *condition)
{
    pthread_cond_signal(&condition->handle);
}

void cf_condition_broadcast(struct condition *condition)
{
    pthread_cond_broadcast(&condition->handle);
}

void cf_condition_wait(struct condition *condition, struct mutex *mutex)
{
    pthread_cond_wait(&condition->handle, &mutex->handle);
}

void cf_condition_wait_for(struct condition *condition, struct mutex *mutex, long milliseconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += milliseconds * 1000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&condition->handle, &mutex->handle, &deadline);
}
