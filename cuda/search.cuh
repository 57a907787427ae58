/* The host's side of a search: lists a portion's blocks, and takes them through rounds. */
#ifndef CUFLAC_CUDA_SEARCH_CUH
#define CUFLAC_CUDA_SEARCH_CUH

#include "cuda/portion.cuh"
#include "cuda/stages.cuh"

#include <stdlib.h>

static const struct search_params *params_of(const struct portion *portion)
{
    return &portion->spans[0]->shape->params;
}

static struct round make_round(const struct portion *portion, const struct effort *effort)
{
    const struct slot *slot = portion->slot;
    struct round round;
    memset(&round, 0, sizeof round);
    round.params = *params_of(portion);
    round.effort = *effort;
    round.signals = signal_count(&params_of(portion)->format, effort);
    round.pcm = slot->pcm;
    round.candidates = slot->candidates;
    round.normals = slot->normals;
    return round;
}

static struct block make_block(const struct portion *portion, uint32_t job, uint32_t start,
                               uint32_t samples)
{
    uint32_t offset = portion->slot->host.spans[job].pcm_offset +
                      start * (uint32_t)pcm_stride(&params_of(portion)->format);
    struct block block = {offset, samples};
    return block;
}

/* Costs one round of every span's proposals. False if the slot failed. */
static bool cost_proposals(const struct portion *portion, const struct boundaries *spans)
{
    struct slot *slot = portion->slot;
    uint32_t listed = 0;
    for (uint32_t job = 0; job < portion->count; job++) {
        for (uint32_t i = spans[job].first; i < spans[job].count; i++) {
            const struct proposal *block = &spans[job].proposals[i];
            slot->host.blocks[listed++] = make_block(portion, job, block->start, block->samples);
        }
    }
    if (listed == 0)
        return true;

    upload(slot, slot->device.blocks, slot->host.blocks, listed * sizeof(struct block));
    struct round round = make_round(portion, &params_of(portion)->estimate);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(slot, &round, first, listed);
        round.costs = slot->device.costs + first;
        launch_round(slot, note_cost_kernel, divide_up(round.count, TEAM_SIZE), TEAM_SIZE, 0,
                     &round);
    }
    download(slot, slot->host.costs, slot->device.costs, listed * sizeof(uint32_t));
    if (!wait_for_slot(slot))
        return false;

    const uint32_t *cost = slot->host.costs;
    for (uint32_t job = 0; job < portion->count; job++)
        for (uint32_t i = spans[job].first; i < spans[job].count; i++)
            spans[job].proposals[i].bits = *cost++;
    return true;
}

static bool propose_for_all(const struct portion *portion, struct boundaries *spans)
{
    bool goes_on = false;
    for (uint32_t job = 0; job < portion->count; job++)
        goes_on = cf_boundaries_propose(&spans[job]);
    return goes_on;
}

/* Sets the lengths of each span's frames. False if the slot failed. */
static bool choose_boundaries(const struct portion *portion)
{
    const struct search_params *params = params_of(portion);
    size_t bytes = portion->count * sizeof(struct boundaries);
    for (uint32_t job = 0; job < portion->count; job++)
        bytes += cf_boundaries_bytes(params, portion->spans[job]->job.samples);
    struct boundaries *spans = (struct boundaries *)malloc(bytes);
    if (!spans) {
        note(portion->slot, cudaErrorMemoryAllocation);
        return false;
    }

    uint8_t *memory = (uint8_t *)(spans + portion->count);
    for (uint32_t job = 0; job < portion->count; job++) {
        spans[job] = cf_boundaries_start(params, &portion->spans[job]->job, memory);
        memory += cf_boundaries_bytes(params, portion->spans[job]->job.samples);
    }
    bool is_sound = true;
    while (is_sound && propose_for_all(portion, spans))
        is_sound = cost_proposals(portion, spans);
    free(spans);
    return is_sound;
}

static uint32_t list_frames(const struct portion *portion)
{
    uint32_t listed = 0;
    for (uint32_t job = 0; job < portion->count; job++) {
        const struct frame_plan *frames = portion->spans[job]->job.frames;
        for (uint32_t i = 0, start = 0; i < portion->spans[job]->job.frame_count;
             start += frames[i++].samples)
            portion->slot->host.blocks[listed++] =
                make_block(portion, job, start, frames[i].samples);
    }
    return listed;
}

static void give_plans(const struct portion *portion)
{
    const struct transfers *host = &portion->slot->host;
    size_t channels = params_of(portion)->format.channels, first = 0;
    for (uint32_t i = 0; i < portion->count; i++) {
        struct search_job *job = &portion->spans[i]->job;
        for (uint32_t frame = 0; frame < job->frame_count; frame++)
            job->frames[frame].mode = host->outcomes[first + frame].mode;
        memcpy(job->subframes, host->plans + first * channels,
               job->frame_count * channels * sizeof(struct subframe_plan));
        first += job->frame_count;
    }
}

/*
 * Sets the lengths of the spans' frames. Their plans stay on the GPU, with the PCM, and also go to
 * the spans if they are for the host. False if the slot failed.
 */
static bool search_portion(const struct portion *portion, bool for_host)
{
    struct slot *slot = portion->slot;
    const struct search_params *params = params_of(portion);
    if (!portion->has_caller_pcm)
        upload_pcm(portion);
    if (!choose_boundaries(portion))
        return false;

    uint32_t listed = list_frames(portion);
    upload(slot, slot->device.blocks, slot->host.blocks, listed * sizeof(struct block));
    struct round round = make_round(portion, &params->final);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(slot, &round, first, listed);
        if (!finish_round(slot, round, first, for_host))
            return false;
    }
    if (for_host)
        give_plans(portion);
    return true;
}

#endif
