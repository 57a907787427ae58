/* Decoding as its caller sees it: bytes are cut into spans of frames, which come back in order. */
#include "pipeline/decoding.h"

#include "base/numbers.h"
#include "codec/decode/framing.h"
#include "os/cancel.h"
#include "pipeline/workers.h"

enum {
    LEAST_READ = 8 << 10,
    MOST_READ = 64 << 10, /* small, since what is read beyond a span's frames has to be copied */

    /* A paced stream gets further ahead by this part of each read, so CD audio needs 1.8 Mbit/s. */
    GROWTH_DIVISOR = 4,
    EARLY_SPAN_DIVISOR = 8 /* the part of a span that is worth giving to another thread */
};

cuflac_status cf_decoding_start(struct stream *stream, const struct decoding_options *options,
                                struct error *error)
{
    stream->decoding = *options;
    stream->shape = cf_decoding_shape(&options->layout);
    cf_shape_fit(&stream->shape, options->samples);
    stream->shape.stages |= options->by_libflac ? STAGE_LIBFLAC : 0;
    stream->shape.gpu_pcm = options->gpu_pcm;
    stream->needed = stream->limit = options->is_paced ? options->expected_samples : UINT64_MAX;
    stream->expected_samples = min_u64(options->samples, stream->needed);
    stream->hashes = options->md5;
    stream->is_inline = stream->bytes_ended = stream->frames_ended = false;
    stream->held_bytes = 0;
    cf_stream_begin(stream);

    cf_mutex_lock(&stream->pipeline->mutex);
    stream->filling = cf_stream_take_span(stream);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return stream->filling ? CUFLAC_OK : FAIL_MEMORY(error);
}

/* ---- Filling a span, without the lock ---- */

/* The samples of all the frames that have been found. */
static uint64_t found_samples(const struct stream *stream)
{
    return stream->submitted_samples + (stream->filling ? stream->filling->job.samples : 0);
}

/* Asks for a quarter of the missing PCM's size, since few frames are smaller than that. */
static void read_bytes(struct stream *stream, struct span *span)
{
    uint64_t missing = min_u64(stream->limit - found_samples(stream), stream->shape.samples);
    uint64_t size = max_u64(missing * pcm_stride(&stream->shape.layout.format),
                            stream->held_bytes - span->size);
    bool is_far_ahead = stream->limit - stream->needed >= stream->shape.samples / 2;
    size = min_u64(max_u64(size / 4, is_far_ahead ? 2 * LEAST_READ : LEAST_READ), MOST_READ);
    size_t count =
        stream->decoding.read(stream->decoding.user, span->data + stream->held_bytes,
                              (size_t)min_u64(size, stream->shape.data_bytes - stream->held_bytes));
    stream->bytes_ended = count == 0;
    stream->held_bytes += count;
}

static bool fits(const struct stream *stream, const struct span *span, uint32_t samples)
{
    uint64_t total = stream->decoding.samples;
    return span->job.frame_count < stream->shape.frames &&
           span->job.samples + samples <= stream->shape.samples &&
           (total == 0 || found_samples(stream) + samples <= total);
}

/* Adds frames up to the stream's limit. Returns whether the span can take more after that. */
static bool fill_span(struct stream *stream, struct span *span)
{
    const struct stream_layout *layout = &stream->shape.layout;
    while (found_samples(stream) < stream->limit) {
        const uint8_t *rest = span->data + span->size;
        size_t rest_size = stream->held_bytes - span->size;
        struct frame_header header;
        bool has_header = cf_peek_header(layout, rest, rest_size, &header);
        if (has_header && !fits(stream, span, header.samples))
            return false;
        uint32_t bytes = has_header ? cf_measure_frame(stream->pipeline->dsp, layout, &header, rest,
                                                       rest_size, stream->bytes_ended)
                                    : 0;
        if (bytes > 0) {
            if (span->job.frame_count == 0)
                span->first_sample = header.first_sample;
            span->sizes[span->job.frame_count++] = (struct frame_size){bytes, header.samples};
            span->size += bytes;
            span->job.samples += header.samples;
        } else if (stream->bytes_ended || stream->held_bytes == stream->shape.data_bytes ||
                   rest_size >= longest_frame(layout, has_header ? header.samples : 0)) {
            return false;
        } else {
            read_bytes(stream, span);
        }
    }
    return !stream->bytes_ended || span->size < stream->held_bytes;
}

/* ---- Sending it on its way, with the lock ---- */

/* Waking another thread would cost more time than it saves, since the caller could only wait. */
static void decode_here(struct stream *stream, struct span *span)
{
    cf_mutex_unlock(&stream->pipeline->mutex);
    span->status = cf_coder_run(&stream->coder, stream->shape.stages, span);
    if (span->status == CUFLAC_OK && stream->hashes)
        cf_md5_add(&stream->md5, span->pcm, span_pcm_size(span));
    cf_mutex_lock(&stream->pipeline->mutex);
    span->coded = span->hashed = true;
    stream->oldest = stream->newest = stream->undelivered = span;
}

