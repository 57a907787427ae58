/* The formats that hold their audio in one piece, behind a header or with none. */
#ifndef CUFLAC_FORMATS_CHUNKED_CHUNKED_H
#define CUFLAC_FORMATS_CHUNKED_CHUNKED_H

#include "formats/chunked/file.h"

/* How a file starts, as a pattern for view_matches. */
struct signature {
    const char *pattern, *name;
    enum container container;
    const struct dialect *dialect;
};

/* Ends with an entry that has no name and matches anything. */
extern const struct signature cf_signatures[];

/* Parses a whole header in memory, without its tags or the order of its channels. */
cuflac_status cf_chunked_parse(struct view bytes, struct chunked_file *file, struct error *error);

/* Reads the header and tags, and checks the sizes, for a file that the FFmpeg module decodes. */
cuflac_status cf_chunked_walk(struct input *input, struct chunked_file *file);

#endif
