/* Lays out the header as flac does, and collects what STREAMINFO needs from the frames. */
#include "flac/write/header.h"

#include "flac/metadata/cue_sheet.h"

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
    const struct block *old = cf_blocks_find(stream->blocks, FLAC__METADATA_TYPE_PADDING);
    return old && old->length < length ? old->length : length;
}

static cuflac_status merge_within_limit(struct blocks *blocks, const struct blocks *extra,
                                        struct error *error)
{
    TRY(cf_blocks_merge(blocks, extra, error));
    if (blocks->tag_block->length > MAX_BLOCK_LENGTH)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the tags are over FLAC's limit of 16 MiB");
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
    return merge_within_limit(&header->blocks, stream->blocks, error);
}

/* The seek points that half of the padding holds. The other half stays for tags. */
static uint32_t points_in_padding(const struct header *header)
{
    return (uint32_t)(header->padding_size / 2 / SEEK_POINT_SIZE);
}

void cf_serialise_stream_info(const FLAC__StreamMetadata_StreamInfo *info, uint8_t *to)
{
    uint64_t format =
        info->sample_rate << 8 | (info->channels - 1) << 5 | (info->bits_per_sample - 1);
    store_be32(to, info->min_blocksize << 16 | info->max_blocksize);
    store_be24(to + 4, info->min_framesize);
    store_be24(to + 7, info->max_framesize);
    store_be64(to + 10, format << 36 | info->total_samples);
    memcpy(to + 18, info->md5sum, sizeof info->md5sum);
}

static size_t table_size(const struct header *header)
{
    const struct seek_table *table = &header->table;
    return table->points && !table->is_in_padding
               ? BLOCK_HEADER_SIZE + (size_t)table->count * SEEK_POINT_SIZE
               : 0;
}

/* Writes the marker, STREAMINFO and the seek table, and gives their size. */
static size_t serialise_front(const struct header *header)
{
    static const uint8_t start[] = {
        'f', 'L', 'a', 'C', FLAC__METADATA_TYPE_STREAMINFO, 0, 0, STREAMINFO_LENGTH};
    memcpy(header->bytes, start, sizeof start);
    cf_serialise_stream_info(&header->info, header->bytes + sizeof start);
    if (table_size(header) > 0)
        cf_seek_table_serialise(&header->table, header->bytes + STREAMINFO_END);
    return STREAMINFO_END + table_size(header);
}

static void serialise_rest(const struct header *header, uint8_t *to)
{
    to = cf_blocks_serialise(&header->blocks, header->padding_size == 0, to);
    cf_serialise_padding(header->padding_size, to);
}

cuflac_status cf_header_build(struct header *header, const struct muxer_options *options,
                              struct error *error)
{
    const struct search_params *params = options->params;
    header->warner = options->stream->warner;
    header->takes_late = options->sink.seek && !options->stream->ogg;
    header->variable_blocks = params->variable_blocks;
    header->info = (FLAC__StreamMetadata_StreamInfo){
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

    TRY(gather_blocks(header, options, error));
    /* Ogg FLAC gets no seek table. Its offsets would not count the pages, which players bisect. */
    if (options->seek_table && !options->stream->ogg)
        TRY(cf_seek_table_plan(&header->table, options, &header->blocks, points_in_padding(header),
                               error));

    header->size = STREAMINFO_END + table_size(header) + cf_blocks_length(&header->blocks) +
                   header->padding_size;
    header->bytes = malloc(header->size);
    if (!header->bytes)
        return FAIL_MEMORY(error);
    serialise_rest(header, header->bytes + serialise_front(header));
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

/* The growth must use up the padding exactly, or leave room for the padding's block header. */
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

cuflac_status cf_header_add_blocks(struct header *header, const struct blocks *late,
                                   struct error *error)
{
    if (!header->takes_late)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "only native FLAC that can seek takes metadata that follows the audio");
    struct blocks merged = {0};
    cuflac_status status = cf_blocks_merge(&merged, &header->blocks, error);
    if (status == CUFLAC_OK)
        status = merge_within_limit(&merged, late, error);
    size_t growth = cf_blocks_length(&merged) - cf_blocks_length(&header->blocks);
    if (status == CUFLAC_OK)
        status = check_room(header, growth, error);
    cf_blocks_clear(status == CUFLAC_OK ? &header->blocks : &merged);
    TRY(status);
    header->blocks = merged;
    header->padding_size -= growth;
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
    header->table.is_in_padding = false;
    header->padding_size -= table_size(header);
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
    FLAC__StreamMetadata_StreamInfo *info = &header->info;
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

    size_t front = serialise_front(header);
    if (!header->blocks_changed)
        return front;
    serialise_rest(header, header->bytes + front);
    return header->size;
}
