/*
 * The host's side of importing, packing and decoding. Each function that returns a bool here
 * returns false if a call to CUDA has failed.
 */
#ifndef CUFLAC_CUDA_CODING_CUH
#define CUFLAC_CUDA_CODING_CUH

#include "cuda/portion.cuh"

/* Gives the kernels' argument for a portion with so many frames. */
static struct frames upload_spans(const struct portion *portion, uint32_t frame_count)
{
    struct slot *slot = portion->slot;
    const struct span_shape *shape = portion->spans[0]->shape;
    upload(slot, slot->device.spans, slot->host.spans, portion->count * sizeof(struct device_span));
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
                            slot->values,
                            slot->pieces};
    return frames;
}

static void download_spans(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    download(slot, slot->host.spans, slot->device.spans,
             portion->count * sizeof(struct device_span));
}

static void download_pcm(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    for (uint32_t i = 0; i < portion->count; i++)
        if (!portion->spans[i]->shape->stays_on_gpu)
            download(slot, portion->spans[i]->pcm, slot->pcm + slot->host.spans[i].pcm_offset,
                     slot->host.spans[i].pcm_size);
}

/* Takes the PCM from the callers' arrays. The portion must be made again before it is searched. */
static bool import_portion(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    struct frames frames = upload_spans(portion, 0);
    launch_frames(slot, import_kernel, portion->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    launch_frames(slot, checksum_kernel, portion->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    download_pcm(portion);
    download_spans(portion);
    if (!wait_for_slot(slot))
        return false;
    for (uint32_t i = 0; i < portion->count; i++) {
        portion->spans[i]->host_sums.pcm = slot->host.spans[i].pcm_checksum;
        portion->spans[i]->first_stray = slot->host.spans[i].first_stray;
    }
    return true;
}

/* Uploads what the kernels must know of the frames in the spans' `sizes`. */
static struct frames describe_frames(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    uint32_t count = 0, values = 0;
    for (uint32_t i = 0; i < portion->count; i++) {
        const struct span *span = portion->spans[i];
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
    return upload_spans(portion, count);
}

/* Sums the spans' frames and PCM, and measures the loudness of that PCM if it is wanted. */
static void queue_sums(const struct portion *portion, struct frames *frames)
{
    struct slot *slot = portion->slot;
    launch_frames(slot, checksum_kernel, portion->count * SPAN_TEAMS, TEAM_SIZE, frames);
    if (portion->stages & STAGE_LOUDNESS)
        launch_frames(slot, loudness_kernel, portion->count, TEAM_SIZE, frames);
}

/* The PCM is cleared first, so that a sample that was never decoded cannot pass for right. */
static void queue_decoding(const struct portion *portion, struct frames *frames)
{
    struct slot *slot = portion->slot;
    clear(slot, slot->pcm, portion->pcm_bytes);
    launch_frames(slot, parse_kernel, divide_up(frames->count, PARSER_THREADS), PARSER_THREADS,
                  frames);
    launch_frames(slot, restore_kernel,
                  divide_up(frames->count * frames->channels, RESTORER_THREADS), RESTORER_THREADS,
                  frames);
    launch_frames(slot, pcm_kernel, frames->count, TEAM_SIZE, frames);
    queue_sums(portion, frames);
}

/* Gives a span its loudness. False if the pieces are not those that the kernel has summed. */
static bool take_pieces(const struct portion *portion, struct span *span,
                        const struct device_span *place)
{
    /* The place has come back from the GPU, so it must not lead the host out of its arrays. */
    if (place->pcm_offset + span_pcm_size(span) > portion->pcm_bytes)
        return false;
    uint64_t checksum = 0;
    for (uint32_t i = 0; i < span_steps(span).count * span->shape->layout.format.channels; i++) {
        span->pieces[i] = portion->slot->pieces[first_piece(place) + i];
        checksum += piece_checksum(span->pieces[i], i);
    }
    return checksum == place->loudness_checksum;
}

/* Gives a span what the host needs to check it, once the GPU has finished. */
static void conclude(const struct portion *portion, uint32_t number, enum device_verdict verdict)
{
    struct span *span = portion->spans[number];
    const struct device_span *place = &portion->slot->host.spans[number];
    span->device_sums.pcm = place->pcm_checksum;
    span->device_sums.data = place->data_checksum;
    bool is_whole = !(portion->stages & STAGE_LOUDNESS) || take_pieces(portion, span, place);
    span->device_verdict = is_whole ? verdict : VERDICT_UNSOUND;
}

/* Waits for cuflac's decoder, which must have found every frame of a span sound. */
static bool finish_decoding(const struct portion *portion)
{
    download_spans(portion);
    if (!wait_for_slot(portion->slot))
        return false;
    for (uint32_t i = 0; i < portion->count; i++) {
        bool is_sound =
            portion->slot->host.spans[i].sound_frames == portion->spans[i]->job.frame_count;
        conclude(portion, i, is_sound ? VERDICT_SOUND : VERDICT_UNSOUND);
    }
    return true;
}

static struct frames upload_frames(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    const struct device_span *places = slot->host.spans;
    for (uint32_t i = 0; i < portion->count; i++)
        upload(slot, slot->data + places[i].data_offset, portion->spans[i]->data,
               portion->spans[i]->size);
    return describe_frames(portion);
}

static bool decode_portion(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    struct frames frames = upload_frames(portion);
    queue_decoding(portion, &frames);
    if (portion->has_caller_pcm)
        launch_frames(slot, export_kernel, portion->count * SPAN_TEAMS, TEAM_SIZE, &frames);
    download_pcm(portion);
    return finish_decoding(portion);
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

/*
 * Packs the frames that the search has planned. It always decodes them again, even if nobody asked
 * for verification, because the host's check depends on that.
 */
static bool pack_portion(const struct portion *portion)
{
    struct slot *slot = portion->slot;
    for (uint32_t i = 0; i < portion->count; i++) {
        const struct span *span = portion->spans[i];
        for (uint32_t j = 0; j < span->job.frame_count; j++) {
            struct frame_size size = {0, span->job.frames[j].samples};
            span->sizes[j] = size;
        }
    }
    struct frames frames = describe_frames(portion);
    uint32_t subframes = frames.count * frames.channels;
    launch_frames(slot, measure_kernel, subframes, WARP_SIZE, &frames);
    launch_frames(slot, place_kernel, portion->count, TEAM_SIZE, &frames);
    download(slot, slot->host.frames, frames.frames, frames.count * sizeof(struct device_frame));
    set_mark(slot);

    clear(slot, slot->data, portion->data_bytes);
    launch_frames(slot, pack_kernel, subframes, WARP_SIZE, &frames);
    launch_frames(slot, close_kernel, frames.count, TEAM_SIZE, &frames);
    queue_decoding(portion, &frames);

    /* The sizes arrive while those kernels run. */
    if (wait_for_mark(slot))
        for (uint32_t i = 0; i < portion->count; i++)
            download_frames(slot, portion->spans[i], &slot->host.spans[i]);
    return finish_decoding(portion);
}

#endif
