/* Arrays that grow one item at a time. */
#ifndef CUFLAC_BASE_ARRAY_H
#define CUFLAC_BASE_ARRAY_H

#include <stdlib.h>

/*
 * The array with room for one more item, or null, which leaves the old one as it was. The room
 * doubles whenever the count is a power of two, so no capacity has to be kept.
 */
static inline void *grow(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : realloc(items, (count ? 2 * count : 1) * item_size);
}

#endif
