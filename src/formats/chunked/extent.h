/* Finds where the audio ends, which the header may state rightly, wrongly or not at all. */
#ifndef CUFLAC_FORMATS_CHUNKED_EXTENT_H
#define CUFLAC_FORMATS_CHUNKED_EXTENT_H

#include "formats/chunked/chunk.h"

struct extent {
    uint64_t start;     /* of the first sample */
    uint64_t end;       /* of the last whole sample; UNKNOWN_SIZE until a pipe shows it */
    uint64_t chunk_end; /* the same, with what the audio chunk holds beyond it */
    bool tried_stated_end;
    bool ends_within_sample; /* which fails a pipe only after its whole samples */

    /* Only where the end has to be sought. */
    uint64_t searched; /* all before this offset is audio */
    struct item_sieve sieve;
};

/* For a file this checks everything, and reads what follows the audio. */
cuflac_status cf_extent_open(struct chunked_file *file, struct extent *extent);

/*
 * Lowers `size` to what is surely audio from the source's position on: 0 only at the end. On a pipe
 * it waits for one sample, and gives no more than has arrived.
 */
cuflac_status cf_extent_limit(struct chunked_file *file, struct extent *extent, size_t *size);

/* After the last sample: for a pipe, does the rest of what cf_extent_open does for a file. */
cuflac_status cf_extent_close(struct chunked_file *file, const struct extent *extent);

/*
 * Where no length is stated, lowers `size` to the samples from `start` on that come before any copy
 * of the file's first bytes. Refuses the file if there are none.
 */
cuflac_status cf_extent_check_one_file(struct chunked_file *file, uint64_t start, size_t *size);

/* For an input that has ended before the audio. */
cuflac_status cf_extent_refuse_truncated(struct chunked_file *file);

#endif
