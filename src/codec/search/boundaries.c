/* Proposes blocks, and finds the shortest path over them. */
#include "codec/search/boundaries.h"

#include "codec/frame/headers.h"

/* A place where a block may start. The last is the span's end, wherever that is. */
struct point {
    uint64_t bits;    /* of the best way from here to the end */
    uint32_t samples; /* of the first block on that way */
    uint32_t latest;  /* the number, from 1, of the last proposal that starts here, or 0 */
};

#define NO_WAY (UINT64_MAX / 2)

static uint32_t point_of(uint32_t sample)
{
    return divide_up(sample, BOUNDARY_STEP);
}

size_t cf_boundaries_bytes(const struct search_params *params, uint32_t samples)
{
    if (!sizes_vary(params))
        return 0;
    size_t rounds = 1 + nudge_count(params);
    return (point_of(samples) + 1) * sizeof(struct point) +
           rounds * PROPOSALS_PER_FRAME * max_frames(params, samples) * sizeof(struct proposal);
}

struct boundaries cf_boundaries_start(const struct search_params *params, struct search_job *job,
                                      void *memory)
{
    struct boundaries boundaries = {.params = params, .job = job, .nudge = params->first_nudge};
    if (sizes_vary(params)) {
        size_t points = point_of(job->samples) + 1;
        boundaries.points = memset(memory, 0, points * sizeof(struct point));
        boundaries.proposals = (struct proposal *)(boundaries.points + points);
    }
    return boundaries;
}

/* The frame's number is taken to have five bytes, and its padding four bits. */
uint32_t cf_frame_overhead(uint32_t samples)
{
    uint32_t code = block_size_code(samples);
    uint32_t header = 4 + 5 + (code == 6 || code == 7 ? code - 5 : 0) + 1;
    return 8 * (header + FOOTER_BYTES) + 4;
}

/* ---- Proposing ---- */

/*
 * Passes over a block that is known or not allowed. One that ends near the span's end takes that.
 */
static void propose(struct boundaries *boundaries, int64_t start, int64_t end)
{
    const struct search_params *params = boundaries->params;
    int64_t span = boundaries->job->samples, shortest = min_u32(params->grid, (uint32_t)span);
    int64_t samples = (end + shortest > span ? span : end) - start;
    if (start < 0 || samples < shortest || samples > params->max_block)
        return;

    struct point *point = &boundaries->points[start / BOUNDARY_STEP];
    for (uint32_t i = point->latest; i != 0; i = boundaries->proposals[i - 1].sibling)
        if (boundaries->proposals[i - 1].samples == samples)
            return;
    boundaries->proposals[boundaries->count] =
        (struct proposal){(uint32_t)start, (uint32_t)samples, 0, point->latest};
    point->latest = ++boundaries->count;
}

/*
 * The longest block and its halves, each overlapping the next by half. The shortest lie end to end,
 * so there is always a path.
 */
static void propose_scales(struct boundaries *boundaries)
{
    const struct search_params *params = boundaries->params;
    for (uint32_t size = params->max_block; size >= params->grid; size /= 2) {
        uint32_t hop = size / 2 >= params->grid ? size / 2 : size;
        for (uint32_t start = 0; start < boundaries->job->samples; start += hop)
            propose(boundaries, start, start + size);
    }
}

static int64_t middle_of(int64_t start, int64_t samples)
{
    return start + samples / 2 / BOUNDARY_STEP * BOUNDARY_STEP;
}

static void propose_variations(struct boundaries *boundaries, int64_t nudge)
{
    const struct search_job *job = boundaries->job;
    int64_t start = 0, before = 0; /* the starts of a block, and of the one before it */
    for (uint32_t i = 0; i < job->frame_count; i++) {
        int64_t end = start + job->frames[i].samples, middle = middle_of(start, end - start);
        bool is_first = i == 0, is_last = i + 1 == job->frame_count;

        /* Either boundary moves, or both. */
        for (int64_t by = -nudge; by <= nudge; by += 2 * nudge) {
            if (!is_first)
                propose(boundaries, start + by, end);
            if (!is_last)
                propose(boundaries, start, end + by);
            if (!is_first && !is_last)
                propose(boundaries, start + by, end + by);
        }

        /* The block splits. Or it joins the one before, or its halves join its neighbours. */
        propose(boundaries, start, middle);
        propose(boundaries, middle, end);
        propose(boundaries, before, end);
        if (!is_first && !is_last) {
            propose(boundaries, before, middle);
            propose(boundaries, middle, end + job->frames[i + 1].samples);
        }
        before = start;
        start = end;
    }
}

/* ---- Choosing ---- */

static void take_shortest_path(struct boundaries *boundaries)
{
    struct search_job *job = boundaries->job;
    struct point *points = boundaries->points;
    for (uint32_t at = point_of(job->samples); at-- > 0;) {
        points[at].bits = NO_WAY;
        for (uint32_t i = points[at].latest; i != 0; i = boundaries->proposals[i - 1].sibling) {
            const struct proposal *block = &boundaries->proposals[i - 1];
            uint64_t bits = points[point_of(block->start + block->samples)].bits + block->bits +
                            cf_frame_overhead(block->samples);
            if (bits <= points[at].bits) { /* in a tie, the earlier proposal */
                points[at].bits = bits;
                points[at].samples = block->samples;
            }
        }
    }

    job->frame_count = 0;
    for (uint32_t start = 0; start < job->samples; start += points[point_of(start)].samples)
        job->frames[job->frame_count++].samples = points[point_of(start)].samples;
}

static void cut_evenly(struct search_job *job, uint32_t block)
{
    job->frame_count = 0;
    for (uint32_t start = 0; start < job->samples; start += block)
        job->frames[job->frame_count++].samples = min_u32(block, job->samples - start);
}

bool cf_boundaries_propose(struct boundaries *boundaries)
{
    const struct search_params *params = boundaries->params;
    if (!sizes_vary(params)) {
        cut_evenly(boundaries->job, params->max_block);
        return false;
    }

    boundaries->first = boundaries->count;
    if (boundaries->count == 0) {
        propose_scales(boundaries);
        return true;
    }
    take_shortest_path(boundaries);
    if (boundaries->nudge < params->last_nudge)
        return false;
    propose_variations(boundaries, boundaries->nudge);
    boundaries->nudge /= 2;
    return true;
}
