/*
 * A stream that reads frames ahead, and gives their PCM in order. It stops at the first frame that
 * is not sound, and the caller gives the rest to libFLAC. It also stops at a valid frame that does
 * not fit a span: one whose block is longer than STREAMINFO allows, one that is over twice the size
 * of its PCM, or one whose data looks like the next frame's header eight times.
 */
#ifndef CUFLAC_PIPELINE_DECODING_H
#define CUFLAC_PIPELINE_DECODING_H

#include "base/view.h"
#include "codec/frame/md5.h"
#include "pipeline/stream.h"

/* What it points to lasts until the next cf_decoding_next, or until the stream is stopped. */
struct decoded {
    struct frame_run run;
    const uint8_t *pcm;
    uint32_t samples;
    struct view unused; /* at the end: all that was read behind the last frame, or else nothing */
};

cuflac_status cf_decoding_start(struct stream *stream, const struct decoding_options *options,
                                struct error *error);

/*
 * Tells a paced stream that its caller now needs more samples: so many from the stream's start. It
 * reads what they take and a little more. So it gets ahead while its caller keeps reading, and yet
 * no single call waits long for a slow input.
 */
cuflac_status cf_decoding_expect(struct stream *stream, uint64_t samples, struct error *error);

/* Sets as many of the expected frames on their way as there is room for, and waits for none. */
cuflac_status cf_decoding_read_ahead(struct stream *stream, struct error *error);

/* Gives no samples once the sound frames have ended. The caller then stops the stream. */
cuflac_status cf_decoding_next(struct stream *stream, struct decoded *decoded, struct error *error);

/* After that end: the unfinished MD5 of all the PCM that was given. */
struct md5 cf_decoding_md5(const struct stream *stream);

#endif
