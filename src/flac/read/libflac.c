/* libFLAC's callbacks. It is given a STREAMINFO that is made here, and then only frames. */
#include "flac/read/libflac.h"

#include "base/bytes.h"
#include "codec/decode/framing.h"
#include "codec/pcm/convert.h"
#include "flac/write/header.h"

#include <FLAC/stream_decoder.h>
#include <stdlib.h>

enum {
    READ_SIZE = 16 << 10,
    MAX_WASTE = 32, /* failed attempts may read a MiB, and this many times the stream so far */
    MAX_SYNC_CODES = 8
};

static const char invalid[] = "a frame is missing or invalid";

/* One call into the decoder. */
struct attempt {
    uint64_t start;
    size_t sync_codes;    /* that it has read, counted only after too much waste */
    cuflac_status status; /* the first failure within a callback */
    struct libflac_frame frame;
};

struct libflac {
    struct source *source;
    struct pcm_format format;
    FLAC__StreamDecoder *decoder;
    uint8_t preface[STREAMINFO_END];
    struct view unread_preface;

    struct attempt attempt; /* the last */
    uint64_t cursor;        /* the offset of the next byte that libFLAC gets */
    uint64_t wasted;        /* bytes that it got for attempts that failed */
    uint8_t *pcm;
    size_t capacity;
};

static bool has_stopped(const struct attempt *attempt)
{
    return attempt->status != CUFLAC_OK || attempt->frame.fault;
}

/* ---- What libFLAC reads ---- */

static size_t count_sync_codes(struct view view)
{
    size_t count = 0;
    for (size_t at = 0; at + 1 < view.size; at++)
        count += load_be16(view.data + at) >> 1 == 0xFFF8 >> 1;
    return count;
}

/*
 * Junk can consist of frame headers, and from each of them libFLAC would read through all the
 * others. So once failed attempts have read too much, a frame is given up after a few sync codes.
 */
static cuflac_status supply(struct libflac *libflac, size_t size, struct view *view)
{
    struct attempt *attempt = &libflac->attempt;
    uint64_t used = libflac->cursor - attempt->start;
    bool is_wary = libflac->wasted > MAX_WASTE * attempt->start + (1 << 20);
    uint64_t most = is_wary ? used + LONGEST_HEADER : READ_SIZE;
    TRY(cf_source_view_some(libflac->source, libflac->cursor, (size_t)min_u64(size, most), view));
    libflac->cursor += view->size;
    /* A pipe keeps the whole frame in memory, to search it if it is bad. */
    if ((!libflac->source->seekable && used > MAX_LOOKAHEAD) ||
        attempt->sync_codes > MAX_SYNC_CODES)
        attempt->frame.fault = invalid;
    if (view->size == 0)
        attempt->frame.fault = "it is truncated";
    if (is_wary)
        attempt->sync_codes += count_sync_codes(*view);
    return CUFLAC_OK;
}

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *decoder, FLAC__byte *to,
                                             size_t *size, void *user)
{
    (void)decoder;
    struct libflac *libflac = user;
    struct view view = libflac->unread_preface;
    view.size = (size_t)min_u64(view.size, *size);
    libflac->unread_preface = view_after(libflac->unread_preface, view.size);
    if (view.size == 0 && !has_stopped(&libflac->attempt))
        libflac->attempt.status = supply(libflac, *size, &view);
    memcpy(to, view.data, view.size);
    *size = view.size;
    return has_stopped(&libflac->attempt) ? FLAC__STREAM_DECODER_READ_STATUS_ABORT
                                          : FLAC__STREAM_DECODER_READ_STATUS_CONTINUE;
}

static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder *decoder,
                                             FLAC__uint64 *offset, void *user)
{
    (void)decoder;
    const struct libflac *libflac = user;
    *offset = libflac->cursor;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

/* ---- What libFLAC gives ---- */

static void on_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                     void *user)
{
    (void)decoder;
    struct libflac *libflac = user;
    if (!has_stopped(&libflac->attempt))
        libflac->attempt.frame.fault =
            status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH
                ? "a frame fails its checksum"
                : invalid;
}

