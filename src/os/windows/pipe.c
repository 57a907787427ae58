/* A pipe cannot be polled, so each read or write blocks, and a timer breaks it off. */
#include "os/pipe.h"

#include "os/windows/win32.h"

enum {
    MAX_READ = 1 << 20,
    MAX_WRITE = 32 << 10 /* so that a slow reader is not taken for one who has stopped */
};

int cf_wait_step(const atomic_bool *cancelled)
{
    Sleep(WAIT_STEP_MS);
    return atomic_load(cancelled) ? ECANCELED : 0;
}

struct alarm {
    HANDLE file;
    const atomic_bool *cancelled;
    bool at_each_step;   /* it goes off with no cancellation too */
    atomic_int patience; /* the steps that are left after a cancellation */
};

static void CALLBACK look_at_flag(PTP_CALLBACK_INSTANCE call, void *user, PTP_TIMER timer)
{
    (void)call, (void)timer;
    struct alarm *alarm = user;
    if ((alarm->at_each_step || (alarm->cancelled && atomic_load(alarm->cancelled))) &&
        alarm->patience-- <= 0)
        CancelIoEx(alarm->file, NULL);
}

/* One read or write, which is ECANCELED if the alarm goes off. */
static int transfer(struct alarm *alarm, bool writes, void *data, size_t size, DWORD *count)
{
    *count = 0;
    PTP_TIMER timer = CreateThreadpoolTimer(look_at_flag, alarm, NULL);
    if (!timer)
        return ENOMEM;
    FILETIME in_one_step = {(DWORD)(-10000 * WAIT_STEP_MS), (DWORD)-1};
    SetThreadpoolTimer(timer, &in_one_step, WAIT_STEP_MS, 0);
    int failure = cf_win_check(writes ? WriteFile(alarm->file, data, (DWORD)size, count, NULL)
                                      : ReadFile(alarm->file, data, (DWORD)size, count, NULL));
    SetThreadpoolTimer(timer, NULL, 0, 0);
    WaitForThreadpoolTimerCallbacks(timer, TRUE);
    CloseThreadpoolTimer(timer);
    return failure;
}

struct pipe_reader cf_pipe_reader(file_handle file, const atomic_bool *cancelled)
{
    return (struct pipe_reader){.file = file, .cancelled = cancelled};
}

int cf_pipe_read(struct pipe_reader *reader, void *to, size_t size, size_t *count)
{
    struct alarm alarm = {.file = handle_of(reader->file),
                          .cancelled = reader->cancelled,
                          .at_each_step = reader->waiter.call != NULL};
    for (*count = 0;;) {
        DWORD got;
        if (reader->waiter.call)
            reader->waiter.call(reader->waiter.user);
        if (!reader->is_stopping && reader->cancelled && atomic_load(reader->cancelled)) {
            reader->is_stopping = true;
            reader->left = PeekNamedPipe(alarm.file, NULL, 0, NULL, &got, NULL) ? got : 0;
        }
        size = min(size, reader->is_stopping ? reader->left : MAX_READ);
        if (size == 0)
            return 0;
        int failure = transfer(&alarm, false, to, size, &got);
        *count = got;
        reader->left -= reader->is_stopping ? got : 0;
        if (got > 0 || failure == EPIPE || failure == -ERROR_HANDLE_EOF)
            return 0;
        if (failure && !(failure == ECANCELED && alarm.patience < 0))
            return failure;
        /* No bytes from a pipe that is still whole mean only that its writer wrote none. */
        if (!failure && !PeekNamedPipe(alarm.file, NULL, 0, NULL, NULL, NULL))
            return 0;
    }
}

int cf_pipe_open(const char *path, const atomic_bool *cancelled, file_handle *file)
{
    for (;;) {
        int failure = cf_win_open(path, GENERIC_WRITE, SHARE_ALL, OPEN_EXISTING, 0, file);
        if (failure != -ERROR_PIPE_BUSY || (failure = cf_wait_step(cancelled)))
            return failure;
    }
}

int cf_pipe_write(file_handle file, const void *data, size_t size, const atomic_bool *cancelled)
{
    DWORD put;
    for (size_t done = 0; done < size; done += put) {
        struct alarm alarm = {
            .file = handle_of(file), .cancelled = cancelled, .patience = PATIENCE_STEPS};
        int failure =
            transfer(&alarm, true, (char *)data + done, min(size - done, MAX_WRITE), &put);
        if (failure || put == 0)
            return failure ? failure : ENOSPC;
    }
    return 0;
}
