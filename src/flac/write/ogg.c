/* Ogg FLAC, through libogg. */
#include "flac/write/ogg.h"

#include "base/bytes.h"
#include "flac/read/ogg.h"
#include "flac/write/serialise.h"

#include <ogg/ogg.h>
#include <stdlib.h>
#include <string.h>

enum {
    END_OF_STREAM = 4, /* a page's flag */
    INFO_END = MARKER_SIZE + BLOCK_HEADER_SIZE + FLAC__STREAM_METADATA_STREAMINFO_LENGTH,
    MAX_FRAME_OVERHEAD = 64 /* headers and checksums, of the frame and its subframes */
};

struct ogg_writer {
    ogg_stream_state stream;
    struct sink *sink;
    uint32_t serial_number;
    int64_t samples, samples_written; /* in packets, and in pages */
    uint8_t page[MAX_PAGE_SIZE];
};

/* FNV-1a, kept positive for the programs that read a serial number as an int. */
static uint32_t hash(const uint8_t *data, size_t size)
{
    uint32_t state = 2166136261u;
    for (size_t i = 0; i < size; i++)
        state = (state ^ data[i]) * 16777619u;
    return state >> 1;
}

static cuflac_status add_packet(struct ogg_writer *writer, const uint8_t *data, size_t size,
                                int64_t granule, struct error *error)
{
    ogg_packet packet = {.packet = (uint8_t *)data, .bytes = (long)size, .granulepos = granule};
    return ogg_stream_packetin(&writer->stream, &packet) == 0 ? CUFLAC_OK : FAIL_MEMORY(error);
}

/* A live stream must not allocate. libogg's buffers never shrink, so this grows them in advance. */
static cuflac_status reserve(struct ogg_writer *writer, const FLAC__StreamMetadata_StreamInfo *info,
                             struct error *error)
{
    size_t frame = (size_t)info->max_blocksize * info->channels * (info->bits_per_sample + 1) / 8 +
                   MAX_FRAME_OVERHEAD;
    for (size_t size = 0; size < frame + MAX_PAGE_SIZE; size += MAX_PAGE_SIZE)
        TRY(add_packet(writer, writer->page, MAX_PAGE_SIZE, 0, error));
    return CUFLAC_OK;
}

cuflac_status cf_ogg_new(const struct header *header, int64_t serial_number, struct sink *sink,
                         struct ogg_writer **writer, struct error *error)
{
    struct ogg_writer *made = *writer = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->sink = sink;
    made->serial_number =
        serial_number == CUFLAC_AUTO ? hash(header->bytes, header->size) : (uint32_t)serial_number;
    if (ogg_stream_init(&made->stream, (int)made->serial_number) != 0)
        return FAIL_MEMORY(error);
    return reserve(made, &header->info.data.stream_info, error);
}

void cf_ogg_free(struct ogg_writer *writer)
{
    if (writer)
        ogg_stream_clear(&writer->stream);
    free(writer);
}

/*
 * A packet takes a length byte for each 255 of its own, and one more. A page ends with a packet, or
 * else after 255 length bytes. The last page may be empty.
 */
uint64_t cf_ogg_bound(uint64_t size, uint64_t packets)
{
    uint64_t lengths = size / 255 + packets, pages = packets + lengths / 255 + 1;
    return MAPPING_SIZE + size + lengths + pages * PAGE_HEADER_SIZE;
}

uint32_t cf_ogg_serial_number(const struct ogg_writer *writer)
{
    return writer->serial_number;
}

static cuflac_status write_page(struct ogg_writer *writer, const ogg_page *page, int32_t kind,
                                struct error *error)
{
    size_t head = (size_t)page->header_len, body = (size_t)page->body_len;
    memcpy(writer->page, page->header, head);
    memcpy(writer->page + head, page->body, body);
    /* The position is 0 in the header, and -1 on a page where no frame ends. */
    int64_t samples = ogg_page_granulepos(page) - writer->samples_written;
    if (samples < 0)
        samples = 0;
    writer->samples_written += samples;
    return sink_write(writer->sink, writer->page, head + body, kind, (uint32_t)samples, error);
}

/* `next_page` is libogg's call for the full pages, or its call for all. */
static cuflac_status write_pages(struct ogg_writer *writer,
                                 int (*next_page)(ogg_stream_state *, ogg_page *), int32_t kind,
                                 struct error *error)
{
    ogg_page page;
    while (next_page(&writer->stream, &page))
        TRY(write_page(writer, &page, kind, error));
    return CUFLAC_OK;
}

static cuflac_status write_header_packet(struct ogg_writer *writer, const uint8_t *data,
                                         size_t size, struct error *error)
{
    TRY(add_packet(writer, data, size, 0, error));
    return write_pages(writer, ogg_stream_flush, CUFLAC_DATA_METADATA, error);
}

cuflac_status cf_ogg_write_header(struct ogg_writer *writer, const struct header *header,
                                  size_t size, struct error *error)
{
    ogg_stream_reset(&writer->stream);
    size_t packets = header->blocks.count + (header->padding_size > 0);
    uint8_t first[MAPPING_SIZE + INFO_END] = {0x7F, 'F', 'L', 'A', 'C', 1, 0};
    store_be16(first + 7, packets <= UINT16_MAX ? (uint32_t)packets : 0); /* 0 is unknown */
    memcpy(first + MAPPING_SIZE, header->bytes, INFO_END);
    TRY(write_header_packet(writer, first, sizeof first, error));

    for (size_t at = INFO_END, length; at < size; at += length) {
        length = cf_serialised_size(header->bytes + at);
        TRY(write_header_packet(writer, header->bytes + at, length, error));
    }
    return CUFLAC_OK;
}

/* Writes full pages before adding the frame, so that the last frame's page can get the end mark. */
cuflac_status cf_ogg_write_frame(struct ogg_writer *writer, const uint8_t *data,
                                 struct frame_size frame, struct error *error)
{
    TRY(write_pages(writer, ogg_stream_pageout, CUFLAC_DATA_FRAME, error));
    writer->samples += frame.samples;
    return add_packet(writer, data, frame.bytes, writer->samples, error);
}

cuflac_status cf_ogg_flush(struct ogg_writer *writer, struct error *error)
{
    return write_pages(writer, ogg_stream_flush, CUFLAC_DATA_FRAME, error);
}

/* RFC 3533 allows a last page with nothing but the mark. libogg has no call that makes one. */
static cuflac_status write_empty_last_page(struct ogg_writer *writer, struct error *error)
{
    uint8_t head[PAGE_HEADER_SIZE] = {'O', 'g', 'g', 'S', 0, END_OF_STREAM};
    store_le64(head + 6, (uint64_t)writer->samples);
    store_le32(head + 14, writer->serial_number);
    store_le32(head + 18, (uint32_t)writer->stream.pageno);
    ogg_page page = {.header = head, .header_len = sizeof head, .body = head};
    ogg_page_checksum_set(&page);
    return write_page(writer, &page, CUFLAC_DATA_FRAME, error);
}

cuflac_status cf_ogg_finish(struct ogg_writer *writer, struct error *error)
{
    if (writer->samples_written == writer->samples)
        return write_empty_last_page(writer, error);
    writer->stream.e_o_s = 1;
    return cf_ogg_flush(writer, error);
}
