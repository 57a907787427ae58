/* Reads each metadata block, and checks that its fields fit in it. */
#include "flac/read/metadata.h"

#include "base/array.h"

enum {
    MAX_METADATA_SIZE = 128 << 20,
    MAX_BLOCKS = 65536
};

/* The part of a block that has not been read: from the source's position up to `end`. */
struct content {
    struct source *source;
    uint64_t end;
};

static cuflac_status refuse(struct source *source, const char *what)
{
    return FAIL(source->error, CUFLAC_ERROR_INPUT, "the file is damaged: its metadata %s", what);
}

static cuflac_status require(struct source *source, bool is_sound)
{
    return is_sound ? CUFLAC_OK : refuse(source, "is truncated or malformed");
}

static size_t bytes_left(struct content content)
{
    return (size_t)(content.end - content.source->position);
}

/* Shows the next bytes until the next call on the source, and moves past them. */
static cuflac_status take(struct content content, size_t size, const uint8_t **bytes)
{
    struct source *source = content.source;
    struct view view;
    TRY(cf_source_view(source, source->position, min_u64(size, bytes_left(content)), &view));
    *bytes = view.data;
    TRY(require(source, view.size == size));
    return cf_source_seek(source, source->position + size);
}

/* ---- Each kind of block ---- */

/* The bytes that a block's fields take. That is more than it has if it is malformed. */
static size_t used_length(const struct block *block)
{
    if (block->type == FLAC__METADATA_TYPE_PICTURE) {
        struct picture picture = cf_block_picture(block);
        return picture.data ? (size_t)(picture.data - block->data) + picture.size : SIZE_MAX;
    }
    if (block->type == FLAC__METADATA_TYPE_CUESHEET)
        return cf_cue_sheet_length(block);
    if (block->type == FLAC__METADATA_TYPE_STREAMINFO)
        return STREAMINFO_LENGTH;
    return max_u64(block->length, block->type == FLAC__METADATA_TYPE_APPLICATION ? 4 : 0);
}

/* Appends a block as it is, but without any bytes that it has to spare. */
static cuflac_status keep_block(struct content content, FLAC__MetadataType type,
                                struct blocks *blocks, struct block **kept)
{
    size_t count;
    TRY(require(content.source, type <= FLAC__MAX_METADATA_TYPE));
    struct block *block = cf_block_new(type, bytes_left(content));
    TRY(cf_blocks_append(blocks, block, content.source->error));
    TRY(cf_source_read(content.source, block->data, block->length, &count));
    TRY(require(content.source, count == block->length && used_length(block) <= count));
    block->length = (uint32_t)used_length(block);
    *kept = block;
    return CUFLAC_OK;
}

static cuflac_status read_stream_info(struct content content, struct flac_metadata *metadata)
{
    struct block *block;
    if (metadata->format.channels > 0)
        return refuse(content.source, "has two STREAMINFO blocks");
    TRY(keep_block(content, FLAC__METADATA_TYPE_STREAMINFO, &metadata->front, &block));
    const uint8_t *bytes = block->data;
    uint64_t packed = load_be64(bytes + 10);
    struct pcm_format format = {.channels = (uint32_t)(packed >> 41 & 7) + 1,
                                .depth = (uint32_t)(packed >> 36 & 31) + 1,
                                .rate = (uint32_t)(packed >> 44)};
    metadata->format = format;
    metadata->info = (FLAC__StreamMetadata_StreamInfo){
        .min_blocksize = load_be16(bytes),
        .max_blocksize = load_be16(bytes + 2),
        .min_framesize = load_be24(bytes + 4),
        .max_framesize = load_be24(bytes + 7),
        .sample_rate = format.rate,
        .channels = format.channels,
        .bits_per_sample = format.depth,
        .total_samples = packed & ((UINT64_C(1) << 36) - 1),
    };
    memcpy(metadata->info.md5sum, bytes + 18, sizeof metadata->info.md5sum);
    return CUFLAC_OK;
}

/* Takes a text, with the length before it, off the front of the bytes. False if it is not whole. */
static bool split_text(struct view *rest, struct view *text)
{
    if (rest->size < 4 || load_le32(rest->data) > rest->size - 4)
        return false;
    *text = view_take(rest, view_take_number(rest, 4, false));
    return true;
}

/* Damage here loses only tags, so it is no failure. The tags of several blocks are joined. */
static cuflac_status read_tags(struct content content, struct flac_metadata *metadata)
{
    struct error *error = content.source->error;
    struct view rest = {.size = bytes_left(content)};
    TRY(take(content, rest.size, &rest.data));
    TRY(cf_blocks_start_tags(&metadata->blocks, error));

    struct view text;
    uint32_t missing = 0;
    if (split_text(&rest, &text) && rest.size >= 4) { /* the vendor, and the count of tags */
        missing = load_le32(rest.data);
        for (rest = view_after(rest, 4); missing > 0 && split_text(&rest, &text); missing--)
            TRY(cf_blocks_add_comment(&metadata->blocks, text, error));
    }
    /* Spare bytes are harmless, unless they may hold a tag that the count leaves out. */
    metadata->has_broken_tags |= missing > 0 || memchr(rest.data, '=', rest.size);
    return CUFLAC_OK;
}

