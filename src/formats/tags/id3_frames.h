/* Turns the frames of one ID3v2 tag into tags and pictures. */
#ifndef CUFLAC_FORMATS_TAGS_ID3_FRAMES_H
#define CUFLAC_FORMATS_TAGS_ID3_FRAMES_H

#include "formats/tags/tags.h"

/* Before version 2.4 a date comes in two frames. Each is four digits, or empty. */
struct id3_date {
    char year[5], day_and_month[5];
};

/* `id` has three letters in version 2.2, and four since. Only 2.4 `has_lists` of values. */
cuflac_status cf_id3_read_frame(struct tags *tags, const char *id, bool has_lists, struct view body,
                                struct id3_date *date);

/* After the last frame. */
cuflac_status cf_id3_add_date(struct tags *tags, const struct id3_date *date);

#endif
