/* Reads audio and its metadata from a file or a pipe, exactly or not at all. */
#ifndef CUFLAC_FORMATS_INPUT_H
#define CUFLAC_FORMATS_INPUT_H

#include "base/source.h"
#include "formats/info.h"

struct input;

cuflac_status cf_input_open(const struct source_io *io, const struct input_options *options,
                            struct input **input, struct error *error);
void cf_input_close(struct input *input);

const struct input_info *cf_input_info(const struct input *input);

/*
 * Reads up to `capacity` samples in the form of base/pcm.h and in FLAC's channel order. It may give
 * fewer at any time. A count of zero is the end, and comes only once every check of the whole input
 * has passed. A pipe of PCM that is cut short gives all its whole samples before it fails. For
 * FLAC, `pcm` may be null.
 */
cuflac_status cf_input_read(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples,
                            struct error *error);

/* Passes over as many of the samples as it can without reading them, which may be none. */
cuflac_status cf_input_seek(struct input *input, uint64_t samples, uint64_t *passed,
                            struct error *error);

/* The bytes that have been used so far. */
uint64_t cf_input_position(const struct input *input);

#endif
