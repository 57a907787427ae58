/* Searches a span on the CPU: chooses the blocks' boundaries, then plans each block. */
#include "codec/search/cpu.h"

#include "codec/plan/bitrate.h"
#include "codec/plan/boundaries.h"
#include "codec/plan/triage.h"
#include "codec/search/subframe.h"

#include <stdlib.h>

struct cpu_search {
    uint32_t max_block, max_points;
    struct subframe_search subframe;
    struct signal_memory memory[STEREO_SIGNALS];
    struct candidate candidates[MAX_CHANNELS];
    uint32_t *costs, *totals;
    uint8_t *steps;
    uint8_t *area;
};

static uint32_t grid_points(const struct search_params *params)
{
    return params->size_count > 1 ? max_frames(params, params->span) : 0;
}

static void lay_out(struct cpu_search *search, struct area *area)
{
    for (uint32_t i = 0; i < STEREO_SIGNALS; i++)
        search->memory[i] = cf_take_signal_memory(area, search->max_block);
    cf_take_subframe_search(&search->subframe, area, search->max_block);
    search->costs = cf_take_array(area, search->max_points * MAX_BLOCK_SIZES, sizeof(uint32_t));
    search->totals = cf_take_array(area, search->max_points + 1, sizeof(uint32_t));
    search->steps = cf_take_array(area, search->max_points, sizeof(uint8_t));
}

struct cpu_search *cf_cpu_search_new(const struct dsp *dsp, const struct search_params *params)
{
    struct cpu_search *search = calloc(1, sizeof *search);
    if (!search)
        return NULL;
    search->subframe.dsp = dsp;
    search->max_block = params->max_block;
    search->max_points = grid_points(params);

    struct area area = {0};
    lay_out(search, &area);
    search->area = cf_area_allocate(&area);
    if (!search->area) {
        free(search);
        return NULL;
    }
    lay_out(search, &area);
    return search;
}

void cf_cpu_search_free(struct cpu_search *search)
{
    if (search)
        free(search->area);
    free(search);
}

bool cf_cpu_search_suits(const struct cpu_search *search, const struct search_params *params)
{
    return params->max_block <= search->max_block && grid_points(params) <= search->max_points;
}

/* Searches signals `first` and on together, pass by pass. Stereo's four compete as they go. */
static void search_signals(struct cpu_search *search, const struct effort *effort,
                           const uint8_t *pcm, uint32_t samples, uint32_t first, uint32_t count)
{
    struct candidate *candidates = search->candidates + first;
    search->subframe.effort = effort;
    for (uint32_t i = 0; i < count; i++)
        cf_subframe_start(&search->subframe, &candidates[i], &search->memory[i], pcm, first + i,
                          samples);
    for (uint32_t pass = 0; pass <= last_pass(effort); pass++) {
        if (count == STEREO_SIGNALS && drops_signals(effort, pass))
            drop_trailing_signals(candidates, effort, pass);
        for (uint32_t i = 0; i < count; i++)
            cf_subframe_pass(&search->subframe, &candidates[i], &search->memory[i], pass);
    }
}

/* Follows search_signals, while the signals are still in memory. */
static void review_signals(struct cpu_search *search, const struct search_params *params,
                           uint32_t first, uint32_t count)
{
    struct candidate *candidates = search->candidates + first;
    mark_for_review(candidates, count, &params->final);
    search->subframe.effort = &params->review;
    for (uint32_t i = 0; i < count; i++)
        cf_subframe_review(&search->subframe, &candidates[i], &search->memory[i]);
}

/* The effort is the parameters' estimate, or their final one. Returns the number of candidates. */
static uint32_t search_block(struct cpu_search *search, const struct search_params *params,
                             const struct effort *effort, const uint8_t *pcm, uint32_t samples)
{
    uint32_t signals = signal_count(&params->format, effort);
    uint32_t rivals = rival_count(signals, params->format.channels);
    for (uint32_t first = 0; first < signals; first += rivals) {
        search_signals(search, effort, pcm, samples, first, rivals);
        if (effort == &params->final)
            review_signals(search, params, first, rivals);
    }
    return signals;
}

static bool choose_boundaries(struct cpu_search *search, const struct search_params *params,
                              const struct search_job *job, const atomic_bool *abandon)
{
    for (uint32_t point = 0; point < max_frames(params, job->samples); point++) {
        const uint8_t *pcm = job->pcm + point * params->grid * pcm_stride(&params->format);
        for (uint32_t size = 0; size < params->size_count; size++) {
            uint32_t samples = grid_block(params, job->samples, point, size);
            if (samples == 0)
                break;
            if (atomic_load(abandon))
                return false;
            uint32_t signals = search_block(search, params, &params->estimate, pcm, samples);
            search->costs[point * params->size_count + size] =
                frame_bits(search->candidates, signals, params->format.channels);
        }
    }
    shortest_path(params, job->samples, search->costs, search->totals, search->steps);
    return true;
}

bool cf_cpu_search(struct cpu_search *search, const struct search_params *params,
                   struct search_job *job, const atomic_bool *abandon)
{
    search->subframe.params = params;
    bool sizes_vary = params->size_count > 1;
    if (sizes_vary && !choose_boundaries(search, params, job, abandon))
        return false;
    follow_path(params, sizes_vary ? search->steps : NULL, job);

    uint32_t channels = params->format.channels;
    const uint8_t *pcm = job->pcm;
    for (uint32_t i = 0; i < job->frame_count; i++) {
        if (atomic_load(abandon))
            return false;
        struct frame_plan *frame = &job->frames[i];
        uint32_t signals = search_block(search, params, &params->final, pcm, frame->samples);
        frame->mode = choose_mode(search->candidates, signals, channels);
        for (uint32_t channel = 0; channel < channels; channel++)
            job->subframes[i * channels + channel] =
                search->candidates[coded_signal(frame->mode, channel)].best;
        if (params->limit_min_bitrate)
            raise_to_min_bitrate(&params->format, pcm, *frame, &job->subframes[i * channels]);
        pcm += frame->samples * pcm_stride(&params->format);
    }
    return true;
}
