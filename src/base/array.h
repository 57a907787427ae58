/* Arrays that grow one item at a time, kept as a pointer and a count. */
#ifndef CUFLAC_BASE_ARRAY_H
#define CUFLAC_BASE_ARRAY_H

#include <stdlib.h>

/* The array doubles whenever the count is a power of two, so its capacity need not be stored. */
static inline void *array_with_room(void *items, size_t count, size_t item_size)
{
    return count & (count - 1) ? items : realloc(items, (count ? 2 * count : 1) * item_size);
}

/* Adds an item. False if memory runs out, which leaves the array as it was. */
#define APPEND(items, count, ...)                                                                  \
    __extension__({                                                                                \
        __typeof__(items) roomy = array_with_room(items, count, sizeof(__typeof__(*(items))));     \
        if (roomy) {                                                                               \
            (items) = roomy;                                                                       \
            roomy[(count)++] = (__VA_ARGS__);                                                      \
        }                                                                                          \
        roomy != NULL;                                                                             \
    })

#endif
