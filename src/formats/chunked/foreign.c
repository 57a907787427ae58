/* Copies chunks into application blocks. */
#include "formats/chunked/foreign.h"

#include "formats/chunked/chunk.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_KEPT_CHUNK = MAX_BLOCK_LENGTH - 4,
    MAX_KEPT_SIZE = 48 << 20
};

cuflac_status cf_foreign_start(struct input *input)
{
    const struct dialect *dialect = input->header.dialect;
    enum foreign_mode mode = input->options.foreign;
    bool has_chunks = dialect && dialect->foreign_id;
    input->keeps_foreign = mode == FOREIGN_KEEP || (mode == FOREIGN_KEEP_IF_PRESENT && has_chunks);
    if (!has_chunks)
        return cf_foreign_give_up(input, "only WAV, RF64, Wave64 and AIFF have any");
    if (input->source.seekable)
        return CUFLAC_OK;

    /* The chunks behind the audio go before it in the FLAC file, so all must be at hand. */
    if (input->keeps_foreign)
        TRY(cf_source_hold_rest(&input->source));
    return input->source.seekable
               ? CUFLAC_OK
               : cf_foreign_give_up(input,
                                    "the input is a long pipe; give the file's name instead");
}

cuflac_status cf_foreign_give_up(struct input *input, const char *reason)
{
    if (input->keeps_foreign)
        return REFUSE(input, "cannot keep foreign metadata: %s", reason);
    return CUFLAC_OK;
}

cuflac_status cf_foreign_keep(struct input *input, uint64_t offset, uint64_t size, size_t padding)
{
    if (!input->keeps_foreign)
        return CUFLAC_OK;
    if (size + padding > MAX_KEPT_CHUNK)
        return cf_foreign_give_up(input, "a chunk is over FLAC's limit of 16 MiB");
    size_t total = (size_t)size + padding;
    input->foreign_size += total;
    if (input->foreign_size > MAX_KEPT_SIZE)
        return cf_foreign_give_up(input, "the chunks are over the limit of 48 MiB");

    struct view view;
    TRY(cf_source_view(&input->source, offset, (size_t)size, &view));
    if (view.size < size)
        return cf_foreign_give_up(input, "a chunk is truncated");
    uint8_t *padded = calloc(1, total);
    if (!padded)
        return FAIL_MEMORY(&input->error);
    memcpy(padded, view.data, view.size);
    cuflac_status status = cf_blocks_add_application(
        &input->info.blocks, (const uint8_t *)input->header.dialect->foreign_id, padded, total,
        &input->error);
    free(padded);
    return status;
}

cuflac_status cf_foreign_keep_chunk(struct input *input, const struct chunk *chunk)
{
    if (!input->keeps_foreign)
        return CUFLAC_OK;
    uint64_t next;
    TRY(cf_chunk_next(input, chunk->body, chunk->size, &next));
    size_t missing = (size_t)((chunk->body - next) & (input->header.dialect->alignment - 1));
    return cf_foreign_keep(input, chunk->offset, next - chunk->offset, missing);
}

cuflac_status cf_foreign_finish(struct input *input)
{
    const struct header *header = &input->header;
    if (!input->keeps_foreign)
        return CUFLAC_OK;

    /* Restoring pads the audio with nulls, and works every size out afresh. */
    uint64_t size = input->info.samples * stored_stride(&header->storage, &header->format);
    uint64_t end = header->audio_start + size;
    size_t padding = (size_t)((header->audio_body - end) & (header->dialect->alignment - 1));
    struct view pad;
    TRY(cf_source_view(&input->source, end, padding, &pad));
    if (input->is_irregular || size != header->audio_size ||
        header->stated_end != input->source.size || !cf_view_is_null(pad))
        cf_warn(&input->options.warner,
                "the file has wrong sizes, wrong padding or data outside its chunks: the chunks "
                "are kept, but decoding may give a corrected file, not the same bytes");
    input->info.lost_chunks[0] = '\0';
    return CUFLAC_OK;
}
