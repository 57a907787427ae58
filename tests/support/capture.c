/* Callbacks that write to memory, and a libFLAC decoder that reads from there. */
#include "tests/support/capture.h"

#include "base/array.h"

#include <FLAC/stream_decoder.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    CAPACITY = 48 << 20
};

struct capture capture_new(void)
{
    void *data = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert_ptr_ne(data, MAP_FAILED);
    return (struct capture){.data = data};
}

void capture_free(struct capture *capture)
{
    munmap(capture->data, CAPACITY);
}

bool captures_equal(const struct capture *a, const struct capture *b)
{
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

static bool fails(struct capture *capture)
{
    return ++capture->calls == capture->failing_call;
}

int32_t capture_write(void *user, const uint8_t *data, size_t size, int32_t kind, uint32_t samples)
{
    struct capture *capture = user;
    if (fails(capture) || size > CAPACITY - capture->position)
        return 1;
    memcpy(capture->data + capture->position, data, size);
    capture->position += size;
    if (capture->position > capture->size)
        capture->size = capture->position;
    capture->samples += samples;
    capture->frames += kind == CUFLAC_DATA_FRAME;
    return 0;
}

int32_t capture_seek(void *user, uint64_t offset)
{
    struct capture *capture = user;
    capture->position = (size_t)offset;
    return fails(capture) || offset > capture->size;
}

static int32_t capture_tell(void *user, uint64_t *offset)
{
    struct capture *capture = user;
    *offset = capture->position;
    return fails(capture);
}

cuflac_status capture_start(cuflac_encoder *encoder, struct capture *capture, bool seekable)
{
    return cuflac_encoder_start(encoder, capture_write, seekable ? capture_seek : NULL,
                                seekable ? capture_tell : NULL, capture);
}

cuflac_status capture_encode(cuflac_encoder *encoder, struct capture *capture, bool seekable,
                             const int32_t *audio, size_t samples)
{
    TRY(capture_start(encoder, capture, seekable));
    cuflac_status pushed = cuflac_encoder_push(encoder, audio, CUFLAC_S32, samples);
    cuflac_status finished = cuflac_encoder_finish(encoder);
    return pushed != CUFLAC_OK ? pushed : finished;
}

cuflac_encoder *new_encoder(void)
{
    cuflac_context *context;
    cuflac_encoder *encoder;
    assert_ok(cuflac_context_new(&context));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_THREADS, 2));
    assert_ok(cuflac_context_set(context, CUFLAC_CONTEXT_BACKEND, CUFLAC_BACKEND_CPU));
    assert_ok(cuflac_encoder_new(context, &encoder));
    cuflac_context_free(context);
    return encoder;
}

void set(cuflac_encoder *encoder, int32_t setting, int64_t value)
{
    assert_ok(cuflac_encoder_set(encoder, setting, value));
}

int64_t get(cuflac_encoder *encoder, int32_t setting)
{
    int64_t value;
    assert_ok(cuflac_encoder_get(encoder, setting, &value));
    return value;
}

int32_t *make_audio(size_t values, uint32_t depth, uint32_t seed)
{
    int32_t *audio = calloc(values + 2, sizeof *audio);
    ck_assert_ptr_nonnull(audio);
    uint32_t noise = seed;
    for (size_t i = 0; i < values; i++) {
        noise = noise * 1664525 + 1013904223;
        int32_t saw = (int32_t)((uint32_t)i << 22) >> 1;
        audio[i] = (saw + ((int32_t)noise >> (3 + i / 3000 % 4 * 4))) >> (32 - depth);
    }
    audio[0] = INT32_MIN >> (32 - depth);
    audio[1] = INT32_MAX >> (32 - depth);
    return audio;
}

struct player {
    const struct capture *capture;
    size_t position;
    const int32_t *audio;
    size_t samples, decoded;
    bool wrong;
    struct played played;
};

