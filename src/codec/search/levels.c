/* The table of levels, and how settings and the stream's format adjust it. */
#include "codec/search/levels.h"

#include "codec/plan/candidate.h"

enum {
    /* The streamable subset (RFC 9639, section 7). */
    SUBSET_LOW_RATE = 48000,
    SUBSET_LOW_RATE_BLOCK = 4608,
    SUBSET_LOW_RATE_ORDER = 12,
    SUBSET_BLOCK = 16384,

    FIRST_VARIABLE_LEVEL = 9,
    LAX_LEVEL = 11,
    EXTRA_PASSES = 4,
    SPEECH_RATE = 16000,
    TELEPHONE_RATE = 8000,
    TELEPHONE_ORDER = 24,

    SHORTEST_FITTED_BLOCK = 1024, /* below this, a frame's overhead outweighs a closer fit */

    /*
     * A span of fixed blocks is long enough to be worth a thread's while, and stays in its cache.
     */
    SPAN_BYTES = 512 << 10,
    MAX_SPAN_BLOCKS = 128,
    SPANS_IN_WINDOW = 8, /* where it has the blocks for that, so that threads can share it */
    LONGEST_SPAN = 1 << 18
};

enum {
    INDEPENDENT = CUFLAC_STEREO_INDEPENDENT,
    ESTIMATE = CUFLAC_STEREO_ESTIMATE,
    SEARCH = CUFLAC_STEREO_SEARCH
};

/*
 * Levels 0 to 2 keep flac's short blocks and count exactly, where it estimates. Each level
 * from 3 has more orders or passes than flac's has. Above 8, the order is cut to the subset's.
 */
static const struct level {
    uint16_t block; /* where sizes are not searched, at CD's rate */
    uint8_t order, partition_order, stereo, passes, reduction, finalists, stereo_margin;
    bool exact;
} levels[] = {
    /* clang-format off */
    /* block order partitions stereo passes LLL finalists margin exact */
    {1152,  0, 3, INDEPENDENT, 0,  0, 1,  0, true},
    {1152,  0, 3, SEARCH,      0,  0, 1,  0, true},
    {1152,  4, 3, SEARCH,      0, 75, 1,  0, true},
    {4096,  8, 6, ESTIMATE,    0, 75, 1,  0, false},
    {4096, 10, 6, SEARCH,      0, 75, 1,  0, false},
    {4096, 12, 6, SEARCH,      0, 75, 1,  0, false},
    {4096, 12, 6, SEARCH,      1, 75, 1,  0, false},
    {4096, 12, 6, SEARCH,      1, 75, 2,  3, false},
    {4096, 12, 6, SEARCH,      2, 75, 1,  3, false},
    {4096, 32, 8, SEARCH,      2, 75, 2,  5, true},
    {4096, 32, 8, SEARCH,      2, 75, 4,  5, true},
    {8192, 32, 8, SEARCH,      2, 75, 4,  5, true},
    /* clang-format on */
};

/*
 * For each level from FIRST_VARIABLE_LEVEL: up to SUBSET_LOW_RATE, and above it. The nudges, and
 * the halves of the longest block down to the shortest, are multiples of BOUNDARY_STEP.
 */
static const struct blocking {
    uint32_t shortest, longest, first_nudge, last_nudge, span;
} blockings[][2] = {
    {{576, 4608, 512, 256, 147456}, {1024, 16384, 1024, 1024, 131072}},
    {{384, 4608, 1024, 64, 147456}, {512, 16384, 2048, 128, 131072}},
    {{256, 32768, 2048, 64, 262144}, {256, 32768, 2048, 64, 262144}},
};

static void override(uint8_t *field, int32_t setting, uint32_t most)
{
    if (setting != CUFLAC_AUTO)
        *field = (uint8_t)min_u32((uint32_t)setting, most);
}

