/* Parses positions, and turns them into sample numbers. */
#include "batch/range.h"

#include "base/digits.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "flac/metadata/cue_parser.h"
#include "flac/metadata/cue_sheet.h"

#include <inttypes.h>

/* So that no sum of two positions overflows, at the highest rate. */
#define MAX_SAMPLES (UINT64_C(1) << 60)
#define MAX_SECONDS 1e12

static bool parse_position(const char *text, struct position *position)
{
    uint64_t number;
    if (*text == '+' || *text == '-')
        position->sign = *text++;
    if (!read_integer(&text, MAX_SAMPLES, &number))
        return false;
    if (*text != ':') {
        position->samples = number;
        return *text == '\0';
    }
    text++;
    if (!read_decimal(&text, &position->seconds))
        return false;
    position->seconds += (double)number * 60;
    return *text == '\0' && position->seconds <= MAX_SECONDS;
}

cuflac_status cf_range_parse(const char *skip, const char *until, struct range *range,
                             struct error *error)
{
    struct range parsed = {.has_until = until != NULL};
    if (skip && (!parse_position(skip, &parsed.skip) || parsed.skip.sign == '-'))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "cannot skip to '%s': give a count of samples or mm:ss.ss", skip);
    if (until && !parse_position(until, &parsed.until))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "cannot stop at '%s': give a count of samples or mm:ss.ss", until);
    if (parsed.until.sign == '-' && is_start(&parsed.until))
        parsed.has_until = false;
    *range = parsed;
    return CUFLAC_OK;
}

/* A number that sorts as the indexes of a cue sheet do. */
static uint64_t cue_number(uint64_t track, uint64_t index)
{
    return track << 32 | index;
}

static bool parse_cue(const char **text, uint64_t *cue)
{
    uint64_t track, index;
    if (!read_integer(text, INT32_MAX, &track) || *(*text)++ != '.' ||
        !read_integer(text, INT32_MAX, &index))
        return false;
    *cue = cue_number(track, index);
    return true;
}

cuflac_status cf_range_parse_cue(const char *text, struct range *range, struct error *error)
{
    struct range parsed = {.end_cue = RANGE_END};
    const char *rest = text;
    bool valid = *rest == '-' || parse_cue(&rest, &parsed.first_cue);
    if (valid && *rest == '-' && *++rest != '\0')
        valid = parse_cue(&rest, &parsed.end_cue);
    if (!valid || *rest != '\0')
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "'%s' is no part of a cue sheet: give TRACK.INDEX-TRACK.INDEX, such as 2.1-3.1",
                    text);
    parsed.by_cue = parsed.first_cue != 0 || parsed.end_cue != RANGE_END;
    *range = parsed;
    return CUFLAC_OK;
}

bool cf_range_is_whole(const struct range *range)
{
    return !range->by_cue && !range->has_until && is_start(&range->skip);
}

/* From the last index at or before the range's start, to the first at or past its end. */
static cuflac_status look_up_cues(const struct range *range, const struct blocks *blocks,
                                  struct range *found, struct error *error)
{
    const struct block *block = cf_blocks_find(blocks, FLAC__METADATA_TYPE_CUESHEET);
    if (!block)
        return FAIL(error, CUFLAC_ERROR_INPUT, "it has no cue sheet in which to find that part");
    *found = (struct range){0};
    struct cue_point point;
    for (size_t i = 0; cf_cue_point(block, i, &point); i++) {
        uint64_t cue = cue_number(point.track, point.number);
        uint64_t sample = min_u64(point.sample, MAX_SAMPLES);
        if (cue <= range->first_cue)
            found->skip.samples = sample;
        if (cue >= range->end_cue && !found->has_until) {
            found->until.samples = sample;
            found->has_until = true;
        }
    }
    return CUFLAC_OK;
}

uint64_t cf_hash_range(uint64_t hash, const struct range *range)
{
    hash = hash_number(hash_number(hash, range->skip.samples), range->skip.sectors);
    return hash_number(hash_number(hash, range->until.samples), range->until.sectors);
}

/* In floating point and rounded down, to cut at the very sample that flac does. */
static uint64_t to_samples(const struct position *position, uint32_t rate)
{
    return position->samples + position->sectors * rate / SECTORS_PER_SECOND +
           (uint64_t)(position->seconds * rate);
}

cuflac_status cf_range_resolve(const struct range *range, const struct input_info *info,
                               uint64_t total, uint64_t *first, uint64_t *end, struct error *error)
{
    struct range found;
    if (range->by_cue) {
        TRY(look_up_cues(range, &info->blocks, &found, error));
        range = &found;
    }
    uint32_t rate = info->format.rate;
    *first = to_samples(&range->skip, rate);
    *end = RANGE_END;
    if (total > 0 && *first >= total)
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "cannot skip %" PRIu64 " samples: there are only %" PRIu64, *first, total);
    if (!range->has_until)
        return CUFLAC_OK;

    *end = to_samples(&range->until, rate);
    if (range->until.sign == '+') {
        *end += *first;
    } else if (range->until.sign == '-') {
        if (total == 0)
            return FAIL(error, CUFLAC_ERROR_INPUT,
                        "cannot count back from the end: the length is not known");
        *end = *end < total ? total - *end : 0;
    }
    if (range->may_end_sooner && total > 0)
        *end = min_u64(*end, total);
    if (*end <= *first)
        return FAIL(error, CUFLAC_ERROR_INPUT, "the range ends before its first sample");
    if (total > 0 && *end > total)
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "cannot stop at sample %" PRIu64 ": there are only %" PRIu64, *end, total);
    return CUFLAC_OK;
}
