/* Parses a FLAC header, changes its tags, and writes it again. */
#include "batch/gain/retag.h"

#include "api/origin.h"
#include "base/bytes.h"
#include "base/numbers.h"
#include "flac/read/metadata.h"
#include "formats/tags/loose.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOVE_STEP = 1 << 16
};

const char *const cf_gain_tag_names[GAIN_TAG_NAMES] = {
    "REPLAYGAIN_TRACK_GAIN", "REPLAYGAIN_TRACK_PEAK", "REPLAYGAIN_ALBUM_GAIN",
    "REPLAYGAIN_ALBUM_PEAK", "REPLAYGAIN_REFERENCE_LOUDNESS"};

/* In whole numbers, since the caller's locale may write a decimal comma. */
struct gain_text cf_gain_text(struct gain gain)
{
    struct gain_text text;
    long hundredths = lround(gain.decibels * 100), peak = lround(gain.peak * 1e8);
    snprintf(text.gain, sizeof text.gain, "%c%ld.%02ld dB", hundredths < 0 ? '-' : '+',
             labs(hundredths) / 100, labs(hundredths) % 100);
    snprintf(text.peak, sizeof text.peak, "%ld.%08ld", peak / 100000000, peak % 100000000);
    return text;
}

struct gain_tags cf_gain_tags(const struct blocks *blocks)
{
    struct gain_tags tags = {0};
    char *values[] = {tags.track.gain, tags.track.peak, tags.album.gain, tags.album.peak};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        const char *value = cf_blocks_tag(blocks, cf_gain_tag_names[i]);
        sscanf(value ? value : "", "%31[ -~]", values[i]);
    }
    return tags;
}

static cuflac_status set_tags(struct blocks *blocks, const struct gain_tags *tags,
                              struct error *error)
{
    const char *values[GAIN_TAG_NAMES] = {tags->track.gain, tags->track.peak, tags->album.gain,
                                          tags->album.peak, ""};
    TRY(cf_blocks_start_tags(blocks, error));
    for (size_t i = 0; i < GAIN_TAG_NAMES; i++) {
        cf_blocks_remove_tag(blocks, cf_gain_tag_names[i]);
        if (*values[i])
            TRY(cf_blocks_add_tag(blocks, cf_gain_tag_names[i], values[i], error));
    }
    return blocks->tag_block->length > MAX_BLOCK_LENGTH
               ? FAIL(error, CUFLAC_ERROR_INPUT, "the tags are over FLAC's limit of 16 MiB")
               : CUFLAC_OK;
}

/* Moves all that follows `from`, piece by piece in the order that overwrites none too soon. */
static int move_frames(file_handle file, uint64_t from, uint64_t to, uint64_t *size)
{
    uint8_t bytes[MOVE_STEP];
    uint64_t length = *size - from;
    int failure = 0;
    for (uint64_t done = 0; !failure && done < length; done += MOVE_STEP) {
        size_t count = (size_t)min_u64(MOVE_STEP, length - done);
        uint64_t at = to < from ? done : length - done - count;
        failure = cf_file_read_at(file, from + at, bytes, count, &count);
        failure = failure ? failure : cf_file_write_at(file, to + at, bytes, count);
    }
    *size = to + length;
    return failure ? failure : cf_file_truncate(file, *size);
}

/* In place of the blocks from `start` to `end`. */
static int write_blocks(file_handle file, uint64_t *size, struct flac_metadata *metadata,
                        uint64_t start, uint64_t end)
{
    size_t padding = metadata->padding ? BLOCK_HEADER_SIZE + metadata->padding->length : 0;
    cf_blocks_remove(&metadata->blocks, FLAC__METADATA_TYPE_PADDING);
    size_t used = cf_blocks_length(&metadata->front) + cf_blocks_length(&metadata->blocks);
    if (padding > 0 && used + BLOCK_HEADER_SIZE <= end - start)
        padding = (size_t)min_u64(end - start - used, BLOCK_HEADER_SIZE + MAX_BLOCK_LENGTH);
    size_t total = used + padding;

    uint8_t *bytes = malloc(total);
    if (!bytes)
        return ENOMEM;
    uint8_t *to = cf_blocks_serialise(&metadata->front, false, bytes);
    cf_serialise_padding(padding, cf_blocks_serialise(&metadata->blocks, padding == 0, to));
    int failure = start + total == end ? 0 : move_frames(file, end, start + total, size);
    failure = failure ? failure : cf_file_write_at(file, start, bytes, total);
    free(bytes);
    return failure;
}

/* A FLAC file that a mirror has copied may start with ID3 tags. */
static cuflac_status read_header(struct source *source, struct flac_metadata *metadata,
                                 uint64_t *start)
{
    struct view marker;
    TRY(cf_loose_tags_read_first(source, NULL));
    TRY(cf_source_view(source, source->position, FLAC_MARKER_SIZE, &marker));
    if (!view_matches(marker, "fLaC"))
        return FAIL(source->error, CUFLAC_ERROR_ARGUMENT, "ReplayGain cannot be added to Ogg FLAC");
    *start = source->position + FLAC_MARKER_SIZE;
    return cf_flac_metadata_read(source, false, metadata);
}

cuflac_status cf_retag(file_handle file, uint64_t *size, const struct gain_tags *tags,
                       struct error *error)
{
    struct source source;
    struct flac_metadata metadata = {0};
    uint64_t start;
    struct origin origin = {0};
    TRY(cf_origin_open_handle(&origin, file, error));
    cf_source_open(&source, &origin.io, error);
    cuflac_status status = read_header(&source, &metadata, &start);
    if (status == CUFLAC_OK)
        status = set_tags(&metadata.blocks, tags, error);
    if (status == CUFLAC_OK)
        status = cf_check(error, write_blocks(file, size, &metadata, start, source.position),
                          "cannot add the ReplayGain tags");
    cf_flac_metadata_clear(&metadata);
    cf_source_close(&source);
    return status;
}
