/* A set of 64-bit hashes, such as those of paths. */
#ifndef CUFLAC_BASE_HASH_SET_H
#define CUFLAC_BASE_HASH_SET_H

#include "base/hash.h"

#include <stdbool.h>

/* All zero is an empty set. */
struct hash_set {
    uint64_t *slots;
    size_t count, capacity; /* the capacity is a power of two */
    bool out_of_memory;     /* a hash could not be added, so the set must not be relied on */
};

/* Returns whether the set had the hash already. */
bool cf_hash_set_add(struct hash_set *set, uint64_t hash);
bool cf_hash_set_has(const struct hash_set *set, uint64_t hash);

/* Empties the set. Returns false if memory had run out. */
bool cf_hash_set_clear(struct hash_set *set);

#endif
