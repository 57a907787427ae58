/* Buffered reading of a descriptor. */
#include "formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FILE_READ_AHEAD = 4096, /* a whole header, and little audio to copy */
    PIPE_READ_AHEAD = 256 << 10,
    PIPE_CAPACITY = 1 << 20,
    CANCEL_POLL_MS = 50
};

bool cf_view_matches(struct view view, const char *pattern)
{
    for (size_t i = 0; pattern[i]; i++)
        if (i == view.size || (pattern[i] != '?' && (uint8_t)pattern[i] != view.data[i]))
            return false;
    return true;
}

bool cf_view_is_null(struct view view)
{
    size_t nulls = 0;
    while (nulls < view.size && view.data[nulls] == 0)
        nulls++;
    return nulls == view.size;
}

cuflac_status cf_source_open(struct source *source, int fd, const atomic_bool *cancelled,
                             struct error *error)
{
    *source = (struct source){.fd = fd,
                              .size = UNKNOWN_SIZE,
                              .read_ahead = FILE_READ_AHEAD,
                              .cancelled = cancelled,
                              .error = error};
    struct stat file;
    if (fstat(fd, &file) != 0)
        return FAIL_SYSTEM(error, errno, "cannot read");

    /* A file that reports no size may still have content, so it is read like a pipe. */
    off_t origin = S_ISREG(file.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (origin >= 0 && origin < file.st_size) {
        source->seekable = true;
        source->origin = (uint64_t)origin;
        source->size = (uint64_t)(file.st_size - origin);
    }
    source->is_pipe = !source->seekable;
#ifdef F_SETPIPE_SZ
    /* A larger pipe only saves context switches, so a refusal does not matter. */
    if (S_ISFIFO(file.st_mode))
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_CAPACITY);
#endif
    return CUFLAC_OK;
}

static cuflac_status reserve(struct source *source, size_t capacity)
{
    if (capacity <= source->capacity)
        return CUFLAC_OK;
    uint8_t *grown = realloc(source->buffer, capacity);
    if (!grown)
        return FAIL_MEMORY(source->error);
    source->buffer = grown;
    source->capacity = capacity;
    return CUFLAC_OK;
}

cuflac_status cf_source_open_bytes(struct source *source, struct view bytes, struct error *error)
{
    *source = (struct source){.fd = -1, .seekable = true, .size = bytes.size, .error = error};
    TRY(reserve(source, bytes.size + 1));
    memcpy(source->buffer, bytes.data, bytes.size);
    source->length = bytes.size;
    return CUFLAC_OK;
}

void cf_source_close(struct source *source)
{
    free(source->buffer);
    source->buffer = NULL;
}

/* Reads all of a range that lay within the file when it was opened. */
static cuflac_status read_file(struct source *source, uint64_t offset, uint8_t *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(source->fd, to + done, size - done, (off_t)(source->origin + offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return FAIL(source->error, CUFLAC_ERROR_INPUT, "the file shrank while it was read");
        else if (errno != EINTR)
            return FAIL_SYSTEM(source->error, errno, "cannot read");
    }
    return CUFLAC_OK;
}

/* Waits for the bytes that follow the buffer's. A count of zero is the end. */
static cuflac_status read_pipe(struct source *source, uint8_t *to, size_t size, size_t *count)
{
    for (;;) {
        if (source->cancelled && atomic_load(source->cancelled))
            return FAIL_CANCELLED(source->error);
        struct pollfd waiting = {.fd = source->fd, .events = POLLIN};
        int ready = poll(&waiting, 1, source->cancelled ? CANCEL_POLL_MS : -1);
        if (ready == 0)
            continue;
        ssize_t got = ready > 0 ? read(source->fd, to, size) : -1;
        if (got == 0)
            source->size = source->offset + source->length;
        if (got >= 0) {
            *count = (size_t)got;
            return CUFLAC_OK;
        }
        if (errno != EINTR && errno != EAGAIN)
            return FAIL_SYSTEM(source->error, errno, "cannot read");
    }
}

/* The buffer grows only as bytes arrive, so that a size in a header costs no memory by itself. */
static cuflac_status make_room(struct source *source, uint64_t end)
{
    size_t done = (size_t)(source->position - source->offset);
    if (done > 0) {
        source->length -= done;
        source->offset += done;
        memmove(source->buffer, source->buffer + done, source->length);
    }
    uint64_t wanted = min_u64(2 * source->length, end - source->offset);
    return reserve(source, (size_t)wanted + PIPE_READ_AHEAD);
}

static cuflac_status fill_from_pipe(struct source *source, uint64_t end)
{
    while (source->offset + source->length < min_u64(end, source->size)) {
        if (source->length == source->capacity)
            TRY(make_room(source, end));
        size_t count;
        TRY(read_pipe(source, source->buffer + source->length, source->capacity - source->length,
                      &count));
        source->length += count;
    }
    return CUFLAC_OK;
}

static cuflac_status fill_from_file(struct source *source, uint64_t offset, size_t size)
{
    size = (size_t)min_u64(size < source->read_ahead ? source->read_ahead : size,
                           source->size - offset);
    source->length = 0;
    TRY(reserve(source, size));
    TRY(read_file(source, offset, source->buffer, size));
    source->offset = offset;
    source->length = size;
    return CUFLAC_OK;
}

/* How many bytes the buffer holds from `offset` on. */
static size_t buffered(const struct source *source, uint64_t offset)
{
    bool within = offset >= source->offset && offset - source->offset < source->length;
    return within ? source->length - (size_t)(offset - source->offset) : 0;
}

cuflac_status cf_source_view(struct source *source, uint64_t offset, size_t size, struct view *view)
{
    *view = (struct view){(const uint8_t *)"", 0};
    if (!source->seekable)
        TRY(fill_from_pipe(source, offset + size));
    if (offset >= source->size || size == 0)
        return CUFLAC_OK;
    size = (size_t)min_u64(size, source->size - offset);
    if (buffered(source, offset) < size)
        TRY(fill_from_file(source, offset, size));
    *view = (struct view){source->buffer + (offset - source->offset), size};
    return CUFLAC_OK;
}

cuflac_status cf_source_seek(struct source *source, uint64_t offset)
{
    while (!source->seekable && source->offset + source->length < min_u64(offset, source->size)) {
        source->position = source->offset + source->length;
        TRY(fill_from_pipe(source, source->position + 1));
    }
    source->position = min_u64(offset, source->size);
    return CUFLAC_OK;
}

cuflac_status cf_source_read(struct source *source, void *to, size_t size, size_t *count)
{
    size = (size_t)min_u64(size, source->size - source->position);
    size_t done = (size_t)min_u64(size, buffered(source, source->position));
    if (done > 0)
        memcpy(to, source->buffer + (source->position - source->offset), done);

    if (source->seekable) {
        TRY(read_file(source, source->position + done, (uint8_t *)to + done, size - done));
        done = size;
    }
    while (done < size && source->size == UNKNOWN_SIZE) {
        size_t got;
        TRY(read_pipe(source, (uint8_t *)to + done, size - done, &got));
        done += got;
        source->offset = source->position + done;
        source->length = 0;
    }
    source->position += done;
    *count = done;
    return CUFLAC_OK;
}

cuflac_status cf_source_hold_rest(struct source *source)
{
    if (!source->seekable)
        TRY(fill_from_pipe(source, source->position + MAX_LOOKAHEAD));
    source->seekable = source->size != UNKNOWN_SIZE;
    return CUFLAC_OK;
}
