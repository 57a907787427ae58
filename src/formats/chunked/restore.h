/* Joins the application blocks of input/foreign.h into a header and a trailer again. */
#ifndef CUFLAC_FORMATS_CHUNKED_RESTORE_H
#define CUFLAC_FORMATS_CHUNKED_RESTORE_H

#include "formats/export.h"

/* What surrounds the samples: one allocation, with the header first. */
struct wrapping {
    uint8_t *bytes;
    size_t header_size, trailer_size;
};

/* For blocks in which cf_export_foreign_container finds chunks. The caller frees the bytes. */
cuflac_status cf_restore_wrapping(const struct blocks *blocks, struct wrapping *wrapping,
                                  struct error *error);

#endif
