/* The state of an open input, and the three readers that can be behind it. */
#ifndef CUFLAC_FORMATS_READER_H
#define CUFLAC_FORMATS_READER_H

#include "formats/chunked/header.h"
#include "formats/tags/tags.h"

struct reader {
    /* As cf_input_read, for a capacity of at least one. Not called again after the end. */
    cuflac_status (*read)(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples);

    /* Passes over as many of the samples as it can without reading them. May be null. */
    cuflac_status (*seek)(struct input *input, uint64_t samples, uint64_t *passed);
    void (*close)(void *state);
};

struct input {
    struct input_options options;
    struct input_info info;
    struct error error;
    struct source source;
    struct header header;
    struct tags tags;

    size_t chunk_count, damage_count;
    bool keeps_foreign;
    size_t foreign_size;
    bool is_irregular; /* so that the kept chunks would not give the same file again */

    const struct reader *reader;
    void *state;
    cuflac_status failure; /* an input that has failed stays so */
    bool ended;
};

#define REFUSE(input, ...) FAIL(&(input)->error, CUFLAC_ERROR_INPUT, __VA_ARGS__)

/* Each starts at the source's position, and sets `reader` and `state` as soon as it has a state. */
cuflac_status cf_pcm_open(struct input *input);
cuflac_status cf_compressed_open(struct input *input);
cuflac_status cf_flac_open(struct input *input);

/* The refusals that several formats share. */
cuflac_status cf_refuse_float(struct input *input);
cuflac_status cf_refuse_coding(struct input *input, const char *name);

/* Either of those, for one of Apple's four-letter codes. */
cuflac_status cf_refuse_named_coding(struct input *input, const uint8_t code[4]);

/* Checks the header's format and storage against FLAC's limits. */
cuflac_status cf_format_check(struct input *input);

/* Sets the header's rate from one that need not be whole. */
cuflac_status cf_format_set_rate(struct input *input, double rate);

/* Reads a Core Audio channel layout, for AIFF or CAF. */
cuflac_status cf_format_read_layout(struct input *input, const struct chunk *chunk,
                                    struct view body);

/* Once the header is read: settles the channel order, and fills in the input's format and mask. */
cuflac_status cf_format_publish(struct input *input);

/* cf_storage_unpack with the header's storage, and a refusal if it fails. */
cuflac_status cf_format_unpack(struct input *input, uint8_t *data, size_t samples);

#endif
