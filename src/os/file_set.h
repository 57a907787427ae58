/* A set of files, by their ids. */
#ifndef CUFLAC_OS_FILE_SET_H
#define CUFLAC_OS_FILE_SET_H

#include "os/file.h"

/* All zero is an empty one. */
struct file_set {
    struct file_slot *slots;
    size_t count, capacity; /* which is a power of two */
};

/* So that a set can hold hashes instead. */
static inline struct file_id id_of_hash(uint64_t hash)
{
    return (struct file_id){0, hash};
}

/* False if memory runs out. */
bool cf_file_set_add(struct file_set *set, struct file_id id);
bool cf_file_set_has(const struct file_set *set, struct file_id id);
void cf_file_set_clear(struct file_set *set);

#endif
