/* Pictures, and the metadata blocks of a FLAC stream that has other tags around it. */
#include "formats/tags/tags.h"

#include "flac/metadata/image.h"

enum {
    MAX_PICTURES = 256,
    MAX_PICTURE_SIZE = 32 << 20 /* in all */
};

/* The image knows best: tags say "image/jpg", "PNG" or nothing. */
static const char *choose_mime_type(struct view image, const char *stated)
{
    const char *known = cf_image_inspect(image.data, image.size).mime_type;
    return known ? known : *stated ? stated : view_matches(image, "BM") ? "image/bmp" : "image/";
}

/* A tagger or a muxer may have copied a picture, and changed what describes it. */
static bool has_image(const struct blocks *blocks, struct view image)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const FLAC__StreamMetadata_Picture *picture = &blocks->items[i]->data.picture;
        if (blocks->items[i]->type == FLAC__METADATA_TYPE_PICTURE &&
            picture->data_length == image.size && image.size > 0 &&
            memcmp(picture->data, image.data, image.size) == 0)
            return true;
    }
    return false;
}

cuflac_status cf_tags_add_picture(struct tags *tags, uint32_t type, const char *mime_type,
                                  const char *description, struct view image)
{
    struct picture picture = {.type = type,
                              .mime_type = choose_mime_type(image, mime_type),
                              .description = description,
                              .data = image.data,
                              .size = image.size};
    cuflac_status status = CUFLAC_ERROR_ARGUMENT;
    size_t size = image.size + strlen(description);
    if (tags->picture_count < MAX_PICTURES && size <= MAX_PICTURE_SIZE - tags->picture_size)
        status = cf_blocks_add_picture(tags->blocks, &picture, tags->error);
    if (status == CUFLAC_OK) {
        tags->picture_count++;
        tags->picture_size += size;
    } else if (status != CUFLAC_ERROR_MEMORY) {
        cf_tags_note_broken(tags, "a picture");
        status = CUFLAC_OK;
    }
    return status;
}

static cuflac_status add_comments(struct tags *tags, const FLAC__StreamMetadata_VorbisComment *all)
{
    for (uint32_t i = 0; i < all->num_comments; i++) {
        char *name = (char *)all->comments[i].entry, *equals = name ? strchr(name, '=') : NULL;
        if (!equals)
            continue;
        *equals = '\0';
        TRY(cf_tags_add_list(tags, TAGS_INNER_FLAC, name, view_of_string(equals + 1), "UTF-8"));
    }
    return CUFLAC_OK;
}

cuflac_status cf_tags_take_inner(struct tags *tags, struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const FLAC__StreamMetadata *block = blocks->items[i];
        const FLAC__StreamMetadata_Picture *picture = &block->data.picture;
        if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
            TRY(add_comments(tags, &block->data.vorbis_comment));
        else if (block->type == FLAC__METADATA_TYPE_PICTURE
                     ? !has_image(tags->blocks, (struct view){picture->data, picture->data_length})
                     : block->type != FLAC__METADATA_TYPE_PADDING)
            TRY(cf_blocks_append(tags->blocks, cf_block_clone(block), tags->error));
    }
    cf_blocks_clear(blocks);
    return CUFLAC_OK;
}

cuflac_status cf_tags_take_own(struct tags *tags, struct blocks *blocks)
{
    /* So far there are only the pictures of other tags, and they go behind. */
    struct blocks pictures = *tags->blocks;
    *tags->blocks = *blocks;
    *blocks = pictures;
    tags->own_count = cf_blocks_tag_count(tags->blocks);
    return cf_tags_take_inner(tags, blocks);
}