static struct effort final_effort(const struct search_request *request, bool low_rate)
{
    const struct level *level = &levels[request->level];
    struct effort effort = {
        .max_order = level->order,
        .max_precision = MAX_PRECISION,
        .taper = 50,
        .segment = request->level < FIRST_VARIABLE_LEVEL ? MAX_SEGMENT : MIN_SEGMENT,
        .passes = level->passes,
        .reduction = level->reduction,
        .finalists = level->finalists,
        .max_partition_order = level->partition_order,
        /* Shorter partitions seldom pay, yet on short blocks they take a tenth of the time. */
        .min_partition = level->exact || request->max_partition_order != CUFLAC_AUTO ? 16 : 32,
        .stereo = level->stereo,
        .stereo_margin = level->stereo_margin,
        .fixed = true,
        .exact_rice = level->exact,
    };
    if (low_rate && request->level != LAX_LEVEL)
        effort.max_order = (uint8_t)min_u32(effort.max_order, SUBSET_LOW_RATE_ORDER);

    override(&effort.max_order, request->max_lpc_order, MAX_ORDER);
    override(&effort.max_precision, request->max_precision, MAX_PRECISION);
    override(&effort.stereo, request->stereo, SEARCH);
    override(&effort.min_partition_order, request->min_partition_order, MAX_PARTITION_ORDER);
    override(&effort.max_partition_order, request->max_partition_order, MAX_PARTITION_ORDER);
    effort.max_partition_order =
        (uint8_t)max_u32(effort.max_partition_order, effort.min_partition_order);
    if (effort.max_order == 0)
        effort.passes = 0;
    effort.extra_passes = effort.passes > 0 ? EXTRA_PASSES : 0;
    return effort;
}

/*
 * The first pass ranks blocks nearly as the whole search would, even if it is coarser. The last
 * level takes fewer chances, and reweights speech, where that gains enough to change the ranks.
 * At the lowest rates, frames are so small that the luck of a rounding changes the ranks too. So
 * there it rounds as the whole search does, and saves that time on orders that are seldom used.
 */
static struct effort estimate_effort(const struct effort *final, int32_t level, uint32_t rate)
{
    struct effort effort = *final;
    effort.passes = final->passes > 0 && level == LAX_LEVEL && rate <= SPEECH_RATE;
    effort.extra_passes = effort.reduction = 0;
    effort.finalists = 1;
    effort.exact_rice = false;
    if (level != LAX_LEVEL) {
        effort.taper = 30;
        effort.min_partition = 64;
        effort.mid_side_only = true;
    } else if (rate <= TELEPHONE_RATE) {
        effort.reduction = final->reduction;
        effort.finalists = final->finalists;
        effort.max_order = (uint8_t)min_u32(effort.max_order, TELEPHONE_ORDER);
    }
    return effort;
}

/* The review tries all fixed predictors itself. */
static struct effort review_effort(const struct effort *final)
{
    struct effort effort = *final;
    effort.passes = (uint8_t)max_u32(effort.passes, 1);
    effort.reduction = (uint8_t)max_u32(effort.reduction, 75);
    effort.fixed = false;
    effort.exact_rice = true;
    return effort;
}

static void use_blocking(struct search_params *params, const struct blocking *blocking)
{
    params->grid = blocking->shortest;
    params->max_block = blocking->longest;
    params->first_nudge = blocking->first_nudge;
    params->last_nudge = blocking->last_nudge;
    params->span = blocking->span;
}

/*
 * A predictor suits a stretch of time, not a count of samples: a voice or a note has moved on after
 * an eighth of a second. So a low rate halves the level's block, as often as it takes to bring
 * 4096 samples under that.
 */
static uint32_t default_block(int32_t level, uint32_t rate)
{
    if (level >= FIRST_VARIABLE_LEVEL && rate > SUBSET_LOW_RATE)
        return SUBSET_BLOCK;
    uint32_t block = levels[level].block;
    for (uint32_t usual = 4096; 8 * usual >= rate && block >= 2 * SHORTEST_FITTED_BLOCK; usual /= 2)
        block /= 2;
    return block;
}

static bool searches_sizes(const struct search_request *request)
{
    return request->level >= FIRST_VARIABLE_LEVEL && request->block_size == CUFLAC_AUTO &&
           !request->live && (request->window == 0 || request->window > LONGEST_SPAN) &&
           (request->blocking == CUFLAC_AUTO ? request->samples <= FFMPEG_VARIABLE_SAMPLES
                                             : request->blocking == CUFLAC_BLOCKING_VARIABLE);
}

