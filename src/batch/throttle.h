/* Keeps many files in flight from swamping a spinning disk with seeks, or memory with pictures. */
#ifndef CUFLAC_BATCH_THROTTLE_H
#define CUFLAC_BATCH_THROTTLE_H

#include "os/file.h"
#include "os/thread.h"

/* What the files in flight share. */
struct throttle {
    struct mutex disk_turn, memory_lock;
    struct condition memory_freed;
    size_t memory_used;
};

#define THROTTLE_INITIALIZER                                                                       \
    {                                                                                              \
        MUTEX_INITIALIZER, MUTEX_INITIALIZER, CONDITION_INITIALIZER, 0                             \
    }

enum {
    /* For the metadata of all the inputs in flight, and as much again for the model's. */
    METADATA_BUDGET = 256 << 20,
    METADATA_COPIES = 2 /* at most: the blocks, and what they are read from or written to */
};

/* What one file has taken from a throttle. With a null throttle, the file never waits. */
struct ticket {
    struct throttle *throttle;
    size_t memory;
    uint64_t size, fetched; /* bytes; `size` is 0 where there is no need to prefetch */
};

/* Before a header is read: waits until there is room for the most metadata that it might hold. */
void cf_ticket_take(struct ticket *ticket, struct throttle *throttle, const struct file_info *file);

/* Says how many bytes of metadata the file holds in fact. 0 gives the memory back. */
void cf_ticket_resize(struct ticket *ticket, size_t metadata);

/* Before the bytes up to `end` are read: on a spinning disk, takes a turn to fetch far ahead. */
void cf_ticket_prefetch(struct ticket *ticket, file_handle file, uint64_t start, uint64_t end);

#endif
