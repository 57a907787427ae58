/* The only file that calls libavformat and libavcodec. */
#include "formats/libav/module.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/crc.h>
#include <libavutil/opt.h>
#include <math.h>
#include <stdio.h>

enum {
    BUFFER_SIZE = 64 << 10,
    MAX_FRAME_VALUES = 1 << 24
};

struct libav_demuxer {
    struct source *source;
    uint64_t start, size, position; /* the position counts from the start */
    struct libav_stream *found;

    AVIOContext *io;
    AVFormatContext *format;
    AVStream *stream;
    AVPacket *packet, *first_packet;
    bool has_decoder;
};

struct libav_decoder {
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
};

/* ---- The log, which is the only sign of much of the damage that the libraries find ---- */

static _Thread_local struct {
    int harmless_level; /* the most severe that is ignored, or 0 outside our own calls */
    char complaint[160];
} listener;

/* A process has one callback, so what a host program's own calls log is passed on. */
static void hear(void *context, int level, const char *format, va_list arguments)
{
    if (listener.harmless_level == 0) {
        av_log_default_callback(context, level, format, arguments);
    } else if ((level & 0xFF) < listener.harmless_level && !*listener.complaint) {
        vsnprintf(listener.complaint, sizeof listener.complaint, format, arguments);
        listener.complaint[strcspn(listener.complaint, "\n")] = '\0';
    }
}

static void start_listening(int harmless_level)
{
    listener.harmless_level = harmless_level;
    listener.complaint[0] = '\0';
}

static void stop_listening(void)
{
    listener.harmless_level = 0;
}

/* Stops listening, and judges a call by its result and by what it logged. */
static cuflac_status judge(int result, struct error *error)
{
    stop_listening();
    if (result >= 0 && !*listener.complaint)
        return CUFLAC_OK;
    if (result == AVERROR(EIO)) /* which is how demuxers report a short read */
        return FAIL(error, CUFLAC_ERROR_INPUT, "truncated or damaged: a packet is incomplete");
    if (!*listener.complaint)
        av_strerror(result, listener.complaint, sizeof listener.complaint);
    if (result == AVERROR(ENOMEM))
        return FAIL_MEMORY(error);
    return FAIL(error, CUFLAC_ERROR_INPUT,
                "the file is damaged or truncated, or libavcodec cannot read it: %s",
                listener.complaint);
}

/* A failure of the source has its own message already. */
static cuflac_status judge_reading(const struct libav_demuxer *demuxer, int result)
{
    stop_listening();
    TRY(demuxer->source->deferred);
    return judge(result, demuxer->source->error);
}

/* ---- Input ---- */

static int read_bytes(void *user, uint8_t *to, int size)
{
    struct libav_demuxer *demuxer = user;
    struct source *source = demuxer->source;
    if (demuxer->position >= demuxer->size ||
        !cf_source_pass(source, demuxer->start + demuxer->position))
        return AVERROR_EOF;
    size_t count = (size_t)min_u64((uint64_t)size, demuxer->size - demuxer->position);
    source->deferred = cf_source_read(source, to, count, &count);
    demuxer->position += count;
    return source->deferred == CUFLAC_OK ? (int)count : AVERROR_EOF;
}

static int64_t seek(void *user, int64_t offset, int whence)
{
    struct libav_demuxer *demuxer = user;
    if (whence == AVSEEK_SIZE)
        return (int64_t)demuxer->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    demuxer->position = (uint64_t)offset;
    return offset;
}

static int open_nothing(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                        AVDictionary **options)
{
    (void)format, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static int open_demuxer(struct libav_demuxer *demuxer, const char *name)
{
    const AVInputFormat *kind = av_find_input_format(name);
    if (!kind)
        return AVERROR_DEMUXER_NOT_FOUND; /* with null, libavformat would try every demuxer */
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        demuxer->io = avio_alloc_context(buffer, BUFFER_SIZE, 0, demuxer, read_bytes, NULL, seek);
    if (!demuxer->io)
        av_free(buffer);
    demuxer->format = avformat_alloc_context();
    demuxer->packet = av_packet_alloc();
    if (!demuxer->io || !demuxer->format || !demuxer->packet)
        return AVERROR(ENOMEM);

    demuxer->format->pb = demuxer->io;
    demuxer->format->io_open = open_nothing;
    demuxer->format->error_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    AVDictionary *options = NULL;
    int result = av_dict_set(&options, "ignore_editlist", "1", 0);
    if (result >= 0)
        result = avformat_open_input(&demuxer->format, "", kind, &options);
    av_dict_free(&options);
    if (result >= 0)
        listener.complaint[0] = '\0'; /* it may be about tags. Damaged audio shows later */
    return result;
}

/* ---- The stream ---- */

static bool is_lossy(enum AVCodecID id)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get(id);
    return codec && !(codec->props & AV_CODEC_PROP_LOSSLESS);
}

