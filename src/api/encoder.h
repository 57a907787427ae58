/* What is behind a cuflac_encoder, and its calls that are private to the library. */
#ifndef CUFLAC_API_ENCODER_H
#define CUFLAC_API_ENCODER_H

#include "api/encoder_settings.h"
#include "flac/write/muxer.h"

#include <stdatomic.h>

enum phase {
    PHASE_IDLE,
    PHASE_RUNNING,
    PHASE_IN_CALL, /* running, and within a call that makes callbacks */
    PHASE_FAILED   /* until the stream is finished */
};

struct cuflac_encoder {
    cuflac_context *context;
    struct encoder_settings settings;
    struct metadata metadata;
    char charset[64]; /* empty for the default */
    cuflac_progress_callback progress;
    void *progress_user;

    /* cuflac_encoder_cancel uses these from any thread. The stream is null until a start. */
    atomic_bool cancelled, is_recording;
    struct stream *_Atomic stream;
    const atomic_bool *series_cancelled; /* if it encodes a series' clips, or null */

    enum phase phase;
    struct search_params params; /* of the running stream */
    uint64_t total_samples;      /* its stated length, or 0 */
    struct muxer muxer;
    uint8_t md5[16]; /* of the stream that was finished last; all zero if none was computed */

    /* These are large, so they come last and only their first bytes are ever cleared. */
    struct error error;
    struct error failure; /* the cause of PHASE_FAILED, which later errors must not hide */
};

/*
 * A new encoder on the same context, with the model's settings and metadata but no callbacks. Many
 * threads may copy one idle model at once.
 */
cuflac_status cf_encoder_copy(const cuflac_encoder *model, cuflac_encoder **copy,
                              struct error *error);

/* The name that cuflac_encoder_set_charset was given, or null. */
const char *cf_encoder_charset(const cuflac_encoder *encoder);

/* CUFLAC_ERROR_STATE, with its message, if a stream is running; CUFLAC_ERROR_ARGUMENT for null. */
cuflac_status cf_encoder_check_idle(cuflac_encoder *encoder);

/* Calls the progress callback, if there is one. False if it cancels. */
bool cf_encoder_report(cuflac_encoder *encoder, uint64_t samples, uint64_t total, uint64_t bytes);

/* The stream that the encoder's settings describe. */
struct stream_description cf_encoder_description(const cuflac_encoder *encoder);

/* The pipeline's options for a stream, from the settings and the stream's format and length. */
struct encoding_options;
cuflac_status cf_encoder_stream_options(cuflac_encoder *encoder,
                                        const struct stream_description *stream,
                                        struct encoding_options *options, struct error *error);

/* The muxer's options for a stream. */
struct muxer_options cf_encoder_muxer_options(const cuflac_encoder *encoder,
                                              const struct search_params *params,
                                              const struct stream_description *stream,
                                              const struct sink *sink);

/* While a stream runs: copies the muxer's counts of bytes and samples into the figures. */
void cf_encoder_update_figures(cuflac_encoder *encoder);

/* cuflac_encoder_start for a stream of the caller's description. */
cuflac_status cf_encoder_start_stream(cuflac_encoder *encoder,
                                      const struct stream_description *stream,
                                      const struct sink *sink);

/*
 * Pushing without a copy: gives room for at least one sample in the form of base/pcm.h, and then
 * takes as many as were put there. They must be within the stream's depth.
 */
cuflac_status cf_encoder_buffer(cuflac_encoder *encoder, uint8_t **pcm, size_t *samples);
cuflac_status cf_encoder_commit(cuflac_encoder *encoder, size_t samples);

/* Starts encoding the whole blocks that were pushed, and writes the frames that are ready. */
cuflac_status cf_encoder_hurry(cuflac_encoder *encoder);

/*
 * Before finishing a stream: adds metadata that was known only after the audio, such as tags at the
 * end of a pipe. The header cannot grow, so the blocks take their room from the padding. They
 * replace nothing that the stream has. CUFLAC_ERROR_ARGUMENT if the header cannot take them, which
 * leaves the stream as it was.
 */
cuflac_status cf_encoder_add_late(cuflac_encoder *encoder, const struct blocks *late);

#endif
