/*
 * Reads packets in runs. Each run has a decoder of its own, so that another thread can decode it.
 */
#include "formats/libav/packets.h"

#include "pipeline/errands.h"

#include <math.h>
#include <stdlib.h>

/* In bytes of decoded audio. */
enum {
    RUN_SIZE = 1 << 20,
    MAX_AHEAD = 128 << 20
};

struct run {
    struct errand errand;
    bool has_errand;
    struct run *next;
    const struct libav_module *module;
    struct libav_decoder *decoder;

    struct libav_packet packets[LIBAV_PACKET_SLOTS];
    size_t packet_count, packets_given;

    /* What the decoder has answered ahead of time, and the failure that followed, if any. */
    struct libav_frame frames[LIBAV_FRAME_SLOTS];
    size_t frame_count, frames_given;
    cuflac_status failure;
    struct error error;
};

static size_t frame_size(const struct libav_frame *frame)
{
    return frame->samples * frame->format.channels * frame->width;
}

/*
 * Stops early if the frames are unexpectedly large. The rest is then decoded when it is asked for.
 */
static void decode_ahead(struct errand *errand)
{
    struct run *run = (struct run *)errand;
    size_t used_up = 0, size = 0;
    while (used_up < run->packet_count && run->frame_count < LIBAV_FRAME_SLOTS &&
           size <= 2 * RUN_SIZE) {
        struct libav_frame *frame = &run->frames[run->frame_count];
        run->failure = run->module->decode(run->decoder, run->frame_count, frame, &run->error);
        if (run->failure != CUFLAC_OK)
            return;
        run->frame_count++;
        used_up += frame->samples == 0;
        size += frame_size(frame);
    }
}

static cuflac_status read_packet(struct packets *packets, struct run *run)
{
    struct libav_file *file = packets->file;
    struct libav_packet *packet = &run->packets[run->packet_count];
    bool is_wavpack = is_codec(file, "wavpack");
    /* WavPack's demuxer would trip over a stale tag. The family checks what follows the audio. */
    bool ends =
        packets->wavpack_samples > 0 && packets->wavpack_samples == file->input->info.samples;
    uint32_t samples = 0;
    do {
        TRY(file->module->read(ends ? NULL : packets->demuxer, run->decoder, run->packet_count,
                               packet));
        packets->are_all_read = packet->bytes.size == 0;
        if (is_wavpack)
            TRY(cf_wavpack_inspect(file, packet->bytes, &samples));
    } while (is_wavpack && samples == 0 && !packets->are_all_read);
    packets->wavpack_samples += samples;
    run->packet_count++;
    return CUFLAC_OK;
}

/* A failure to read is held back until the packets before it have been given out. */
static void fill(struct packets *packets, struct run *run, size_t count)
{
    while (run->packet_count < count && !packets->are_all_read) {
        packets->read_failure = read_packet(packets, run);
        if (packets->read_failure != CUFLAC_OK) {
            packets->read_error = packets->file->input->error;
            packets->are_all_read = true;
        }
    }
}

static cuflac_status add_run(struct packets *packets)
{
    struct error *error = &packets->file->input->error;
    struct run *run = packets->spare ? packets->spare : calloc(1, sizeof *run);
    if (!run)
        return FAIL_MEMORY(error);
    packets->spare = run->next;
    *(packets->oldest ? &packets->newest->next : &packets->oldest) = run;
    packets->newest = run;
    packets->run_count++;

    run->next = NULL;
    run->packet_count = run->packets_given = run->frame_count = run->frames_given = 0;
    run->errand.run = decode_ahead;
    run->module = packets->file->module;
    if (!run->decoder)
        run->decoder = run->module->new_decoder(packets->demuxer);
    return run->decoder ? CUFLAC_OK : FAIL_MEMORY(error);
}

static void end_errand(struct packets *packets, struct run *run, bool is_needed)
{
    if (run->has_errand)
        cf_errand_end(packets->file->input->options.pipeline, &run->errand, is_needed);
    run->has_errand = false;
}

static void retire_oldest(struct packets *packets)
{
    struct run *run = packets->oldest;
    end_errand(packets, run, false);
    packets->oldest = run->next;
    packets->run_count--;
    run->next = packets->spare;
    packets->spare = run;
}

/*
 * Nothing is decoded ahead before the first frame has shown its size, so opening a file is quick.
 */
static cuflac_status read_ahead(struct packets *packets)
{
    struct input *input = packets->file->input;
    struct pipeline *pipeline = input->options.pipeline;
    if (!pipeline || !packets->file->stream.packets_stand_alone || packets->frame_size == 0)
        return CUFLAC_OK;
    uint64_t runs =
        min_u64(cf_errands_useful(pipeline), MAX_AHEAD / max_u64(packets->frame_size, RUN_SIZE));
    size_t length = (size_t)min_u64(1 + RUN_SIZE / packets->frame_size, LIBAV_PACKET_SLOTS);
    while (packets->run_count < runs && !packets->are_all_read) {
        TRY(add_run(packets));
        fill(packets, packets->newest, length);
        TRY(cf_errand_start(pipeline, &packets->newest->errand, &input->error));
        packets->newest->has_errand = true;
    }
    return CUFLAC_OK;
}

cuflac_status cf_packets_take(struct packets *packets, struct libav_packet *packet)
{
    while (!packets->oldest || packets->oldest->packets_given == packets->oldest->packet_count) {
        if (packets->oldest)
            retire_oldest(packets);
        if (!packets->oldest && packets->read_failure != CUFLAC_OK) {
            packets->file->input->error = packets->read_error;
            return packets->read_failure;
        }
        TRY(read_ahead(packets));
        if (!packets->oldest) {
            TRY(add_run(packets));
            fill(packets, packets->oldest, 1);
        }
        end_errand(packets, packets->oldest, true);
    }
    *packet = packets->oldest->packets[packets->oldest->packets_given++];
    packets->is_at_end = packet->bytes.size == 0;
    packets->file->read_to = packet->read_to;
    packets->file->first_time = fmin(packets->file->first_time, packet->time);
    return CUFLAC_OK;
}

cuflac_status cf_packets_decode(struct packets *packets, struct libav_frame *frame)
{
    struct run *run = packets->oldest;
    if (run->frames_given < run->frame_count) {
        *frame = run->frames[run->frames_given++];
        return CUFLAC_OK;
    }
    if (run->failure == CUFLAC_OK)
        run->failure = run->module->decode(run->decoder, 0, frame, &run->error);
    if (run->failure != CUFLAC_OK)
        packets->file->input->error = run->error;
    else if (packets->frame_size == 0)
        packets->frame_size = frame_size(frame);
    return run->failure;
}

void cf_packets_close(struct packets *packets)
{
    while (packets->oldest)
        retire_oldest(packets);
    for (struct run *run; (run = packets->spare);) {
        packets->spare = run->next;
        if (run->decoder)
            run->module->free_decoder(run->decoder);
        free(run);
    }
}
