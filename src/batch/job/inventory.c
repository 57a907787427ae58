/* Turns metadata blocks into items, and looks those up. */
#include "batch/job/inventory.h"

#include "base/text.h"
#include "batch/digest.h"

#include <stdio.h>

struct item cf_tag_item(struct view tag)
{
    const char *text = (const char *)tag.data;
    struct item item = {.role = HASH_START};
    size_t length = 0;
    for (; length < tag.size && text[length] != '='; length++)
        item.role = hash_bytes(item.role, &(char){upper_case(text[length])}, 1);
    item.content = hash_number(item.role, cf_digest_of(text + length, tag.size - length));
    snprintf(item.name, sizeof item.name, "the tag %.*s", (int)length, text);
    return item;
}

uint64_t cf_picture_role(uint32_t type)
{
    return hash_number(HASH_START, type);
}

static bool is_among(const void *id, const char *ids)
{
    while (*ids && memcmp(id, ids, 4) != 0)
        ids += 4;
    return *ids;
}

/* False if the block is not an item. */
static bool describe_block(const struct block *block, struct item *item)
{
    bool is_chunk = block->type == FLAC__METADATA_TYPE_APPLICATION && block->length >= 8 &&
                    is_among(block->data, "riffaiffw64 ");
    if (block->type == FLAC__METADATA_TYPE_PADDING ||
        block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT ||
        (is_chunk && is_among(block->data + 4, "RIFFRF64riffds64fmt factdataJUNKFORMFVERCOMMSSND")))
        return false;

    uint64_t digest = hash_number(cf_digest_of(block->data, block->length), block->type);
    *item = (struct item){digest, digest, "a metadata block"};
    if (block->type == FLAC__METADATA_TYPE_PICTURE)
        *item = (struct item){digest, cf_picture_role(cf_block_picture(block).type), "a picture"};
    else if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        *item = (struct item){digest, FLAC__METADATA_TYPE_CUESHEET, "the cue sheet"};
    else if (is_chunk)
        snprintf(item->name, sizeof item->name, "the chunk %.4s", (const char *)block->data + 4);
    return true;
}

/* Gives the tags and then the other blocks. `place` starts at 0. False after the last item. */
static bool next_item(const struct blocks *blocks, size_t *place, struct item *item)
{
    if (*place < blocks->comment_count) {
        *item = cf_tag_item(blocks->comments[(*place)++]);
        return true;
    }
    while (*place < blocks->comment_count + blocks->count)
        if (describe_block(blocks->items[(*place)++ - blocks->comment_count], item))
            return true;
    return false;
}

void cf_inventory_add(struct hash_set *inventory, const struct blocks *blocks)
{
    struct item item;
    for (size_t place = 0; next_item(blocks, &place, &item);)
        cf_hash_set_add(inventory, item.content);
}

void cf_inventory_add_roles(struct hash_set *inventory, const struct blocks *blocks)
{
    struct item item;
    for (size_t place = 0; next_item(blocks, &place, &item);)
        cf_hash_set_add(inventory, item.role);
}

void cf_list_missing(const struct blocks *blocks, const struct hash_set *inventory,
                     char list[MAX_LOSSES_SIZE])
{
    struct item item;
    for (size_t place = 0; next_item(blocks, &place, &item);)
        if (!cf_hash_set_has(inventory, item.content) && !cf_hash_set_has(inventory, item.role))
            cf_text_list(list, MAX_LOSSES_SIZE, item.name);
}

uint64_t cf_hash_blocks(uint64_t hash, const struct blocks *blocks)
{
    struct item item;
    for (size_t place = 0; next_item(blocks, &place, &item);)
        hash = hash_number(hash, item.content);
    return hash;
}
