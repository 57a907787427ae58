/* What the tags of APE, MP4, ASF and Matroska share: free names for fields and pictures. */
#ifndef CUFLAC_FORMATS_TAGS_NAMES_H
#define CUFLAC_FORMATS_TAGS_NAMES_H

#include "formats/tags/tags.h"

enum {
    FRONT_COVER = FLAC__STREAM_METADATA_PICTURE_TYPE_FRONT_COVER
};

/* The names that MusicBrainz's tagger gives to fields in all but Vorbis comments and APE. */
extern const struct tag_name cf_musicbrainz_names[];

/* Adds a native field under its usual name. Nulls part several values. `charset` may be null. */
cuflac_status cf_tags_add_named(struct tags *tags, const char *own, struct view text,
                                const char *charset);

/* The type of picture that a name such as "Cover Art (Back)" or "cover.jpg" suggests. */
uint32_t cf_picture_type_named(const char *name);

#endif
