/* Writing AIFF and AIFF-C, and what they share with other kinds of IFF file. */
#ifndef CUFLAC_FORMATS_CHUNKED_AIFF_H
#define CUFLAC_FORMATS_CHUNKED_AIFF_H

#include "formats/chunked/file.h"

#define IFF_DIALECT                                                                                \
    .opening_size = 12, .id_size = 4, .size_size = 4, .alignment = 2, .big_endian = true

/* The rule for NAME, AUTH, "(c) " and ANNO. */
cuflac_status cf_iff_read_text(struct chunked_file *file, const struct chunk *chunk,
                               struct view body);

#endif