static bool is_taken(enum AVCodecID id)
{
    static const enum AVCodecID taken[] = {
        AV_CODEC_ID_ALAC,      AV_CODEC_ID_APE,         AV_CODEC_ID_FLAC,
        AV_CODEC_ID_SHORTEN,   AV_CODEC_ID_TAK,         AV_CODEC_ID_TTA,
        AV_CODEC_ID_WAVPACK,   AV_CODEC_ID_WMALOSSLESS, AV_CODEC_ID_PCM_S8,
        AV_CODEC_ID_PCM_U8,    AV_CODEC_ID_PCM_S16LE,   AV_CODEC_ID_PCM_S16BE,
        AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S24BE,   AV_CODEC_ID_PCM_S32LE,
        AV_CODEC_ID_PCM_S32BE, AV_CODEC_ID_PCM_F32LE,   AV_CODEC_ID_PCM_F32BE,
        AV_CODEC_ID_PCM_F64LE, AV_CODEC_ID_PCM_F64BE};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (taken[i] == id)
            return avcodec_find_decoder(id) != NULL;
    return false;
}

static const char *metadata(const AVDictionary *all, const char *key)
{
    const AVDictionaryEntry *entry = av_dict_get(all, key, NULL, 0);
    return entry ? entry->value : "";
}

static cuflac_status choose_stream(struct libav_demuxer *demuxer, struct libav_stream *found)
{
    struct error *error = demuxer->source->error;
    unsigned count = 0;
    for (unsigned i = 0; i < demuxer->format->nb_streams; i++) {
        AVStream *stream = demuxer->format->streams[i];
        enum AVMediaType type = stream->codecpar->codec_type;
        stream->discard = AVDISCARD_ALL;
        if (type == AVMEDIA_TYPE_AUDIO) {
            if (count++ == 0 || !is_lossy(stream->codecpar->codec_id))
                demuxer->stream = stream;
        } else if (type != AVMEDIA_TYPE_VIDEO) {
            bool has_chapters = type == AVMEDIA_TYPE_DATA && demuxer->format->nb_chapters > 0;
            found->has_other_streams |= type != AVMEDIA_TYPE_ATTACHMENT && !has_chapters;
        } else if (!(stream->disposition & AV_DISPOSITION_ATTACHED_PIC)) {
            found->has_video = true;
            return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                                "the file has video; keep it as it is, or extract its audio first");
        }
    }
    if (count == 0)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                            "the file has no audio");

    AVStream *stream = demuxer->stream;
    const AVCodecParameters *coding = stream->codecpar;
    found->codec = avcodec_get_name(coding->codec_id);
    if (is_lossy(coding->codec_id))
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_LOSSY,
                            "the audio is coded as %s, which is lossy; keep the file as it is",
                            found->codec);
    if (count > 1)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_UNSUPPORTED,
                            "there are %u audio streams, and FLAC holds one; extract each first",
                            count);

    /* Matroska's demuxer falls back to 16 bits for PCM of a depth that it does not know. */
    int pcm_depth = av_get_exact_bits_per_sample(coding->codec_id);
    if (!is_taken(coding->codec_id) || (pcm_depth == 16 && coding->bits_per_coded_sample > 16))
        return FAIL_BECAUSE(
            error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_UNSUPPORTED,
            "the audio's coding (%s, %d bits) cannot be read; decode it to WAV first", found->codec,
            coding->bits_per_coded_sample);

    stream->discard = AVDISCARD_NONE;
    found->setup = (struct view){coding->extradata, (size_t)coding->extradata_size};
    found->tick = av_q2d(stream->time_base);
    found->ticks = stream->duration > 0 ? (uint64_t)stream->duration : 0;
    found->seconds = found->ticks > 0 ? (double)found->ticks * found->tick
                                      : fmax(0, (double)demuxer->format->duration / AV_TIME_BASE);
    const AVIndexEntry *first = avformat_index_get_entry(stream, 0);
    found->first_time = first ? (double)first->timestamp * found->tick : NAN;
    found->packets_stand_alone =
        coding->codec_id != AV_CODEC_ID_SHORTEN && coding->codec_id != AV_CODEC_ID_WMALOSSLESS;
    found->writer = metadata(demuxer->format->metadata, "encoder");
    found->has_ffmpeg_handler = !strcmp(metadata(stream->metadata, "handler_name"), "SoundHandler");
    found->has_ffmpeg_brand = !strcmp(metadata(demuxer->format->metadata, "minor_version"), "512");
    found->chapter_count = demuxer->format->nb_chapters;
    return CUFLAC_OK;
}

