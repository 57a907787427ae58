/* Copies and merges metadata. */
#include "flac/metadata/metadata.h"

#include <stdlib.h>
#include <string.h>

typedef FLAC__StreamMetadata_VorbisComment_Entry comment;

static bool has_name_of(const comment *comments, uint32_t count, const comment *tag)
{
    const uint8_t *equals = tag->length ? memchr(tag->entry, '=', tag->length) : NULL;
    for (uint32_t i = 0; equals && i < count; i++)
        if (FLAC__metadata_object_vorbiscomment_entry_matches(comments[i], (char *)tag->entry,
                                                              (uint32_t)(equals - tag->entry)))
            return true;
    return false;
}

/*
 * Fills the object by hand. libFLAC's own calls take quadratic time, and refuse the malformed
 * comments that an old file may have and is to keep.
 */
static cuflac_status merge_tags(FLAC__StreamMetadata *block,
                                const FLAC__StreamMetadata_VorbisComment *extra,
                                struct error *error)
{
    FLAC__StreamMetadata_VorbisComment *tags = &block->data.vorbis_comment;
    uint32_t known = tags->num_comments;
    if (extra->num_comments == 0)
        return CUFLAC_OK;
    comment *all = realloc(tags->comments, ((size_t)known + extra->num_comments) * sizeof *all);
    if (!all)
        return FAIL_MEMORY(error);
    tags->comments = all;

    for (uint32_t i = 0; i < extra->num_comments; i++) {
        const comment *tag = &extra->comments[i];
        if (tag->length == 0 || has_name_of(all, known, tag))
            continue;
        uint8_t *copy = calloc((size_t)tag->length + 1, 1);
        if (!copy)
            return FAIL_MEMORY(error);
        all[tags->num_comments++] = (comment){tag->length, memcpy(copy, tag->entry, tag->length)};
        block->length += (uint32_t)sizeof(uint32_t) + tag->length;
    }
    return CUFLAC_OK;
}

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
        if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT) {
            FLAC__StreamMetadata *tags;
            TRY(cf_blocks_tags(blocks, &tags, error));
            TRY(merge_tags(tags, &block->data.vorbis_comment, error));
        } else if (is_wanted(&(struct blocks){.items = blocks->items, .count = known}, block)) {
            TRY(cf_blocks_append(blocks, FLAC__metadata_object_clone(block), error));
        }
    }
    return CUFLAC_OK;
}

cuflac_status cf_metadata_copy(struct metadata *copy, const struct metadata *model,
                               struct error *error)
{
    if (model->cue_sheet) {
        copy->cue_sheet = strdup(model->cue_sheet);
        if (!copy->cue_sheet)
            return FAIL_MEMORY(error);
    }
    size_t size = model->seek_points.count * sizeof *model->seek_points.items;
    if (size > 0) {
        copy->seek_points.items = malloc(size);
        if (!copy->seek_points.items)
            return FAIL_MEMORY(error);
        memcpy(copy->seek_points.items, model->seek_points.items, size);
        copy->seek_points.count = model->seek_points.count;
    }
    return cf_blocks_merge(&copy->blocks, &model->blocks, error);
}

void cf_metadata_clear(struct metadata *metadata)
{
    cf_blocks_clear(&metadata->blocks);
    free(metadata->cue_sheet);
    free(metadata->seek_points.items);
    *metadata = (struct metadata){0};
}
