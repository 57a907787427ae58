/* Writes to each kind of output, and puts a finished file in place. */
#include "batch/job/output.h"

#include "os/path.h"
#include "os/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 120 << 10 /* under the size at which malloc maps pages afresh for each file */
};

static cuflac_status fail_write(const struct output *output, int errnum, struct error *error)
{
    return FAIL_SYSTEM(error, errnum, "cannot write %.300s",
                       output->kind == OUTPUT_STANDARD ? "to standard output" : output->path);
}

static cuflac_status follow_link(struct output *output, struct error *error)
{
    struct stat target, standard;
    if (stat(output->path, &target) != 0)
        return CUFLAC_OK;
    output->found = target;

    /* As /dev/stdout does. */
    if (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&target, &standard)) {
        output->kind = OUTPUT_STANDARD;
    } else if (S_ISREG(target.st_mode)) {
        output->resolved = realpath(output->path, NULL);
        if (!output->resolved)
            return fail_write(output, errno, error);
        output->path = output->resolved;
    }
    return CUFLAC_OK;
}

cuflac_status cf_output_examine(struct output *output, const char *path,
                                const atomic_bool *cancelled, struct error *error)
{
    *output = (struct output){.path = path, .file = {.fd = -1, .cancelled = cancelled}};
    if (path_is_standard(path)) {
        output->kind = OUTPUT_STANDARD;
        return fstat(STDOUT_FILENO, &output->found) == 0 ? CUFLAC_OK
                                                         : fail_write(output, errno, error);
    }
    if (*path_name(path) == '\0')
        return fail_write(output, *path ? EISDIR : ENOENT, error);
    if (lstat(path, &output->found) != 0)
        return errno == ENOENT ? CUFLAC_OK : fail_write(output, errno, error);

    output->kind = OUTPUT_EXISTING;
    if (S_ISLNK(output->found.st_mode))
        TRY(follow_link(output, error));
    mode_t mode = output->found.st_mode;
    if (S_ISDIR(mode))
        return fail_write(output, EISDIR, error);
    if (output->kind == OUTPUT_EXISTING && !S_ISREG(mode) && !S_ISLNK(mode))
        output->kind = OUTPUT_SPECIAL;
    return CUFLAC_OK;
}

static cuflac_status open_special(struct output *output, struct error *error)
{
    /* A named pipe gives ENXIO until its reader comes. */
    while ((output->file.fd = open(output->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) <
           0) {
        if (errno != ENXIO || !S_ISFIFO(output->found.st_mode))
            return fail_write(output, errno, error);
        TRY(wait_step(output->file.cancelled, error));
    }
    return CUFLAC_OK;
}

static void open_standard(struct output *output)
{
    output->file.fd = STDOUT_FILENO;
    off_t origin = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    output->seekable = S_ISREG(output->found.st_mode) && origin >= 0 &&
                       !(fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND);
    output->origin = output->seekable ? (uint64_t)origin : 0;
}

cuflac_status cf_output_open(struct output *output, mode_t mode, bool make_folders,
                             struct error *error)
{
    if (output->kind == OUTPUT_STANDARD) {
        open_standard(output);
    } else if (output->kind == OUTPUT_SPECIAL) {
        TRY(open_special(output, error));
    } else {
        output->file.path = output->path;
        output->seekable = true;
        TRY(cf_staged_create(&output->file, mode, make_folders, error));
    }
    if (output->seekable) {
        output->buffer = malloc(BUFFER_SIZE);
        return output->buffer ? CUFLAC_OK : FAIL_MEMORY(error);
    }
    if (isatty(output->file.fd))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "binary output is not written to a terminal; name a file or use a pipe");
    return CUFLAC_OK;
}

static cuflac_status write_at(struct output *output, const uint8_t *data, size_t size,
                              uint64_t offset, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(output->file.fd, data + done, size - done,
                               (off_t)(output->origin + offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return fail_write(output, count == 0 ? ENOSPC : errno, error);
    }
    return CUFLAC_OK;
}

static cuflac_status write_when_ready(struct output *output, const uint8_t *data, size_t size,
                                      struct error *error)
{
    /* Standard output may block, and is not ours to change. A ready pipe takes PIPE_BUF at once. */
    mode_t mode = output->found.st_mode;
    size_t most =
        output->kind == OUTPUT_STANDARD && (S_ISFIFO(mode) || S_ISSOCK(mode)) ? PIPE_BUF : size;
    for (size_t done = 0; done < size;) {
        TRY(wait_ready(output->file.fd, POLLOUT, output->file.cancelled, error));
        ssize_t count =
            write(output->file.fd, data + done, size - done < most ? size - done : most);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || (errno != EINTR && errno != EAGAIN))
            return fail_write(output, count == 0 ? ENOSPC : errno, error);
    }
    return CUFLAC_OK;
}

