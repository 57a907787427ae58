/*
 * Most audio is read straight into the pipeline's spans. Two kinds go through a buffer here: the
 * start of the audio, on which block sizes are tried out, and a recording, because its span may be
 * sent off while a read waits.
 */
#include "api/pull.h"

#include "codec/search/cpu.h"
#include "os/clock.h"
#include "pipeline/options.h"

#include <stdlib.h>

enum {
    TRIAL_BYTES = 2 << 20, /* 12 seconds of a CD, which is past most lead-ins */
    RECORDING_STEP_BYTES = 256 << 10
};

/* The longest that a recording's whole blocks wait: for their span, and for the trial's audio. */
static const double SEND_SECONDS = 0.1, TRIAL_SECONDS = 0.5;

struct pull {
    cuflac_encoder *encoder;
    struct stream_description stream;
    const struct sink *sink;
    const struct pcm_reader *reader;
    size_t stride;

    uint8_t *buffer;      /* of TRIAL_BYTES */
    size_t read, pushed;  /* the samples in it, and those of them that the encoder has */
    bool is_started;      /* the encoder's stream */
    bool has_ended;       /* the reader, perhaps by failing */
    double due;           /* when a recording's blocks are next sent, or 0 before any came */
    cuflac_status sent;   /* the status of sending them */
    struct error failure; /* of the reader */
};

static size_t read_some(struct pull *pull, uint8_t *pcm, size_t capacity)
{
    size_t samples = 0;
    pull->failure.status =
        pull->reader->read(pull->reader->user, pcm, capacity, &samples, &pull->failure);
    pull->has_ended = pull->failure.status != CUFLAC_OK || samples == 0;
    return pull->has_ended ? 0 : samples;
}

/* Starts the stream, if that is still to be done, and pushes what is new in the buffer. */
static cuflac_status push_buffered(struct pull *pull)
{
    if (!pull->is_started)
        TRY(cf_encoder_start_stream(pull->encoder, &pull->stream, pull->sink));
    pull->is_started = true;
    size_t first = pull->pushed;
    pull->pushed = pull->read;
    return first == pull->read
               ? CUFLAC_OK
               : cuflac_encoder_push(pull->encoder, pull->buffer + first * pull->stride,
                                     (int32_t)pcm_width(&pull->stream.format), pull->read - first);
}

/*
 * Runs inside a read. A recording that is too slow for the trial keeps the level's block size. One
 * that states its length waits instead, so that a file gives the same bytes through any pipe.
 */
static void send_if_due(void *user)
{
    struct pull *pull = user;
    if (pull->due == 0 || pull->sent != CUFLAC_OK || seconds_now() < pull->due ||
        (!pull->is_started && pull->stream.samples > 0))
        return;
    pull->sent = push_buffered(pull);
    if (pull->sent == CUFLAC_OK)
        pull->sent = cf_encoder_hurry(pull->encoder);
    pull->due = seconds_now() + SEND_SECONDS;
}

/* Adds to the buffer, up to a total of `bytes`. */
static cuflac_status read_into_buffer(struct pull *pull, size_t bytes)
{
    pull->read += read_some(pull, pull->buffer + pull->read * pull->stride,
                            bytes / pull->stride - pull->read);
    if (pull->due == 0)
        pull->due = seconds_now() + (pull->is_started ? SEND_SECONDS : TRIAL_SECONDS);
    return pull->sent;
}

static cuflac_status choose_block_size(struct pull *pull, const struct search_params *params)
{
    while (!pull->has_ended && !pull->is_started && pull->read < TRIAL_BYTES / pull->stride)
        TRY(read_into_buffer(pull, TRIAL_BYTES));
    if (pull->is_started)
        return CUFLAC_OK;
    pull->stream.block_size = cf_best_block_size(cf_dsp(cf_cpu_instruction_set()), params,
                                                 pull->buffer, (uint32_t)pull->read);
    return pull->stream.block_size > 0 ? CUFLAC_OK : FAIL_MEMORY(&pull->encoder->error);
}

static cuflac_status pull_all(struct pull *pull, const struct search_params *params)
{
    if (params->takes_any_size)
        TRY(choose_block_size(pull, params));
    TRY(push_buffered(pull));
    while (!pull->has_ended && pull->stream.is_recording) {
        pull->read = pull->pushed = 0;
        TRY(read_into_buffer(pull, RECORDING_STEP_BYTES));
        TRY(push_buffered(pull));
    }
    while (!pull->has_ended) {
        uint8_t *pcm;
        size_t room;
        TRY(cf_encoder_buffer(pull->encoder, &pcm, &room));
        size_t samples = read_some(pull, pcm, room);
        if (samples > 0)
            TRY(cf_encoder_commit(pull->encoder, samples));
    }
    return CUFLAC_OK;
}

cuflac_status cf_encoder_pull(cuflac_encoder *encoder, const struct stream_description *stream,
                              const struct sink *sink, const struct pcm_reader *reader)
{
    struct encoding_options options;
    TRY(cf_encoder_stream_options(encoder, stream, &options, &encoder->error));
    const struct search_params *params = &options.shape.params;
    struct pull pull = {encoder, *stream, sink, reader, .stride = pcm_stride(&stream->format)};
    if ((stream->is_recording || params->takes_any_size) && !(pull.buffer = malloc(TRIAL_BYTES)))
        return FAIL_MEMORY(&encoder->error);

    if (stream->is_recording)
        reader->pipe->waiter = (struct pipe_waiter){send_if_due, &pull};
    cuflac_status status = pull_all(&pull, params);
    if (stream->is_recording)
        reader->pipe->waiter = (struct pipe_waiter){0};
    free(pull.buffer);

    if (pull.failure.status == CUFLAC_OK || pull.sent != CUFLAC_OK)
        return status;
    encoder->error = pull.failure; /* it came before any failure to push what had been read */
    return pull.failure.status;
}
