/* Gives each kind of origin the form of a source. */
#include "api/origin.h"

#include "os/path.h"

static cuflac_status read_file(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    struct origin *origin = user;
    int failure = origin->io.size == UNKNOWN_SIZE
                      ? cf_pipe_read(&origin->file, to, size, count)
                      : cf_file_read_at(origin->file.file, offset, to, size, count);
    return cf_check(error, failure, "cannot read");
}

cuflac_status cf_origin_open_file(struct origin *origin, const char *path, struct error *error)
{
    file_handle file = STANDARD_INPUT;
    if (!path_is_standard(path))
        TRY(cf_check(error, cf_file_open(path, &file), "cannot open"));
    origin->owns_file = !path_is_standard(path);
    origin->file = cf_pipe_reader(file, NULL);

    /* A file that reports no size may still have content, so it is read like a pipe. */
    struct file_info info;
    TRY(cf_check(error, cf_file_info(file, &info), "cannot read"));
    bool seeks = origin->owns_file && info.kind == FILE_REGULAR && info.size > 0;
    origin->io = (struct source_io){read_file, origin, seeks ? info.size : UNKNOWN_SIZE};
    return CUFLAC_OK;
}

void cf_origin_open_memory(struct origin *origin, struct view memory)
{
    origin->memory = memory;
    origin->io = cf_memory_io(&origin->memory);
}

static cuflac_status call_back(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    struct origin *origin = user;
    const struct callbacks *callbacks = &origin->callbacks;
    *count = 0;
    if (!origin->failed && callbacks->seek && offset != origin->offset &&
        callbacks->seek(callbacks->user, offset) != 0)
        origin->failed = "seek";
    if (!origin->failed &&
        (callbacks->read(callbacks->user, to, size, count) != 0 || *count > size))
        origin->failed = "read";
    origin->offset = origin->failed ? UNKNOWN_SIZE : offset + *count;
    return origin->failed
               ? FAIL(error, CUFLAC_ERROR_CALLBACK, "the %s callback failed", origin->failed)
               : CUFLAC_OK;
}

void cf_origin_open_callbacks(struct origin *origin, struct callbacks callbacks)
{
    origin->callbacks = callbacks;
    origin->io =
        (struct source_io){call_back, origin, callbacks.seek ? callbacks.size : UNKNOWN_SIZE};
}

void cf_origin_close(struct origin *origin)
{
    if (origin->owns_file)
        cf_file_close(origin->file.file);
    *origin = (struct origin){0};
}