/* A closed pipe is an error to report, not a signal that ends the caller's process. */
static cuflac_status write_stream(struct output *output, const uint8_t *data, size_t size,
                                  struct error *error)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    cuflac_status status = write_when_ready(output, data, size, error);
    if (status != CUFLAC_OK && !sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static cuflac_status empty_buffer(struct output *output, struct error *error)
{
    size_t size = output->buffered;
    output->buffered = 0;
    return write_at(output, output->buffer, size, output->buffered_at, error);
}

static cuflac_status write_buffered(struct output *output, const uint8_t *data, size_t size,
                                    struct error *error)
{
    /* A position before the buffer wraps to a large number. */
    uint64_t at = output->position - output->buffered_at;
    if (at > output->buffered || size > BUFFER_SIZE - at) {
        TRY(empty_buffer(output, error));
        if (size > BUFFER_SIZE / 2)
            return write_at(output, data, size, output->position, error);
        output->buffered_at = output->position;
        at = 0;
    }
    memcpy(output->buffer + at, data, size);
    if (output->buffered < at + size)
        output->buffered = (size_t)at + size;
    return CUFLAC_OK;
}

cuflac_status cf_output_write(struct output *output, const uint8_t *data, size_t size,
                              struct error *error)
{
    if (size == 0)
        return CUFLAC_OK;
    TRY(output->seekable ? write_buffered(output, data, size, error)
                         : write_stream(output, data, size, error));
    output->position += size;
    if (output->size < output->position)
        output->size = output->position;
    return CUFLAC_OK;
}

void cf_output_seek(struct output *output, uint64_t offset)
{
    output->position = offset;
}

cuflac_status cf_output_flush(struct output *output, struct error *error)
{
    TRY(empty_buffer(output, error));
    if (output->kind == OUTPUT_STANDARD && output->seekable &&
        lseek(STDOUT_FILENO, (off_t)(output->origin + output->size), SEEK_SET) < 0)
        return fail_write(output, errno, error);
    return CUFLAC_OK;
}

static cuflac_status sync_file(struct output *output, struct error *error)
{
    if (!output->synced && fsync(output->file.fd) != 0)
        return FAIL_SYSTEM(error, errno, "cannot sync %.300s", output->path);
    output->synced = true;
    return CUFLAC_OK;
}

cuflac_status cf_output_seal(struct output *output, bool sync, struct error *error)
{
    if (!output->seekable)
        return CUFLAC_OK;
    if (sync && output_is_file(output))
        TRY(sync_file(output, error));

    /* Network file systems report errors at any close, and the descriptor is needed to link. */
    int copy = fcntl(output->file.fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) != 0)
        return fail_write(output, errno, error);
    return CUFLAC_OK;
}

static cuflac_status claim_old_file(struct output *output, struct claims *claims,
                                    struct error *error)
{
    /* A file with several links may rightly be the old output of several inputs. */
    struct stat old;
    bool first = true;
    if (lstat(output->path, &old) == 0 && old.st_nlink == 1)
        TRY(cf_claim(claims, &old, &first, error));
    if (!first)
        return FAIL(error, CUFLAC_ERROR_EXISTS, "%.300s is also the output of another input",
                    output->path);
    return CUFLAC_OK;
}

cuflac_status cf_output_publish(struct output *output, bool replace, struct claims *claims,
                                struct error *error)
{
    if (!output_is_file(output))
        return CUFLAC_OK;
    if (replace && claims) {
        struct stat made;
        bool first;
        if (fstat(output->file.fd, &made) != 0)
            return fail_write(output, errno, error);
        TRY(cf_claim(claims, &made, &first, error));
    }
    if (!replace || output->kind == OUTPUT_NEW) {
        cuflac_status status = cf_staged_link(&output->file, error);
        if (status != CUFLAC_ERROR_EXISTS || !replace)
            return status;
    }
    /* Unsynced, a crash could leave neither the old content nor the new. */
    TRY(sync_file(output, error));
    if (claims)
        TRY(claim_old_file(output, claims, error));
    return cf_staged_replace(&output->file, error);
}

cuflac_status cf_output_close(struct output *output, cuflac_status status, struct error *error)
{
    if (output->file.fd >= 0 && output->kind != OUTPUT_STANDARD) {
        cf_staged_discard(&output->file);
        if (close(output->file.fd) != 0 && status == CUFLAC_OK)
            status = fail_write(output, errno, error);
    }
    free(output->buffer);
    free(output->resolved);
    *output = (struct output){.file.fd = -1};
    return status;
}
