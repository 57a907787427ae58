/* Keeps one window of the input in a buffer, and moves it as views are asked for. */
#include "base/source.h"

#include <stdlib.h>

enum {
    MAX_GAP = 16 << 10,   /* a smaller gap in a file is read, since a jump may cost more */
    MAX_KEPT = 256 << 10, /* the buffer keeps the position while a view is this near to it */
    PIPE_READ = 256 << 10
};

static const uint8_t nothing[VIEW_SLACK];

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
                              .read_size = io->size == UNKNOWN_SIZE ? PIPE_READ : SMALL_READ,
                              .error = error};
}

static cuflac_status reserve(struct source *source, size_t capacity)
{
    if (capacity <= source->capacity)
        return CUFLAC_OK;
    uint8_t *grown = realloc(source->buffer, capacity + VIEW_SLACK);
    if (!grown)
        return FAIL_MEMORY(source->error);
    source->buffer = grown;
    source->capacity = capacity;
    return CUFLAC_OK;
}

void cf_source_restart(struct source *source)
{
    source->size = source->io.size;
    source->failure = source->deferred = CUFLAC_OK;
    source->position = source->offset = source->length = 0;
}

void cf_source_close(struct source *source)
{
    free(source->buffer);
    source->buffer = NULL;
}

static uint64_t buffer_end(const struct source *source)
{
    return source->offset + source->length;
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
    uint64_t offset = buffer_end(source);
    TRY(source->failure);
    TRY(source->failure = source->io.read(source->io.user, offset, to, size, count, source->error));
    if (*count == 0)
        source->size = offset;
    return CUFLAC_OK;
}

/* `offset` lies within the buffer, or at its end. */
static void drop_before(struct source *source, uint64_t offset)
{
    size_t count = (size_t)(offset - source->offset);
    source->length -= count;
    source->offset = offset;
    if (count > 0)
        memmove(source->buffer, source->buffer + count, source->length);
}

/* The buffer grows only as bytes arrive, so that a size in a header costs no memory by itself. */
static cuflac_status fill_from_pipe(struct source *source, uint64_t end, size_t read_size)
{
    while (buffer_end(source) < min_u64(end, source->size)) {
        if (source->length == source->capacity) {
            drop_before(source, source->position);
            uint64_t wanted = min_u64(2 * source->length, end - source->offset);
            TRY(reserve(source, (size_t)wanted + PIPE_READ));
        }
        uint64_t size = max_u64(end - buffer_end(source), read_size);
        size_t count;
        TRY(read_pipe(source, source->buffer + source->length,
                      (size_t)min_u64(size, source->capacity - source->length), &count));
        source->length += count;
    }
    return CUFLAC_OK;
}

/* Goes on from the buffer's end where it can, so that views which only go forward never jump. */
static cuflac_status fill_from_file(struct source *source, uint64_t offset, uint64_t end,
                                    size_t read_size)
{
    if (offset < source->offset || offset > buffer_end(source) + MAX_GAP) {
        source->offset = offset;
        source->length = 0;
    }
    uint64_t from = buffer_end(source);
    if (end <= from)
        return CUFLAC_OK;
    bool keeps_position =
        source->position >= source->offset && offset - source->position <= MAX_KEPT;
    drop_before(source, min_u64(keeps_position ? source->position : offset, from));
    size_t size = (size_t)(min_u64(max_u64(end, from + read_size), source->size) - from);
    TRY(reserve(source, source->length + size));
    TRY(read_file(source, from, source->buffer + source->length, size));
    source->length += size;
    return CUFLAC_OK;
}

/* How many bytes the buffer holds from `offset` on. */
static size_t buffered(const struct source *source, uint64_t offset)
{
    bool within = offset >= source->offset && offset - source->offset < source->length;
    return within ? source->length - (size_t)(offset - source->offset) : 0;
}

/* Shows up to `most` bytes, and waits until it has `least`. */
static cuflac_status show(struct source *source, uint64_t offset, size_t least, size_t most,
                          struct view *view)
{
    size_t read_size = least < most && most > source->read_size ? most : source->read_size;
    *view = (struct view){nothing, 0};
    if (!source->seekable)
        TRY(fill_from_pipe(source, offset + least, read_size));
    if (offset >= source->size || most == 0)
        return CUFLAC_OK;
    if (source->seekable)
        TRY(fill_from_file(source, offset, offset + min_u64(least, source->size - offset),
                           read_size));
    *view = (struct view){source->buffer + (offset - source->offset),
                          (size_t)min_u64(most, buffered(source, offset))};
    return CUFLAC_OK;
}

cuflac_status cf_source_view(struct source *source, uint64_t offset, size_t size, struct view *view)
{
    return show(source, offset, size, size, view);
}

cuflac_status cf_source_view_some(struct source *source, uint64_t offset, size_t size,
                                  struct view *view)
{
    return show(source, offset, 1, size, view);
}

cuflac_status cf_source_seek(struct source *source, uint64_t offset)
{
    while (!source->seekable && buffer_end(source) < min_u64(offset, source->size)) {
        source->position = buffer_end(source);
        TRY(fill_from_pipe(source, min_u64(offset, source->position + PIPE_READ),
                           source->read_size));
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

    while (done < size && source->position + done < source->size) {
        size_t got = size - done;
        TRY(source->seekable ? read_file(source, source->position + done, (uint8_t *)to + done, got)
                             : read_pipe(source, (uint8_t *)to + done, size - done, &got));
        done += got;
        source->offset = source->position + done;
        source->length = 0;
    }
    source->position += done;
    *count = done;
    return CUFLAC_OK;
}

cuflac_status cf_source_put_back(struct source *source, struct view bytes)
{
    if (source->length == 0 && bytes.size > 0) {
        TRY(reserve(source, bytes.size));
        memcpy(source->buffer, bytes.data, bytes.size);
        source->offset = source->position - bytes.size;
        source->length = bytes.size;
    }
    return CUFLAC_OK;
}

cuflac_status cf_source_hold_rest(struct source *source)
{
    if (!source->seekable)
        TRY(fill_from_pipe(source, source->position + MAX_LOOKAHEAD, source->read_size));
    source->seekable = source->size != UNKNOWN_SIZE;
    return CUFLAC_OK;
}

struct view cf_source_peek(struct source *source, uint64_t offset, uint64_t size)
{
    struct view view = {nothing, 0};
    if (source->deferred == CUFLAC_OK)
        source->deferred = cf_source_view(source, offset, (size_t)size, &view);
    return view;
}

bool cf_source_pass(struct source *source, uint64_t offset)
{
    if (source->deferred == CUFLAC_OK)
        source->deferred = cf_source_seek(source, offset);
    return source->deferred == CUFLAC_OK && source->position == offset;
}
