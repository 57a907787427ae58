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

void cf_pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
