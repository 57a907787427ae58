/* The layout of each metadata block, as in section 8 of RFC 9639. */
#include "flac/write/serialise.h"

#include "base/bytes.h"

#include <string.h>

/* Where the next byte goes. With a null `start`, bytes are only counted. */
struct cursor {
    uint8_t *start;
    size_t size;
};

static void put_bytes(struct cursor *to, const void *data, size_t size)
{
    if (to->start && size > 0)
        memcpy(to->start + to->size, data, size);
    to->size += size;
}

static void put_zeros(struct cursor *to, size_t size)
{
    if (to->start)
        memset(to->start + to->size, 0, size);
    to->size += size;
}

static void put_number(struct cursor *to, uint64_t value, size_t size)
{
    uint8_t bytes[8];
    store_be64(bytes, value);
    put_bytes(to, bytes + sizeof bytes - size, size);
}

static void put_counted(struct cursor *to, const void *data, size_t size)
{
    put_number(to, size, 4);
    put_bytes(to, data, size);
}

static void put_stream_info(struct cursor *to, const FLAC__StreamMetadata_StreamInfo *info)
{
    put_number(to, info->min_blocksize, 2);
    put_number(to, info->max_blocksize, 2);
    put_number(to, info->min_framesize, 3);
    put_number(to, info->max_framesize, 3);
    uint64_t format =
        info->sample_rate << 8 | (info->channels - 1) << 5 | (info->bits_per_sample - 1);
    put_number(to, format << 36 | info->total_samples, 8);
    put_bytes(to, info->md5sum, sizeof info->md5sum);
}

static void put_seek_table(struct cursor *to, const FLAC__StreamMetadata_SeekTable *table)
{
    for (uint32_t i = 0; i < table->num_points; i++) {
        put_number(to, table->points[i].sample_number, 8);
        put_number(to, table->points[i].stream_offset, 8);
        put_number(to, table->points[i].frame_samples, 2);
    }
}

/* Vorbis comments alone are little-endian. */
static void put_vorbis_number(struct cursor *to, uint32_t value)
{
    uint8_t bytes[4];
    store_le32(bytes, value);
    put_bytes(to, bytes, sizeof bytes);
}

/* The vendor is whoever wrote the audio, so it is never the object's own. */
static void put_tags(struct cursor *to, const FLAC__StreamMetadata_VorbisComment *tags)
{
    static const char vendor[] = PACKAGE_STRING;
    put_vorbis_number(to, sizeof vendor - 1);
    put_bytes(to, vendor, sizeof vendor - 1);
    put_vorbis_number(to, tags->num_comments);
    for (uint32_t i = 0; i < tags->num_comments; i++) {
        put_vorbis_number(to, tags->comments[i].length);
        put_bytes(to, tags->comments[i].entry, tags->comments[i].length);
    }
}

static void put_track(struct cursor *to, const FLAC__StreamMetadata_CueSheet_Track *track)
{
    put_number(to, track->offset, 8);
    put_number(to, track->number, 1);
    put_bytes(to, track->isrc, sizeof track->isrc - 1);
    put_number(to, (track->type ? 0x80u : 0) | (track->pre_emphasis ? 0x40u : 0), 1);
    put_zeros(to, 13);
    put_number(to, track->num_indices, 1);
    for (uint32_t i = 0; i < track->num_indices; i++) {
        put_number(to, track->indices[i].offset, 8);
        put_number(to, track->indices[i].number, 1);
        put_zeros(to, 3);
    }
}

static void put_cue_sheet(struct cursor *to, const FLAC__StreamMetadata_CueSheet *sheet)
{
    put_bytes(to, sheet->media_catalog_number, sizeof sheet->media_catalog_number - 1);
    put_number(to, sheet->lead_in, 8);
    put_number(to, sheet->is_cd ? 0x80 : 0, 1);
    put_zeros(to, 258);
    put_number(to, sheet->num_tracks, 1);
    for (uint32_t i = 0; i < sheet->num_tracks; i++)
        put_track(to, &sheet->tracks[i]);
}

static void put_picture(struct cursor *to, const FLAC__StreamMetadata_Picture *picture)
{
    put_number(to, picture->type, 4);
    put_counted(to, picture->mime_type, strlen(picture->mime_type));
    put_counted(to, picture->description, strlen((const char *)picture->description));
    put_number(to, picture->width, 4);
    put_number(to, picture->height, 4);
    put_number(to, picture->depth, 4);
    put_number(to, picture->colors, 4);
    put_counted(to, picture->data, picture->data_length);
}

static void put_content(struct cursor *to, const FLAC__StreamMetadata *block)
{
    const FLAC__StreamMetadata_Application *application = &block->data.application;
    switch (block->type) {
    case FLAC__METADATA_TYPE_STREAMINFO:
        put_stream_info(to, &block->data.stream_info);
        break;
    case FLAC__METADATA_TYPE_PADDING:
        put_zeros(to, block->length);
        break;
    case FLAC__METADATA_TYPE_APPLICATION:
        put_bytes(to, application->id, sizeof application->id);
        put_bytes(to, application->data, block->length - sizeof application->id);
        break;
    case FLAC__METADATA_TYPE_SEEKTABLE:
        put_seek_table(to, &block->data.seek_table);
        break;
    case FLAC__METADATA_TYPE_VORBIS_COMMENT:
        put_tags(to, &block->data.vorbis_comment);
        break;
    case FLAC__METADATA_TYPE_CUESHEET:
        put_cue_sheet(to, &block->data.cue_sheet);
        break;
    case FLAC__METADATA_TYPE_PICTURE:
        put_picture(to, &block->data.picture);
        break;
    default:
        put_bytes(to, block->data.unknown.data, block->length);
    }
}

size_t cf_serialise_block(const FLAC__StreamMetadata *block, bool is_last, uint8_t *to)
{
    struct cursor cursor = {to, BLOCK_HEADER_SIZE};
    put_content(&cursor, block);
    if (to) {
        to[0] = (uint8_t)(block->type | (is_last ? 0x80u : 0));
        store_be24(to + 1, (uint32_t)(cursor.size - BLOCK_HEADER_SIZE));
    }
    return cursor.size;
}
