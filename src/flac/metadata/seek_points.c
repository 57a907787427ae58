/* Parses flac's notation for seek points. */
#include "flac/metadata/seek_points.h"

#include "base/array.h"
#include "base/digits.h"

#include <string.h>

static bool parse(const char *text, struct seek_request *request)
{
    if (strcmp(text, "X") == 0) {
        request->kind = SEEK_PLACEHOLDER;
        return true;
    }
    const char *rest = text;
    if (read_decimal(&rest, &request->seconds) && strcmp(rest, "s") == 0) {
        request->kind = SEEK_INTERVAL;
        return request->seconds > 0;
    }
    if (!read_integer(&text, INT64_MAX, &request->number))
        return false;
    request->kind = *text ? SEEK_COUNT : SEEK_SAMPLE;
    return !*text ||
           (strcmp(text, "x") == 0 && request->number > 0 && request->number <= MAX_SEEK_POINTS);
}

cuflac_status cf_seek_requests_add(struct seek_requests *requests, const char *text,
                                   struct error *error)
{
    struct seek_request request = {0};
    if (!parse(text, &request))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "'%.40s' is not a seek point: give a sample's number, 1x to %dx for a count, "
                    "an interval such as 9.5s, or X for a placeholder",
                    text, MAX_SEEK_POINTS);
    return APPEND(requests->items, requests->count, request) ? CUFLAC_OK : FAIL_MEMORY(error);
}
