/*
 * Keeps a file's chunks as flac keeps foreign metadata: an application block for the
 * opening, and one for each chunk with its padding, but of the audio chunk only what precedes the
 * samples.
 */
#ifndef CUFLAC_FORMATS_CHUNKED_FOREIGN_H
#define CUFLAC_FORMATS_CHUNKED_FOREIGN_H

#include "formats/chunked/file.h"

/* Decides, once the container is known, whether the calls below keep anything. */
cuflac_status cf_foreign_start(struct chunked_file *file);

/* Keeps a range of the source, followed by `padding` nulls. */
cuflac_status cf_foreign_keep(struct chunked_file *file, uint64_t offset, uint64_t size,
                              size_t padding);
cuflac_status cf_foreign_keep_chunk(struct chunked_file *file, const struct chunk *chunk);

/* An error if chunks are being kept, since `reason` stands in the way. */
cuflac_status cf_foreign_give_up(struct chunked_file *file, const char *reason);

/* After the last chunk. Warns if the file will not come back byte for byte. */
cuflac_status cf_foreign_finish(struct chunked_file *file);

#endif
