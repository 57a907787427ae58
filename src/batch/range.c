/* Parses positions, and turns them into sample numbers. */
#include "batch/range.h"

#include "base/number.h"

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

static bool is_zero(const struct position *position)
{
    return position->samples == 0 && position->seconds == 0;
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
    if (parsed.until.sign == '-' && is_zero(&parsed.until))
        parsed.has_until = false;
    *range = parsed;
    return CUFLAC_OK;
}

bool cf_range_is_whole(const struct range *range)
{
    return !range->has_until && is_zero(&range->skip);
}

/* In floating point and rounded down, to cut at the very sample that flac does. */
static uint64_t to_samples(const struct position *position, uint32_t rate)
{
    return position->samples + (uint64_t)(position->seconds * rate);
}

cuflac_status cf_range_resolve(const struct range *range, uint32_t rate, uint64_t total,
                               uint64_t *first, uint64_t *end, struct error *error)
{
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
    if (*end <= *first)
        return FAIL(error, CUFLAC_ERROR_INPUT, "the range ends before its first sample");
    if (total > 0 && *end > total)
        return FAIL(error, CUFLAC_ERROR_INPUT,
                    "cannot stop at sample %" PRIu64 ": there are only %" PRIu64, *end, total);
    return CUFLAC_OK;
}
