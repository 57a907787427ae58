/* Pages of memory. Huge ones need a privilege that users do not have. */
#include "os/pages.h"

#include "os/windows/win32.h"

void *cf_pages_map(size_t size, size_t small)
{
    (void)small;
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void cf_pages_populate(void *memory, size_t size)
{
    (void)memory;
    (void)size;
}

void cf_pages_unmap(void *pages, size_t size)
{
    (void)size;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}
