/* The host's side of a search: lists a batch's blocks, and takes them through rounds. */
#ifndef CUFLAC_CUDA_BATCH_CUH
#define CUFLAC_CUDA_BATCH_CUH

#include "cuda/stages.cuh"

struct batch {
    struct lane *lane;
    const struct search_params *params;
    struct search_job *const *jobs;
    uint32_t count;
    uint32_t offsets[GPU_BATCH_JOBS]; /* of each job's PCM on the GPU */
};

static struct round make_round(const struct batch *batch, const struct effort *effort)
{
    const struct lane *lane = batch->lane;
    struct round round;
    memset(&round, 0, sizeof round);
    round.params = *batch->params;
    round.effort = *effort;
    round.signals = signal_count(&batch->params->format, effort);
    round.pcm = lane->pcm;
    round.candidates = lane->candidates;
    round.normals = lane->normals;
    round.outcomes = lane->device.outcomes;
    round.subframes = lane->device.subframes;
    round.paths = lane->device.paths;
    round.costs = lane->costs;
    round.totals = lane->totals;
    round.steps = lane->device.steps;
    return round;
}

static struct block make_block(const struct batch *batch, uint32_t job, uint32_t start,
                               uint32_t samples, uint32_t cost_index)
{
    uint32_t offset = batch->offsets[job] + start * (uint32_t)pcm_stride(&batch->params->format);
    struct block block = {offset, samples, cost_index};
    return block;
}

/* Lists every block on the grid, the longest first so that each round's teams end together. */
static uint32_t list_grid_blocks(const struct batch *batch)
{
    const struct search_params *params = batch->params;
    const struct transfers *host = &batch->lane->host;
    uint32_t listed = 0;
    for (uint32_t size = params->size_count; size-- > 0;) {
        for (uint32_t job = 0; job < batch->count; job++) {
            struct path path = host->paths[job];
            for (uint32_t point = 0; grid_block(params, path.samples, point, size) != 0; point++)
                host->blocks[listed++] = make_block(
                    batch, job, point * params->grid, grid_block(params, path.samples, point, size),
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

/* Sets each job's frames by the shortest path. */
static bool choose_batch_boundaries(const struct batch *batch)
{
    struct lane *lane = batch->lane;
    const struct search_params *params = batch->params;
    uint32_t points = 0;
    for (uint32_t job = 0; job < batch->count; job++) {
        struct path path = {batch->jobs[job]->samples, points};
        lane->host.paths[job] = path;
        points += max_frames(params, path.samples) + 1;
    }
    uint32_t listed = list_grid_blocks(batch);
    upload(lane, lane->device.paths, lane->host.paths, batch->count * sizeof(struct path));
    upload(lane, lane->device.blocks, lane->host.blocks, listed * sizeof(struct block));

    struct round round = make_round(batch, &params->estimate);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(lane, &round, first, listed);
        launch(lane, note_cost_kernel, divide_up(round.count, TEAM_SIZE), TEAM_SIZE, 0, &round);
    }
    launch(lane, path_kernel, batch->count, 1, 0, &round);
    download(lane, lane->host.steps, lane->device.steps, points);
    if (!wait_for_lane(lane))
        return false;

    for (uint32_t job = 0; job < batch->count; job++) {
        const uint8_t *steps = lane->host.steps + lane->host.paths[job].first_point;
        if (!steps_are_sound(params, steps, batch->jobs[job]->samples)) {
            note(lane, cudaErrorUnknown);
            return false;
        }
        follow_path(params, steps, batch->jobs[job]);
    }
    return true;
}

static uint32_t list_frames(const struct batch *batch)
{
    uint32_t listed = 0;
    for (uint32_t job = 0; job < batch->count; job++) {
        const struct frame_plan *frames = batch->jobs[job]->frames;
        for (uint32_t i = 0, start = 0; i < batch->jobs[job]->frame_count;
             start += frames[i++].samples)
            batch->lane->host.blocks[listed++] =
                make_block(batch, job, start, frames[i].samples, 0);
    }
    return listed;
}

/* Plans the frames that the jobs have been given. */
static bool plan_batch(const struct batch *batch)
{
    struct lane *lane = batch->lane;
    uint32_t listed = list_frames(batch), job = 0, frame = 0;
    size_t channels = batch->params->format.channels;
    size_t plan_bytes = channels * sizeof(struct subframe_plan);
    upload(lane, lane->device.blocks, lane->host.blocks, listed * sizeof(struct block));

    struct round round = make_round(batch, &batch->params->final);
    for (uint32_t first = 0; first < listed; first += round.count) {
        queue_round(lane, &round, first, listed);
        if (!finish_round(lane, round))
            return false;

        for (uint32_t i = 0; i < round.count; i++) {
            struct search_job *to = batch->jobs[job];
            to->frames[frame].mode = lane->host.outcomes[i].mode;
            memcpy(to->subframes + frame * channels, lane->host.subframes + i * channels,
                   plan_bytes);
            frame = (frame + 1) % to->frame_count;
            job += frame == 0;
        }
    }
    return true;
}

/* Starts to upload as many of the jobs as the lane holds, which is at least one. */
static void upload_jobs(struct batch *batch, uint32_t offered)
{
    struct lane *lane = batch->lane;
    const struct search_params *params = batch->params;
    struct carver pcm = {lane->pcm, 0};
    uint32_t blocks = 0;
    for (batch->count = 0; batch->count < offered; batch->count++) {
        const struct search_job *job = batch->jobs[batch->count];
        size_t size = job->samples * pcm_stride(&params->format);
        blocks += (max_frames(params, job->samples) + 1) * params->size_count;
        if (pcm.used + size > lane->max_pcm_bytes || blocks > lane->max_blocks)
            break;
        batch->offsets[batch->count] = (uint32_t)pcm.used;
        upload(lane, carve(&pcm, size, 1), job->pcm, size);
    }
}

/* Returns the number of jobs that were planned, or 0 if the lane failed. */
static uint32_t search_batch(struct lane *lane, const struct search_params *params,
                             struct search_job *const jobs[], uint32_t offered)
{
    struct batch batch;
    batch.lane = lane;
    batch.params = params;
    batch.jobs = jobs;
    upload_jobs(&batch, offered);

    if (params->size_count == 1) {
        for (uint32_t job = 0; job < batch.count; job++)
            follow_path(params, NULL, jobs[job]);
    } else if (!choose_batch_boundaries(&batch)) {
        return 0;
    }
    return plan_batch(&batch) ? batch.count : 0;
}

#endif
