/* What is written around decoded samples: a header that is made or restored, and a trailer. */
#ifndef CUFLAC_FORMATS_CHUNKED_WRAPPING_H
#define CUFLAC_FORMATS_CHUNKED_WRAPPING_H

#include "formats/chunked/chunked.h"

/* One allocation, with the header first. */
struct wrapping {
    uint8_t *bytes;
    size_t header_size, trailer_size;
};

/* The signature of the file whose chunks are kept in the blocks, or null. */
const struct signature *cf_kept_signature(const struct blocks *blocks);

/* Joins the kept chunks of blocks that have such a signature. The caller frees the bytes. */
cuflac_status cf_wrapping_restore(const struct blocks *blocks, struct wrapping *wrapping,
                                  struct error *error);

/* How many nulls must follow that many bytes of audio. */
size_t cf_wrapping_padding(const struct chunked_file *file, uint64_t audio_size);

/* The size of the whole file, with `trailer_size` bytes of chunks behind the audio. */
uint64_t cf_wrapping_file_size(const struct chunked_file *file, uint64_t audio_size,
                               uint64_t trailer_size);

/* Whether the container's size fields can hold a file of that size. */
bool cf_wrapping_can_hold(const struct chunked_file *file, uint64_t file_size);

/* `file` describes `bytes`. */
void cf_wrapping_set_sizes(uint8_t *bytes, const struct chunked_file *file, uint64_t audio_size,
                           uint64_t file_size);

/* The sizes that other programs take to mean "to the end of the stream". */
void cf_wrapping_set_placeholders(uint8_t *bytes, const struct chunked_file *file);

#endif
