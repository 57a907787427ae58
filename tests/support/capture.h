/* Runs an encoder into memory through the public interface, and reads the result with libFLAC. */
#ifndef CUFLAC_TESTS_CAPTURE_H
#define CUFLAC_TESTS_CAPTURE_H

#include "flac/metadata/blocks.h"
#include "tests/support/suite.h"

#include <FLAC/metadata.h>
#include <string.h>

/* Asserts that a call returns a status, and that the encoder's message has some words in it. */
#define assert_fails(encoder, call, status, words)                                                 \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_msg(strstr(cuflac_encoder_message(encoder), words), "the message is: %s",        \
                      cuflac_encoder_message(encoder));                                            \
    } while (0)

#define assert_ok(call) ck_assert_int_eq(call, CUFLAC_OK)

/* A file in memory. It is mapped, not allocated, so the callbacks never call malloc. */
struct capture {
    uint8_t *data;
    size_t size, position;
    uint64_t samples;     /* the sum of what the writes said */
    size_t calls, frames; /* callbacks of any kind, and writes of a frame */
    size_t failing_call;  /* the callback that fails, from 1; 0 for none */
};

struct capture capture_new(void);
void capture_free(struct capture *capture);
bool captures_equal(const struct capture *a, const struct capture *b);

int32_t capture_write(void *user, const uint8_t *data, size_t size, int32_t kind, uint32_t samples);
int32_t capture_seek(void *user, uint64_t offset);
cuflac_status capture_start(cuflac_encoder *encoder, struct capture *capture, bool seekable);

/* A whole stream of interleaved samples, in one push. Finishes it also after a failure. */
cuflac_status capture_encode(cuflac_encoder *encoder, struct capture *capture, bool seekable,
                             const int32_t *audio, size_t samples);

/* An encoder on a context of its own: two threads, and no GPU. */
cuflac_encoder *new_encoder(void);
void set(cuflac_encoder *encoder, int32_t setting, int64_t value);
int64_t get(cuflac_encoder *encoder, int32_t setting);

/* `values` samples of a noisy wave whose loudness jumps, with both extremes of the depth. */
int32_t *make_audio(size_t values, uint32_t depth, uint32_t seed);

struct played_frame {
    uint64_t sample, offset; /* the offset is from the first frame, and 0 in Ogg */
    uint32_t samples, bytes;
};

struct played {
    FLAC__StreamMetadata **blocks;
    size_t block_count;
    FLAC__StreamMetadata_StreamInfo info;
    struct played_frame *frames;
    size_t frame_count;
};

/* Asserts that the capture decodes to the audio, with no error and with its MD5 if it has one. */
struct played play(const struct capture *capture, const int32_t *audio, size_t samples);
void played_free(struct played *played);

/* The first block of a type, or null. */
const FLAC__StreamMetadata *played_block(const struct played *played, FLAC__MetadataType type);

/* The same, where nothing else is to be asked. */
void assert_plays(const struct capture *capture, const int32_t *audio, size_t samples);

#endif
