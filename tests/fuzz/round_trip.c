/*
 * Fuzzes the streaming encoder. A case picks the settings, the signal and how it is pushed, and
 * libFLAC must decode the stream to the same samples.
 */
#include "tests/fuzz/fuzz.h"

#include "base/pcm.h"
#include "cuflac.h"

#include <FLAC/stream_decoder.h>

enum {
    MAX_VALUES = 20000
};

struct trip {
    struct pcm_format format;
    size_t samples, decoded;
    int32_t values[MAX_VALUES];
    struct memory stream;
    bool is_ogg;
};

/* Takes as many bytes as the range needs. */
static int64_t take_range(struct supply *supply, int64_t least, int64_t most)
{
    uint64_t value = 0, count = (uint64_t)(most - least) + 1;
    for (uint64_t covered = 1; covered < count; covered <<= 8)
        value = value << 8 | take_byte(supply);
    return least + (int64_t)(value % count);
}

static void set(cuflac_encoder *encoder, int32_t setting, int64_t value)
{
    REQUIRE(cuflac_encoder_set(encoder, setting, value) == CUFLAC_OK);
}

static void choose_settings(cuflac_encoder *encoder, struct supply *supply, struct trip *trip)
{
    static const struct {
        int32_t setting, least, most;
    } optional[] = {
        {CUFLAC_SAMPLE_RATE, 1, MAX_RATE},
        {CUFLAC_BLOCKING, 0, 1},
        {CUFLAC_BLOCK_SIZE, 16, 300},
        {CUFLAC_BLOCK_SIZE, 16, 65535},
        {CUFLAC_MAX_LPC_ORDER, 0, 32},
        {CUFLAC_MIN_PARTITION_ORDER, 0, 15},
        {CUFLAC_MAX_PARTITION_ORDER, 0, 15},
        {CUFLAC_MAX_PRECISION, 5, 15},
        {CUFLAC_STEREO, 0, 2},
        {CUFLAC_LIMIT_MIN_BITRATE, 0, 1},
        {CUFLAC_VERIFY, 0, 1},
        {CUFLAC_LIVE, 0, 1},
        {CUFLAC_LAX, 0, 1},
        {CUFLAC_PADDING, 0, 255},
    };
    /* Stereo has the most code of its own, so it comes up half of the time. */
    trip->format.channels =
        take_byte(supply) % 2 ? 2 : (uint32_t)take_range(supply, 1, MAX_CHANNELS);
    trip->format.depth = (uint32_t)take_range(supply, MIN_DEPTH, MAX_DEPTH);
    trip->samples = (size_t)take_range(supply, 0, MAX_VALUES) / trip->format.channels;
    trip->is_ogg = take_byte(supply) % 8 == 1;
    set(encoder, CUFLAC_CHANNELS, trip->format.channels);
    set(encoder, CUFLAC_BITS_PER_SAMPLE, trip->format.depth);
    set(encoder, CUFLAC_TOTAL_SAMPLES, take_byte(supply) % 2 ? (int64_t)trip->samples : 0);
    set(encoder, CUFLAC_OGG, trip->is_ogg);
    set(encoder, CUFLAC_LEVEL, take_range(supply, 0, 11));
    set(encoder, CUFLAC_LAX, 1);
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
        if (take_byte(supply) % 4 == 1)
            set(encoder, optional[i].setting,
                take_range(supply, optional[i].least, optional[i].most));
}

/* A stretch of one kind of signal. Each kind follows from noise and the channel's last values. */
static size_t make_stretch(struct supply *supply, struct trip *trip, size_t at)
{
    size_t channels = trip->format.channels, total = trip->samples * channels;
    size_t end = supply->size > 0 ? at + (size_t)take_range(supply, 1, 8192) : total;
    int64_t half = (int64_t)1 << (trip->format.depth - 1);
    uint32_t kind = take_byte(supply) % 8, quiet = take_byte(supply) % trip->format.depth;
    int64_t step = (int64_t)1 << (take_byte(supply) % 64 == 1 ? quiet : 0);
    uint64_t state = at;
    for (; at < end && at < total; at++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        int64_t noise = ((int64_t)(state >> (64 - trip->format.depth)) - half) >> quiet;
        int64_t last = at >= channels ? trip->values[at - channels] : 0;
        int64_t before = at >= 2 * channels ? trip->values[at - 2 * channels] : 0;
        int64_t neighbour = at > 0 ? trip->values[at - 1] : 0;
        const int64_t kinds[] = {noise,
                                 last,
                                 last + noise,
                                 (last * 15 - before * 8) / 8 + noise, /* a resonance */
                                 last < 0 ? half : -half,
                                 noise < 0 ? -half : half,
                                 at % 2 ? -neighbour : noise,
                                 state >> 56 ? noise : half};
        int64_t value = kinds[kind] < -half ? -half : kinds[kind] >= half ? half - 1 : kinds[kind];
        trip->values[at] = (int32_t)(value & -step);
    }
    return at;
}

