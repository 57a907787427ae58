/*
 * Finds and reads ID3 tags: versions 1, 2.2, 2.3 and 2.4. Real files need repairs on the way, such
 * as of iTunes' sizes and of mislabelled UTF-8, and a broken tag must give up only its broken part.
 */
#ifndef CUFLAC_FORMATS_TAGS_ID3_H
#define CUFLAC_FORMATS_TAGS_ID3_H

#include "formats/tags/tags.h"

enum {
    ID3V1_SIZE = 128,
    ID3V2_HEADER_SIZE = 10
};

/* The whole size of an ID3v2 tag, from its header ("ID3") or its footer ("3DI"), or else 0. */
size_t cf_id3v2_size(struct view bytes, const char *mark);
cuflac_status cf_id3v2_read(struct tags *tags, struct view tag);

/* Whether the fields of an ID3v1 tag look like text. "TAG" alone does not tell it from audio. */
bool cf_id3v1_is_text(struct view tag);
cuflac_status cf_id3v1_read(struct tags *tags, struct view tag);

/* The name of a numbered genre, or null. */
const char *cf_id3_genre(unsigned long number);

#endif
