/* The row for all that the module decodes: loads it, and holds its frames to the file's word. */
#include "formats/libav/file.h"

#include "base/bytes.h"
#include "formats/input.h"
#include "formats/libav/spool.h"
#include "formats/tags/loose.h"
#include "os/module.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    STREAMINFO_SIZE = 34,
    MAX_PADDED_PACKET = 4096 /* some writers of MP4 count ALAC's last packet as a full one */
};

/* In seconds. Containers round their times, at worst to a few milliseconds. */
#define TIME_SLACK 0.01

/* The extension is for the copy of a pipe. */
static const struct kind {
    const struct family *family;
    const char *extension;
} kinds[] = {{&cf_mp4_family, ".m4a"}, {&cf_matroska_family, ".mka"},
             {&cf_asf_family, ".wma"}, {&cf_wavpack_family, ".wv"},
             {&cf_ape_family, ".ape"}, {&cf_tak_family, ".tak"},
             {&cf_tta_family, ".tta"}, {&cf_shorten_family, ".shn"},
             {&cf_caf_family, ".caf"}, {0}};

struct libav_reader {
    struct libav_file file;
    struct spool spool;

    struct libav_decoder *decoder;
    struct libav_stream stream;
    struct libav_packet packet;
    bool is_at_end;     /* of the packets */
    uint32_t depth;     /* where the packets know it better than the decoder */
    double first_time;  /* of a packet, or NaN */
    double time_offset; /* of the last packet's time from that of its first sample, or NaN */

    struct libav_frame first;
    struct storage storage;
    struct md5 md5;
    uint8_t *buffer;
    size_t capacity;
    struct view unread; /* of the buffer, or with `flac` of the packet */

    struct input *flac; /* our own reader, which checks more and takes 32 bits, on the packets */
    uint8_t made_header[8 + STREAMINFO_SIZE];
};

static const struct kind *find_kind(struct view start)
{
    const struct kind *kind = kinds;
    while (kind->family && !view_matches(start, kind->family->pattern))
        kind++;
    return kind;
}

static const char *probe(struct view start)
{
    const struct family *family = find_kind(start)->family;
    return family ? family->name : NULL;
}

static bool is_codec(const struct libav_reader *reader, const char *name)
{
    return strcmp(reader->stream.codec, name) == 0;
}

/* ---- Packets and frames ---- */

/* A packet's time gives away others that are missing before it. */
static cuflac_status check_time(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    uint32_t rate = file->input->info.format.rate;
    double now = rate ? (double)file->decoded / rate : 0, offset = reader->packet.time - now;
    bool decoder_lags = is_codec(reader, "wmalossless") || is_codec(reader, "shorten");
    if (decoder_lags || reader->is_at_end || isnan(offset))
        return CUFLAC_OK;
    if (fabs(offset - reader->time_offset) > TIME_SLACK)
        return REFUSE(file->input, "the file is damaged: its times jump at %.2f seconds", now);
    reader->time_offset = offset;
    return CUFLAC_OK;
}

static cuflac_status next_packet(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    for (bool has_audio = false; !has_audio;) {
        /* WavPack's demuxer would trip over a stale tag. The family checks what follows. */
        if (is_codec(reader, "wavpack") && file->decoded > 0 &&
            file->decoded == file->input->info.samples)
            reader->packet.bytes.size = 0;
        else
            TRY(file->module->read(reader->decoder, &reader->packet));
        reader->is_at_end = reader->packet.bytes.size == 0;
        has_audio = true;
        if (is_codec(reader, "wavpack") && !reader->is_at_end)
            TRY(cf_wavpack_inspect(file, reader->packet.bytes, &has_audio, &reader->depth));
    }
    file->read_to = reader->packet.read_to;
    reader->first_time = fmin(reader->first_time, reader->packet.time);
    return CUFLAC_OK;
}

/* No samples are the end. */
static cuflac_status next_frame(struct libav_reader *reader, struct libav_frame *frame)
{
    for (;;) {
        TRY(reader->file.module->decode(reader->decoder, frame));
        if (frame->samples > 0 || reader->is_at_end)
            return CUFLAC_OK;
        TRY(next_packet(reader));
        TRY(check_time(reader));
    }
}