static cuflac_status take_frame(struct libflac *libflac, const FLAC__FrameHeader *header,
                                const FLAC__int32 *const *channels)
{
    struct libflac_frame *frame = &libflac->attempt.frame;
    if (frame->samples > 0) { /* libFLAC has made up silent frames for a gap in the numbers */
        frame->fault = "a frame is missing or out of order";
        return CUFLAC_OK;
    }
    frame->format =
        (struct pcm_format){header->channels, header->bits_per_sample, header->sample_rate};
    frame->number = header->number.sample_number;
    frame->samples = header->blocksize;
    if (!same_format(&frame->format, &libflac->format))
        return CUFLAC_OK;

    size_t size = frame->samples * pcm_stride(&frame->format);
    if (size > libflac->capacity) {
        uint8_t *grown = realloc(libflac->pcm, size);
        if (!grown)
            return FAIL_MEMORY(libflac->source->error);
        libflac->pcm = grown;
        libflac->capacity = size;
    }
    frame->pcm = libflac->pcm;
    /* A frame can code a sample beyond its depth, and still have a good checksum. */
    struct pushed planes = {(const void *const *)channels, true, CUFLAC_S32};
    if (!cf_convert(&planes, 0, frame->samples, &frame->format, libflac->pcm))
        frame->fault = "a frame overflows its depth";
    return CUFLAC_OK;
}

static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder *decoder,
                                               const FLAC__Frame *frame,
                                               const FLAC__int32 *const *channels, void *user)
{
    (void)decoder;
    struct libflac *libflac = user;
    if (!has_stopped(&libflac->attempt))
        libflac->attempt.status = take_frame(libflac, &frame->header, channels);
    /* Damage needs no abort, since libFLAC stops after this frame or at its next read. */
    return libflac->attempt.status == CUFLAC_OK ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
                                                : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
}

/* ---- The calls ---- */

/* Has libFLAC forget its last frame and what it has read ahead, and go on at `offset`. */
static bool restart(struct libflac *libflac, uint64_t offset)
{
    libflac->cursor = offset;
    libflac->unread_preface = (struct view){libflac->preface, STREAMINFO_END};
    return FLAC__stream_decoder_reset(libflac->decoder) &&
           FLAC__stream_decoder_process_until_end_of_metadata(libflac->decoder);
}

cuflac_status cf_libflac_decode(struct libflac *libflac, uint64_t offset,
                                struct libflac_frame *frame)
{
    struct attempt *attempt = &libflac->attempt;
    bool goes_on = !attempt->frame.fault && attempt->frame.end == offset && offset > 0;
    if (offset < attempt->start)
        libflac->wasted = 0;
    *attempt = (struct attempt){.start = offset};
    TRY(cf_source_seek(libflac->source, offset));
    if (!goes_on && !restart(libflac, offset))
        return FAIL_MEMORY(libflac->source->error);

    bool succeeded = FLAC__stream_decoder_process_single(libflac->decoder);
    TRY(attempt->status);
    if (FLAC__stream_decoder_get_state(libflac->decoder) ==
        FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(libflac->source->error);
    if (!attempt->frame.fault &&
        !(succeeded && attempt->frame.samples > 0 &&
          FLAC__stream_decoder_get_decode_position(libflac->decoder, &attempt->frame.end)))
        attempt->frame.fault = invalid;
    if (attempt->frame.fault)
        libflac->wasted += libflac->cursor - offset;
    *frame = attempt->frame;
    return CUFLAC_OK;
}

cuflac_status cf_libflac_new(struct source *source, const struct stream_layout *layout,
                             struct libflac **made)
{
    struct libflac *libflac = *made = malloc(sizeof *libflac);
    if (!libflac)
        return FAIL_MEMORY(source->error);
    *libflac = (struct libflac){.source = source,
                                .format = layout->format,
                                .decoder = FLAC__stream_decoder_new(),
                                .preface = {'f', 'L', 'a', 'C', 0x80, 0, 0, STREAMINFO_LENGTH}};
    FLAC__StreamMetadata_StreamInfo info = {.min_blocksize = layout->min_block,
                                            .max_blocksize = layout->max_block,
                                            .sample_rate = layout->format.rate,
                                            .channels = layout->format.channels,
                                            .bits_per_sample = layout->format.depth};
    cf_serialise_stream_info(&info, libflac->preface + FLAC_MARKER_SIZE + BLOCK_HEADER_SIZE);
    if (!libflac->decoder || FLAC__stream_decoder_init_stream(
                                 libflac->decoder, on_read, NULL, on_tell, NULL, NULL, on_frame,
                                 NULL, on_error, libflac) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return FAIL_MEMORY(source->error);
    return CUFLAC_OK;
}

void cf_libflac_free(struct libflac *libflac)
{
    if (!libflac)
        return;
    if (libflac->decoder)
        FLAC__stream_decoder_delete(libflac->decoder);
    free(libflac->pcm);
    free(libflac);
}
