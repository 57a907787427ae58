/* The peer of arrays.py: libFLAC from memory to memory, for clips of 16-bit mono of one length. */
#include <FLAC/stream_decoder.h>
#include <FLAC/stream_encoder.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct clip {
    int16_t *pcm;
    uint8_t *flac;
    size_t samples; /* that are still to be decoded */
    size_t capacity, position, size;
};

static FLAC__StreamEncoderWriteStatus put_bytes(const FLAC__StreamEncoder *encoder,
                                                const FLAC__byte data[], size_t size,
                                                uint32_t samples, uint32_t frame, void *user)
{
    (void)encoder, (void)samples, (void)frame;
    struct clip *clip = user;
    if (size > clip->capacity - clip->position)
        return FLAC__STREAM_ENCODER_WRITE_STATUS_FATAL_ERROR;
    memcpy(clip->flac + clip->position, data, size);
    clip->position += size;
    clip->size = clip->position > clip->size ? clip->position : clip->size;
    return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

static FLAC__StreamEncoderSeekStatus seek(const FLAC__StreamEncoder *encoder, FLAC__uint64 offset,
                                          void *user)
{
    (void)encoder;
    ((struct clip *)user)->position = offset;
    return FLAC__STREAM_ENCODER_SEEK_STATUS_OK;
}

static FLAC__StreamEncoderTellStatus tell(const FLAC__StreamEncoder *encoder, FLAC__uint64 *offset,
                                          void *user)
{
    (void)encoder;
    *offset = ((struct clip *)user)->position;
    return FLAC__STREAM_ENCODER_TELL_STATUS_OK;
}

/* At level 8. `pcm` has a row of `samples` for each clip, and `flac` one of `capacity`. */
bool encode_clips(size_t count, size_t samples, size_t capacity, const int16_t *pcm, uint8_t *flac,
                  size_t *sizes, size_t rate, size_t verify)
{
    FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
    int32_t *wide = malloc(samples * sizeof *wide);
    bool ok = encoder && wide;
    for (size_t i = 0; ok && i < count; i++) {
        struct clip clip = {.flac = flac + i * capacity, .capacity = capacity};
        for (size_t j = 0; j < samples; j++)
            wide[j] = pcm[i * samples + j];
        FLAC__stream_encoder_set_channels(encoder, 1);
        FLAC__stream_encoder_set_sample_rate(encoder, (uint32_t)rate);
        FLAC__stream_encoder_set_compression_level(encoder, 8);
        FLAC__stream_encoder_set_verify(encoder, verify != 0);
        ok = !FLAC__stream_encoder_init_stream(encoder, put_bytes, seek, tell, NULL, &clip) &&
             FLAC__stream_encoder_process_interleaved(encoder, wide, (uint32_t)samples);
        ok = FLAC__stream_encoder_finish(encoder) && ok;
        sizes[i] = clip.size;
    }
    free(wide);
    FLAC__stream_encoder_delete(encoder);
    return ok;
}

static FLAC__StreamDecoderReadStatus get_bytes(const FLAC__StreamDecoder *decoder,
                                               FLAC__byte data[], size_t *size, void *user)
{
    (void)decoder;
    struct clip *clip = user;
    if (*size > clip->size - clip->position)
        *size = clip->size - clip->position;
    memcpy(data, clip->flac + clip->position, *size);
    clip->position += *size;
    return *size ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                 : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderWriteStatus put_samples(const FLAC__StreamDecoder *decoder,
                                                  const FLAC__Frame *frame,
                                                  const FLAC__int32 *const channels[], void *user)
{
    (void)decoder;
    struct clip *clip = user;
    size_t count = frame->header.blocksize;
    if (count > clip->samples)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    for (size_t i = 0; i < count; i++)
        clip->pcm[i] = (int16_t)channels[0][i];
    clip->pcm += count;
    clip->samples -= count;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

/* The MD5 shows any damage. */
static void ignore_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                         void *user)
{
    (void)decoder, (void)status, (void)user;
}

/* Checks each MD5, as cuflac does. */
bool decode_clips(size_t count, size_t samples, size_t capacity, int16_t *pcm, uint8_t *flac,
                  const size_t *sizes)
{
    FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
    bool ok = decoder;
    for (size_t i = 0; ok && i < count; i++) {
        struct clip clip = {.pcm = pcm + i * samples,
                            .flac = flac + i * capacity,
                            .samples = samples,
                            .size = sizes[i]};
        FLAC__stream_decoder_set_md5_checking(decoder, true);
        ok = !FLAC__stream_decoder_init_stream(decoder, get_bytes, NULL, NULL, NULL, NULL,
                                               put_samples, NULL, ignore_error, &clip) &&
             FLAC__stream_decoder_process_until_end_of_stream(decoder);
        ok = FLAC__stream_decoder_finish(decoder) && ok && clip.samples == 0;
    }
    FLAC__stream_decoder_delete(decoder);
    return ok;
}
