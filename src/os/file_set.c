/* A hash table with open addressing. The C library's search tree is too slow for a large mirror. */
#include "os/file_set.h"

#include <stdlib.h>

struct file_slot {
    struct file_id id;
    bool is_used;
};

/* The slot that has the id, or else the one that would. */
static struct file_slot *find(const struct file_set *set, struct file_id id)
{
    size_t at = (size_t)((id.number ^ id.disk) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    for (;; at++) {
        struct file_slot *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->is_used || same_id(slot->id, id))
            return slot;
    }
}

bool cf_file_set_add(struct file_set *set, struct file_id id)
{
    if (2 * set->count >= set->capacity) {
        struct file_set larger = {.count = set->count,
                                  .capacity = set->capacity ? 2 * set->capacity : 16};
        if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots)))
            return false;
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].is_used)
                *find(&larger, set->slots[i].id) = set->slots[i];
        free(set->slots);
        *set = larger;
    }
    struct file_slot *slot = find(set, id);
    set->count += !slot->is_used;
    *slot = (struct file_slot){id, true};
    return true;
}

bool cf_file_set_has(const struct file_set *set, struct file_id id)
{
    return set->count > 0 && find(set, id)->is_used;
}

void cf_file_set_clear(struct file_set *set)
{
    free(set->slots);
    *set = (struct file_set){0};
}
