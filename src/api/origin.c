/* Gives each kind of origin the form of a source. */
#include "api/origin.h"

#include "os/path.h"

static cuflac_status read_file(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    struct origin *origin = user;
    if (origin->cancelled)
        TRY(check_cancelled(origin->cancelled, error));
    return cf_check(error, cf_file_read_at(origin->file, origin->start + offset, to, size, count),
                    "cannot read");
}

static cuflac_status read_pipe(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    (void)offset;
    struct origin *origin = user;
    origin->pipe_failure = cf_pipe_read(&origin->pipe, to, size, count);
    return origin->cancelled ? CUFLAC_OK : cf_origin_check_pipe(origin, error);
}

cuflac_status cf_origin_check_pipe(const struct origin *origin, struct error *error)
{
    return cf_check(error, origin->pipe.is_stopping ? ECANCELED : origin->pipe_failure,
                    "cannot read");
}

cuflac_status cf_origin_open_handle(struct origin *origin, file_handle file, struct error *error)
{
    const struct file_info *found = &origin->found;
    origin->file = file;
    int failure = cf_file_info(file, &origin->found);
    if (found->kind == FILE_FOLDER)
        failure = EISDIR;
    else if (found->kind == FILE_REGULAR && file == STANDARD_INPUT)
        failure = cf_file_position(file, &origin->start);
    TRY(cf_check(error, failure, "cannot read"));

    /* A file that reports no size may still have content, so it is read like a pipe. */
    if (found->kind == FILE_REGULAR && found->size > origin->start) {
        origin->io = (struct source_io){read_file, origin, found->size - origin->start};
    } else {
        origin->pipe = cf_pipe_reader(file, origin->cancelled);
        origin->io = (struct source_io){read_pipe, origin, UNKNOWN_SIZE};
    }
    return CUFLAC_OK;
}

cuflac_status cf_origin_open_file(struct origin *origin, const char *path, struct error *error)
{
    file_handle file = STANDARD_INPUT;
    if (!path_is_standard(path))
        TRY(cf_check(error, cf_file_open(path, &file), "cannot open"));
    origin->owns_file = !path_is_standard(path);
    return cf_origin_open_handle(origin, file, error);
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
        cf_file_close(origin->file);
    *origin = (struct origin){.cancelled = origin->cancelled};
}
