/*
 * Decodes a file's packets in runs of about a megabyte of audio. Where the codec's packets stand
 * alone, several runs are decoded at once on the pipeline's threads, each by its own decoder. A run
 * keeps any failure behind the audio that came before it. So the number of threads changes neither
 * the audio nor the verdict.
 */
#include "formats/libav/file.h"

#include "codec/pcm/convert.h"
#include "pipeline/errands.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    RUN_SIZE = 1 << 20, /* in bytes of audio */
    MAX_RUN_PACKETS = 256,
    MAX_RUNS = 128
};

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

struct run {
    struct errand errand;
    bool has_errand;
    struct decoded *decoded;
    struct libav_decoder *decoder;

    struct buffer coded; /* the bytes of all the packets */
    struct run_packet {
        size_t offset, size; /* in `coded` */
        double time;
        size_t audio_offset; /* known once it has been sent to the decoder */
    } packets[MAX_RUN_PACKETS];
    size_t count, sent, checked;
    bool wants_packet; /* the decoder has used up those that were sent */

    struct buffer audio; /* laid out as in a WAV file, which is what the codecs' MD5s cover */
    struct error error;  /* has a status only after a failure */
};

struct decoded {
    struct libav_file *file;
    struct libav_frame
        first; /* all others must have its format. No errand starts before it is set */
    struct storage storage;
    struct md5 md5;

    struct run *runs[MAX_RUNS]; /* those in use, from the oldest on, and then spare ones */
    size_t run_count;
    bool are_all_read;
    size_t given;        /* bytes of the oldest run's audio */
    uint64_t audio_size; /* in all the runs that have been checked */
    double time_offset;  /* of the last packet's time from that of its first sample, or NaN */
};

