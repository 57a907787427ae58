/* A list of FLAC's metadata blocks, in stream order. Section 8 of RFC 9639 has their layouts. */
#ifndef CUFLAC_FLAC_METADATA_BLOCKS_H
#define CUFLAC_FLAC_METADATA_BLOCKS_H

#include "base/error.h"
#include "base/view.h"

#include <FLAC/format.h>
#include <stdatomic.h>

enum {
    FLAC_MARKER_SIZE = 4, /* "fLaC" */
    BLOCK_HEADER_SIZE = 4,
    STREAMINFO_LENGTH = 34,
    STREAMINFO_END = FLAC_MARKER_SIZE + BLOCK_HEADER_SIZE + STREAMINFO_LENGTH,
    SEEK_POINT_SIZE = 18,
    MAX_BLOCK_LENGTH = (1 << 24) - 1 /* without its header */
};

/*
 * A block as a file stores it. Its fields fit in its length, such as the id of an APPLICATION
 * block. Lists share blocks, so only a block's maker may change it.
 */
struct block {
    FLAC__MetadataType type;
    uint32_t length;
    atomic_size_t holders;
    uint8_t data[]; /* padding has none, and the tags are kept by their list */
};

/* All zero is an empty list. */
struct blocks {
    struct block **items;
    size_t count;

    struct block *tag_block; /* the item that marks the tags' place and has their length, or null */
    struct view *comments;   /* the tags, each with a null behind it */
    size_t comment_count;
};

/* Its data is not yet set. Null if memory runs out. */
struct block *cf_block_new(FLAC__MetadataType type, size_t length);

/* Gives the same block with one more holder. Any thread may do that. It is not for tags. */
struct block *cf_block_share(const struct block *block);

/* Frees the block if this was its last holder. Null is allowed. */
void cf_block_release(struct block *block);

/* Takes `block`, also on failure. A null one counts as a failed allocation. */
cuflac_status cf_blocks_append(struct blocks *blocks, struct block *block, struct error *error);

/* The first block of a type, or null. */
struct block *cf_blocks_find(const struct blocks *blocks, FLAC__MetadataType type);

/* Removes the blocks of a type, and says whether there were any. */
bool cf_blocks_remove(struct blocks *blocks, FLAC__MetadataType type);

void cf_blocks_clear(struct blocks *blocks);

/*
 * Appends the extra blocks, except what `blocks` has already: a tag of the same name, a cue sheet,
 * or a picture of the same type. Padding is left out. After a failure some may have been added.
 */
cuflac_status cf_blocks_merge(struct blocks *blocks, const struct blocks *extra,
                              struct error *error);

/* The bytes that they take in a file, with their headers. */
size_t cf_blocks_length(const struct blocks *blocks);

/* Writes those bytes, and gives their end. `is_last` marks the last block as the header's last. */
uint8_t *cf_blocks_serialise(const struct blocks *blocks, bool is_last, uint8_t *to);

/* Writes a header's last block, as padding of `size` bytes in all. For 0 it writes nothing. */
void cf_serialise_padding(size_t size, uint8_t *to);

cuflac_status cf_blocks_add_application(struct blocks *blocks, const uint8_t id[4],
                                        const uint8_t *data, size_t size, struct error *error);

/* ---- Tags ---- */

/* Appends an empty block of tags, if there is none. */
cuflac_status cf_blocks_start_tags(struct blocks *blocks, struct error *error);

/* Writes the content of that block. */
void cf_serialise_tags(const struct blocks *blocks, uint8_t *to);

static inline uint32_t cf_blocks_tag_count(const struct blocks *blocks)
{
    return (uint32_t)blocks->comment_count;
}

/* One tag as NAME=VALUE, or whatever else a file had in its place. */
static inline const char *cf_blocks_tag_at(const struct blocks *blocks, uint32_t index)
{
    return (const char *)blocks->comments[index].data;
}

/* Letter case does not count, and a '*' at the end of the name stands for any ending. */
bool cf_tag_has_name(const char *tag, const char *name);

/* The first value of a tag, or null. */
const char *cf_blocks_tag(const struct blocks *blocks, const char *name);

/* Adds NAME=VALUE. An illegal name, or a value that is not UTF-8, is CUFLAC_ERROR_ARGUMENT. */
cuflac_status cf_blocks_add_tag(struct blocks *blocks, const char *name, const char *value,
                                struct error *error);

/* Adds a whole tag as it is, even a malformed one from an old file. An empty one is dropped. */
cuflac_status cf_blocks_add_comment(struct blocks *blocks, struct view tag, struct error *error);

/* Removes every tag of a name, as cf_tag_has_name takes it, and says whether there were any. */
bool cf_blocks_remove_tag(struct blocks *blocks, const char *name);

/* Adds those of the extra tags whose names the list lacks. */
cuflac_status cf_blocks_merge_tags(struct blocks *blocks, const struct blocks *extra,
                                   struct error *error);

/* ---- Pictures ---- */

/*
 * What a picture says of itself. A null `mime_type` and a zero `width` are read from the image.
 * With a stated type, dimensions that cannot be read stay zero, which the format allows.
 */
struct picture {
    uint32_t type;
    const char *mime_type, *description;
    uint32_t width, height, depth, colors;
    const uint8_t *data;
    size_t size;
};

cuflac_status cf_blocks_add_picture(struct blocks *blocks, const struct picture *picture,
                                    struct error *error);

bool cf_blocks_have_picture(const struct blocks *blocks, uint32_t type);

/*
 * Shows a picture block's fields. `data` is null if they do not fit in the block. The description
 * ends in a null only if the width is under 2^24.
 */
struct picture cf_block_picture(const struct block *block);

#endif
