/* A range of bytes that something else owns. */
#ifndef CUFLAC_BASE_VIEW_H
#define CUFLAC_BASE_VIEW_H

#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct view {
    const uint8_t *data;
    size_t size;
};

static inline struct view view_of_string(const char *string)
{
    return (struct view){(const uint8_t *)string, strlen(string)};
}

/* Whether the view starts with the pattern, in which '?' stands for any byte. */
static inline bool view_matches(struct view view, const char *pattern)
{
    for (size_t i = 0; pattern[i]; i++)
        if (i == view.size || (pattern[i] != '?' && (uint8_t)pattern[i] != view.data[i]))
            return false;
    return true;
}

/* Whether it holds nothing but nulls. */
static inline bool view_is_null(struct view view)
{
    return view.size == 0 ||
           (view.data[0] == 0 && memcmp(view.data, view.data + 1, view.size - 1) == 0);
}

/* What follows its first `count` bytes, which may be more than it has. */
static inline struct view view_after(struct view view, size_t count)
{
    count = count < view.size ? count : view.size;
    return (struct view){view.data + count, view.size - count};
}

/* Its first `count` bytes, or all of it. */
static inline struct view view_first(struct view view, uint64_t count)
{
    return (struct view){view.data, count < view.size ? (size_t)count : view.size};
}

/* What comes before its first null, or all of it. */
static inline struct view view_to_null(struct view view)
{
    const uint8_t *null = memchr(view.data, 0, view.size);
    return (struct view){view.data, null ? (size_t)(null - view.data) : view.size};
}

/* Takes up to `size` bytes off the front. */
static inline struct view view_take(struct view *rest, uint64_t size)
{
    struct view taken = view_first(*rest, size);
    *rest = view_after(*rest, taken.size);
    return taken;
}

/* Takes a number of up to `size` bytes, which is at most 8. */
static inline uint64_t view_take_number(struct view *rest, size_t size, bool big_endian)
{
    struct view bytes = view_take(rest, size);
    return load_number(bytes.data, bytes.size, big_endian);
}

/* Takes a string, and drops its terminator of 1 or 2 nulls if that is there. */
static inline struct view view_take_string(struct view *rest, size_t unit)
{
    size_t size = 0;
    while (size + unit <= rest->size && (rest->data[size] || rest->data[size + unit - 1]))
        size += unit;
    struct view string = view_take(rest, size);
    view_take(rest, unit);
    return string;
}

/* The first place where it has these bytes, or null. `size` is at least 1. */
static inline const uint8_t *view_find(struct view view, const void *wanted, size_t size)
{
    for (const uint8_t *at; (at = memchr(view.data, *(const uint8_t *)wanted, view.size));) {
        view = view_after(view, (size_t)(at - view.data));
        if (view.size >= size && memcmp(at, wanted, size) == 0)
            return at;
        view = view_after(view, 1);
    }
    return NULL;
}

#endif
