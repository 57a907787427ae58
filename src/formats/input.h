/* Reads audio and its metadata from a file or a pipe, exactly or not at all. */
#ifndef CUFLAC_FORMATS_INPUT_H
#define CUFLAC_FORMATS_INPUT_H

#include "base/error.h"
#include "base/pcm.h"
#include "flac/metadata/blocks.h"

#include <stdatomic.h>
#include <stdbool.h>

enum container {
    CONTAINER_RAW,
    CONTAINER_WAV,
    CONTAINER_RF64,
    CONTAINER_WAVE64,
    CONTAINER_AIFF,
    CONTAINER_AIFC,
    CONTAINER_CAF,
    CONTAINER_AU,
    CONTAINER_FLAC,
    CONTAINER_OGG_FLAC,
    CONTAINER_OTHER /* another of libsndfile's lossless formats */
};

enum foreign_mode {
    FOREIGN_DROP,
    FOREIGN_KEEP_IF_PRESENT,
    FOREIGN_KEEP /* an error where the container has none to keep */
};

struct raw_layout {
    bool big_endian, is_unsigned;
};

struct input_options {
    bool raw; /* no header: the audio is as the next two say */
    struct pcm_format raw_format;
    struct raw_layout raw_layout;
    bool raw_refuses_headers; /* with `raw`: an input that starts like a container is an error */
    bool ignore_chunk_sizes;
    bool no_tags;
    bool decode_through_errors; /* FLAC only: damage is a warning, and becomes silence or an early
                                   end */
    enum foreign_mode foreign;
    struct warner warner;
    const atomic_bool *cancelled; /* may be null; ends a wait on a pipe within 100 ms */
};

struct input_info {
    enum container container;
    struct pcm_format format;
    uint64_t samples;          /* what the header promises, or 0; reading fails if it is untrue */
    uint64_t expected_samples; /* a guess where there is no promise, or 0 */
    struct blocks blocks; /* to carry over; of a FLAC source, all but STREAMINFO and seek table */
    struct blocks late_blocks; /* found behind the audio of a pipe, once reading has ended */
    char lost_chunks[128];     /* names of chunks with content that no block keeps, or empty */
};

struct input;

/* Reads from the descriptor's current position on. The descriptor stays the caller's. */
cuflac_status cf_input_open(int fd, const struct input_options *options, struct input **input,
                            struct error *error);
void cf_input_close(struct input *input);

const struct input_info *cf_input_info(const struct input *input);

/*
 * Reads up to `capacity` samples in the form of base/pcm.h and in FLAC's channel order. A count of
 * zero is the end, and comes only once every check of the whole input has passed.
 */
cuflac_status cf_input_read(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples,
                            struct error *error);

/* Passes over samples, by seeking where it can. An error if the input ends first. */
cuflac_status cf_input_skip(struct input *input, uint64_t samples, struct error *error);

/* Bytes taken from the descriptor so far. */
uint64_t cf_input_position(const struct input *input);

#endif
