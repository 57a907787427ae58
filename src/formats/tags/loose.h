/* The tags and padding that programs put before or behind a file of any format. */
#ifndef CUFLAC_FORMATS_TAGS_LOOSE_H
#define CUFLAC_FORMATS_TAGS_LOOSE_H

#include "base/source.h"
#include "formats/tags/tags.h"

/* doc/formats.md states these. */
enum {
    MAX_BEFORE_AUDIO = 256 << 20,
    MAX_TAG_SIZE = 24 << 20
};

struct loose_tag {
    const char *name; /* null where there is no tag */
    uint64_t size;
    cuflac_status (*read)(struct tags *tags, struct view tag); /* null if it is left out */
};

/* Recognises ID3v2, APE and, at the very end, ID3v1. */
cuflac_status cf_loose_tag_at(struct source *source, uint64_t offset, struct loose_tag *tag);
cuflac_status cf_loose_tag_read(struct source *source, uint64_t offset, const struct loose_tag *tag,
                                struct tags *tags);

/* Reads the ID3v2 tags at the source's position, and moves past them. */
cuflac_status cf_loose_tags_read_first(struct source *source, struct tags *tags);

/* Reads the ID3v1 and APE tags at the end of a file, and gives the offset where they start. */
cuflac_status cf_loose_tags_read_last(struct source *source, struct tags *tags, uint64_t *end);

/* Notes an ID3v1 or APE tag at the end of a file as lost, without reading up to it. */
cuflac_status cf_loose_tags_note_last(struct source *source, struct tags *tags);

/* The number of bytes from `offset` to the end if they are few and all null, or else 0. */
cuflac_status cf_count_final_nulls(struct source *source, uint64_t offset, size_t *count);

#endif
