/*
 * The pipeline decodes the frames for as long as they are sound. libFLAC takes over from there, one
 * frame at a time, from an offset that is chosen here. Its own ways around damage are not used: it
 * fills only short holes, and loses good frames next to them.
 */
#include "flac/read/reader.h"

#include "base/bytes.h"
#include "pipeline/decoding.h"

#include <FLAC/stream_decoder.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_METADATA_SIZE = 128 << 20,
    MAX_BLOCKS = 65536,
    READ_AHEAD = 32 << 10,
    MAX_FRAME_HEADER_SIZE = 16,
    SCAN_SIZE = 4096,
    MAX_REREADING = 32, /* times the bytes so far, beyond a first MiB */
    MAX_SYNC_CODES = 8,
    PIPE_SPANS = 8 /* to read ahead: a pipe holds their bytes too, in case libFLAC needs them */
};

/* What came of one call into the decoder. */
struct attempt {
    const char *fault; /* the first damage that it met, or null */
    bool is_trial;     /* at a sync code that may be no frame, so it reads only a little at first */
    size_t sync_codes; /* in what it has read, while those are counted */
    size_t frames;
    FLAC__FrameHeader frame; /* the last, whose samples are in `pcm` */
};

struct flac_reader {
    struct flac_reader_options options;
    struct source *source;
    FLAC__StreamDecoder *decoder;
    cuflac_status status; /* the first failure within a callback */
    struct attempt attempt;

    /* Offsets in the source. */
    uint64_t start;      /* of the stream */
    uint64_t next_frame; /* where the last good frame ended */
    uint64_t cursor;     /* of the next byte that a decoder gets */
    uint64_t supplied;   /* bytes that libFLAC has got, each time that it got them */

    struct flac_metadata *metadata; /* null once it has been read */
    FLAC__StreamMetadata *padding;  /* among its blocks, or null */
    size_t block_count;
    struct pcm_format format;
    uint64_t total; /* the stated length, or 0 */
    struct stream_layout layout;

    bool tried_pipeline;
    struct stream *stream; /* while the pipeline decodes */
    bool checks_md5;
    struct md5 md5;
    uint8_t stated_md5[16];

    bool ended;
    uint64_t decoded;     /* samples so far, silence included */
    uint64_t next_number; /* of the next frame's first sample, once any are decoded */
    uint64_t silence;     /* samples of a hole, still to be given before those in `pcm` */
    const uint8_t *pcm;   /* of which `taken` bytes are gone */
    size_t size, taken;
    uint8_t *buffer; /* for libFLAC's frame */
    size_t capacity;
};

static cuflac_status damage(struct flac_reader *reader, const char *what)
{
    char text[128];
    snprintf(text, sizeof text, "%s at sample %" PRIu64, what, reader->decoded);
    return report_damage(reader->options.damage, text, reader->source->error);
}

/* ---- libFLAC's view of the source ---- */

static cuflac_status refuse_metadata(struct flac_reader *reader, const char *what)
{
    return FAIL(reader->source->error, CUFLAC_ERROR_INPUT, "the file is damaged: its metadata %s",
                what);
}

/* The offset of the first sync code, or else the view's size. */
static size_t find_sync_code(struct view view)
{
    for (size_t at = 0; at + 1 < view.size; at++)
        if (load_be16(view.data + at) >> 1 == 0xFFF8 >> 1)
            return at;
    return view.size;
}

static size_t count_sync_codes(struct view view)
{
    size_t count = 0;
    for (size_t at; (at = find_sync_code(view)) < view.size; view = view_after(view, at + 2))
        count++;
    return count;
}

/*
 * Junk can be all frame headers, each of which has libFLAC read through all the others. Once that
 * has cost too much, a frame is given up as soon as it has run over a few sync codes.
 */
static bool has_reread_too_much(const struct flac_reader *reader)
{
    return !reader->metadata && reader->options.damage->count > 0 &&
           reader->supplied > MAX_REREADING * reader->next_frame + (1 << 20);
}

