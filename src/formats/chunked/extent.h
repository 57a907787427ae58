/* Finds where the audio ends, which the header may state rightly, wrongly or not at all. */
#ifndef CUFLAC_FORMATS_CHUNKED_EXTENT_H
#define CUFLAC_FORMATS_CHUNKED_EXTENT_H

#include "formats/chunked/chunk.h"

struct extent {
    uint64_t start;     /* of the first sample */
    uint64_t end;       /* of the last whole sample; UNKNOWN_SIZE until a pipe shows it */
    uint64_t chunk_end; /* of the audio chunk, which may hold padding behind that sample */
    bool tried_stated_end;
    bool ends_within_sample; /* a pipe still gives its whole samples before it fails */

    /* Only where the end has to be sought. */
    uint64_t searched; /* all before this offset is audio */
    struct item_sieve sieve;
};

/* Finds the end of the audio if it can. For a file, it also reads and checks all that follows. */
cuflac_status cf_extent_open(struct chunked_file *file, struct extent *extent);

/*
 * Lowers `size` to what is surely audio from the source's position on: 0 only at the end. On a pipe
 * it waits for one sample, and gives no more than has arrived.
 */
cuflac_status cf_extent_limit(struct chunked_file *file, struct extent *extent, size_t *size);

/* Call it after the last sample. For a pipe, it reads and checks what follows the audio. */
cuflac_status cf_extent_close(struct chunked_file *file, const struct extent *extent);

/*
 * Detects joined files where no length is stated. Lowers `size` to the bytes from `start` that come
 * before any copy of the file's first bytes, and refuses the file if that leaves no sample.
 */
cuflac_status cf_extent_check_one_file(struct chunked_file *file, uint64_t start, size_t *size);

/* Reports that the input has ended before the audio's stated end. */
cuflac_status cf_extent_refuse_truncated(struct chunked_file *file);

#endif
