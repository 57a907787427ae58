/* Copies a pipe to a file. The copy may be all that is left of a recording, so each byte is written
 * as it arrives. */
#include "formats/libav/file.h"

static const char cannot_copy[] = "cannot copy the pipe to a file";

static cuflac_status read_copy(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                               struct error *error)
{
    const struct spool *spool = user;
    return cf_check(error, cf_file_read_at(spool->file, offset - spool->origin, to, size, count),
                    "cannot read the copy of the pipe");
}

static cuflac_status copy_pipe(const struct spool *spool, struct source *source)
{
    while (source->position < source->size) {
        struct view view;
        uint64_t at = source->position;
        TRY(cf_source_view_some(source, at, MAX_LOOKAHEAD, &view));
        TRY(cf_check(source->error,
                     cf_file_write_at(spool->file, at - spool->origin, view.data, view.size),
                     cannot_copy));
        TRY(cf_source_seek(source, at + view.size));
    }
    return CUFLAC_OK;
}

cuflac_status cf_spool_open(struct spool *spool, struct input *input, const char *extension)
{
    const struct spooler *spooler = &input->options.spooler;
    struct source *source = &input->source;
    if (spooler->open) {
        TRY(spooler->open(spooler->user, extension, &spool->file, source->error));
    } else {
        TRY(cf_check(source->error, cf_file_open_scratch(&spool->file), cannot_copy));
        spool->owns_file = true;
    }
    input->info.is_spooled = true;
    spool->origin = source->position;
    TRY(copy_pipe(spool, source));

    struct source_io io = {read_copy, spool, source->size};
    cf_source_close(source);
    cf_source_open(source, &io, source->error);
    return cf_source_seek(source, spool->origin);
}