static cuflac_status open_file(struct source *source, uint64_t start, uint64_t end,
                               const char *name, struct libav_demuxer **opened,
                               struct libav_stream *stream)
{
    struct libav_demuxer *demuxer = *opened = av_mallocz(sizeof *demuxer);
    if (!demuxer)
        return FAIL_MEMORY(source->error);
    *demuxer = (struct libav_demuxer){source, start, end - start, .found = stream};
    av_log_set_callback(hear);
    start_listening(AV_LOG_WARNING);
    TRY(judge_reading(demuxer, open_demuxer(demuxer, name)));
    return choose_stream(demuxer, stream);
}

static const char *read_chapter(struct libav_demuxer *demuxer, uint32_t index, double *start)
{
    const AVChapter *chapter = demuxer->format->chapters[index];
    *start = (double)chapter->start * av_q2d(chapter->time_base);
    return metadata(chapter->metadata, "title");
}

static void close_file(struct libav_demuxer *demuxer)
{
    start_listening(AV_LOG_WARNING);
    av_packet_free(&demuxer->packet);
    av_packet_free(&demuxer->first_packet);
    avformat_close_input(&demuxer->format);
    if (demuxer->io)
        av_free(demuxer->io->buffer);
    avio_context_free(&demuxer->io);
    stop_listening();
    av_free(demuxer);
}

/* ---- Packets ---- */

/* Leaves the packet empty at the end. */
static int demux(struct libav_demuxer *demuxer, AVPacket *packet)
{
    int result;
    do {
        av_packet_unref(packet);
        result = av_read_frame(demuxer->format, packet);
    } while (result >= 0 && (packet->stream_index != demuxer->stream->index || packet->size == 0));
    if (result < 0)
        return result == AVERROR_EOF ? 0 : result;
    if (!demuxer->first_packet && !(demuxer->first_packet = av_packet_clone(packet)))
        return AVERROR(ENOMEM);
    return packet->flags & AV_PKT_FLAG_CORRUPT ? AVERROR_INVALIDDATA : 0;
}

static cuflac_status read_packet(struct libav_demuxer *demuxer, struct libav_packet *given)
{
    AVPacket *packet = demuxer->packet;
    struct libav_stream *found = demuxer->found;
    start_listening(AV_LOG_WARNING);
    TRY(judge_reading(demuxer, demux(demuxer, packet)));
    given->bytes =
        packet->size > 0 ? (struct view){packet->data, (size_t)packet->size} : view_of_string("");
    given->time = packet->pts != AV_NOPTS_VALUE ? (double)packet->pts * found->tick : NAN;
    found->read_to = demuxer->start + (uint64_t)avio_tell(demuxer->io);
    found->first_time = fmin(found->first_time, given->time);
    return CUFLAC_OK;
}

/* ---- Decoding ---- */

/*
 * A decoder's warning means that it has guessed, so it counts as damage. Only the decoder of
 * Monkey's Audio also warns about undamaged files.
 */
static void listen_to_decoder(enum AVCodecID id)
{
    start_listening(id == AV_CODEC_ID_APE ? AV_LOG_WARNING : AV_LOG_INFO);
}

