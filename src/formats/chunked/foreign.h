/*
 * Keeps a file's chunks in the way that flac keeps foreign metadata. The file header and each
 * chunk, with its padding, get an application block. Of the audio chunk, only the part before the
 * samples is kept.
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

/* Notes that the chunks cannot be kept, for that reason. It is an error if they were to be kept. */
cuflac_status cf_foreign_give_up(struct chunked_file *file, const char *reason);

/* After the last chunk. Warns if the file will not come back byte for byte. */
cuflac_status cf_foreign_finish(struct chunked_file *file);

#endif
