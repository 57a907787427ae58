/*
 * Preloaded into the program with allocator.c, to fail the allocation that FAIL_ALLOCATION numbers.
 * At exit it prints how many there were, and how many were not freed.
 */
#include "tests/support/allocator.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void start(void)
{
    const char *failing = getenv("FAIL_ALLOCATION");
    allocator_watch(failing ? strtol(failing, NULL, 10) : 0);
}

__attribute__((destructor)) static void finish(void)
{
    fprintf(stderr, "allocations: %ld %ld\n", allocator_calls(), allocator_balance());
}
