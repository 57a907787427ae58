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
static size_t room_to_read(const struct stream_layout *layout, uint32_t samples)
{
    return max_u32(samples, 2 * layout->max_block) * pcm_stride(&layout->format) + ALIGNMENT;
}

struct span_shape cf_decoding_shape(const struct stream_layout *layout)
{
    uint32_t samples = (uint32_t)(DECODED_BYTES / pcm_stride(&layout->format));
    return (struct span_shape){
        .stages = STAGE_DECODE,
        .layout = *layout,
        .samples = max_u32(samples, layout->max_block),
        .frames = DECODED_FRAMES,
        .data_bytes = room_to_read(layout, samples),
    };
}

void cf_shape_fit(struct span_shape *shape, uint64_t samples)
{
    if (samples == 0 || samples >= shape->samples)
        return;
    shape->samples = (uint32_t)samples;
    if (shape->stages & STAGE_DECODE) {
        shape->data_bytes = room_to_read(&shape->layout, shape->samples);
    } else {
        shape->frames = max_frames(&shape->params, shape->samples);
        shape->data_bytes = max_packed_bytes(&shape->params, shape->samples);
    }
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
    size_t steps = shape->stages & STAGE_LOUDNESS ? shape->samples / shape->weighting.step : 0;
    take(memory, &used, sizeof *span);
    span->job.pcm = span->pcm = take(memory, &used, shape->samples * pcm_stride(format));
    span->sizes = take(memory, &used, shape->frames * sizeof *span->sizes);
    span->job.frames = take(memory, &used, plans * sizeof *span->job.frames);
    span->job.subframes =
        take(memory, &used, plans * format->channels * sizeof *span->job.subframes);
    span->pieces = take(memory, &used, steps * format->channels * sizeof *span->pieces);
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
