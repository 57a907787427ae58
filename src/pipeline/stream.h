/* What encoding and decoding have in common: a stream holds spans, and waits for them in order. */
#ifndef CUFLAC_PIPELINE_STREAM_H
#define CUFLAC_PIPELINE_STREAM_H

#include "pipeline/options.h"

struct pipeline;

/* One thread at a time uses a stream. After a failure, the only call left is to stop it. */
struct stream;

cuflac_status cf_stream_new(struct pipeline *pipeline, struct stream **made, struct error *error);
void cf_stream_free(struct stream *stream);

/* Drops whatever was not delivered, and leaves the stream ready to start again. */
void cf_stream_stop(struct stream *stream);

/* From any thread, or a signal handler: the running call and later ones soon fail as cancelled. */
void cf_stream_cancel(struct stream *stream);

/* ---- For encoding.c and decoding.c, with the pipeline locked unless it says otherwise ---- */

/* Not locked. Sets a stopped stream running, once its shape and flags are set. */
void cf_stream_begin(struct stream *stream);

/*
 * The spans that a stream may hold, with the one that it fills, while `streams` share the memory.
 */
uint32_t cf_stream_span_limit(const struct stream *stream, bool with_device, uint32_t streams);
bool cf_stream_has_room(const struct stream *stream);

/* An empty span, or null if memory is short. */
struct span *cf_stream_take_span(struct stream *stream);

/*
 * Queues a filled span, and may let go of the lock first. It is queued also if a thread cannot be
 * started.
 */
cuflac_status cf_stream_submit(struct stream *stream, struct span *span, struct error *error);

/* Frees the spans that are both delivered and hashed. */
void cf_stream_free_finished(struct stream *stream);

/* Waits until one of the stream's tasks has ended. With no workers, does a task instead. */
void cf_stream_await(struct stream *stream);

#endif
