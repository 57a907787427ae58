/* Keeps a list of blocks. Its tags are in comments.c, and its pictures in picture.c. */
#include "flac/metadata/blocks.h"

#include "base/array.h"

struct block *cf_block_new(FLAC__MetadataType type, size_t length)
{
    bool has_data =
        type != FLAC__METADATA_TYPE_PADDING && type != FLAC__METADATA_TYPE_VORBIS_COMMENT;
    struct block *block = malloc(sizeof *block + (has_data ? length : 0));
    if (block)
        *block = (struct block){type, (uint32_t)length, 1};
    return block;
}

struct block *cf_block_share(const struct block *block)
{
    struct block *shared = (struct block *)block;
    shared->holders++;
    return shared;
}

void cf_block_release(struct block *block)
{
    if (block && --block->holders == 0)
        free(block);
}

cuflac_status cf_blocks_append(struct blocks *blocks, struct block *block, struct error *error)
{
    if (block && APPEND(blocks->items, blocks->count, block))
        return CUFLAC_OK;
    cf_block_release(block);
    return FAIL_MEMORY(error);
}

struct block *cf_blocks_find(const struct blocks *blocks, FLAC__MetadataType type)
{
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i]->type == type)
            return blocks->items[i];
    return NULL;
}

static void forget_tags(struct blocks *blocks)
{
    for (size_t i = 0; i < blocks->comment_count; i++)
        free((void *)blocks->comments[i].data);
    free(blocks->comments);
    *blocks = (struct blocks){.items = blocks->items, .count = blocks->count};
}

bool cf_blocks_remove(struct blocks *blocks, FLAC__MetadataType type)
{
    size_t count = blocks->count;
    blocks->count = 0;
    for (size_t i = 0; i < count; i++)
        if (blocks->items[i]->type == type)
            cf_block_release(blocks->items[i]);
        else
            blocks->items[blocks->count++] = blocks->items[i];
    if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        forget_tags(blocks);
    return blocks->count < count;
}

void cf_blocks_clear(struct blocks *blocks)
{
    forget_tags(blocks);
    for (size_t i = 0; i < blocks->count; i++)
        cf_block_release(blocks->items[i]);
    free(blocks->items);
    *blocks = (struct blocks){0};
}

static bool is_wanted(const struct blocks *known, const struct block *block)
{
    if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        return !cf_blocks_find(known, block->type);
    if (block->type == FLAC__METADATA_TYPE_PICTURE)
        return !cf_blocks_have_picture(known, cf_block_picture(block).type);
    return block->type != FLAC__METADATA_TYPE_PADDING;
}

cuflac_status cf_blocks_merge(struct blocks *blocks, const struct blocks *extra,
                              struct error *error)
{
    size_t known = blocks->count;
    for (size_t i = 0; i < extra->count; i++) {
        const struct block *block = extra->items[i];
        if (block == extra->tag_block)
            TRY(cf_blocks_merge_tags(blocks, extra, error));
        else if (is_wanted(&(struct blocks){.items = blocks->items, .count = known}, block))
            TRY(cf_blocks_append(blocks, cf_block_share(block), error));
    }
    return CUFLAC_OK;
}

size_t cf_blocks_length(const struct blocks *blocks)
{
    size_t length = 0;
    for (size_t i = 0; i < blocks->count; i++)
        length += BLOCK_HEADER_SIZE + blocks->items[i]->length;
    return length;
}

static uint8_t *put_header(uint8_t *to, FLAC__MetadataType type, size_t length, bool is_last)
{
    store_be32(to, (uint32_t)is_last << 31 | (uint32_t)type << 24 | (uint32_t)length);
    return to + BLOCK_HEADER_SIZE;
}

uint8_t *cf_blocks_serialise(const struct blocks *blocks, bool is_last, uint8_t *to)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = blocks->items[i];
        to = put_header(to, block->type, block->length, is_last && i + 1 == blocks->count);
        if (block == blocks->tag_block)
            cf_serialise_tags(blocks, to);
        else if (block->type == FLAC__METADATA_TYPE_PADDING)
            memset(to, 0, block->length);
        else
            memcpy(to, block->data, block->length);
        to += block->length;
    }
    return to;
}

void cf_serialise_padding(size_t size, uint8_t *to)
{
    if (size == 0)
        return;
    memset(to, 0, size);
    put_header(to, FLAC__METADATA_TYPE_PADDING, size - BLOCK_HEADER_SIZE, true);
}

cuflac_status cf_blocks_add_application(struct blocks *blocks, const uint8_t id[4],
                                        const uint8_t *data, size_t size, struct error *error)
{
    if (size > MAX_BLOCK_LENGTH - 4)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "an application block is over FLAC's limit of 16 MiB");
    struct block *block = cf_block_new(FLAC__METADATA_TYPE_APPLICATION, 4 + size);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyser cannot count the holders. */
    TRY(cf_blocks_append(blocks, block, error));
    memcpy(block->data, id, 4);
    if (size > 0)
        memcpy(block->data + 4, data, size);
    return CUFLAC_OK;
}
