/* Threads, locks, conditions and the clock. */
#include "os/thread.h"

#include "os/clock.h"
#include "os/windows/win32.h"

#include <process.h>

enum {
    STACK_BYTES = 1 << 20
};

double seconds_now(void)
{
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

cuflac_status cf_thread_start(struct thread *thread, void *(*run)(void *), void *argument,
                              struct error *error)
{
    /* On x86-64 the two kinds of function differ only in their result, which nobody reads. */
    _beginthreadex_proc_type start = (_beginthreadex_proc_type)(void (*)(void))run;
    thread->handle = (HANDLE)_beginthreadex(NULL, STACK_BYTES, start, argument,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread->handle)
        return CUFLAC_OK;
    cf_error_set(error, CUFLAC_ERROR_SYSTEM, errno, "cannot start a thread");
    error->cause = CUFLAC_CAUSE_NO_THREAD;
    return error->status;
}

void cf_thread_join(struct thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

uint32_t cf_usable_cores(void)
{
    DWORD_PTR own, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != 0)
        return (uint32_t)__builtin_popcountll(own);
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); /* it has more than one group of 64 */
}

/* Windows has no fork. */
unsigned cf_process_generation(void)
{
    return 1;
}

static struct mutex process_lock = MUTEX_INITIALIZER;

void cf_process_lock(void)
{
    cf_mutex_lock(&process_lock);
}

void cf_process_unlock(void)
{
    cf_mutex_unlock(&process_lock);
}

void cf_mutex_init(struct mutex *mutex)
{
    InitializeSRWLock((SRWLOCK *)mutex);
}

void cf_mutex_destroy(struct mutex *mutex)
{
    (void)mutex;
}

void cf_mutex_lock(struct mutex *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void cf_mutex_unlock(struct mutex *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void cf_condition_init(struct condition *condition)
{
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void cf_condition_destroy(struct condition *condition)
{
    (void)condition;
}

void cf_condition_signal(struct condition *condition)
{
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void cf_condition_broadcast(struct condition *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void cf_condition_wait(struct condition *condition, struct mutex *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void cf_condition_wait_for(struct condition *condition, struct mutex *mutex, long milliseconds)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex,
                              (DWORD)milliseconds, 0);
}
