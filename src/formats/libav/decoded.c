/*
 * Each frame is first laid out as a WAV file would hold it, which is what the codecs' MD5s cover.
 */
#include "formats/libav/decoded.h"

#include "base/bytes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A packet's time shows whether others are missing before it. */
static cuflac_status check_time(struct decoded *decoded, double time)
{
    struct libav_file *file = decoded->file;
    uint32_t rate = file->input->info.format.rate;
    double now = rate ? (double)decoded->samples / rate : 0, offset = time - now;
    if (!file->stream.packets_stand_alone || isnan(offset)) /* other decoders lag behind */
        return CUFLAC_OK;
    if (fabs(offset - decoded->time_offset) > TIME_SLACK)
        return REFUSE(file->input, "the file is damaged: its times jump at %.2f seconds", now);
    decoded->time_offset = offset;
    return CUFLAC_OK;
}

static cuflac_status next_packet(struct decoded *decoded)
{
    struct libav_packet packet;
    TRY(cf_packets_take(decoded->packets, &packet));
    return check_time(decoded, packet.time);
}

/* A frame with no samples is the end. */
static cuflac_status next_frame(struct decoded *decoded, struct libav_frame *frame)
{
    for (;;) {
        TRY(cf_packets_decode(decoded->packets, frame));
        if (frame->samples > 0 || decoded->packets->is_at_end)
            return CUFLAC_OK;
        TRY(next_packet(decoded));
    }
}

/* Constant widths make a fast loop. Returns the bits that did not fit. */
static inline __attribute__((always_inline)) uint32_t
interleave_widths(const struct libav_frame *frame, uint32_t from_width, uint32_t width,
                  uint8_t *all)
{
    uint32_t bits = 0, sign = width == 1 && from_width > 1 ? 0x80 : 0;
    size_t stride = (size_t)frame->format.channels * width, step = frame->step;
    for (uint32_t channel = 0; channel < frame->format.channels; channel++) {
        const uint8_t *from = frame->channels[channel];
        uint8_t *to = all + channel * width;
        for (size_t left = frame->samples; left > 0; left--, from += step, to += stride) {
            if (width == from_width) {
                memcpy(to, from, width);
            } else {
                uint32_t value = load_top(from, from_width);
                store_bottom(to, value >> (32 - 8 * width) ^ sign, width);
                bits |= value << 8 * width;
            }
        }
    }
    return bits;
}

static uint32_t interleave(const struct libav_frame *frame, uint32_t width, uint8_t *to)
{
    if (frame->width == 2 && width == 2)
        return interleave_widths(frame, 2, 2, to);
    if (frame->width == 4 && width == 3)
        return interleave_widths(frame, 4, 3, to);
    return interleave_widths(frame, frame->width, width, to);
}

/* Leaves the part of the frame that is the file's audio to be read. */
static cuflac_status keep_valid_part(struct decoded *decoded, size_t samples)
{
    struct libav_file *file = decoded->file;
    const struct input_info *info = &file->input->info;
    size_t stride = pcm_stride(&info->format);
    size_t dropped =
        (size_t)min_u64(file->priming - min_u64(file->priming, decoded->samples), samples);
    size_t kept = (size_t)min_u64(samples - dropped, file->valid - file->samples_read);
    decoded->unread = (struct view){decoded->buffer + dropped * stride, kept * stride};
    decoded->samples += samples;
    file->samples_read += kept;
    return info->samples > 0 && file->samples_read > info->samples
               ? DAMAGED(file, "it has more audio than its header says")
               : CUFLAC_OK;
}

static cuflac_status take_frame(struct decoded *decoded, const struct libav_frame *frame)
{
    struct libav_file *file = decoded->file;
    const struct libav_frame *first = &decoded->first;
    size_t size = frame->samples * frame->format.channels * decoded->storage.width;
    if (!same_format(&frame->format, &first->format) || frame->width != first->width ||
        frame->is_float != first->is_float)
        return DAMAGED(file, "its format changes");
    if (size > decoded->capacity) {
        free(decoded->buffer);
        decoded->buffer = malloc(decoded->capacity = size);
        if (!decoded->buffer)
            return FAIL_MEMORY(&file->input->error);
    }
    if (interleave(frame, decoded->storage.width, decoded->buffer) != 0)
        return DAMAGED(file, "a sample has more bits than the header states");
    if (file->hashes)
        cf_md5_add(&decoded->md5, decoded->buffer, size);
    TRY(cf_unpack(file->input, &decoded->storage, decoded->buffer, frame->samples));
    return keep_valid_part(decoded, frame->samples);
}

