/* The bytes that libFLAC's decoder is given: those of a native stream, or of one within Ogg. */
#ifndef CUFLAC_FLAC_READ_FLAC_STREAM_H
#define CUFLAC_FLAC_READ_FLAC_STREAM_H

#include "formats/reader.h"

struct flac_stream {
    struct input *input;
    struct ogg_reader *ogg; /* null for a native stream */
    uint64_t start;         /* in the source */
    uint64_t offset;        /* of the next byte, from the stream's start */
};

cuflac_status cf_flac_stream_open(struct flac_stream *stream, struct input *input);
void cf_flac_stream_close(struct flac_stream *stream);

/* A count of zero is the end. */
cuflac_status cf_flac_stream_read(struct flac_stream *stream, uint8_t *to, size_t size,
                                  size_t *count);

/* After a bad frame libFLAC goes back to its start, which even a pipe can do if it is near. */
bool cf_flac_stream_seek(struct flac_stream *stream, uint64_t offset);

/* Whether nothing but tags and padding follows `offset`, where a frame has just ended. */
cuflac_status cf_flac_stream_ends_at(struct flac_stream *stream, uint64_t offset, bool *ends);

/* Refuses the input, or only warns if the options say to decode through errors. */
cuflac_status cf_flac_damage(struct input *input, const char *what);

#endif
