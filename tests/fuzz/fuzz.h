/* What the fuzz targets share: libFuzzer's entry point, a check, and two small containers. */
#ifndef CUFLAC_TESTS_FUZZ_H
#define CUFLAC_TESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))

static inline _Noreturn void broken(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

/* The part of a test case that has not been used yet. */
struct supply {
    const uint8_t *data;
    size_t size;
};

/* The next byte, or 0 once there are none. */
static inline uint32_t take_byte(struct supply *supply)
{
    if (supply->size == 0)
        return 0;
    supply->size--;
    return *supply->data++;
}

/* A file in memory. All zero is an empty one. Its owner frees `data`. */
struct memory {
    uint8_t *data;
    size_t size, capacity, position;
};

static inline void memory_write(struct memory *memory, const void *data, size_t size)
{
    size_t end = memory->position + size;
    if (end >= memory->capacity) {
        memory->capacity = 2 * end + 1;
        uint8_t *grown = realloc(memory->data, memory->capacity);
        REQUIRE(grown);
        memory->data = grown;
    }
    memcpy(memory->data + memory->position, data, size);
    memory->position = end;
    memory->size = end > memory->size ? end : memory->size;
}

static inline bool memory_equals(const struct memory *memory, const uint8_t *data, size_t size)
{
    return memory->size == size && (size == 0 || memcmp(memory->data, data, size) == 0);
}

#endif
