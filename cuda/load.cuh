/* A load is as many of a batch's spans as a slot holds at once, each with its place there. */
#ifndef CUFLAC_CUDA_LOAD_CUH
#define CUFLAC_CUDA_LOAD_CUH

#include "codec/frame/bounds.h"
#include "cuda/slot.cuh"

struct load {
    struct slot *slot;
    struct span *const *spans;
    uint32_t count;
    size_t pcm_bytes, data_bytes;
    bool has_caller_pcm;
};

/* A side of 33 bits needs one more array. */
static uint32_t arrays_of_values(const struct pcm_format *format)
{
    return format->channels + (format->channels == 2 && format->depth == MAX_DEPTH);
}

/* Takes at least one of the spans. Those to be encoded are given room for the worst case. */
static struct load make_load(struct slot *slot, struct span *const spans[], uint32_t offered,
                             uint32_t stages)
{
    struct load load = {slot, spans, 0, 0, 0, false};
    size_t blocks = 0, subframes = 0, values = 0;
    for (; load.count < offered; load.count++) {
        const struct span *span = spans[load.count];
        const struct span_shape *shape = span->shape;
        const struct pcm_format *format = &shape->layout.format;
        bool has_frames = !(stages & STAGE_SEARCH);
        size_t samples = span->job.samples;
        size_t frames =
            has_frames ? span->job.frame_count : max_frames(&shape->params, span->job.samples);
        size_t pcm_bytes = load.pcm_bytes + aligned_size(span_pcm_size(span));
        size_t data_bytes =
            load.data_bytes +
            aligned_size(has_frames ? span->size
                                    : max_packed_bytes(&shape->params, span->job.samples));
        blocks += frames * (!has_frames && sizes_vary(&shape->params) ? PROPOSALS_PER_FRAME : 1);
        subframes += frames * format->channels;
        values += (samples + frames * VALUE_STEP) * arrays_of_values(format);
        if (pcm_bytes > slot->max_pcm_bytes || data_bytes > slot->max_data_bytes ||
            blocks > slot->max_blocks || subframes > slot->max_subframes ||
            values > slot->max_values)
            break;

        struct device_span *place = &slot->host.spans[load.count];
        memset(place, 0, sizeof *place);
        place->layout = shape->layout;
        place->pcm_offset = (uint32_t)load.pcm_bytes;
        place->pcm_size = (uint32_t)span_pcm_size(span);
        place->data_offset = (uint32_t)load.data_bytes;
        if (is_on_gpu(shape) && stages != STAGE_LIBFLAC) {
            place->caller = shape->gpu_pcm;
            place->position = span->position;
            place->caller_values = span->job.samples * format->channels;
            place->first_stray = NO_STRAY;
            load.has_caller_pcm = true;
        }
        load.pcm_bytes = pcm_bytes;
        load.data_bytes = data_bytes;
    }
    return load;
}

static void upload_pcm(const struct load *load)
{
    struct slot *slot = load->slot;
    for (uint32_t i = 0; i < load->count; i++)
        upload(slot, slot->pcm + slot->host.spans[i].pcm_offset, load->spans[i]->pcm,
               slot->host.spans[i].pcm_size);
}

#endif
