/* Goes through the chunks before and after the audio, and acts on each. */
#ifndef CUFLAC_FORMATS_CHUNKED_WALK_H
#define CUFLAC_FORMATS_CHUNKED_WALK_H

#include "formats/chunked/chunk.h"

/* Reads the header of a file whose dialect is set, and stops where the audio starts. */
cuflac_status cf_walk_header(struct chunked_file *file);

/* Reads a chunk or a tag, and keeps it or notes its loss. */
cuflac_status cf_walk_visit(struct chunked_file *file, const struct item *item);

/* Goes past an item and its padding. `whole` is false if the input ends within the item. */
cuflac_status cf_walk_pass(struct chunked_file *file, const struct item *item, bool *whole);

/* Rules that dialects share: for ID3v2, a Core Audio channel layout, and IFF's NAME and its kin. */
cuflac_status cf_walk_read_id3(struct chunked_file *file, struct view body);
cuflac_status cf_walk_read_layout(struct chunked_file *file, struct view body);
cuflac_status cf_walk_read_text(struct chunked_file *file, struct view body);

#endif
