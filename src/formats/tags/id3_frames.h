/* Turns the frames of one ID3v2 tag into tags, chapters and pictures. */
#ifndef CUFLAC_FORMATS_TAGS_ID3_FRAMES_H
#define CUFLAC_FORMATS_TAGS_ID3_FRAMES_H

#include "formats/tags/tags.h"

/* What the frames of one tag share. All but the first two start as zero. */
struct id3_tag {
    struct tags *tags;
    bool has_lists;                 /* of values in one frame, which only version 2.4 has */
    char year[5], day_and_month[5]; /* which come in two frames before version 2.4 */
    uint32_t chapter;               /* the number of the one whose own frames are being read */
};

/* `id` has three letters in version 2.2, and four since. */
cuflac_status cf_id3_read_frame(struct id3_tag *tag, const char *id, struct view body);

/* After the last frame. */
cuflac_status cf_id3_add_date(struct id3_tag *tag);

#endif
