/* Lays out the header as flac does, and collects what STREAMINFO needs from the frames. */
#include "flac/write/header.h"

#include "flac/metadata/cue_sheet.h"
#include "flac/write/serialise.h"

#include <stdlib.h>
#include <string.h>

enum {
    CLIP_PADDING = 256, /* flac's can be larger than a clip. This holds ReplayGain or ID3v1 tags */
    SONG_PADDING = 8192,
    SONG_SECONDS = 30,
    LONG_PADDING = 65536,
    LONG_SECONDS = 20 * 60
};

/* STREAMINFO has 36 bits for the length, and 0 means unknown. */
static uint64_t stated_length(uint64_t samples)
{
    return samples >> 36 ? 0 : samples;
}

/* As in flac, an input that has less padding than the default keeps that much. */
static uint32_t default_padding(const struct muxer_options *options)
{
    const struct stream_description *stream = options->stream;
    uint64_t seconds = stream->samples / stream->format.rate;
    bool is_clip = stream->samples > 0 && seconds < SONG_SECONDS &&
                   !(stream->expects_late_blocks && options->sink.seek);
    uint32_t length = is_clip ? CLIP_PADDING : seconds < LONG_SECONDS ? SONG_PADDING : LONG_PADDING;
    const FLAC__StreamMetadata *old = cf_blocks_find(stream->blocks, FLAC__METADATA_TYPE_PADDING);
    return old && old->length < length ? old->length : length;
}

static cuflac_status measure(const struct blocks *blocks, size_t *total, struct error *error)
{
    *total = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        size_t size = cf_serialise_block(blocks->items[i], false, NULL);
        if (size - BLOCK_HEADER_SIZE > MAX_BLOCK_LENGTH)
            return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the tags are over FLAC's limit of 16 MiB");
        *total += size;
    }
    return CUFLAC_OK;
}

static cuflac_status gather_blocks(struct header *header, const struct muxer_options *options,
                                   struct error *error)
{
    const struct stream_description *stream = options->stream;
    TRY(cf_blocks_start_tags(&header->blocks, error));
    if (options->own->cue_sheet) {
        if (!stream->samples && !options->sink.seek)
            return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                        "a cue sheet needs the audio's length, or an output that can seek");
        header->open_cue_sheet = !stream->samples;
        TRY(cf_cue_sheet_add(&header->blocks, options->own->cue_sheet, &stream->format,
                             stream->samples, error));
    }
    if (stream->overriding)
        TRY(cf_blocks_merge(&header->blocks, stream->overriding, error));
    TRY(cf_blocks_merge(&header->blocks, &options->own->blocks, error));
    return cf_blocks_merge(&header->blocks, stream->blocks, error);
}

/* The seek points that half of the padding holds. The other half stays for tags. */
static uint32_t points_in_padding(const struct header *header)
{
    return (uint32_t)(header->padding_size / 2 / FLAC__STREAM_METADATA_SEEKPOINT_LENGTH);
}

/* The marker, STREAMINFO and the seek table. With a null `to`, only measures them. */
static size_t serialise_front(const struct header *header, uint8_t *to)
{
    static const uint8_t marker[MARKER_SIZE] = {'f', 'L', 'a', 'C'};
    if (to)
        memcpy(to, marker, sizeof marker);
    size_t size = sizeof marker;
    size += cf_serialise_block(&header->info, false, to ? to + size : NULL);
    if (header->table.block && !header->table.is_in_padding)
        size += cf_serialise_block(header->table.block, false, to ? to + size : NULL);
    return size;
}

static void serialise_rest(const struct header *header, uint8_t *to)
{
    const struct blocks *blocks = &header->blocks;
    for (size_t i = 0; i < blocks->count; i++)
        to += cf_serialise_block(blocks->items[i], i + 1 == blocks->count && !header->padding_size,
                                 to);
    if (header->padding_size) {
        FLAC__StreamMetadata padding = {.type = FLAC__METADATA_TYPE_PADDING};
        padding.length = (uint32_t)(header->padding_size - BLOCK_HEADER_SIZE);
        cf_serialise_block(&padding, true, to);
    }
}

cuflac_status cf_header_build(struct header *header, const struct muxer_options *options,
                              struct error *error)
{
    const struct search_params *params = options->params;
    header->warner = options->stream->warner;
    header->takes_late = options->sink.seek && !options->stream->ogg;
    header->variable_blocks = params->variable_blocks;
    header->info.type = FLAC__METADATA_TYPE_STREAMINFO;
    header->info.data.stream_info = (FLAC__StreamMetadata_StreamInfo){
        .min_blocksize = params->min_block,
        .max_blocksize = params->max_block,
        .sample_rate = params->format.rate,
        .channels = params->format.channels,
        .bits_per_sample = params->format.depth,
        .total_samples = stated_length(options->stream->samples),
    };
    size_t padding =
        options->padding == CUFLAC_AUTO ? default_padding(options) : (size_t)options->padding;
    header->padding_size = padding ? BLOCK_HEADER_SIZE + padding : 0;

    size_t blocks_size;
    TRY(gather_blocks(header, options, error));
    TRY(measure(&header->blocks, &blocks_size, error));
    /* Ogg FLAC gets no seek table. Its offsets would not count the pages, which players bisect. */
    if (options->seek_table && !options->stream->ogg)
        TRY(cf_seek_table_plan(&header->table, options, &header->blocks, points_in_padding(header),
                               error));

    header->size = serialise_front(header, NULL) + blocks_size + header->padding_size;
    header->bytes = malloc(header->size);
    if (!header->bytes)
        return FAIL_MEMORY(error);
    serialise_rest(header, header->bytes + serialise_front(header, header->bytes));
    return CUFLAC_OK;
}