static int open_codec(const struct libav_demuxer *demuxer, struct libav_decoder *decoder)
{
    const AVCodecParameters *coding = demuxer->stream->codecpar;
    const AVCodec *implementation = avcodec_find_decoder(coding->codec_id);
    AVCodecContext *codec = decoder->codec = avcodec_alloc_context3(implementation);
    decoder->packet = av_packet_alloc();
    decoder->frame = av_frame_alloc();
    if (!codec || !decoder->packet || !decoder->frame ||
        avcodec_parameters_to_context(codec, coding) < 0)
        return AVERROR(ENOMEM);
    codec->thread_count = 1; /* the log of its own threads could not be matched to a packet */
    codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    codec->bits_per_raw_sample = 0;
    codec->max_samples = MAX_FRAME_VALUES;
    /* Ask for whole frames, so that no audio comes out before its CRC has been checked. */
    if (coding->codec_id == AV_CODEC_ID_APE)
        av_opt_set(codec->priv_data, "max_samples", "all", 0);
    int result = avcodec_open2(codec, implementation, NULL);

    /* Only some of TAK's packets describe the stream, so every decoder needs to see the first. */
    if (result < 0 || coding->codec_id != AV_CODEC_ID_TAK || !demuxer->has_decoder)
        return result;
    result = avcodec_send_packet(codec, demuxer->first_packet);
    return result < 0 ? result : avcodec_receive_frame(codec, decoder->frame);
}

static cuflac_status new_decoder(struct libav_demuxer *demuxer, struct libav_decoder **decoder)
{
    *decoder = av_mallocz(sizeof **decoder);
    listen_to_decoder(demuxer->stream->codecpar->codec_id);
    int result = *decoder ? open_codec(demuxer, *decoder) : AVERROR(ENOMEM);
    demuxer->has_decoder = true;
    return judge_reading(demuxer, result);
}

static void free_decoder(struct libav_decoder *decoder)
{
    if (!decoder)
        return;
    av_packet_free(&decoder->packet);
    av_frame_free(&decoder->frame);
    avcodec_free_context(&decoder->codec);
    av_free(decoder);
}

static void describe(const AVCodecContext *codec, const AVFrame *frame, struct libav_frame *given)
{
    enum AVSampleFormat type = av_get_packed_sample_fmt(frame->format);
    uint32_t width = (uint32_t)av_get_bytes_per_sample(type);
    uint32_t channels = (uint32_t)frame->ch_layout.nb_channels;
    uint32_t depth = (uint32_t)codec->bits_per_raw_sample;
    *given = (struct libav_frame){
        .samples = (size_t)frame->nb_samples,
        .format = {channels, depth > 0 && depth < 8 * width ? depth : 8 * width,
                   (uint32_t)frame->sample_rate},
        .width = width,
        .is_float = type == AV_SAMPLE_FMT_FLT || type == AV_SAMPLE_FMT_DBL,
        .is_planar = av_sample_fmt_is_planar(frame->format)};
    if (codec->codec_id == AV_CODEC_ID_APE) /* whose decoder does not say */
        given->format.depth = (uint32_t)codec->bits_per_coded_sample;
    for (uint32_t i = 0; i < channels && i < MAX_CHANNELS; i++) {
        given->planes[i] = frame->data[i];
        given->speakers[i] = av_channel_layout_channel_from_index(&frame->ch_layout, i);
    }
}

static cuflac_status decode(struct libav_decoder *decoder, const struct view *packet,
                            struct libav_frame *given, struct error *error)
{
    int result = 0;
    listen_to_decoder(decoder->codec->codec_id);
    if (packet) { /* libavcodec copies it, and adds the padding that it needs */
        decoder->packet->data = (uint8_t *)packet->data;
        decoder->packet->size = (int)packet->size;
        result = avcodec_send_packet(decoder->codec, packet->size > 0 ? decoder->packet : NULL);
    }
    if (result >= 0)
        result = avcodec_receive_frame(decoder->codec, decoder->frame);
    given->samples = 0;
    if (result >= 0)
        describe(decoder->codec, decoder->frame, given);
    return judge(result == AVERROR(EAGAIN) || result == AVERROR_EOF ? 0 : result, error);
}

static uint32_t continue_crc(uint32_t crc, struct view bytes)
{
    return ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~crc, bytes.data, bytes.size);
}

CUFLAC_API const struct libav_module cuflac_libav_module = {
    PACKAGE_VERSION, open_file, close_file,   read_packet, new_decoder,
    free_decoder,    decode,    read_chapter, continue_crc};
