/*
 * Each block and each frame is one write, or in Ogg one packet (section 10.1 of RFC 9639). Pages
 * are put together here, because libogg allocates as it goes and cannot make an empty last page.
 */
#include "flac/write/muxer.h"

#include "flac/read/ogg.h"

#include <ogg/ogg.h>
#include <stdlib.h>

enum {
    /* A packet is cut into segments of this size, and a shorter one ends it. */
    FULL_SEGMENT = 255,
    MAX_SEGMENTS = 255,
    BODY_OFFSET = PAGE_HEADER_SIZE + MAX_SEGMENTS,

    /* As in libogg, a page is full once it has this many packets and more than this many bytes. */
    PAGE_PACKETS = 4,
    PAGE_BYTES = 4096,

    /* A page's flags. */
    CONTINUES_PACKET = 1,
    STARTS_STREAM = 2,
    ENDS_STREAM = 4
};

struct page {
    uint32_t number;
    uint8_t flags;
    uint64_t first_sample;
    uint32_t packets, samples; /* that end on this page */
    size_t segments, size;
    uint8_t lengths[MAX_SEGMENTS];
    uint8_t bytes[MAX_PAGE_SIZE]; /* the body is at BODY_OFFSET, and the header just before it */
};

/* ---- The callbacks ---- */

