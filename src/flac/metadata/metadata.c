/* Copies an encoder's metadata, and parses its seek points. */
#include "flac/metadata/metadata.h"

#include "base/array.h"
#include "base/digits.h"
#include "base/text.h"

cuflac_status cf_metadata_copy(struct metadata *copy, const struct metadata *model,
                               struct error *error)
{
    if (model->cue_sheet) {
        copy->cue_sheet = cf_text_copy(model->cue_sheet, strlen(model->cue_sheet));
        if (!copy->cue_sheet)
            return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < model->seek_points.count; i++)
        if (!APPEND(copy->seek_points.items, copy->seek_points.count, model->seek_points.items[i]))
            return FAIL_MEMORY(error);
    return cf_blocks_merge(&copy->blocks, &model->blocks, error);
}

void cf_metadata_clear(struct metadata *metadata)
{
    cf_blocks_clear(&metadata->blocks);
    free(metadata->cue_sheet);
    free(metadata->seek_points.items);
    *metadata = (struct metadata){0};
}

static bool parse_request(const char *text, struct seek_request *request)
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
    if (!parse_request(text, &request))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "'%.40s' is not a seek point: give a sample's number, 1x to %dx for a count, "
                    "an interval such as 9.5s, or X for a placeholder",
                    text, MAX_SEEK_POINTS);
    return APPEND(requests->items, requests->count, request) ? CUFLAC_OK : FAIL_MEMORY(error);
}
