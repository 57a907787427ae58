/* A list of libFLAC metadata objects, in stream order. */
#ifndef CUFLAC_FLAC_METADATA_BLOCKS_H
#define CUFLAC_FLAC_METADATA_BLOCKS_H

#include "base/error.h"

#include <FLAC/metadata.h>
#include <stdbool.h>

enum {
    BLOCK_HEADER_SIZE = 4,
    MAX_BLOCK_LENGTH = (1 << 24) - 1 /* without its header */
};

/* All zero is an empty list. It has at most one Vorbis comment block. */
struct blocks {
    FLAC__StreamMetadata **items;
    size_t count;
    FLAC__StreamMetadata *tags; /* that block, or null. Only the functions below may change it */
    size_t spare_tags;          /* how many more its array has room for */
};

/* Takes `block`, also on failure. A null one counts as a failed allocation. */
cuflac_status cf_blocks_append(struct blocks *blocks, FLAC__StreamMetadata *block,
                               struct error *error);

/* Null if memory runs out. */
FLAC__StreamMetadata *cf_block_clone(const FLAC__StreamMetadata *block);

/* The first block of a type, or null. */
FLAC__StreamMetadata *cf_blocks_find(const struct blocks *blocks, FLAC__MetadataType type);

/* Frees the blocks of a type, and says whether there were any. */
bool cf_blocks_remove(struct blocks *blocks, FLAC__MetadataType type);

/* The bytes of all their contents. */
size_t cf_blocks_length(const struct blocks *blocks);

/* Appends an empty Vorbis comment block, if there is none. */
cuflac_status cf_blocks_start_tags(struct blocks *blocks, struct error *error);

/* The bytes that a Vorbis comment block's texts take. One from a file may state more. */
uint32_t cf_block_tags_length(const FLAC__StreamMetadata *block);

uint32_t cf_blocks_tag_count(const struct blocks *blocks);

/* One tag as NAME=VALUE, or whatever else a file had in its place. */
const char *cf_blocks_tag_at(const struct blocks *blocks, uint32_t index);

/* Letter case does not count, and a '*' at the end of the name stands for any ending. */
bool cf_tag_has_name(const char *tag, const char *name);

/* The first value of a tag, or null. */
const char *cf_blocks_tag(const struct blocks *blocks, const char *name);

/* Adds NAME=VALUE. An illegal name, or a value that is not UTF-8, is CUFLAC_ERROR_ARGUMENT. */
cuflac_status cf_blocks_add_tag(struct blocks *blocks, const char *name, const char *value,
                                struct error *error);

/* Adds a whole tag as it is. */
cuflac_status cf_blocks_add_comment(struct blocks *blocks, const char *tag, struct error *error);

/* Removes every tag of a name, as cf_tag_has_name takes it, and says whether there were any. */
bool cf_blocks_remove_tag(struct blocks *blocks, const char *name);

/* Adds the tags of another Vorbis comment block: all, or those of names that the list lacks. */
cuflac_status cf_blocks_join_tags(struct blocks *blocks, const FLAC__StreamMetadata *extra,
                                  bool only_new_names, struct error *error);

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

cuflac_status cf_blocks_add_application(struct blocks *blocks, const uint8_t id[4],
                                        const uint8_t *data, size_t size, struct error *error);

/* Frees every block, and leaves the list empty. */
void cf_blocks_clear(struct blocks *blocks);

#endif