/* The next span starts with the bytes that are left. `is_awaited` if the caller waits next. */
static cuflac_status close_span(struct stream *stream, bool is_awaited, struct error *error)
{
    struct span *span = stream->filling;
    size_t left = stream->held_bytes - span->size;
    stream->frames_ended = span->size == 0 || (stream->bytes_ended && left == 0);
    if (span->size == 0)
        return CUFLAC_OK;
    struct span *next = stream->frames_ended ? NULL : cf_stream_take_span(stream);
    if (!next && !stream->frames_ended)
        return FAIL_MEMORY(error);
    stream->filling = next;
    stream->submitted_samples += span->job.samples;

    struct error ignored;
    bool is_last = !next || stream->submitted_samples >= stream->limit;
    if (is_awaited && is_last && stream->decoding.is_paced && !stream->oldest &&
        !is_on_gpu(&stream->shape))
        decode_here(stream, span);
    else
        cf_stream_submit(stream, span, &ignored); /* if a thread cannot start, fewer do the work */
    if (!next)
        return CUFLAC_OK;

    /* No stage of decoding writes to the frames. */
    cf_mutex_unlock(&stream->pipeline->mutex);
    memcpy(next->data, span->data + span->size, left);
    stream->held_bytes = left;
    cf_mutex_lock(&stream->pipeline->mutex);
    return CUFLAC_OK;
}

/*
 * A span that is not full goes when its samples are needed, or when the threads would otherwise
 * have nothing to do for this stream.
 */
static bool is_due(const struct stream *stream)
{
    uint32_t samples = stream->frames_ended ? 0 : stream->filling->job.samples;
    return samples > 0 &&
           (stream->submitted_samples < stream->needed ||
            (!stream->undelivered && samples >= stream->shape.samples / EARLY_SPAN_DIVISOR));
}

static bool may_read(const struct stream *stream)
{
    uint32_t most_spans = stream->decoding.most_spans;
    return !stream->frames_ended && found_samples(stream) < stream->limit &&
           cf_stream_has_room(stream) && (most_spans == 0 || stream->span_count <= most_spans);
}

static bool may_advance(const struct stream *stream)
{
    return may_read(stream) || is_due(stream);
}

/* Reads up to one span. It lets go of the lock while it reads. */
static cuflac_status advance(struct stream *stream, bool is_awaited, struct error *error)
{
    bool takes_more = true;
    if (may_read(stream)) {
        cf_mutex_unlock(&stream->pipeline->mutex);
        takes_more = fill_span(stream, stream->filling);
        cf_mutex_lock(&stream->pipeline->mutex);
    }
    return !takes_more || is_due(stream) ? close_span(stream, is_awaited, error) : CUFLAC_OK;
}

/* ---- The calls ---- */

cuflac_status cf_decoding_read_ahead(struct stream *stream, struct error *error)
{
    cuflac_status status = CUFLAC_OK;
    cf_mutex_lock(&stream->pipeline->mutex);
    while (status == CUFLAC_OK && may_advance(stream))
        status = advance(stream, false, error);
    cf_mutex_unlock(&stream->pipeline->mutex);
    return status;
}

cuflac_status cf_decoding_expect(struct stream *stream, uint64_t samples, struct error *error)
{
    /* More spans than keep the threads busy would only cost memory, and the time to clear it. */
    uint64_t useful = 2 * (uint64_t)stream->pipeline->options.threads * stream->shape.samples;
    uint64_t most_ahead = min_u64(stream->decoding.most_ahead, useful);
    uint64_t request = samples - stream->needed, found = found_samples(stream);
    uint64_t reached =
        min_u64(stream->limit, found); /* if memory held it back, it goes on from there */
    uint64_t ahead = max_u64(reached, stream->needed) - stream->needed +
                     min_u64(request, stream->needed) / GROWTH_DIVISOR;
    stream->needed = samples;
    stream->limit = samples + min_u64(min_u64(ahead, most_ahead), UINT64_MAX - samples);

    /* If the caller has to wait in any case, the reading is done while it waits. */
    return samples <= stream->submitted_samples && found < stream->limit
               ? cf_decoding_read_ahead(stream, error)
               : CUFLAC_OK;
}

/* Locked. Gives null once all sound spans are delivered and hashed. */
static cuflac_status await_span(struct stream *stream, struct span **next, struct error *error)
{
    struct pipeline *pipeline = stream->pipeline;
    if (!stream->undelivered) { /* one more frame is needed, whatever was expected */
        stream->needed = max_u64(stream->needed, stream->submitted_samples + 1);
        stream->limit = max_u64(stream->limit, stream->needed);
    }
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
        if (!may_advance(stream))
            cf_stream_await(stream);
        else if (!callers_work(pipeline) || !cf_work_once(pipeline, &stream->coder))
            TRY(advance(stream, true, error));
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
        *decoded = (struct decoded){span_frames(span), span->pcm, span->job.samples, {0}};
    else if (stream->filling && !stream->undelivered)
        decoded->unused = (struct view){stream->filling->data, stream->held_bytes};
    return status;
}

struct md5 cf_decoding_md5(const struct stream *stream)
{
    return stream->md5;
}