/* As a WAV file would hold it, in `width` bytes a value. Gives the bits that did not fit. */
static uint32_t interleave(const struct libav_frame *frame, uint32_t width, uint8_t *to)
{
    uint32_t all = 0, sign = width == 1 && frame->width > 1 ? 0x80 : 0;
    for (size_t at = 0; at < frame->samples * frame->step; at += frame->step) {
        for (uint32_t channel = 0; channel < frame->format.channels; channel++, to += width) {
            const uint8_t *from = frame->channels[channel] + at;
            if (width == sizeof(double)) {
                memcpy(to, from, sizeof(double));
            } else {
                uint32_t value = load_top(from, frame->width);
                store_bottom(to, value >> (32 - 8 * width) ^ sign, width);
                all |= value;
            }
        }
    }
    return width < 4 ? all << 8 * width : 0;
}

/* How many of the samples that have been decoded are the file's audio. */
static uint64_t count_given(const struct libav_file *file)
{
    return min_u64(file->decoded - min_u64(file->decoded, file->priming),
                   file->valid ? file->valid : UINT64_MAX);
}

static cuflac_status take_frame(struct libav_reader *reader, const struct libav_frame *frame)
{
    struct libav_file *file = &reader->file;
    const struct libav_frame *first = &reader->first;
    size_t size = frame->samples * frame->format.channels * reader->storage.width;
    if (!same_format(&frame->format, &first->format) || frame->width != first->width ||
        frame->is_float != first->is_float)
        return DAMAGED(file, "its format changes");
    if (size > reader->capacity) {
        free(reader->buffer);
        reader->buffer = malloc(reader->capacity = size);
        if (!reader->buffer)
            return FAIL_MEMORY(&file->input->error);
    }
    if (interleave(frame, reader->storage.width, reader->buffer) != 0)
        return DAMAGED(file, "a sample has more bits than the header states");
    if (file->hashes)
        cf_md5_add(&reader->md5, reader->buffer, size);
    TRY(cf_unpack(file->input, &reader->storage, reader->buffer, frame->samples));

    const struct input_info *info = &file->input->info;
    uint64_t start = file->decoded, before = count_given(file);
    size_t stride = pcm_stride(&info->format);
    file->decoded += frame->samples;
    size_t dropped = (size_t)min_u64(file->priming - min_u64(file->priming, start), frame->samples);
    reader->unread = (struct view){reader->buffer + dropped * stride,
                                   (size_t)(count_given(file) - before) * stride};
    return info->samples > 0 && count_given(file) > info->samples
               ? DAMAGED(file, "it has more audio than its header says")
               : CUFLAC_OK;
}

static cuflac_status check_whole(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    const struct input_info *info = &file->input->info;
    uint64_t stated = info->samples ? info->samples : info->expected_samples;
    uint64_t slack =
        info->samples ? 0 : MAX_PADDED_PACKET + (uint64_t)(TIME_SLACK * info->format.rate);
    if (count_given(file) + slack < stated)
        return REFUSE(file->input,
                      "truncated or damaged: there are %" PRIu64 " of the %" PRIu64
                      " samples that the header states",
                      count_given(file), stated);
    if (file->family->check)
        TRY(file->family->check(file));

    uint8_t md5[16];
    cf_md5_finish(&reader->md5, md5);
    if (file->has_md5 && memcmp(md5, file->md5, sizeof md5) != 0)
        return DAMAGED(file, "its audio does not have the MD5 that it states");
    return cf_source_seek(file->source, file->source->size);
}

static cuflac_status read_libav(void *state, uint8_t *pcm, size_t capacity, size_t *samples)
{
    struct libav_reader *reader = state;
    struct input *input = reader->file.input;
    if (reader->flac) {
        TRY(cf_input_read(reader->flac, pcm, capacity, samples, &input->error));
        reader->file.decoded += *samples;
        return *samples > 0 ? CUFLAC_OK : check_whole(reader);
    }
    for (struct libav_frame frame = {.samples = 1};
         reader->unread.size == 0 && frame.samples > 0;) {
        TRY(next_frame(reader, &frame));
        TRY(frame.samples > 0 ? take_frame(reader, &frame) : check_whole(reader));
    }
    size_t stride = pcm_stride(&input->info.format);
    *samples = (size_t)min_u64(capacity, reader->unread.size / stride);
    memcpy(pcm, reader->unread.data, *samples * stride);
    reader->unread = view_after(reader->unread, *samples * stride);
    return CUFLAC_OK;
}

/* ---- Opening ---- */

/* FFmpeg writes its version unless it is told to be bit-exact, and a remuxed track keeps its
 * handler. */
static enum layout_writer find_writer(const struct libav_reader *reader)
{
    const struct libav_stream *stream = &reader->stream;
    uint32_t version = cf_libavformat_version(stream->writer);
    if (version >= reader->file.truthful_ffmpeg)
        return WRITER_TRUTHFUL;
    if (version > 0 && stream->has_ffmpeg_handler)
        return WRITER_FFMPEG;
    return version > 0 || stream->has_ffmpeg_handler || stream->has_ffmpeg_brand ? WRITER_UNKNOWN
                                                                                 : WRITER_TRUTHFUL;
}

