/*
 * A stream that reads frames ahead, and gives their PCM in order. It goes only as far as the frames
 * are sound, and has no opinion on what follows: that is for the caller to put to libFLAC.
 */
#ifndef CUFLAC_PIPELINE_DECODING_H
#define CUFLAC_PIPELINE_DECODING_H

#include "codec/frame/md5.h"
#include "pipeline/stream.h"

/* Both last until the next call on the stream. */
struct decoded {
    struct frame_run run;
    const uint8_t *pcm;
    uint32_t samples;
};

cuflac_status cf_decoding_start(struct stream *stream, const struct decoding_options *options,
                                struct error *error);

/* Sets as many frames on their way as there is room for, and waits for none. */
cuflac_status cf_decoding_read_ahead(struct stream *stream, struct error *error);

/* Gives no samples once the sound frames have ended. The stream has then stopped. */
cuflac_status cf_decoding_next(struct stream *stream, struct decoded *decoded, struct error *error);

/* After that end: the unfinished MD5 of all the PCM that was given. */
struct md5 cf_decoding_md5(const struct stream *stream);

#endif
