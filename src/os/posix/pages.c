/* Pages of memory on POSIX. */
#include "os/pages.h"

#include <sys/mman.h>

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
void cf_pages_populate(void *pages, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    const size_t step = 2 << 20;
    for (size_t done = 0; done + step <= size; done += step)
        madvise((char *)pages + done, step, MADV_POPULATE_WRITE);
#else
    (void)pages;
    (void)size;
#endif
}

void cf_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
