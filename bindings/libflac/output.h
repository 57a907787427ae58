/* Writes a stream to the program's callbacks or file, in the pieces that libFLAC would write. */
#ifndef CUFLAC_LIBFLAC_OUTPUT_H
#define CUFLAC_LIBFLAC_OUTPUT_H

#include "libraries.h"

#include <ogg/ogg.h>

enum {
    MARKER_SIZE = 4,
    BLOCK_HEADER_SIZE = FLAC__STREAM_METADATA_HEADER_LENGTH,
    INFO_AT = MARKER_SIZE + BLOCK_HEADER_SIZE,
    START_SIZE = INFO_AT + FLAC__STREAM_METADATA_STREAMINFO_LENGTH
};

/* The arguments of an init_ function: either callbacks, or a file and its progress callback. */
struct client {
    FLAC__StreamEncoderWriteCallback write;
    FLAC__StreamEncoderSeekCallback seek;
    FLAC__StreamEncoderTellCallback tell;
    FLAC__StreamEncoderMetadataCallback metadata;
    FILE *file;
    FLAC__StreamEncoderProgressCallback progress;
    void *data;
    bool ogg;
};

struct output {
    /* The caller sets these four, and zeroes the rest. */
    const FLAC__StreamEncoder *encoder;
    struct client client;
    int serial_number;
    FLAC__StreamMetadata_SeekTable *seek_table; /* the program's template, or null */

    uint8_t start[START_SIZE];             /* the marker and STREAMINFO */
    uint64_t position;                     /* in the output, which may hold more than the stream */
    uint64_t start_at, table_at, audio_at; /* the positions of these parts */
    uint64_t bytes;                        /* written so far */
    uint64_t samples;
    uint32_t frames, next_point;
    uint16_t ogg_headers;  /* the number of metadata packets after the first */
    int64_t paged_samples; /* in the Ogg pages that were written */
    ogg_stream_state ogg;
};

/* `header` is a whole native header, as libFLAC wrote it. The vendor string becomes cuflac's. */
bool output_header(struct output *output, uint8_t *header, size_t size);

bool output_frame(struct output *output, const uint8_t *frame, size_t size, uint32_t samples,
                  bool is_last);

/* Tries a seek to the present position, since programs give a seek callback for pipes too. */
bool output_can_seek(struct output *output);

/* Rewrites STREAMINFO, which the caller has completed in `start`, and the seek table. */
bool output_complete(struct output *output);

/* Returns false if a file's last bytes were lost. */
bool output_close(struct output *output);

#endif