static cuflac_status supply(struct flac_reader *reader, uint8_t *to, size_t *size)
{
    uint64_t used = reader->cursor - reader->next_frame;
    if (reader->metadata && used > MAX_METADATA_SIZE)
        return refuse_metadata(reader, "is over the limit of 128 MiB");
    bool is_wary = has_reread_too_much(reader);
    if (reader->attempt.is_trial || is_wary)
        *size = (size_t)min_u64(*size, used + MAX_FRAME_HEADER_SIZE);
    struct view view;
    TRY(cf_source_view(reader->source, reader->cursor, *size, &view));
    memcpy(to, view.data, view.size);
    reader->cursor += view.size;
    reader->supplied += view.size;
    *size = view.size;
    /* A pipe holds all of a frame in memory, in case it is a bad one. */
    if ((!reader->metadata && !reader->source->seekable && used > MAX_LOOKAHEAD) ||
        reader->attempt.sync_codes > MAX_SYNC_CODES)
        reader->attempt.fault = "a frame is missing or invalid";
    if (is_wary)
        reader->attempt.sync_codes += count_sync_codes(view);
    return CUFLAC_OK;
}

static bool has_stopped(const struct flac_reader *reader)
{
    return reader->status != CUFLAC_OK || reader->attempt.fault;
}

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *decoder, FLAC__byte *to,
                                             size_t *size, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (!has_stopped(reader))
        reader->status = supply(reader, to, size);
    return has_stopped(reader) ? FLAC__STREAM_DECODER_READ_STATUS_ABORT
           : *size > 0         ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                               : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderSeekStatus on_seek(const FLAC__StreamDecoder *decoder,
                                             FLAC__uint64 offset, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (!reader->source->seekable || has_stopped(reader))
        return FLAC__STREAM_DECODER_SEEK_STATUS_UNSUPPORTED;
    reader->cursor = reader->start + min_u64(offset, reader->source->size);
    return FLAC__STREAM_DECODER_SEEK_STATUS_OK;
}

static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder *decoder,
                                             FLAC__uint64 *offset, void *user)
{
    (void)decoder;
    const struct flac_reader *reader = user;
    *offset = reader->cursor - reader->start;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

/* Asked only in a seek, so only of a file. */
static FLAC__StreamDecoderLengthStatus on_length(const FLAC__StreamDecoder *decoder,
                                                 FLAC__uint64 *length, void *user)
{
    (void)decoder;
    const struct flac_reader *reader = user;
    *length = reader->source->size - reader->start;
    return FLAC__STREAM_DECODER_LENGTH_STATUS_OK;
}

/* The read callback reports the end. */
static FLAC__bool on_eof(const FLAC__StreamDecoder *decoder, void *user)
{
    (void)decoder;
    (void)user;
    return false;
}

static void on_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                     void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (!has_stopped(reader))
        reader->attempt.fault = status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH
                                    ? "a frame fails its checksum"
                                    : "a frame is missing or invalid";
}