static cuflac_status arrange_channels(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    uint32_t channels = reader->first.format.channels;
    if (file->speakers.count != channels && file->family->has_speakers && !is_codec(reader, "tta"))
        cf_speakers_from_bits(reader->first.speakers, channels, is_codec(reader, "alac"),
                              &file->speakers);
    file->speakers.writer = find_writer(reader);
    return cf_arrange_channels(file->input, &file->speakers, cf_speakers_default_mask(channels),
                               false, &reader->storage);
}

/* Only a decoded frame tells the true format. */
static cuflac_status open_decoded(struct libav_reader *reader)
{
    struct input *input = reader->file.input;
    struct libav_frame *first = &reader->first;
    TRY(next_packet(reader));
    TRY(check_time(reader));
    TRY(next_frame(reader, first));
    if (first->samples == 0)
        return REFUSE(input, "there is no audio in the file: it is empty, truncated or damaged");

    if (reader->file.stored_depth > 0 && reader->file.stored_depth != first->format.depth)
        return UNSUPPORTED(input,
                           "this version of libavformat misreads %" PRIu32
                           "-bit PCM in MP4; convert the file to WAV with FFmpeg 6.1 or later",
                           reader->file.stored_depth);

    uint32_t width = first->is_float ? first->width : pcm_width(&first->format);
    reader->storage =
        (struct storage){.width = width, .is_float = first->is_float, .is_unsigned = width == 1};
    input->info.format = first->format;
    if (reader->depth > 0)
        input->info.format.depth = reader->depth;
    TRY(cf_check_format(input, &input->info.format, &reader->storage));
    TRY(arrange_channels(reader));
    return take_frame(reader, first);
}

/* FLAC's header and then the packets make a native stream. */
static cuflac_status read_native(void *user, uint64_t offset, void *to, size_t size, size_t *count,
                                 struct error *error)
{
    struct libav_reader *reader = user;
    struct libav_file *file = &reader->file;
    cuflac_status status = CUFLAC_OK;
    if (offset < file->flac_header_size) {
        *count = (size_t)min_u64(size, file->flac_header_size - offset);
        status = cf_libav_copy(file, file->flac_header + offset, to, *count);
    } else {
        if (reader->unread.size == 0 && !reader->is_at_end) {
            status = next_packet(reader);
            reader->unread = reader->packet.bytes;
        }
        *count = (size_t)min_u64(size, reader->unread.size);
        if (*count > 0) {
            memcpy(to, reader->unread.data, *count);
            reader->unread = view_after(reader->unread, *count);
        }
    }
    if (status != CUFLAC_OK)
        *error = file->input->error;
    return status;
}

static cuflac_status open_flac(struct libav_reader *reader)
{
    struct input *input = reader->file.input;
    if (reader->file.flac_header_size == 0) {
        if (reader->stream.setup.size < STREAMINFO_SIZE)
            return DAMAGED(&reader->file, "it has no STREAMINFO");
        memcpy(reader->made_header, "fLaC\x80\0\0\x22", 8);
        memcpy(reader->made_header + 8, reader->stream.setup.data, STREAMINFO_SIZE);
        reader->unread = (struct view){reader->made_header, sizeof reader->made_header};
    }
    struct source_io io = {read_native, reader, UNKNOWN_SIZE};
    struct input_options options = {.no_tags = input->options.no_tags,
                                    .decode_through_errors = input->options.decode_through_errors,
                                    .warner = input->options.warner};
    TRY(cf_input_open(&io, &options, &reader->flac, &input->error));

    struct input_info *inner = &reader->flac->info;
    input->info.format = inner->format;
    input->info.samples = options.decode_through_errors ? 0 : inner->samples;
    input->info.lost_tags = inner->lost_tags;
    input->info.lost_pictures = inner->lost_pictures;
    TRY(cf_tags_take_inner(&input->tags, &inner->blocks));
    return cf_set_channel_mask(input, inner->channel_mask);
}

static cuflac_status load_module(struct libav_file *file)
{
    const char *reason = "it is of another version";
    const struct libav_module *module =
        cf_module_symbol(LIBAV_MODULE, "cuflac_libav_module", &reason);
    if (!module || strcmp(module->version, PACKAGE_VERSION) != 0)
        return REFUSE_BECAUSE(file->input, CUFLAC_CAUSE_NO_MODULE,
                              "reading %s needs the module " LIBAV_MODULE
                              "; install libavformat-dev and libavcodec-dev, and build cuflac "
                              "again (%s)",
                              file->family->name, reason);
    file->module = module;
    return CUFLAC_OK;
}

