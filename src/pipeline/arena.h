/*
 * One stretch of memory that buffers are cut from, so that it can be pinned for the GPU at once and
 * is faulted in only once. Its caller does the locking.
 */
#ifndef CUFLAC_PIPELINE_ARENA_H
#define CUFLAC_PIPELINE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ARENA_PAGE = 64 << 10,
    ARENA_PAGES = 8192,
    ARENA_BYTES = ARENA_PAGE * ARENA_PAGES
};

struct arena {
    uint8_t *base; /* null if the address space could not be had: then all comes from the heap */
    size_t size;
    bool used[ARENA_PAGES];
};

/* What a buffer takes of the arena. */
static inline size_t arena_size_of(size_t size)
{
    return (size + ARENA_PAGE - 1) / ARENA_PAGE * ARENA_PAGE;
}

/* Reserves up to ARENA_BYTES. Memory is spent only on what gets used. */
void cf_arena_open(struct arena *arena, size_t size);
void cf_arena_close(struct arena *arena);

/* From the heap when the arena is full. Null if that fails too. */
void *cf_arena_take(struct arena *arena, size_t size);
void cf_arena_give(struct arena *arena, void *buffer, size_t size);

#endif
