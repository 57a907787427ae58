/*
 * Metadata as a set of items, so that two files can be compared whatever the order of their tags.
 */
#ifndef CUFLAC_BATCH_JOB_INVENTORY_H
#define CUFLAC_BATCH_JOB_INVENTORY_H

#include "flac/metadata/blocks.h"

/* One tag, or one block of any other kind. */
struct item {
    uint64_t content; /* a digest. It comes first, since items are sorted by it */
    uint64_t role;    /* the same for items that replace each other, such as tags of one name */
    char name[40];    /* for a message */
};

/* All zero is an empty one. A lack of memory is only noted, for the caller to check at the end. */
struct inventory {
    struct item *items;
    size_t count;
    bool is_sorted, out_of_memory;
};

void cf_inventory_clear(struct inventory *inventory);

/* Padding and the chunks that only give a container its structure are left out. */
void cf_inventory_add(struct inventory *inventory, const struct blocks *blocks);

/* The item of a tag, from its NAME=VALUE. */
struct item cf_tag_item(const char *text, size_t size);

uint64_t cf_picture_role(uint32_t type);

/* The inventory then counts as having every item of this role, or of these blocks' roles. */
void cf_inventory_add_role(struct inventory *inventory, uint64_t role);
void cf_inventory_add_roles(struct inventory *inventory, const struct blocks *blocks);

/* Whether it has the item, or its role was added. */
bool cf_inventory_has(struct inventory *inventory, const struct item *item);

/* Of the items in the order in which they were added. A look-up changes that order. */
uint64_t cf_inventory_digest(const struct inventory *inventory);

#endif
