/* Turns metadata blocks into items, and looks those up. */
#include "batch/job/inventory.h"

#include "base/bytes.h"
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

static uint64_t digest_with_header(const struct block *block)
{
    uint8_t header[BLOCK_HEADER_SIZE] = {(uint8_t)block->type};
    store_be24(header + 1, block->length);
    struct digest digest = {0};
    cf_digest_add(&digest, header, sizeof header);
    cf_digest_add(&digest, block->data, block->length);
    return cf_digest_value(&digest);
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

    uint64_t digest = digest_with_header(block);
    *item = (struct item){digest, digest, "a metadata block"};
    if (block->type == FLAC__METADATA_TYPE_PICTURE)
        *item = (struct item){digest, cf_picture_role(cf_block_picture(block).type), "a picture"};
    else if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        *item = (struct item){digest, FLAC__METADATA_TYPE_CUESHEET, "the cue sheet"};
    else if (is_chunk)
        snprintf(item->name, sizeof item->name, "the chunk %.4s", (const char *)block->data + 4);
    return true;
}

/* How many blocks and tags have been passed. */
struct cursor {
    size_t blocks, tags;
};

/* Gives the items in the order of the file. False after the last one. */
static bool next_item(const struct blocks *blocks, struct cursor *at, struct item *item)
{
    while (at->blocks < blocks->count) {
        if (blocks->items[at->blocks] == blocks->tag_block && at->tags < blocks->comment_count) {
            *item = cf_tag_item(blocks->comments[at->tags++]);
            return true;
        }
        if (describe_block(blocks->items[at->blocks++], item))
            return true;
    }
    return false;
}

void cf_inventory_add(struct hash_set *inventory, const struct blocks *blocks)
{
    struct item item;
    for (struct cursor at = {0}; next_item(blocks, &at, &item);)
        cf_hash_set_add(inventory, item.content);
}

void cf_inventory_add_roles(struct hash_set *inventory, const struct blocks *blocks)
{
    struct item item;
    for (struct cursor at = {0}; next_item(blocks, &at, &item);)
        cf_hash_set_add(inventory, item.role);
}

void cf_list_missing(const struct blocks *blocks, const struct hash_set *inventory,
                     char list[MAX_LOSSES_SIZE])
{
    struct item item;
    for (struct cursor at = {0}; next_item(blocks, &at, &item);)
        if (!cf_hash_set_has(inventory, item.content) && !cf_hash_set_has(inventory, item.role))
            cf_text_list(list, MAX_LOSSES_SIZE, item.name);
}

uint64_t cf_digest_blocks(const struct blocks *blocks)
{
    uint64_t hash = HASH_START;
    struct item item;
    for (struct cursor at = {0}; next_item(blocks, &at, &item);)
        hash = hash_number(hash, item.content);
    return hash;
}
