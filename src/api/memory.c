/* Whole streams from memory to memory. */
#include "api/memory.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/sample_type.h"
#include "codec/frame/bounds.h"
#include "flac/write/muxer.h"
#include "os/pages.h"
#include "pipeline/gpu.h"

#include <stdlib.h>

enum {
    POPULATED_BYTES = 32 << 10, /* the least that is worth a call, in case the memory is new */
    UPLOAD_BYTES = 1 << 20
};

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
    uint8_t *to = (uint8_t *)clip->flac + clip->flac_size;
    if (size >= POPULATED_BYTES)
        cf_pages_populate(to, size);
    memcpy(to, data, size);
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
    struct error *error = cf_encoder_error(encoder);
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
    struct error *error = cf_encoder_error(encoder);
    TRY(check_given((clip->pcm || clip->samples == 0) && clip->flac, error));
    TRY(check_type(clip->type, error));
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

cuflac_status cf_end_encoding(cuflac_encoder *encoder, cuflac_clip *clip, cuflac_status begun)
{
    cuflac_status status = begun == CUFLAC_OK ? cuflac_encoder_finish(encoder) : begun;
    if (status != CUFLAC_OK)
        clip->flac_size = 0;
    if (status == CUFLAC_ERROR_CALLBACK)
        return FAIL(cf_encoder_error(encoder), CUFLAC_ERROR_NO_ROOM,
                    "the stream needs more than %zu bytes", clip->capacity);
    return status;
}

cuflac_status cuflac_encode_memory(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                                   size_t samples, void *flac, size_t capacity, size_t *size)
{
    if (size)
        *size = 0;
    TRY(cf_encoder_check_idle(encoder));
    TRY(check_given(size, cf_encoder_error(encoder)));
    cuflac_clip clip = {(void *)interleaved, flac, capacity, .samples = samples, .type = type};
    cuflac_status status = cf_end_encoding(encoder, &clip, cf_begin_encoding(encoder, &clip));
    *size = clip.flac_size;
    return status;
}

/* ---- Decoding ---- */

static size_t stride_of(const cuflac_decoder *decoder, const cuflac_clip *clip)
{
    return (size_t)type_size(clip->type) * decoder->format.channels;
}

static cuflac_status fail_room(cuflac_decoder *decoder, const cuflac_clip *clip)
{
    return FAIL(&decoder->error, CUFLAC_ERROR_NO_ROOM, "the audio needs more than %zu bytes",
                clip->capacity);
}

cuflac_status cf_begin_decoding(cuflac_decoder *decoder, cuflac_clip *clip)
{
    clip->samples = 0;
    TRY(cuflac_decoder_open_memory(decoder, clip->flac, clip->flac_size));
    TRY(check_type(clip->type, &decoder->error));
    uint64_t total = (uint64_t)decoder->settings.figures.total_samples;
    return total > clip->capacity / stride_of(decoder, clip) ? fail_room(decoder, clip)
                                                             : cf_decoder_start(decoder, clip);
}

/* What the GPU has not decoded goes there by way of the host. */
static cuflac_status upload_rest(cuflac_decoder *decoder, cuflac_clip *clip, size_t room,
                                 uint8_t *buffer)
{
    int32_t device = cf_context_options(decoder->context).device;
    size_t stride = stride_of(decoder, clip);
    for (size_t count = 1; count > 0 && clip->samples < room;) {
        size_t wanted = (size_t)min_u64(room - clip->samples, UPLOAD_BYTES / stride);
        cuflac_status status = cuflac_decoder_read(decoder, buffer, clip->type, wanted, &count);
        TRY(cf_device_upload(device, (uint8_t *)clip->pcm + clip->samples * stride, buffer,
                             count * stride, &decoder->error));
        clip->samples += count;
        TRY(status);
    }
    return CUFLAC_OK;
}

static cuflac_status read_onto_gpu(cuflac_decoder *decoder, cuflac_clip *clip, size_t room)
{
    TRY(cf_decoder_place(decoder, clip));
    if (clip->samples == room)
        return CUFLAC_OK;
    uint8_t *buffer = malloc(UPLOAD_BYTES);
    cuflac_status status =
        buffer ? upload_rest(decoder, clip, room, buffer) : FAIL_MEMORY(&decoder->error);
    free(buffer);
    return status;
}

static cuflac_status read_all(cuflac_decoder *decoder, cuflac_clip *clip)
{
    size_t room = clip->capacity / stride_of(decoder, clip), beyond;
    TRY(clip->on_gpu ? read_onto_gpu(decoder, clip, room)
                     : cuflac_decoder_read(decoder, clip->pcm, clip->type, room, &clip->samples));
    /* Only a read that meets the end checks the length and the MD5. */
    double spare[MAX_CHANNELS];
    TRY(cuflac_decoder_read(decoder, spare, clip->type, 1, &beyond));
    return beyond ? fail_room(decoder, clip) : CUFLAC_OK;
}

cuflac_status cf_end_decoding(cuflac_decoder *decoder, cuflac_clip *clip, cuflac_status begun)
{
    cuflac_status status = begun == CUFLAC_OK ? read_all(decoder, clip) : begun;
    cf_decoder_close(decoder);
    return status;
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
    cuflac_status status = cf_end_decoding(decoder, &clip, cf_begin_decoding(decoder, &clip));
    *samples = clip.samples;
    return status;
}
