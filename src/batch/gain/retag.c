/* Replaces the block of tags in a FLAC header, and leaves the bytes of all other blocks alone. */
#include "batch/gain/retag.h"

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/view.h"
#include "flac/write/header.h"
#include "flac/write/serialise.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAST_BLOCK = 0x80,
    ID3_HEADER_SIZE = 10,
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

static cuflac_status make_tags(const struct blocks *old, const struct gain_tags *tags,
                               struct blocks *new, struct error *error)
{
    const char *values[GAIN_TAG_NAMES] = {tags->track.gain, tags->track.peak, tags->album.gain,
                                          tags->album.peak, ""};
    if (old->tags)
        TRY(cf_blocks_append(new, cf_block_clone(old->tags), error));
    for (size_t i = 0; i < GAIN_TAG_NAMES; i++) {
        cf_blocks_remove_tag(new, cf_gain_tag_names[i]);
        if (*values[i])
            TRY(cf_blocks_add_tag(new, cf_gain_tag_names[i], values[i], error));
    }
    return CUFLAC_OK;
}

/* Where a file's metadata blocks are. */
struct layout {
    uint64_t start, end;
    size_t kept;    /* the bytes of all but the tags and the padding */
    size_t padding; /* with the header of its block */
};

static bool is_kept(const uint8_t *block)
{
    int type = *block & ~LAST_BLOCK;
    return type != FLAC__METADATA_TYPE_VORBIS_COMMENT && type != FLAC__METADATA_TYPE_PADDING;
}

static int read_exactly(file_handle file, uint64_t offset, void *to, size_t size)
{
    size_t count;
    int failure = cf_file_read_at(file, offset, to, size, &count);
    return failure ? failure : count < size ? EIO : 0;
}

/* The reader has accepted this header, so it is sound. A copied file may start with ID3 tags. */
static int find_layout(file_handle file, struct layout *layout)
{
    uint8_t bytes[ID3_HEADER_SIZE];
    uint64_t at = 0;
    int failure;
    while (!(failure = read_exactly(file, at, bytes, sizeof bytes)) && !memcmp(bytes, "ID3", 3))
        at += (bytes[5] & 0x10 ? 2u : 1u) * ID3_HEADER_SIZE +
              (uint64_t)(bytes[6] << 21 | bytes[7] << 14 | bytes[8] << 7 | bytes[9]);
    if (!failure && memcmp(bytes, "fLaC", MARKER_SIZE) != 0)
        return ENOTSUP;
    *layout = (struct layout){.start = at + MARKER_SIZE, .end = at + MARKER_SIZE};
    for (*bytes = 0; !failure && !(*bytes & LAST_BLOCK); layout->end += cf_serialised_size(bytes)) {
        failure = read_exactly(file, layout->end, bytes, BLOCK_HEADER_SIZE);
        if (is_kept(bytes))
            layout->kept += cf_serialised_size(bytes);
        else if ((*bytes & ~LAST_BLOCK) == FLAC__METADATA_TYPE_PADDING)
            layout->padding += cf_serialised_size(bytes);
    }
    return failure;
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
        failure = read_exactly(file, from + at, bytes, count);
        failure = failure ? failure : cf_file_write_at(file, to + at, bytes, count);
    }
    *size = to + length;
    return failure ? failure : cf_file_truncate(file, *size);
}

/* The new tags take the place of the old ones, or else go last. Any padding follows. */
static void assemble(struct view old, const FLAC__StreamMetadata *tags, size_t padding, uint8_t *to)
{
    uint8_t *last = to;
    for (size_t size; old.size > 0; old = view_after(old, size)) {
        size = cf_serialised_size(old.data);
        if (is_kept(old.data)) {
            last = memcpy(to, old.data, size);
            *last &= (uint8_t)~LAST_BLOCK;
            to += size;
        }
        bool is_tags = (*old.data & ~LAST_BLOCK) == FLAC__METADATA_TYPE_VORBIS_COMMENT;
        if (tags && (is_tags || size == old.size)) {
            last = to;
            to += cf_serialise_block(tags, false, to);
            tags = NULL;
        }
    }
    if (padding > 0) {
        FLAC__StreamMetadata block = {.type = FLAC__METADATA_TYPE_PADDING};
        block.length = (uint32_t)(padding - BLOCK_HEADER_SIZE);
        cf_serialise_block(&block, false, last = to);
    }
    *last |= LAST_BLOCK;
}

static int rewrite(file_handle file, uint64_t *size, const FLAC__StreamMetadata *tags)
{
    struct layout layout;
    int failure = find_layout(file, &layout);
    if (failure)
        return failure;
    size_t old_size = (size_t)(layout.end - layout.start);
    size_t needed = layout.kept + cf_serialise_block(tags, false, NULL);
    bool fits = layout.padding > 0 && needed + BLOCK_HEADER_SIZE <= old_size;
    size_t padding = (size_t)min_u64(fits ? old_size - needed : layout.padding, MAX_BLOCK_LENGTH);
    size_t new_size = needed + padding;

    uint8_t *old = malloc(old_size + new_size), *new = old ? old + old_size : NULL;
    failure = old ? read_exactly(file, layout.start, old, old_size) : ENOMEM;
    if (!failure)
        assemble((struct view){old, old_size}, tags, padding, new);
    if (!failure && new_size != old_size)
        failure = move_frames(file, layout.end, layout.start + new_size, size);
    failure = failure ? failure : cf_file_write_at(file, layout.start, new, new_size);
    free(old);
    return failure;
}

cuflac_status cf_retag(file_handle file, uint64_t *size, const struct blocks *blocks,
                       const struct gain_tags *tags, struct error *error)
{
    struct blocks new = {0};
    cuflac_status status = make_tags(blocks, tags, &new, error);
    if (status == CUFLAC_OK && cf_block_tags_length(new.tags) > MAX_BLOCK_LENGTH)
        status = FAIL(error, CUFLAC_ERROR_INPUT, "the tags are over FLAC's limit of 16 MiB");
    if (status == CUFLAC_OK)
        status = cf_check(error, rewrite(file, size, new.tags), "cannot add the ReplayGain tags");
    cf_blocks_clear(&new);
    return status;
}
