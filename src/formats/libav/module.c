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

struct libav_decoder {
    struct source *source;
    uint64_t start, size, position; /* the last counts from the first */
    cuflac_status failure;          /* of the source, which libavformat does not pass on */

    AVIOContext *io;
    AVFormatContext *format;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    bool is_unsent; /* the packet */

    int worst_harmless_level;
    char complaint[160];
};

/* ---- The log, which is the only sign of much of the damage that the libraries find ---- */

static _Thread_local struct libav_decoder *listener;

/* A process has one callback, so what a host program's own calls log is passed on. */
static void hear(void *context, int level, const char *format, va_list arguments)
{
    if (!listener) {
        av_log_default_callback(context, level, format, arguments);
    } else if ((level & 0xFF) < listener->worst_harmless_level && !*listener->complaint) {
        vsnprintf(listener->complaint, sizeof listener->complaint, format, arguments);
        listener->complaint[strcspn(listener->complaint, "\n")] = '\0';
    }
}

static void listen_to(struct libav_decoder *decoder, int worst_harmless_level)
{
    listener = decoder;
    decoder->worst_harmless_level = worst_harmless_level;
    decoder->complaint[0] = '\0';
}

/* Stops listening, and judges a call by its result and by what it logged. */
static cuflac_status judge(struct libav_decoder *decoder, int result)
{
    struct error *error = decoder->source->error;
    listener = NULL;
    TRY(decoder->failure);
    if (result >= 0 && !*decoder->complaint)
        return CUFLAC_OK;
    if (!*decoder->complaint)
        av_strerror(result, decoder->complaint, sizeof decoder->complaint);
    if (result == AVERROR(ENOMEM))
        return FAIL_MEMORY(error);
    return FAIL(error, CUFLAC_ERROR_INPUT,
                "the file is damaged or truncated, or is beyond libavcodec: %s",
                decoder->complaint);
}

/* ---- Input ---- */

static int read_bytes(void *user, uint8_t *to, int size)
{
    struct libav_decoder *decoder = user;
    if (decoder->position >= decoder->size || decoder->failure != CUFLAC_OK)
        return AVERROR_EOF;
    size_t count = (size_t)min_u64((uint64_t)size, decoder->size - decoder->position);
    decoder->failure = cf_source_seek(decoder->source, decoder->start + decoder->position);
    if (decoder->failure == CUFLAC_OK)
        decoder->failure = cf_source_read(decoder->source, to, count, &count);
    decoder->position += count;
    return decoder->failure == CUFLAC_OK ? (int)count : AVERROR_EOF;
}

static int64_t seek(void *user, int64_t offset, int whence)
{
    struct libav_decoder *decoder = user;
    if (whence == AVSEEK_SIZE)
        return (int64_t)decoder->size;
    if (whence != SEEK_SET || offset < 0)
        return AVERROR(EINVAL);
    decoder->position = (uint64_t)offset;
    return offset;
}

