/*
 * The host's side of importing, packing and decoding. Each function that returns a bool here
 * returns false if a call to CUDA has failed.
 */
#ifndef CUFLAC_CUDA_CODING_CUH
#define CUFLAC_CUDA_CODING_CUH

#include "cuda/load.cuh"

/* Gives the kernels' argument for a load with so many frames. */
static struct frames upload_spans(const struct load *load, uint32_t frame_count)
{
    struct slot *slot = load->slot;
    const struct span_shape *shape = load->spans[0]->shape;
    upload(slot, slot->device.spans, slot->host.spans, load->count * sizeof(struct device_span));
    struct frames frames = {shape->layout.format.channels,
                            frame_count,
                            shape->params.variable_blocks,
                            shape->params.no_verbatim,
                            slot->device.spans,
                            slot->device.frames,
                            slot->pcm,
                            slot->data,
                            slot->device.outcomes,
                            slot->device.plans,
                            slot->subframes,
                            slot->values};
    return frames;
}

static void download_spans(const struct load *load)
{
    struct slot *slot = load->slot;
    download(slot, slot->host.spans, slot->device.spans, load->count * sizeof(struct device_span));
}

static void download_pcm(const struct load *load)
{
    struct slot *slot = load->slot;
    for (uint32_t i = 0; i < load->count; i++)
        if (!load->spans[i]->shape->stays_on_gpu)
            download(slot, load->spans[i]->pcm, slot->pcm + slot->host.spans[i].pcm_offset,
                     slot->host.spans[i].pcm_size);
}

/* Takes the PCM from the callers' arrays. The load must be made again before it is searched. */
static bool import_load(const struct load *load)
{
    struct slot *slot = load->slot;
    struct frames frames = upload_spans(load, 0);
    launch_frames(slot, import_kernel, load->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    launch_frames(slot, checksum_kernel, load->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    download_pcm(load);
    download_spans(load);
    if (!wait_for_slot(slot))
        return false;
    for (uint32_t i = 0; i < load->count; i++) {
        load->spans[i]->host_sums.pcm = slot->host.spans[i].pcm_checksum;
        load->spans[i]->first_stray = slot->host.spans[i].first_stray;
    }
    return true;
}

/* Uploads what the kernels must know of the frames in the spans' `sizes`. */
static struct frames describe_frames(const struct load *load)
{
    struct slot *slot = load->slot;
    uint32_t count = 0, values = 0;
    for (uint32_t i = 0; i < load->count; i++) {
        const struct span *span = load->spans[i];
        const struct pcm_format *format = &span->shape->layout.format;
        struct device_span *place = &slot->host.spans[i];
        place->first_frame = count;
        place->frame_count = span->job.frame_count;
        for (uint32_t j = 0, start = 0; j < place->frame_count; start += span->sizes[j++].samples) {
            struct device_frame *frame = &slot->host.frames[count++];
            frame->first_sample = span->first_sample + start;
            frame->span = i;
            frame->pcm_offset = place->pcm_offset + start * (uint32_t)pcm_stride(format);
            frame->values_offset = values;
            frame->data_offset = place->data_offset + place->data_size;
            frame->size = span->sizes[j];
            values += values_for(frame->size.samples) * arrays_of_values(format);
            place->data_size += frame->size.bytes;
        }
    }
    upload(slot, slot->device.frames, slot->host.frames, count * sizeof(struct device_frame));
    return upload_spans(load, count);
}

/* The PCM is cleared first, so that a sample that was never decoded cannot pass for right. */
static void queue_decoding(const struct load *load, struct frames *frames)
{
    struct slot *slot = load->slot;
    clear(slot, slot->pcm, load->pcm_bytes);
    launch_frames(slot, parse_kernel, divide_up(frames->count, PARSER_THREADS), PARSER_THREADS,
                  frames);
    launch_frames(slot, restore_kernel,
                  divide_up(frames->count * frames->channels, RESTORER_THREADS), RESTORER_THREADS,
                  frames);
    launch_frames(slot, pcm_kernel, frames->count, TEAM_SIZE, frames);
    launch_frames(slot, checksum_kernel, load->count * SPAN_TEAMS, TEAM_SIZE, frames);
}

/* Waits for all that is queued, and gives each span what the host needs to check it. */
static bool finish_decoding(const struct load *load)
{
    struct slot *slot = load->slot;
    if (!wait_for_slot(slot))
        return false;
    for (uint32_t i = 0; i < load->count; i++) {
        struct span *span = load->spans[i];
        span->device_sums.pcm = slot->host.spans[i].pcm_checksum;
        span->device_sums.data = slot->host.spans[i].data_checksum;
        span->device_verdict = slot->host.spans[i].sound_frames == span->job.frame_count
                                   ? VERDICT_SOUND
                                   : VERDICT_UNSOUND;
    }
    return true;
}

static struct frames upload_frames(const struct load *load)
{
    struct slot *slot = load->slot;
    const struct device_span *places = slot->host.spans;
    for (uint32_t i = 0; i < load->count; i++)
        upload(slot, slot->data + places[i].data_offset, load->spans[i]->data,
               load->spans[i]->size);
    return describe_frames(load);
}

static bool decode_load(const struct load *load)
{
    struct slot *slot = load->slot;
    struct frames frames = upload_frames(load);
    queue_decoding(load, &frames);
    if (load->has_caller_pcm)
        launch_frames(slot, export_kernel, load->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    download_pcm(load);
    download_spans(load);
    return finish_decoding(load);
}

/* A faulty GPU must not lead the host out of its arrays. The host's check finds such a span. */
static void download_frames(struct slot *slot, struct span *span, const struct device_span *place)
{
    span->size = 0;
    for (uint32_t i = 0; i < place->frame_count; i++) {
        span->sizes[i].bytes = slot->host.frames[place->first_frame + i].size.bytes;
        span->size += span->sizes[i].bytes;
    }
    if (span->size > span->shape->data_bytes)
        span->size = 0;
    download(slot, span->data, slot->data + place->data_offset, span->size);
}

/* After the search. The frames are always read back, since the host's check depends on that. */
static bool pack_load(const struct load *load)
{
    struct slot *slot = load->slot;
    for (uint32_t i = 0; i < load->count; i++) {
        const struct span *span = load->spans[i];
        for (uint32_t j = 0; j < span->job.frame_count; j++) {
            struct frame_size size = {0, span->job.frames[j].samples};
            span->sizes[j] = size;
        }
    }
    struct frames frames = describe_frames(load);
    uint32_t subframes = frames.count * frames.channels;
    launch_frames(slot, measure_kernel, subframes, WARP_SIZE, &frames);
    launch_frames(slot, place_kernel, load->count, TEAM_SIZE, &frames);
    download(slot, slot->host.frames, frames.frames, frames.count * sizeof(struct device_frame));
    set_mark(slot);

    clear(slot, slot->data, load->data_bytes);
    launch_frames(slot, pack_kernel, subframes, WARP_SIZE, &frames);
    launch_frames(slot, close_kernel, frames.count, TEAM_SIZE, &frames);
    queue_decoding(load, &frames);

    /* The sizes arrive while those kernels run. */
    if (wait_for_mark(slot))
        for (uint32_t i = 0; i < load->count; i++)
            download_frames(slot, load->spans[i], &slot->host.spans[i]);
    download_spans(load);
    return finish_decoding(load);
}

#endif
