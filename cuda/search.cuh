/* The host's side of a search: lists a load's blocks, and takes them through rounds. */
#ifndef CUFLAC_CUDA_SEARCH_CUH
#define CUFLAC_CUDA_SEARCH_CUH

#include "codec/plan/boundaries.h"
#include "cuda/load.cuh"
#include "cuda/stages.cuh"

static const struct search_params *params_of(const struct load *load)
{
    return &load->spans[0]->shape->params;
}

static struct round make_round(const struct load *load, const struct effort *effort)
{
    const struct slot *slot = load->slot;
    struct round round;
    memset(&round, 0, sizeof round);
    round.params = *params_of(load);
    round.effort = *effort;
    round.signals = signal_count(&params_of(load)->format, effort);
    round.pcm = slot->pcm;
    round.candidates = slot->candidates;
    round.normals = slot->normals;
    round.paths = slot->device.paths;
    round.costs = slot->costs;
    round.totals = slot->totals;
    round.steps = slot->device.steps;
    return round;
}

static struct block make_block(const struct load *load, uint32_t job, uint32_t start,
                               uint32_t samples, uint32_t cost_index)
{
    uint32_t offset = load->slot->host.spans[job].pcm_offset +
                      start * (uint32_t)pcm_stride(&params_of(load)->format);
    struct block block = {offset, samples, cost_index};
    return block;
}

/* Lists every block on the grid, the longest first so that each round's teams end together. */
static uint32_t list_grid_blocks(const struct load *load)
{
    const struct search_params *params = params_of(load);
    const struct transfers *host = &load->slot->host;
    uint32_t listed = 0;
    for (uint32_t size = params->size_count; size-- > 0;) {
        for (uint32_t job = 0; job < load->count; job++) {
            struct path path = host->paths[job];
            for (uint32_t point = 0; grid_block(params, path.samples, point, size) != 0; point++)
                host->blocks[listed++] = make_block(
                    load, job, point * params->grid, grid_block(params, path.samples, point, size),
                    (path.first_point + point) * params->size_count + size);
        }
    }
    return listed;
}

/* A faulty GPU must not lead the host out of its arrays. */
static bool steps_are_sound(const struct search_params *params, const uint8_t *steps,
                            uint32_t samples)
{
    for (uint32_t point = 0; point < max_frames(params, samples); point++)
        if (steps[point] == 0 || steps[point] * params->grid > params->max_block)
            return false;
    return true;
}

/* Sets each span's frames by the shortest path. */
static bool choose_boundaries(const struct load *load)
{
    struct slot *slot = load->slot;
    const struct search_params *params = params_of(load);
    uint32_t points = 0;
    for (uint32_t job = 0; job < load->count; job++) {
        struct path path = {load->spans[job]->job.samples, points};
        slot->host.paths[job] = path;
        points += max_frames(params, path.samples) + 1;
    }
    uint32_t listed = list_grid_blocks(load);
    upload(slot, slot->device.paths, slot->host.paths, load->count * sizeof(struct path));
    upload(slot, slot->device.blocks, slot->host.blocks, listed * sizeof(struct block));

    struct round round = make_round(load, &params->estimate);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(slot, &round, first, listed);
        launch_round(slot, note_cost_kernel, divide_up(round.count, TEAM_SIZE), TEAM_SIZE, 0,
                     &round);
    }
    launch_round(slot, path_kernel, load->count, 1, 0, &round);
    download(slot, slot->host.steps, slot->device.steps, points);
    if (!wait_for_slot(slot))
        return false;

    for (uint32_t job = 0; job < load->count; job++) {
        const uint8_t *steps = slot->host.steps + slot->host.paths[job].first_point;
        if (!steps_are_sound(params, steps, load->spans[job]->job.samples)) {
            note(slot, cudaErrorUnknown);
            return false;
        }
        follow_path(params, steps, &load->spans[job]->job);
    }
    return true;
}

static uint32_t list_frames(const struct load *load)
{
    uint32_t listed = 0;
    for (uint32_t job = 0; job < load->count; job++) {
        const struct frame_plan *frames = load->spans[job]->job.frames;
        for (uint32_t i = 0, start = 0; i < load->spans[job]->job.frame_count;
             start += frames[i++].samples)
            load->slot->host.blocks[listed++] = make_block(load, job, start, frames[i].samples, 0);
    }
    return listed;
}

static void give_plans(const struct load *load)
{
    const struct transfers *host = &load->slot->host;
    size_t channels = params_of(load)->format.channels, first = 0;
    for (uint32_t i = 0; i < load->count; i++) {
        struct search_job *job = &load->spans[i]->job;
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
static bool search_load(const struct load *load, bool for_host)
{
    struct slot *slot = load->slot;
    const struct search_params *params = params_of(load);
    for (uint32_t i = 0; i < load->count; i++) {
        const struct device_span *place = &slot->host.spans[i];
        if (!load->has_caller_pcm)
            upload(slot, slot->pcm + place->pcm_offset, load->spans[i]->pcm, place->pcm_size);
        if (params->size_count == 1)
            follow_path(params, NULL, &load->spans[i]->job);
    }
    if (params->size_count > 1 && !choose_boundaries(load))
        return false;

    uint32_t listed = list_frames(load);
    upload(slot, slot->device.blocks, slot->host.blocks, listed * sizeof(struct block));
    struct round round = make_round(load, &params->final);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(slot, &round, first, listed);
        if (!finish_round(slot, round, first, for_host))
            return false;
    }
    if (for_host)
        give_plans(load);
    return true;
}

#endif