/* After a call into the decoder. If it met no damage, `next_frame` moves to where it has got to. */
static cuflac_status end_call(struct flac_reader *reader, bool succeeded)
{
    TRY(reader->status);
    if (FLAC__stream_decoder_get_state(reader->decoder) ==
        FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(reader->source->error);
    uint64_t offset;
    if (reader->attempt.fault)
        return CUFLAC_OK;
    if (succeeded && FLAC__stream_decoder_get_decode_position(reader->decoder, &offset))
        reader->next_frame = reader->start + offset;
    else
        reader->attempt.fault = "it is truncated";
    return CUFLAC_OK;
}

/* ---- Metadata ---- */

static cuflac_status take_block(struct flac_reader *reader, const FLAC__StreamMetadata *block)
{
    struct error *error = reader->source->error;
    if (++reader->block_count > MAX_BLOCKS)
        return refuse_metadata(reader, "has more than 65536 blocks");
    if (block->type == FLAC__METADATA_TYPE_STREAMINFO) {
        if (reader->format.channels > 0)
            return refuse_metadata(reader, "has two STREAMINFO blocks");
        const FLAC__StreamMetadata_StreamInfo *info = &block->data.stream_info;
        reader->format = reader->metadata->format =
            (struct pcm_format){info->channels, info->bits_per_sample, info->sample_rate};
        reader->total = info->total_samples;
        reader->layout =
            (struct stream_layout){reader->format, info->min_blocksize, info->max_blocksize};
        reader->checks_md5 = !view_is_null((struct view){info->md5sum, sizeof info->md5sum});
        memcpy(reader->stated_md5, info->md5sum, sizeof info->md5sum);
        reader->metadata->info = *info;
        return CUFLAC_OK;
    }
    if (block->type == FLAC__METADATA_TYPE_SEEKTABLE)
        return CUFLAC_OK;
    if (block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT) {
        /* Four spare bytes or fewer cannot hold another tag. */
        reader->metadata->has_broken_tags |= cf_block_tags_length(block) + 4 < block->length;
        if (reader->metadata->blocks.tags)
            return cf_blocks_join_tags(&reader->metadata->blocks, block, false, error);
    }
    if (block->type == FLAC__METADATA_TYPE_PADDING && reader->padding) {
        reader->padding->length =
            (uint32_t)min_u64(reader->padding->length + block->length, MAX_BLOCK_LENGTH);
        return CUFLAC_OK;
    }

    FLAC__StreamMetadata *copy = cf_block_clone(block);
    TRY(cf_blocks_append(&reader->metadata->blocks, copy, error));
    if (block->type == FLAC__METADATA_TYPE_PADDING)
        reader->padding = copy;
    return CUFLAC_OK;
}

static void on_metadata(const FLAC__StreamDecoder *decoder, const FLAC__StreamMetadata *block,
                        void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (!has_stopped(reader))
        reader->status = take_block(reader, block);
}

/* ---- Frames ---- */

/* False if a sample is beyond the depth, which a frame can code and still have a good checksum. */
static bool interleave(uint8_t *pcm, const FLAC__int32 *const *channels, size_t samples,
                       const struct pcm_format *format)
{
    size_t width = pcm_width(format), stride = pcm_stride(format);
    uint32_t half = 1u << (format->depth - 1), all = 0;
    for (uint32_t channel = 0; channel < format->channels; channel++) {
        const uint32_t *from = (const uint32_t *)channels[channel];
        uint8_t *to = pcm + channel * width;
        for (size_t i = 0; i < samples; i++, to += stride) {
            all |= from[i] + half;
            store_bottom(to, from[i], (uint32_t)width);
        }
    }
    return all >> (format->depth - 1) <= 1;
}

static bool has_format(const FLAC__FrameHeader *frame, const struct pcm_format *format)
{
    return frame->channels == format->channels && frame->bits_per_sample == format->depth &&
           frame->sample_rate == format->rate;
}

static cuflac_status take_frame(struct flac_reader *reader, const FLAC__FrameHeader *frame,
                                const FLAC__int32 *const *channels)
{
    if (!has_format(frame, &reader->format) && !reader->attempt.is_trial)
        return FAIL(reader->source->error, CUFLAC_ERROR_INPUT,
                    "the format changes at sample %" PRIu64 ", to %" PRIu32 " channels of "
                    "%" PRIu32 " bits at %" PRIu32 " Hz; split the file there",
                    reader->decoded, frame->channels, frame->bits_per_sample, frame->sample_rate);
    reader->size = frame->blocksize * pcm_stride(&reader->format);
    if (reader->size > reader->capacity) {
        uint8_t *grown = realloc(reader->buffer, reader->size);
        if (!grown)
            return FAIL_MEMORY(reader->source->error);
        reader->buffer = grown;
        reader->capacity = reader->size;
    }
    reader->pcm = reader->buffer;
    reader->attempt.frames++;
    reader->attempt.frame = *frame;
    if (!has_format(frame, &reader->format) ||
        !interleave(reader->buffer, channels, frame->blocksize, &reader->format))
        reader->attempt.fault = "a frame overflows its depth";
    /* libFLAC makes up silent frames for a gap, and spoils the good frame behind them. */
    if (reader->attempt.frames > 1)
        reader->attempt.fault = "a frame is missing or out of order";
    return CUFLAC_OK;
}

static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder *decoder,
                                               const FLAC__Frame *frame,
                                               const FLAC__int32 *const *channels, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (!has_stopped(reader))
        reader->status = take_frame(reader, &frame->header, channels);
    /* After damage it may go on, since it stops with this frame or at its next read. */
    return reader->status == CUFLAC_OK ? FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE
                                       : FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
}

