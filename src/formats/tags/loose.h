/*
 * Loose tags: the ID3 and APE tags that programs put before or behind a file of any format, outside
 * its structure. If `tags` is null, a function only passes over them.
 */
#ifndef CUFLAC_FORMATS_TAGS_LOOSE_H
#define CUFLAC_FORMATS_TAGS_LOOSE_H

#include "base/source.h"
#include "formats/tags/tags.h"

enum {
    MAX_BEFORE_AUDIO = 256 << 20, /* doc/formats.md states it */
    APE_FOOTER_SIZE = 32          /* and that of the header, which version 1 lacks */
};

/* The size of the tag that starts at an offset, or 0. ID3v1 counts only at the very end. */
uint64_t cf_loose_tag_size(struct source *source, uint64_t offset);
void cf_loose_tag_read(struct source *source, uint64_t offset, uint64_t size, struct tags *tags);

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
size_t cf_count_final_nulls(struct source *source, uint64_t offset);

/* ---- APE tags of versions 1 and 2, in ape.c ---- */

/* The whole size of the tag that has this header or footer, or 0 if it is neither. */
uint64_t cf_ape_tag_size(struct view footer);
void cf_ape_tag_read(struct tags *tags, struct view tag);

#endif
