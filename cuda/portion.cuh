/* A portion is as many of a batch's spans as a slot holds at once, each with its place there. */
#ifndef CUFLAC_CUDA_PORTION_CUH
#define CUFLAC_CUDA_PORTION_CUH

#include "codec/frame/bounds.h"
#include "cuda/slot.cuh"

struct portion {
    struct slot *slot;
    struct span *const *spans;
    uint32_t count, stages;
    size_t pcm_bytes, data_bytes;
    bool has_caller_pcm;
};

/* The side signal of 32-bit stereo has 33 bits, and needs one more array. */
static uint32_t arrays_of_values(const struct pcm_format *format)
{
    return format->channels + (format->channels == 2 && format->depth == MAX_DEPTH);
}

/*
 * Takes as many of the offered spans as fit, and at least one. A span that has no frames yet gets
 * room for the largest that it could have.
 */
static struct portion make_portion(struct slot *slot, struct span *const spans[], uint32_t offered,
                                   uint32_t stages)
{
    struct portion portion = {slot, spans, 0, stages, 0, 0, false};
    size_t blocks = 0, subframes = 0, values = 0;
    for (; portion.count < offered; portion.count++) {
        const struct span *span = spans[portion.count];
        const struct span_shape *shape = span->shape;
        const struct pcm_format *format = &shape->layout.format;
        bool has_frames = !(stages & STAGE_SEARCH);
        size_t samples = span->job.samples;
        size_t frames =
            has_frames ? span->job.frame_count : max_frames(&shape->params, span->job.samples);
        size_t pcm_bytes = portion.pcm_bytes + aligned_size(span_pcm_size(span));
        size_t data_bytes =
            portion.data_bytes +
            aligned_size(has_frames ? span->size
                                    : max_packed_bytes(&shape->params, span->job.samples));
        blocks += frames * (!has_frames && sizes_vary(&shape->params) ? PROPOSALS_PER_FRAME : 1);
        subframes += frames * format->channels;
        values += (samples + frames * VALUE_STEP) * arrays_of_values(format);
        if (pcm_bytes > slot->max_pcm_bytes || data_bytes > slot->max_data_bytes ||
            blocks > slot->max_blocks || subframes > slot->max_subframes ||
            values > slot->max_values)
            break;

        struct device_span *place = &slot->host.spans[portion.count];
        memset(place, 0, sizeof *place);
        place->layout = shape->layout;
        place->pcm_offset = (uint32_t)portion.pcm_bytes;
        place->pcm_size = (uint32_t)span_pcm_size(span);
        place->data_offset = (uint32_t)portion.data_bytes;
        if (stages & STAGE_LOUDNESS) {
            place->weighting = shape->weighting;
            place->steps = span_steps(span);
        }
        if (is_on_gpu(shape) && !(stages & STAGE_LIBFLAC)) {
            place->caller = shape->gpu_pcm;
            place->position = span->position;
            place->caller_values = span->job.samples * format->channels;
            place->first_stray = NO_STRAY;
            portion.has_caller_pcm = true;
        }
        portion.pcm_bytes = pcm_bytes;
        portion.data_bytes = data_bytes;
    }
    return portion;
}

static void upload_pcm(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    for (uint32_t i = 0; i < portion->count; i++)
        upload(slot, slot->pcm + slot->host.spans[i].pcm_offset, portion->spans[i]->pcm,
               slot->host.spans[i].pcm_size);
}

#endif
