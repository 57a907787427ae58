/*
 * A stream that cuflac encodes in libFLAC's place. The real encoder is started too: it checks the
 * settings, lays out the metadata and answers the get_ functions, but is given no audio.
 */
#ifndef CUFLAC_LIBFLAC_STREAM_H
#define CUFLAC_LIBFLAC_STREAM_H

#include "output.h"

/* The settings that libFLAC has no get_ function for. */
struct hidden_settings {
    bool own_windows; /* set_apodization was called after any set_compression_level */
    bool no_constant, no_fixed, no_verbatim;
    int serial_number;
    FLAC__StreamMetadata_SeekTable *seek_table;
};

struct stream {
    FLAC__StreamEncoderState state;
    struct output output;
    cuflac_encoder *encoder;
    char *header; /* as the real encoder wrote it */
    size_t header_size;

    uint64_t samples;                     /* how many the program has given */
    FLAC__int32 last[FLAC__MAX_CHANNELS]; /* the last of them, which cuflac has not been given */
    bool is_ending;
    bool holds_frames; /* the user has allowed frames to be written late */
    bool can_seek;     /* false until the first frame has been written */
};

/* Writes nothing. Returns null, and leaves `encoder` as it was, if libFLAC must encode. */
struct stream *stream_new(FLAC__StreamEncoder *encoder, const struct hidden_settings *hidden,
                          const struct client *client);

/* Writes the header: to a new file if there is a `path`, and otherwise to the client. */
FLAC__StreamEncoderInitStatus stream_start(struct stream *stream, const char *path);

/* The samples are in `planes`, or else in `interleaved`. */
bool stream_process(struct stream *stream, const FLAC__int32 *const *planes,
                    const FLAC__int32 *interleaved, uint32_t samples);

/* As in libFLAC, a stream that failed earlier ends without a further error. */
bool stream_finish(struct stream *stream);

/* Null is allowed. None of the program's callbacks is called. */
void stream_free(struct stream *stream);

#endif
