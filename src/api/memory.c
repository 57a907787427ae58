/* Whole streams from memory to memory. */
#include "api/memory.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/sample_type.h"
#include "codec/frame/bounds.h"
#include "flac/write/muxer.h"
#include "pipeline/encoding.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

enum {
    PIECE_BYTES = 16 << 20,     /* of a clip's room, between two returns to the caller */
    CONVERTED_BYTES = 32 << 10, /* of PCM, so that it stays in the cache */
};

static cuflac_status check_strides(const cuflac_clip *clip, bool are_allowed, struct error *error)
{
    if (clip->strides && !are_allowed)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "strides are only for encoding from a GPU");
    return CUFLAC_OK;
}

/* ---- Encoding ---- */

/* Until the stream ends, the clip's `flac_size` is the place to write at. */
static int32_t write_clip(void *user, const uint8_t *data, size_t size, int32_t kind,
                          uint32_t samples)
{
    (void)kind;
    (void)samples;
    cuflac_clip *clip = user;
    if (size > clip->capacity - clip->flac_size)
        return 1;
    memcpy((uint8_t *)clip->flac + clip->flac_size, data, size);
    clip->flac_size += size;
    return 0;
}

static int32_t seek_clip(void *user, uint64_t offset)
{
    cuflac_clip *clip = user;
    clip->flac_size = (size_t)offset;
    return 0;
}

static struct stream_description describe(const cuflac_encoder *encoder, size_t samples)
{
    struct stream_description stream = cf_encoder_description(encoder);
    stream.samples = samples;
    stream.expected_samples = 0;
    return stream;
}

cuflac_status cuflac_encoder_bound(cuflac_encoder *encoder, size_t samples, size_t *size)
{
    TRY(cf_encoder_check_idle(encoder));
    struct error *error = &encoder->error;
    TRY(check_given(size, error));
    struct stream_description stream = describe(encoder, samples);
    struct encoding_options options;
    TRY(cf_encoder_stream_options(encoder, &stream, &options, error));
    const struct search_params *params = &options.shape.params;
    if (samples > max_stream_samples(params))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "one stream cannot hold %zu samples", samples);

    uint64_t spans = samples / params->span, bound;
    uint32_t rest = (uint32_t)(samples % params->span);
    uint64_t frames = spans * max_frames(params, params->span) + max_frames(params, rest);
    uint64_t bytes =
        spans * max_packed_bytes(params, params->span) + max_packed_bytes(params, rest);
    struct sink sink = {.write = write_clip, .seek = seek_clip};
    struct muxer_options muxer = cf_encoder_muxer_options(encoder, params, &stream, &sink);
    TRY(cf_muxer_bound(&muxer, frames, bytes, &bound, error));
    *size = (size_t)min_u64(bound, SIZE_MAX);
    return CUFLAC_OK;
}

static void push_from_gpu(cuflac_encoder *encoder, size_t samples)
{
    uint8_t *unused;
    for (size_t count; samples > 0 && cf_encoder_buffer(encoder, &unused, &count) == CUFLAC_OK;
         samples -= count) {
        count = (size_t)min_u64(count, samples);
        cf_encoder_commit(encoder, count);
    }
}

/* A failure of the push is left for finishing to repeat. */
cuflac_status cf_begin_encoding(cuflac_encoder *encoder, cuflac_clip *clip)
{
    struct error *error = &encoder->error;
    TRY(check_given((clip->pcm || clip->samples == 0) && clip->flac, error));
    TRY(check_type(clip->type, error));
    TRY(check_strides(clip, clip->on_gpu, error));
    if (clip->plane_size || clip->mono)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "planes and mixing are only for decoding");
    struct stream_description stream = describe(encoder, clip->samples);
    stream.gpu_pcm = locate_on_gpu(clip, stream.format.channels);
    struct sink sink = {.write = write_clip, .seek = seek_clip, .user = clip, .takes_many = true};
    clip->flac_size = 0;
    TRY(cf_encoder_start_stream(encoder, &stream, &sink));
    if (clip->on_gpu)
        push_from_gpu(encoder, clip->samples);
    else
        cuflac_encoder_push(encoder, clip->pcm, clip->type, clip->samples);
    return CUFLAC_OK;
}

size_t cf_bytes_to_come(cuflac_encoder *encoder)
{
    bool is_known = encoder->phase == PHASE_RUNNING && !encoder->settings.ogg;
    return is_known ? cf_encoding_await_last(encoder->stream) : 0;
}

