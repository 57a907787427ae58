/* What is behind a cuflac_decoder. */
#ifndef CUFLAC_API_DECODER_H
#define CUFLAC_API_DECODER_H

#include "api/origin.h"
#include "formats/input.h"

#include <stdatomic.h>

/* Each is the public setting of the same name. */
struct decoder_settings {
    int64_t read_ahead, through_errors, chained_streams;
    struct decoder_figures {
        int64_t channels, bits_per_sample, sample_rate, total_samples, channel_mask, position;
    } figures;
};

struct cuflac_decoder {
    cuflac_context *context;
    struct decoder_settings settings;
    struct error error;
    bool is_in_call; /* one that may make callbacks */
    atomic_bool cancelled;
    const cuflac_decoder *model; /* whose cancellation counts: itself, unless it helps with clips */

    /* Of the stream that was opened last. They outlast each input that a seek replaces. */
    struct pcm_format format;
    struct blocks tags, pictures;
    struct input_options options;

    struct origin origin; /* open for as long as the stream is */
    struct input *input;
    struct error failure; /* of a read or a seek, until a seek succeeds */
};

/* CUFLAC_ERROR_STATE after a fork or within a callback, and CUFLAC_ERROR_ARGUMENT for null. */
cuflac_status cf_decoder_check(cuflac_decoder *decoder);

/*
 * Just after opening: checks the clip as a read would, and starts to decode. If the clip is on the
 * GPU, cf_decoder_place then waits for as many samples as the GPU can put there by itself.
 */
cuflac_status cf_decoder_start(cuflac_decoder *decoder, cuflac_clip *clip);
cuflac_status cf_decoder_place(cuflac_decoder *decoder, cuflac_clip *clip);

/* Lets go of the stream's bytes. Its format and metadata stay. */
void cf_decoder_close(cuflac_decoder *decoder);

#endif
