/* Plans and fills a seek table. */
#include "flac/write/seek_table.h"

#include "base/numbers.h"
#include "flac/metadata/cue_sheet.h"

#include <stdlib.h>

enum {
    DEFAULT_SECONDS = 10,
    MAX_SPACED_POINTS = 32768, /* flac's limit; a longer stream gets a wider interval */
    OPEN_POINTS = 128          /* if there is no length and no guess at it */
};

/* A plan is made twice. The first time `targets` is null, and they are only counted. */
struct plan {
    const struct stream_description *stream;
    uint64_t *targets;
    uint64_t target_count, placeholders;
    uint64_t interval, interval_slots; /* for an unknown length */
};

/* Rounded up. */
static uint64_t intervals_in(uint64_t samples, uint64_t interval)
{
    return samples / interval + (samples % interval != 0);
}

static void plan_target(struct plan *plan, uint64_t sample)
{
    if (plan->stream->samples && sample >= plan->stream->samples)
        return;
    if (plan->targets)
        plan->targets[plan->target_count] = sample;
    plan->target_count++;
}

static void plan_open_interval(struct plan *plan, uint64_t interval, uint64_t slots)
{
    if (slots == 0)
        return;
    plan->interval = plan->interval ? min_u64(plan->interval, interval) : interval;
    plan->interval_slots += slots;
}

static void plan_count(struct plan *plan, uint64_t count)
{
    uint64_t samples = plan->stream->samples;
    if (!samples) {
        plan_open_interval(plan, plan->stream->expected_samples / count + 1, count);
        return;
    }
    for (uint64_t i = 0; i < count; i++)
        plan_target(plan, samples / count * i + samples % count * i / count);
}

static void plan_interval(struct plan *plan, uint64_t interval)
{
    const struct stream_description *stream = plan->stream;
    uint64_t length = stream->samples ? stream->samples : stream->expected_samples;
    uint64_t count = length ? intervals_in(length, interval) : OPEN_POINTS;
    if (!stream->samples)
        plan_open_interval(plan, interval, min_u64(count, MAX_SPACED_POINTS));
    else if (count > MAX_SPACED_POINTS)
        plan_count(plan, MAX_SPACED_POINTS);
    else
        for (uint64_t i = 0; i < count; i++)
            plan_target(plan, i * interval);
}

static uint64_t interval_of(double seconds, uint32_t rate)
{
    double samples = seconds * rate;
    return samples < 1 ? 1 : samples > 0x1p62 ? UINT64_C(1) << 62 : (uint64_t)samples;
}

static void plan_request(struct plan *plan, const struct seek_request *request, bool can_fill)
{
    if (request->kind == SEEK_PLACEHOLDER)
        plan->placeholders++;
    else if (!can_fill)
        return;
    else if (request->kind == SEEK_SAMPLE)
        plan_target(plan, request->number);
    else if (request->kind == SEEK_COUNT)
        plan_count(plan, request->number);
    else
        plan_interval(plan, interval_of(request->seconds, plan->stream->format.rate));
}

/* At a very low rate, a block is longer than the usual interval and can have only one point. */
static uint32_t default_interval(const struct muxer_options *options)
{
    return max_u32(DEFAULT_SECONDS * options->stream->format.rate, options->params->max_block);
}

static struct plan make_plan(const struct muxer_options *options, const struct block *cue_sheet,
                             uint64_t *targets)
{
    const struct seek_requests *requests = &options->own->seek_points;
    struct plan plan = {.stream = options->stream, .targets = targets};
    for (size_t i = 0; i < requests->count; i++)
        plan_request(&plan, &requests->items[i], options->sink.seek);
    if (!options->sink.seek)
        return plan;
    uint64_t samples = plan.stream->samples, interval = default_interval(options);
    if (requests->count == 0 && (!samples || samples > interval)) /* a lone point tells nothing */
        plan_interval(&plan, interval);
    struct cue_point point;
    for (size_t i = 0; cf_cue_point(cue_sheet, i, &point); i++)
        plan_target(&plan, point.sample);
    return plan;
}

