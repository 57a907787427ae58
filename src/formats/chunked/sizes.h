/* Makes the headers that flac writes, and fills in the sizes of those or of restored ones. */
#ifndef CUFLAC_FORMATS_CHUNKED_HEADERS_H
#define CUFLAC_FORMATS_CHUNKED_HEADERS_H

#include "formats/chunked/header.h"
#include "formats/export.h"

enum {
    MAX_MADE_HEADER = 128 /* Wave64 with an extensible format */
};

/* Everything before the samples, with its sizes still zero. Gives its length. */
size_t cf_headers_make(uint8_t bytes[MAX_MADE_HEADER], const struct pcm_format *format,
                       uint32_t mask, const struct export_options *options);

/* The nulls that follow so many bytes of audio. */
size_t cf_headers_padding(const struct header *header, uint64_t audio_size);

/* The size of the whole file, with `trailer_size` bytes of chunks behind the audio. */
uint64_t cf_headers_file_size(const struct header *header, uint64_t audio_size,
                              uint64_t trailer_size);

/* Whether the container's size fields can hold a file of that size. */
bool cf_headers_can_hold(const struct header *header, uint64_t file_size);

/* `header` describes `bytes`. */
void cf_headers_set_sizes(uint8_t *bytes, const struct header *header, uint64_t audio_size,
                          uint64_t file_size);

/* The sizes that other programs take to mean "to the end of the stream". */
void cf_headers_set_placeholders(uint8_t *bytes, const struct header *header);

#endif
