/*
 * Identifies what lies at an offset without moving the position, and writes the fields of chunks.
 */
#ifndef CUFLAC_FORMATS_CHUNKED_CHUNK_H
#define CUFLAC_FORMATS_CHUNKED_CHUNK_H

#include "formats/chunked/file.h"
#include "formats/tags/loose.h"

/* `found` is false if the input ends within the chunk's header. */
cuflac_status cf_chunk_at(struct chunked_file *file, uint64_t offset, struct chunk *chunk,
                          bool *found);

/* Where the next chunk starts after a body: past its padding, unless the writer left that out. */
cuflac_status cf_chunk_next(struct chunked_file *file, uint64_t body, uint64_t size,
                            uint64_t *next);

/* What may follow the audio. */
enum item_kind {
    ITEM_END,
    ITEM_CHUNK,
    ITEM_TAG,
    ITEM_HEADER_COPY, /* from a writer that tried to update its header on a pipe */
    ITEM_JUNK
};

struct item {
    enum item_kind kind;
    struct chunk chunk; /* for every kind, the body and size are set */
    struct loose_tag tag;
};

cuflac_status cf_item_at(struct chunked_file *file, uint64_t offset, struct item *item);
cuflac_status cf_item_next(struct chunked_file *file, const struct item *item, uint64_t *next);

/*
 * Whether complete chunks and tags fill the input from `offset` on. Audio does not do that by
 * chance.
 */
cuflac_status cf_items_reach_end(struct chunked_file *file, uint64_t offset, bool *reach);

/* The same, and the first item is of a known kind. */
cuflac_status cf_known_items_reach_end(struct chunked_file *file, uint64_t offset, bool *reach);

/*
 * Finds the first three bytes of known items quickly. The search looks at every other pair of
 * bytes, so each item has two bits: one for its first two bytes, and one for its second and third.
 */
struct item_sieve {
    uint64_t as_first[256], as_second[256]; /* the pairs that have a byte in that place */
};

void cf_sieve_init(struct item_sieve *sieve, const struct chunked_file *file);

/*
 * Returns the first offset at which a known item may start, even if the view ends within its first
 * bytes. Returns the view's size if there is none.
 */
size_t cf_sieve_search(const struct item_sieve *sieve, struct view view);

/* Each of these returns the address behind what it has written. */

static inline uint8_t *put_bytes(uint8_t *to, const void *data, size_t size)
{
    memcpy(to, data, size);
    return to + size;
}

static inline uint8_t *put_number(uint8_t *to, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return to + size;
}

static inline uint8_t *put_le(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, false);
}

static inline uint8_t *put_be(uint8_t *to, uint64_t value, size_t size)
{
    return put_number(to, value, size, true);
}

#endif