/* Has libFLAC forget what it has read ahead, and go on at `next_frame`. */
static cuflac_status restart_libflac(struct flac_reader *reader)
{
    reader->cursor = reader->next_frame;
    return FLAC__stream_decoder_flush(reader->decoder) ? CUFLAC_OK
                                                       : FAIL_MEMORY(reader->source->error);
}

/* Decodes the frame at `next_frame`. */
static cuflac_status attempt_frame(struct flac_reader *reader, bool is_trial)
{
    reader->attempt = (struct attempt){.is_trial = is_trial};
    reader->source->read_ahead = READ_AHEAD;
    TRY(cf_source_seek(reader->source, reader->next_frame));
    if (is_trial) {
        TRY(restart_libflac(reader));
        reader->checks_md5 = false; /* the damage has been reported */
    }
    bool succeeded = FLAC__stream_decoder_process_single(reader->decoder);
    return end_call(reader, succeeded && reader->attempt.frames > 0);
}

/* Tries each sync code from `next_frame` on. Leaves the attempt's fault set if none is a frame. */
static cuflac_status find_good_frame(struct flac_reader *reader)
{
    for (;;) {
        struct view view;
        TRY(cf_source_seek(reader->source, reader->next_frame));
        TRY(cf_source_view(reader->source, reader->next_frame, SCAN_SIZE, &view));
        if (view.size < 2)
            return CUFLAC_OK;
        size_t at = find_sync_code(view);
        reader->next_frame += min_u64(at, view.size - 1); /* the last byte may start one */
        if (at == view.size)
            continue;

        TRY(attempt_frame(reader, true));
        if (reader->attempt.frames > 1) /* the second time, libFLAC sees no gap before it */
            TRY(attempt_frame(reader, true));
        if (!reader->attempt.fault)
            return CUFLAC_OK;
        reader->next_frame++;
    }
}

/* Puts the frame that was decoded behind those before it, with silence for what is missing. */
static cuflac_status place_frame(struct flac_reader *reader)
{
    const FLAC__FrameHeader *frame = &reader->attempt.frame;
    uint64_t number = frame->number.sample_number, total = reader->total;
    /* A stream that was cut from a longer one starts with any number. */
    if (reader->decoded == 0 && reader->options.damage->count == 0)
        reader->next_number = number;
    if (number != reader->next_number && !reader->attempt.is_trial)
        TRY(damage(reader, "a frame is missing or out of order"));

    /* A number that leaps past the stated end is more likely another file's than a hole's. */
    bool is_stray = reader->next_number < total && number > total;
    if (number > reader->next_number && !is_stray)
        reader->silence = number - reader->next_number;
    uint64_t end = reader->decoded + reader->silence + frame->blocksize;
    if (reader->decoded < total && end > total)
        TRY(damage(reader, "more audio follows the stated end"));
    if (reader->checks_md5)
        cf_md5_add(&reader->md5, reader->pcm, reader->size);
    reader->decoded = end;
    reader->next_number = (is_stray ? reader->next_number : number) + frame->blocksize;
    return CUFLAC_OK;
}

static bool md5_matches(struct flac_reader *reader)
{
    uint8_t found[16];
    cf_md5_finish(&reader->md5, found);
    return !reader->checks_md5 || memcmp(found, reader->stated_md5, sizeof found) == 0;
}

