/* Decodes FLAC through libFLAC, and counts everything that it would pass over as damage. */
#include "flac/read/flac_stream.h"

#include "base/bytes.h"

#include <FLAC/stream_decoder.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_METADATA_SIZE = 128 << 20,
    MAX_BLOCKS = 65536
};

struct flac_reader {
    struct input *input;
    struct flac_stream stream;
    FLAC__StreamDecoder *decoder;
    cuflac_status status; /* the first failure within a callback */
    size_t block_count;
    bool has_metadata, ended;

    uint64_t decoded;     /* samples so far */
    uint64_t next_number; /* of the next frame's first sample, once any are decoded */
    size_t frames_in_call;

    uint8_t *pcm; /* of the last frame, of which `taken` bytes are gone */
    size_t capacity, size, taken;
};

/* Notes a callback's result, and says whether all is still well. */
static bool succeed(struct flac_reader *reader, cuflac_status status)
{
    reader->status = status;
    return status == CUFLAC_OK;
}

static cuflac_status damage(struct flac_reader *reader, const char *what)
{
    char text[128];
    snprintf(text, sizeof text, "%s at sample %" PRIu64, what, reader->decoded);
    return cf_flac_damage(reader->input, text);
}

static cuflac_status refuse_metadata(struct flac_reader *reader, const char *what)
{
    return REFUSE(reader->input, "the source is damaged: its metadata %s", what);
}

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *decoder, FLAC__byte *to,
                                             size_t *size, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (reader->status == CUFLAC_OK && !reader->has_metadata &&
        reader->stream.offset > MAX_METADATA_SIZE)
        reader->status = refuse_metadata(reader, "is over the limit of 128 MiB");
    if (reader->status || !succeed(reader, cf_flac_stream_read(&reader->stream, to, *size, size)))
        return FLAC__STREAM_DECODER_READ_STATUS_ABORT;
    return *size > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                     : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static bool can_seek(const struct flac_reader *reader)
{
    return reader->input->source.seekable && !reader->stream.ogg;
}

static FLAC__StreamDecoderSeekStatus on_seek(const FLAC__StreamDecoder *decoder,
                                             FLAC__uint64 offset, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    return cf_flac_stream_seek(&reader->stream, offset)
               ? FLAC__STREAM_DECODER_SEEK_STATUS_OK
               : FLAC__STREAM_DECODER_SEEK_STATUS_UNSUPPORTED;
}

