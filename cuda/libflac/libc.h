/*
 * Stands for all of the C library's headers when libFLAC is compiled for a GPU. The functions in
 * the first part are in libc.c. The rest only lets libFLAC's code for files compile, which is
 * dropped.
 */
#ifndef CUFLAC_CUDA_LIBFLAC_LIBC_H
#define CUFLAC_CUDA_LIBFLAC_LIBC_H

#include <stddef.h>
#include <stdint.h>

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *memory, size_t size);
void free(void *memory);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
int memcmp(const void *a, const void *b, size_t size);
#define abs __builtin_abs
#define static_assert _Static_assert

/* No decoder reads a file, so these two only have to differ from a null pointer. */
typedef struct file FILE;
#define stdin ((FILE *)1)
#define stderr ((FILE *)2)
#define fclose(file) 0

typedef int64_t off_t;
struct stat {
    off_t st_size;
};
#define SEEK_SET 0
#define PRIu64 "lu"

#endif
