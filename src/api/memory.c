/* Whole streams from memory to memory. */
#include "api/arguments.h"
#include "api/decoder.h"
#include "api/encoder.h"
#include "api/sample_type.h"
#include "codec/frame/bounds.h"
#include "flac/write/muxer.h"
#include "pipeline/options.h"

/* ---- Encoding ---- */

struct room {
    uint8_t *data;
    size_t capacity, position;
};

static int32_t write_room(void *user, const uint8_t *data, size_t size, int32_t kind,
                          uint32_t samples)
{
    (void)kind;
    (void)samples;
    struct room *room = user;
    if (size > room->capacity - room->position)
        return 1;
    memcpy(room->data + room->position, data, size);
    room->position += size;
    return 0;
}

static int32_t seek_room(void *user, uint64_t offset)
{
    struct room *room = user;
    room->position = (size_t)offset;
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
    struct sink sink = {.write = write_room, .seek = seek_room};
    struct muxer_options muxer = cf_encoder_muxer_options(encoder, params, &stream, &sink);
    TRY(cf_muxer_bound(&muxer, frames, bytes, &bound, error));
    *size = (size_t)min_u64(bound, SIZE_MAX);
    return CUFLAC_OK;
}

static cuflac_status encode(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                            size_t samples, struct room *room)
{
    struct stream_description stream = describe(encoder, samples);
    struct sink sink = {.write = write_room, .seek = seek_room, .user = room, .takes_many = true};
    TRY(cf_encoder_start_stream(encoder, &stream, &sink));
    cuflac_encoder_push(encoder, interleaved, type, samples); /* finishing repeats a failure */
    return cuflac_encoder_finish(encoder);
}

cuflac_status cuflac_encode_memory(cuflac_encoder *encoder, const void *interleaved, int32_t type,
                                   size_t samples, void *flac, size_t capacity, size_t *size)
{
    if (size)
        *size = 0;
    TRY(cf_encoder_check_idle(encoder));
    struct error *error = cf_encoder_error(encoder);
    TRY(check_given((interleaved || samples == 0) && flac && size, error));
    TRY(check_type(type, error));
    struct room room = {flac, capacity, 0};
    cuflac_status status = encode(encoder, interleaved, type, samples, &room);
    if (status == CUFLAC_ERROR_CALLBACK)
        return FAIL(error, CUFLAC_ERROR_NO_ROOM, "the stream needs more than %zu bytes", capacity);
    *size = status == CUFLAC_OK ? room.position : 0;
    return status;
}

/* ---- Decoding ---- */

static cuflac_status read_all(cuflac_decoder *decoder, void *interleaved, int32_t type,
                              size_t capacity, size_t *samples)
{
    TRY(check_given(samples, &decoder->error));
    TRY(check_type(type, &decoder->error));
    size_t room = capacity / type_size(type) / decoder->format.channels, beyond = 1;
    if ((uint64_t)decoder->settings.figures.total_samples <= room) {
        /* Only a read that meets the end checks the length and the MD5. */
        double spare[MAX_CHANNELS];
        TRY(cuflac_decoder_read(decoder, interleaved, type, room, samples));
        TRY(cuflac_decoder_read(decoder, spare, type, 1, &beyond));
    }
    return beyond ? FAIL(&decoder->error, CUFLAC_ERROR_NO_ROOM,
                         "the audio needs more than %zu bytes", capacity)
                  : CUFLAC_OK;
}

cuflac_status cuflac_decode_memory(cuflac_decoder *decoder, const void *flac, size_t size,
                                   void *interleaved, int32_t type, size_t capacity,
                                   size_t *samples)
{
    if (samples)
        *samples = 0;
    TRY(cuflac_decoder_open_memory(decoder, flac, size));
    cuflac_status status = read_all(decoder, interleaved, type, capacity, samples);
    cf_decoder_close(decoder);
    return status;
}
