/* Fills in the sizes in a header that was made or restored. */
#ifndef CUFLAC_FORMATS_CHUNKED_SIZES_H
#define CUFLAC_FORMATS_CHUNKED_SIZES_H

#include "formats/chunked/file.h"

/* The nulls that follow so many bytes of audio. */
size_t cf_sizes_padding(const struct chunked_file *file, uint64_t audio_size);

/* The size of the whole file, with `trailer_size` bytes of chunks behind the audio. */
uint64_t cf_sizes_of_file(const struct chunked_file *file, uint64_t audio_size,
                          uint64_t trailer_size);

/* Whether the container's size fields can hold a file of that size. */
bool cf_sizes_can_hold(const struct chunked_file *file, uint64_t file_size);

/* `file` describes `bytes`. */
void cf_sizes_set(uint8_t *bytes, const struct chunked_file *file, uint64_t audio_size,
                  uint64_t file_size);

/* The sizes that other programs take to mean "to the end of the stream". */
void cf_sizes_set_placeholders(uint8_t *bytes, const struct chunked_file *file);

#endif
