/* APE tags, versions 1 and 2, as Monkey's Audio, WavPack, TAK and TTA have them at their end. */
#ifndef CUFLAC_FORMATS_TAGS_APE_H
#define CUFLAC_FORMATS_TAGS_APE_H

#include "formats/tags/tags.h"

enum {
    APE_FOOTER_SIZE = 32 /* and that of the header, which version 1 lacks */
};

/* The whole size of the tag that ends with these bytes, or 0 if none does. */
uint64_t cf_ape_tag_size(struct view footer);

/* Whether `size` bytes that start so are a tag whose end a tagger has overwritten with another. */
bool cf_ape_is_remains(struct view start, uint64_t size);

cuflac_status cf_ape_tag_read(struct tags *tags, struct view tag);

#endif