cuflac_status cf_end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun)
{
    cuflac_status status = begun == CUFLAC_OK ? cuflac_encoder_finish(encoder) : begun;
    if (status != CUFLAC_OK)
        clip->flac_size = 0;
    if (status == CUFLAC_ERROR_CALLBACK)
        return FAIL(&encoder->error, CUFLAC_ERROR_NO_ROOM, "the stream needs more than %zu bytes",
                    clip->capacity);
    return status;
}

cuflac_status cuflac_encode_memory(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                                   size_t samples, void *flac, size_t capacity, size_t *size)
{
    if (size)
        *size = 0;
    TRY(cf_encoder_check_idle(encoder));
    TRY(check_given(size, &encoder->error));
    cuflac_clip clip = {(void *)interleaved, flac, capacity, .samples = samples, .type = type};
    cuflac_status status = cf_end_encoding(encoder, &clip, cf_begin_encoding(encoder, &clip));
    *size = clip.flac_size;
    return status;
}

/* ---- Decoding ---- */

/* The samples that the clip has room for. */
static size_t room_of(const cuflac_decoder *decoder, const cuflac_clip *clip)
{
    size_t size = type_size(clip->type);
    size_t channels = channels_in_clip(clip, decoder->format.channels);
    if (clip->plane_size == 0)
        return clip->capacity / (size * channels);
    if (channels > 1 && clip->plane_size > clip->capacity / (channels - 1))
        return 0;
    return min_u64(clip->capacity - (channels - 1) * clip->plane_size, clip->plane_size) / size;
}

/* The samples that are to be decoded, if the stream has so many. */
static size_t wanted_of(const cuflac_decoder *decoder, const cuflac_clip *clip)
{
    return min_u64(room_of(decoder, clip), clip->length ? clip->length : UINT64_MAX);
}

static cuflac_status fail_room(cuflac_decoder *decoder, const cuflac_clip *clip)
{
    return FAIL(&decoder->error, CUFLAC_ERROR_NO_ROOM, "the audio needs more than %zu bytes",
                clip->capacity);
}

/* The part's first sample. */
static uint64_t first_of(const cuflac_decoder *decoder, const cuflac_clip *clip)
{
    int64_t total = decoder->settings.figures.total_samples;
    int64_t start = clip->start < 0 ? clip->start + total : clip->start;
    return start < 0 ? 0 : min_u64((uint64_t)start, total > 0 ? (uint64_t)total : UINT64_MAX);
}

/* The part's samples, or 0 if the stream does not state its length. */
static size_t count_of(const cuflac_decoder *decoder, const cuflac_clip *clip)
{
    uint64_t total = (uint64_t)decoder->settings.figures.total_samples;
    return total ? min_u64(total - first_of(decoder, clip), clip->length ? clip->length : total)
                 : 0;
}

cuflac_status cf_open_clip(cuflac_decoder *decoder, cuflac_clip *clip, bool needs_room)
{
    cuflac_status status = clip->path
                               ? cuflac_decoder_open_file(decoder, clip->path)
                               : cuflac_decoder_open_memory(decoder, clip->flac, clip->flac_size);
    const struct decoder_figures *figures = &decoder->settings.figures;
    clip->channels = (int32_t)figures->channels;
    clip->bits_per_sample = (int32_t)figures->bits_per_sample;
    clip->sample_rate = (int32_t)figures->sample_rate;
    clip->samples = 0;
    TRY(status);
    if (clip->start < 0 && figures->total_samples == 0)
        return FAIL(&decoder->error, CUFLAC_ERROR_ARGUMENT,
                    "the stream does not state its length, so a range cannot count from its end");
    clip->samples = count_of(decoder, clip);
    bool may_have_samples = clip->samples > 0 || figures->total_samples == 0;
    return needs_room && may_have_samples && clip->capacity == 0 ? fail_room(decoder, clip)
                                                                 : CUFLAC_OK;
}

cuflac_status cf_begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip)
{
    struct error *error = &decoder->error;
    clip->samples = 0;
    TRY(check_type(clip->type, error));
    TRY(check_strides(clip, false, error));
    if (clip->mono && !type_is_float(clip->type))
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "only floats can hold the mean of the channels");
    if (count_of(decoder, clip) > room_of(decoder, clip)) {
        clip->samples = count_of(decoder, clip);
        return fail_room(decoder, clip);
    }
    TRY(check_given(clip->pcm || clip->capacity == 0, error));
    struct gpu_pcm pcm = locate_on_gpu(clip, decoder->format.channels);
    return cf_decoder_start(decoder, first_of(decoder, clip), clip->length, &pcm);
}