static int32_t write_stream(void *user, const uint8_t *data, size_t size, int32_t kind,
                            uint32_t samples)
{
    REQUIRE(kind == CUFLAC_DATA_FRAME || samples == 0);
    memory_write(user, data, size);
    return 0;
}

static int32_t seek_stream(void *user, uint64_t offset)
{
    struct memory *stream = user;
    REQUIRE(offset <= stream->size);
    stream->position = (size_t)offset;
    return 0;
}

static void push_all(cuflac_encoder *encoder, const struct trip *trip, uint32_t pattern)
{
    size_t most = 1 + (size_t)pattern * pattern / 4;
    for (size_t at = 0, count; at < trip->samples; at += count) {
        count = trip->samples - at < most ? trip->samples - at : most;
        REQUIRE(cuflac_encoder_push(encoder, trip->values + at * trip->format.channels, CUFLAC_S32,
                                    count) == CUFLAC_OK);
        if (pattern % 4 == 3)
            REQUIRE(cuflac_encoder_flush(encoder) == CUFLAC_OK);
    }
    REQUIRE(cuflac_encoder_finish(encoder) == CUFLAC_OK);
}

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *decoder, FLAC__byte *to,
                                             size_t *size, void *user)
{
    (void)decoder;
    struct memory *stream = &((struct trip *)user)->stream;
    size_t left = stream->size - stream->position;
    *size = *size < left ? *size : left;
    memcpy(to, stream->data + stream->position, *size);
    stream->position += *size;
    return *size > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                     : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder *decoder,
                                               const FLAC__Frame *frame,
                                               const FLAC__int32 *const *channels, void *user)
{
    (void)decoder;
    struct trip *trip = user;
    const FLAC__FrameHeader *header = &frame->header;
    REQUIRE(header->channels == trip->format.channels &&
            header->bits_per_sample == trip->format.depth &&
            header->number.sample_number == trip->decoded &&
            header->blocksize <= trip->samples - trip->decoded);
    const int32_t *expected = trip->values + trip->decoded * header->channels;
    for (size_t i = 0; i < header->blocksize; i++)
        for (size_t channel = 0; channel < header->channels; channel++)
            REQUIRE(channels[channel][i] == *expected++);
    trip->decoded += header->blocksize;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void on_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                     void *user)
{
    (void)decoder;
    (void)user;
    broken(__FILE__, __LINE__, FLAC__StreamDecoderErrorStatusString[status]);
}

static void decode(struct trip *trip)
{
    FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
    REQUIRE(decoder && FLAC__stream_decoder_set_md5_checking(decoder, true));
    trip->stream.position = 0;
    REQUIRE(
        (trip->is_ogg ? FLAC__stream_decoder_init_ogg_stream : FLAC__stream_decoder_init_stream)(
            decoder, on_read, NULL, NULL, NULL, NULL, on_frame, NULL, on_error, trip) ==
        FLAC__STREAM_DECODER_INIT_STATUS_OK);
    REQUIRE(FLAC__stream_decoder_process_until_end_of_stream(decoder));
    REQUIRE(trip->decoded == trip->samples && FLAC__stream_decoder_finish(decoder));
    FLAC__stream_decoder_delete(decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct supply supply = {data, size};
    struct trip *trip = calloc(1, sizeof *trip);
    cuflac_context *context;
    cuflac_encoder *encoder;
    REQUIRE(trip && cuflac_context_new(&context) == CUFLAC_OK);
    REQUIRE(cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_CPU) == CUFLAC_OK);
    REQUIRE(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, take_range(&supply, 1, 2)) ==
            CUFLAC_OK);
    REQUIRE(cuflac_encoder_new(context, &encoder) == CUFLAC_OK);

    uint32_t pattern = take_byte(&supply);
    cuflac_seek_callback seek = take_byte(&supply) % 4 == 1 ? NULL : seek_stream;
    choose_settings(encoder, &supply, trip);
    for (size_t at = 0; at < trip->samples * trip->format.channels;)
        at = make_stretch(&supply, trip, at);

    /* Settings may be refused for not fitting together, but only at the start. */
    cuflac_status status = cuflac_encoder_start(encoder, write_stream, seek, NULL, &trip->stream);
    REQUIRE(status == CUFLAC_OK || status == CUFLAC_ERROR_ARGUMENT);
    if (status == CUFLAC_OK) {
        push_all(encoder, trip, pattern);
        decode(trip);
    }
    cuflac_encoder_free(encoder);
    cuflac_context_free(context);
    free(trip->stream.data);
    free(trip);
    return 0;
}