static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder *decoder,
                                             FLAC__uint64 *offset, void *user)
{
    (void)decoder;
    *offset = ((const struct flac_reader *)user)->stream.offset;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

static FLAC__StreamDecoderLengthStatus on_length(const FLAC__StreamDecoder *decoder,
                                                 FLAC__uint64 *length, void *user)
{
    (void)decoder;
    const struct flac_reader *reader = user;
    if (!can_seek(reader))
        return FLAC__STREAM_DECODER_LENGTH_STATUS_UNSUPPORTED;
    *length = reader->input->source.size - reader->stream.start;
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
    if (reader->status != CUFLAC_OK)
        return;
    if (!reader->has_metadata)
        reader->status = refuse_metadata(reader, "is malformed");
    else if (status == FLAC__STREAM_DECODER_ERROR_STATUS_FRAME_CRC_MISMATCH)
        reader->status = damage(reader, "a frame fails its checksum");
    else
        reader->status = damage(reader, "a frame is missing or invalid");
}

static cuflac_status take_stream_info(struct input *input, const FLAC__StreamMetadata *block)
{
    const FLAC__StreamMetadata_StreamInfo *info = &block->data.stream_info;
    struct header *header = &input->header;
    header->format = (struct pcm_format){info->channels, info->bits_per_sample, info->sample_rate};
    header->storage.width = pcm_width(&header->format);
    input->info.samples = info->total_samples;
    return cf_format_check(input);
}

static cuflac_status take_block(struct flac_reader *reader, const FLAC__StreamMetadata *block)
{
    struct input *input = reader->input;
    bool is_comment = block->type == FLAC__METADATA_TYPE_VORBIS_COMMENT;
    if (++reader->block_count > MAX_BLOCKS)
        return refuse_metadata(reader, "has more than 65536 blocks");
    if (block->type == FLAC__METADATA_TYPE_STREAMINFO)
        return input->header.has_format ? refuse_metadata(reader, "has two STREAMINFO blocks")
                                        : take_stream_info(input, block);
    if (block->type == FLAC__METADATA_TYPE_SEEKTABLE)
        return CUFLAC_OK;
    FLAC__StreamMetadata *padding = block->type == FLAC__METADATA_TYPE_PADDING
                                        ? cf_blocks_find(&input->info.blocks, block->type)
                                        : NULL;
    if (padding) {
        padding->length = (uint32_t)min_u64(padding->length + block->length, MAX_BLOCK_LENGTH);
        return CUFLAC_OK;
    }

    if (!input->tags.wanted && (is_comment || block->type == FLAC__METADATA_TYPE_PICTURE)) {
        if (is_comment)
            input->header.has_mask = cf_speakers_tagged_mask(block, &input->header.mask);
        return CUFLAC_OK;
    }
    if (is_comment && cf_blocks_find(&input->info.blocks, block->type)) {
        cf_tags_note_broken(&input->tags, "a second block of tags");
        return CUFLAC_OK;
    }
    return cf_blocks_append(&input->info.blocks, FLAC__metadata_object_clone(block), &input->error);
}

static void on_metadata(const FLAC__StreamDecoder *decoder, const FLAC__StreamMetadata *block,
                        void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (reader->status == CUFLAC_OK)
        reader->status = take_block(reader, block);
}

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

static cuflac_status take_frame(struct flac_reader *reader, const FLAC__FrameHeader *frame,
                                const FLAC__int32 *const *channels)
{
    struct input *input = reader->input;
    const struct pcm_format *format = &input->header.format;
    if (frame->channels != format->channels || frame->bits_per_sample != format->depth ||
        frame->sample_rate != format->rate)
        return REFUSE(input,
                      "the format changes at sample %" PRIu64 ", to %" PRIu32 " channels of "
                      "%" PRIu32 " bits at %" PRIu32 " Hz; split the file there",
                      reader->decoded, frame->channels, frame->bits_per_sample, frame->sample_rate);
    /* libFLAC makes up silent frames for a gap, and hands them over along with the next. */
    if (++reader->frames_in_call == 2 ||
        (reader->decoded > 0 && frame->number.sample_number != reader->next_number))
        TRY(damage(reader, "a frame is missing or out of order"));

    size_t size = reader->size + frame->blocksize * pcm_stride(format);
    if (size > reader->capacity) {
        uint8_t *grown = realloc(reader->pcm, size);
        if (!grown)
            return FAIL_MEMORY(&input->error);
        reader->pcm = grown;
        reader->capacity = size;
    }
    if (!interleave(reader->pcm + reader->size, channels, frame->blocksize, format)) {
        memset(reader->pcm + reader->size, 0, size - reader->size);
        TRY(damage(reader, "a frame overflows its depth"));
    }
    reader->size = size;
    reader->decoded += frame->blocksize;
    reader->next_number = frame->number.sample_number + frame->blocksize;
    return CUFLAC_OK;
}

static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder *decoder,
                                               const FLAC__Frame *frame,
                                               const FLAC__int32 *const *channels, void *user)
{
    (void)decoder;
    struct flac_reader *reader = user;
    if (reader->status || !succeed(reader, take_frame(reader, &frame->header, channels)))
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

/* After a call into the decoder: its callbacks' failure, or its own lack of memory. */
static cuflac_status check_call(struct flac_reader *reader)
{
    TRY(reader->status);
    if (FLAC__stream_decoder_get_state(reader->decoder) ==
        FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
        return FAIL_MEMORY(&reader->input->error);
    return CUFLAC_OK;
}

static cuflac_status finish(struct flac_reader *reader)
{
    if (reader->decoded < reader->input->info.samples)
        return damage(reader, "it is truncated");
    if (!FLAC__stream_decoder_finish(reader->decoder))
        return cf_flac_damage(reader->input, "the audio does not match its MD5 signature");
    return CUFLAC_OK;
}

/* Leaves `size` at zero only at the end. */
static cuflac_status decode_frame(struct flac_reader *reader)
{
    uint64_t total = reader->input->info.samples, offset;
    bool ends = false;
    reader->size = reader->taken = reader->frames_in_call = 0;
    while (reader->size == 0) {
        if (FLAC__stream_decoder_get_decode_position(reader->decoder, &offset))
            TRY(cf_flac_stream_ends_at(&reader->stream, offset, &ends));
        if (ends)
            return finish(reader);
        if (total > 0 && reader->decoded == total) {
            TRY(damage(reader, "more data follows the stated end"));
            return finish(reader);
        }
        bool went_on = FLAC__stream_decoder_process_single(reader->decoder);
        TRY(check_call(reader));
        if (reader->size == 0 && (!went_on || FLAC__stream_decoder_get_state(reader->decoder) ==
                                                  FLAC__STREAM_DECODER_END_OF_STREAM))
            return damage(reader, "it is truncated");
    }
    if (total > 0 && reader->decoded > total) {
        reader->size -=
            (size_t)(reader->decoded - total) * pcm_stride(&reader->input->header.format);
        reader->decoded = total;
        return damage(reader, "more audio follows the stated end");
    }
    return CUFLAC_OK;
}

static cuflac_status read_flac(struct input *input, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct flac_reader *reader = input->state;
    size_t stride = pcm_stride(&input->header.format);
    while (*samples < capacity && !reader->ended) {
        if (reader->taken == reader->size)
            TRY(decode_frame(reader));
        size_t size = (size_t)min_u64(reader->size - reader->taken, (capacity - *samples) * stride);
        reader->ended = size == 0;
        if (size > 0)
            memcpy(pcm + *samples * stride, reader->pcm + reader->taken, size);
        reader->taken += size;
        *samples += size / stride;
    }
    return CUFLAC_OK;
}

/* As with flac, a seek gives up the check of the MD5. */
static cuflac_status seek_flac(struct input *input, uint64_t samples, uint64_t *passed)
{
    struct flac_reader *reader = input->state;
    if (!can_seek(reader) || input->info.samples == 0 || reader->decoded > 0 ||
        input->options.decode_through_errors)
        return CUFLAC_OK;
    *passed = min_u64(samples, input->info.samples - 1);
    reader->decoded = reader->next_number = *passed;
    bool found = FLAC__stream_decoder_seek_absolute(reader->decoder, *passed);
    TRY(check_call(reader));
    return found ? CUFLAC_OK : damage(reader, "it is truncated, or has no valid frame");
}

static void close_flac(void *state)
{
    struct flac_reader *reader = state;
    if (reader->decoder)
        FLAC__stream_decoder_delete(reader->decoder);
    cf_flac_stream_close(&reader->stream);
    free(reader->pcm);
    free(reader);
}

cuflac_status cf_flac_open(struct input *input)
{
    static const struct reader methods = {read_flac, seek_flac, close_flac};
    struct flac_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(&input->error);
    input->reader = &methods;
    input->state = reader;
    reader->input = input;

    /* The stream's own tags are the ones that count. */
    cf_tags_clear(&input->tags);
    cf_blocks_clear(&input->info.blocks);
    if (input->source.position > 0)
        cf_tags_note_lost(&input->tags, "ID3v2");

    TRY(cf_flac_stream_open(&reader->stream, input));
    FLAC__StreamDecoder *decoder = reader->decoder = FLAC__stream_decoder_new();
    if (!decoder || !FLAC__stream_decoder_set_md5_checking(decoder, true) ||
        !FLAC__stream_decoder_set_metadata_respond_all(decoder) ||
        FLAC__stream_decoder_init_stream(decoder, on_read, on_seek, on_tell, on_length, on_eof,
                                         on_frame, on_metadata, on_error,
                                         reader) != FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return FAIL_MEMORY(&input->error);
    errno = 0;
    bool whole = FLAC__stream_decoder_process_until_end_of_metadata(decoder);
    /* libFLAC reports some failed allocations as bad metadata, and drops tags over others. */
    if (errno == ENOMEM)
        return FAIL_MEMORY(&input->error);
    TRY(check_call(reader));
    if (!whole || !input->header.has_format)
        return refuse_metadata(reader, "is truncated or malformed");
    reader->has_metadata = true;
    return CUFLAC_OK;
}
