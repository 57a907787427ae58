/* The size of a span, and the places of its arrays. */
#include "pipeline/span.h"

#include "codec/frame/bounds.h"

enum {
    DECODED_BYTES = 512 << 10,
    DECODED_FRAMES = 512,
    ALIGNMENT = 64
};

struct span_shape cf_encoding_shape(const struct search_params *params, uint32_t verifying_stage)
{
    struct span_shape shape = {
        .stages = STAGE_SEARCH | STAGE_PACK | verifying_stage,
        .layout = {params->format, params->min_block, params->max_block},
        .samples = params->span,
        .frames = max_frames(params, params->span),
        .data_bytes = max_packed_bytes(params, params->span),
    };
    memcpy(&shape.params, params, sizeof *params); /* padding too, to be compared as bytes */
    return shape;
}

/* A frame may be any size, but no encoder makes one much larger than its PCM. */
struct span_shape cf_decoding_shape(const struct stream_layout *layout)
{
    size_t stride = pcm_stride(&layout->format);
    uint32_t samples = max_u32((uint32_t)(DECODED_BYTES / stride), layout->max_block);
    size_t frame = layout->max_block * stride;
    return (struct span_shape){
        .stages = STAGE_DECODE,
        .layout = *layout,
        .samples = samples,
        .frames = DECODED_FRAMES,
        .data_bytes = 2 * frame + ALIGNMENT > DECODED_BYTES ? 2 * frame + ALIGNMENT : DECODED_BYTES,
    };
}

static void *take(uint8_t *memory, size_t *used, size_t size)
{
    void *array = memory ? memory + *used : NULL;
    *used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return array;
}

/* With no memory, it only measures. */
static size_t lay_out(struct span *span, uint8_t *memory, const struct span_shape *shape)
{
    const struct pcm_format *format = &shape->layout.format;
    size_t used = 0, plans = shape->stages & STAGE_SEARCH ? shape->frames : 0;
    take(memory, &used, sizeof *span);
    span->job.pcm = span->pcm = take(memory, &used, shape->samples * pcm_stride(format));
    span->sizes = take(memory, &used, shape->frames * sizeof *span->sizes);
    span->job.frames = take(memory, &used, plans * sizeof *span->job.frames);
    span->job.subframes =
        take(memory, &used, plans * format->channels * sizeof *span->job.subframes);
    span->data = take(memory, &used, shape->data_bytes + READER_SLACK);
    return used;
}

size_t cf_span_bytes(const struct span_shape *shape)
{
    struct span unused;
    return lay_out(&unused, NULL, shape);
}

struct span *cf_span_place(void *memory, const struct span_shape *shape)
{
    struct span *span = memory;
    *span = (struct span){.shape = shape};
    lay_out(span, memory, shape);
    return span;
}
