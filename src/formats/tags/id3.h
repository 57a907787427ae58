/*
 * Finds and reads ID3 tags of versions 1, 2.2, 2.3 and 2.4. Real files need repairs, such as of
 * iTunes' sizes and of mislabelled UTF-8. Of a broken tag, only the broken part is left out.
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
void cf_id3v2_read(struct tags *tags, struct view tag);

/* Whether the fields of an ID3v1 tag look like text. "TAG" alone does not tell it from audio. */
bool cf_id3v1_is_text(struct view tag);
void cf_id3v1_read(struct tags *tags, struct view tag);

/* The name of a numbered genre, or null. */
const char *cf_id3_genre(unsigned long number);

/* ---- Between id3v2.c, which splits a tag into frames, and id3_frames.c, which reads them ---- */

/* What the frames of one tag share. */
struct id3_tag {
    struct tags *tags;
    bool has_lists;                   /* of values in one frame, which only version 2.4 has */
    const char *year, *day_and_month; /* which come in two frames before version 2.4 */
    const char *chapter_title;        /* null except while a chapter's own frames are read */
};

/* `id` has three letters in version 2.2, and four since. */
void cf_id3_read_frame(struct id3_tag *tag, const char *id, struct view body);

#endif
