/* Copies a pipe to a file, for the formats that keep their tags, checksums or index at the end. */
#ifndef CUFLAC_FORMATS_LIBAV_SPOOL_H
#define CUFLAC_FORMATS_LIBAV_SPOOL_H

#include "formats/reader.h"

struct spool {
    file_handle file;
    bool owns_file;
    uint64_t origin; /* the pipe's offset at which the copy starts */
};

/* Copies the rest of the input's pipe, and makes its source read the copy. Always close it. */
cuflac_status cf_spool_open(struct spool *spool, struct input *input, const char *extension);
void cf_spool_close(struct spool *spool);

#endif
