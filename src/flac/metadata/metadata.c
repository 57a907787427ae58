/* Copies and merges metadata. */
#include "flac/metadata/metadata.h"

#include "base/array.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_wanted(const struct blocks *known, const FLAC__StreamMetadata *block)
{
    switch (block->type) {
    case FLAC__METADATA_TYPE_STREAMINFO:
    case FLAC__METADATA_TYPE_SEEKTABLE:
    case FLAC__METADATA_TYPE_PADDING:
        return false;
    case FLAC__METADATA_TYPE_CUESHEET:
        return !cf_blocks_find(known, block->type);
    case FLAC__METADATA_TYPE_PICTURE:
        return !cf_blocks_have_picture(known, block->data.picture.type);
    default:
        return true;
    }
}

cuflac_status cf_blocks_merge(struct blocks *blocks, const struct blocks *extra,
                              struct error *error)
{
    size_t known = blocks->count;
    for (size_t i = 0; i < extra->count; i++) {
        const FLAC__StreamMetadata *block = extra->items[i];
        if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
            TRY(cf_blocks_join_tags(blocks, block, true, error));
        else if (is_wanted(&(struct blocks){.items = blocks->items, .count = known}, block))
            TRY(cf_blocks_append(blocks, cf_block_clone(block), error));
    }
    return CUFLAC_OK;
}

cuflac_status cf_metadata_copy(struct metadata *copy, const struct metadata *model,
                               struct error *error)
{
    if (model->cue_sheet) {
        copy->cue_sheet = cf_text_copy(model->cue_sheet, strlen(model->cue_sheet));
        if (!copy->cue_sheet)
            return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < model->seek_points.count; i++)
        if (!APPEND(copy->seek_points.items, copy->seek_points.count, model->seek_points.items[i]))
            return FAIL_MEMORY(error);
    return cf_blocks_merge(&copy->blocks, &model->blocks, error);
}

void cf_metadata_clear(struct metadata *metadata)
{
    cf_blocks_clear(&metadata->blocks);
    free(metadata->cue_sheet);
    free(metadata->seek_points.items);
    *metadata = (struct metadata){0};
}
