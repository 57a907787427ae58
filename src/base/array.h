/* Arrays that grow one item at a time, kept as a pointer and a count. */
#ifndef CUFLAC_BASE_ARRAY_H
#define CUFLAC_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The room doubles whenever the count is a power of two, so no capacity has to be kept. */
static inline bool array_make_room(void *address_of_pointer, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return true;
    void *items;
    memcpy(&items, address_of_pointer, sizeof items);
    items = realloc(items, (count ? 2 * count : 1) * item_size);
    if (items)
        memcpy(address_of_pointer, &items, sizeof items);
    return items != NULL;
}

/* Adds an item. False if memory runs out, which leaves the array as it was. */
#define APPEND(items, count, ...)                                                                  \
    (array_make_room(&(items), count, sizeof(__typeof__(*(items)))) &&                             \
     ((items)[(count)++] = (__VA_ARGS__), true))

#endif
