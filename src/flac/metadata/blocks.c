/* Keeps a list of blocks. Its tags are in comments.c, and its pictures in picture.c. */
#include "flac/metadata/blocks.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

cuflac_status cf_blocks_append(struct blocks *blocks, FLAC__StreamMetadata *block,
                               struct error *error)
{
    if (!block)
        return FAIL_MEMORY(error);
    if (!APPEND(blocks->items, blocks->count, block)) {
        FLAC__metadata_object_delete(block);
        return FAIL_MEMORY(error);
    }
    if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        blocks->tags = block;
    return CUFLAC_OK;
}

/* Adds each track as soon as it owns its indexes, so that the copy can be deleted at any point. */
static bool copy_tracks(FLAC__StreamMetadata_CueSheet *to,
                        const FLAC__StreamMetadata_CueSheet *from)
{
    to->tracks = calloc(from->num_tracks, sizeof *to->tracks);
    for (uint32_t i = 0; to->tracks && i < from->num_tracks; i++) {
        FLAC__StreamMetadata_CueSheet_Track track = from->tracks[i];
        size_t size = track.num_indices * sizeof *track.indices;
        if (size > 0) {
            track.indices = malloc(size);
            if (!track.indices)
                return false;
            memcpy(track.indices, from->tracks[i].indices, size);
        }
        to->tracks[to->num_tracks++] = track;
    }
    return to->tracks != NULL;
}

/* If memory runs out while libFLAC 1.4 copies a cue sheet, it frees a part of the original. */
FLAC__StreamMetadata *cf_block_clone(const FLAC__StreamMetadata *block)
{
    if (block->type != FLAC__METADATA_TYPE_CUESHEET || block->data.cue_sheet.num_tracks == 0)
        return FLAC__metadata_object_clone(block);
    FLAC__StreamMetadata bare = *block;
    bare.data.cue_sheet.num_tracks = 0;
    bare.data.cue_sheet.tracks = NULL;
    FLAC__StreamMetadata *copy = FLAC__metadata_object_clone(&bare);
    if (!copy || copy_tracks(&copy->data.cue_sheet, &block->data.cue_sheet))
        return copy;
    FLAC__metadata_object_delete(copy);
    return NULL;
}

FLAC__StreamMetadata *cf_blocks_find(const struct blocks *blocks, FLAC__MetadataType type)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i]->type == type)
            return blocks->items[i];
    return NULL;
}

bool cf_blocks_remove(struct blocks *blocks, FLAC__MetadataType type)
{
    size_t count = blocks->count;
    blocks->count = 0;
    for (size_t i = 0; i < count; i++)
        if (blocks->items[i]->type == type)
            FLAC__metadata_object_delete(blocks->items[i]);
        else
            blocks->items[blocks->count++] = blocks->items[i];
    if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        *blocks = (struct blocks){.items = blocks->items, .count = blocks->count};
    return blocks->count < count;
}

size_t cf_blocks_length(const struct blocks *blocks)
{
    size_t length = 0;
    for (size_t i = 0; i < blocks->count; i++)
        length += blocks->items[i]->length;
    return length;
}

void cf_blocks_clear(struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        FLAC__metadata_object_delete(blocks->items[i]);
    free(blocks->items);
    *blocks = (struct blocks){0};
}

cuflac_status cf_blocks_add_application(struct blocks *blocks, const uint8_t id[4],
                                        const uint8_t *data, size_t size, struct error *error)
{
    if (size > MAX_BLOCK_LENGTH - 4)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "an application block is over FLAC's limit of 16 MiB");
    FLAC__StreamMetadata block = {.type = FLAC__METADATA_TYPE_APPLICATION,
                                  .length = (uint32_t)(4 + size),
                                  .data.application.data = size ? (uint8_t *)data : NULL};
    memcpy(block.data.application.id, id, 4);
    return cf_blocks_append(blocks, cf_block_clone(&block), error);
}
