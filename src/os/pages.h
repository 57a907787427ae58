/* Large stretches of memory, straight from the system. */
#ifndef CUFLAC_OS_PAGES_H
#define CUFLAC_OS_PAGES_H

#include <stddef.h>

/*
 * Zeroed memory that costs nothing until it is touched, or null. Past the first `small` bytes, the
 * system is asked for huge pages.
 */
void *cf_pages_map(size_t size, size_t small);

/*
 * Has the system provide the pages of any writable memory now, if it can, which takes half as long
 * as a fault for each. Other threads may be using them.
 */
void cf_pages_populate(void *memory, size_t size);

/* Null is allowed. */
void cf_pages_unmap(void *pages, size_t size);

#endif
