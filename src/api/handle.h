/* What is behind a cuflac_encoder. */
#ifndef CUFLAC_API_HANDLE_H
#define CUFLAC_API_HANDLE_H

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

    /*
     * cuflac_encoder_cancel uses these from any thread. The stream is null until the first start.
     */
    atomic_bool cancelled, is_recording;
    struct stream *_Atomic stream;

    enum phase phase;
    struct search_params params; /* of the running stream */
    uint64_t total_samples;      /* its stated length, or 0 */
    struct muxer muxer;
    uint8_t md5[16]; /* of the last stream */

    /* These are large, so they come last and only their first bytes are ever cleared. */
    struct error error;
    struct error failure; /* the cause of PHASE_FAILED, which later errors must not hide */
};

#endif