/*
 * FFmpeg states its version unless it is told to be bit-exact. A remuxed track keeps its handler.
 */
static enum layout_writer find_writer(const struct libav_file *file)
{
    const struct libav_stream *stream = &file->stream;
    uint32_t version = cf_libavformat_version(stream->writer);
    if (version >= file->truthful_ffmpeg)
        return WRITER_TRUTHFUL;
    if (version > 0 && stream->has_ffmpeg_handler)
        return WRITER_FFMPEG;
    bool may_be_ffmpeg = version > 0 || stream->has_ffmpeg_handler || stream->has_ffmpeg_brand;
    return may_be_ffmpeg ? WRITER_UNKNOWN : WRITER_TRUTHFUL;
}

static cuflac_status arrange_channels(struct decoded *decoded)
{
    struct libav_file *file = decoded->file;
    uint32_t channels = decoded->first.format.channels;
    if (file->speakers.count != channels && file->family->has_speakers && !is_codec(file, "tta"))
        cf_speakers_from_bits(decoded->first.speakers, channels, is_codec(file, "alac"),
                              &file->speakers);
    file->speakers.writer = find_writer(file);
    return cf_arrange_channels(file->input, &file->speakers, cf_speakers_default_mask(channels),
                               false, &decoded->storage);
}

cuflac_status cf_decoded_open(struct decoded *decoded, struct packets *packets)
{
    struct libav_file *file = packets->file;
    struct input *input = file->input;
    struct libav_frame *first = &decoded->first;
    *decoded = (struct decoded){.file = file, .packets = packets, .time_offset = NAN};
    cf_md5_start(&decoded->md5);
    TRY(next_packet(decoded));
    TRY(next_frame(decoded, first));
    if (first->samples == 0)
        return REFUSE(input, "there is no audio in the file: it is empty, truncated or damaged");
    if (file->stored_bits > 0 && file->stored_bits != first->format.depth)
        return UNSUPPORTED(input,
                           "this version of libavformat misreads the file's %" PRIu32
                           "-bit PCM; convert it to WAV with a newer FFmpeg first",
                           file->stored_bits);

    uint32_t width = first->is_float ? first->width : pcm_width(&first->format);
    decoded->storage =
        (struct storage){.width = width, .is_float = first->is_float, .is_unsigned = width == 1};
    input->info.format =
        (struct pcm_format){first->format.channels, file->depth ? file->depth : first->format.depth,
                            file->rate ? file->rate : first->format.rate};
    TRY(cf_check_format(input, &input->info.format, &decoded->storage));
    TRY(arrange_channels(decoded));
    return take_frame(decoded, first);
}

cuflac_status cf_decoded_read(struct decoded *decoded, uint8_t *pcm, size_t capacity,
                              size_t *samples)
{
    while (decoded->unread.size == 0) {
        struct libav_frame frame;
        TRY(next_frame(decoded, &frame));
        if (frame.samples == 0)
            return CUFLAC_OK;
        TRY(take_frame(decoded, &frame));
    }
    size_t stride = pcm_stride(&decoded->file->input->info.format);
    *samples = (size_t)min_u64(capacity, decoded->unread.size / stride);
    memcpy(pcm, decoded->unread.data, *samples * stride);
    decoded->unread = view_after(decoded->unread, *samples * stride);
    return CUFLAC_OK;
}

cuflac_status cf_decoded_check_md5(struct decoded *decoded)
{
    uint8_t md5[16];
    cf_md5_finish(&decoded->md5, md5);
    return memcmp(md5, decoded->file->md5, sizeof md5) == 0
               ? CUFLAC_OK
               : DAMAGED(decoded->file, "its audio does not have the MD5 that it states");
}

void cf_decoded_close(struct decoded *decoded)
{
    free(decoded->buffer);
}
