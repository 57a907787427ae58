/*
 * An inventory is metadata as a set of items, so that two files can be compared whatever the order
 * of their tags. Padding is not an item, nor is a chunk that only gives a container its structure.
 */
#ifndef CUFLAC_BATCH_JOB_INVENTORY_H
#define CUFLAC_BATCH_JOB_INVENTORY_H

#include "base/hash_set.h"
#include "flac/metadata/blocks.h"

enum {
    MAX_LOSSES_SIZE = 2048 /* of a list of the names of items, for a message */
};

/* One tag, or one block of any other kind. An inventory has it if it has either hash. */
struct item {
    uint64_t content;
    uint64_t role; /* the same for items that replace each other, such as tags of one name */
    char name[40];
};

/* The item of a tag, from its NAME=VALUE. For its role, the name is enough. */
struct item cf_tag_item(struct view tag);

uint64_t cf_picture_role(uint32_t type);

void cf_inventory_add(struct hash_set *inventory, const struct blocks *blocks);
void cf_inventory_add_roles(struct hash_set *inventory, const struct blocks *blocks);

/* Adds to a list the names of the items that the inventory lacks. */
void cf_list_missing(const struct blocks *blocks, const struct hash_set *inventory,
                     char list[MAX_LOSSES_SIZE]);

/* Of the items, in their order. A mirror's record stores it. */
uint64_t cf_digest_blocks(const struct blocks *blocks);

#endif