/* Decodes the next frame into `pcm`, or sets `ended`. */
static cuflac_status decode_frame(struct flac_reader *reader)
{
    uint64_t total = reader->total;
    reader->size = reader->taken = 0;
    TRY(reader->options.ends_at(reader->options.user, reader->next_frame, &reader->ended));
    if (reader->ended && reader->decoded < total)
        return damage(reader, "it is truncated");
    if (reader->ended && !md5_matches(reader))
        return report_damage(reader->options.damage, "the audio does not match its MD5 signature",
                             reader->source->error);
    if (reader->ended)
        return CUFLAC_OK;

    bool is_beyond = total > 0 && reader->decoded == total;
    if (is_beyond)
        TRY(damage(reader, "more data follows the stated end"));
    TRY(attempt_frame(reader, false));
    if (reader->attempt.fault && !is_beyond)
        TRY(damage(reader, reader->attempt.fault));
    if (reader->attempt.fault)
        TRY(find_good_frame(reader));
    reader->ended = reader->attempt.fault != NULL;
    return reader->ended ? CUFLAC_OK : place_frame(reader);
}

/* ---- The pipeline's part ---- */

static cuflac_status read_at_cursor(struct flac_reader *reader, uint8_t *to, size_t size,
                                    size_t *count)
{
    struct source *source = reader->source;
    if (source->seekable) {
        TRY(cf_source_seek(source, reader->cursor));
        return cf_source_read(source, to, size, count);
    }
    struct view view;
    TRY(cf_source_view(source, reader->cursor, size, &view));
    memcpy(to, view.data, view.size);
    *count = view.size;
    return CUFLAC_OK;
}

/* A failure ends the pipeline's part, and is reported once the frames before it are used up. */
static size_t read_ahead(void *user, uint8_t *to, size_t size)
{
    struct flac_reader *reader = user;
    size_t count = 0;
    cuflac_status status = read_at_cursor(reader, to, size, &count);
    if (reader->source->seekable) /* a pipe repeats its own, and may hold more frames before it */
        reader->status = status;
    reader->cursor += count;
    return count;
}

static cuflac_status start_pipeline(struct flac_reader *reader, struct gpu_pcm gpu_pcm)
{
    struct error *error = reader->source->error;
    uint64_t total = reader->total;
    struct decoding_options options = {
        .layout = reader->layout,
        .samples = total > 0 ? total - reader->decoded : 0,
        .md5 = reader->checks_md5,
        .most_spans = reader->source->seekable ? 0 : PIPE_SPANS,
        .gpu_pcm = gpu_pcm,
        .read = read_ahead,
        .user = reader,
    };
    reader->tried_pipeline = true;
    if (reader->options.read_ahead > 0) {
        uint32_t spans = reader->options.read_ahead / cf_decoding_shape(&reader->layout).samples;
        if (spans == 0)
            return CUFLAC_OK;
        if (options.most_spans == 0 || spans < options.most_spans)
            options.most_spans = spans;
    }
    if (!reader->options.pipeline || reader->options.damage->count > 0 ||
        (total > 0 && reader->decoded >= total))
        return CUFLAC_OK;
    reader->cursor = reader->next_frame;
    TRY(cf_stream_new(reader->options.pipeline, &reader->stream, error));
    return cf_decoding_start(reader->stream, &options, error);
}

/* Puts the next frames in `pcm`, or sets `ended`. */
static cuflac_status decode_more(struct flac_reader *reader)
{
    if (!reader->tried_pipeline)
        TRY(start_pipeline(reader, (struct gpu_pcm){0}));
    if (!reader->stream)
        return decode_frame(reader);

    struct decoded decoded;
    TRY(cf_decoding_next(reader->stream, &decoded, reader->source->error));
    uint64_t number = decoded.run.first_sample;
    if (decoded.samples == 0 || (reader->decoded > 0 && number != reader->next_number)) {
        cf_stream_stop(reader->stream);
        reader->md5 = cf_decoding_md5(reader->stream);
        cf_stream_free(reader->stream);
        reader->stream = NULL;
        TRY(restart_libflac(reader));
        return decode_frame(reader);
    }
    reader->pcm = decoded.pcm;
    reader->size = decoded.samples * pcm_stride(&reader->format);
    reader->taken = 0;
    reader->decoded += decoded.samples;
    reader->next_number = number + decoded.samples;
    reader->next_frame += decoded.run.size;
    return reader->source->seekable ? CUFLAC_OK
                                    : cf_source_seek(reader->source, reader->next_frame);
}