/* Returns the place of the new bytes, or null if memory runs out. */
static uint8_t *extend(struct buffer *buffer, size_t size)
{
    if (buffer->size + size >= buffer->capacity) {
        size_t capacity = 2 * buffer->size + size + 1;
        uint8_t *grown = realloc(buffer->data, capacity);
        if (!grown)
            return NULL;
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

/* ---- The format, which only the first frame tells truly ---- */

/* FFmpeg states its version unless it is told to be bit-exact. A remuxed track keeps its handler.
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

static cuflac_status set_format(struct decoded *decoded, const struct libav_frame *first)
{
    struct libav_file *file = decoded->file;
    struct input *input = file->input;
    if (file->stored_bits > 0 && file->stored_bits != first->format.depth)
        return UNSUPPORTED(input,
                           "this version of libavformat misreads the file's %" PRIu32
                           "-bit PCM; convert it to WAV with a newer FFmpeg first",
                           file->stored_bits);

    uint32_t channels = first->format.channels;
    uint32_t width = first->is_float ? first->width : pcm_width(&first->format);
    decoded->first = *first;
    decoded->storage =
        (struct storage){.width = width, .is_float = first->is_float, .is_unsigned = width == 1};
    input->info.format =
        (struct pcm_format){channels, file->depth ? file->depth : first->format.depth,
                            file->rate ? file->rate : first->format.rate};
    TRY(cf_check_format(input, &input->info.format, &decoded->storage));

    if (file->speakers.count != channels && file->family->has_speakers && !is_codec(file, "tta"))
        cf_speakers_from_bits(first->speakers, channels, is_codec(file, "alac"), &file->speakers);
    file->speakers.writer = find_writer(file);
    return cf_arrange_channels(input, &file->speakers, cf_speakers_default_mask(channels), false,
                               &decoded->storage);
}

/* ---- Decoding one run, on any thread ---- */

static cuflac_status add_frame(struct run *run, const struct libav_frame *frame)
{
    struct decoded *decoded = run->decoded;
    const struct libav_frame *first = &decoded->first;
    struct input *input = decoded->file->input;
    if (first->samples == 0 && set_format(decoded, frame) != CUFLAC_OK) {
        run->error = input->error;
        return run->error.status;
    }
    if (!same_format(&frame->format, &first->format) || frame->width != first->width ||
        frame->is_float != first->is_float)
        return FAIL(&run->error, CUFLAC_ERROR_INPUT, "the file is damaged: its format changes");

    /* Floats pass through as integers of their width. Doubles are never planar, and are copied. */
    struct pcm_format stored = {first->format.channels, 8 * decoded->storage.width, 0};
    struct pushed values = {frame->planes, frame->is_planar,
                            (int32_t)frame->width + CUFLAC_LEFT_JUSTIFIED};
    size_t size = frame->samples * pcm_stride(&stored);
    uint8_t *to = extend(&run->audio, size);
    if (!to)
        return FAIL_MEMORY(&run->error);
    if (!cf_convert(&values, 0, frame->samples, &stored, to)) {
        run->audio.size -= size;
        return FAIL(&run->error, CUFLAC_ERROR_INPUT,
                    "the file is damaged: a sample has more bits than the header states");
    }
    if (frame->width > 1) /* makes 8 bits unsigned, which a frame of that width already is */
        cf_storage_pack(&decoded->storage, &stored, to, frame->samples);
    return CUFLAC_OK;
}

static cuflac_status decode_frame(struct run *run)
{
    const struct libav_file *file = run->decoded->file;
    struct view bytes;
    if (run->wants_packet) {
        struct run_packet *packet = &run->packets[run->sent++];
        packet->audio_offset = run->audio.size;
        bytes = (struct view){run->coded.data + packet->offset, packet->size};
    }
    struct libav_frame frame;
    TRY(file->module->decode(run->decoder, run->wants_packet ? &bytes : NULL, &frame, &run->error));
    run->wants_packet = frame.samples == 0;
    return frame.samples > 0 ? add_frame(run, &frame) : CUFLAC_OK;
}

static bool is_used_up(const struct run *run)
{
    return run->wants_packet && run->sent == run->count;
}

static void cut_short(struct run *run, size_t packets)
{
    run->count = run->sent = packets;
    run->wants_packet = true;
}

/* Stops early if there is much more audio than expected. It is then called again for the rest. */
static void decode_run(struct errand *errand)
{
    struct run *run = (struct run *)errand;
    run->audio.size = 0;
    while (!is_used_up(run) && run->audio.size <= 2 * RUN_SIZE) {
        if (decode_frame(run) != CUFLAC_OK)
            cut_short(run, run->sent);
    }
}

/* ---- The queue of runs, on the caller's thread ---- */

static cuflac_status read_packet(struct decoded *decoded, struct run *run)
{
    struct libav_file *file = decoded->file;
    struct libav_packet packet;
    TRY(is_codec(file, "wavpack") ? cf_wavpack_read(file, &packet)
                                  : file->module->read(file->demuxer, &packet));
    if (!run->decoder)
        TRY(file->module->new_decoder(file->demuxer, &run->decoder));
    uint8_t *to = extend(&run->coded, packet.bytes.size);
    if (!to)
        return FAIL_MEMORY(&file->input->error);
    memcpy(to, packet.bytes.data, packet.bytes.size);
    run->packets[run->count++] =
        (struct run_packet){(size_t)(to - run->coded.data), packet.bytes.size, packet.time, 0};
    decoded->are_all_read = packet.bytes.size == 0;
    return CUFLAC_OK;
}

static cuflac_status add_run(struct decoded *decoded, size_t packets)
{
    struct run **place = &decoded->runs[decoded->run_count];
    if (!*place && !(*place = calloc(1, sizeof **place)))
        return FAIL_MEMORY(&decoded->file->input->error);
    struct run *run = *place;
    decoded->run_count++;
    run->errand.run = decode_run;
    run->decoded = decoded;
    run->coded.size = run->audio.size = run->count = run->sent = run->checked = 0;
    run->wants_packet = true;
    while (run->count < packets && run->coded.size <= RUN_SIZE && !decoded->are_all_read) {
        if (read_packet(decoded, run) != CUFLAC_OK) {
            run->error = decoded->file->input->error;
            decoded->are_all_read = true;
        }
    }
    return CUFLAC_OK;
}

/*
 * Without other threads to help, there is one run of one packet. The same goes until the first
 * frame has shown its size, so opening a file is quick.
 */
static cuflac_status read_ahead(struct decoded *decoded)
{
    struct input *input = decoded->file->input;
    struct pipeline *pipeline = input->options.pipeline;
    size_t frame_size =
        decoded->first.samples * decoded->first.format.channels * decoded->storage.width;
    uint64_t errands = 0;
    if (pipeline && decoded->file->stream.packets_stand_alone && frame_size > 0)
        errands = min_u64(cf_errands_useful(pipeline), MAX_RUNS / (1 + frame_size / RUN_SIZE));
    while (decoded->run_count < errands && !decoded->are_all_read) {
        TRY(add_run(decoded, (size_t)min_u64(1 + RUN_SIZE / frame_size, MAX_RUN_PACKETS)));
        struct run *run = decoded->runs[decoded->run_count - 1];
        TRY(cf_errand_start(pipeline, &run->errand, &input->error));
        run->has_errand = true;
    }
    return decoded->run_count == 0 && !decoded->are_all_read ? add_run(decoded, 1) : CUFLAC_OK;
}

static void end_errand(struct run *run, bool is_needed)
{
    cf_errand_end(run->decoded->file->input->options.pipeline, &run->errand, is_needed);
    run->has_errand = false;
}

/* A packet's time shows whether others are missing before it, unless the decoder lags behind. */
static void check_times(struct decoded *decoded, struct run *run)
{
    const struct pcm_format *format = &decoded->file->input->info.format;
    double in_second = (double)format->rate * format->channels * decoded->storage.width;
    while (decoded->file->stream.packets_stand_alone && in_second > 0 && run->checked < run->sent) {
        const struct run_packet *packet = &run->packets[run->checked++];
        double now = (double)(decoded->audio_size + packet->audio_offset) / in_second;
        if (fabs(packet->time - now - decoded->time_offset) > TIME_SLACK) {
            (void)FAIL(&run->error, CUFLAC_ERROR_INPUT,
                       "the file is damaged: its times jump at %.2f seconds", now);
            run->audio.size = packet->audio_offset;
            cut_short(run, run->checked);
        } else if (!isnan(packet->time)) {
            decoded->time_offset = packet->time - now;
        }
    }
    decoded->audio_size += run->audio.size;
}

/* Makes the oldest run hold audio that has not been given yet. At the end, no run is left. */
static cuflac_status wait_for_audio(struct decoded *decoded)
{
    struct error *error = &decoded->file->input->error;
    struct run **runs = decoded->runs;
    while (decoded->run_count == 0 || decoded->given == runs[0]->audio.size) {
        struct run *oldest = runs[0];
        if (decoded->run_count > 0 && is_used_up(oldest)) {
            if (oldest->error.status != CUFLAC_OK) {
                *error = oldest->error;
                return error->status;
            }
            memmove(runs, runs + 1, --decoded->run_count * sizeof(struct run *));
            runs[decoded->run_count] = oldest;
        }
        TRY(read_ahead(decoded));
        if (decoded->run_count == 0)
            break;
        if (runs[0]->has_errand)
            end_errand(runs[0], true);
        else
            decode_run(&runs[0]->errand);
        check_times(decoded, runs[0]);
        decoded->given = 0;
    }
    return CUFLAC_OK;
}

cuflac_status cf_decoded_open(struct libav_file *file, struct decoded **opened)
{
    struct decoded *decoded = *opened = calloc(1, sizeof *decoded);
    if (!decoded)
        return FAIL_MEMORY(&file->input->error);
    decoded->file = file;
    decoded->time_offset = NAN;
    cf_md5_start(&decoded->md5);
    TRY(wait_for_audio(decoded));
    return decoded->run_count > 0 ? CUFLAC_OK : NO_AUDIO(file);
}

cuflac_status cf_decoded_read(struct decoded *decoded, uint8_t *pcm, size_t capacity,
                              size_t *samples)
{
    struct input *input = decoded->file->input;
    *samples = 0;
    TRY(wait_for_audio(decoded));
    if (decoded->run_count == 0)
        return CUFLAC_OK;
    const struct buffer *audio = &decoded->runs[0]->audio;
    uint8_t *stored = audio->data + decoded->given;
    size_t stride = (size_t)input->info.format.channels * decoded->storage.width;
    size_t count = (size_t)min_u64(capacity, (audio->size - decoded->given) / stride);
    decoded->given += count * stride;
    if (decoded->file->hashes)
        cf_md5_add(&decoded->md5, stored, count * stride);
    TRY(cf_unpack(input, &decoded->storage, stored, count));
    memcpy(pcm, stored, count * pcm_stride(&input->info.format));
    *samples = count;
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
    for (size_t i = 0; decoded && i < MAX_RUNS && decoded->runs[i]; i++) {
        struct run *run = decoded->runs[i];
        if (run->has_errand)
            end_errand(run, false);
        decoded->file->module->free_decoder(run->decoder);
        free(run->coded.data);
        free(run->audio.data);
        free(run);
    }
    free(decoded);
}