static void use_one_size(struct search_params *params, uint32_t block,
                         const struct search_request *request)
{
    uint32_t blocks = (uint32_t)(SPAN_BYTES / (block * pcm_stride(&params->format)));
    if (request->window > 0)
        blocks = min_u32(blocks, request->window / block / SPANS_IN_WINDOW);
    params->grid = params->max_block = block;
    params->span = block * (request->live ? 1 : min_u32(max_u32(blocks, 1), MAX_SPAN_BLOCKS));
}

#define OUTSIDE_SUBSET(error, what, ...)                                                           \
    FAIL_BECAUSE(error, CUFLAC_ERROR_ARGUMENT, CUFLAC_CAUSE_OUTSIDE_SUBSET,                        \
                 what " outside FLAC's streamable subset, which some players need", __VA_ARGS__)

static cuflac_status check_subset(const struct search_request *request,
                                  const struct search_params *params, struct error *error)
{
    bool low_rate = params->format.rate <= SUBSET_LOW_RATE;
    uint32_t largest = low_rate ? SUBSET_LOW_RATE_BLOCK : SUBSET_BLOCK;
    if (request->level == LAX_LEVEL)
        return OUTSIDE_SUBSET(error, "level %d uses long blocks and predictors that are",
                              LAX_LEVEL);
    if (params->max_block > largest)
        return OUTSIDE_SUBSET(error, "a block size over %u at %u Hz is", largest,
                              params->format.rate);
    if (low_rate && params->final.max_order > SUBSET_LOW_RATE_ORDER)
        return OUTSIDE_SUBSET(error, "an LPC order over %d at %u Hz is", SUBSET_LOW_RATE_ORDER,
                              params->format.rate);
    if (request->min_partition_order > MAX_PARTITION_ORDER ||
        request->max_partition_order > MAX_PARTITION_ORDER)
        return OUTSIDE_SUBSET(error, "a partition order over %d is", MAX_PARTITION_ORDER);
    return CUFLAC_OK;
}

cuflac_status cf_search_params(const struct search_request *request,
                               const struct pcm_format *format, struct search_params *params,
                               struct error *error)
{
    if (request->max_partition_order != CUFLAC_AUTO &&
        request->min_partition_order > request->max_partition_order)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "the least partition order, %d, is above the greatest, %d",
                    request->min_partition_order, request->max_partition_order);

    /* Zeroed whole, so that parameters can be compared as bytes. */
    memset(params, 0, sizeof *params);
    bool low_rate = format->rate <= SUBSET_LOW_RATE;
    params->format = *format;
    params->limit_min_bitrate = request->limit_min_bitrate;
    params->no_constant = request->no_constant;
    params->no_fixed = request->no_fixed;
    params->no_verbatim = request->no_verbatim;
    params->final = final_effort(request, low_rate);
    params->estimate = estimate_effort(&params->final, request->level, format->rate);
    params->review = review_effort(&params->final);

    if (searches_sizes(request))
        use_blocking(params, &blockings[request->level - FIRST_VARIABLE_LEVEL][!low_rate]);
    else if (request->block_size != CUFLAC_AUTO)
        use_one_size(params, (uint32_t)request->block_size, request);
    else
        use_one_size(params, default_block(request->level, format->rate), request);
    params->variable_blocks = sizes_vary(params) || request->blocking == CUFLAC_BLOCKING_VARIABLE;
    params->takes_any_size = request->level == LAX_LEVEL && !params->variable_blocks &&
                             request->block_size == CUFLAC_AUTO && !request->live &&
                             request->window == 0;
    params->min_block = params->variable_blocks ? MIN_BLOCK : params->max_block;

    if (request->window > 0 && request->window < params->span)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "a latency of %u samples needs blocks of at most %u, not %u",
                    request->window - 1, request->window, params->max_block);
    return request->lax ? CUFLAC_OK : check_subset(request, params, error);
}