/* ---- The calls ---- */

cuflac_status cf_flac_read(struct flac_reader *reader, uint8_t *pcm, size_t capacity,
                           size_t *samples)
{
    size_t stride = pcm_stride(&reader->format), count;
    for (*samples = 0; *samples < capacity; *samples += count) {
        if (reader->taken == reader->size && !reader->ended)
            TRY(decode_more(reader));
        if (reader->ended)
            break;
        if (reader->silence > 0) {
            count = (size_t)min_u64(capacity - *samples, reader->silence);
            if (pcm)
                memset(pcm + *samples * stride, 0, count * stride);
            reader->silence -= count;
        } else {
            count = (size_t)min_u64(capacity - *samples, (reader->size - reader->taken) / stride);
            if (pcm)
                memcpy(pcm + *samples * stride, reader->pcm + reader->taken, count * stride);
            reader->taken += count * stride;
        }
    }
    return CUFLAC_OK;
}

cuflac_status cf_flac_start(struct flac_reader *reader, const struct gpu_pcm *pcm)
{
    TRY(start_pipeline(reader, *pcm));
    return reader->stream ? cf_decoding_read_ahead(reader->stream, reader->source->error)
                          : CUFLAC_OK;
}

cuflac_status cf_flac_place(struct flac_reader *reader, size_t *samples)
{
    uint64_t before = reader->decoded;
    if (reader->stream)
        TRY(decode_more(reader));
    if (reader->stream) {
        reader->taken = reader->size;
        *samples = (size_t)(reader->decoded - before);
    }
    return CUFLAC_OK;
}

cuflac_status cf_flac_seek(struct flac_reader *reader, uint64_t samples, uint64_t *passed)
{
    uint64_t total = reader->total;
    if (!reader->source->seekable || total == 0 || reader->decoded > 0 ||
        reader->options.damage->salvages)
        return CUFLAC_OK;
    *passed = min_u64(samples, total - 1);
    reader->decoded = reader->next_number = *passed;
    reader->checks_md5 = false;
    errno = 0;
    TRY(end_call(reader, FLAC__stream_decoder_seek_absolute(reader->decoder, *passed)));
    if (reader->attempt.fault && errno == ENOMEM) /* which libFLAC reports as a failed seek */
        return FAIL_MEMORY(reader->source->error);
    return reader->attempt.fault ? damage(reader, "it is truncated, or has no valid frame")
                                 : place_frame(reader);
}

cuflac_status cf_flac_open(const struct flac_reader_options *options, struct flac_reader **opened,
                           struct flac_metadata *metadata)
{
    struct source *source = options->source;
    *metadata = (struct flac_metadata){0};
    struct flac_reader *reader = *opened = malloc(sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(source->error);
    FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
    *reader = (struct flac_reader){
        .options = *options, .source = source, .decoder = decoder, .metadata = metadata};
    reader->start = reader->next_frame = reader->cursor = source->position;
    cf_md5_start(&reader->md5);
    if (!decoder || !FLAC__stream_decoder_set_metadata_respond_all(decoder) ||
        FLAC__stream_decoder_init_stream(decoder, on_read, on_seek, on_tell, on_length, on_eof,
                                         on_frame, on_metadata, on_error,
                                         reader) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return FAIL_MEMORY(source->error);

    errno = 0;
    TRY(end_call(reader, FLAC__stream_decoder_process_until_end_of_metadata(decoder)));
    /* libFLAC reports some failed allocations as bad metadata, and drops tags over others. */
    if ((reader->attempt.fault || metadata->has_broken_tags) && errno == ENOMEM)
        return FAIL_MEMORY(source->error);
    if (reader->attempt.fault || reader->format.channels == 0)
        return refuse_metadata(reader, "is truncated or malformed");
    reader->metadata = NULL;
    return CUFLAC_OK;
}

void cf_flac_close(struct flac_reader *reader)
{
    if (!reader)
        return;
    if (reader->decoder)
        FLAC__stream_decoder_delete(reader->decoder);
    cf_stream_free(reader->stream);
    free(reader->buffer);
    free(reader);
}
