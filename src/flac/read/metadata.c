/* The layout of each metadata block, as in section 8 of RFC 9639, read into libFLAC's objects. */
#include "flac/read/metadata.h"

#include "base/array.h"
#include "base/bytes.h"

#include <stdlib.h>

enum {
    MAX_METADATA_SIZE = 128 << 20,
    MAX_BLOCKS = 65536,

    /* The fixed parts of a cue sheet. */
    SHEET_SIZE = 396,
    TRACK_SIZE = 36,
    INDEX_SIZE = 12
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

/* Replaces `*copy` with the next bytes and a null behind them. The caller frees it in any case. */
static cuflac_status take_copy(struct content content, size_t size, uint8_t **copy)
{
    size_t count;
    TRY(require(content.source, size <= bytes_left(content)));
    free(*copy);
    *copy = malloc(size + 1);
    if (!*copy)
        return FAIL_MEMORY(content.source->error);
    (*copy)[size] = '\0';
    TRY(cf_source_read(content.source, *copy, size, &count));
    return require(content.source, count == size);
}

/* ---- Each kind of block ---- */

static cuflac_status read_stream_info(struct content content, struct flac_metadata *metadata)
{
    const uint8_t *bytes;
    if (metadata->format.channels > 0)
        return refuse(content.source, "has two STREAMINFO blocks");
    TRY(take(content, FLAC__STREAM_METADATA_STREAMINFO_LENGTH, &bytes));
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
static bool split_text(struct view *bytes, FLAC__StreamMetadata_VorbisComment_Entry *text)
{
    if (bytes->size < 4 || load_le32(bytes->data) > bytes->size - 4)
        return false;
    *text = (FLAC__StreamMetadata_VorbisComment_Entry){load_le32(bytes->data),
                                                       (uint8_t *)bytes->data + 4};
    *bytes = view_after(*bytes, 4 + (size_t)text->length);
    return true;
}

/* Damage here costs only tags. Those of a second block join those of the first. */
static cuflac_status read_tags(struct content content, struct flac_metadata *metadata)
{
    struct error *error = content.source->error;
    struct view rest = {.size = bytes_left(content)};
    TRY(take(content, rest.size, &rest.data));
    TRY(cf_blocks_start_tags(&metadata->blocks, error));

    FLAC__StreamMetadata_VorbisComment_Entry text;
    FLAC__StreamMetadata one = {.data.vorbis_comment = {.num_comments = 1, .comments = &text}};
    uint32_t missing = 0;
    if (split_text(&rest, &text) && rest.size >= 4) { /* the vendor, and the count of tags */
        missing = load_le32(rest.data);
        for (rest = view_after(rest, 4); missing > 0 && split_text(&rest, &text); missing--)
            TRY(cf_blocks_join_tags(&metadata->blocks, &one, false, error));
    }
    /* Spare bytes are harmless, unless they may hold a tag that the count leaves out. */
    metadata->has_broken_tags |= missing > 0 || memchr(rest.data, '=', rest.size);
    return CUFLAC_OK;
}

static cuflac_status read_track(struct content content, FLAC__StreamMetadata_CueSheet_Track *track)
{
    const uint8_t *bytes;
    TRY(take(content, TRACK_SIZE, &bytes));
    track->offset = load_be64(bytes);
    track->number = bytes[8];
    memcpy(track->isrc, bytes + 9, sizeof track->isrc - 1);
    track->type = (bytes[21] & 0x80) != 0;
    track->pre_emphasis = (bytes[21] & 0x40) != 0;
    uint8_t count = bytes[TRACK_SIZE - 1];
    if (count > 0 && !(track->indices = calloc(count, sizeof *track->indices)))
        return FAIL_MEMORY(content.source->error);
    for (; track->num_indices < count; track->num_indices++) {
        TRY(take(content, INDEX_SIZE, &bytes));
        track->indices[track->num_indices] =
            (FLAC__StreamMetadata_CueSheet_Index){load_be64(bytes), bytes[8]};
    }
    return CUFLAC_OK;
}

static cuflac_status read_cue_sheet(struct content content, FLAC__StreamMetadata_CueSheet *sheet)
{
    const uint8_t *bytes;
    TRY(take(content, SHEET_SIZE, &bytes));
    memcpy(sheet->media_catalog_number, bytes, sizeof sheet->media_catalog_number - 1);
    sheet->lead_in = load_be64(bytes + 128);
    sheet->is_cd = (bytes[136] & 0x80) != 0;
    uint8_t count = bytes[SHEET_SIZE - 1];
    if (count > 0 && !(sheet->tracks = calloc(count, sizeof *sheet->tracks)))
        return FAIL_MEMORY(content.source->error);
    while (sheet->num_tracks < count)
        TRY(read_track(content, &sheet->tracks[sheet->num_tracks++]));
    return CUFLAC_OK;
}

static cuflac_status read_picture(struct content content, FLAC__StreamMetadata_Picture *picture)
{
    const uint8_t *bytes;
    TRY(take(content, 8, &bytes));
    picture->type = (FLAC__StreamMetadata_Picture_Type)load_be32(bytes);
    TRY(take_copy(content, load_be32(bytes + 4), (uint8_t **)&picture->mime_type));
    TRY(take(content, 4, &bytes));
    TRY(take_copy(content, load_be32(bytes), &picture->description));
    TRY(take(content, 20, &bytes));
    picture->width = load_be32(bytes);
    picture->height = load_be32(bytes + 4);
    picture->depth = load_be32(bytes + 8);
    picture->colors = load_be32(bytes + 12);
    picture->data_length = load_be32(bytes + 16);
    return take_copy(content, picture->data_length, &picture->data);
}

static cuflac_status read_application(struct content content,
                                      FLAC__StreamMetadata_Application *application)
{
    const uint8_t *id;
    TRY(take(content, sizeof application->id, &id));
    memcpy(application->id, id, sizeof application->id);
    return take_copy(content, bytes_left(content), &application->data);
}

/* Appends a block that is kept as it is. */
static cuflac_status read_object(struct content content, FLAC__MetadataType type,
                                 struct blocks *blocks)
{
    uint64_t start = content.source->position;
    TRY(require(content.source, type <= FLAC__MAX_METADATA_TYPE));
    FLAC__StreamMetadata *block = FLAC__metadata_object_new(type);
    TRY(cf_blocks_append(blocks, block, content.source->error));
    if (type == FLAC__METADATA_TYPE_CUESHEET)
        TRY(read_cue_sheet(content, &block->data.cue_sheet));
    else if (type == FLAC__METADATA_TYPE_PICTURE)
        TRY(read_picture(content, &block->data.picture));
    else if (type == FLAC__METADATA_TYPE_APPLICATION)
        TRY(read_application(content, &block->data.application));
    else
        TRY(take_copy(content, bytes_left(content), &block->data.unknown.data));
    block->length = (uint32_t)(content.source->position - start);
    return CUFLAC_OK;
}

/* All of a stream's padding counts as one block, in the place of the first. */
static cuflac_status add_padding(struct content content, struct blocks *blocks,
                                 FLAC__StreamMetadata **padding)
{
    if (!*padding) {
        *padding = FLAC__metadata_object_new(FLAC__METADATA_TYPE_PADDING);
        TRY(cf_blocks_append(blocks, *padding, content.source->error));
    }
    (*padding)->length =
        (uint32_t)min_u64((*padding)->length + bytes_left(content), MAX_BLOCK_LENGTH);
    return CUFLAC_OK;
}

/* Notes where a picture is. Only from a pipe is it read at once. */
static cuflac_status list_picture(struct content content, struct flac_metadata *metadata)
{
    struct stored_picture picture = {.size = bytes_left(content)};
    if (!cf_bookmark(content.source, &picture.start)) {
        TRY(read_object(content, FLAC__METADATA_TYPE_PICTURE, &metadata->blocks));
        picture.block = metadata->blocks.items[metadata->blocks.count - 1];
    }
    return APPEND(metadata->pictures, metadata->picture_count, picture)
               ? CUFLAC_OK
               : FAIL_MEMORY(content.source->error);
}

/* ---- All of them ---- */

static cuflac_status read_block(struct content content, FLAC__MetadataType type, bool for_playing,
                                struct flac_metadata *metadata, FLAC__StreamMetadata **padding)
{
    if (type == FLAC__METADATA_TYPE_STREAMINFO)
        return read_stream_info(content, metadata);
    if (type == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        return read_tags(content, metadata);
    if (type == FLAC__METADATA_TYPE_SEEKTABLE) {
        metadata->seek_points = bytes_left(content) / FLAC__STREAM_METADATA_SEEKPOINT_LENGTH;
        return take_copy(content, bytes_left(content), &metadata->seek_table);
    }
    if (for_playing && type != FLAC__METADATA_TYPE_CUESHEET)
        return type == FLAC__METADATA_TYPE_PICTURE ? list_picture(content, metadata) : CUFLAC_OK;
    return type == FLAC__METADATA_TYPE_PADDING ? add_padding(content, &metadata->blocks, padding)
                                               : read_object(content, type, &metadata->blocks);
}

cuflac_status cf_flac_metadata_read(struct source *source, bool for_playing,
                                    struct flac_metadata *metadata)
{
    uint64_t start = source->position;
    const struct content all = {source, start + 2 * (uint64_t)MAX_METADATA_SIZE};
    FLAC__StreamMetadata *padding = NULL;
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
        TRY(read_block(content, (FLAC__MetadataType)(header[0] & 0x7F), for_playing, metadata,
                       &padding));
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
    cuflac_status status = read_object(content, FLAC__METADATA_TYPE_PICTURE, &metadata->blocks);
    if (ogg.fault && (status == CUFLAC_OK || status == CUFLAC_ERROR_INPUT))
        status = FAIL(file->error, CUFLAC_ERROR_INPUT, "the picture is damaged: %s", ogg.fault);
    if (status == CUFLAC_OK)
        picture->block = metadata->blocks.items[metadata->blocks.count - 1];
    cf_source_close(&ogg.stream);
    cf_source_close(&second);
    return status;
}

void cf_flac_metadata_clear(struct flac_metadata *metadata)
{
    cf_blocks_clear(&metadata->blocks);
    free(metadata->seek_table);
    free(metadata->pictures);
    *metadata = (struct flac_metadata){0};
}
