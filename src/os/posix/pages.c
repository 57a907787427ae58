/* Pages of memory on POSIX. */
#include "os/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void *cf_pages_map(size_t size, size_t small)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (size > small)
        madvise(pages + small, size - small, MADV_HUGEPAGE);
#endif
    return pages;
}

/* In small steps, since no thread can map memory during one. */
void cf_pages_populate(void *memory, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    const size_t step = 2 << 20, page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t at = (0 - (uintptr_t)memory) % page; at < size; at += step)
        madvise((char *)memory + at, size - at < step ? size - at : step, MADV_POPULATE_WRITE);
#else
    (void)memory;
    (void)size;
#endif
}

void cf_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
