/*
 * The tags and padding that programs put before or behind a file of any format.
 * Each function only passes over them if `tags` is null.
 */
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
    cuflac_status (*read)(struct tags *tags, struct view tag);
};

/* Recognises ID3v2, APE and, at the very end, ID3v1. */
cuflac_status cf_loose_tag_at(struct source *source, uint64_t offset, struct loose_tag *tag);
cuflac_status cf_loose_tag_read(struct source *source, uint64_t offset, const struct loose_tag *tag,
                                struct tags *tags);

/* Reads the ID3v2 tags at the source's position, and moves past them. */
cuflac_status cf_loose_tags_read_first(struct source *source, struct tags *tags);

/* Reads the tags that are found from the end of a file, and gives the offset where they start. */
cuflac_status cf_loose_tags_read_last(struct source *source, struct tags *tags, uint64_t *end);

/*
 * Says whether only tags and padding lie between `offset` and that `end`, and if so reads them. On
 * a pipe, these are all the tags behind the audio.
 */
cuflac_status cf_loose_tags_read_rest(struct source *source, uint64_t offset, uint64_t end,
                                      struct tags *tags, bool *is_rest);

/* The number of bytes from `offset` to the end if they are few and all null, or else 0. */
cuflac_status cf_count_final_nulls(struct source *source, uint64_t offset, size_t *count);

#endif
