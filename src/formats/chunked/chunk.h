/* Tells, without moving on, what lies at a place in a container. */
#ifndef CUFLAC_FORMATS_CHUNKED_CHUNK_H
#define CUFLAC_FORMATS_CHUNKED_CHUNK_H

#include "formats/reader.h"

/* An unsigned number of 2, 4 or 8 bytes in the dialect's byte order. */
uint64_t cf_chunk_number(const struct dialect *dialect, const uint8_t *from, uint32_t size);

/* `found` is false if the input ends within the chunk's header. */
cuflac_status cf_chunk_at(struct input *input, uint64_t offset, struct chunk *chunk, bool *found);

/* Where the next chunk starts after a body: past its padding, unless the writer left that out. */
cuflac_status cf_chunk_next(struct input *input, uint64_t body, uint64_t size, uint64_t *next);

/* What may follow the audio. */
enum item_kind {
    ITEM_END,
    ITEM_CHUNK,
    ITEM_ID3V1,
    ITEM_ID3V2,
    ITEM_APE_TAG,
    ITEM_HEADER_COPY, /* from a writer that meant to go back, and was on a pipe */
    ITEM_JUNK
};

struct item {
    enum item_kind kind;
    struct chunk chunk; /* for every kind, the body and size are set */
};

cuflac_status cf_item_at(struct input *input, uint64_t offset, struct item *item);
cuflac_status cf_item_next(struct input *input, const struct item *item, uint64_t *next);

/* The number of bytes from `offset` to the end if they are few and all null, or else 0. */
cuflac_status cf_count_final_nulls(struct input *input, uint64_t offset, size_t *count);

/* Whether whole items lead from `offset` to the very end, which audio does not do by chance. */
cuflac_status cf_items_reach_end(struct input *input, uint64_t offset, bool *reach);

/* The same, and the first item is of a known kind. For a search, so it is quick to say no. */
cuflac_status cf_known_items_reach_end(struct input *input, uint64_t offset, bool *reach);

#endif
