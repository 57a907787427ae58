/* Spans that wait, first in, first out. */
#ifndef CUFLAC_PIPELINE_QUEUE_H
#define CUFLAC_PIPELINE_QUEUE_H

#include "pipeline/span.h"

/* All zero is an empty queue. */
struct span_queue {
    struct span *first, *last;
    double work; /* of all its spans */
};

static inline void queue_push(struct span_queue *queue, struct span *span)
{
    span->next_queued = NULL;
    *(queue->last ? &queue->last->next_queued : &queue->first) = span;
    queue->last = span;
    queue->work += span->work;
}

/* Takes out the span behind `previous`, or the first if that is null. */
static inline struct span *queue_take(struct span_queue *queue, struct span *previous)
{
    struct span **link = previous ? &previous->next_queued : &queue->first;
    struct span *span = *link;
    *link = span->next_queued;
    if (queue->last == span)
        queue->last = previous;
    queue->work = queue->first ? queue->work - span->work : 0;
    return span;
}

/* Takes out all spans of a stream, and returns how many. */
static inline uint32_t queue_drop(struct span_queue *queue, const struct stream *stream)
{
    uint32_t dropped = 0;
    struct span *previous = NULL;
    for (struct span *span = queue->first; span; span = span->next_queued) {
        if (span->stream == stream) {
            queue_take(queue, previous);
            dropped++;
        } else {
            previous = span;
        }
    }
    return dropped;
}

#endif
