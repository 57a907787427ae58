/* Searches a span on the CPU: chooses the blocks' boundaries, then plans each block. */
#include "codec/search/cpu.h"

#include "codec/plan/bitrate.h"
#include "codec/plan/triage.h"
#include "codec/search/boundaries.h"
#include "codec/search/subframe.h"

#include <stdlib.h>

struct cpu_search {
    uint32_t max_block;
    size_t boundary_bytes;
    struct subframe_search subframe;
    struct signal_memory memory[STEREO_SIGNALS];
    struct candidate candidates[MAX_CHANNELS];
    void *boundary_memory;
    uint8_t *area;
};

static void lay_out(struct cpu_search *search, struct area *area)
{
    for (uint32_t i = 0; i < STEREO_SIGNALS; i++)
        search->memory[i] = cf_take_signal_memory(area, search->max_block);
    cf_take_subframe_search(&search->subframe, area, search->max_block);
    search->boundary_memory = cf_take_array(area, (uint32_t)search->boundary_bytes, 1);
}

struct cpu_search *cf_cpu_search_new(const struct dsp *dsp, const struct search_params *params)
{
    struct cpu_search *search = calloc(1, sizeof *search);
    if (!search)
        return NULL;
    search->subframe.dsp = dsp;
    search->max_block = params->max_block;
    search->boundary_bytes = cf_boundaries_bytes(params, params->span);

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
    return params->max_block <= search->max_block &&
           cf_boundaries_bytes(params, params->span) <= search->boundary_bytes;
}

/* Searches candidates `first` and on together, pass by pass. Stereo's four compete as they go. */
static void search_signals(struct cpu_search *search, const struct effort *effort,
                           const uint8_t *pcm, uint32_t samples, uint32_t first, uint32_t count)
{
    struct candidate *candidates = search->candidates + first;
    uint32_t signal = first_signal(&search->subframe.params->format, effort) + first;
    search->subframe.effort = effort;
    for (uint32_t i = 0; i < count; i++)
        cf_subframe_start(&search->subframe, &candidates[i], &search->memory[i], pcm, signal + i,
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
    uint32_t competitors = competitor_count(signals, params->format.channels);
    for (uint32_t first = 0; first < signals; first += competitors) {
        search_signals(search, effort, pcm, samples, first, competitors);
        if (effort == &params->final)
            review_signals(search, params, first, competitors);
    }
    return signals;
}

static uint32_t estimate_block(struct cpu_search *search, const struct search_params *params,
                               const uint8_t *pcm, uint32_t start, uint32_t samples)
{
    pcm += start * pcm_stride(&params->format);
    uint32_t signals = search_block(search, params, &params->estimate, pcm, samples);
    return block_bits(search->candidates, signals, params->format.channels);
}

static bool choose_boundaries(struct cpu_search *search, const struct search_params *params,
                              struct search_job *job, const atomic_bool *abandon)
{
    struct boundaries boundaries = cf_boundaries_start(params, job, search->boundary_memory);
    while (cf_boundaries_propose(&boundaries)) {
        for (uint32_t i = boundaries.first; i < boundaries.count; i++) {
            if (atomic_load(abandon))
                return false;
            struct proposal *block = &boundaries.proposals[i];
            block->bits = estimate_block(search, params, job->pcm, block->start, block->samples);
        }
    }
    return true;
}

bool cf_cpu_search(struct cpu_search *search, const struct search_params *params,
                   struct search_job *job, const atomic_bool *abandon)
{
    search->subframe.params = params;
    if (!choose_boundaries(search, params, job, abandon))
        return false;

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

uint32_t cf_best_block_size(const struct dsp *dsp, const struct search_params *params,
                            const uint8_t *pcm, uint32_t samples)
{
    /* The last is the longest block that can have all partitions. */
    static const uint32_t sizes[] = {512, 1024, 2048, 4096, 8192, 16384, 32768, 65280};
    const size_t count = sizeof sizes / sizeof *sizes;
    struct search_params widest = *params;
    widest.grid = widest.max_block = sizes[count - 1];
    struct cpu_search *search = cf_cpu_search_new(dsp, &widest);
    if (!search)
        return 0;
    search->subframe.params = params;

    uint32_t best = 0;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        for (uint32_t start = 0; start < samples; start += sizes[i]) {
            uint32_t block = min_u32(sizes[i], samples - start);
            bits += estimate_block(search, params, pcm, start, block) + cf_frame_overhead(block);
        }
        if (bits < least) {
            least = bits;
            best = sizes[i];
        }
    }
    cf_cpu_search_free(search);
    return least > samples ? best : params->max_block;
}