void cf_header_clear(struct header *header)
{
    free(header->bytes);
    cf_seek_table_clear(&header->table);
    cf_blocks_clear(&header->blocks);
    *header = (struct header){0};
}

/* Widens the bounds to include the value. Zero stands for no value. */
static void extend(struct bounds *bounds, uint32_t value)
{
    if (value > 0 && (bounds->min == 0 || value < bounds->min))
        bounds->min = value;
    if (value > bounds->max)
        bounds->max = value;
}

void cf_header_add_frames(struct header *header, const struct frame_run *run)
{
    for (uint32_t i = 0; i < run->count; i++) {
        struct frame_size frame = run->frames[i];
        if (header->variable_blocks && header->samples >= FFMPEG_VARIABLE_SAMPLES &&
            header->samples - header->last_block < FFMPEG_VARIABLE_SAMPLES)
            cf_warn_because(&header->warner, CUFLAC_CAUSE_LONG_FOR_FFMPEG,
                            "with variable blocks, ffmpeg decodes only the first 2^31 "
                            "samples, though libFLAC decodes all");
        FLAC__StreamMetadata_SeekPoint point = {header->samples, header->frame_bytes,
                                                frame.samples};
        cf_seek_table_add_frame(&header->table, point);
        extend(&header->frame_sizes, frame.bytes);
        extend(&header->block_sizes, header->last_block);
        header->last_block = frame.samples;
        header->samples += frame.samples;
        header->frame_bytes += frame.bytes;
    }
}

/* What is left of the padding must be nothing, or have room for its block's header. */
static cuflac_status check_room(const struct header *header, size_t growth, struct error *error)
{
    if (growth != header->padding_size && growth + BLOCK_HEADER_SIZE > header->padding_size)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "the metadata that followed the audio needs %zu bytes of padding", growth);
    return CUFLAC_OK;
}

cuflac_status cf_header_add_tag(struct header *header, const char *name, const char *value,
                                struct error *error)
{
    size_t growth = sizeof(uint32_t) + strlen(name) + strlen("=") + strlen(value);
    TRY(check_room(header, growth, error));
    TRY(cf_blocks_add_tag(&header->blocks, name, value, error));
    header->padding_size -= growth;
    header->blocks_changed = true;
    return CUFLAC_OK;
}

/* Fills `merged`, which the caller clears, and gives the padding that would be left. */
static cuflac_status try_blocks(const struct header *header, const struct blocks *late,
                                struct blocks *merged, size_t *padding_size, struct error *error)
{
    size_t old_size, new_size;
    if (!header->takes_late)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "only native FLAC that can seek takes metadata that follows the audio");
    TRY(cf_blocks_merge(merged, &header->blocks, error));
    TRY(cf_blocks_merge(merged, late, error));
    TRY(measure(&header->blocks, &old_size, error));
    TRY(measure(merged, &new_size, error));
    size_t growth = new_size - old_size;
    TRY(check_room(header, growth, error));
    *padding_size = header->padding_size - growth;
    return CUFLAC_OK;
}

cuflac_status cf_header_add_blocks(struct header *header, const struct blocks *late,
                                   struct error *error)
{
    struct blocks merged = {0};
    cuflac_status status = try_blocks(header, late, &merged, &header->padding_size, error);
    if (status != CUFLAC_OK) {
        cf_blocks_clear(&merged);
        return status;
    }
    cf_blocks_clear(&header->blocks);
    header->blocks = merged;
    header->blocks_changed = true;
    return CUFLAC_OK;
}

/* States the real range of block sizes. Equal bounds would mean fixed blocks, so it avoids those.
 */
static void narrow_block_sizes(const struct header *header, FLAC__StreamMetadata_StreamInfo *info)
{
    struct bounds all = header->block_sizes;
    extend(&all, header->last_block);
    uint32_t min = header->block_sizes.min;
    if (min > 0 && min < all.max)
        info->min_blocksize = min;
    if (all.max > info->min_blocksize)
        info->max_blocksize = all.max;
}

static void take_table_from_padding(struct header *header)
{
    uint32_t points = points_in_padding(header);
    if (header->table.used == 0 || points == 0)
        return;
    cf_seek_table_trim(&header->table, points);
    header->padding_size -= cf_serialise_block(header->table.block, false, NULL);
    header->table.is_in_padding = false;
    header->blocks_changed = true;
}

static void close_cue_sheet(struct header *header)
{
    if (!cf_cue_sheet_set_length(cf_blocks_find(&header->blocks, FLAC__METADATA_TYPE_CUESHEET),
                                 header->samples))
        cf_warn(&header->warner, "the cue sheet goes on past the end of the audio");
    header->blocks_changed = true;
}

size_t cf_header_complete(struct header *header, const uint8_t md5[16])
{
    FLAC__StreamMetadata_StreamInfo *info = &header->info.data.stream_info;
    info->min_framesize = header->frame_sizes.min;
    info->max_framesize = header->frame_sizes.max;
    info->total_samples = stated_length(header->samples);
    memcpy(info->md5sum, md5, sizeof info->md5sum);
    if (header->variable_blocks)
        narrow_block_sizes(header, info);
    if (header->table.is_in_padding)
        take_table_from_padding(header);
    if (header->open_cue_sheet)
        close_cue_sheet(header);

    size_t front = serialise_front(header, header->bytes);
    if (!header->blocks_changed)
        return front;
    serialise_rest(header, header->bytes + front);
    return header->size;
}
