/* Decoding as its caller sees it: bytes are cut into spans of frames, which come back in order. */
#include "pipeline/decoding.h"

#include "codec/decode/framing.h"
#include "os/pipe.h"
#include "pipeline/workers.h"

enum {
    READ_BYTES = 64 << 10 /* small, since what is read beyond a span's frames has to be copied */
};

cuflac_status cf_decoding_start(struct stream *stream, const struct decoding_options *options,
                                struct error *error)
{
    stream->decoding = *options;
    stream->shape = cf_decoding_shape(&options->layout);
    cf_shape_fit(&stream->shape, options->samples);
    stream->shape.gpu_pcm = options->gpu_pcm;
    stream->expected_samples = options->samples;
    stream->hashes = options->md5;
    stream->live = stream->bytes_ended = stream->frames_ended = false;
    cf_stream_begin(stream);

    cf_mutex_lock(&stream->pipeline->mutex);
    stream->filling = cf_stream_take_span(stream);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return stream->filling ? CUFLAC_OK : FAIL_MEMORY(error);
}

/* Adds the frames that its first `held` bytes show. Returns whether the span can take more. */
static bool find_frames(struct stream *stream, struct span *span, size_t held)
{
    const struct span_shape *shape = &stream->shape;
    struct search_job *job = &span->job;
    struct frame_header header;
    while (cf_peek_header(&shape->layout, span->data + span->size, held - span->size, &header)) {
        uint64_t samples = stream->submitted_samples + job->samples + header.samples;
        if (job->frame_count == shape->frames || job->samples + header.samples > shape->samples ||
            (stream->decoding.samples > 0 && samples > stream->decoding.samples))
            return false;
        uint32_t bytes =
            cf_measure_frame(stream->pipeline->dsp, &shape->layout, &header,
                             span->data + span->size, held - span->size, stream->bytes_ended);
        if (bytes == 0)
            break;
        if (job->frame_count == 0)
            span->first_sample = header.first_sample;
        span->sizes[job->frame_count++] = (struct frame_size){bytes, header.samples};
        span->size += bytes;
        job->samples += header.samples;
    }
    return !stream->bytes_ended && held < shape->data_bytes;
}

/* Locked, but not while it reads. The span that is filled starts with the bytes left before it. */
static cuflac_status read_ahead(struct stream *stream, struct error *error)
{
    struct span *span = stream->filling;
    size_t held = span->size;
    span->size = 0;
    cf_mutex_unlock(&stream->pipeline->mutex);
    while (find_frames(stream, span, held)) {
        size_t room = stream->shape.data_bytes - held;
        size_t count = stream->decoding.read(stream->decoding.user, span->data + held,
                                             room < READ_BYTES ? room : READ_BYTES);
        stream->bytes_ended = count == 0;
        held += count;
    }
    cf_mutex_lock(&stream->pipeline->mutex);

    stream->frames_ended = span->size == 0 || (stream->bytes_ended && span->size == held);
    if (span->size == 0)
        return CUFLAC_OK;
    struct span *next = stream->frames_ended ? NULL : cf_stream_take_span(stream);
    if (!next && !stream->frames_ended)
        return FAIL_MEMORY(error);
    stream->filling = next;
    stream->submitted_samples += span->job.samples;
    cf_stream_submit(stream, span, &(struct error){0}); /* fewer threads can do the same work */
    if (!next)
        return CUFLAC_OK;

    /* No stage of decoding writes to the frames. */
    cf_mutex_unlock(&stream->pipeline->mutex);
    next->size = held - span->size;
    memcpy(next->data, span->data + span->size, next->size);
    cf_mutex_lock(&stream->pipeline->mutex);
    return CUFLAC_OK;
}

static bool may_read_ahead(const struct stream *stream)
{
    uint32_t most_spans = stream->decoding.most_spans;
    return !stream->frames_ended && cf_stream_has_room(stream) &&
           (most_spans == 0 || stream->span_count <= most_spans);
}

cuflac_status cf_decoding_read_ahead(struct stream *stream, struct error *error)
{
    cuflac_status status = CUFLAC_OK;
    cf_mutex_lock(&stream->pipeline->mutex);
    while (status == CUFLAC_OK && may_read_ahead(stream))
        status = read_ahead(stream, error);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return status;
}

/* Locked. Gives null once all sound spans are delivered and hashed. */
static cuflac_status await_span(struct stream *stream, struct span **next, struct error *error)
{
    struct pipeline *pipeline = stream->pipeline;
    for (;;) {
        TRY(check_cancelled(&stream->abandon, error));
        cf_stream_free_finished(stream);
        struct span *span = stream->undelivered;
        bool is_ready = span && span->coded;
        if (is_ready && span->status == CUFLAC_ERROR_MEMORY)
            return FAIL_MEMORY(error);
        if (is_ready && span->status == CUFLAC_OK) {
            stream->undelivered = span->next;
            *next = span;
            return CUFLAC_OK;
        }

        stream->frames_ended |= is_ready;
        if (stream->frames_ended && stream->oldest == span && (is_ready || !span))
            return CUFLAC_OK;
        if (!may_read_ahead(stream))
            cf_stream_await(stream);
        else if (!callers_work(pipeline) || !cf_work_once(pipeline, &stream->coder))
            TRY(read_ahead(stream, error));
    }
}

cuflac_status cf_decoding_next(struct stream *stream, struct decoded *decoded, struct error *error)
{
    struct span *span = NULL;
    *decoded = (struct decoded){0};
    cf_mutex_lock(&stream->pipeline->mutex);
    cuflac_status status = await_span(stream, &span, error);
    cf_mutex_unlock(&stream->pipeline->mutex);
    if (span)
        *decoded = (struct decoded){span_frames(span), span->pcm, span->job.samples};
    else
        cf_stream_stop(stream);
    return status;
}

struct md5 cf_decoding_md5(const struct stream *stream)
{
    return stream->md5;
}
