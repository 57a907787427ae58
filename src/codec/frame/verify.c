/*
 * Verification. It shares no routine with the encoder that could hide a fault: the PCM is not
 * read through the routines that the residuals came from. This file is also compiled for the GPU,
 * together with libFLAC: see cuda/libflac.
 */
#include "codec/frame/verify.h"

#include "base/bytes.h"
#include "codec/dsp/bits.h"
#include "codec/plan/signal.h"

#include <FLAC/stream_decoder.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A GPU's thread waits long for memory, unless many loads are on their way together. */
#ifdef __NVPTX__
#define UNROLLED_ON_GPU _Pragma("unroll 16")
#else
#define UNROLLED_ON_GPU
#endif

enum {
    PREFACE_BYTES = 4 + 4 + 34
};

typedef int16_t __attribute__((may_alias)) aliased_i16;
typedef uint32_t __attribute__((may_alias)) aliased_u32;

struct verifier {
    FLAC__StreamDecoder *decoder;
    const struct verify_job *job;
    struct mismatch *mismatch;
    uint8_t preface[PREFACE_BYTES + WRITER_SLACK];
    size_t fed;       /* bytes of the preface, and then of the frames */
    uint32_t matched; /* samples */
    bool failed;
};

/*
 * Each job is given to the decoder as a stream of its own, since a frame can refer to STREAMINFO.
 */
static void make_preface(struct verifier *verifier, const struct stream_layout *layout)
{
    memset(verifier->preface, 0, sizeof verifier->preface);
    memcpy(verifier->preface, FLAC__STREAM_SYNC_STRING, 4);
    struct bit_writer writer = {.next = verifier->preface + 4};
    put_bits(&writer, 0x80000000 | FLAC__STREAM_METADATA_STREAMINFO_LENGTH, 32);
    put_bits(&writer, layout->min_block << 16 | layout->max_block, 32);
    put_bits(&writer, 0, 48);
    put_bits(&writer, layout->format.rate, 20);
    put_bits(&writer, layout->format.channels - 1, 3);
    put_bits(&writer, layout->format.depth - 1, 5);
}