static FLAC__StreamDecoderReadStatus on_read(const FLAC__StreamDecoder *decoder, uint8_t *data,
                                             size_t *size, void *user)
{
    (void)decoder;
    struct player *player = user;
    if (*size > player->capture->size - player->position)
        *size = player->capture->size - player->position;
    memcpy(data, player->capture->data + player->position, *size);
    player->position += *size;
    return *size ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                 : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

static FLAC__StreamDecoderTellStatus on_tell(const FLAC__StreamDecoder *decoder, uint64_t *offset,
                                             void *user)
{
    (void)decoder;
    *offset = ((struct player *)user)->position;
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
}

static FLAC__StreamDecoderWriteStatus on_frame(const FLAC__StreamDecoder *decoder,
                                               const FLAC__Frame *frame,
                                               const int32_t *const *channels, void *user)
{
    (void)decoder;
    struct player *player = user;
    uint32_t samples = frame->header.blocksize, count = frame->header.channels;
    player->wrong |= samples > player->samples - player->decoded ||
                     frame->header.number.sample_number != player->decoded;
    for (size_t i = 0; !player->wrong && i < (size_t)samples * count; i++)
        player->wrong =
            channels[i % count][i / count] != player->audio[player->decoded * count + i];
    if (player->wrong)
        return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    player->played.frames[player->played.frame_count++] =
        (struct played_frame){.sample = player->decoded, .samples = samples};
    player->decoded += samples;
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void on_block(const FLAC__StreamDecoder *decoder, const FLAC__StreamMetadata *block,
                     void *user)
{
    (void)decoder;
    struct played *played = &((struct player *)user)->played;
    FLAC__StreamMetadata *copy = FLAC__metadata_object_clone(block);
    bool is_kept = copy && APPEND(played->blocks, played->block_count, copy);
    ck_assert(is_kept);
    if (block->type == FLAC__METADATA_TYPE_STREAMINFO)
        played->info = block->data.stream_info;
}

static void on_error(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status,
                     void *user)
{
    (void)decoder;
    (void)user;
    ck_abort_msg("libFLAC says %s", FLAC__StreamDecoderErrorStatusString[status]);
}

static void play_frames(FLAC__StreamDecoder *decoder, struct played *played)
{
    uint64_t first = 0;
    FLAC__stream_decoder_get_decode_position(decoder, &first);
    for (uint64_t start = first, end = first;; start = end) {
        size_t index = played->frame_count;
        if (!FLAC__stream_decoder_process_single(decoder) || played->frame_count == index)
            return;
        FLAC__stream_decoder_get_decode_position(decoder, &end);
        played->frames[index].offset = start - first;
        played->frames[index].bytes = (uint32_t)(end - start);
    }
}

struct played play(const struct capture *capture, const int32_t *audio, size_t samples)
{
    struct player player = {.capture = capture, .audio = audio, .samples = samples};
    player.played.frames = calloc(samples / FLAC__MIN_BLOCK_SIZE + 1, sizeof *player.played.frames);
    FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
    ck_assert(decoder && player.played.frames);
    FLAC__stream_decoder_set_md5_checking(decoder, true);
    FLAC__stream_decoder_set_metadata_respond_all(decoder);
    bool is_ogg = memcmp(capture->data, "OggS", 4) == 0;
    ck_assert_int_eq(
        (is_ogg ? FLAC__stream_decoder_init_ogg_stream : FLAC__stream_decoder_init_stream)(
            decoder, on_read, NULL, on_tell, NULL, NULL, on_frame, on_block, on_error, &player),
        FLAC__STREAM_DECODER_INIT_STATUS_OK);
    ck_assert(FLAC__stream_decoder_process_until_end_of_metadata(decoder));
    play_frames(decoder, &player.played);

    ck_assert_msg(!player.wrong, "wrong audio in the frame at %zu", player.decoded);
    ck_assert_uint_eq(player.decoded, samples);
    ck_assert_msg(FLAC__stream_decoder_finish(decoder), "wrong MD5");
    FLAC__stream_decoder_delete(decoder);
    return player.played;
}

const FLAC__StreamMetadata *played_block(const struct played *played, FLAC__MetadataType type)
{
    for (size_t i = 0; i < played->block_count; i++)
        if (played->blocks[i]->type == type)
            return played->blocks[i];
    return NULL;
}

void played_free(struct played *played)
{
    for (size_t i = 0; i < played->block_count; i++)
        FLAC__metadata_object_delete(played->blocks[i]);
    free(played->blocks);
    free(played->frames);
}

void assert_plays(const struct capture *capture, const int32_t *audio, size_t samples)
{
    struct played played = play(capture, audio, samples);
    played_free(&played);
}
