/* Replaces malloc and its kin, and passes each call on to glibc's, or to a sanitizer's. */
#include "tests/support/allocator.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* These run before a sanitizer has set itself up, and shared libraries must see them. */
#define BARE __attribute__((no_sanitize("address", "thread", "undefined")))
#define REPLACES BARE __attribute__((visibility("default")))
#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE(type, name, parameters)                                                            \
    type __libc_##name parameters;                                                                 \
    __attribute__((weak)) type __interceptor_##name parameters

DECLARE(void *, malloc, (size_t size));
DECLARE(void *, calloc, (size_t count, size_t size));
DECLARE(void *, realloc, (void *old, size_t size));
DECLARE(void *, memalign, (size_t alignment, size_t size));
DECLARE(void, free, (void *old));

static atomic_long calls, balance, failing_call;
static _Thread_local bool is_watcher;

void allocator_watch(long failing)
{
    is_watcher = true;
    calls = balance = 0;
    failing_call = failing;
}

long allocator_calls(void)
{
    return calls;
}

long allocator_balance(void)
{
    return balance;
}

/* `added` is how many more blocks there are if the call succeeds. */
BARE static bool grants(long added)
{
    /* A sanitizer allocates as a new thread starts, and would not survive a failure there. */
    if (++calls == failing_call && (is_watcher || !__interceptor_malloc)) {
        errno = ENOMEM;
        return false;
    }
    balance += added;
    return true;
}

REPLACES void *malloc(size_t size)
{
    return grants(1) ? NEXT(malloc)(size) : NULL;
}

REPLACES void *calloc(size_t count, size_t size)
{
    return grants(1) ? NEXT(calloc)(count, size) : NULL;
}

REPLACES void *realloc(void *old, size_t size)
{
    return grants(!old ? 1 : size == 0 ? -1 : 0) ? NEXT(realloc)(old, size) : NULL;
}

REPLACES void *aligned_alloc(size_t alignment, size_t size)
{
    return grants(1) ? NEXT(memalign)(alignment, size) : NULL;
}

REPLACES int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

/* A sanitizer's own strdup would not come through malloc. */
REPLACES char *strdup(const char *text)
{
    size_t size = __builtin_strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? __builtin_memcpy(copy, text, size) : NULL;
}

REPLACES void free(void *old)
{
    balance -= old != NULL;
    NEXT(free)(old);
}
