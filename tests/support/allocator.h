/*
 * Stands in front of the C library's allocator, for the whole program and its shared libraries, to
 * count allocations and to fail one.
 */
#ifndef CUFLAC_TESTS_ALLOCATOR_H
#define CUFLAC_TESTS_ALLOCATOR_H

/* Starts counting anew. The allocation of this number, from 1, will fail; with 0, none. */
void allocator_watch(long failing);

/* The allocations that were asked for since then. */
long allocator_calls(void);

/* The allocations since then, less the frees. */
long allocator_balance(void);

#endif
