/* Waits in short steps, and then reads or writes only what cannot block. */
#include "os/pipe.h"

#include "os/posix/linux.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIPE_CAPACITY = 1 << 20
};

int cf_wait_step(const atomic_bool *cancelled)
{
    poll(NULL, 0, WAIT_STEP_MS);
    return atomic_load(cancelled) ? ECANCELED : 0;
}

/* Waits one step for poll's `events`. After an error, the read or write itself will say which. */
static bool is_ready(file_handle file, short events)
{
    int ready = poll(&(struct pollfd){.fd = file, .events = events}, 1, WAIT_STEP_MS);
    return ready > 0 || (ready < 0 && errno != EINTR);
}

struct pipe_reader cf_pipe_reader(file_handle file, const atomic_bool *cancelled)
{
    cf_linux_enlarge_pipe(file, PIPE_CAPACITY);
    return (struct pipe_reader){.file = file, .cancelled = cancelled};
}

int cf_pipe_read(struct pipe_reader *reader, void *to, size_t size, size_t *count)
{
    for (*count = 0;;) {
        if (reader->waiter.call)
            reader->waiter.call(reader->waiter.user);
        if (!reader->is_stopping && reader->cancelled && atomic_load(reader->cancelled)) {
            int held;
            reader->is_stopping = true;
            reader->left = ioctl(reader->file, FIONREAD, &held) == 0 && held > 0 ? (size_t)held : 0;
        }
        if (reader->is_stopping && size > reader->left)
            size = reader->left;
        /* Also keeps a named pipe from reading as empty before its writer comes. */
        if (size == 0 || !is_ready(reader->file, POLLIN)) {
            if (size == 0 || reader->is_stopping)
                return 0;
            continue;
        }
        ssize_t got = read(reader->file, to, size);
        if (got >= 0) {
            *count = (size_t)got;
            reader->left -= reader->is_stopping ? *count : 0;
            return 0;
        }
        if (errno != EINTR && errno != EAGAIN)
            return errno;
    }
}

int cf_pipe_open(const char *path, const atomic_bool *cancelled, file_handle *file)
{
    /* A named pipe gives ENXIO until its reader comes. So does a socket, for ever. */
    while ((*file = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0) {
        int failure = errno;
        struct stat found;
        if (failure != ENXIO || stat(path, &found) != 0 || !S_ISFIFO(found.st_mode))
            return failure;
        if (cf_wait_step(cancelled))
            return ECANCELED;
    }
    return 0;
}

static int write_when_ready(file_handle file, const char *data, size_t size,
                            const atomic_bool *cancelled)
{
    /* Standard output may block, and is not ours to change. A ready pipe takes PIPE_BUF at once. */
    struct file_info info;
    bool blocks = cf_file_info(file, &info) == 0 && info.kind == FILE_PIPE &&
                  !(fcntl(file, F_GETFL) & O_NONBLOCK);
    for (size_t done = 0; done < size;) {
        for (int steps = 0; !is_ready(file, POLLOUT);)
            if (atomic_load(cancelled) && ++steps == PATIENCE_STEPS)
                return ECANCELED;
        ssize_t put =
            write(file, data + done, blocks && size - done > PIPE_BUF ? PIPE_BUF : size - done);
        if (put == 0)
            return ENOSPC;
        if (put > 0)
            done += (size_t)put;
        else if (errno != EINTR && errno != EAGAIN)
            return errno;
    }
    return 0;
}

int cf_pipe_write(file_handle file, const void *data, size_t size, const atomic_bool *cancelled)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    int failure = write_when_ready(file, data, size, cancelled);
    if (failure && !sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}