static cuflac_status write_bytes(struct muxer *muxer, const uint8_t *data, size_t size,
                                 int32_t kind, uint32_t samples, struct error *error)
{
    if (muxer->sink.write(muxer->sink.user, data, size, kind, samples) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the write callback failed");
    muxer->position += size;
    muxer->size = max_u64(muxer->size, muxer->position);
    return CUFLAC_OK;
}

static cuflac_status seek_to(struct muxer *muxer, uint64_t position, struct error *error)
{
    if (muxer->sink.seek(muxer->sink.user, muxer->origin + position) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the seek callback failed");
    muxer->position = position;
    return CUFLAC_OK;
}

/* ---- Ogg ---- */

static void start_page(struct page *page, uint32_t number, uint8_t flags, uint64_t first_sample)
{
    memset(page, 0, offsetof(struct page, lengths));
    page->number = number;
    page->flags = flags;
    page->first_sample = first_sample;
}

static cuflac_status write_page(struct muxer *muxer, int32_t kind, struct error *error)
{
    struct page *page = muxer->page;
    size_t header_size = PAGE_HEADER_SIZE + page->segments, size = header_size + page->size;
    uint8_t *body = page->bytes + BODY_OFFSET, *header = body - header_size;
    uint32_t samples = page->samples;
    bool ends_no_packet = page->segments > 0 && page->packets == 0;
    memcpy(header, "OggS", 5); /* the null is the format's version */
    header[5] = page->flags;
    store_le64(header + 6, ends_no_packet ? UINT64_MAX : page->first_sample + samples);
    store_le32(header + 14, muxer->serial_number);
    store_le32(header + 18, page->number);
    header[26] = (uint8_t)page->segments;
    memcpy(header + PAGE_HEADER_SIZE, page->lengths, page->segments);
    ogg_page_checksum_set(&(ogg_page){header, (long)header_size, body, (long)page->size});

    bool cuts_packet = page->segments > 0 && page->lengths[page->segments - 1] == FULL_SEGMENT;
    start_page(page, page->number + 1, cuts_packet ? CONTINUES_PACKET : 0,
               page->first_sample + samples);
    return write_bytes(muxer, header, size, kind, samples, error);
}

/* A full page is written only when more follows, so that the last one can mark the stream's end. */
static cuflac_status add_packet(struct muxer *muxer, struct view rest, int32_t kind,
                                uint32_t samples, struct error *error)
{
    struct page *page = muxer->page;
    if (page->packets >= PAGE_PACKETS && page->size > PAGE_BYTES)
        TRY(write_page(muxer, kind, error));
    struct view segment;
    do {
        if (page->segments == MAX_SEGMENTS)
            TRY(write_page(muxer, kind, error));
        segment = view_take(&rest, FULL_SEGMENT);
        memcpy(page->bytes + BODY_OFFSET + page->size, segment.data, segment.size);
        page->lengths[page->segments++] = (uint8_t)segment.size;
        page->size += segment.size;
    } while (segment.size == FULL_SEGMENT);
    page->packets++;
    page->samples += samples;
    return CUFLAC_OK;
}

/*
 * The default serial number is a hash of the header (FNV-1a), so a stream always gets the same one
 * and the tracks of a chain get different ones. It stays positive for programs that use an int.
 */
static uint32_t choose_serial_number(const struct header *header, int64_t setting)
{
    uint32_t hash = 2166136261u;
    for (size_t i = 0; setting == CUFLAC_AUTO && i < header->size; i++)
        hash = (hash ^ header->bytes[i]) * 16777619u;
    return setting == CUFLAC_AUTO ? hash >> 1 : (uint32_t)setting;
}

/* ---- The stream ---- */

/* Writes a block or a frame. In Ogg, each block ends its page. */
static cuflac_status write_packet(struct muxer *muxer, const uint8_t *data, size_t size,
                                  int32_t kind, uint32_t samples, struct error *error)
{
    if (!muxer->page)
        return write_bytes(muxer, data, size, kind, samples, error);
    TRY(add_packet(muxer, (struct view){data, size}, kind, samples, error));
    bool ends_page = kind == CUFLAC_DATA_METADATA || muxer->page_for_each_frame;
    return ends_page ? write_page(muxer, kind, error) : CUFLAC_OK;
}

/* Ogg's first packet has the count of the header's other packets, the marker and STREAMINFO. */
static cuflac_status write_first_packet(struct muxer *muxer, struct error *error)
{
    size_t others = muxer->header.blocks.count + (muxer->header.padding_size > 0);
    uint8_t packet[MAPPING_SIZE + STREAMINFO_END] = {0x7F, 'F', 'L', 'A', 'C', 1, 0};
    store_be16(packet + 7, others <= UINT16_MAX ? (uint32_t)others : 0); /* 0 is unknown */
    memcpy(packet + MAPPING_SIZE, muxer->header.bytes, STREAMINFO_END);
    start_page(muxer->page, 0, STARTS_STREAM, 0);
    return write_packet(muxer, packet, sizeof packet, CUFLAC_DATA_METADATA, 0, error);
}

/* Writes the first `size` bytes of the header, which end with a block. */
static cuflac_status write_header(struct muxer *muxer, size_t size, struct error *error)
{
    const uint8_t *bytes = muxer->header.bytes;
    if (muxer->sink.takes_many)
        return write_bytes(muxer, bytes, size, CUFLAC_DATA_METADATA, 0, error);
    TRY(muxer->page ? write_first_packet(muxer, error)
                    : write_bytes(muxer, bytes, FLAC_MARKER_SIZE, CUFLAC_DATA_MARKER, 0, error));
    for (size_t at = muxer->page ? STREAMINFO_END : FLAC_MARKER_SIZE, length; at < size;
         at += length) {
        length = BLOCK_HEADER_SIZE + (size_t)load_be24(bytes + at + 1);
        TRY(write_packet(muxer, bytes + at, length, CUFLAC_DATA_METADATA, 0, error));
    }
    return CUFLAC_OK;
}

cuflac_status cf_muxer_bound(const struct muxer_options *options, uint64_t frames, uint64_t bytes,
                             uint64_t *bound, struct error *error)
{
    struct header header = {0};
    cuflac_status status = cf_header_build(&header, options, error);
    *bound = header.size + bytes;
    if (options->stream->ogg) {
        /* A page ends with a packet or with its last segment, and the last one may be empty. */
        uint64_t packets = header.blocks.count + 2 + frames; /* 2 for STREAMINFO and padding */
        uint64_t segments = *bound / FULL_SEGMENT + packets;
        uint64_t pages = packets + segments / MAX_SEGMENTS + 1;
        *bound += MAPPING_SIZE + segments + pages * PAGE_HEADER_SIZE;
    }
    cf_header_clear(&header);
    return status;
}

cuflac_status cf_muxer_start(struct muxer *muxer, const struct muxer_options *options,
                             struct error *error)
{
    const struct sink *sink = &options->sink;
    muxer->sink = *sink;
    TRY(cf_header_build(&muxer->header, options, error));
    if (options->stream->ogg) {
        muxer->page = malloc(sizeof *muxer->page);
        if (!muxer->page)
            return FAIL_MEMORY(error);
        muxer->serial_number = choose_serial_number(&muxer->header, options->stream->serial_number);
        muxer->page_for_each_frame = options->page_for_each_frame;
        muxer->sink.takes_many = false;
    }
    if (sink->seek && sink->tell && sink->tell(sink->user, &muxer->origin) != 0)
        return FAIL(error, CUFLAC_ERROR_CALLBACK, "the tell callback failed");
    return write_header(muxer, muxer->header.size, error);
}

void cf_muxer_clear(struct muxer *muxer)
{
    free(muxer->page);
    cf_header_clear(&muxer->header);
    *muxer = (struct muxer){0};
}

cuflac_status cf_muxer_write(struct muxer *muxer, const struct frame_run *run, struct error *error)
{
    uint64_t before = muxer->header.samples;
    cf_header_add_frames(&muxer->header, run);
    if (muxer->sink.takes_many)
        return write_bytes(muxer, run->data, run->size, CUFLAC_DATA_FRAME,
                           (uint32_t)(muxer->header.samples - before), error);

    const uint8_t *data = run->data;
    for (const struct frame_size *frame = run->frames; frame < run->frames + run->count; frame++) {
        TRY(write_packet(muxer, data, frame->bytes, CUFLAC_DATA_FRAME, frame->samples, error));
        data += frame->bytes;
    }
    return CUFLAC_OK;
}

cuflac_status cf_muxer_flush(struct muxer *muxer, struct error *error)
{
    bool holds_frames = muxer->page && muxer->page->segments > 0;
    return holds_frames ? write_page(muxer, CUFLAC_DATA_FRAME, error) : CUFLAC_OK;
}

cuflac_status cf_muxer_finish(struct muxer *muxer, const uint8_t md5[16], struct error *error)
{
    if (muxer->page) { /* RFC 3533 allows this page to be empty */
        muxer->page->flags |= ENDS_STREAM;
        TRY(write_page(muxer, CUFLAC_DATA_FRAME, error));
    }
    if (!muxer->sink.seek)
        return CUFLAC_OK;
    size_t changed = cf_header_complete(&muxer->header, md5);
    TRY(seek_to(muxer, 0, error));
    TRY(write_header(muxer, changed, error));
    return seek_to(muxer, muxer->size, error);
}
