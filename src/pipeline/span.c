/* The layout of a span, and queues of them. */
#include "pipeline/span.h"

#include "codec/frame/pack.h"

size_t cf_span_pcm_bytes(const struct search_params *params)
{
    return params->span * pcm_stride(&params->format);
}

size_t cf_span_bytes(const struct search_params *params)
{
    size_t each_frame = sizeof(struct frame_plan) + sizeof(struct frame_size) +
                        params->format.channels * sizeof(struct subframe_plan);
    return sizeof(struct span) + max_frames(params, params->span) * each_frame +
           cf_pack_bound(params, params->span);
}

struct span *cf_span_place(void *memory, uint8_t *pcm, const struct search_params *params)
{
    size_t frames = max_frames(params, params->span);
    struct span *span = memory;
    *span = (struct span){.pcm = pcm, .job.pcm = pcm};
    span->job.frames = (struct frame_plan *)(span + 1);
    span->sizes = (struct frame_size *)(span->job.frames + frames);
    span->job.subframes = (struct subframe_plan *)(span->sizes + frames);
    span->data = (uint8_t *)(span->job.subframes + frames * params->format.channels);
    return span;
}

void cf_queue_push(struct span_queue *queue, struct span *span)
{
    span->next_queued = NULL;
    *(queue->last ? &queue->last->next_queued : &queue->first) = span;
    queue->last = span;
    queue->count++;
}

struct span *cf_queue_take(struct span_queue *queue, struct span *previous)
{
    struct span **link = previous ? &previous->next_queued : &queue->first;
    struct span *span = *link;
    *link = span->next_queued;
    if (queue->last == span)
        queue->last = previous;
    queue->count--;
    return span;
}

uint32_t cf_queue_drop(struct span_queue *queue, const struct stream *stream)
{
    uint32_t before = queue->count;
    struct span *previous = NULL;
    for (struct span *span = queue->first; span; span = span->next_queued) {
        if (span->stream == stream)
            cf_queue_take(queue, previous);
        else
            previous = span;
    }
    return before - queue->count;
}
