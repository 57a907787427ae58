/* Buffers what the callback reads. */
#include "base/source.h"

#include <stdlib.h>

enum {
    FILE_READ_AHEAD = 4096, /* a whole header, and little audio to copy */
    PIPE_READ_AHEAD = 256 << 10
};

static cuflac_status read_memory(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    (void)error;
    const struct view *bytes = user;
    memcpy(to, bytes->data + offset, size);
    *count = size;
    return CUFLAC_OK;
}

struct source_io cf_memory_io(struct view *bytes)
{
    return (struct source_io){read_memory, bytes, bytes->size};
}

void cf_source_open(struct source *source, const struct source_io *io, struct error *error)
{
    *source = (struct source){.io = *io,
                              .seekable = io->size != UNKNOWN_SIZE,
                              .size = io->size,
                              .read_ahead = FILE_READ_AHEAD,
                              .error = error};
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

void cf_source_close(struct source *source)
{
    free(source->buffer);
    source->buffer = NULL;
}

/* Reads all of a range that lay within the file when it was opened. */
static cuflac_status read_file(struct source *source, uint64_t offset, uint8_t *to, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        TRY(source->io.read(source->io.user, offset + done, to + done, size - done, &count,
                            source->error));
        if (count == 0)
            return FAIL(source->error, CUFLAC_ERROR_INPUT, "the file shrank while it was read");
    }
    return CUFLAC_OK;
}

/* Waits for the bytes that follow the buffer's. A count of zero is the end. */
static cuflac_status read_pipe(struct source *source, uint8_t *to, size_t size, size_t *count)
{
    uint64_t offset = source->offset + source->length;
    TRY(source->failure);
    TRY(source->failure = source->io.read(source->io.user, offset, to, size, count, source->error));
    if (*count == 0)
        source->size = offset;
    return CUFLAC_OK;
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