/* Sorts the targets and drops duplicates. Returns how many are left. */
static uint32_t sort_targets(uint64_t *targets, size_t count)
{
    qsort(targets, count, sizeof *targets, compare_u64);
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || targets[i] != targets[kept - 1])
            targets[kept++] = targets[i];
    return kept;
}

cuflac_status cf_seek_table_plan(struct seek_table *table, const struct muxer_options *options,
                                 const struct blocks *blocks, uint32_t padding_points,
                                 struct error *error)
{
    const struct block *cue_sheet =
        options->cued_seek_points ? cf_blocks_find(blocks, FLAC__METADATA_TYPE_CUESHEET) : NULL;
    struct plan plan = make_plan(options, cue_sheet, NULL);
    table->is_in_padding = plan.interval && options->own->seek_points.count == 0 && !cue_sheet &&
                           (options->padding == CUFLAC_AUTO ||
                            (options->padding == 0 && !options->stream->expected_samples));
    if (table->is_in_padding)
        plan.interval_slots = padding_points;
    uint64_t points = plan.target_count + plan.interval_slots + plan.placeholders;
    if (points == 0)
        return CUFLAC_OK;
    if (points > MAX_SEEK_POINTS)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "a seek table holds at most %d points",
                    MAX_SEEK_POINTS);

    if (plan.target_count > 0) {
        table->targets = malloc(plan.target_count * sizeof *table->targets);
        if (!table->targets)
            return FAIL_MEMORY(error);
        make_plan(options, cue_sheet, table->targets);
        table->target_count = sort_targets(table->targets, plan.target_count);
    }
    table->interval = plan.interval;
    table->slots = table->target_count + (uint32_t)plan.interval_slots;
    table->count = table->slots + (uint32_t)plan.placeholders;
    table->points = malloc(table->count * sizeof *table->points);
    return table->points ? CUFLAC_OK : FAIL_MEMORY(error);
}

void cf_seek_table_serialise(const struct seek_table *table, uint8_t *to)
{
    static const FLAC__StreamMetadata_SeekPoint placeholder = {UINT64_MAX, 0, 0};
    store_be32(to, FLAC__METADATA_TYPE_SEEKTABLE << 24 | table->count * SEEK_POINT_SIZE);
    to += BLOCK_HEADER_SIZE;
    for (uint32_t i = 0; i < table->count; i++, to += SEEK_POINT_SIZE) {
        const FLAC__StreamMetadata_SeekPoint *point =
            i < table->used ? &table->points[i] : &placeholder;
        store_be64(to, point->sample_number);
        store_be64(to + 8, point->stream_offset);
        store_be16(to + 16, point->frame_samples);
    }
}

void cf_seek_table_clear(struct seek_table *table)
{
    free(table->points);
    free(table->targets);
    *table = (struct seek_table){0};
}

/* Frames must come in order. `next_target` is the first target that no frame has held yet. */
static bool deserves_point(const struct seek_table *table,
                           const FLAC__StreamMetadata_SeekPoint *frame, uint32_t *next_target)
{
    uint64_t start = frame->sample_number, end = start + frame->frame_samples;
    bool deserves = table->interval && intervals_in(start, table->interval) * table->interval < end;
    for (; *next_target < table->target_count && table->targets[*next_target] < end; ++*next_target)
        deserves = true;
    return deserves;
}

/* Frees slots. In the end only the targets and the first frame have one, and those always fit. */
static void double_interval(struct seek_table *table)
{
    FLAC__StreamMetadata_SeekPoint *points = table->points;
    table->interval *= 2;
    uint32_t kept = 0, next_target = 0;
    for (uint32_t i = 0; i < table->used; i++)
        if (deserves_point(table, &points[i], &next_target))
            points[kept++] = points[i];
    table->used = kept;
}

void cf_seek_table_add_frame(struct seek_table *table, FLAC__StreamMetadata_SeekPoint frame)
{
    for (;;) {
        uint32_t next_target = table->next_target;
        if (!deserves_point(table, &frame, &next_target))
            return;
        if (table->used < table->slots) {
            table->points[table->used++] = frame;
            table->next_target = next_target;
            return;
        }
        double_interval(table);
    }
}

void cf_seek_table_trim(struct seek_table *table, uint32_t points)
{
    while (table->used > points)
        double_interval(table);
    table->count = table->slots = table->used;
}
