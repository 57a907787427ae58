/*
 * Most audio is read straight into the pipeline's spans. Two kinds go through a buffer here: the
 * audio that a block size is chosen on, and a recording, whose span may be sent during a read.
 */
#include "api/pull.h"

#include "base/numbers.h"
#include "codec/search/cpu.h"
#include "os/clock.h"
#include "pipeline/options.h"

#include <stdlib.h>

enum {
    TRIAL_BYTES = 2 << 20, /* 12 seconds of a CD, which is past most lead-ins */
    RECORDING_STEP_BYTES = 256 << 10
};

/* How long a recording's whole blocks wait for their span to fill, and for the trial to fill. */
static const double SEND_SECONDS = 0.1, TRIAL_SECONDS = 0.5;

struct pull {
    cuflac_encoder *encoder;
    struct stream_description stream;
    const struct sink *sink;
    const struct pcm_reader *reader;
    size_t stride;

    uint8_t *buffer; /* of TRIAL_BYTES */
    size_t buffered; /* samples that were read and not pushed */
    bool is_started, is_at_end;
    double due;           /* when a recording's blocks are next sent, or 0 before any came */
    cuflac_status status; /* the first failure */
    struct error cause;
};

/* Keeps the first failure, since pushing what was read before it may fail as well. */
static bool note(struct pull *pull, cuflac_status status, const struct error *cause)
{
    if (status != CUFLAC_OK && pull->status == CUFLAC_OK) {
        pull->status = status;
        pull->cause = *cause;
    }
    return status == CUFLAC_OK;
}

static bool note_encoder(struct pull *pull, cuflac_status status)
{
    return note(pull, status, cf_encoder_error(pull->encoder));
}

static bool goes_on(const struct pull *pull)
{
    return pull->status == CUFLAC_OK && !pull->is_at_end;
}

static size_t read_some(struct pull *pull, uint8_t *pcm, size_t capacity)
{
    struct error cause;
    size_t samples = 0;
    if (!note(pull, pull->reader->read(pull->reader->user, pcm, capacity, &samples, &cause),
              &cause))
        samples = 0;
    pull->is_at_end = samples == 0;
    return samples;
}

/* Starts the stream, if that is still to be done, and empties the buffer into it. */
static void push_buffered(struct pull *pull)
{
    cuflac_encoder *encoder = pull->encoder;
    bool ok = pull->is_started ||
              note_encoder(pull, cf_encoder_start_stream(encoder, &pull->stream, pull->sink));
    pull->is_started = true;
    for (size_t done = 0, count = 0; ok && done < pull->buffered; done += count) {
        uint8_t *pcm;
        if (!note_encoder(pull, cf_encoder_buffer(encoder, &pcm, &count)))
            break;
        count = (size_t)min_u64(count, pull->buffered - done);
        memcpy(pcm, pull->buffer + done * pull->stride, count * pull->stride);
        ok = note_encoder(pull, cf_encoder_commit(encoder, count));
    }
    pull->buffered = 0;
}

/* Adds to the buffer until it has `bytes`, at most. */
static void read_into_buffer(struct pull *pull, size_t bytes)
{
    uint8_t *end = pull->buffer + pull->buffered * pull->stride;
    size_t samples = read_some(pull, end, bytes / pull->stride - pull->buffered);
    /* The stream may have started during the read, which emptied the buffer. */
    if (pull->buffered == 0 && end != pull->buffer)
        memmove(pull->buffer, end, samples * pull->stride);
    pull->buffered += samples;
    if (pull->due == 0)
        pull->due = seconds_now() + (pull->is_started ? SEND_SECONDS : TRIAL_SECONDS);
}

/* Runs inside a read. A recording that is too slow for the trial keeps the level's block size. */
static void send_if_due(void *user)
{
    struct pull *pull = user;
    if (pull->due == 0 || pull->status != CUFLAC_OK || seconds_now() < pull->due)
        return;
    push_buffered(pull);
    if (pull->status == CUFLAC_OK)
        note_encoder(pull, cf_encoder_hurry(pull->encoder));
    pull->due = seconds_now() + SEND_SECONDS;
}

static void choose_block_size(struct pull *pull, const struct search_params *params)
{
    while (goes_on(pull) && !pull->is_started && pull->buffered < TRIAL_BYTES / pull->stride)
        read_into_buffer(pull, TRIAL_BYTES);
    if (pull->is_started)
        return;
    pull->stream.block_size = cf_best_block_size(cf_dsp(cf_cpu_instruction_set()), params,
                                                 pull->buffer, (uint32_t)pull->buffered);
    if (pull->stream.block_size == 0)
        note_encoder(pull, FAIL_MEMORY(cf_encoder_error(pull->encoder)));
}

static void pull_recording(struct pull *pull)
{
    while (goes_on(pull)) {
        read_into_buffer(pull, RECORDING_STEP_BYTES);
        push_buffered(pull);
    }
}

static void pull_into_spans(struct pull *pull)
{
    uint8_t *pcm;
    size_t room;
    while (goes_on(pull) && note_encoder(pull, cf_encoder_buffer(pull->encoder, &pcm, &room))) {
        size_t samples = read_some(pull, pcm, room);
        if (samples > 0)
            note_encoder(pull, cf_encoder_commit(pull->encoder, samples));
    }
}

cuflac_status cf_encoder_pull(cuflac_encoder *encoder, const struct stream_description *stream,
                              const struct sink *sink, const struct pcm_reader *reader)
{
    struct error *error = cf_encoder_error(encoder);
    struct encoding_options options;
    TRY(cf_encoder_stream_options(encoder, stream, &options, error));
    const struct search_params *params = &options.shape.params;
    struct pull pull = {encoder, *stream, sink, reader, .stride = pcm_stride(&stream->format)};
    if ((stream->is_recording || params->takes_any_size) && !(pull.buffer = malloc(TRIAL_BYTES)))
        return FAIL_MEMORY(error);

    if (stream->is_recording)
        reader->pipe->waiter = (struct pipe_waiter){send_if_due, &pull};
    if (params->takes_any_size)
        choose_block_size(&pull, params);
    push_buffered(&pull);
    if (stream->is_recording) {
        pull_recording(&pull);
        reader->pipe->waiter = (struct pipe_waiter){0};
    } else {
        pull_into_spans(&pull);
    }

    free(pull.buffer);
    if (pull.status != CUFLAC_OK)
        *error = pull.cause;
    return pull.status;
}
