/* A span is a stretch of one stream on its way through the pipeline: PCM, plans and frames. */
#ifndef CUFLAC_PIPELINE_SPAN_H
#define CUFLAC_PIPELINE_SPAN_H

#include "codec/frame/verify.h"
#include "codec/plan/plan.h"
#include "pipeline/pipeline.h"

struct span {
    struct stream *stream;
    struct span *next;        /* in its stream */
    struct span *next_queued; /* in the queue that it waits in */

    uint64_t first_sample;
    uint8_t *pcm;
    struct search_job job;
    struct frame_size *sizes;
    uint8_t *data;
    size_t size;

    bool from_gpu;
    bool hashed, coded;
    cuflac_status status; /* once it is coded */
    struct mismatch mismatch;
};

/* The bytes of a span's PCM, and of the span with all its other arrays. */
size_t cf_span_pcm_bytes(const struct search_params *params);
size_t cf_span_bytes(const struct search_params *params);

/* Makes an empty span in `memory`. */
struct span *cf_span_place(void *memory, uint8_t *pcm, const struct search_params *params);

/* First in, first out. All zero is an empty queue. */
struct span_queue {
    struct span *first, *last;
    uint32_t count;
};

void cf_queue_push(struct span_queue *queue, struct span *span);

/* Takes out the span behind `previous`, or the first if that is null. */
struct span *cf_queue_take(struct span_queue *queue, struct span *previous);

/* Takes out all spans of a stream, and returns how many. */
uint32_t cf_queue_drop(struct span_queue *queue, const struct stream *stream);

#endif