static FLAC__StreamDecoderReadStatus feed(const FLAC__StreamDecoder *decoder, FLAC__byte buffer[],
                                          size_t *bytes, void *user)
{
    (void)decoder;
    struct verifier *verifier = user;
    bool in_preface = verifier->fed < PREFACE_BYTES;
    size_t left = PREFACE_BYTES + (in_preface ? 0 : verifier->job->size) - verifier->fed;
    *bytes = *bytes < left ? *bytes : left;
    memcpy(buffer,
           in_preface ? verifier->preface + verifier->fed
                      : verifier->job->data + (verifier->fed - PREFACE_BYTES),
           *bytes);
    verifier->fed += *bytes;
    return left ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderTellStatus tell(const FLAC__StreamDecoder *decoder, FLAC__uint64 *offset,
                                          void *user)
{
    (void)decoder;
    *offset = ((const struct verifier *)user)->fed;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

/*
 * After a fault libFLAC searches on for frames, which can take long. A GPU's thread therefore ends
 * at the first fault, and leaves it to the CPU to describe.
 */
#ifdef __NVPTX__
#define DESCRIBE(verifier, ...) __asm__ volatile("exit;")
#else
#define DESCRIBE(verifier, ...)                                                                    \
    snprintf((verifier)->mismatch->detail, sizeof(verifier)->mismatch->detail, __VA_ARGS__)
#endif

static void refuse(struct verifier *verifier, const char *reason)
{
    if (!verifier->failed)
        DESCRIBE(verifier, "at sample %" PRIu64 ": %s",
                 verifier->job->first_sample + verifier->matched, reason);
    verifier->failed = true;
}

static inline __attribute__((always_inline)) bool differs(const uint8_t *pcm, uint32_t width,
                                                          uint32_t channels,
                                                          const int32_t *const decoded[],
                                                          uint32_t count)
{
    int32_t difference = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        UNROLLED_ON_GPU
        for (size_t i = 0; i < count; i++)
            difference |=
                decoded[channel][i] ^ load_sample(pcm + (i * channels + channel) * width, width);
    }
    return difference != 0;
}

/*
 * The two common formats, in a form that compilers vectorise. A span's PCM is aligned, and a GPU
 * that is not told so loads each byte by itself.
 */
static bool stereo_16_differs(const uint8_t *pcm, const int32_t *left, const int32_t *right,
                              uint32_t count)
{
    int32_t difference = 0;
    UNROLLED_ON_GPU
    for (size_t i = 0; i < count; i++) {
        uint32_t pair = ((const aliased_u32 *)pcm)[i];
        difference |= (left[i] ^ (int32_t)(pair << 16) >> 16) | (right[i] ^ (int32_t)pair >> 16);
    }
    return difference != 0;
}

static bool mono_16_differs(const uint8_t *pcm, const int32_t *decoded, uint32_t count)
{
    int32_t difference = 0;
    UNROLLED_ON_GPU
    for (size_t i = 0; i < count; i++)
        difference |= decoded[i] ^ ((const aliased_i16 *)pcm)[i];
    return difference != 0;
}

static bool block_differs(const uint8_t *pcm, const struct pcm_format *format,
                          const int32_t *const decoded[], uint32_t count)
{
    uint32_t width = pcm_width(format), channels = format->channels;
    if (width == 2 && channels == 2)
        return stereo_16_differs(pcm, decoded[0], decoded[1], count);
    if (width == 2 && channels == 1)
        return mono_16_differs(pcm, decoded[0], count);
    if (width == 2)
        return differs(pcm, 2, channels, decoded, count);
    if (width == 3)
        return differs(pcm, 3, channels, decoded, count);
    return differs(pcm, width, channels, decoded, count);
}

static inline __attribute__((always_inline)) void store(uint8_t *pcm, uint32_t width,
                                                        uint32_t channels,
                                                        const int32_t *const decoded[],
                                                        uint32_t count)
{
    for (size_t channel = 0; channel < channels; channel++) {
        const int32_t *samples = decoded[channel];
        for (size_t i = 0; i < count; i++)
            store_bottom(pcm + (i * channels + channel) * width, (uint32_t)samples[i], width);
    }
}

static void store_block(uint8_t *pcm, const struct pcm_format *format,
                        const int32_t *const decoded[], uint32_t count)
{
    if (pcm_width(format) == 2)
        store(pcm, 2, format->channels, decoded, count);
    else
        store(pcm, pcm_width(format), format->channels, decoded, count);
}

static void name_difference(struct verifier *verifier, const uint8_t *pcm,
                            const int32_t *const decoded[])
{
    const struct pcm_format *format = &verifier->job->layout.format;
    uint32_t width = pcm_width(format), sample = 0, channel = 0;
    for (; decoded[channel][sample] == load_sample(pcm, width); pcm += width) {
        channel = (channel + 1) % format->channels;
        sample += channel == 0;
    }
    DESCRIBE(verifier, "channel %u, sample %" PRIu64 ": decoded %d, but the input has %d", channel,
             verifier->job->first_sample + verifier->matched + sample, decoded[channel][sample],
             load_sample(pcm, width));
    verifier->failed = true;
}

static bool header_matches(const struct verifier *verifier, const FLAC__FrameHeader *header)
{
    const struct verify_job *job = verifier->job;
    const struct pcm_format *format = &job->layout.format;
    return header->channels == format->channels && header->bits_per_sample == format->depth &&
           header->sample_rate == format->rate &&
           header->blocksize <= job->samples - verifier->matched &&
           header->number.sample_number == job->first_sample + verifier->matched;
}

static FLAC__StreamDecoderWriteStatus compare(const FLAC__StreamDecoder *decoder,
                                              const FLAC__Frame *frame,
                                              const FLAC__int32 *const decoded[], void *user)
{
    (void)decoder;
    struct verifier *verifier = user;
    const struct pcm_format *format = &verifier->job->layout.format;
    uint8_t *pcm = verifier->job->pcm + verifier->matched * pcm_stride(format);
    if (!header_matches(verifier, &frame->header))
        refuse(verifier, "the frame's header is wrong");
    else if (verifier->job->makes_pcm) /* the comparison then finds a sample that does not fit */
        store_block(pcm, format, decoded, frame->header.blocksize);
    if (!verifier->failed && block_differs(pcm, format, decoded, frame->header.blocksize))
        name_difference(verifier, pcm, decoded);
    if (verifier->failed)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;

    verifier->matched += frame->header.blocksize;
    verifier->mismatch->frame++;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

/* The decoder would go on, with silence for the frame. */
static void note_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                       void *user)
{
    (void)decoder;
    refuse(user, FLAC__StreamDecoderErrorStatusString[status]);
}

struct verifier *cf_verifier_new(void)
{
    struct verifier *verifier = calloc(1, sizeof *verifier);
    if (!verifier)
        return NULL;
    verifier->decoder = FLAC__stream_decoder_new();
    if (verifier->decoder && FLAC__stream_decoder_init_stream(
                                 verifier->decoder, feed, NULL, tell, NULL, NULL, compare, NULL,
                                 note_error, verifier) == FLAC__STREAM_DECODER_INIT_STATUS_OK)
        return verifier;
    cf_verifier_free(verifier);
    return NULL;
}

void cf_verifier_free(struct verifier *verifier)
{
    if (verifier && verifier->decoder)
        FLAC__stream_decoder_delete(verifier->decoder);
    free(verifier);
}

/* Whether the decoder got through all the samples, and they took exactly all the bytes. */
static bool decode_all(struct verifier *verifier)
{
    FLAC__StreamDecoder *decoder = verifier->decoder;
    bool goes_on = FLAC__stream_decoder_reset(decoder);
    while (goes_on && !verifier->failed && verifier->matched < verifier->job->samples)
        goes_on = FLAC__stream_decoder_process_single(decoder) &&
                  FLAC__stream_decoder_get_state(decoder) < FLAC__STREAM_DECODER_END_OF_STREAM;
    FLAC__uint64 end;
    return goes_on && FLAC__stream_decoder_get_decode_position(decoder, &end) &&
           end == PREFACE_BYTES + verifier->job->size;
}

cuflac_status cf_verify(struct verifier *verifier, const struct verify_job *job,
                        struct mismatch *mismatch)
{
    *verifier = (struct verifier){.decoder = verifier->decoder, .job = job, .mismatch = mismatch};
    mismatch->frame = 0;
    make_preface(verifier, &job->layout);

    bool ended = decode_all(verifier);
    if (FLAC__stream_decoder_get_state(verifier->decoder) ==
        FLAC__STREAM_DECODER_MEMORY_ALLOCATION_ERROR)
        return CUFLAC_ERROR_MEMORY;
    if (!ended)
        refuse(verifier, "the decoder found no whole frame");
    return verifier->failed ? CUFLAC_ERROR_VERIFY : CUFLAC_OK;
}
