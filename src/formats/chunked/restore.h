/* Joins the application blocks of foreign.h into a header and a trailer again. */
#ifndef CUFLAC_FORMATS_CHUNKED_RESTORE_H
#define CUFLAC_FORMATS_CHUNKED_RESTORE_H

#include "formats/chunked/chunked.h"

/* What surrounds the samples: one allocation, with the header first. */
struct wrapping {
    uint8_t *bytes;
    size_t header_size, trailer_size;
};

/* That of the file whose chunks are kept in the blocks, or null. */
const struct signature *cf_restore_signature(const struct blocks *blocks);

/* For blocks that have such a signature. The caller frees the bytes. */
cuflac_status cf_restore_wrapping(const struct blocks *blocks, struct wrapping *wrapping,
                                  struct error *error);

#endif
