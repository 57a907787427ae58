/* Turns metadata blocks into items, and looks those up. */
#include "batch/job/inventory.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "batch/digest.h"

#include <stdio.h>

void cf_inventory_clear(struct inventory *inventory)
{
    free(inventory->items);
    *inventory = (struct inventory){0};
}

static void add_item(struct inventory *inventory, struct item item)
{
    inventory->out_of_memory |= !APPEND(inventory->items, inventory->count, item);
    inventory->is_sorted = false;
}

struct item cf_tag_item(const char *text, size_t size)
{
    struct item item = {.role = HASH_START};
    size_t length = 0;
    for (; length < size && text[length] != '='; length++)
        item.role = hash_bytes(item.role, &(char){upper_case(text[length])}, 1);
    item.content = hash_number(item.role, cf_digest_of(text + length, size - length));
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

static void add_block(struct inventory *inventory, const struct block *block)
{
    bool is_chunk = block->type == FLAC__METADATA_TYPE_APPLICATION && block->length >= 8 &&
                    is_among(block->data, "riffaiffw64 ");
    if (block->type == FLAC__METADATA_TYPE_PADDING ||
        (is_chunk && is_among(block->data + 4, "RIFFRF64riffds64fmt factdataJUNKFORMFVERCOMMSSND")))
        return;

    uint64_t digest = hash_number(cf_digest_of(block->data, block->length), block->type);
    struct item item = {digest, digest, "a metadata block"};
    if (block->type == FLAC__METADATA_TYPE_PICTURE)
        item = (struct item){digest, cf_picture_role(cf_block_picture(block).type), "a picture"};
    else if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        item = (struct item){digest, FLAC__METADATA_TYPE_CUESHEET, "the cue sheet"};
    else if (is_chunk)
        snprintf(item.name, sizeof item.name, "the chunk %.4s", (const char *)block->data + 4);
    add_item(inventory, item);
}

void cf_inventory_add(struct inventory *inventory, const struct blocks *blocks)
{
    for (uint32_t i = 0; i < cf_blocks_tag_count(blocks); i++)
        add_item(inventory, cf_tag_item(cf_blocks_tag_at(blocks, i), blocks->comments[i].size));
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i] != blocks->tag_block)
            add_block(inventory, blocks->items[i]);
}

void cf_inventory_add_role(struct inventory *inventory, uint64_t role)
{
    add_item(inventory, (struct item){.content = role, .role = role});
}

void cf_inventory_add_roles(struct inventory *inventory, const struct blocks *blocks)
{
    size_t first = inventory->count;
    cf_inventory_add(inventory, blocks);
    for (size_t i = first; i < inventory->count; i++)
        inventory->items[i].content = inventory->items[i].role;
}

bool cf_inventory_has(struct inventory *inventory, const struct item *item)
{
    size_t count = inventory->count, size = sizeof *inventory->items;
    if (!inventory->is_sorted && count > 0)
        qsort(inventory->items, count, size, compare_u64);
    inventory->is_sorted = true;
    return count > 0 && (bsearch(&item->content, inventory->items, count, size, compare_u64) ||
                         bsearch(&item->role, inventory->items, count, size, compare_u64));
}

uint64_t cf_inventory_digest(const struct inventory *inventory)
{
    uint64_t hash = HASH_START;
    for (size_t i = 0; i < inventory->count; i++)
        hash = hash_number(hash, inventory->items[i].content);
    return hash;
}
