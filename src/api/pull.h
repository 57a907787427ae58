/* Encodes all the audio that a reader gives. */
#ifndef CUFLAC_API_PULL_H
#define CUFLAC_API_PULL_H

#include "api/encoder.h"
#include "os/pipe.h"

struct pcm_reader {
    /*
     * Gives up to `capacity` samples in the form of base/pcm.h, and none only at the end. For a
     * recording, it must not wait for more input while it has samples to give.
     */
    cuflac_status (*read)(void *user, uint8_t *pcm, size_t capacity, size_t *samples,
                          struct error *error);
    void *user;
    struct pipe_reader *pipe; /* that a recording comes from */
};

/*
 * Starts a stream, and pushes until the reader ends or fails. What was read before a failure has
 * been pushed. The caller then finishes the stream. Any failure's cause is in the encoder's error.
 *
 * A level that takes any block size gets the one that suits the start of the audio. A recording's
 * frames are written soon after their samples arrive, also while the pipe is silent.
 */
cuflac_status cf_encoder_pull(cuflac_encoder *encoder, const struct stream_description *stream,
                              const struct sink *sink, const struct pcm_reader *reader);

#endif