/* The module is asked even about a damaged header, since lossy audio is refused as that. */
static cuflac_status open_container(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    struct error *error = &file->input->error;
    file->end = file->source->size;
    if (!file->family->reads_last_tags)
        TRY(cf_loose_tags_read_last(file->source, file->tags, &file->end));
    cuflac_status own = file->family->read_header ? file->family->read_header(file) : CUFLAC_OK;
    struct error own_error = *error;
    cuflac_status status = load_module(file);
    if (status == CUFLAC_OK)
        status = file->module->open(file->source, file->start, file->end, file->family->demuxer,
                                    &reader->decoder, &reader->stream);
    bool is_other_kind = error->cause == CUFLAC_CAUSE_LOSSY || reader->stream.has_video;
    if (own == CUFLAC_OK || (status != CUFLAC_OK && is_other_kind))
        return status;
    *error = own_error;
    return own;
}

static cuflac_status read_chapters(struct libav_reader *reader)
{
    struct tags *tags = reader->file.tags;
    if (!tags->wanted && reader->stream.chapter_count > 0)
        cf_tags_note_lost(tags, "the chapters");
    for (uint32_t i = 0; tags->wanted && i < reader->stream.chapter_count; i++) {
        double start;
        const char *title = reader->file.module->chapter(reader->decoder, i, &start);
        TRY(cf_tags_place_chapter(tags, TAGS_OTHER, i, start, false));
        TRY(cf_tags_name_chapter(tags, TAGS_OTHER, i, view_of_string(title), NULL));
    }
    return CUFLAC_OK;
}

static void note_losses(struct libav_reader *reader)
{
    struct libav_file *file = &reader->file;
    if (reader->stream.has_other_streams && reader->stream.chapter_count == 0) /* MP4's are one */
        cf_tags_note_lost(file->tags, "the streams that are not audio");

    double padding = (double)MAX_PADDED_PACKET / file->input->info.format.rate;
    double unplayed = reader->stream.seconds - file->edited_seconds;
    if (file->edited_seconds < 0 || (file->edited_seconds > 0 && unplayed > padding + TIME_SLACK)) {
        cf_warn(&file->input->options.warner,
                "an edit list has players skip or move some of the audio; all of it is encoded, "
                "in its stored order");
        cf_tags_note_quietly(file->tags, "the edit list");
    }
}

static cuflac_status check_foreign_mode(struct input *input)
{
    if (input->options.foreign != FOREIGN_KEEP)
        return CUFLAC_OK;
    return REFUSE(input, "cannot keep foreign metadata: only WAV, RF64, Wave64 and AIFF have any");
}

static cuflac_status open_libav(void *state, struct input *input)
{
    struct libav_reader *reader = state;
    struct libav_file *file = &reader->file;
    struct view start;
    TRY(cf_view_probed(&input->source, &start));
    const struct kind *kind = find_kind(start);
    *file = (struct libav_file){.input = input,
                                .source = &input->source,
                                .tags = &input->tags,
                                .family = kind->family,
                                .start = input->source.position};
    if (!input->source.seekable) {
        TRY(check_foreign_mode(input));
        TRY(cf_spool_open(&reader->spool, input, kind->extension));
    }
    TRY(open_container(reader));

    reader->first_time = reader->time_offset = NAN;
    cf_md5_start(&reader->md5);
    if (file->family->counts_samples)
        input->info.samples = reader->stream.ticks;
    TRY(is_codec(reader, "flac") ? open_flac(reader) : open_decoded(reader));

    /* A file is refused only now, since a mirror copies what is refused as lossy. */
    TRY(check_foreign_mode(input));

    /* A stated length runs from time 0, and the first packet may come later. */
    double seconds = reader->stream.seconds - (reader->stream.ticks ? 0 : reader->first_time);
    input->info.expected_samples =
        file->valid ? file->valid
                    : (uint64_t)fmin(fmax(seconds, 0) * input->info.format.rate, 0x1p48);
    note_losses(reader);
    return read_chapters(reader);
}

static void close_libav(void *state)
{
    struct libav_reader *reader = state;
    cf_input_close(reader->flac);
    if (reader->decoder)
        reader->file.module->close(reader->decoder);
    cf_spool_close(&reader->spool);
    free(reader->buffer);
}

const struct format cf_libav_format = {probe, sizeof(struct libav_reader), open_libav, read_libav,
                                       .close = close_libav};
