/* Finds the chunks that were kept as foreign metadata. */
#include "formats/chunked/restore.h"

#include <stdlib.h>
#include <string.h>

/* The block's data if it is an application block with the dialect's id, and else nothing. */
static struct view chunk_in(const FLAC__StreamMetadata *block, const struct dialect *dialect)
{
    const FLAC__StreamMetadata_Application *application = &block->data.application;
    if (block->type != FLAC__METADATA_TYPE_APPLICATION || block->length <= sizeof application->id ||
        memcmp(application->id, dialect->foreign_id, sizeof application->id) != 0)
        return (struct view){NULL, 0};
    return (struct view){application->data, block->length - sizeof application->id};
}

const struct signature *cf_restore_signature(const struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++) {
        for (const struct signature *known = cf_signatures; known->name; known++) {
            if (known->dialect->foreign_id &&
                view_matches(chunk_in(blocks->items[i], known->dialect), known->pattern))
                return known;
        }
    }
    return NULL;
}

cuflac_status cf_restore_wrapping(const struct blocks *blocks, struct wrapping *wrapping,
                                  struct error *error)
{
    const struct dialect *dialect = cf_restore_signature(blocks)->dialect;
    size_t size = 0;
    for (size_t i = 0; i < blocks->count; i++)
        size += chunk_in(blocks->items[i], dialect).size;
    *wrapping = (struct wrapping){.bytes = malloc(size + 1)};
    if (!wrapping->bytes)
        return FAIL_MEMORY(error);

    size = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        struct view chunk = chunk_in(blocks->items[i], dialect);
        if (chunk.size > 0)
            memcpy(wrapping->bytes + size, chunk.data, chunk.size);
        size += chunk.size;
        if (wrapping->header_size == 0 && view_matches(chunk, dialect->audio_id))
            wrapping->header_size = size;
    }
    wrapping->trailer_size = size - wrapping->header_size;
    return CUFLAC_OK;
}
