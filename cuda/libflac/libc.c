/* As much of a C library as libFLAC's decoder needs on a GPU. */
#include "cuda/libflac/libc.h"

#include "cuda/libflac/kernel.h"

#include <FLAC/format.h>

typedef uint32_t __attribute__((may_alias)) word;
typedef uint32_t __attribute__((may_alias, vector_size(16))) four_words;

#define SPECIAL_REGISTER(name)                                                                     \
    ({                                                                                             \
        uint32_t value;                                                                            \
        __asm__("mov.u32 %0, %%" name ";" : "=r"(value));                                          \
        value;                                                                                     \
    })

uint32_t cf_thread_number(void)
{
    return SPECIAL_REGISTER("ctaid.x") * SPECIAL_REGISTER("ntid.x") + SPECIAL_REGISTER("tid.x");
}

/* ---- The heap. A decoder lives for one frame, so nothing is ever given back. ---- */

/* Each allocation follows one of these, which also keeps it aligned. */
struct allocation {
    _Alignas(four_words) size_t size;
};

struct arena {
    uint8_t *next, *end;
};

/* In the block's shared memory, with one for each thread. */
static __attribute__((address_space(3),
                      loader_uninitialized)) struct arena arenas[MAX_DECODERS_IN_WARP];

#define OWN_ARENA arenas[SPECIAL_REGISTER("tid.x")]

void cf_use_arena(uint8_t *start, uint8_t *end)
{
    OWN_ARENA.next = start;
    OWN_ARENA.end = end;
}

void *malloc(size_t size)
{
    struct allocation *header = (struct allocation *)OWN_ARENA.next;
    size_t units = size / sizeof *header + 2;
    if (units > (size_t)(OWN_ARENA.end - OWN_ARENA.next) / sizeof *header)
        return NULL;
    OWN_ARENA.next += units * sizeof *header;
    header->size = size;
    return header + 1;
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    four_words *memory = __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
    for (size_t i = 0; memory && i * sizeof *memory < total; i++)
        memory[i] = (four_words){0};
    return memory;
}

void *realloc(void *memory, size_t size)
{
    size_t old_size = memory ? ((struct allocation *)memory)[-1].size : 0;
    void *moved = malloc(size);
    return moved ? memmove(moved, memory, old_size < size ? old_size : size) : NULL;
}

void free(void *memory)
{
    (void)memory;
}

/*
 * The script that compiles libFLAC calls this in place of making a local FLAC__Frame. If it were
 * inlined, its branches would come before the other locals, and so make their sizes dynamic.
 */
FLAC__Frame *cf_allocate_frame(void);
__attribute__((noinline)) FLAC__Frame *cf_allocate_frame(void)
{
    return malloc(sizeof(FLAC__Frame));
}

/* ---- Bytes. The compiler's own versions take one at a time. ---- */

/* Copies a frame into the decoder, but for its last few bytes. Returns how many it has copied. */
static __attribute__((noinline)) size_t copy_words(uint8_t *to, const uint8_t *from, size_t size)
{
    enum {
        WORDS = 16 /* that are loaded together, so that their latencies overlap */
    };
    size_t done = -(uintptr_t)to % sizeof(four_words);
    memmove(to, from, done);
    uint32_t skew = (uintptr_t)(from + done) % sizeof(word);
    for (; done + (WORDS + 1) * sizeof(word) <= size; done += WORDS * sizeof(word)) {
        const word *source = (const word *)(from + done - skew);
        four_words copy[WORDS / 4];
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            copy[i / 4][i % 4] =
                (uint32_t)(((uint64_t)source[i + 1] << 32 | source[i]) >> 8 * skew);
#pragma unroll
        for (int i = 0; i < WORDS / 4; i++)
            ((four_words *)(to + done))[i] = copy[i];
    }
    return done;
}

__attribute__((always_inline)) void *memcpy(void *to, const void *from, size_t size)
{
    size_t done = size < 128 ? 0 : copy_words(to, from, size);
    __builtin_memcpy((uint8_t *)to + done, (const uint8_t *)from + done, size - done);
    return to;
}

/* The script that compiles libFLAC calls this to copy a large structure. */
void cf_copy(void *to, const void *from, size_t size);
void cf_copy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

void *memmove(void *to, const void *from, size_t size)
{
    return __builtin_memmove(to, from, size);
}

void *memset(void *to, int value, size_t size)
{
    return __builtin_memset(to, value, size);
}

int memcmp(const void *a, const void *b, size_t size)
{
    int difference = 0;
    for (size_t i = 0; i < size && difference == 0; i++)
        difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
    return difference;
}
