/* The names that tags and pictures have in other formats, and what they become in FLAC. */
#ifndef CUFLAC_FORMATS_TAGS_NAMES_H
#define CUFLAC_FORMATS_TAGS_NAMES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FRONT_COVER = 3 /* the type of picture */
};

/*
 * The Vorbis comment that stands for a name which is particular to one scheme, such as "id3", or
 * null. It is empty for a field that only describes the old encoding. With a null scheme, it
 * searches the names that mean the same in all of them.
 */
const char *cf_tag_name_in_scheme(const char *scheme, const char *own);

/* The same for any name, which stays as it is if the table does not know it. */
const char *cf_tag_name(const char *scheme, const char *own);

/* Whether release 1.1 may have written `former` for what is now `tag`. Both are NAME=VALUE. */
bool cf_tag_is_former(const char *former, const char *tag);

/* The type of picture that a name such as "Cover Art (Back)" or "cover.jpg" suggests. */
uint32_t cf_picture_type_named(const char *name);

#endif