/* All of a stream's padding counts as one block, in the place of the first. */
static cuflac_status add_padding(struct content content, struct flac_metadata *metadata)
{
    if (!metadata->padding) {
        metadata->padding = cf_block_new(FLAC__METADATA_TYPE_PADDING, 0);
        TRY(cf_blocks_append(&metadata->blocks, metadata->padding, content.source->error));
    }
    metadata->padding->length =
        (uint32_t)min_u64(metadata->padding->length + bytes_left(content), MAX_BLOCK_LENGTH);
    return CUFLAC_OK;
}

/* ---- What a player needs ---- */

static cuflac_status read_picture(struct content content, struct flac_metadata *metadata,
                                  struct picture *picture)
{
    struct block *block;
    TRY(keep_block(content, FLAC__METADATA_TYPE_PICTURE, &metadata->blocks, &block));
    *picture = cf_block_picture(block);
    /* The width's top byte ends the description. This block is never written out. */
    block->data[block->length - picture->size - 5 * sizeof(uint32_t)] = '\0';
    return CUFLAC_OK;
}

/* Notes where a picture is. Only from a pipe is it read at once. */
static cuflac_status list_picture(struct content content, struct flac_metadata *metadata)
{
    struct stored_picture picture = {.size = bytes_left(content)};
    if (!cf_bookmark(content.source, &picture.start))
        TRY(read_picture(content, metadata, &picture.fields));
    return APPEND(metadata->pictures, metadata->picture_count, picture)
               ? CUFLAC_OK
               : FAIL_MEMORY(content.source->error);
}

static cuflac_status list_cue_points(struct content content, struct flac_metadata *metadata)
{
    struct block *block;
    TRY(keep_block(content, FLAC__METADATA_TYPE_CUESHEET, &metadata->blocks, &block));
    for (struct cue_point point; cf_cue_point(block, metadata->cue_point_count, &point);)
        if (!APPEND(metadata->cue_points, metadata->cue_point_count, point))
            return FAIL_MEMORY(content.source->error);
    return CUFLAC_OK;
}

/* ---- All of them ---- */

static cuflac_status read_block(struct content content, FLAC__MetadataType type, bool for_playing,
                                struct flac_metadata *metadata)
{
    struct block *block;
    if (type == FLAC__METADATA_TYPE_STREAMINFO)
        return read_stream_info(content, metadata);
    if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        return read_tags(content, metadata);
    if (type == FLAC__METADATA_TYPE_SEEKTABLE)
        return keep_block(content, type, &metadata->front, &block);
    if (for_playing && type == FLAC__METADATA_TYPE_PICTURE)
        return list_picture(content, metadata);
    if (for_playing && type == FLAC__METADATA_TYPE_CUESHEET && metadata->cue_point_count == 0)
        return list_cue_points(content, metadata);
    if (for_playing)
        return CUFLAC_OK;
    return type == FLAC__METADATA_TYPE_PADDING
               ? add_padding(content, metadata)
               : keep_block(content, type, &metadata->blocks, &block);
}

cuflac_status cf_flac_metadata_read(struct source *source, bool for_playing,
                                    struct flac_metadata *metadata)
{
    uint64_t start = source->position;
    const struct content all = {source, start + 2 * (uint64_t)MAX_METADATA_SIZE};
    const uint8_t *header;
    *metadata = (struct flac_metadata){0};
    TRY(take(all, 4, &header));
    TRY(require(source, memcmp(header, "fLaC", 4) == 0));

    bool is_last = false;
    for (size_t count = 0; !is_last; count++) {
        if (count == MAX_BLOCKS)
            return refuse(source, "has more than 65536 blocks");
        TRY(take(all, BLOCK_HEADER_SIZE, &header));
        is_last = header[0] & 0x80;
        struct content content = {source, source->position + load_be24(header + 1)};
        if (content.end - start > MAX_METADATA_SIZE)
            return refuse(source, "is over the limit of 128 MiB");
        TRY(read_block(content, (FLAC__MetadataType)(header[0] & 0x7F), for_playing, metadata));
        TRY((for_playing ? cf_skip_to : cf_source_seek)(source, content.end));
        TRY(require(source, source->position == content.end));
    }
    return require(source, metadata->format.channels > 0);
}

cuflac_status cf_flac_metadata_fetch(const struct source *file, struct flac_metadata *metadata,
                                     struct stored_picture *picture)
{
    struct source second;
    struct ogg_reader ogg = {0};
    cf_source_open(&second, &file->io, file->error);
    struct source *source = cf_open_at_bookmark(&second, &picture->start, &ogg);
    struct content content = {source, source->position + picture->size};
    struct picture fields;
    cuflac_status status = read_picture(content, metadata, &fields);
    if (ogg.fault && (status == CUFLAC_OK || status == CUFLAC_ERROR_INPUT))
        status = FAIL(file->error, CUFLAC_ERROR_INPUT, "the picture is damaged: %s", ogg.fault);
    if (status == CUFLAC_OK)
        picture->fields = fields;
    cf_source_close(&ogg.stream);
    cf_source_close(&second);
    return status;
}

void cf_flac_metadata_clear(struct flac_metadata *metadata)
{
    cf_blocks_clear(&metadata->blocks);
    cf_blocks_clear(&metadata->front);
    free(metadata->cue_points);
    free(metadata->pictures);
    *metadata = (struct flac_metadata){0};
}
