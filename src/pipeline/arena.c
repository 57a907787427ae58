/* A first-fit allocator of large pages. Low addresses go first, as they are likely to be cached. */
#include "pipeline/arena.h"

#include "os/pages.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Zeroing a huge page takes longer than a short file does, so the front has ordinary ones. */
    SMALL_PAGE_BYTES = 2 << 20
};

void cf_arena_open(struct arena *arena, size_t size)
{
    memset(arena, 0, sizeof *arena);
    arena->base = cf_pages_map(size, SMALL_PAGE_BYTES);
    arena->size = arena->base ? size : 0;
}

void cf_arena_close(struct arena *arena)
{
    cf_pages_unmap(arena->base, arena->size);
}

static size_t pages_for(size_t size)
{
    return arena_size_of(size) / ARENA_PAGE;
}

void *cf_arena_take(struct arena *arena, size_t size)
{
    size_t pages = pages_for(size);
    bool *end = arena->used + arena->size / ARENA_PAGE;
    for (bool *taken = arena->used; taken;) {
        bool *start = memchr(taken, false, (size_t)(end - taken));
        if (!start || (size_t)(end - start) < pages)
            break;
        taken = memchr(start, true, pages);
        if (!taken) {
            memset(start, true, pages);
            return arena->base + (start - arena->used) * ARENA_PAGE;
        }
    }
    return malloc(size);
}

void cf_arena_give(struct arena *arena, void *buffer, size_t size)
{
    size_t offset = (uintptr_t)buffer - (uintptr_t)arena->base;
    if (offset < arena->size)
        memset(arena->used + offset / ARENA_PAGE, false, pages_for(size));
    else
        free(buffer);
}