static int open_nothing(AVFormatContext *format, AVIOContext **io, const char *url, int flags,
                        AVDictionary **options)
{
    (void)format, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static int open_demuxer(struct libav_decoder *decoder, const char *name)
{
    const AVInputFormat *demuxer = av_find_input_format(name);
    if (!demuxer)
        return AVERROR_DEMUXER_NOT_FOUND; /* null would have it try them all */
    uint8_t *buffer = av_malloc(BUFFER_SIZE);
    if (buffer)
        decoder->io = avio_alloc_context(buffer, BUFFER_SIZE, 0, decoder, read_bytes, NULL, seek);
    if (!decoder->io)
        av_free(buffer);
    decoder->format = avformat_alloc_context();
    decoder->packet = av_packet_alloc();
    decoder->frame = av_frame_alloc();
    if (!decoder->io || !decoder->format || !decoder->packet || !decoder->frame)
        return AVERROR(ENOMEM);

    decoder->format->pb = decoder->io;
    decoder->format->io_open = open_nothing;
    decoder->format->error_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    AVDictionary *options = NULL;
    int result = av_dict_set(&options, "ignore_editlist", "1", 0);
    if (result >= 0)
        result = avformat_open_input(&decoder->format, "", demuxer, &options);
    av_dict_free(&options);
    if (result >= 0)
        decoder->complaint[0] = '\0'; /* of the tags, say. Damaged audio shows later */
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

static cuflac_status choose_stream(struct libav_decoder *decoder, struct libav_stream *found)
{
    struct error *error = decoder->source->error;
    unsigned count = 0;
    for (unsigned i = 0; i < decoder->format->nb_streams; i++) {
        AVStream *stream = decoder->format->streams[i];
        enum AVMediaType type = stream->codecpar->codec_type;
        stream->discard = AVDISCARD_ALL;
        if (type == AVMEDIA_TYPE_AUDIO) {
            if (count++ == 0 || !is_lossy(stream->codecpar->codec_id))
                decoder->stream = stream;
        } else if (type != AVMEDIA_TYPE_VIDEO) {
            found->has_other_streams |= type != AVMEDIA_TYPE_ATTACHMENT;
        } else if (!(stream->disposition & AV_DISPOSITION_ATTACHED_PIC)) {
            found->has_video = true;
            return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                                "the file has video; keep it as it is, or extract its audio first");
        }
    }
    if (count == 0)
        return FAIL_BECAUSE(error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_NOT_AUDIO,
                            "the file has no audio");

    AVStream *stream = decoder->stream;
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

    /* Matroska's demuxer takes PCM of a depth that it does not know for 16 bits. */
    int pcm_depth = av_get_exact_bits_per_sample(coding->codec_id);
    if (!is_taken(coding->codec_id) || (pcm_depth == 16 && coding->bits_per_coded_sample > 16))
        return FAIL_BECAUSE(
            error, CUFLAC_ERROR_INPUT, CUFLAC_CAUSE_UNSUPPORTED,
            "the audio's coding (%s, %d bits) cannot be read; decode it to WAV first", found->codec,
            coding->bits_per_coded_sample);

    stream->discard = AVDISCARD_NONE;
    found->setup = (struct view){coding->extradata, (size_t)coding->extradata_size};
    found->ticks = stream->duration > 0 ? (uint64_t)stream->duration : 0;
    found->seconds = found->ticks > 0 ? (double)found->ticks * av_q2d(stream->time_base)
                                      : fmax(0, (double)decoder->format->duration / AV_TIME_BASE);
    found->writer = metadata(decoder->format->metadata, "encoder");
    found->has_ffmpeg_handler = !strcmp(metadata(stream->metadata, "handler_name"), "SoundHandler");
    found->has_ffmpeg_brand = !strcmp(metadata(decoder->format->metadata, "minor_version"), "512");
    found->chapter_count = decoder->format->nb_chapters;
    return CUFLAC_OK;
}

static cuflac_status open_file(struct source *source, uint64_t start, uint64_t end,
                               const char *demuxer, struct libav_decoder **opened,
                               struct libav_stream *stream)
{
    struct libav_decoder *decoder = *opened = av_mallocz(sizeof *decoder);
    if (!decoder)
        return FAIL_MEMORY(source->error);
    *decoder = (struct libav_decoder){.source = source, .start = start, .size = end - start};
    av_log_set_callback(hear);
    listen_to(decoder, AV_LOG_WARNING);
    TRY(judge(decoder, open_demuxer(decoder, demuxer)));
    return choose_stream(decoder, stream);
}

static const char *read_chapter(struct libav_decoder *decoder, uint32_t index, double *start)
{
    const AVChapter *chapter = decoder->format->chapters[index];
    *start = (double)chapter->start * av_q2d(chapter->time_base);
    return metadata(chapter->metadata, "title");
}

static void close_file(struct libav_decoder *decoder)
{
    listen_to(decoder, AV_LOG_WARNING);
    av_frame_free(&decoder->frame);
    av_packet_free(&decoder->packet);
    avcodec_free_context(&decoder->codec);
    avformat_close_input(&decoder->format);
    if (decoder->io)
        av_free(decoder->io->buffer);
    avio_context_free(&decoder->io);
    listener = NULL;
    av_free(decoder);
}

static cuflac_status read_packet(struct libav_decoder *decoder, struct libav_packet *given)
{
    AVPacket *packet = decoder->packet;
    int result;
    listen_to(decoder, AV_LOG_WARNING);
    do {
        av_packet_unref(packet);
        result = av_read_frame(decoder->format, packet);
    } while (result >= 0 && (packet->stream_index != decoder->stream->index || packet->size == 0));
    if (result >= 0 && (packet->flags & AV_PKT_FLAG_CORRUPT))
        result = AVERROR_INVALIDDATA;

    decoder->is_unsent = true;
    *given = (struct libav_packet){.bytes = {packet->data, (size_t)packet->size},
                                   .time = packet->pts == AV_NOPTS_VALUE
                                               ? NAN
                                               : (double)packet->pts *
                                                     av_q2d(decoder->stream->time_base),
                                   .read_to = decoder->start + (uint64_t)avio_tell(decoder->io)};
    return judge(decoder, result == AVERROR_EOF ? 0 : result);
}

/* ---- Decoding ---- */

static int open_codec(struct libav_decoder *decoder)
{
    const AVCodecParameters *coding = decoder->stream->codecpar;
    const AVCodec *implementation = avcodec_find_decoder(coding->codec_id);
    AVCodecContext *codec = decoder->codec = avcodec_alloc_context3(implementation);
    if (!codec || avcodec_parameters_to_context(codec, coding) < 0)
        return AVERROR(ENOMEM);
    codec->thread_count = 1; /* another thread's log would not be heard */
    codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    codec->flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL; /* nothing is trimmed */
    codec->pkt_timebase = decoder->stream->time_base;
    codec->bits_per_raw_sample = 0;
    codec->max_samples = MAX_FRAME_VALUES;
    /* So that it gives no part of a frame before its CRC is checked. */
    if (coding->codec_id == AV_CODEC_ID_APE)
        av_opt_set(codec->priv_data, "max_samples", "all", 0);
    return avcodec_open2(codec, implementation, NULL);
}

static void describe(const AVCodecContext *codec, const AVFrame *frame, struct libav_frame *given)
{
    enum AVSampleFormat type = av_get_packed_sample_fmt(frame->format);
    bool is_planar = av_sample_fmt_is_planar(frame->format);
    uint32_t width = (uint32_t)av_get_bytes_per_sample(type);
    uint32_t channels = (uint32_t)frame->ch_layout.nb_channels;
    uint32_t depth = (uint32_t)codec->bits_per_raw_sample;
    *given = (struct libav_frame){
        .samples = (size_t)frame->nb_samples,
        .format = {channels, depth > 0 && depth < 8 * width ? depth : 8 * width,
                   (uint32_t)frame->sample_rate},
        .width = width,
        .is_float = type == AV_SAMPLE_FMT_FLT || type == AV_SAMPLE_FMT_DBL,
        .step = is_planar ? width : width * channels};
    if (codec->codec_id == AV_CODEC_ID_APE) /* whose decoder does not say */
        given->format.depth = (uint32_t)codec->bits_per_coded_sample;
    for (uint32_t i = 0; i < channels && i < MAX_CHANNELS; i++) {
        given->channels[i] = is_planar ? frame->data[i] : frame->data[0] + i * width;
        given->speakers[i] = av_channel_layout_channel_from_index(&frame->ch_layout, i);
    }
}

static cuflac_status decode(struct libav_decoder *decoder, struct libav_frame *frame)
{
    /* Decoders warn where they guess, and go on. Only Monkey's Audio's warns of a sound file. */
    bool is_ape = decoder->stream->codecpar->codec_id == AV_CODEC_ID_APE;
    listen_to(decoder, is_ape ? AV_LOG_WARNING : AV_LOG_INFO);
    int result = decoder->codec ? 0 : open_codec(decoder);
    if (result >= 0 && decoder->is_unsent)
        result =
            avcodec_send_packet(decoder->codec, decoder->packet->size ? decoder->packet : NULL);
    decoder->is_unsent = false;

    frame->samples = 0;
    if (result >= 0) {
        result = avcodec_receive_frame(decoder->codec, decoder->frame);
        if (result >= 0)
            describe(decoder->codec, decoder->frame, frame);
        else if (result == AVERROR(EAGAIN) || result == AVERROR_EOF)
            result = 0;
    }
    return judge(decoder, result);
}

static uint32_t continue_crc(uint32_t crc, struct view bytes)
{
    return ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~crc, bytes.data, bytes.size);
}

CUFLAC_API const struct libav_module cuflac_libav_module = {
    PACKAGE_VERSION, open_file, close_file, read_packet, decode, read_chapter, continue_crc};
