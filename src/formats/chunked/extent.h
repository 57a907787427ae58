/* Finds where the audio ends, which the header may state rightly, wrongly or not at all. */
#ifndef CUFLAC_FORMATS_CHUNKED_EXTENT_H
#define CUFLAC_FORMATS_CHUNKED_EXTENT_H

#include "formats/reader.h"

struct extent {
    uint64_t start;     /* of the first sample */
    uint64_t end;       /* of the last whole sample; UNKNOWN_SIZE until a pipe shows it */
    uint64_t chunk_end; /* the same, with what the audio chunk holds beyond it */
    bool tried_stated_end;
};

/* For a file this checks everything, and reads what follows the audio. */
cuflac_status cf_extent_open(struct input *input, struct extent *extent);

/* Lowers `size` to what is surely audio from the source's position on: 0 only at the end. */
cuflac_status cf_extent_limit(struct input *input, struct extent *extent, size_t *size);

/* After the last sample: for a pipe, does the rest of what cf_extent_open does for a file. */
cuflac_status cf_extent_close(struct input *input, const struct extent *extent);

/* For an input that has ended before the audio. */
cuflac_status cf_extent_refuse_truncated(struct input *input);

#endif
