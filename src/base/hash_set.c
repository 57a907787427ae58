/* A hash table with open addressing. The C library's search tree is too slow for a large mirror. */
#include "base/hash_set.h"

#include <stdlib.h>

/* An empty slot holds 0, so that hash is stored as 1. */
static uint64_t stored(uint64_t hash)
{
    return hash ? hash : 1;
}

/* The slot that has the hash, or else the empty one where it belongs. */
static uint64_t *find(const struct hash_set *set, uint64_t hash)
{
    for (size_t at = (size_t)(stored(hash) * UINT64_C(0x9E3779B97F4A7C15) >> 32);; at++) {
        uint64_t *slot = &set->slots[at & (set->capacity - 1)];
        if (*slot == 0 || *slot == stored(hash))
            return slot;
    }
}

static bool grow(struct hash_set *set)
{
    struct hash_set larger = *set;
    larger.capacity = set->capacity ? 2 * set->capacity : 16;
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *find(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
    return true;
}

bool cf_hash_set_add(struct hash_set *set, uint64_t hash)
{
    if (cf_hash_set_has(set, hash))
        return true;
    if (2 * set->count < set->capacity || grow(set)) {
        *find(set, hash) = stored(hash);
        set->count++;
    } else {
        set->out_of_memory = true;
    }
    return false;
}

bool cf_hash_set_has(const struct hash_set *set, uint64_t hash)
{
    return set->count > 0 && *find(set, hash) != 0;
}

bool cf_hash_set_clear(struct hash_set *set)
{
    bool was_complete = !set->out_of_memory;
    free(set->slots);
    *set = (struct hash_set){0};
    return was_complete;
}