/* Converts PCM and appends it to the clip's array. If that is on a GPU, it goes via `buffer`. */
static cuflac_status place(cuflac_decoder *decoder, const cuflac_clip *clip, const uint8_t *pcm,
                           size_t count, uint8_t *buffer)
{
    const struct pcm_format *format = &decoder->format;
    uint32_t channels = channels_in_clip(clip, format->channels);
    uint32_t planes = clip->plane_size ? channels : 1;
    size_t stride = (size_t)type_size(clip->type) * channels / planes;
    for (uint32_t plane = 0; plane < planes; plane++) {
        uint8_t *target = (uint8_t *)clip->pcm + plane * clip->plane_size + clip->samples * stride;
        uint8_t *to = buffer ? buffer : target;
        if (clip->mono)
            cf_mix_channels(pcm, format, count, clip->type, to);
        else if (clip->plane_size)
            cf_widen_channel(pcm, format, count, plane, clip->type, to);
        else
            cf_widen_values(pcm, format, count * channels, clip->type, to);
        if (buffer)
            TRY(cf_device_upload(cf_context_options(decoder->context).device, target, buffer,
                                 count * stride, &decoder->error));
    }
    return CUFLAC_OK;
}

/* Adds up to `wanted` samples to the clip, and none only at the stream's end. */
static cuflac_status read_piece(cuflac_decoder *decoder, cuflac_clip *clip, size_t wanted)
{
    const struct pcm_format *format = &decoder->format;
    size_t count = 0, stride = (size_t)type_size(clip->type) * format->channels;
    cuflac_status status;
    if (!clip->on_gpu && !clip->plane_size && !clip->mono) {
        status = cuflac_decoder_read(decoder, (uint8_t *)clip->pcm + clip->samples * stride,
                                     clip->type, min_u64(wanted, PIECE_BYTES / stride), &count);
    } else {
        uint8_t pcm[CONVERTED_BYTES];
        uint8_t *buffer = clip->on_gpu ? malloc(CONVERTED_BYTES * sizeof(double)) : NULL;
        if (clip->on_gpu && !buffer)
            return FAIL_MEMORY(&decoder->error);
        status = cuflac_decoder_read(decoder, pcm, (int32_t)pcm_width(format),
                                     min_u64(wanted, sizeof pcm / pcm_stride(format)), &count);
        if (status == CUFLAC_OK)
            status = place(decoder, clip, pcm, count, buffer);
        free(buffer);
    }
    clip->samples += count;
    return status;
}

cuflac_status cf_continue_decoding(cuflac_decoder *decoder, cuflac_clip *clip, bool *has_ended)
{
    size_t before = clip->samples, wanted = wanted_of(decoder, clip), beyond;
    if (clip->on_gpu && before == 0) /* what the GPU leaves undone goes by way of the host */
        TRY(cf_decoder_place(decoder, &clip->samples));
    if (clip->samples < wanted)
        TRY(read_piece(decoder, clip, wanted - clip->samples));
    *has_ended = clip->samples == before;
    const struct decoder_figures *figures = &decoder->settings.figures;
    bool stops_short = clip->length > 0 && clip->samples == clip->length &&
                       figures->position != figures->total_samples;
    if (!*has_ended || stops_short)
        return CUFLAC_OK;

    /* Only a read that meets the end checks the length and the MD5. */
    double spare[MAX_CHANNELS];
    TRY(cuflac_decoder_read(decoder, spare, clip->type, 1, &beyond));
    return beyond ? fail_room(decoder, clip) : CUFLAC_OK;
}

cuflac_status cuflac_decode_memory(cuflac_decoder *decoder, const void *flac, size_t size,
                                   void *interleaved, int32_t type, size_t capacity,
                                   size_t *samples)
{
    if (samples)
        *samples = 0;
    TRY(cf_decoder_check(decoder));
    TRY(check_given(samples, &decoder->error));
    cuflac_clip clip = {interleaved, (void *)flac, capacity, size, .type = type};
    cuflac_status status = cf_open_clip(decoder, &clip, false);
    if (status == CUFLAC_OK)
        status = cf_begin_decoding(decoder, &clip);
    if (status == CUFLAC_OK) {
        for (bool has_ended = false; status == CUFLAC_OK && !has_ended;)
            status = cf_continue_decoding(decoder, &clip, &has_ended);
        *samples = clip.samples;
    }
    cuflac_status fetched = cf_decoder_fetch_pictures(decoder); /* they outlast the bytes */
    cf_decoder_close(decoder);
    return fetched == CUFLAC_OK ? status : fetched;
}
