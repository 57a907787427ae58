/* Writes libFLAC's header and cuflac's frames as native or Ogg FLAC, and completes the header. */
#include "output.h"

#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAST_BLOCK = 0x80, /* in a block's first byte, beside its type */
    OGG_MAPPING_SIZE = 9
};

/* The fields of STREAMINFO that are known only at the end, by their place in the stream. */
static const struct range {
    uint8_t at, size;
} md5 = {INFO_AT + 18, 16}, length = {INFO_AT + 13, 5}, frame_sizes = {INFO_AT + 4, 6};

/* ---- The program's callbacks, or its file ---- */

static bool put(struct output *output, const uint8_t *data, size_t size, uint32_t samples,
                uint32_t frame)
{
    const struct client *client = &output->client;
    output->position += size;
    output->bytes += size;
    if (client->file)
        return fwrite(data, 1, size, client->file) == size;
    return client->write(output->encoder, data, size, samples, frame, client->data) ==
           FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

/* Updates the position. If the program cannot tell it, it stays the number of bytes written. */
static FLAC__StreamEncoderTellStatus tell(struct output *output)
{
    const struct client *client = &output->client;
    FLAC__StreamEncoderTellStatus status = FLAC__STREAM_ENCODER_TELL_STATUS_UNSUPPORTED;
    FLAC__uint64 position = 0;
    off_t offset = client->file && client->file != stdout ? ftello(client->file) : -1;
    if (client->tell) {
        status = client->tell(output->encoder, &position, client->data);
    } else if (offset >= 0) {
        status = FLAC__STREAM_ENCODER_TELL_STATUS_OK;
        position = (FLAC__uint64)offset;
    }
    if (status == FLAC__STREAM_ENCODER_TELL_STATUS_OK)
        output->position = position;
    return status;
}

static FLAC__StreamEncoderSeekStatus seek(struct output *output, uint64_t position)
{
    const struct client *client = &output->client;
    if (client->seek)
        return client->seek(output->encoder, position, client->data);
    if (!client->file || client->file == stdout || ftello(client->file) < 0)
        return FLAC__STREAM_ENCODER_SEEK_STATUS_UNSUPPORTED;
    return fseeko(client->file, (off_t)position, SEEK_SET) ? FLAC__STREAM_ENCODER_SEEK_STATUS_ERROR
                                                           : FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
}

bool output_can_seek(struct output *output)
{
    return (output->client.seek || output->client.file) &&
           tell(output) == FLAC__STREAM_ENCODER_TELL_STATUS_OK &&
           seek(output, output->position) == FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
}

bool output_close(struct output *output)
{
    FILE *file = output->client.file;
    output->client.file = NULL;
    ogg_stream_clear(&output->ogg);
    return !file || (file == stdout ? fflush(file) : fclose(file)) == 0;
}

/* ---- Blocks and frames ---- */

/* Writes an Ogg packet. One with no samples is a metadata block, and ends its page. */
static bool put_packet(struct output *output, const uint8_t *data, size_t size, uint32_t samples,
                       bool is_last)
{
    ogg_packet packet = {.packet = (uint8_t *)data,
                         .bytes = (long)size,
                         .e_o_s = is_last,
                         .granulepos = samples ? (ogg_int64_t)(output->samples + samples) : 0};
    if (ogg_stream_packetin(&output->ogg, &packet))
        return false;
    ogg_page page;
    while ((samples ? ogg_stream_pageout : ogg_stream_flush)(&output->ogg, &page)) {
        /* The granule position is 0 in the header, and -1 on a page where no frame ends. */
        int64_t ended = ogg_page_granulepos(&page) - output->paged_samples;
        uint32_t count = ended > 0 ? (uint32_t)ended : 0;
        output->paged_samples += count;
        if (!put(output, page.header, (size_t)page.header_len, 0, output->frames) ||
            !put(output, page.body, (size_t)page.body_len, count, output->frames))
            return false;
    }
    return true;
}

static bool put_first_page(struct output *output)
{
    uint8_t packet[OGG_MAPPING_SIZE + START_SIZE] = {0x7F, 'F', 'L', 'A', 'C', 1, 0};
    store_be16(packet + OGG_MAPPING_SIZE - 2, output->ogg_headers);
    memcpy(packet + OGG_MAPPING_SIZE, output->start, START_SIZE);
    ogg_stream_clear(&output->ogg);
    return ogg_stream_init(&output->ogg, output->serial_number) == 0 &&
           put_packet(output, packet, sizeof packet, 0, false);
}

static size_t block_size(const uint8_t *block)
{
    return BLOCK_HEADER_SIZE + load_be24(block + 1);
}

static int block_type(const uint8_t *block)
{
    return *block & ~LAST_BLOCK;
}

/* Puts cuflac's shorter vendor string in a VORBIS_COMMENT block. Returns the block's new start. */
static uint8_t *change_vendor(uint8_t *block)
{
    char vendor[32];
    uint32_t size = (uint32_t)snprintf(vendor, sizeof vendor, "cuflac %s", CUFLAC(version)());
    uint32_t old_size = load_le32(block + BLOCK_HEADER_SIZE);
    if (size > old_size)
        return block;
    uint32_t header = load_be32(block) - (old_size - size);
    block += old_size - size;
    store_be32(block, header);
    store_le32(block + BLOCK_HEADER_SIZE, size);
    memcpy(block + BLOCK_HEADER_SIZE + sizeof size, vendor, size);
    return block;
}

static bool put_block(struct output *output, uint8_t *block)
{
    if (tell(output) == FLAC__STREAM_ENCODER_TELL_STATUS_ERROR)
        return false;
    if (block_type(block) == FLAC__METADATA_TYPE_VORBIS_COMMENT)
        block = change_vendor(block);
    if (block_type(block) == FLAC__METADATA_TYPE_SEEKTABLE)
        output->table_at = output->position + BLOCK_HEADER_SIZE;
    return output->client.ogg ? put_packet(output, block, block_size(block), 0, false)
                              : put(output, block, block_size(block), 0, 0);
}

/* In Ogg the tags must come first. The seek table is left out, as its offsets would be wrong. */
static bool put_ogg_header(struct output *output, uint8_t *blocks, const uint8_t *end)
{
    uint8_t **order = calloc((size_t)(end - blocks) / BLOCK_HEADER_SIZE + 1, sizeof *order);
    size_t count = 1;
    for (uint8_t *block = blocks; order && block < end; block += block_size(block)) {
        *block = (uint8_t)block_type(block);
        if (*block != FLAC__METADATA_TYPE_SEEKTABLE)
            order[*block == FLAC__METADATA_TYPE_VORBIS_COMMENT ? 0 : count++] = block;
    }
    output->seek_table = NULL;
    output->ogg_headers = count <= UINT16_MAX ? (uint16_t)count : 0;
    bool ok = order && order[0] && put_first_page(output);
    for (size_t i = 0; ok && i < count; i++) {
        *order[i] |= i + 1 == count ? LAST_BLOCK : 0;
        ok = put_block(output, order[i]);
    }
    free(order);
    return ok;
}

static bool put_native_header(struct output *output, uint8_t *header, const uint8_t *end)
{
    bool ok = put(output, header, MARKER_SIZE, 0, 0);
    for (uint8_t *block = header + MARKER_SIZE, *next; ok && block < end; block = next) {
        next = block + block_size(block);
        ok = put_block(output, block);
    }
    return ok;
}

bool output_header(struct output *output, uint8_t *header, size_t size)
{
    memcpy(output->start, header, START_SIZE);
    if (tell(output) == FLAC__STREAM_ENCODER_TELL_STATUS_ERROR)
        return false;
    output->start_at = output->position;
    return output->client.ogg ? put_ogg_header(output, header + START_SIZE, header + size)
                              : put_native_header(output, header, header + size);
}

/* Makes each point of the template that lies within this frame point to the frame. */
static void fill_seek_points(struct output *output, uint32_t samples)
{
    const FLAC__StreamMetadata_SeekTable *table = output->seek_table;
    FLAC__StreamMetadata_SeekPoint point = {output->samples, output->position - output->audio_at,
                                            samples};
    while (table && output->next_point < table->num_points &&
           table->points[output->next_point].sample_number < output->samples + samples)
        table->points[output->next_point++] = point;
}

static void report_progress(const struct output *output)
{
    const FLAC__StreamEncoder *encoder = output->encoder;
    uint64_t block = REAL(get_blocksize)(encoder);
    uint64_t estimate = (REAL(get_total_samples_estimate)(encoder) + block - 1) / block;
    output->client.progress(encoder, output->bytes, output->samples, output->frames,
                            (uint32_t)estimate, output->client.data);
}

bool output_frame(struct output *output, const uint8_t *frame, size_t size, uint32_t samples,
                  bool is_last)
{
    if (tell(output) == FLAC__STREAM_ENCODER_TELL_STATUS_ERROR)
        return false;
    if (output->frames == 0)
        output->audio_at = output->position;
    fill_seek_points(output, samples);
    if (!(output->client.ogg ? put_packet(output, frame, size, samples, is_last)
                             : put(output, frame, size, samples, output->frames)))
        return false;
    output->samples += samples;
    output->frames++;
    if (output->client.progress)
        report_progress(output);
    return true;
}

/* ---- Completing the header ---- */

static bool rewrite(struct output *output, struct range range)
{
    return seek(output, output->start_at + range.at) == FLAC__STREAM_ENCODER_SEEK_STATUS_OK &&
           put(output, output->start + range.at, range.size, 0, 0);
}

static bool rewrite_seek_table(struct output *output)
{
    FLAC__StreamMetadata_SeekTable *table = output->seek_table;
    if (!table || table->num_points == 0)
        return true;
    for (uint32_t i = output->next_point; i < table->num_points; i++)
        table->points[i] = (FLAC__StreamMetadata_SeekPoint){.sample_number = UINT64_MAX};
    SYMBOL(libflac, FLAC__format_seektable_sort)(table);

    bool ok = seek(output, output->table_at) == FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
    for (uint32_t i = 0; ok && i < table->num_points; i++) {
        uint8_t point[FLAC__STREAM_METADATA_SEEKPOINT_LENGTH];
        store_be64(point, table->points[i].sample_number);
        store_be64(point + 8, table->points[i].stream_offset);
        store_be16(point + 16, table->points[i].frame_samples);
        ok = put(output, point, sizeof point, 0, 0);
    }
    return ok;
}

/* The writes are those of libFLAC, in its order, since programs may depend on them. */
static bool rewrite_header(struct output *output)
{
    bool ogg = output->client.ogg;
    FLAC__StreamEncoderSeekStatus status = seek(output, output->start_at + (ogg ? 0 : md5.at));
    if (status != FLAC__STREAM_ENCODER_SEEK_STATUS_OK)
        return status == FLAC__STREAM_ENCODER_SEEK_STATUS_UNSUPPORTED;
    if (ogg)
        return put_first_page(output);
    return put(output, output->start + md5.at, md5.size, 0, 0) && rewrite(output, length) &&
           rewrite(output, frame_sizes) && rewrite_seek_table(output);
}

static void report_stream_info(const struct output *output)
{
    const FLAC__StreamEncoder *encoder = output->encoder;
    FLAC__StreamMetadata block = {
        .type = FLAC__METADATA_TYPE_STREAMINFO,
        .length = FLAC__STREAM_METADATA_STREAMINFO_LENGTH,
        .data.stream_info = {
            .min_blocksize = REAL(get_blocksize)(encoder),
            .max_blocksize = REAL(get_blocksize)(encoder),
            .min_framesize = load_be24(output->start + frame_sizes.at),
            .max_framesize = load_be24(output->start + frame_sizes.at + 3),
            .sample_rate = REAL(get_sample_rate)(encoder),
            .channels = REAL(get_channels)(encoder),
            .bits_per_sample = REAL(get_bits_per_sample)(encoder),
            .total_samples = output->samples,
        }};
    memcpy(block.data.stream_info.md5sum, output->start + md5.at, md5.size);
    output->client.metadata(encoder, &block, output->client.data);
}

bool output_complete(struct output *output)
{
    bool ok = rewrite_header(output);
    if (output->client.metadata)
        report_stream_info(output);
    return ok;
}
